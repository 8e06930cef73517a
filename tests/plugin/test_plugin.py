import functools
import sys
from types import SimpleNamespace
from unittest import mock
from urllib.error import URLError

import nltk
import pytest
import textattack
from textattack.shared.utils import install

import textattack_a2t
from textattack_a2t.plugin import hook, registration, stopwords


def test_recipes_are_registered_and_stock_is_still_there():
    names = textattack.attack_args.ATTACK_RECIPE_NAMES
    assert [eval(names[name]) for name in ("a2t", "a2t-mlm", "a2t-stock")] == [
        textattack_a2t.A2T,
        textattack_a2t.A2TMLM,
        textattack.attack_recipes.A2TYoo2021,
    ]


# Listed here and not read from the plugin, so that a seam which it forgets to look for fails.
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


def test_the_first_import_is_quiet_without_nltks_hosts(monkeypatch, capsys):
    unreachable = mock.Mock(side_effect=URLError("no route"))
    monkeypatch.setattr(nltk.downloader.Downloader, "_update_index", unreachable)
    monkeypatch.setitem(sys.modules, "stanza", None)
    download = nltk.download
    hook._import_textattack(lambda _: install._post_install(), textattack)
    shown = capsys.readouterr()
    [line] = (shown.out + shown.err).splitlines()
    assert "NLTK" in line and unreachable.call_count == 1 and nltk.download is download


def test_the_users_own_stop_words_win_and_only_english_is_supplied():
    def missing(language):
        raise LookupError(language)

    assert stopwords._Fallback(SimpleNamespace(words=lambda _: ["own"])).words("english") == ["own"]
    assert "not" in stopwords._Fallback(SimpleNamespace(words=missing)).words("english")
    with pytest.raises(LookupError):
        stopwords._Fallback(SimpleNamespace(words=missing)).words("italian")


def test_public_names():
    assert all(getattr(textattack_a2t, name).__doc__ for name in textattack_a2t.__all__)
    assert issubclass(textattack_a2t.Trainer, textattack.Trainer)
