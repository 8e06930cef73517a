"""What a report says is wrong with a model: its weak words, its weak classes, and edits that work as rules."""

import pandas as pd
import pytest

from tests.evaluation.helpers import TYPOS, comments, filter_of, last_model, misspell
from textattack_a2t import load_dataset
from textattack_a2t.data.rows import load_rows
from textattack_a2t.evaluation.evaluator import Request
from textattack_a2t.evaluation.protocol import evaluate as carry_out
from textattack_a2t.options.evaluation import EvaluationOptions

ROWS = pd.DataFrame(
    [
        *((f"{number} a horrid film", "rude") for number in range(6)),
        *((f"{number} a vile and nasty film", "rude") for number in range(2)),
        *((f"{number} a horrid film again", "rude") for number in range(2)),
        *((f"{number} a calm film", "fine") for number in range(4)),
    ],
    columns=["text", "label"],
)
SYNONYMS = {"horrid": ["grim"], "vile": ["base"], "nasty": ["mean"]}


def by_words(text):
    """Each of three words is enough to be rude, and so is "again", which has no synonym."""
    return 2 * sum(word in text for word in ("horrid", "vile", "nasty", "again")) - 1


@pytest.fixture
def swap(evaluate):
    return lambda **options: last_model(
        evaluate(filter_of(by_words), ROWS, attacks=["pwws"], synonyms=SYNONYMS, **options)
    )


def test_weak_words_say_how_often_each_occurs_and_was_enough(swap):
    found = [
        (one["word"], one["rows"], one["edited"], one["enough"], one["replacements"]) for one in swap()["weak_words"]
    ]
    assert found == [("horrid", 8, 6, 6, ["grim"]), ("nasty", 2, 2, 0, ["mean"]), ("vile", 2, 2, 0, ["base"])]


def test_weak_words_have_their_labels_in_the_training_rows():
    training = pd.DataFrame(
        {"text": ["Horrid!", "horrid, horrid", "not horrid", "calm"], "label": ["rude"] * 2 + ["fine"] * 2}
    )
    request = Request(
        models={"m": [filter_of(by_words)]},
        rows=load_rows(ROWS),
        settings=EvaluationOptions(attacks=TYPOS, aopc_rows=0),
        training_rows=load_dataset(training),
    )
    weakest = last_model(carry_out(request))["weak_words"][0]
    assert (weakest["word"], weakest["training_labels"]) == ("horrid", {"rude": 2, "fine": 1})


def test_a_swap_is_replayed_on_rows_that_it_was_not_found_on(swap):
    [rule] = [rule for rule in swap(num_examples=5)["rules"] if rule["old"] == "horrid"]
    assert 0 < rule["found"] < 6
    assert (rule["new"], rule["rows"], rule["flipped"]) == ("grim", 8 - rule["found"], 6 - rule["found"])
    assert rule["flip_rate"]["value"] == rule["flipped"] / rule["rows"]


def test_added_words_are_replayed_too():
    model = filter_of(lambda text: 2 if "horrid" in text and len(text.split()) == 3 else -2)
    report = misspell(model, comments(10, 4), attacks=["a2t-evasion^edits=['pad']"], evade="rude", num_examples=3)
    rule = last_model(report)["rules"][0]
    assert rule["old"] is None and rule["place"] in ("start", "end")
    assert rule["flipped"] == rule["rows"] == 10 - rule["found"]


def test_weak_classes_say_what_each_turns_into_and_how_many_were_missed():
    def intents(texts):
        return [[2 * ("card" in text), 2 * text.startswith("7"), 1, 0] for text in texts]

    intents.label_names, intents.outputs = ["card", "seven", "other", "unused"], "logits"
    data = pd.DataFrame(
        {"text": ["lost card", "card stolen", "my wallet", "7 things"], "label": ["card"] * 3 + ["seven"]}
    )
    model = last_model(misspell(intents, data))
    card, seven = model["classes"]
    assert (card["name"], card["rows"], card["turns_into"]) == ("card", 3, {"other": 2})
    assert (card["clean_accuracy"]["value"], card["worst_case_accuracy"]["value"]) == (pytest.approx(2 / 3), 0)
    assert (seven["worst_case_accuracy"]["value"], seven["turns_into"], model["classes_missed"]) == (1, {}, 2)
