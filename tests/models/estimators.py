"""Small scikit-learn filters, and a check of attacks on them."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from tests import tiny

TEXTS, LABELS = map(
    list, zip(*tiny.reviews(60, good=[*tiny.GOOD, "odd"], bad=[*tiny.BAD, "fine", "decent"]), strict=True)
)
ATTACKED = [text for text, _ in tiny.reviews(10)]


def on_words(estimator):
    return make_pipeline(TfidfVectorizer(), estimator)


def assert_successes_change(predict, found):
    """Check that some attacks succeeded, and that each of them changes what `predict` gives."""
    won = [result for result, outcome in zip(found, found.to_frame().outcome, strict=True) if outcome == "succeeded"]
    assert won
    for result in won:
        before, after = predict([result.original_text(), result.perturbed_text()])
        assert str(before) != str(after)
