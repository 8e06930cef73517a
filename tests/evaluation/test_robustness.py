"""`textattack robustness`, and the call behind it."""

import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import textattack
import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from tests import tiny
from textattack_a2t import robustness
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.evaluation import rows
from textattack_a2t.evaluation.store import Journal

SIX = ["a2t", "a2t-mlm", "textfooler", "bae", "pwws", "pso"]


@pytest.fixture
def evaluate(files):
    def run(models=None, data=files.data, **options):
        defaults = {"attacks": ["a2t", "pwws"], "judge": "none", "aopc_rows": 0, **files.options}
        return robustness(
            models or {"natural": files.victim, "hardened": files.hardened}, data, **{**defaults, **options}
        )

    return run


@pytest.fixture
def command(cli, files):
    def run(*flags, models=(f"natural={files.victim}", f"hardened={files.hardened}")):
        common = ["--assets", "portable", "--masked-lm", files.masked_lm, "--aopc-rows", 0, "--attacks", "a2t"]
        cli("robustness", "--models", *models, "--dataset-from-file", files.data, *files.flags, *common, *flags)
        return json.loads(Path("report/summary.json").read_text())

    return run


def untimed(report):
    return [{**example, "seconds": 0} for example in report.examples]


def warned(report, words):
    return [warning for warning in report.summary["warnings"] if words in warning]


def test_six_attacks_from_the_command_line(command, files, capsys):
    other = tiny.write_jsonl("other.jsonl", [{"review": "the film was fine .", "sentiment": "positive"}])
    flags = ["-n", 12, "--query-budget", 80, "--aopc-rows", 2, "--judge", f"nli:{files.nli}"]
    summary = command("--attacks", *SIX, *flags, "--other-domains", f"other={other}")
    header, *examples = tiny.read_jsonl("report/examples.jsonl")
    assert (summary["version"], header["version"], len(examples)) == (1, 1, 2 * 6 * 12)
    assert summary["command"].startswith("textattack robustness --models natural=")
    assert [bool(attack["replaced"]) for attack in summary["attacks"].values()] == [False] * 2 + [True] * 4
    for name, folder in (("natural", files.victim), ("hardened", files.hardened)):
        wrapper, model, fooled = tiny.load_wrapper(folder), summary["models"][name], set()
        for attack, measures in model["attacks"].items():
            own = [e for e in examples if (e["model"], e["attack"]) == (name, attack)]
            wins = [e for e in own if e["outcome"] == "succeeded"]
            assert [e["index"] for e in own] == summary["data"]["row_ids"]
            assert all(wrapper([e["perturbed"]["text"]]).argmax() != e["label"] for e in wins)
            assert measures["success"]["value"] == pytest.approx(1 - measures["accuracy"]["value"]) == len(wins) / 12
            assert measures["queries"] == np.mean([e["queries"] for e in own]) <= 80
        for e in examples:  # Every model's.
            if e["outcome"] == "succeeded" and wrapper([e["perturbed"]["text"]]).argmax() != e["label"]:
                fooled.add(e["index"])
        assert model["worst_case_accuracy"]["value"] == pytest.approx(1 - len(fooled) / 12)
        assert model["other_domains"]["other"]["value"] == (name == "hardened")
        assert model["aopc"]["rows"] == 2
    assert summary["models"]["natural"]["attacks"]["a2t"]["meaning_changed"]["rows"] > 0
    assert summary["verdict"][0] in capsys.readouterr().out
    assert "| pso (variant) | hardened |" in Path("report/report.md").read_text()
    sample = pd.read_csv("report/sample_to_judge.csv")
    wins = {e["id"]: e["perturbed"]["text"] for e in examples if e["outcome"] == "succeeded"}
    assert dict(zip(sample["id"], sample["perturbed"], strict=True)) == wins
    assert list(sample) == ["id", "original", "perturbed", "same_meaning"]
    assert list(sample["id"]) != list(wins)


def test_peoples_files_are_not_replaced(command):
    command()
    pd.read_csv("report/sample_to_judge.csv").assign(same_meaning="yes").to_csv("report/sample_to_judge.csv", sep=";")
    command("-n", 5)
    assert ";yes" in Path("report/sample_to_judge.csv").read_text()
    Path("report.md").write_text("Mine")
    with pytest.raises(SystemExit, match=r"report\.md is another kind of file"):
        command("--output-dir", ".")


def test_a_changed_wrapper_or_encoder_is_attacked_again(evaluate, files, wrapper, tmp_path):
    class Defended(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return super().__call__([re.sub(odd, "good", text) for text in texts])

    def worst(**options):
        report = evaluate(
            Defended(wrapper.model, wrapper.tokenizer), attacks=["a2t"], sentence_encoder=encoder, **options
        )
        return report.summary["models"]["model 1"]["worst_case_accuracy"]["value"]

    encoder, odd = shutil.copytree(files.encoder, tmp_path / "encoder"), "nothing"
    plain, odd = worst(output_dir=tmp_path), "fine|decent"
    assert plain < worst(output_dir=tmp_path) == (defended := worst())
    model = transformers.AutoModel.from_pretrained(encoder)
    model.encoder.layer[-1].output.LayerNorm.weight.data.zero_()  # No text is like any other now.
    model.encoder.layer[-1].output.LayerNorm.bias.data.zero_()
    model.save_pretrained(encoder)
    assert worst(output_dir=tmp_path) == worst() != defended


def test_figures_verdict_and_frame(evaluate, files, wrapper, build):
    report = evaluate()
    natural, hardened = (report.summary["models"][name]["attacks"]["a2t"] for name in ("natural", "hardened"))
    direct = tiny.run_attack(build(wrapper), tiny.reviews(40))
    wins = [result for result in direct if outcome_of(result) == "succeeded"]
    assert natural["success"]["value"] == len(wins) / 40
    model = tiny.load_wrapper(files.hardened)
    right = [model([r.perturbed_text()]).argmax() == r.original_result.ground_truth_output for r in wins]
    assert (natural["transfer_accuracy"]["value"], hardened["transfer_accuracy"]["value"]) == (0, np.mean(right))

    def cls(text):
        return model.model.bert(**model.tokenizer(text, return_tensors="pt"))[0][0, 0]

    distances = [(cls(r.original_text()) - cls(r.perturbed_text())).norm().item() for r in wins]
    assert hardened["embedding_distance"]["value"] == pytest.approx(np.mean(distances), rel=1e-3)
    assert repr(report).startswith("hardened is more robust than natural")
    frame = report.to_frame().set_index(["model", "attack"])
    change = hardened["success"]["value"] / natural["success"]["value"] - 1
    assert frame.loc[("hardened", "a2t"), "relative_success"] == pytest.approx(change)
    assert report._repr_html_().startswith("<iframe")


def test_rows_from_memory_are_named_in_the_subtitle(evaluate):
    report = evaluate(data=pd.DataFrame(tiny.reviews(6), columns=["text", "label"]), attacks=["a2t"], num_examples=4)
    assert "4 of the 6 rows of the data frame" in report.to_markdown()


def test_a_difference_that_is_not_significant_is_called_so_and_seeds_are_averaged(evaluate, files):
    report = evaluate({"one": files.victim, "same": files.victim, "both": [files.victim, files.hardened]})
    assert "same is not shown to differ in robustness from one" in repr(report)
    assert "p = 1.00, not significant" in report.to_markdown()
    single = [model["worst_case_accuracy"]["value"] for model in evaluate().summary["models"].values()]
    both = report.summary["models"]["both"]["worst_case_accuracy"]
    assert (both["value"], both["spread"]) == pytest.approx((np.mean(single), np.std(single, ddof=1)))


def test_the_quick_mode_has_the_same_worst_case_from_fewer_attacks(evaluate):
    full, quick = (
        evaluate(attacks=["pwws", "a2t"], quick=quick).summary["models"]["natural"] for quick in (False, True)
    )
    assert quick["worst_case_accuracy"] == full["worst_case_accuracy"]
    assert "better under" not in repr(evaluate(quick=True))
    assert list(quick["attacks"]) == ["a2t", "pwws"]
    assert quick["attacks"]["pwws"]["outcomes"]["not_run"] == full["attacks"]["a2t"]["outcomes"]["succeeded"] > 0


def test_an_interrupted_run_goes_on_and_nothing_stale_is_used(evaluate, tmp_path, monkeypatch):
    options = {"attacks": ["a2t", "pso"], "num_examples": 10, "query_budget": 150, "aopc_rows": 1}
    added, add, state = [], Journal.add, random.getstate()

    def counting(self, row):
        if len(added) == limit:
            raise KeyboardInterrupt
        added.append(add(self, row))

    whole, limit = evaluate(**options), 15
    assert random.getstate() == state
    monkeypatch.setattr(Journal, "add", counting)
    with pytest.raises(KeyboardInterrupt):
        evaluate(**options, output_dir=tmp_path)
    for journal in (tmp_path / "progress").iterdir():
        journal.write_bytes(journal.read_bytes() + b'{"index": 3, "outc')
    limit = None
    assert untimed(evaluate(**options, output_dir=tmp_path)) == untimed(whole)
    assert len(added) == 2 * (2 * 10 + 1)
    evaluate(**{**options, "num_examples": 11}, output_dir=tmp_path)
    assert len(added) == 2 * (2 * 11 + 1)
    other = evaluate(**options, output_dir=tmp_path, synonyms={"good": ["great"]})
    assert other.summary["models"]["natural"]["worst_case_accuracy"]["value"] == 1


def test_a_part_of_a_batched_run_gets_its_part_of_the_time(evaluate, files, tmp_path):
    options = {"models": {"natural": files.victim}, "attacks": ["a2t"], "output_dir": tmp_path}
    whole = evaluate(**options).examples
    [journal] = (tmp_path / "progress").iterdir()
    each = sum(row.get("seconds", 0) for row in tiny.read_jsonl(journal)) / sum(row["queries"] for row in whole)
    part = evaluate(**options, num_examples=5).examples
    assert len(part) == 5 and each > 0
    assert [row["seconds"] for row in part] == pytest.approx([each * row["queries"] for row in part])


def test_a_time_limit_ends_a_row(evaluate, files, tmp_path):
    options = {"attacks": ["pso", "textfooler", "pwws"], "num_examples": 6, "output_dir": tmp_path, "query_budget": 99}
    report = evaluate({"hardened": files.hardened}, time_limit=0, **options)
    assert "out_of_time" in {example["outcome"] for example in report.examples}
    assert max(example["queries"] for example in report.examples) < 10
    assert warned(report, "ran out of queries or time")
    again = evaluate({"hardened": files.hardened}, time_limit=float("inf"), **options)
    assert "out_of_time" not in {example["outcome"] for example in again.examples}


def test_every_attack_leaves_the_same_column_and_survives_odd_rows(evaluate, wrapper):
    texts = ["", ":)", "a <SPLIT> good film", "good " * 3000, "Don’t <b>good</b> café 🎬", *dict(tiny.reviews(4))]
    data = pd.DataFrame([("the film was good", t, wrapper([("the film was good", t)]).argmax().item()) for t in texts])
    data.columns = ["s1", "s2", "gold"]
    report = evaluate({"m": wrapper}, data, attacks=SIX, input_columns=["s1", "s2"], query_budget=12, aopc_rows=9)
    assert {swap["column"] for example in report.examples for swap in example["swaps"]} == {"s2"}
    for example in report.examples:
        text = texts[example["index"]]
        assert (example["outcome"] == "not_attackable") == (example["index"] < 2)
        for swap in reversed(example["swaps"]):
            text = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
        assert example["perturbed"] == {"s1": "the film was good", "s2": text}


def test_classes_are_matched_by_name_between_models(evaluate, files, wrapper):
    wrapper.model.config.id2label = {0: "positive", 1: "negative"}
    wrapper.model.classifier.load_state_dict({k: w.flip(0) for k, w in wrapper.model.classifier.state_dict().items()})
    first, flipped = evaluate({"a": files.victim, "b": wrapper}).summary["models"].values()
    assert flipped["clean_accuracy"]["value"] == 1
    assert flipped["worst_case_accuracy"] == first["worst_case_accuracy"]


def test_a_training_folder_is_marked_with_its_attack(cli, command, files):
    flags = ["--dataset-from-file", files.data, "--epochs", 2, "--output-dir", "run"]
    cli("train", "--model", files.victim, "--attack", "a2t", *flags, *files.flags)
    shutil.copytree("run/best_model", "moved")
    attacks = ["a2t", "pwws", "unseen=a2t^synonyms=wordnet"]
    summary = command("--attacks", *attacks, "-n", 4, models=[files.victim, "hard=run", "moved"])
    marks = [[under["trained_on"] for under in model["attacks"].values()] for model in summary["models"].values()]
    assert marks == [[False] * 3, *[[True, True, False]] * 2]
    assert "hard (trained on it)" in Path("report/report.md").read_text()


def test_the_labels_file_is_only_the_main_datas(evaluate, files, tmp_path):
    (tmp_path / "texts").write_text("text\n'the film, was good'\n'the film, was bad'\n")
    (tmp_path / "labels").write_text("1\n0\n")
    (tmp_path / "other").write_text("text,label\n'good, great',1\n")
    options = {"data_format": "csv", "quote_char": "'", "labels_from_file": tmp_path / "labels"}
    report = evaluate(data=tmp_path / "texts", attacks=["a2t"], other_domains={"o": tmp_path / "other"}, **options)
    assert {(e["original"]["text"][-9:], e["label"]) for e in report.examples} == {(" was good", 1), (", was bad", 0)}
    assert report.summary["other_domains"]["o"]["rows"] == 1


def test_fail_under_sets_the_exit_status(command):
    worst = command()["models"]["hardened"]["worst_case_accuracy"]["value"]
    command("--fail-under", worst)
    with pytest.raises(SystemExit, match=r"^3$"):
        command("--fail-under", 99, "--attacks", "pwws")


def test_a_sound_run_has_no_warning_and_misleading_ones_do(evaluate, files, wrapper):
    class Noisy(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return super().__call__(texts) + torch.rand(len(texts), 2)

    assert evaluate(attacks=["a2t", "a2t-black-box"]).summary["warnings"] == []
    assert warned(evaluate({"m": Noisy(wrapper.model, wrapper.tokenizer)}, num_examples=4), "m is random")
    untrained = evaluate({"m": files.base}, attacks=["a2t"])
    assert warned(untrained, "not a trained classifier")
    assert warned(untrained, "not clearly above chance")
    assert warned(evaluate(synonyms={"buono": ["bello"]}), "Few words have candidates under pwws (0%)")
    assert warned(evaluate(judge="auto", num_examples=2), "meaning was not rated")


def test_masked_gradients_are_found_out(evaluate, wrapper):
    wrapper.model.bert.embeddings.register_forward_hook(lambda _, __, output: output.detach() + 0 * output)
    data = pd.DataFrame({"text": ["the film was good ."] * 12, "label": 1})
    options = {
        "attacks": ["a2t", "a2t-black-box"],
        "synonyms": {"film": ["movie", "picture", "tale", "plot", "score", "cast"], "good": ["awful"]},
    }
    report = evaluate({"m": wrapper}, data, **options, query_budget=5)
    assert warned(report, "zero gradients on 12 of 12")
    assert warned(report, "gradients are masked")
    assert not warned(evaluate(attacks=["a2t^min_similarity=1.0", "a2t-black-box"]), "gradients are masked")
    assert warned(evaluate(min_similarity=1.0), "black-box attacks (pwws) beat every gradient attack")


def test_a_model_without_gradients_meets_the_black_box_attacks(evaluate):
    class Remote(ModelWrapper):
        model = None

        def __call__(self, texts):
            return [[0.1, 0.9] if "good" in text else [0.9, 0.1] for text in texts]

    data = textattack.datasets.Dataset([("a good film", 1), ("a bad film", 0)], label_names=["1", "2"])
    outcomes = {
        e["index"]: e["outcome"]
        for e in evaluate(Remote(), data, attacks=["pwws", "a2t-black-box"], aopc_rows=2).examples
    }
    assert outcomes == {0: "succeeded", 1: "failed"}
    assert {e["index"]: e["outcome"] for e in evaluate(Remote(), data, attacks=["a2t"]).examples} == outcomes


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--attacks", "a2t", "foolproof"], "no recipe 'foolproof'"),
        (["--attacks", "a2t", "pwws^x=1"], "unexpected keyword argument 'x'"),
        (["--attacks", "a2t", "input-reduction"], "untargeted"),
        (["--attacks", "a2t", "bae", "--masked-lm", "no/such"], "Cannot load the masked"),
        (["--models", "a=no/such"], "Cannot load the model"),
        (["--models", "."], "holds no model"),
        (["--models", "{victim}", "{nli}"], "different numbers of classes"),
        (["--label-names", "positive", "other"], "Model 'natural': .*do not match"),
        (["--other-domains", "nowhere.csv"], "no file nowhere.csv"),
        (["--judge", "encoder:{encoder}/"], "cannot judge"),
        (["--quick", "--strict"], "Give only one"),
        (["-n", 0], "--num-examples is 0"),
        (["--fail-under", -1], "--fail-under is -1"),
        (["--output-dir", "{data}"], "Cannot write"),
    ],
)
def test_bad_input_is_reported_before_the_first_attack(command, files, monkeypatch, flags, message):
    monkeypatch.delattr(rows, "attack_all")
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}"):
        command(*(str(flag).format(**vars(files)) for flag in flags))
    assert not Path("report").exists()
