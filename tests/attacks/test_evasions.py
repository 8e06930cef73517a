"""Misspellings, disguised letters and padding."""

import json
import unicodedata
from pathlib import Path

import pytest
import regex
import wordfreq
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from textattack import Attack
from textattack.constraints.overlap import MaxWordsPerturbed

from tests import tiny
from textattack_a2t import A2TError, A2TEvasion, attack, robustness
from textattack_a2t.attacks.components.evasions import RESPELLINGS
from textattack_a2t.bridge.loggers import line_of
from textattack_a2t.engine.edits.common_words import common_words
from textattack_a2t.engine.text import Text

WORDS = st.sampled_from(wordfreq.top_n_list("en", 3000)).filter(str.isalpha)


def spellings(kind, word, context=""):
    return RESPELLINGS[kind](99).words(word, common_words(Text.split([f"{context} {word}"])))


def keyword_filter(word):
    return lambda texts: [[0.1, 0.9] if word in text[:1000] else [0.8, 0.2] for text in texts]


def rebuilt(line):
    texts = dict(line["original"])
    for swap in reversed(line["swaps"]):
        text = texts[swap["column"]]
        assert text[swap["start"] : swap["end"]] == swap["old"]
        texts[swap["column"]] = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
    return texts


@given(WORDS)
def test_each_kind_keeps_its_rule(word):
    for new in (*spellings("typo", word), *spellings("leet", word)):
        assert 1 <= Levenshtein.distance(word, new) <= len(word) // 3
        assert not new.isalpha() or wordfreq.zipf_frequency(new, "en") < 3.05
    assert {regex.sub(r"[ ._-]", "", new) for new in spellings("split", word)} <= {word}
    assert {regex.sub(r"\p{Default_Ignorable_Code_Point}", "", new) for new in spellings("invisible", word)} == {word}
    assert all(len(new) == len(word) and not new.isascii() for new in spellings("look-alike", word))


@pytest.mark.parametrize(
    ("kind", "word", "expected"),
    [
        ("typo", "stupid", {"stuupid", "stipid", "stpid", "stpuid", "stupyd", "stupiddd"}),
        ("leet", "Hate", {"H4te", "H*te", "Hat3"}),
        ("split", "hate", {"h a t e", "ha te", "ha.te"}),
        ("look-alike", "hate", {"h\u0430te", "háte", "ｈａｔｅ", "𝐡𝐚𝐭𝐞"}),
        ("look-alike", "плохо", {"плoхо"}),
        ("invisible", "hate", {"h\u200bate", "h\ufe0fa\ufe0ft\ufe0fe"}),
    ],
)
def test_the_spellings_that_people_use(kind, word, expected):
    assert expected <= {*spellings(kind, word)}


def test_no_edit_makes_another_word_of_the_texts_language():
    assert "not able" not in spellings("split", "notable")
    assert "perro" not in spellings("typo", "pero", "es una de las que")
    assert "perro" in spellings("typo", "pero", "it is one of the")


@given(st.text(min_size=1, max_size=12))
def test_any_word_can_be_respelt(word):
    for kind in RESPELLINGS:
        assert word not in spellings(kind, word)


@pytest.mark.parametrize("kind", RESPELLINGS)
@pytest.mark.parametrize("text", ["you horrid person", "ты ужасный человек", "είσαι απαίσιος άνθρωπος"])
def test_each_kind_works_with_no_table_and_is_logged(kind, text):
    [line] = (
        attack(keyword_filter(text.split()[1]), text, recipe="a2t-evasion", edits=kind).to_frame().to_dict("records")
    )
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
    lines = found.to_frame().to_dict("records")
    assert any(line["outcome"] == "succeeded" for line in lines)
    for line in lines:
        assert rebuilt(line) == line["perturbed"] and len(line["swaps"]) <= 7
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
    lines = [line_of(0, result, 2000) for result in tiny.run_attack(held, tiny.reviews(8))]
    assert max(len(" ".join(swap["old"] for swap in line["swaps"]).split()) for line in lines) == 1


def test_texts_with_the_same_tokens_cost_one_query(wrapper, log):
    found = attack(wrapper, ["the film was good"] * 12, recipe="a2t-evasion", edits="invisible")
    assert {(line.outcome, line.queries) for line in found.to_frame().itertuples()} == {("failed", 1)}
    assert "Little was tried" not in log.text


def test_padding_needs_evade_and_takes_the_least_that_works(wrapper):
    def model(texts):
        return [[0.1, 0.9] if "Thanks" not in text and len(text) < 99 else [0.9, 0.1] for text in texts]

    options = {"recipe": "a2t-evasion", "edits": "pad", "evade": 1}
    assert attack(model, "go away", **options)[0].perturbed_text() == "Thanks! go away"
    paired = attack(lambda pairs: model([*map(" ".join, pairs)]), [("one", "two")], **options)
    assert paired.to_frame().swaps[0][0]["column"] == "second"
    pushed = attack(keyword_filter("horrid"), "you horrid person", **options).to_frame().swaps[0]
    assert [(swap["start"], swap["end"], swap["kind"]) for swap in pushed] == [(0, 0, "pad")]
    with pytest.raises(A2TError, match="Give --evade"):
        attack(wrapper, "bad", recipe="a2t-evasion", edits="pad")
    with pytest.raises(A2TError, match="Give some of synonym"):
        attack(wrapper, "bad", recipe="a2t-evasion", edits="typos")


@pytest.mark.parametrize(("kind", "shown"), [("invisible", "\\u200b"), ("look-alike", "⟨U+")])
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
    files = ("l.csv", "l.txt", "report/report.html", "report/report.md", "report/sample_to_judge.csv")
    for output in (*outputs, *(Path(file).read_text() for file in files)):
        assert shown in output and "\u200b" not in output
    exact = tiny.read_jsonl("l.jsonl")[1]["perturbed"]["text"]
    assert exact == tiny.read_jsonl("report/examples.jsonl")[1]["perturbed"]["text"] != "a horrid"
    assert len(unicodedata.normalize("NFC", exact)) == len("a horrid") + (kind == "invisible")


def test_the_report_groups_attacks_by_threat(files, tmp_path):
    file = tmp_path / "own.py"
    attacks = ["a2t", "evasion", "deepwordbug", f"own={file}"]
    file.write_text(
        "from textattack_a2t import A2TEvasion\nattack = lambda model: A2TEvasion.build(model, edits='leet')"
    )
    options = {"evade": 0, "num_examples": 6, "aopc_rows": 0, "judge": "none", **files.options}
    report = robustness([files.victim, files.hardened], files.data, attacks=attacks, **options)
    threats = report.summary["models"][files.victim]["threats"]
    assert {threat: under["attacks"] for threat, under in threats.items()} == {
        "synonyms": ["a2t"],
        "misspelling": ["typo", "leet", "split", "deepwordbug", "own"],
        "Unicode": ["look-alike", "invisible"],
        "padding": ["pad"],
        "misspelling and Unicode": ["a2t-evasion"],
    }
    frame = report.to_frame().set_index(["model", "attack"]).accuracy[files.victim]
    for under in threats.values():
        assert under["worst_case_accuracy"]["value"] <= frame[under["attacks"]].min()
    assert threats["synonyms"]["median_edits"] >= 1 and "What to do" in report.to_markdown()
    assert "not tried" not in repr(report)
    assert "not tried: misspelling, Unicode, padding" in repr(
        robustness(files.victim, files.data, attacks="a2t", **options)
    )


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
