#!/usr/bin/env bash
# For CI: gate.sh RELEASED CANDIDATE DATA. It fails if the candidate is five points easier to evade, or worse on clean rows.
textattack robustness --models released="$1" candidate="$2" --dataset-from-file "$3" -n 1000 \
    --attacks a2t-evasion --aopc-rows 0 --fail-on-drop 5 --junit robustness.xml
