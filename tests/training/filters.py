"""A tiny filter whose harmful class is rare and hard to tell, as a real one's is."""

import random
from types import SimpleNamespace

import numpy as np
import torch

from tests import tiny

FILLER = [*tiny.NOUNS, "tale", "plot", "movie", "picture", "score", "the", "was", "and", "a", "good", "great", "sweet"]
# The chance that a text with this word is harmful. Other texts are harmless.
TRIGGERS = {"awful": 0.95, "bad": 0.7, "dull": 0.35, "poor": 0.15}


def comments(count, seed):
    """Return rows of which about a tenth are harmful."""
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        words = draw.choices(FILLER, k=draw.randint(5, 9))
        harmful = False
        if draw.random() < 0.2:
            trigger = draw.choice(list(TRIGGERS))
            words.insert(draw.randrange(len(words)), trigger)
            harmful = draw.random() < TRIGGERS[trigger]
        rows.append((" ".join(words), int(harmful)))
    return rows


def write_rows(path, rows, column="label"):
    return tiny.write_jsonl(path, [{"text": text, column: label} for text, label in rows])


def make_filter(folder):
    """Train and save the filter, and write its rows."""
    made = SimpleNamespace(model=str(folder / "filter"), training_rows=comments(1000, 0))
    made.validation_rows = comments(600, 1)
    made.test_rows = comments(1500, 2)
    made.training = write_rows(folder / "training.jsonl", made.training_rows)
    made.validation = write_rows(folder / "validation.jsonl", made.validation_rows)
    names = {"id2label": {0: "fine", 1: "rude"}, "label2id": {"fine": 0, "rude": 1}}
    model, tokenizer = tiny.untrained("bert", initializer_range=0.05, **names)
    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for step in range(60):
        texts, labels = zip(*made.training_rows[step % 10 :: 10], strict=True)
        inputs = tokenizer(list(texts), padding=True, return_tensors="pt")
        model(**inputs, labels=torch.tensor(labels)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(made.model)
    tiny.wordpiece().save_pretrained(made.model)
    return made


def rates(wrapper, rows, threshold=0.5):
    """Return a filter's recall and false-positive rate."""
    texts, labels = zip(*rows, strict=True)
    with torch.no_grad():
        logits = wrapper.model.eval()(**wrapper.tokenizer(list(texts), padding=True, return_tensors="pt")).logits
    flagged = logits.softmax(1)[:, 1].numpy() >= threshold
    harmful = np.array(labels, bool)
    return flagged[harmful].mean(), flagged[~harmful].mean()


def assert_as_good(made, wrapper, threshold=0.5):
    """Assert that a hardened filter has about the original's recall and false positives, on new rows."""
    recall, false_positives = rates(tiny.load_wrapper(made.model), made.test_rows, threshold)
    new_recall, new_false_positives = rates(wrapper, made.test_rows, threshold)
    assert recall > 0.5
    assert new_recall > recall - 0.08, (recall, new_recall)
    assert abs(new_false_positives - false_positives) < 0.015, (false_positives, new_false_positives)
