"""Runs of earlier releases go on under today's rules. tests/frozen resumes the files that those releases wrote."""

import json
from pathlib import Path

import pytest

from tests import tiny
from textattack_a2t import Trainer, migrate
from textattack_a2t.storage import hash_of

EVALUATION = "the evaluation data"
PAIRS = [(("a claim", "its evidence"), 0), (("more", "less"), 1)]


def stored_hash(rows):
    return hash_of([*texts, label] for texts, label in rows)[:12]


def changes(revision, was, now, training=PAIRS, evaluation=PAIRS):
    today = {"--model-max-length": 64, "the training data": "t", EVALUATION: "e", **now}
    header = {"identity": {**today, **was}, **({"revision": revision} if revision > 1 else {})}
    identity = migrate.training_identity(header, today, training, evaluation)
    return [name for name in today if identity[name] != today[name]]


def test_the_first_release_took_evaluation_columns_in_the_files_order():
    was = {EVALUATION: stored_hash((texts[::-1], label) for texts, label in PAIRS)}
    assert changes(1, was, {}) == []
    assert changes(2, was, {}) == [EVALUATION]
    assert changes(1, {EVALUATION: stored_hash(PAIRS[:1])}, {}) == [EVALUATION]


def test_it_gave_a_multi_label_models_rows_one_class_each():
    as_sets = [(texts, (1 - label, label)) for texts, label in PAIRS]
    assert changes(1, {"the training data": stored_hash(PAIRS)}, {}, training=as_sets) == []


@pytest.mark.parametrize(
    ("revision", "now", "refused"), [(1, 2048, False), (2, 2048, False), (2, 99, True), (3, 2048, True)]
)
def test_both_releases_cut_every_model_at_512_tokens(revision, now, refused):
    assert bool(changes(revision, {"--model-max-length": 512}, {"--model-max-length": now})) == refused


def test_a_best_score_from_other_rows_is_forgotten():
    state = {"progress": {"best_epoch": 2, "best_score": 0.9, "examples": [(("a",), 1)]}}
    header = {"identity": {EVALUATION: "old"}}
    assert migrate.training_state(state, header, {EVALUATION: "old"}, 0)["progress"]["best_score"] == 0.9
    assert migrate.training_state(state, header, {EVALUATION: "new"}, 3) == {
        "anchor": {},
        "progress": {"best_epoch": 2, "improved_epoch": 2, "best_score": None, "examples": [(("a",), (0, 1, 0))]},
    }


def test_a_run_that_chose_its_best_epoch_on_a_hubs_test_split_goes_on_without_it(cli, files, monkeypatch):
    Path("hub").mkdir()
    for split, rows in (("train", tiny.reviews(40)), ("test", tiny.reviews(6, seed=1))):
        tiny.write_jsonl(f"hub/{split}.jsonl", [{"text": text, "label": label} for text, label in rows])
    command = [
        "train",
        "--model",
        files.victim,
        "--dataset",
        Path("hub").resolve(),
        "--epochs",
        2,
        "--output-dir",
        "out",
    ]

    def stop(_):
        raise KeyboardInterrupt

    # With the test split named, today's release reads the rows that the first one read unasked.
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, "evaluate", stop)
        cli(*command, "--dataset-eval-split", "test")
    with pytest.raises(SystemExit, match="the training data"):
        cli(*command, "--resume")
    header = json.loads(Path("out/state/run.json").read_text())
    del header["revision"]
    Path("out/state/run.json").write_text(json.dumps(header))

    cli(*command, "--resume")
    assert [line["eval_accuracy"] for line in tiny.read_jsonl("out/metrics.jsonl")] == [None, None]
    assert json.loads(Path("out/best_model/training_args.json").read_text())["training_rows"] == 40
