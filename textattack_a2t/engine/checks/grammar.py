"""a2t-fluent's rules, which keep a swap grammatical and refuse the usual mistakes of a masked language model."""

import functools
import re
from collections.abc import Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.english import (
    ARTICLES,
    NEGATIONS,
    Antonyms,
    article_for,
    form_of,
    is_name,
    opposed,
    swaps_in,
)
from textattack_a2t.engine.text import Text, fold

_COUNTING = re.compile(
    "first|second|third|fourth|fifth|last|next|half|quarter|dozens?|hundreds|thousands|millions|couple|single|double"
    "|triple|twice|once|many|several|much|every"
)
# A stem with a negating prefix or suffix. One of the three groups holds the stem.
_NEGATED = re.compile(r"(?:un|non-?)(\w{4,})|(\w{3,})less(?:ly|ness)?|(?:in|im|ir)(\w{4,}(?:ble|ate|ent|ant|al))")
# A verb and one of these are one phrase, as in "give up".
_PARTICLES = ("up", "out", "off", "down", "away", "over", "back", "along", "around", "through")
_NEARBY = 4  # Words on each side, none of which a new word may repeat.


class Grammatical(Check):
    """Refuses antonyms, a change of polarity, names, numbers, negation, another inflection and a wrong a/an."""

    on_words = True

    def __init__(self, antonyms: Antonyms) -> None:
        self._antonyms = antonyms

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether each candidate's new words keep these rules."""
        return [self._passes(candidate) for candidate in candidates]

    def _passes(self, candidate: Candidate) -> bool:
        """Tell whether each new word fits the candidate's other edits, and is allowed in itself."""
        text = candidate.row.text
        edited = {edit.place: fold(edit.new).split() for edit in candidate.edits}  # A word, perhaps after its article.
        for _, index, word in swaps_in(candidate):
            # Each swap was judged among the original words, so two of them must not meet.
            if any(place in edited and edited[place][-1] not in ARTICLES for place in (index - 1, index + 1)):
                return False
            previous = _word_before(text, index, edited)
            if previous in ARTICLES and previous != article_for(word):
                return False
            if not self._allows(text, index, fold(word)):
                return False
        return True

    def _allows(self, text: Text, index: int, new: str) -> bool:
        old = fold(text.words[index])
        nearby = [fold(word) for word in text.words[max(0, index - _NEARBY) : index + _NEARBY + 1]]
        following = fold(text.words[index + 1]) if index + 1 < len(text.words) else ""
        return not (
            None in (form_of(old), form_of(new))
            or not _same_form(old, new)
            or is_name(text, index)
            or any(NEGATIONS.fullmatch(word) or _COUNTING.fullmatch(word) for word in (old, new))
            or new in nearby
            or _is_negated(old) != _is_negated(new)
            or (following in _PARTICLES and any(tag.startswith("VB") for tag in forms(old)))
            or opposed(old, new, self._antonyms)
        )


@functools.lru_cache(2**16)
def forms(word: str) -> dict[str, str]:
    """Return each Penn tag that a word can have, with the lemma that it then belongs to."""
    import lemminflect

    found = {}
    for part_of_speech, lemmas in lemminflect.getAllLemmas(word).items():
        for lemma in lemmas:
            inflections = lemminflect.getAllInflections(lemma, part_of_speech)
            inflections.setdefault("VBN", inflections.get("VBD", ()))
            for tag, spellings in inflections.items():
                # A mass noun is listed as its own second plural.
                if word in (spellings[:1] if tag == "NNS" else spellings):
                    found[tag] = lemma
    return found


def _word_before(text: Text, index: int, edited: dict[int, list[str]]) -> str:
    """Return the word that stands before a swapped word, once all edits are made."""
    if len(edited[index]) > 1:
        return edited[index][-2]
    if edited.get(index - 1):
        return edited[index - 1][-1]
    return fold(text.words[index - 1]) if index else ""


def _is_negated(word: str) -> bool:
    """Tell whether a word is another word negated, as "unlikely" and "hopeless" are."""
    match = _NEGATED.fullmatch(word)
    return bool(match and form_of(match[1] or match[2] or match[3]))


def _same_form(old: str, new: str) -> bool:
    """Tell whether two words can stand in the same form, and are not just forms of one lemma."""
    shares_a_lemma = not set(forms(old).values()).isdisjoint(forms(new).values())
    return _can_take_form_of(new, old) and _can_take_form_of(old, new) and not shares_a_lemma


def _can_take_form_of(word: str, other: str) -> bool:
    """Tell whether a word can have the tag that the other most often has."""
    return any(tag in forms(word) for tag in (form_of(other) or "").split())
