#!/usr/bin/env bash
# The paper's MR experiment, and our online mode: train three models, and compare them on the test set.
# The data folder holds a train, a validation and a test file. Run it again to go on after an interruption.
#
#     recipes/mr.sh DATA_FOLDER [MODEL] [OUTPUT_FOLDER]
set -euo pipefail
data=${1:?Give the folder of the MR files.}
model=${2:-sentence-transformers/all-MiniLM-L6-v2}
output=${3:-outputs/mr}

train() {
    textattack train --model-name-or-path "$model" --dataset-from-file "$data" --resume --output-dir "$output/$1" "${@:2}"
}

train natural
train hardened --attack a2t
train online --attack a2t --adversarial-mode online
textattack robustness --models natural="$output/natural" hardened="$output/hardened" online="$output/online" \
    --attacks a2t a2t-mlm textfooler bae pwws pso --dataset-from-file "$data" --output-dir "$output/report"
