"""An error names flags in a command, and keywords anywhere else."""

import pickle

import pytest

from textattack_a2t.errors import A2TError, naming_flags


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            "--min-similarity is 7. Give --evade, or leave the flag out.",
            "`min_similarity` is 7. Give `evade`, or leave it out.",
        ),
        (
            "The model's name is wrong (--model-from-file), and it's --strict.",
            "The model's name is wrong (`model`), and it's `strict`.",
        ),
        (
            "Run `textattack train --resume`, or give --overwrite.",
            "Run `textattack train --resume`, or give `overwrite`.",
        ),
        ("There is no column 'a --b' or \"--c\".", None),
        ("Cannot read models--org--name or --odd.csv. Launch with --multi_gpu.", None),
    ],
)
def test_flags_become_keywords_outside_a_command(written, shown):
    error = pickle.loads(pickle.dumps(A2TError(written)))
    assert str(error) == (shown or written)
    with naming_flags():
        assert str(error) == written
