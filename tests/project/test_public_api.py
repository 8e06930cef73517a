"""Every name, keyword and flag that the docs show is there."""

import argparse
import re
from pathlib import Path

import pytest

import textattack_a2t as a2t

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
# These pages also show the flags of the benchmarks and of the scripts that reproduce the paper.
OTHER_PROGRAMS = {"benchmarks.md", "paper.md", "install.md"}


@pytest.mark.parametrize("name", a2t.__all__)
def test_a_public_name_loads_and_is_documented(name):
    assert getattr(a2t, name).__doc__
    assert re.search(rf"\b{name}\b", (ROOT / "docs/python.md").read_text(encoding="utf-8"))


def test_our_error_is_a_value_error():
    assert issubclass(a2t.A2TError, ValueError)


def test_every_flag_that_the_manual_names_exists(cli, monkeypatch):
    def stop(parser):
        raise StopIteration(parser)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", stop)
    with pytest.raises(StopIteration) as stopped:
        cli("--help")
    commands = stopped.value.value._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in command._option_string_actions}

    pages = [page for page in PAGES if page.name not in OTHER_PROGRAMS]
    named = {(page.name, flag) for page in pages for flag in re.findall(r"`(--[a-z-]+)[` ]", page.read_text("utf-8"))}
    assert len(named) > 50
    assert [(page, flag) for page, flag in named if flag not in flags] == []
