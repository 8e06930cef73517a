"""`textattack eval` and `textattack peek-dataset`."""

from pathlib import Path

from tests import tiny


def test_eval_and_peek_read_our_files(cli, files, log):
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", files.data, "-n", -1)
    cli("peek-dataset", "--dataset-from-file", files.data)
    assert "Correct 40/40" in log.text
    assert "Found 2 distinct outputs" in log.text


def test_peek_says_which_number_is_which_label(cli, log):
    Path("mail.csv").write_text("text,label\nwin a prize,spam\nsee you soon,ham\n")
    cli("peek-dataset", "--dataset-from-file", "mail.csv")
    assert "Labels: 0 is ham, 1 is spam." in log.text


def test_eval_gives_a_regressions_correlation(cli, log):
    for part in tiny.untrained("bert", num_labels=1, problem_type="regression"):
        part.save_pretrained("model")
    rows = [(text, number / 4) for number, (text, _) in enumerate(tiny.reviews(6))]
    Path("rows.py").write_text(f"import textattack\ndataset = textattack.datasets.Dataset({rows})")
    cli("eval", "--model-from-huggingface", "model", "--dataset-from-file", "rows.py")
    assert "Pearson correlation" in log.text
