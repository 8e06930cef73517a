"""Tokenising many near copies of a text, by looking up the tokens of each run of characters between spaces.

That is exact for BERT's kind of tokenizer, in which nothing reaches across a space. Any other is simply called.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import iadd
from typing import Any
from weakref import WeakKeyDictionary

from textattack_a2t.engine.runtime.batching import Tokens, tokens_of
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer

_KNOWN_RUNS, _KNOWN_SENTENCES, _LONG = 2**17, 2**12, 400
_LONGEST_RUN = 64  # A longer one is not worth remembering.
_PROBES = [("A good  film.",), ("It's fine,", "naïve too")]


class _Runs(dict[str, list[int]]):
    def __init__(self, backend: Any) -> None:
        # A copy, since transformers sets truncation and padding on the original for each call.
        self._backend = type(backend).from_str(backend.to_str())
        self._backend.no_truncation()
        self._backend.no_padding()
        self.sentence = lru_cache(_KNOWN_SENTENCES)(self._tokens)
        self.offsets = lru_cache(_KNOWN_RUNS // 4)(
            lambda run: self._backend.encode(run, add_special_tokens=False).offsets
        )

    def of(self, text: str) -> list[int]:
        """Near copies of a long text share most of their sentences."""
        if len(text) < _LONG:
            return self._tokens(text)
        *sentences, last = text.split(". ")
        return reduce(iadd, (self.sentence(sentence + ".") for sentence in sentences), []) + self._tokens(last)

    def _tokens(self, text: str) -> list[int]:
        return reduce(iadd, map(self.__getitem__, text.split(" ")), [])

    def __missing__(self, run: str) -> list[int]:
        ids = self._backend.encode(run, add_special_tokens=False).ids
        if len(self) == _KNOWN_RUNS:
            self.clear()
        if len(run) <= _LONGEST_RUN:
            self[run] = ids
        return ids


_runs_of: WeakKeyDictionary[Any, tuple[Any, _Runs | None]] = WeakKeyDictionary()


def called(tokenizer: Any, rows: Sequence[tuple[str, ...]], limit: int) -> Any:
    inputs = [row[0] if len(row) == 1 else row for row in rows]
    return call_tokenizer(tokenizer, inputs, truncation=True, max_length=limit, return_attention_mask=False)


class Splicer:
    """For a tokenizer as it is now."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer, self._runs = tokenizer, _runs(tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Splicer, (self._tokenizer,)

    def tokens(self, rows: Sequence[tuple[str, ...]], limit: int) -> list[Tokens]:
        """What the tokenizer gives for each text or pair, cut to `limit` tokens."""
        spliced = [None] * len(rows) if self._runs is None else _spliced(self._tokenizer, self._runs, rows, limit)
        left = [row for row, tokens in zip(rows, spliced, strict=True) if tokens is None]
        others = iter(tokens_of(called(self._tokenizer, left, limit)) if left else ())
        return [tokens or next(others) for tokens in spliced]

    def forget(self) -> None:
        if self._runs is not None:
            self._runs.sentence.cache_clear()

    def length(self, text: str, limit: int) -> int:
        return len(self.tokens([(text,)], limit)[0].ids) if self._runs is None else len(self._runs.of(text)) + 2

    def spans(self, row: tuple[str, ...], limit: int) -> Iterator[tuple[int, tuple[int, int]]]:
        """Each token's position, and its characters in the columns as joined by one character."""
        if self._runs is None or len(row) > 1:
            encoding = called(self._tokenizer, [row], limit).encodings[0]
            for token, (column, (start, end)) in enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True)):
                if column is not None:
                    shift = column * (len(row[0]) + 1)
                    yield token, (start + shift, end + shift)
            return
        spans, shift = [], 0
        for run in row[0].split(" "):
            spans += [(start + shift, end + shift) for start, end in self._runs.offsets(run)]
            shift += len(run) + 1
        yield from enumerate(spans[: limit - 2], 1)


def _spliced(tokenizer: Any, runs: _Runs, rows: Sequence[tuple[str, ...]], limit: int) -> list[Any]:
    """None for a pair that is too long, whose two texts the tokenizer shortens by turns."""
    first, last, typed = tokenizer.cls_token_id, tokenizer.sep_token_id, "token_type_ids" in tokenizer.model_input_names

    def splice(row: tuple[str, ...]) -> Tokens | None:
        ids = [first, *runs.of(row[0])]
        if len(row) == 1:
            ids[limit - 1 :] = [last]
            return Tokens(ids, [0] * len(ids) if typed else None)
        second = [*runs.of(row[1]), last]
        if len(row) > 2 or len(ids) + 1 + len(second) > limit:
            return None
        return Tokens([*ids, last, *second], [0] * (len(ids) + 1) + [1] * len(second) if typed else None)

    return list(map(splice, rows))


def _runs(tokenizer: Any) -> _Runs | None:
    # A subclass, or a setting that is changed later, may do anything.
    plain = type(tokenizer).__module__.startswith("transformers.") and getattr(tokenizer, "is_fast", False)
    if not plain or tokenizer.truncation_side != "right" or tokenizer.split_special_tokens:
        return None
    backend = tokenizer.backend_tokenizer
    parts = (backend.normalizer, backend.pre_tokenizer, backend.post_processor)
    state = [len(backend.get_added_tokens_decoder()), tokenizer.cls_token, tokenizer.sep_token, *map(repr, parts)]
    if _runs_of.get(tokenizer, (None,))[0] != state:
        _runs_of[tokenizer] = state, _tried(tokenizer, backend)
    return _runs_of[tokenizer][1]


def _tried(tokenizer: Any, backend: Any) -> _Runs | None:
    parts = [type(part).__name__ for part in (backend.normalizer, backend.pre_tokenizer, backend.model)]
    spaced = any(len(token.split()) != 1 or " " in token for token in tokenizer.get_added_vocab())
    if spaced or parts != ["BertNormalizer", "BertPreTokenizer", "WordPiece"]:
        return None
    runs = _Runs(backend)
    same = all(_spliced(tokenizer, runs, [row], 99) == tokens_of(called(tokenizer, [row], 99)) for row in _PROBES)
    return runs if same else None
