"""A dataclass field serves as a flag and as a keyword."""

from argparse import ArgumentParser
from dataclasses import dataclass

from textattack_a2t.errors import spelled
from textattack_a2t.options.flags import flag, flags_of, keywords_of, options_from, switch


@dataclass(frozen=True)
class Sample:
    row_count: int = flag("N", "How many.", default=5, type=int)
    quick: bool = switch("Hurry.", default=False)
    private: str = "kept"


def parse(*words):
    parser = ArgumentParser()
    for name, settings in flags_of(Sample).items():
        parser.add_argument(spelled(name), **settings)
    return options_from(Sample, {**vars(parser.parse_args(words)), "another": 1})


def test_a_flag_that_is_left_out_takes_the_fields_default():
    assert parse() == Sample(5, False)
    assert parse("--row-count", "0", "--quick") == Sample(0, True)
    assert keywords_of(Sample) == ["row_count", "quick"]
