#!/usr/bin/env bash
# For CI: gate.sh RELEASED CANDIDATE DATA. It fails if the candidate is two points easier to evade.
textattack robustness --models released="$1" candidate="$2" --dataset-from-file "$3" -n 200 \
    --attacks a2t-evasion --aopc-rows 0 --fail-on-drop 2 --junit robustness.xml
