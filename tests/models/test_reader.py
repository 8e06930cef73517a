"""Classes and labels are read rightly from replies, or refused with the way to state them."""

import pytest

from tests.models.service import on_inputs, serving
from tests.models.spam import HARMLESS, TEXTS, assert_all_evaded, each, evade, is_spam, outcomes, spam_score
from textattack_a2t import A2TError, attack


def verdict(p):
    return "spam" if p > 0.5 else "ham"


def best_numbered(p):
    return {"label": f"LABEL_{int(p > 0.5)}", "score": max(p, 1 - p)}


def test_a_best_class_with_its_own_score_is_read():
    assert_all_evaded(evade(each(lambda p: {"label": verdict(p), "score": max(p, 1 - p)})))


@pytest.mark.parametrize(
    "entry",
    [
        lambda p: {"label": verdict(p), "score": p},
        lambda p: [{"label": verdict(p), "score": p}],
        lambda p: {"label": "ham", "score": p / 10},
        lambda p: {"label": verdict(1 - p), "scores": {"spam": p, "ham": 1 - p}},
        lambda p: {"label": "spam", "probs": [1 - p, p]},
    ],
    ids=["always the score of spam", "in a list", "only ever ham", "against named scores", "against a row"],
)
def test_a_reply_that_contradicts_its_label_is_refused(entry):
    with pytest.raises(A2TError, match="contradicts its label"):
        evade(each(entry))


def test_both_ways_out_of_a_contradiction_work():
    with serving(on_inputs(each(lambda p: {"label": verdict(p), "score": p}))) as service:
        with pytest.raises(A2TError, match=r"'map\(&score, @\)'.*`scores` labels"):
            evade(service.url)
        assert_all_evaded(evade(service.url, reply_path="map(&score, @)"))
        assert_all_evaded(evade(service.url, scores="labels"), before=1, after=0)


def test_a_contradiction_that_comes_late_is_refused():
    def model(texts):
        best = [{"label": verdict(p), "score": max(p, 1 - p)} for p in map(spam_score, texts)]
        return [{"label": "ham", "score": 0.1} if "4" in text else one for text, one in zip(texts, best, strict=True)]

    with pytest.raises(A2TError, match="contradicts its label"):
        evade(model)


@pytest.mark.parametrize(
    "entry",
    [lambda p: {"label": "spam", "score": p}, lambda p: {"spam": p}, lambda p: [{"label": "LABEL_0", "score": p}]],
    ids=["a label that only names the score", "one label's score", "one logit, as TEI serves it"],
)
def test_a_single_score_is_read_as_it_is(entry):
    assert_all_evaded(evade(each(entry)))


def test_a_best_class_of_label_0_on_every_probe_is_checked_on_the_rows():
    assert_all_evaded(
        evade(lambda texts: [best_numbered(0.9 if is_spam(t) and t[0].islower() else 0.05) for t in texts])
    )


def test_an_integer_among_floats_is_a_score():
    assert_all_evaded(evade(each(lambda p: p if p > 0.5 else 0)), after=0)


def test_label_0_with_only_high_scores_could_be_either():
    with pytest.raises(A2TError, match="best class, or the only output"):
        evade(each(lambda p: [{"label": "LABEL_0", "score": 0.5 + p / 2}]))


@pytest.mark.parametrize("row", [lambda p: [1 - p, p], lambda p: [p]], ids=["two logits", "one logit"])
def test_vllms_probabilities_are_kept(row):
    def answer(body):
        scores = map(spam_score, body["input"])
        return {"data": [{"index": n, "label": verdict(p), "probs": row(p)} for n, p in enumerate(scores)]}

    with serving(answer) as service:
        assert_all_evaded(evade(service.url, request_template={"input": "$texts"}, reply_path="data"))


def test_a_rows_classes_are_named_by_the_answers_and_not_by_the_datas_order():
    assert_all_evaded(evade(each(lambda p: {"label": verdict(p), "probs": [p, 1 - p]})))


@pytest.mark.parametrize("separator", ["\n", ": ", " "])
def test_a_verdict_with_more_after_it_is_no_class(separator):
    def model(texts):
        return [f"unsafe{separator}C{1 + ('cash' in text)}" if is_spam(text) else "safe" for text in texts]

    with pytest.raises(A2TError, match="free text"):
        attack(model, TEXTS, recipe="a2t-evasion", edits="leet")


def test_labels_of_several_words_are_classes():
    assert_all_evaded(evade(each(lambda p: "spam" if p > 0.5 else "not spam"), label_names=None), before=1, after=0)
    names = ["Fine, let it through.", "spam"]
    assert_all_evaded(evade(each(lambda p: names[p > 0.5]), label_names=names), before=1, after=0)


def test_a_model_that_gives_only_labels_is_named_so(log):
    assert_all_evaded(evade(each(verdict)), before=1, after=0)
    assert "gives only labels" in log.text
    with pytest.raises(A2TError, match=r"only the class 'ham'.*label_names"):
        evade(lambda texts: ["ham"] * len(texts), label_names=None)


def test_named_classes_are_alphabetical_unless_listed():
    model = each(lambda p: {"b": 0.2, "c": 0.1, "a": 0.7})
    for names, number in [(None, 0), (["c", "b", "a"], 2)]:
        assert attack(model, "x", None, "a2t-evasion", label_names=names)[0].original_result.output == number


def test_scores_that_do_not_add_up_make_a_multi_label_model():
    found = attack(each(lambda p: {"spam": p, "long": 0.8}), [TEXTS[0], HARMLESS[0]], None, "a2t-evasion", edits="leet")
    assert [result.original_result.output for result in found] == [(1, 1), (1, 0)]
    assert outcomes(found) == ["succeeded", "failed"]


def test_a_wrong_number_of_label_names_is_refused():
    model = each(lambda p: p)
    model.label_names = ["ham", "spam", "scam"]
    with pytest.raises(A2TError, match="3 label_names and 2 scores"):
        evade(model)
