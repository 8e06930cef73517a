"""The last lines that a command prints."""


def test_they_hold_the_sentences_a_table_a_chart_and_the_first_step(pairs):
    sentences, table, chart, step, command = pairs.report.to_text().split("\n\n")
    assert sentences == "\n".join(pairs.report.summary["verdict"])
    assert table.splitlines()[1:] == ["Accuracy, no attack    100.0%", "Accuracy, all attacks  0.0%"]
    assert [line.split()[-2:] for line in chart.splitlines()[1:3]] == [
        ["100.0%", f"|{'#' * 25}|"],
        ["0.0%", f"|{'.' * 25}|"],
    ]
    assert step.startswith("What to do first: Shield the model against misspelling.")
    assert command.strip().startswith("textattack_a2t.harden(")


def test_a_name_cannot_steer_the_terminal(filters):
    for text in (filters.report.to_text(), repr(filters.report)):
        assert "\\x1b[2J" in text and "\x1b" not in text
