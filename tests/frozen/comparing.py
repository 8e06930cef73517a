"""Compare today's files with a release's."""

from pathlib import Path

import pytest


def only(keys, lines):
    return [{key: line[key] for key in keys} for line in lines]


def assert_holds(new, old, skip=(), values=True, place=""):
    """Assert that `new` has all that `old` has. It may have more keys, and other values under the keys in `skip`."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{place}/{key} is gone"
            assert_holds(new[key], old[key], skip, values and key not in skip, f"{place}/{key}")
    elif values and isinstance(old, list):
        assert len(new) == len(old), place
        for number, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, skip, values, f"{place}/{number}")
    elif values and isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-3, abs=1e-5), place
    elif values:
        assert new == old, place


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
