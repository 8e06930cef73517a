#!/usr/bin/env bash
# The paper's MR experiment: train a natural and a hardened model, attack both on the test set, and compare them.
# Run it from the repository's root, with a folder that holds train, validation and test as .jsonl.gz files:
#
#     recipes/mr.sh DATA_FOLDER [MODEL] [OUTPUT_FOLDER]
set -euo pipefail
data=${1:?Give the folder of the MR files.}
model=${2:-sentence-transformers/all-MiniLM-L6-v2}
output=${3:-outputs/mr}

run() {
    local folder=$output/$1
    shift
    textattack train "$@" --model-name-or-path "$model" --output-dir "$folder" \
        --dataset-from-file "$data/train.jsonl.gz" --eval-dataset-from-file "$data/validation.jsonl.gz"
    textattack attack --recipe a2t --model-from-huggingface "$folder/best_model" \
        --dataset-from-file "$data/test.jsonl.gz" -n -1 --disable-stdout --log-to-jsonl "$folder/test.jsonl"
}

run natural
run hardened --attack a2t
python -m benchmarks.hardening "$output/natural/test.jsonl" "$output/hardened/test.jsonl"
