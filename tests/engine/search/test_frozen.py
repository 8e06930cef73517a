"""a2t-turbo's search on a frozen context."""

from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from textattack_a2t import attack


def test_turbo_needs_few_queries_and_other_families_keep_the_window(files, wrapper):
    texts = [text for text, _ in tiny.reviews(20)]
    exact, turbo = (attack(wrapper, texts, recipe=one, **files.options).to_frame() for one in ("a2t", "a2t-turbo"))
    assert (turbo.outcome == "succeeded").sum() >= 0.9 * (exact.outcome == "succeeded").sum() > 0
    assert turbo.queries.sum() < exact.queries.sum() and turbo.screens.min() > 1
    other = HuggingFaceModelWrapper(*tiny.untrained("albert"))
    assert attack(other, texts, recipe="a2t-turbo", **files.options).to_frame().screens.max() <= 1
