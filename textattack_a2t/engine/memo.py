"""A bounded cache in front of a batched function."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from lru import LRU

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Remembers the values of the `size` keys that were used last. A pickled one comes back empty."""

    def __init__(self, size: int) -> None:
        self._values: LRU[K, V] = LRU(size)

    def get(self, keys: Sequence[K], compute: Callable[[list[K]], Sequence[V]]) -> list[V]:
        """Return each key's value. `compute` is called at most once, with the distinct keys that are not known."""
        found = {key: self._values[key] for key in keys if key in self._values}
        missing = [key for key in dict.fromkeys(keys) if key not in found]
        if missing:
            computed = dict(zip(missing, compute(missing), strict=True))
            self._values.update(computed)
            found.update(computed)
        return [found[key] for key in keys]

    def clear(self) -> None:
        """Forget every value."""
        self._values.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._values.get_size(),)
