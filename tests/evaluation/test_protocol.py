"""`textattack robustness`, and the calls behind it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import textattack
from textattack.models.wrappers import ModelWrapper

from tests import tiny
from tests.commands.runs import in_fresh_process
from tests.evaluation.helpers import TYPOS, comments, comparison, filter_of, number_in, warned
from textattack_a2t import A2TError
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.data.rows import load_rows
from textattack_a2t.evaluation.evaluator import Request
from textattack_a2t.evaluation.protocol import check_evaluation
from textattack_a2t.evaluation.protocol import evaluate as carry_out
from textattack_a2t.options.evaluation import EvaluationOptions
from textattack_a2t.report.summary import Summary

SIX = ["a2t", "a2t-mlm", "textfooler", "bae", "pwws", "pso"]


@pytest.mark.slow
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
    assert summary["settings"]["judge_finds"] == "contradictions"
    assert Summary.from_json(summary).to_json() == summary
    assert summary["verdict"][0] in " ".join(capsys.readouterr().out.split())
    markdown = Path("report/report.md").read_text().lower()
    assert "contradict" in markdown and "meaning changed" not in markdown
    sample = pd.read_csv("report/sample_to_judge.csv")
    wins = {e["id"]: e["perturbed"]["text"] for e in examples if e["outcome"] == "succeeded"}
    assert dict(zip(sample["id"], sample["perturbed"], strict=True)) == wins
    assert list(sample) == ["id", "original", "perturbed", "same_meaning"]
    assert list(sample["id"]) != list(wins)


@pytest.mark.slow
def test_figures_verdict_and_frame(evaluate, files, wrapper, build):
    report = evaluate(attacks=["a2t"])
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
    assert comparison(report)["outcome"] == "better"
    frame = report.to_frame().set_index(["model", "attack"])
    change = hardened["success"]["value"] / natural["success"]["value"] - 1
    assert frame.loc[("hardened", "a2t"), "relative_success"] == pytest.approx(change)
    assert report._repr_html_().startswith("<iframe")


@pytest.mark.slow
def test_rows_from_memory_are_named_in_the_subtitle(evaluate):
    report = evaluate(data=pd.DataFrame(tiny.reviews(6), columns=["text", "label"]), attacks=["a2t"], num_examples=4)
    assert "4 of the 6 rows of the data frame" in report.to_markdown()


@pytest.mark.slow
def test_the_quick_mode_has_the_same_worst_case_from_fewer_attacks(evaluate):
    options = {"attacks": ["pwws", "a2t"], "num_examples": 12}
    quick_report = evaluate(**options, quick=True)
    quick = quick_report.summary["models"]["natural"]
    full = evaluate(**options).summary["models"]["natural"]
    assert quick["worst_case_accuracy"] == full["worst_case_accuracy"]
    assert comparison(quick_report)["attacks"]["a2t"]["accuracy"] is None
    assert list(quick["attacks"]) == ["a2t", "pwws"]
    assert quick["attacks"]["pwws"]["outcomes"]["not_run"] == full["attacks"]["a2t"]["outcomes"]["succeeded"] > 0


@pytest.mark.slow
def test_a_time_limit_ends_a_row(evaluate, files, tmp_path):
    options = {"attacks": ["pso", "textfooler", "pwws"], "num_examples": 6, "output_dir": tmp_path, "query_budget": 99}
    report = evaluate({"hardened": files.hardened}, time_limit=0, **options)
    assert "out_of_time" in {example["outcome"] for example in report.examples}
    assert max(example["queries"] for example in report.examples) < 10
    assert warned(report, "ran out of queries or time")
    again = evaluate({"hardened": files.hardened}, time_limit=float("inf"), **options)
    assert "out_of_time" not in {example["outcome"] for example in again.examples}


@pytest.mark.slow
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
    first, flipped = evaluate({"a": files.victim, "b": wrapper}, attacks=["a2t"]).summary["models"].values()
    assert flipped["clean_accuracy"]["value"] == 1
    assert flipped["against_first"]["harms"] == []
    assert flipped["worst_case_accuracy"] == first["worst_case_accuracy"]


@pytest.mark.slow
def test_the_labels_file_is_only_the_main_datas(evaluate, files, tmp_path):
    (tmp_path / "texts").write_text("text\n'the film, was good'\n'the film, was bad'\n")
    (tmp_path / "labels").write_text("1\n0\n")
    (tmp_path / "other").write_text("text,label\n'good, great',1\n")
    options = {"data_format": "csv", "quote_char": "'", "labels_from_file": tmp_path / "labels"}
    report = evaluate(data=tmp_path / "texts", attacks=["a2t"], other_domains={"o": tmp_path / "other"}, **options)
    assert {(e["original"]["text"][-9:], e["label"]) for e in report.examples} == {(" was good", 1), (", was bad", 0)}
    assert report.summary["other_domains"]["o"]["rows"] == 1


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
        (["--models", "{victim}", "b=no/such"], "Cannot load the model"),
        (["--models", "{victim}", "{base}"], "no trained classification head"),
        (["--shield", "other=shield"], "--shield names the model 'other'"),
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
    monkeypatch.delattr(Runner, "run")
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}"):
        command(*(str(flag).format(**vars(files)) for flag in flags))
    assert not Path("report").exists()


def test_no_output_can_steer_a_terminal_or_turn_text_round(evaluate, wrapper, tmp_path, capfd, log):
    odd = "\x1b[2J\u202e"
    wrapper.model.config.id2label = {0: f"bad{odd}", 1: f"good{odd}"}
    texts = [f"{odd} the film was {word} ." for word in ("good", "bad", "dull", "lovely")]
    data = pd.DataFrame([(text, wrapper([text]).argmax().item()) for text in texts], columns=["text", "label"])
    report = evaluate({f"m{odd}": wrapper}, data, output_dir=tmp_path)
    written = [(tmp_path / name).read_text() for name in ("report.md", "report.html", "sample_to_judge.csv")]
    quoting = [*written, report.to_text(), "".join(log.messages), capfd.readouterr().err]
    for output in (*quoting, repr(report)):  # The verdict on a single model names neither it nor a class.
        assert "\x1b[2J" not in output and "\u202e" not in output
    assert all("u202e" in output for output in quoting)
    assert report.examples[0]["original"]["text"].startswith(odd)


def test_a_request_is_checked_without_attacking(monkeypatch, tmp_path, log):
    def request(attacks):
        settings = EvaluationOptions(attacks=attacks, output_dir=tmp_path / "report")
        return Request(models={"m": [filter_of(len)]}, rows=load_rows(comments(2, 2)), settings=settings)

    monkeypatch.delattr(Runner, "run")
    assert check_evaluation(request(TYPOS)) > 4 * 2000
    assert "4 rows can show a difference" in log.text
    with pytest.raises(A2TError, match="no recipe"):
        check_evaluation(request(["foolproof"]))
    (tmp_path / "report/report.md").write_text("Mine")
    with pytest.raises(A2TError, match="another kind of file"):
        check_evaluation(request(TYPOS))


def test_rows_that_were_learnt_give_no_clean_cost_and_no_favourable_verdict():
    weak = filter_of(lambda text: 2 if "horrid" in text else -2)
    firm = filter_of(lambda text: 2 if number_in(text) < 15 and text.split()[1:2] != ["pleasant"] else -2)
    request = Request(
        models={"weak": [weak], "firm": [firm]},
        rows=load_rows(comments(20, 0)),
        settings=EvaluationOptions(attacks=TYPOS, aopc_rows=0),
        warnings=["Mind the rows."],
        rows_were_learnt=True,
    )
    report = carry_out(request)
    found = comparison(report)
    assert (found["outcome"], found["harms"], found["clean_accuracy"]) == ("cost-unknown", [], None)
    assert report.summary["warnings"][0] == "Mind the rows."


@pytest.mark.slow
def test_several_processes_write_the_report_that_one_does(command, files):
    def rows():
        return [{**line, "seconds": 0} for line in tiny.read_jsonl("report/examples.jsonl")]

    models = ["--models", f"hardened={files.hardened}", f"natural={files.victim}"]
    flags = [*models, "--attacks", "a2t", "pwws", "-n", 6, "--aopc-rows", 1, "--judge", "none"]
    command(*flags)
    alone = rows()
    shutil.rmtree("report")
    inputs = ["--dataset-from-file", files.data, *files.flags, "--assets", "portable"]
    ended = in_fresh_process("robustness", *inputs, *flags, "--fail-under", 100, "--parallel", 2)
    assert (ended.status, ended.out.count("The report is")) == (3, 1)
    assert rows() == alone
    assert command(*flags)["models"]["hardened"]["runs"][0]["reused_rows"] == 12
