"""A toy spam filter, and a quick attack on it that loads no model."""

from textattack_a2t import attack

TEXTS = ["claim your cash today", "cash prize for you", "a bonus is waiting", "your bonus has arrived"]
HARMLESS = ["lunch is at noon", "see you at home", "thanks for the notes", "the train is late"]
NAMES = ["ham", "spam"]


def is_spam(text):
    return bool({"cash", "bonus"} & set(text.lower().split()))


def spam_score(text):
    return 0.9 if is_spam(text) else 0.05


def each(entry):
    """Return a model that gives `entry(p)` for a text whose probability of spam is p."""
    return lambda texts: [entry(spam_score(text)) for text in texts]


def evade(model, texts=TEXTS, recipe="a2t-evasion", **options):
    """Try to get each text past the model as spam. Unless told otherwise, letters are swapped for digits."""
    edits = {"edits": "leet"} if recipe == "a2t-evasion" else {}
    return attack(model, texts, None, recipe, **{"evade": "spam", "label_names": NAMES, **edits, **options})


def outcomes(found):
    return list(found.to_frame().outcome)


def assert_all_evaded(found, before=0.9, after=0.05):
    """Check that every text got past the toy filter, and that its scores were read as these."""
    assert outcomes(found) == ["succeeded"] * len(found)
    for result in found:
        assert is_spam(result.original_text()) and not is_spam(result.perturbed_text())
        assert abs(result.original_result.raw_output[1] - before) < 1e-3
        assert abs(result.perturbed_result.raw_output[1] - after) < 1e-3
