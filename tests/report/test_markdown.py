"""report.md, and the lines for a model's card."""

import re

from textattack_a2t.report.document import Command, Document, Section
from textattack_a2t.report.markdown import markdown
from textattack_a2t.report.robustness.card import card_lines


def test_users_text_stays_text(filters):
    written = (filters.folder / "report.md").read_text()
    assert "&lt;img" in written
    assert "<img" not in written and "<script" not in written and "\x1b" not in written
    tables = re.findall(r"(?m)(?:^\|.*\n)+", written)
    assert len(tables) > 5
    for table in tables:
        assert len({len(re.split(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_it_has_the_advice_and_an_example_of_each_threat(pairs):
    written = pairs.report.to_markdown()
    assert written.index("## Verdict") < written.index("## What to do") < written.index("## Each attack")
    assert "```\ntextattack_a2t.harden(" in written
    assert re.search(r"### Misspelling\n\n.*\n\n> ticket \d\n>\n> about my ~~\w+~~ \*\*\w+\*\* of day", written)


def test_a_command_cannot_close_its_fence():
    document = Document("Title", "", [], [], [Section("Steps", [Command("run '\n```\n<b>'")])])
    assert markdown(document).endswith("````\nrun '\n```\n<b>'\n````\n")


def test_the_card_has_the_first_screen_and_no_path(two_filters):
    two_filters.data.name = "/home/me/spam.csv"
    two_filters.warnings = ["Cannot read /home/me/words."]
    for model in two_filters.models.values():
        model.runs[0].source = "/home/me/model"
    two_filters.models["mending"].runs[0].shield = "/home/me/shield"
    card = "\n".join(card_lines(two_filters))
    assert "The model “mending” is more robust than “plain”" in card
    assert "| False positives | 0.0% |" in card and "| Misspelling: " in card
    assert "/home" not in card
