"""What is known of English words, and the strict preset's rules for them."""

import functools
import re
from collections.abc import Mapping, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.text import Edits, Text, fold

Swap = tuple[Text, int, str]  # A text, the index of one of its words, and a new word.
Antonyms = Mapping[str, Sequence[str]]

ARTICLES = ("a", "an")
NEGATIONS = re.compile(
    r"no|not|non|none|nor|neither|never|nobody|nothing|nowhere|cannot|without|hardly|barely|scarcely|rarely|seldom"
    r"|few|little|less|least|lack(s|ed|ing)?|fail(s|ed|ing)?|.*n't"
)
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "non-", "anti", "anti-", "mis", "de")
_POLARITY_GAP = 0.5  # On TextBlob's scale from -1 to 1, where a word of two senses, such as "terrific", is near 0.
_VOWEL_SOUND = re.compile(r"(?!eu|ewe|onc?e\b|u[bcfhjkrstv][aeiou]|uni(?![nmd])|unanim)[aeiou]|hour|hono|honest|heir")
# An initial or a title, whose full stop ends no sentence.
_TITLE = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|Sgt|Capt|Lt|Col|Gen|Rev|Sen|vs)\.$")


class PlainEnglish(Check):
    """Refuses antonyms, negations, names, foreign words, another inflection, and a word that makes a/an wrong."""

    on_words = True

    def __init__(self, antonyms: Antonyms) -> None:
        self._antonyms = antonyms

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether each candidate's new words keep these rules."""
        return [
            all(self._allows(candidate.row.text, edit.place, edit.new) for edit in candidate.new)
            for candidate in candidates
        ]

    def _allows(self, text: Text, index: int, word: str) -> bool:
        old = fold(text.words[index])
        new = fold(word)
        previous = fold(text.words[index - 1]) if index else ""
        return not (
            form_of(old) is None
            or form_of(old) != form_of(new)
            or is_name(text, index)
            or any(map(NEGATIONS.fullmatch, (old, new)))
            or opposed(old, new, self._antonyms)
            or (previous in ARTICLES and previous != article_for(new))
        )


def swaps_in(candidate: Candidate, edits: Edits | None = None) -> list[Swap]:
    """Return the swaps in these edits, by default the candidate's new ones, less any a or an that changed too."""
    text = candidate.row.text
    swaps = []
    for edit in edits or candidate.new:
        words = edit.new.split()
        new = words[-1] if words else ""
        if fold(new) not in ARTICLES or fold(text.words[edit.place]) not in ARTICLES:
            swaps.append((text, edit.place, new))
    return swaps


def article_for(word: str) -> str:
    """Return "a" or "an", whichever goes before a word."""
    return "an" if _VOWEL_SOUND.match(fold(word)) else "a"


def opposed(first: str, second: str, antonyms: Antonyms) -> bool:
    """Tell whether two words are opposites, or differ much in sentiment."""
    first_polarity = _polarity(first)
    second_polarity = _polarity(second)
    if first_polarity * second_polarity < 0 or abs(first_polarity - second_polarity) > _POLARITY_GAP:
        return True
    return second in _opposites(first, antonyms) or first in _opposites(second, antonyms)


@functools.lru_cache(2**16)
def form_of(word: str) -> str | None:
    """Return the Penn tag of a common English noun, verb, adjective or adverb, or None for any other word.

    A word must be in two dictionaries, which a name or a foreign word is not. A past form may get "VBD VBN".
    """
    import lemminflect
    from textblob.en import lexicon

    tag = lexicon.get(word) or ""
    if not tag.startswith(("NN", "VB", "JJ", "RB")) or tag.startswith("NNP") or not lemminflect.getAllLemmas(word):
        return None
    if tag in ("VBD", "VBN"):
        return " ".join(_past_tags(word)) or tag
    return "VB" if tag == "VBP" else tag


def is_name(text: Text, index: int) -> bool:
    """Tell whether a word is a name: it has a capital inside a sentence, or the next word has one too."""
    if not text.words[index][:1].isupper() or text.words[index].isupper():
        return False
    column, start, _ = text.span(index)
    before = text.columns[column][max(0, start - 20) : start].rstrip(" \t\"'“‘(")
    opens_sentence = before[-1:] in ("", *".!?\n>") and not _TITLE.search(before)
    following = text.words[index + 1] if index + 1 < len(text.words) else ""
    return not opens_sentence or (following.istitle() and following != "I")


def _polarity(word: str) -> float:
    """Return a word's sentiment from -1 to 1, which is 0 if TextBlob does not know it."""
    from textblob.en import sentiment

    return sentiment.get(word, {}).get(None, [0.0])[0]


def _opposites(word: str, antonyms: Antonyms) -> list[str]:
    """Return a word's antonyms, and what a negating prefix or suffix would make of it."""
    prefixed = [prefix + word for prefix in _NEGATING_PREFIXES]
    return [*antonyms.get(word, ()), *prefixed, word.removesuffix("ful") + "less"]


def _past_tags(word: str) -> list[str]:
    """Return which of past tense and past participle a verb form is. "Liked" is both, and "took" is not."""
    import lemminflect

    lemmas = lemminflect.getAllLemmas(word).get("VERB", ())
    paradigms = [lemminflect.getAllInflections(lemma, "VERB") for lemma in lemmas]
    # A regular verb's participle is not listed apart from its past tense.
    return [tag for tag in ("VBD", "VBN") if any(word in one.get(tag, one.get("VBD", ())) for one in paradigms)]
