"""The data flags and labels, through the commands."""

from pathlib import Path

import pandas as pd
import pytest
import transformers

from tests import tiny
from tests.data.helpers import labels_of, saved
from textattack_a2t import audit_constraint, load_dataset
from textattack_a2t.data.labels import Classes, classes_of

pytestmark = pytest.mark.slow


def test_classes_from_one_train_a_new_head(cli, files):
    lines = [f'"{n % 4 + 1}","Title {n}","{text}"\n' for n, (text, _) in enumerate(tiny.reviews(16))]
    Path("news.csv").write_text("".join(lines))
    cli("train", "--model", files.base, "--dataset-from-file", "news.csv", "--epochs", 1, "--output-dir", "out")
    model = tiny.load_wrapper("out/best_model")
    assert classes_of(model) == Classes(4, ["1", "2", "3", "4"])
    assert labels_of(load_dataset("news.csv", model)) == [0, 1, 2, 3] * 4


def test_eval_gives_one_logit_an_accuracy(cli, files, wrapper, log):
    head = wrapper.model.classifier
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        files.victim, num_labels=1, problem_type=None, ignore_mismatched_sizes=True
    )
    model.classifier.load_state_dict({name: value[1:] - value[:1] for name, value in head.state_dict().items()})
    model.save_pretrained("one")
    wrapper.tokenizer.save_pretrained("one")
    cli("eval", "--model-from-huggingface", "one", "--dataset-from-file", files.data, "-n", -1)
    assert "Correct 40/40" in log.text and "correlation" not in log.text


def test_eval_counts_the_rows_whose_labels_all_fire(cli, wrapper, log):
    wrapper.model.config.problem_type = "multi_label_classification"
    wrapper.model.classifier.weight.data.zero_()
    wrapper.model.classifier.bias.data.fill_(0.2)
    wrapper.model.save_pretrained("both")
    wrapper.tokenizer.save_pretrained("both")
    tiny.write_jsonl("a.jsonl", [{"text": "a film", "labels": labels} for labels in ([0, 1], [1], [])])
    cli("eval", "--model-from-huggingface", "both", "--dataset-from-file", "a.jsonl")
    assert "Correct 1/3" in log.text


def test_the_commands_take_the_file_flags(cli, files, tmp_path, log):
    texts, labels = zip(*tiny.reviews(6), strict=True)
    saved(tmp_path, "texts", "".join(f"{n};'{text};'\n" for n, text in enumerate(texts)))
    saved(tmp_path, "labels", "".join(f"{label}\n" for label in labels))
    data = ["--data-format", "csv", "--quote-char", "'", "--labels-from-file", "labels"]
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", "texts", *data, "-n", -1)
    assert "Correct 6/6" in log.text
    with pytest.raises(SystemExit, match="--data-format is for a data file"):
        cli("peek-dataset", "--dataset-from-huggingface", "some/name", *data)


def test_the_audit_takes_the_file_keywords(files, tmp_path):
    pairs = saved(tmp_path, "pairs", "text1,text2\n" + "'a good, film',a fine film\n'a good, film',a bad film\n" * 2)
    options = {"data_format": "csv", "quote_char": "'", "labels_from_file": saved(tmp_path, "same", "1\n0\n1\n0\n")}
    report = audit_constraint([f"encoder:{files.encoder}"], pairs=pairs, **options)
    found = {(line["original"], line["edited"], line["same"]) for line in report.examples}
    assert found == {("a good, film", "a fine film", True), ("a good, film", "a bad film", False)}


def test_every_command_takes_a_folder_and_an_encoding(cli, files, tmp_path):
    (tmp_path / "data").mkdir()
    for split, count in (("train", 8), ("dev", 2), ("test", 3)):
        frame = pd.DataFrame([(f"{text} хорошо", label) for text, label in tiny.reviews(count)])
        frame.to_csv(f"data/reviews_{split}.csv", header=["text", "label"], index=False, encoding="cp1251")
    data = ["--dataset-from-file", "data", "--encoding", "cp1251", *files.flags]
    cli("train", "--model", files.victim, *data, "--epochs", 1, "--output-dir", "out")
    cli("attack", "--recipe", "a2t", "--model-from-huggingface", "out", *data, "--log-to-jsonl", "a.jsonl", "-n", -1)
    cli("robustness", "--models", "out", *data, "--attacks", "a2t", "--aopc-rows", 0, "--dataset-split", "dev")
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["eval_accuracy"] is not None
    assert [line["original"]["text"][-6:] for line in tiny.read_jsonl("a.jsonl")[1:]] == ["хорошо"] * 3
    assert len(tiny.read_jsonl("report/examples.jsonl")) == 1 + 2
