"""The options with which a run of an earlier release goes on, where a recipe's defaults have changed."""

from collections.abc import Sequence

_EVASIONS_BEFORE_CASE = ("typo", "look-alike", "leet", "split", "invisible")


def edits_of_release(recipe: str | None, edits: str | Sequence[str] | None) -> str | Sequence[str] | None:
    """Return the `edits` that rebuild the attack with which release 0.2.0 began a run.

    Its a2t-evasion had no `case` among the default kinds, and the run's stored hash names the five that it had.
    """
    name = (recipe or "").partition("^")[0]
    if name == "a2t-evasion" and edits is None:
        return list(_EVASIONS_BEFORE_CASE)
    return edits


def second_opinion_of_release(recipe: str | None) -> str | None:
    """Return the `second_opinion` with which a run of release 0.2.0 goes on. Its a2t-fluent asked for none."""
    name = (recipe or "").partition("^")[0]
    return "none" if name == "a2t-fluent" else None
