"""What programs may rely on. public_api.txt can gain arguments and flags, and must never lose one."""

import argparse
import dataclasses
import inspect
from pathlib import Path

import textattack
from textattack.commands import attack_command, textattack_cli, train_model_command

import textattack_a2t as a2t
from textattack_a2t.attacks import recipes
from textattack_a2t.audit import protocol as audit
from textattack_a2t.evaluation import protocol as evaluation


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    return " ".join([*positional, *sorted(f"{p.name}=" for p in parameters if p.kind is p.KEYWORD_ONLY)])


def flags(*commands):
    parsers = argparse.ArgumentParser().add_subparsers()
    for command in commands:
        command.register_subcommand(parsers)
    return {name: {*parser._option_string_actions} for name, parser in parsers.choices.items()}


def surface():
    for name in sorted({*a2t.__all__} - {"A2TError", "TrainingArgs"}):
        public = getattr(a2t, name)
        yield f"{name}: {arguments(getattr(public, 'build', public))}"
    added = dataclasses.fields(a2t.TrainingArgs)[len(dataclasses.fields(textattack.TrainingArgs)) :]
    yield f"TrainingArgs: {' '.join(field.name for field in added)}"
    yield f"build's options: {' '.join(sorted(f'{name}=' for name in recipes.OPTIONS))}"
    yield f"robustness's options: {' '.join(sorted(evaluation.OPTIONS))}"
    yield f"audit_constraint's options: {' '.join(sorted(audit._OPTIONS))}"
    stock = flags(attack_command.AttackCommand, train_model_command.TrainModelCommand)
    ours = flags(textattack_cli.AttackCommand, textattack_cli.TrainModelCommand, textattack_cli.PeekDatasetCommand)
    for command in ("attack", "train", "robustness", "audit-constraint", "doctor", "harden"):
        yield f"textattack {command}: {' '.join(sorted(ours[command] - stock.get(command, {'-h', '--help'})))}"


def listed(file):
    return (Path(__file__).parent / file).read_text(encoding="utf-8").splitlines()


def lost(old, new):
    """What a caller of `old` would miss. Arguments that may be given by position must also keep their places."""
    now = {name: words.split() for name, _, words in (line.partition(": ") for line in new)}
    for name, _, words in (line.partition(": ") for line in old):
        for place, word in enumerate(words.split()):
            by_name = word.endswith("=") or " " in name
            if not {word, word.rstrip("=")} & {*now.get(name, [])[slice(None) if by_name else slice(place, place + 1)]}:
                yield f"{name}: {word}"


def test_the_public_surface_changes_only_on_purpose():
    assert list(surface()) == listed("public_api.txt")


def test_it_has_only_grown_since_the_release():
    assert list(lost(listed("frozen/public_api.txt"), listed("public_api.txt"))) == []
    assert issubclass(a2t.A2TError, ValueError)


def test_a_loss_would_be_seen():
    old = ["f: a b c=", "g: a", "textattack x: --m --n"]
    assert list(lost(old, ["e: a", "f: a b z c= d=", "g: a", "textattack x: --l --m --n"])) == []
    assert list(lost(old, ["f: a z b", "textattack x: --n"])) == ["f: b", "f: c=", "g: a", "textattack x: --m"]
