"""Real installs into new environments, which borrow only this one's dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests import tiny

ROOT = Path(__file__).parents[2]
RECIPE = "import textattack; print(textattack.attack_args.ATTACK_RECIPE_NAMES['a2t'])"
STOCK = "textattack.attack_recipes.A2TYoo2021"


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
        self("-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", source)

    def textattack(self, *args, **variables):
        return self(Path(sys.executable).with_name("textattack"), *args, **variables)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "textattack_a2t.pth"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "textattack_a2t", folder / "textattack_a2t")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return next((source / "dist").glob("*.whl"))


@pytest.mark.parametrize(("kind", "hash_seed"), [("wheel", "1"), ("git", "2")])
def test_both_commands_run_our_code(files, source, wheel, cli, tmp_path, kind, hash_seed):
    environment = Environment(tmp_path)
    environment.install(wheel if kind == "wheel" else f"git+{source.as_uri()}")
    assert environment("-c", "import textattack_a2t as a; print(a.__file__)").startswith(str(tmp_path))

    # With no flag for them, the table and the tagger are the ones that the install brought.
    shared = ["--dataset-from-file", files.data, "--sentence-encoder", files.encoder, "--min-similarity", "0.5"]
    attack = ["attack", "--recipe", "a2t", "--model-from-huggingface", files.victim, "--shuffle", "-n", 20]
    shown = environment.textattack(*attack, *shared, "--log-to-jsonl", "log.jsonl", PYTHONHASHSEED=hash_seed)
    assert "GradientRankedSearch" in shown
    assert "GreedyWordSwapWIR" not in shown
    header, *lines = tiny.read_jsonl(tmp_path / "log.jsonl")
    assert header["assets"]["synonyms"] == "wordnet"
    assert "succeeded" in [line["outcome"] for line in lines]
    cli(*attack, *shared, "--log-to-jsonl", "here.jsonl")  # This process has another hash seed.
    assert lines == tiny.read_jsonl("here.jsonl")[1:]

    environment.textattack("train", "--attack", "a2t", "--model", files.victim, *shared, "--output-dir", "out")
    assert tiny.read_jsonl(tmp_path / "out" / "metrics.jsonl")[1]["examples_found"] > 0
    assert tiny.load_wrapper(tmp_path / "out" / "best_model").model.num_labels == 2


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
    assert environment("-c", RECIPE, **data).strip() == STOCK


def test_the_module_is_the_same_command_line_without_a_pth_file(tmp_path):
    shown = run(Environment(tmp_path).python, "-m", "textattack_a2t", "list", "attack-recipes", cwd=ROOT)
    assert "textattack.a2t.A2TMLM" in shown
