"""What is said of a model's scores, and so need not be worked out from them."""

from collections.abc import Sequence
from typing import NamedTuple


class Stated(NamedTuple):
    """What a user or a library says of a model's replies. What is None is seen from the replies themselves."""

    scale: str | None = None
    multi_label: bool | None = None
    names: Sequence[str] | None = None  # The model's own classes, in order.

    @classmethod
    def by(cls, source: object) -> "Stated":
        """Return what a user's function or wrapper says in its `outputs`, `multi_label` and `label_names`."""
        outputs = getattr(source, "outputs", None)
        names = getattr(source, "label_names", None)
        return cls(
            scale=outputs if isinstance(outputs, str) else None,  # An object may use that name for something else.
            multi_label=getattr(source, "multi_label", None),
            names=None if names is None else list(names),
        )
