"""Libraries that a run does not use are not imported, and still work when something does use them."""

import builtins
import gc
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from textattack_a2t.plugin import deferred

SELDOM_USED = {"bert_score", "datasets", "flair", "matplotlib", "pandas", "scipy.stats", "sklearn"}
HELP_THEN_ATTACK = """
import contextlib, json, sys
import textattack_a2t
from textattack.commands.textattack_cli import main

attack = sys.argv[1:]
sys.argv[1:] = ["attack", "--help"]
with contextlib.suppress(SystemExit):
    main()
after_help = list(sys.modules)
sys.argv[1:] = attack
main()
print(json.dumps([after_help, list(sys.modules)]))
"""
FLAIR_LATER = """
import sys
import textattack_a2t, textattack
from textattack.shared import attacked_text, utils

assert "flair" not in sys.modules
assert "lemminflect" not in sys.modules
from textattack.transformations.word_swaps.word_swap_inflections import lemminflect
print(lemminflect.getAllLemmas("cats")["NOUN"][0])
print(len(attacked_text.Sentence("It's well-made, too", use_tokenizer=utils.TextAttackFlairTokenizer())))
print(sys.modules["flair"].device is utils.device)
"""


def run(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.splitlines()


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A library that has not been imported, and of which `Thing` may be deferred."""
    (tmp_path / "heavy.py").write_text("class Thing:\n    size = 3\n\nOTHER = 5\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(deferred._DEFERRED, "heavy", "Thing")
    monkeypatch.setitem(deferred._DEFERRED, "absent", "Thing")
    yield
    sys.modules.pop("heavy", None)


def imported_by(importer, statement):
    names = {"__name__": importer}
    with deferred.quick_imports():
        exec(statement, names)
    return names


@pytest.mark.parametrize(
    "use",
    ["heavy.OTHER == 5", "Thing.size == 3", "isinstance(Thing(), Thing)", "isinstance(None, Thing | None)"],
)
def test_a_library_is_imported_by_its_first_use(library, use):
    names = imported_by("textattack.part", "import heavy\nfrom heavy import Thing")
    assert not isinstance(1, names["Thing"])
    assert "heavy" not in sys.modules
    assert eval(use, names)
    assert "heavy" in sys.modules


@pytest.mark.parametrize(
    ("importer", "statement"),
    [
        ("users_module", "from heavy import Thing"),
        ("textattack.part", "from heavy import OTHER"),
        ("textattack.part", "from heavy import Thing\nclass Own(Thing): pass\nassert Own.size == 3"),
    ],
)
def test_other_imports_are_not_deferred(library, importer, statement):
    imported_by(importer, statement)
    assert "heavy" in sys.modules


def test_a_missing_library_is_still_missing_and_python_is_left_as_it_was(library):
    before = builtins.__import__
    with pytest.raises(ImportError):
        imported_by("textattack.part", "from absent import Thing")
    assert builtins.__import__ is before
    assert gc.isenabled()


@pytest.mark.slow
def test_neither_help_nor_an_attack_imports_what_it_does_not_use(files):
    inputs = ["--model-from-huggingface", files.victim, "--dataset-from-file", files.data]
    after_help, after_attack = json.loads(run(HELP_THEN_ATTACK, "attack", "--recipe", "a2t", *inputs, *files.flags)[-1])
    assert set(after_help) & {*SELDOM_USED, "sentence_transformers", "transformers.modeling_utils"} == set()
    assert set(after_attack) & SELDOM_USED == set()


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("flair"), reason="needs Flair")
def test_textattack_can_still_use_flair_and_lemminflect():
    assert run(FLAIR_LATER) == ["cat", "3", "True"]
