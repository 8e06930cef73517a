import functools
from types import SimpleNamespace
from unittest import mock

import pytest
import textattack

import textattack_a2t
from textattack_a2t.plugin import registration

TABLES = [
    "ATTACK_RECIPE_NAMES",
    "SEARCH_METHOD_CLASS_NAMES",
    "BLACK_BOX_TRANSFORMATION_CLASS_NAMES",
    "CONSTRAINT_CLASS_NAMES",
]
COMMANDS = ["Attack", "AttackResume", "TrainModel", "EvalModel", "PeekDataset"]
SEAMS = [
    "Attack.attack",
    *(f"Attacker.{method}" for method in ("attack_dataset", "_attack", "_attack_parallel", "_get_worklist")),
    "goal_functions.GoalFunction._call_model",
    "attack_recipes.A2TYoo2021",
    "shared.logger",
    *(f"attack_args.{table}" for table in TABLES),
    *(f"commands.textattack_cli.{command}Command" for command in COMMANDS),
]


def textattack_without(seam):
    fake = SimpleNamespace()
    for path in SEAMS:
        *owners, last = path.split(".")
        owner = functools.reduce(lambda found, name: vars(found).setdefault(name, SimpleNamespace()), owners, fake)
        if path != seam:
            setattr(owner, last, {} if last in TABLES else mock.Mock())
    return fake


def test_recipes_are_registered_and_stock_is_still_there():
    names = textattack.attack_args.ATTACK_RECIPE_NAMES
    assert [eval(names[name]) for name in ("a2t", "a2t-mlm", "a2t-stock")] == [
        textattack_a2t.A2T,
        textattack_a2t.A2TMLM,
        textattack.attack_recipes.A2TYoo2021,
    ]


@pytest.mark.filterwarnings("error")
def test_those_seams_are_all_that_registration_needs():
    registration.register(fake := textattack_without(None))
    assert fake.attack_args.ATTACK_RECIPE_NAMES["a2t"] == "textattack.a2t.A2T"


@pytest.mark.parametrize("seam", SEAMS)
def test_without_a_seam_textattack_is_left_alone(seam):
    before = repr(fake := textattack_without(seam))
    with pytest.warns(UserWarning, match=f"is off.* has no {seam}[.] "):
        registration.register(fake)
    assert repr(fake) == before


def test_public_names():
    assert all(getattr(textattack_a2t, name).__doc__ for name in textattack_a2t.__all__)
    assert issubclass(textattack_a2t.Trainer, textattack.Trainer)
