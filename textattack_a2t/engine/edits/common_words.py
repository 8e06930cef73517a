"""The words that a misspelling must not turn into, in a text's own language and in English."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, islice

import msgpack

from textattack_a2t.engine.text import Text, fold

_TELLING = 300  # Of a language's commonest words, which tell it from the others.
_EVERYDAY = 3000


class CommonWords:
    """wordfreq's words that occur at least once in a million."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        lists = [list(_by_frequency(language)) for language in languages]
        self._all = frozenset(chain.from_iterable(lists))
        self._everyday = frozenset(chain.from_iterable(words[:_EVERYDAY] for words in lists))

    def __contains__(self, word: str) -> bool:
        return fold(word).casefold() in self._all

    def is_everyday(self, word: str) -> bool:
        return fold(word).casefold() in self._everyday


@lru_cache(2**10)
def common_words(text: Text) -> CommonWords:
    votes: dict[str, float] = defaultdict(float, en=0)
    words = {fold(word).casefold() for word in text.words}
    if not all(map(_of(("en",)).is_everyday, words)):
        for language, weight in chain.from_iterable(_telling().get(word, ()) for word in words):
            votes[language] += weight
    best = max(votes.values())
    # A short text may be in any of the languages that come close.
    close = sorted((name for name in votes if votes[name] >= 0.7 * best), key=lambda name: (-votes[name], name))[:3]
    return _of(("en",) if votes["en"] == best else tuple(sorted({"en", *close})))


@lru_cache(16)
def _of(languages: tuple[str, ...]) -> CommonWords:
    return CommonWords(languages)


@cache
def _telling() -> dict[str, list[tuple[str, float]]]:
    import wordfreq

    found = defaultdict(list)
    for language in wordfreq.available_languages("small"):
        for rank, word in enumerate(islice(_by_frequency(language), _TELLING)):
            found[word].append((language, 2 - rank / _TELLING))
    return found


def _by_frequency(language: str) -> Iterator[str]:
    """wordfreq's own reader takes a whole file, which for every language is seconds."""
    import wordfreq

    with gzip.open(wordfreq.available_languages("small")[language]) as file:
        bands = msgpack.Unpacker(file, read_size=4096)
        bands.read_array_header()
        bands.skip()  # The format's name.
        yield from chain.from_iterable(bands)
