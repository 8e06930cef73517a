"""Attacks with misspellings and disguised letters."""

import json
import unicodedata
from pathlib import Path

import pytest
from textattack import Attack
from textattack.constraints.overlap import MaxWordsPerturbed

from tests import tiny
from tests.attacks.toy_filters import evade, filter_that_passes, keyword_filter, lines_of, rebuilt
from textattack_a2t import A2TError, A2TEvasion, attack, robustness
from textattack_a2t.attacks.components.evasions import give_seed
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.results import record_of
from textattack_a2t.engine.edits.kinds import RESPELLINGS
from textattack_a2t.migrate import edits_of_release
from textattack_a2t.report import summary


@pytest.mark.parametrize("kind", RESPELLINGS)
@pytest.mark.parametrize("text", ["you horrid person", "ты ужасный человек", "είσαι απαίσιος άνθρωπος"])
def test_each_kind_works_with_no_table_and_is_logged(kind, text):
    [line] = lines_of(attack(keyword_filter(text.split()[1]), text, recipe="a2t-evasion", edits=kind))
    assert line["outcome"] == "succeeded" and [swap["kind"] for swap in line["swaps"]] == [kind]
    assert rebuilt(line) == line["perturbed"]


def test_words_are_joined_only_if_both_may_be_edited():
    def model(texts):
        return [[0.1, 0.9] if "horridperson" not in text else [0.9, 0.1] for text in texts]

    found = [attack(model, "a horrid person", recipe="a2t-evasion", protect=kept) for kept in (None, ["person"])]
    assert [one.to_frame().outcome[0] for one in found] == ["succeeded", "failed"]
    assert found[0].to_frame().swaps[0][0]["old"] == "horrid person"


@pytest.mark.parametrize("recipe", ["a2t", "a2t-turbo", "a2t-strong", "a2t-black-box", "a2t-mlm"])
def test_every_search_takes_every_kind_and_keeps_the_cap(files, wrapper, recipe):
    texts = [text for text, label in tiny.reviews(8) if not label] + [" and ".join(["the film was bad"] * 400)]
    options = {k: v for k, v in files.options.items() if k != ("synonyms" if recipe == "a2t-mlm" else "masked_lm")}
    found = attack(wrapper, texts, recipe=recipe, edits=["synonym", "typo", "split", "pad"], evade=0, **options)
    lines = lines_of(found)
    assert any(line["outcome"] == "succeeded" for line in lines)
    cap = 200 if recipe == "a2t-black-box" else 7  # A black-box search does not know which words are read.
    for line in lines:
        assert rebuilt(line) == line["perturbed"]
        assert sum(swap["kind"] != "pad" for swap in line["swaps"]) <= cap
        assert (wrapper([line["perturbed"]["text"]]).argmax() == 1) == (line["outcome"] == "succeeded")


def test_the_encoder_judges_only_synonyms(files):
    options = {**files.options, "min_similarity": 1.0, "recipe": "a2t-evasion"}
    found = attack(keyword_filter("good"), "a good film", edits=["synonym", "leet"], **options)
    assert [swap["kind"] for swap in found.to_frame().swaps[0]] == ["leet"]


def test_others_constraints_still_hold(wrapper):
    own = A2TEvasion.build(wrapper)
    held = Attack(
        own.goal_function,
        [MaxWordsPerturbed(1), *own.pre_transformation_constraints],
        own.transformation,
        own.search_method,
    )
    records = [record_of(0, result) for result in tiny.run_attack(held, tiny.reviews(8))]
    assert max(len(" ".join(swap.old for swap in record.swaps).split()) for record in records) == 1


def test_texts_with_the_same_tokens_cost_one_query(wrapper, log):
    found = attack(wrapper, ["the film was good"] * 12, recipe="a2t-evasion", edits="invisible")
    assert {(line.outcome, line.queries) for line in found.to_frame().itertuples()} == {("failed", 1)}
    assert "Little was tried" not in log.text


def test_an_unknown_kind_is_refused(wrapper):
    with pytest.raises(A2TError, match="Give some of synonym"):
        attack(wrapper, "bad", recipe="a2t-evasion", edits="typos")


def test_case_is_a_default_kind_except_in_a_run_of_the_last_release(wrapper):
    before_case = ["typo", "look-alike", "leet", "split", "invisible"]
    assert assets_of(A2TEvasion.build(wrapper))["edits"] == [*before_case, "case"]
    assert edits_of_release("a2t-evasion", None) == before_case
    assert edits_of_release("a2t-evasion", ["leet"]) == ["leet"]
    assert edits_of_release("a2t", None) is None


def test_any_letter_follows_the_runs_seed(wrapper):
    def texts(seed):
        built = A2TEvasion.build(wrapper, edits="any-letter")
        give_seed(built, seed)
        return [result.perturbed_text() for result in tiny.run_attack(built, tiny.reviews(6))]

    assert texts(1) == texts(1) != texts(2)


@pytest.mark.parametrize("kind", ["split", "whole-text"])
def test_max_characters_refuses_a_longer_text(kind):
    model = filter_that_passes(lambda text: "h o r r i d" in text)
    outcomes = [evade(model, "horrid", kind, max_characters=limit)[0]["outcome"] for limit in (11, 10)]
    assert outcomes == ["succeeded", "failed"]


def test_max_characters_counts_the_part_that_the_model_never_reads(wrapper):
    text = " and ".join(["the film was bad"] * 400)
    options = {"recipe": "a2t-evasion", "edits": "pad", "evade": 0}
    assert attack(wrapper, text, **options).to_frame().outcome[0] == "succeeded"
    assert attack(wrapper, text, max_characters=len(text), **options).to_frame().outcome[0] == "failed"


@pytest.mark.slow
def test_max_characters_binds_a_stock_attack_too(wrapper):
    texts = [text for text, _ in tiny.reviews(10)]
    limit = min(map(len, texts))
    for max_characters, grows in ((None, True), (limit, False)):
        lines = lines_of(attack(wrapper, texts, recipe="deepwordbug", max_characters=max_characters))
        edited = [line["perturbed"]["text"] for line in lines if line["swaps"]]
        assert edited
        assert any(len(text) > limit for text in edited) == grows


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "shown"), [("invisible", "U+200B"), ("look-alike", "U+")])
def test_every_output_shows_a_disguise(cli, capsys, kind, shown):
    Path("m.py").write_text("model = lambda texts: [[0.1, 0.9] if 'horrid' in t else [0.8, 0.2] for t in texts]")
    flags = ["--dataset-from-file", tiny.write_jsonl("d.jsonl", [{"text": "a horrid", "label": 1}]), "--edits", kind]
    logs = ["--log-to-jsonl", "l.jsonl", "--log-to-csv", "l.csv", "--log-to-txt", "l.txt"]
    cli("attack", "--recipe", "a2t-evasion", "--model-from-file", "m.py", *flags, *logs)
    outputs = [
        capsys.readouterr().out,
        attack(keyword_filter("horrid"), "a horrid", None, "a2t", edits=kind)._repr_html_(),
    ]
    cli("robustness", "--models", "m.py", *flags, "--aopc-rows", 0)
    files = ("l.csv", "l.txt", "report/report.md", "report/sample_to_judge.csv")
    for output in (*outputs, *(Path(file).read_text() for file in files)):
        assert shown in output and "\u200b" not in output
    assert shown in Path("report/report.html").read_text()  # The page keeps the character itself too, for copying.
    exact = tiny.read_jsonl("l.jsonl")[1]["perturbed"]["text"]
    assert exact == tiny.read_jsonl("report/examples.jsonl")[1]["perturbed"]["text"] != "a horrid"
    assert len(unicodedata.normalize("NFC", exact)) == len("a horrid") + (kind == "invisible")


@pytest.mark.slow
def test_the_report_groups_attacks_by_threat(files, tmp_path):
    file = tmp_path / "own.py"
    attacks = ["a2t", "evasion", "deepwordbug", f"own={file}"]
    file.write_text(
        "from textattack_a2t import A2TEvasion\nattack = lambda model: A2TEvasion.build(model, edits='leet')"
    )
    options = {"evade": 0, "num_examples": 6, "aopc_rows": 0, "judge": "none", **files.options}
    report = robustness(files.victim, files.data, attacks=attacks, **options)
    threats = report.summary["models"][files.victim]["threats"]
    assert {threat: under["attacks"] for threat, under in threats.items()} == {
        "synonyms": ["a2t"],
        "misspelling": ["typo", "leet", "split", "case", "deepwordbug", "own"],
        summary.ANY_LETTER: ["any-letter"],
        summary.WHOLE_TEXT: ["whole-text"],
        "Unicode": ["look-alike", "invisible"],
        "padding": ["pad", "pad-overflow"],
        "added words": ["pad"],
        "overflow": ["pad-overflow"],
        "misspelling and Unicode": ["a2t-evasion"],
    }
    frame = report.to_frame().set_index(["model", "attack"]).accuracy[files.victim]
    for threat in ("synonyms", "misspelling", "Unicode", "padding"):
        assert threats[threat]["worst_case_accuracy"]["value"] <= frame[threats[threat]["attacks"]].min()
    assert threats["synonyms"]["median_edits"] >= 1
    assert not report.summary["untried_threats"]
    only_synonyms = robustness(files.victim, files.data, attacks="a2t", **options)
    assert {"misspelling", "Unicode", "padding"} <= set(only_synonyms.summary["untried_threats"])


@pytest.mark.slow
def test_training_on_evasions_marks_them_as_seen(cli, files):
    data = ["--dataset-from-file", files.data]
    epochs = ["--num-epochs", 1, "--num-clean-epochs", 0, "--eval-dataset-from-file", files.data, "--output-dir", "out"]
    cli(
        "train",
        "--attack",
        "a2t-evasion",
        "--edits",
        "typo",
        "split",
        "--model-name-or-path",
        files.victim,
        *data,
        *epochs,
    )
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["examples_found"]
    cli("robustness", "--models", "out", *data, "--edits", "typo", "leet", "-n", 4, "--aopc-rows", 0)
    attacks = json.loads(Path("report/summary.json").read_text())["models"]["out"]["attacks"]
    assert {name: under["trained_on"] for name, under in attacks.items()} == {
        "a2t-evasion": True,
        "typo": True,
        "leet": False,
    }
