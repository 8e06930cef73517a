"""The kinds of edit that a run of an earlier release goes on with."""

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
