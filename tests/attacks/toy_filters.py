"""Toy filters, and ways to read what an attack did to them."""

from textattack_a2t import attack

CAUGHT = [0.1, 0.9]
PASSED = [0.8, 0.2]


def filter_that_passes(passes):
    """Return a model that flags every text but those for which `passes` holds."""
    return lambda texts: [PASSED if passes(text) else CAUGHT for text in texts]


def keyword_filter(word, reads=1000):
    """Return a model that flags a text if this word is in its first characters."""
    return filter_that_passes(lambda text: word not in text[:reads])


def evade(model, texts, kinds, labels=None, **options):
    """Attack the label 1 with these kinds of edit, and return each row as the log has it."""
    return lines_of(attack(model, texts, labels, recipe="a2t-evasion", edits=kinds, evade=1, **options))


def lines_of(found):
    """Return the results of `attack` as the log has them."""
    return [record.to_json() for record in found._records]


def rebuilt(line):
    """Apply a logged row's swaps to its original."""
    texts = dict(line["original"])
    for swap in reversed(line["swaps"]):
        text = texts[swap["column"]]
        assert text[swap["start"] : swap["end"]] == swap["old"]
        texts[swap["column"]] = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
    return texts
