"""`textattack audit-constraint`, and the strict preset."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from bert_score import score as bert_score
from scipy import stats
from textattack.constraints import Constraint
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.constraints.semantics.sentence_encoders import SBERT
from textattack.shared import AttackedText

from tests import tiny
from textattack_a2t import A2TError, audit_constraint, robustness
from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.attacks.components.strict import StrictWords
from textattack_a2t.audit import calibration
from textattack_a2t.audit.scorers import load_scorer
from textattack_a2t.audit.sets import PairSet, adversarial_set
from textattack_a2t.engine.text import Text

PAIRS = [("the film was good", "the movie was great"), ("the story was dull .", "a good ending")]
TEXTS = ["A young boy is happy in the big, quiet house by the river.", "The film was boring.", "Zxqv."]


class Oracle(Constraint):
    """Knows the antonyms."""

    antonyms = load_table(ANTONYMS)

    def _check_constraint(self, text, reference):
        swaps = zip(reference.words, text.words, strict=True)
        text.attack_attrs["similarity_score"] = -sum(new in self.antonyms.get(old, ()) for old, new in swaps)
        return True


def test_the_auc_is_mann_and_whitneys_and_its_interval_is_the_bootstraps():
    draw, same = np.random.default_rng(0), np.arange(400) % 2 == 0
    scores = np.round(draw.normal(same), 1)

    def area(scores, same):
        return stats.mannwhitneyu(scores[same > 0], scores[same == 0]).statistic / same.sum() / (same == 0).sum()

    found = calibration.auc(scores, PairSet([], same, np.arange(400)))
    expected = stats.bootstrap(
        (scores, same * 1), area, paired=True, n_resamples=999, method="percentile", random_state=0
    )
    assert found["auc"] == pytest.approx(area(scores, same))
    assert [found["low"], found["high"]] == pytest.approx(list(expected.confidence_interval), abs=0.01)
    # Ten copies of each pair are no more evidence.
    copies = calibration.auc(scores.repeat(10), PairSet([], same.repeat(10), np.arange(400).repeat(10)))
    assert copies == pytest.approx(found)


@pytest.mark.parametrize(("share", "threshold"), [(0, 0.9001), (0.2, 0.8001), (0.5, 0.8001), (0.6, 0.2001), (1, 0.1)])
def test_thresholds(share, threshold):
    assert calibration.threshold_for(np.array([0.1, 0.8, 0.2, 0.9, 0.8]), share) == threshold


def test_the_adversarial_set_has_ten_variants_a_text_with_matched_edits():
    made = adversarial_set("texts", TEXTS, [0, 1, 2], seed=0)
    assert (made.rows.tolist(), made.same.tolist()) == ([0] * 10 + [1] * 10, [True, False] * 10)
    counts = []
    for (before, after), same in zip(made.pairs, made.same, strict=True):
        words = zip(*(Text.split([text]).words for text in (before, after)), strict=True)
        swaps, table = [(old, new) for old, new in words if old != new], load_table(SYNSETS if same else ANTONYMS)
        assert all(new in table[old] for old, new in swaps)
        counts.append(len(swaps))
    assert counts[::2] == counts[1::2]
    assert counts[:6:2] == [1, 3, 4]
    assert (made.about["texts_used"], made.about["words_replaced"]["10%"]) == (2, 2 / 17)
    assert calibration.auc(made.closeness(), made)["auc"] == pytest.approx(0.5)


def test_each_scorer_against_its_own_library(files):
    model, tokenizer = tiny.load_wrapper(files.nli).model, transformers.AutoTokenizer.from_pretrained(files.nli)

    def entails(*pair):
        return model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(1)[0, 1].item()

    def scores(spec):
        return pytest.approx(load_scorer(spec, "").score(PAIRS), abs=1e-4)

    assert [min(entails(a, b), entails(b, a)) for a, b in PAIRS] == scores(f"nli:{files.nli}")
    before, after = map(list, zip(*PAIRS, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(Path(files.base).parent)  # The library reads meaning into a model's path.
        assert bert_score(after, before, "base", num_layers=2)[2].tolist() == scores(f"bertscore:{files.base}")
    stock = SBERT(model_name=files.encoder)
    cosines = torch.cosine_similarity(*(torch.tensor(stock.encode(side)) for side in (before, after))).tolist()
    assert cosines == scores(f"encoder:{files.encoder}")
    assert cosines[0] == pytest.approx(load_scorer(stock, "").score(PAIRS)[0], abs=1e-4)


@pytest.mark.parametrize("kind", ["nli", "bertscore"])
def test_a_late_edit_of_a_long_text_is_scored(files, kind):
    scorer, start = load_scorer(f"{kind}:{files.nli}", ""), "a " * 2000
    scores = scorer.score(
        [(start + "xxxxxxxx " * 5 + "good", start + "xxxxxxxx " * 5 + word) for word in ("good", "bad")]
    )
    assert scores[0] == 1 > scores[1]


def test_a_constraint_from_python_and_the_guard_against_counting_edits(files):
    rows = [(text, text.replace("film", "movie"), 1) for text in dict(tiny.reviews(99))]
    rows += [(text, "a b c d e " + text[:5], 0) for text in dict(tiny.reviews(99))]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    report = audit_constraint({"oracle": Oracle(True)}, dataset=pd.DataFrame({"text": TEXTS}), let_through=0, match=-1)
    found = report.summary["scorers"]["oracle"]
    assert found["sets"]["adversarial"]["auc"] == 1
    assert found["sets"]["adversarial"]["calibrated"] == {
        "threshold": -0.9999,
        "same_let_through": 1,
        "changed_let_through": 0,
    }
    assert [point["second_order_rate"] for point in found["second_order"]][:: len(found["second_order"]) - 1] == [
        2 / 3,
        0,
    ]
    [warning] = audit_constraint([f"encoder:{files.encoder}"], pairs=pairs).summary["warnings"]
    assert "counting them gives an AUC of 1.000" in warning
    with pytest.raises(A2TError, match="gives no score"):
        audit_constraint([MaxWordsPerturbed(3)], pairs=pairs)


def test_the_command(cli, files):
    rows = [
        {"q1": a, "q2": b, "same": n % 2}
        for n, (a, b) in enumerate(zip(*[dict(tiny.reviews(40, s)) for s in (1, 2)], strict=False))
    ]
    scorers = [f"encoder:{files.encoder}", f"bertscore:{files.base}", f"nli:{files.nli}"]
    data = ["--pairs-from-file", f"mine={tiny.write_jsonl('a.jsonl', rows)}", "--dataset-from-file", files.data]
    model = ["--model", files.victim, "--attack-rows", 8, *files.flags[:6]]
    cli("audit-constraint", "--scorers", *scorers, *data, *model, "-n", 20, "--match", 0.98, "--let-through", 0.1)
    summary, (_, *lines) = json.loads(Path("audit/summary.json").read_text()), tiny.read_jsonl("audit/scores.jsonl")
    first, *_ = summary["scorers"].values()
    for name, scorer in summary["scorers"].items():
        assert list(scorer["sets"]) == ["mine", "adversarial"]
        for key, found in scorer["sets"].items():
            changed = np.array([line["scores"][name] for line in lines if line["set"] == key and not line["same"]])
            assert found["low"] <= found["auc"] <= found["high"]
            assert (changed >= found["calibrated"]["threshold"]).mean() <= 0.1
            assert found["matched"]["changed_let_through"] <= first["sets"][key]["matched"]["changed_let_through"]
        rates = [point["second_order_rate"] for point in scorer["second_order"]]
        assert rates == sorted(rates, reverse=True)
    successes = [point["attack_success"] for point in first["second_order"]]
    assert successes[0] > successes[-1]
    assert "Second-order examples" in Path("audit/report.md").read_text()
    with pytest.raises(SystemExit, match="another kind of file"):
        cli(
            "robustness", "--models", files.victim, *data[2:], *files.flags, "--attacks", "a2t", "--output-dir", "audit"
        )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give texts"),
        (["--pairs-from-file", "{data}"], "one text column"),
        (["--dataset-from-file", "{data}", "--scorers", "bleu"], "no scorer 'bleu'"),
        (["--dataset-from-file", "{data}", "--scorers", "nli:{victim}"], "named entailment"),
        (["--pairs-from-file", "adversarial={data}"], "Give these pairs another"),
        (["--dataset-from-file", "{data}", "--let-through", "5"], "--let-through is 5"),
    ],
)
def test_bad_input(cli, files, flags, message):
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}"):
        cli("audit-constraint", *(flag.format(**vars(files)) for flag in flags))
    assert not Path("audit").exists()


@pytest.mark.parametrize(
    ("text", "word", "allowed"),
    [
        ("It is a _fine film", "lovely", True),
        ("_Fine acting. Nothing else", "Lovely", True),
        ("It was _GREAT fun", "SPLENDID", True),
        ("They _liked it", "enjoyed", True),
        ("an _open try", "honorable", True),
        ("a _terrific film", "dreadful", False),
        ("a _handy tool", "useful", True),
        ("an _old film", "ancient", True),
        ("an _old film", "venerable", False),
        ("a _dull film", "uninteresting", False),
        ("an _odd tool", "unique", False),
        ("the _young man", "old", False),
        ("the _good film", "awful", False),
        ("the _likely end", "unlikely", False),
        ("it _hardly works", "just", False),
        ("it _really works", "never", False),
        ("the _worst film", "pire", False),
        ("the _river bank", "thames", False),
        ("by Bill _Bush today", "Shrub", False),
        ("_Happy Gilmore is back", "Glad", False),
        ("They _liked it", "enjoy", False),
        ("by Mr. _Baker today", "Cook", False),
        ("He _took it", "taken", False),
        ("two _films", "movie", False),
        ("the _best film", "good", False),
    ],
)
def test_strict_words(text, word, allowed):
    index, original = [w[0] for w in text.split()].index("_"), AttackedText(text.replace("_", ""))
    assert StrictWords()._check_constraint(original.replace_word_at_index(index, word), original) == allowed


@pytest.mark.parametrize(("words", "cap"), [(9, 0), (19, 1), (20, 2)])
def test_the_strict_cap_is_a_literal_tenth(wrapper, build, words, cap):
    attack = build(wrapper, strict=True, synonyms={"film": ["movie"]})
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    text = "good good good good " + "film " * (words - 4)
    assert attack.attack(text, 1).perturbed_text().count("movie") == cap


def test_strict_in_every_command(cli, files, wrapper, build):
    assert build(wrapper, strict=True, min_similarity=None).constraints[-1].min_similarity > 0.9
    data = ["--dataset-from-file", files.data, *files.flags, "--strict"]
    cli("attack", "--recipe", "a2t", "--model-from-huggingface", files.victim, *data, "--log-to-jsonl", "a.jsonl")
    cli("train", "--attack", "a2t", "--model", files.victim, *data, "--epochs", 2, "--output-dir", "out")
    assert tiny.read_jsonl("a.jsonl")[0]["assets"]["strict"]
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["assets"]["strict"]
    options = {**files.options, "judge": f"bertscore:{files.base}", "aopc_rows": 0}
    found = robustness(wrapper, files.data, attacks=["a2t", "pwws"], strict=True, **options).to_frame()
    assert found["attack"].tolist() == ["a2t", "a2t (strict)", "pwws"]
    assert found["success"][1] < found["success"][0]


def test_strict_refuses_a_word_that_is_unlike_the_old_one(wrapper, build, monkeypatch):
    attack, text = build(wrapper, strict=True), AttackedText("the film was good")
    alike = {("film", "movie"): 0.51, ("film", "picture"): 0.49}
    monkeypatch.setattr(attack.constraints[-1]._encoder, "cosines", lambda pairs: [alike.get(p, 1.0) for p in pairs])
    kept = attack.filter_transformations(attack.transformation(text, indices_to_modify=[1]), text, text)
    assert [candidate.words[1] for candidate in kept] == ["movie"]
