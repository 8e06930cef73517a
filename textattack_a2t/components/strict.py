"""The strict preset's rules for English words."""

import functools
import re

from textattack.shared import AttackedText

from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.components.constraints import BatchedConstraint, Pairs, SentenceSimilarity
from textattack_a2t.components.span_text import source_of
from textattack_a2t.engine.text import fold

MIN_SIMILARITY = 0.93
MIN_WORD_SIMILARITY = 0.5
_POLARITY_GAP = 0.5  # On TextBlob's scale from -1 to 1, where a word of two senses, such as "terrific", is near 0.

_NEGATIONS = re.compile(
    r"no|not|non|none|nor|neither|never|nobody|nothing|nowhere|cannot|without|hardly|barely|scarcely|rarely|seldom"
    r"|few|little|less|least|lack(s|ed|ing)?|fail(s|ed|ing)?|.*n't"
)
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "non-", "anti", "anti-", "mis", "de")
_VOWEL_SOUND = re.compile(r"(?!eu|ewe|onc?e\b|u[bcfhjkrstv][aeiou]|uni(?![nmd])|unanim)[aeiou]|hour|hono|honest|heir")
_TITLE = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Mt|Prof|Sgt|Capt|Lt|Col|Gen|Rev|Sen|vs)\.$")


class StrictWords(BatchedConstraint):
    """Refuses antonyms, negations, names, foreign words, another inflection, and a word that makes a/an wrong."""

    _worth_batching = False
    strict = True

    def __init__(self) -> None:
        super().__init__(compare_against_original=True)
        self._antonyms = load_table(ANTONYMS)

    def _accept(self, pairs: Pairs) -> list[bool]:
        return [
            all(self._allows(reference, i, text.words[i]) for i in text.attack_attrs["newly_modified_indices"])
            for text, reference in pairs
        ]

    def _allows(self, reference: AttackedText, index: int, word: str) -> bool:
        old, new = fold(reference.words[index]), fold(word)
        article = fold(reference.words[index - 1]) if index else ""
        return not (
            _form(old) is None
            or _form(old) != _form(new)
            or _is_name(reference, index)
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

    def extra_repr_keys(self) -> list[str]:
        return []


class CloseWords(BatchedConstraint):
    """Requires the old and the new word to be alike on their own, which a synonym of a rare sense is not.

    In a whole sentence, one word moves the similarity too little to show that.
    """

    def __init__(self, sentences: SentenceSimilarity) -> None:
        super().__init__(compare_against_original=True)
        self._encoder, self.min_word_similarity = sentences._encoder, MIN_WORD_SIMILARITY

    def _accept(self, pairs: Pairs) -> list[bool]:
        swaps = [
            [(fold(reference.words[i]), fold(text.words[i])) for i in text.attack_attrs["newly_modified_indices"]]
            for text, reference in pairs
        ]
        cosines = iter(self._encoder.cosines([swap for its_swaps in swaps for swap in its_swaps]))
        return [min([next(cosines) for _ in its], default=1.0) >= self.min_word_similarity for its in swaps]

    def extra_repr_keys(self) -> list[str]:
        return ["min_word_similarity"]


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


def _is_name(text: AttackedText, index: int) -> bool:
    """A capital inside a sentence, or at its start if the next word has one too."""
    if not text.words[index][:1].isupper() or text.words[index].isupper():
        return False
    source = source_of(text)
    column, start, _ = source.span(index)
    before = source.columns[column][max(0, start - 20) : start].rstrip(" \t\"'“‘(")
    opens = before[-1:] in ("", *".!?\n>") and not _TITLE.search(before)
    return not opens or any(word.istitle() and word != "I" for word in text.words[index + 1 : index + 2])
