"""Calling a user's tokenizer without changing it.

transformers stores each call's truncation and padding in a fast tokenizer, and leaves them there. `save_pretrained`
then writes them to tokenizer.json, where a server that uses the `tokenizers` library would obey them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase, PreTrainedTokenizerFast


@contextmanager
def keeping_settings(tokenizer: object) -> Iterator[None]:
    """Give a tokenizer its truncation and padding back when the block ends.

    Put this around other people's code that calls the tokenizer. Only a fast tokenizer has such settings; any other
    object, None included, is left alone.
    """
    if not isinstance(tokenizer, PreTrainedTokenizerFast):
        yield
        return
    truncation = tokenizer.backend_tokenizer.truncation
    padding = tokenizer.backend_tokenizer.padding
    try:
        yield
    finally:
        backend = tokenizer.backend_tokenizer
        if truncation is None:
            backend.no_truncation()
        else:
            backend.enable_truncation(**truncation)
        if padding is None:
            backend.no_padding()
        else:
            backend.enable_padding(**padding)


def call_tokenizer(tokenizer: PreTrainedTokenizerBase, *texts: Any, **options: Any) -> BatchEncoding:
    """Return `tokenizer(*texts, **options)`, and leave the tokenizer's truncation and padding as they were."""
    with keeping_settings(tokenizer):
        return tokenizer(*texts, **options)
