"""Real installs into new environments, which borrow only this one's dependencies."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests import tiny

ROOT = Path(__file__).parents[2]
RECIPE = "import textattack; print(textattack.attack_args.ATTACK_RECIPE_NAMES['a2t'])"
STOCK = "textattack.attack_recipes.A2TYoo2021"
RUN_EACH = """
import json, runpy, sys
for sys.argv in json.loads(sys.argv[1]):
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
"""

pytestmark = pytest.mark.slow


def run(*command, cwd, **variables):
    environment = {**os.environ, **variables}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        # A folder named in a .pth file is importable, but its own .pth files, ours among them, are not read.
        packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
        Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def __call__(self, *args, **variables):
        return run(self.python, *args, cwd=self.folder, **variables)

    def install(self, source):
        self(
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-index",
            "--no-compile",
            "--no-build-isolation",
            "--ignore-installed",
            source,
        )

    def textattack(self, *commands, **variables):
        """Run TextAttack's own script on each list of arguments, in one process, since starting one is slow."""
        script = str(Path(sys.executable).with_name("textattack"))
        return self("-c", RUN_EACH, json.dumps([[script, *map(str, one)] for one in commands]), **variables)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "textattack_a2t.pth"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "textattack_a2t", folder / "textattack_a2t", ignore=shutil.ignore_patterns("__pycache__"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return next((source / "dist").glob("*.whl"))


@pytest.mark.parametrize(("kind", "hash_seed"), [("wheel", "1"), ("git", "2")])
def test_attack_and_harden_run_outside_the_checkout(files, source, wheel, cli, tmp_path, kind, hash_seed):
    environment = Environment(tmp_path)
    environment.install(wheel if kind == "wheel" else f"git+{source.as_uri()}")
    assert environment("-c", "import textattack_a2t as a; print(a.__file__)").startswith(str(tmp_path))

    # With no flag for them, the table and the tagger are the ones that the install brought.
    shared = ["--model-from-huggingface", files.victim, "--dataset-from-file", files.data]
    shared += ["--sentence-encoder", files.encoder, "--masked-lm", files.masked_lm, "--min-similarity", "0.5"]
    attack = ["attack", "--recipe", "a2t", *shared, "--shuffle", "-n", 20]
    harden = ["harden", *shared, "--num-epochs", 1, "--attacks", "a2t", "-n", 4, "--output-dir", "out"]
    shown = environment.textattack([*attack, "--log-to-jsonl", "log.jsonl"], harden, PYTHONHASHSEED=hash_seed)

    assert "GradientRankedSearch" in shown
    assert "GreedyWordSwapWIR" not in shown
    header, *lines = tiny.read_jsonl(tmp_path / "log.jsonl")
    assert header["assets"]["synonyms"] == "wordnet"
    assert "succeeded" in [line["outcome"] for line in lines]
    cli(*attack, "--log-to-jsonl", "here.jsonl")  # This process has another hash seed.
    assert lines == tiny.read_jsonl("here.jsonl")[1:]
    assert tiny.load_wrapper(tmp_path / "out" / "best_model").model.num_labels == 2
    assert "<table" in (tmp_path / "out" / "report" / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not find_spec("flair"), reason="TextAttack alone cannot be imported without Flair")
def test_disabling_and_uninstalling_restore_textattack(wheel, tmp_path):
    # Without us, TextAttack cannot be imported unless NLTK has stop words.
    words = tmp_path / "nltk_data" / "corpora" / "stopwords" / "english"
    words.parent.mkdir(parents=True)
    words.write_text("the\n")
    for path in [words, *words.parents[:3]]:
        path.chmod(0o700)
    data = {"NLTK_DATA": str(tmp_path / "nltk_data")}

    environment = Environment(tmp_path / "environment")
    environment.install(wheel)
    loaded = environment("-c", "import sys; print(*(m for m in sys.modules if m.startswith(('textattack', 'torch'))))")
    assert sorted(loaded.split()) == ["textattack_a2t", "textattack_a2t.plugin", "textattack_a2t.plugin.hook"]
    assert environment("-c", RECIPE, TEXTATTACK_A2T_DISABLE="1", **data).strip() == STOCK
    environment("-m", "pip", "uninstall", "--yes", "textattack-a2t")
    assert environment("-c", "import sys; print(*(m for m in sys.modules if 'textattack' in m))").split() == []
    assert not list(environment.folder.rglob("textattack_a2t*"))


def test_the_module_is_the_same_command_line_without_a_pth_file(tmp_path):
    shown = run(Environment(tmp_path).python, "-m", "textattack_a2t", "list", "attack-recipes", cwd=ROOT)
    assert "textattack.a2t.A2TMLM" in shown
