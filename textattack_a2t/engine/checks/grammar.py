"""Rules that keep a swap grammatical, and away from what a masked language model is fond of."""

import functools
import re
from collections.abc import Mapping, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.english import NEGATIONS, article_for, form_of, is_name, opposed, swaps_in
from textattack_a2t.engine.text import Text, fold

_ARTICLES = ("a", "an")
_COUNTING = re.compile(
    "first|second|third|fourth|fifth|last|next|half|quarter|dozens?|hundreds|thousands|millions|couple|single|double"
    "|triple|twice|once|many|several|much|every"
)
# A verb and one of these are one phrase, as in "give up".
_PARTICLES = ("up", "out", "off", "down", "away", "over", "back", "along", "around", "through")


class Grammatical(Check):
    """Refuses antonyms, a change of polarity, names, numbers, negation, another inflection and a wrong a/an."""

    on_words = True

    def __init__(self, antonyms: Mapping[str, Sequence[str]]) -> None:
        self._antonyms = antonyms

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        return [self._passes(candidate) for candidate in candidates]

    def _passes(self, candidate: Candidate) -> bool:
        text, edited = candidate.row.text, {e.place: fold(e.new).split() for e in candidate.edits}
        for _, index, word in swaps_in(candidate):
            previous = edited.get(index - 1) or [fold(text.words[index - 1]) if index else ""]
            before = [*previous, *edited[index]][-2]
            # Each swap was judged among the original words, so two of them must not meet.
            crowded = any(edited.get(index + step, ["a"])[-1] not in _ARTICLES for step in (-1, 1))
            if crowded or (before in _ARTICLES and before != article_for(word)):
                return False
            if not self._allows(text, index, fold(word)):
                return False
        return True

    def _allows(self, text: Text, index: int, new: str) -> bool:
        old, near = fold(text.words[index]), [fold(word) for word in text.words[max(0, index - 4) : index + 5]]
        following = fold(text.words[index + 1]) if index + 1 < len(text.words) else ""
        return not (
            None in (form_of(old), form_of(new))
            or not _same_form(old, new)
            or is_name(text, index)
            or any(NEGATIONS.fullmatch(word) or _COUNTING.fullmatch(word) for word in (old, new))
            or new in near
            or _is_negative(old) != _is_negative(new)
            or (following in _PARTICLES and any(tag.startswith("VB") for tag in forms(old)))
            or opposed(old, new, self._antonyms)
        )


def _is_negative(word: str) -> bool:
    """As "unlikely" and "hopeless" are."""
    stem = re.fullmatch(
        r"(?:un|non-?)(\w{4,})|(\w{3,})less(?:ly|ness)?|(?:in|im|ir)(\w{4,}(?:ble|ate|ent|ant|al))", word
    )
    return bool(stem and form_of(stem[1] or stem[2] or stem[3]))


def _same_form(old: str, new: str) -> bool:
    """The commonest reading of each must be one that the other has, and they must be two words, not forms of one."""
    mine, theirs = forms(old), forms(new)
    shared = all({*(form_of(one) or "").split()} & other.keys() for one, other in ((old, theirs), (new, mine)))
    return shared and {*mine.values()}.isdisjoint(theirs.values())


@functools.lru_cache(2**16)
def forms(word: str) -> dict[str, str]:
    """Each Penn tag that the word can have, and its lemma then."""
    import lemminflect

    found = {}
    for kind, lemmas in lemminflect.getAllLemmas(word).items():
        for lemma in lemmas:
            spelled = lemminflect.getAllInflections(lemma, kind)
            spelled.setdefault("VBN", spelled.get("VBD", ()))
            # A mass noun is listed as its own plural too.
            found.update({tag: lemma for tag, words in spelled.items() if word in words[: 1 if tag == "NNS" else None]})
    return found
