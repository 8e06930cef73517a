"""Tokenising many near copies of a text, by caching the tokens of each piece of it between spaces.

That is exact for BERT's kind of tokenizer, in which no token reaches across a space. Any other is simply called.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import iadd
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from tokenizers import Tokenizer
from transformers import BatchEncoding, PreTrainedTokenizerFast

from textattack_a2t.engine.runtime.batching import Tokens, tokens_of
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer

_CACHED_PIECES = 2**17
_CACHED_SENTENCES = 2**12
_LONG_TEXT = 400  # Characters, from which whole sentences are cached too.
_LONGEST_PIECE = 64  # Characters. A longer piece is not worth caching.
_PROBES = [("A good  film.",), ("It's fine,", "naïve too")]
_PROBE_LIMIT = 99


class Splicer:
    """Gives the tokens that a tokenizer would, faster. Make a new one if the tokenizer changes."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._cache = _cache_of(tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Splicer, (self._tokenizer,)

    @property
    def splices(self) -> bool:
        """Whether this tokenizer's tokens can be spliced from the cache."""
        return self._cache is not None

    def tokens(self, rows: Sequence[tuple[str, ...]], limit: int) -> list[Tokens]:
        """Return the tokens of each text or pair of texts, cut to `limit`."""
        if self._cache is None:
            return tokens_of(encode(self._tokenizer, rows, limit)) if rows else []
        spliced = _splice(self._tokenizer, self._cache, rows, limit)
        left = [row for row, tokens in zip(rows, spliced, strict=True) if tokens is None]
        encoded = iter(tokens_of(encode(self._tokenizer, left, limit)) if left else ())
        return [tokens or next(encoded) for tokens in spliced]

    def forget(self) -> None:
        """Empty the cache of sentences."""
        if self._cache is not None:
            self._cache.sentence_ids.cache_clear()

    def length(self, text: str, limit: int) -> int:
        """Return a text's number of tokens, special ones included. The count may stop at `limit`."""
        if self._cache is None:
            return len(self.tokens([(text,)], limit)[0].ids)
        return len(self._cache.ids(text)) + 2

    def spans(self, row: tuple[str, ...], limit: int) -> Iterator[tuple[int, tuple[int, int]]]:
        """Yield each ordinary token's position, and its start and end in the columns as joined by one character."""
        if self._cache is None or len(row) > 1:
            encoding = encode(self._tokenizer, [row], limit).encodings[0]
            offsets = encoding.offsets
            for position, column in enumerate(encoding.sequence_ids):
                if column is not None:
                    start, end = offsets[position]
                    shift = column * (len(row[0]) + 1)
                    yield position, (start + shift, end + shift)
            return
        spans = []
        shift = 0
        for piece in row[0].split(" "):
            spans += [(start + shift, end + shift) for start, end in self._cache.offsets(piece)]
            shift += len(piece) + 1
        yield from enumerate(spans[: limit - 2], 1)


def encode(tokenizer: Any, rows: Sequence[tuple[str, ...]], limit: int) -> BatchEncoding:
    """Call the tokenizer itself on texts or pairs of texts, cutting each to `limit` tokens."""
    inputs = [row[0] if len(row) == 1 else row for row in rows]
    return call_tokenizer(tokenizer, inputs, truncation=True, max_length=limit, return_attention_mask=False)


class _PieceCache(dict[str, list[int]]):
    """Maps a piece of text between spaces to its token ids, which it works out when it is first asked."""

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = Tokenizer.from_str(backend.to_str())  # A copy, whose settings we are free to change.
        self._backend.no_truncation()
        self._backend.no_padding()
        self.sentence_ids = lru_cache(_CACHED_SENTENCES)(self._ids_by_piece)
        self.offsets = lru_cache(_CACHED_PIECES // 4)(self._offsets)

    def ids(self, text: str) -> list[int]:
        """Return a text's token ids, with no special tokens. Near copies of a long text share most sentences."""
        if len(text) < _LONG_TEXT:
            return self._ids_by_piece(text)
        *sentences, last = text.split(". ")
        ids: list[int] = []
        for sentence in sentences:
            ids += self.sentence_ids(sentence + ".")
        return ids + self._ids_by_piece(last)

    def _ids_by_piece(self, text: str) -> list[int]:
        return reduce(iadd, map(self.__getitem__, text.split(" ")), [])  # The host's hottest loop, kept out of Python.

    def _offsets(self, piece: str) -> list[tuple[int, int]]:
        return self._backend.encode(piece, add_special_tokens=False).offsets

    def __missing__(self, piece: str) -> list[int]:
        ids = self._backend.encode(piece, add_special_tokens=False).ids
        if len(self) == _CACHED_PIECES:
            self.clear()
        if len(piece) <= _LONGEST_PIECE:
            self[piece] = ids
        return ids


def _splice(tokenizer: Any, cache: _PieceCache, rows: Sequence[tuple[str, ...]], limit: int) -> list[Tokens | None]:
    """Return each row's tokens. A pair that is too long gets None, since the tokenizer cuts its texts by turns."""
    opening = tokenizer.cls_token_id
    separator = tokenizer.sep_token_id
    has_types = "token_type_ids" in tokenizer.model_input_names

    def splice(row: tuple[str, ...]) -> Tokens | None:
        first = [opening, *cache.ids(row[0])]
        if len(row) == 1:
            first[limit - 1 :] = [separator]
            return Tokens(first, [0] * len(first) if has_types else None)
        first.append(separator)
        second = [*cache.ids(row[1]), separator]
        if len(row) > 2 or len(first) + len(second) > limit:
            return None
        return Tokens(first + second, [0] * len(first) + [1] * len(second) if has_types else None)

    return list(map(splice, rows))


class _Known(NamedTuple):
    """A tokenizer's cache, or None if it cannot be spliced, and the settings for which that holds."""

    settings: list[object]
    cache: _PieceCache | None


_known: WeakKeyDictionary[PreTrainedTokenizerFast, _Known] = WeakKeyDictionary()


def _cache_of(tokenizer: object) -> _PieceCache | None:
    """Return the cache that all splicers of this tokenizer share, or None if it cannot be spliced."""
    is_subclassed = not type(tokenizer).__module__.startswith("transformers.")
    if is_subclassed or not isinstance(tokenizer, PreTrainedTokenizerFast):
        return None
    if tokenizer.truncation_side != "right" or tokenizer.split_special_tokens:
        return None
    backend = tokenizer.backend_tokenizer
    parts = (backend.normalizer, backend.pre_tokenizer, backend.post_processor)
    settings = [len(backend.get_added_tokens_decoder()), tokenizer.cls_token, tokenizer.sep_token, *map(repr, parts)]
    if tokenizer not in _known or _known[tokenizer].settings != settings:
        _known[tokenizer] = _Known(settings, _new_cache(tokenizer))
    return _known[tokenizer].cache


def _new_cache(tokenizer: PreTrainedTokenizerFast) -> _PieceCache | None:
    """Return an empty cache if the tokenizer is of BERT's kind, and splicing gives its tokens on some probes."""
    backend = tokenizer.backend_tokenizer
    parts = [type(part).__name__ for part in (backend.normalizer, backend.pre_tokenizer, backend.model)]
    has_token_with_space = any(len(token.split()) != 1 or " " in token for token in tokenizer.get_added_vocab())
    if has_token_with_space or parts != ["BertNormalizer", "BertPreTokenizer", "WordPiece"]:
        return None
    cache = _PieceCache(backend)
    for row in _PROBES:
        if _splice(tokenizer, cache, [row], _PROBE_LIMIT) != tokens_of(encode(tokenizer, [row], _PROBE_LIMIT)):
            return None
    return cache
