"""What is known of English words, and the strict preset's rules for them."""

import functools
import re
from collections.abc import Mapping, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.text import Edits, Text, fold

Swap = tuple[Text, int, str]  # A text, the index of one of its words, and a new one.
_POLARITY_GAP = 0.5  # On TextBlob's scale from -1 to 1, where a word of two senses, such as "terrific", is near 0.

NEGATIONS = re.compile(
    r"no|not|non|none|nor|neither|never|nobody|nothing|nowhere|cannot|without|hardly|barely|scarcely|rarely|seldom"
    r"|few|little|less|least|lack(s|ed|ing)?|fail(s|ed|ing)?|.*n't"
)
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "non-", "anti", "anti-", "mis", "de")
_VOWEL_SOUND = re.compile(r"(?!eu|ewe|onc?e\b|u[bcfhjkrstv][aeiou]|uni(?![nmd])|unanim)[aeiou]|hour|hono|honest|heir")
_TITLE = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|Sgt|Capt|Lt|Col|Gen|Rev|Sen|vs)\.$")


class PlainEnglish(Check):
    """Refuses antonyms, negations, names, foreign words, another inflection, and a word that makes a/an wrong."""

    on_words = True

    def __init__(self, antonyms: Mapping[str, Sequence[str]]) -> None:
        self._antonyms = antonyms

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        return [all(self._allows(c.row.text, edit.place, edit.new) for edit in c.new) for c in candidates]

    def _allows(self, text: Text, index: int, word: str) -> bool:
        old, new = fold(text.words[index]), fold(word)
        article = fold(text.words[index - 1]) if index else ""
        return not (
            form_of(old) is None
            or form_of(old) != form_of(new)
            or is_name(text, index)
            or any(map(NEGATIONS.fullmatch, (old, new)))
            or opposed(old, new, self._antonyms)
            or (article in ("a", "an") and article != article_for(new))
        )


def swaps_in(candidate: Candidate, edits: Edits | None = None) -> list[Swap]:
    """The words of its new edits or these, without any a or an that changed with them."""
    words = ((edit.place, (edit.new.split() or [""])[-1]) for edit in edits or candidate.new)
    text = candidate.row.text
    return [(text, place, new) for place, new in words if not {fold(new), fold(text.words[place])} <= {"a", "an"}]


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(fold(word)) else "a"


def opposed(first: str, second: str, antonyms: Mapping[str, Sequence[str]]) -> bool:
    from textblob.en import sentiment

    polarities = [sentiment.get(one, {}).get(None, [0.0])[0] for one in (first, second)]
    return (
        polarities[0] * polarities[1] < 0
        or abs(polarities[0] - polarities[1]) > _POLARITY_GAP
        or any(
            other
            in (*antonyms.get(word, ()), *(p + word for p in _NEGATING_PREFIXES), word.removesuffix("ful") + "less")
            for word, other in ((first, second), (second, first))
        )
    )


@functools.lru_cache(2**16)
def form_of(word: str) -> str | None:
    """The Penn tag of a common English word. Names and foreign words are in at most one of the two dictionaries."""
    import lemminflect
    from textblob.en import lexicon

    tag = lexicon.get(word) or ""
    if not tag.startswith(("NN", "VB", "JJ", "RB")) or tag.startswith("NNP") or not lemminflect.getAllLemmas(word):
        return None
    if tag in ("VBD", "VBN"):  # The lexicon gives a word one tag, and "liked" is both where "took" is not.
        lemmas = lemminflect.getAllLemmas(word).get("VERB", ())
        forms = [lemminflect.getAllInflections(lemma, "VERB") for lemma in lemmas]
        return " ".join(t for t in ("VBD", "VBN") if any(word in f.get(t, f.get("VBD", ())) for f in forms)) or tag
    return "VB" if tag == "VBP" else tag


def is_name(text: Text, index: int) -> bool:
    """A capital inside a sentence, or at its start if the next word has one too."""
    if not text.words[index][:1].isupper() or text.words[index].isupper():
        return False
    column, start, _ = text.span(index)
    before = text.columns[column][max(0, start - 20) : start].rstrip(" \t\"'“‘(")
    opens = before[-1:] in ("", *".!?\n>") and not _TITLE.search(before)
    return not opens or any(word.istitle() and word != "I" for word in text.words[index + 1 : index + 2])
