"""What a user states about a model: what its scores mean, and how a service is reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from textattack_a2t.errors import A2TError, at_least, spelled
from textattack_a2t.options.flags import flag

SCALES = ("probabilities", "logits", "percentages", "labels")
_FOR_ANY_MODEL = ("multi_label", "scores", "trust_remote_code")


@dataclass(frozen=True, repr=False)  # A repr would show the headers, which hold keys.
class ModelOptions:
    """How a model is loaded, reached and read. None stands for the default."""

    multi_label: bool | None = flag(
        None, "Any number of the model's labels may hold for a text.", action="store_true", default=None
    )
    scores: str | None = flag(
        None, "What a function or a service answers with, where its replies leave a doubt.", choices=SCALES
    )
    request_template: Any = flag("JSON", 'The body of a request, or a file of it. The default is {"inputs": "$texts"}.')
    reply_path: str | None = flag("JMESPATH", "Where a reply has its entry for each text. The default is all of it.")
    request_headers: Any = flag(
        "HEADER", "Headers to send, such as 'Authorization: Bearer $TOKEN' with TOKEN in the environment.", nargs="+"
    )
    blocked_status: int | Sequence[int] | None = flag(
        "STATUS",
        "The HTTP statuses with which a guard blocks a text. The status is then its answer.",
        nargs="+",
        type=int,
    )
    texts_per_request: int | None = flag("N", "The most texts in one request. The default is 32.", type=int)
    concurrent_requests: int | None = flag("N", "The most requests under way at once. The default is 4.", type=int)
    requests_per_second: float | None = flag("RATE", "The most requests a second. The default is no limit.", type=float)
    request_timeout: float | None = flag("SECONDS", "How long a whole reply may take. The default is 30.", type=float)
    request_retries: int | None = flag("N", "Retries after a failure that may pass. The default is 8.", type=int)
    trust_remote_code: bool | None = None

    def __post_init__(self) -> None:
        at_least(1, texts_per_request=self.texts_per_request, concurrent_requests=self.concurrent_requests)
        at_least(0.001, requests_per_second=self.requests_per_second, request_timeout=self.request_timeout)
        at_least(0, request_retries=self.request_retries)
        if self.scores not in (None, *SCALES):
            raise A2TError(f"--scores is {self.scores!r}. Give one of {', '.join(SCALES)}.")
        if not all(isinstance(status, int) and 300 <= status < 600 for status in self.blocked_statuses):
            raise A2TError(f"--blocked-status is {self.blocked_status!r}. Give HTTP statuses from 300 up, like 403.")

    @property
    def blocked_statuses(self) -> tuple[int, ...]:
        """`blocked_status` as a tuple, which is empty if none was given."""
        if isinstance(self.blocked_status, int):
            return (self.blocked_status,)
        return tuple(self.blocked_status or ())

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "ModelOptions":
        """Pick these options out of a command's flags or a call's keywords."""
        return cls(**{one.name: flags.get(one.name) for one in fields(cls)})

    def require_service(self, there_is_one: bool) -> None:
        """Refuse an option that is for a service, unless one of the run's models is at a URL."""
        if there_is_one:
            return
        for name, value in vars(self).items():
            if name not in _FOR_ANY_MODEL and value is not None:
                raise A2TError(f"{spelled(name)} is for a model at a URL. Give one, or leave the flag out.")
