"""The strict preset's rules for English words."""

import functools
import re
from collections.abc import Mapping, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.text import Text, fold

_POLARITY_GAP = 0.5  # On TextBlob's scale from -1 to 1, where a word of two senses, such as "terrific", is near 0.

_NEGATIONS = re.compile(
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
            _form(old) is None
            or _form(old) != _form(new)
            or _is_name(text, index)
            or any(map(_NEGATIONS.fullmatch, (old, new)))
            or self._opposed(old, new)
            or self._opposed(new, old)
            or (article in ("a", "an") and (article == "an") != bool(_VOWEL_SOUND.match(new)))
        )

    def _opposed(self, word: str, other: str) -> bool:
        from textblob.en import sentiment

        polarities = [sentiment.get(one, {}).get(None, [0.0])[0] for one in (word, other)]
        return (
            other in self._antonyms.get(word, ())
            or any(other == prefix + word for prefix in _NEGATING_PREFIXES)
            or other == word.removesuffix("ful") + "less"
            or polarities[0] * polarities[1] < 0
            or abs(polarities[0] - polarities[1]) > _POLARITY_GAP
        )


@functools.lru_cache(2**16)
def _form(word: str) -> str | None:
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


def _is_name(text: Text, index: int) -> bool:
    """A capital inside a sentence, or at its start if the next word has one too."""
    if not text.words[index][:1].isupper() or text.words[index].isupper():
        return False
    column, start, _ = text.span(index)
    before = text.columns[column][max(0, start - 20) : start].rstrip(" \t\"'“‘(")
    opens = before[-1:] in ("", *".!?\n>") and not _TITLE.search(before)
    return not opens or any(word.istitle() and word != "I" for word in text.words[index + 1 : index + 2])
