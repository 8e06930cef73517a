"""The words that a misspelling must not turn into, in a text's own language and in English."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, islice

import msgpack

from textattack_a2t.engine.text import Text, fold

_ENGLISH = ("en",)
_TELLING = 300  # A language's commonest words, by which it is told from the others.
_EVERYDAY = 3000  # A language's commonest words, which count as everyday ones.
_CLOSE = 0.7  # The share of the best language's votes at which another may be the text's too.
_MOST_LANGUAGES = 3


class CommonWords:
    """The words that wordfreq finds at least once in a million, in any of some languages."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        lists = [list(_by_frequency(language)) for language in languages]
        self._all = frozenset(chain.from_iterable(lists))
        self._everyday = frozenset(chain.from_iterable(words[:_EVERYDAY] for words in lists))

    def __contains__(self, word: str) -> bool:
        return fold(word).casefold() in self._all

    def is_everyday(self, word: str) -> bool:
        """Tell whether a word is among the few thousand commonest."""
        return fold(word).casefold() in self._everyday


@lru_cache(2**10)
def common_words(text: Text) -> CommonWords:
    """Return the common words of English and of the text's language, which its commonest words vote on."""
    words = {fold(word).casefold() for word in text.words}
    english = _in_languages(_ENGLISH)
    if all(map(english.is_everyday, words)):
        return english
    votes: dict[str, float] = defaultdict(float, en=0)
    for word in words:
        for language, weight in _votes_by_word().get(word, ()):
            votes[language] += weight
    most = max(votes.values())
    if votes["en"] == most:
        return english
    # A short text may be in any of the languages that come close.
    close = [language for language in votes if votes[language] >= _CLOSE * most]
    close.sort(key=lambda language: (-votes[language], language))
    return _in_languages(tuple(sorted({"en", *close[:_MOST_LANGUAGES]})))


@lru_cache(16)
def _in_languages(languages: tuple[str, ...]) -> CommonWords:
    return CommonWords(languages)


@cache
def _votes_by_word() -> dict[str, list[tuple[str, float]]]:
    """Return each telling word's languages, with a weight that falls from 2 to 1 with its rank there."""
    import wordfreq

    votes = defaultdict(list)
    for language in wordfreq.available_languages("small"):
        for rank, word in enumerate(islice(_by_frequency(language), _TELLING)):
            votes[word].append((language, 2 - rank / _TELLING))
    return votes


def _by_frequency(language: str) -> Iterator[str]:
    """Yield a language's words, the commonest first. wordfreq's own reader loads a whole file, which is slow."""
    import wordfreq

    with gzip.open(wordfreq.available_languages("small")[language]) as file:
        bands = msgpack.Unpacker(file, read_size=4096)
        bands.read_array_header()
        bands.skip()  # The format's name.
        yield from chain.from_iterable(bands)
