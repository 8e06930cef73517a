import argparse
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests import tiny

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES if f"{page.name})" not in readme] == ["README.md"]


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    return [shlex.split(line, comments=True)[1:] for line in text.splitlines() if line.startswith("textattack ")]


@pytest.mark.parametrize("words", [words for page in PAGES for words in commands(page)], ids=lambda words: words[0])
def test_every_command_parses(cli, monkeypatch, words):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        raise StopIteration(parse(parser))

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(StopIteration) as stopped:
        cli(*words)
    assert words[0].split("-")[0] in type(stopped.value.value.func).__name__.lower()


@pytest.mark.slow
def test_the_walkthrough_runs_as_it_is_written(cli, files, capsys, monkeypatch):
    page = ROOT / "docs/walkthrough.md"
    shutil.copytree(ROOT / "examples/spam", "examples/spam")
    for words in commands(page):
        fewer = ["--attacks", "a2t-evasion", "-n", "10", *files.flags] if words[0] == "harden" else []
        cli(*words, *fewer)
    assert json.loads(Path("out/gate/summary.json").read_text())["gate"][0]["passed"]
    with pytest.raises(SystemExit, match="3"):
        cli(*(word for word in words if word not in ("--shield", "filter=out/spam/shield")))

    [program] = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.setattr("sys.path", sys.path.copy())
    capsys.readouterr()
    exec(program, {})
    del sys.modules["shield"]
    assert capsys.readouterr().out == "[ True False]\n"


@pytest.mark.slow
def test_the_readmes_commands_run_on_a_csv(cli, files, capsys):
    for name, seed in (("reviews.csv", 0), ("unseen.csv", 1)):
        rows = "".join(f'"{text}",{("negative", "positive")[label]}\n' for text, label in tiny.reviews(40, seed))
        Path(name).write_text(f"text,label\n{rows}")
    for words in commands(ROOT / "README.md"):
        more = ["--attacks", "a2t", "--num-epochs", "1"] if words[0] == "harden" else []
        cli(*(files.victim if word == "MODEL" else word for word in words), *files.flags, "--assets", "portable", *more)
    assert "Attack success rate" in capsys.readouterr().out
    assert all(Path(made).exists() for made in ("hardened/best_model", "hardened/report/report.html", "out/best_model"))
