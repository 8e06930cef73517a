"""`--help` starts with what most people need."""

import re

import pytest

from textattack_a2t.attacks.catalog import RECIPES
from textattack_a2t.plugin.registration import NAMES


@pytest.fixture
def help_of(cli, capsys):
    def shown(command):
        with pytest.raises(SystemExit, match="0"):
            cli(command, "--help")
        return capsys.readouterr().out

    return shown


@pytest.mark.parametrize("command", ["attack", "train", "harden", "robustness", "eval"])
def test_the_data_flag_is_on_the_first_screen(help_of, command):
    text = help_of(command)
    assert "  --dataset-from-file" in "\n".join(text.splitlines()[:30])
    assert text.count("\n  --dataset-from-file") == 1
    assert "(default: None)" not in text


@pytest.mark.parametrize("command", ["attack", "attack-resume", "train", "harden", "robustness", "eval"])
def test_the_usage_line_names_only_flags_that_the_command_has(help_of, command):
    usage, *rest = help_of(command).splitlines()
    listed = {flag for line in rest if line.startswith("  -") for flag in re.findall(r"(?<= )--?[a-z-]+", line)}
    named = set(re.findall(r"(?<= )--?[a-z-]+", usage))
    assert named
    assert named <= listed


@pytest.mark.parametrize("command", ["attack", "train", "robustness"])
def test_each_recipe_is_described(help_of, command):
    text = help_of(command)
    assert [name for name in NAMES["ATTACK_RECIPE_NAMES"] if RECIPES[name] not in text] == []
