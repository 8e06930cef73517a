"""How a served model is reached and read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textattack_a2t.errors import A2TError, at_least, spelled
from textattack_a2t.options.flags import flag, flags_of


@dataclass(frozen=True, repr=False)
class Serving:
    """How a served model is reached and read."""

    multi_label: bool | None = flag(
        None, "Any number of the model's labels may hold, though it does not say so.", action="store_true", default=None
    )
    request_template: Any = flag("JSON", 'A request, or a file of one. Left out: {"inputs": "$texts"}.')
    reply_path: str | None = flag("JMESPATH", "Where a reply has its entry for each text. Left out: it is that list.")
    request_headers: Any = flag("HEADER", "Like 'Authorization: Bearer $TOKEN', from the environment.", nargs="+")
    texts_per_request: int | None = flag("N", "Left out: 32.", type=int)
    concurrent_requests: int | None = flag("N", "Left out: 4.", type=int)
    requests_per_second: float | None = flag("RATE", "Left out: no limit.", type=float)
    request_timeout: float | None = flag("SECONDS", "Left out: 30.", type=float)
    request_retries: int | None = flag("N", "After a failure that may pass. Left out: 5.", type=int)

    def __post_init__(self) -> None:
        at_least(1, texts_per_request=self.texts_per_request, concurrent_requests=self.concurrent_requests)
        at_least(0.001, requests_per_second=self.requests_per_second, request_timeout=self.request_timeout)
        at_least(0, request_retries=self.request_retries)

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "Serving":
        return cls(**{name: flags.get(name) for name in SERVING})

    def require_service(self, there_is_one: bool) -> None:
        for name in SERVING:
            if not there_is_one and name != "multi_label" and getattr(self, name) is not None:
                raise A2TError(f"{spelled(name)} is for a model at a URL. Give one, or leave the flag out.")


SERVING = flags_of(Serving)
