"""Asking a service about texts: in batches, at a bounded rate, and again after a failure that may pass."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

import tenacity
from textattack.shared import logger

from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.keys import Keys, shown_url
from textattack_a2t.models.connection import Connection, NoResponseError, Response
from textattack_a2t.models.request import ReplyPath, RequestTemplate, read_headers
from textattack_a2t.options.flags import given
from textattack_a2t.options.serving import ModelOptions

ALLOWED, BLOCKED = 0, 1  # The entries of a guard whose status is its answer.
BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=30)  # Eight retries last 91 s, past a per-minute quota.
_LONGEST_WAIT = 120  # In seconds. A service that asks for more ends the run.
_WAIT_WORTH_SAYING = 4
_RETRIES_AT_FIRST = 2  # Until a service has answered once, a failure most likely means a wrong URL or template.
_BUSY = (429, 503)
_PASSING = (408, 425, 500, 502, 504, 529, *_BUSY)
_ABOUT_THE_TEXT = (400, 413, 415, 422)
_HINTS = {
    401: "Check the key in --request-headers",
    403: "Check the key in --request-headers. If this is how it blocks a text, give --blocked-status 403",
    404: "Check the URL's path",
    413: "Lower --texts-per-request",
    429: "Lower --requests-per-second",
}


class Rejected(NamedTuple):
    """Stands in the place of an entry, for a text that the service would not score."""

    reason: str  # It follows the service's name, and is safe to show.


class _PassingError(Exception):
    """A failure that may pass. The message follows the service's name."""

    def __init__(self, cause: str, *, is_busy: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.is_busy = is_busy
        self.retry_after = retry_after


class Endpoint:
    """A classifier behind HTTP. Its address and headers may hold keys, so whatever it says is quoted through `keys`."""

    def __init__(self, url: str, options: ModelOptions) -> None:
        self.name = shown_url(url)
        self._template = RequestTemplate(options.request_template)
        self.path = ReplyPath(options.reply_path, one_text=self._template.takes_one_text)
        self._blocked_statuses = options.blocked_statuses
        if self._blocked_statuses and (options.reply_path or not self._template.takes_one_text):
            raise A2TError(
                '--blocked-status reads one answer from each status. Put "$text" in --request-template, and give no '
                "--reply-path."
            )
        self._batch_size = 1 if self._template.takes_one_text else given(options.texts_per_request, 32)
        self._workers = given(options.concurrent_requests, 4)
        self._retries = given(options.request_retries, 8)
        self._pause = 1 / given(options.requests_per_second, float("inf"))
        headers = read_headers(options.request_headers)
        self.keys = Keys(url, headers.values(), self._template.strings)
        self._connection = Connection(url, headers, given(options.request_timeout, 30.0), self._workers)
        self._lock = threading.Lock()
        self._next_turn = 0.0
        self._has_answered = False
        self.requests = 0
        self.texts = 0
        for name in ("urllib3.connectionpool", "urllib3.connection"):  # They log each request's path and query.
            logging.getLogger(name).addFilter(self.keys.scrub_record)

    def ask(
        self, texts: Sequence[Input], keep: Callable[[Sequence[Input], list[Any]], None] | None = None
    ) -> list[Any]:
        """Return an entry or a `Rejected` for each text.

        `keep` is given each batch and its entries as they arrive. After a failure it still gets those under way.
        """
        batches = [texts[start : start + self._batch_size] for start in range(0, len(texts), self._batch_size)]
        stop = threading.Event()
        failure = None
        pool = ThreadPoolExecutor(self._workers)
        futures = {pool.submit(self._ask_batch, batch, stop): batch for batch in batches}
        try:
            for future in as_completed(futures):
                try:
                    entries = future.result()
                    if entries is not None and keep:
                        keep(futures[future], entries)
                except A2TError as error:
                    stop.set()
                    failure = failure or error
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure from None
        return [entry for future in futures for entry in future.result() or ()]

    def _ask_batch(self, batch: Sequence[Input], stop: threading.Event) -> list[Any] | None:
        """Return a batch's entries, or None if `stop` was set first. A lasting failure sets it for the others."""
        try:
            return self._ask_in_halves(batch, stop)
        except InterruptedError:
            return None
        except (A2TError, _PassingError) as error:
            stop.set()
            raise A2TError(f"{self.name} {error}." if isinstance(error, _PassingError) else error.args[0]) from None

    def _ask_in_halves(self, batch: Sequence[Input], stop: threading.Event) -> list[Any]:
        """Ask about a batch. If the service rejects it, ask about each half, down to the texts at fault."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=self._gives_up,
            wait=_wait,
            sleep=tenacity.sleep_using_event(stop),
            before_sleep=self._say_wait,
            reraise=True,
        )
        found = retrying(self._ask_once, batch, stop)
        if not isinstance(found, Rejected):
            return found
        if len(batch) == 1 or not self._has_answered:
            return [found] * len(batch)
        middle = len(batch) // 2
        return self._ask_in_halves(batch[:middle], stop) + self._ask_in_halves(batch[middle:], stop)

    def _ask_once(self, batch: Sequence[Input], stop: threading.Event) -> list[Any] | Rejected:
        body = self._template.body(batch)
        self._wait_for_turn(stop)
        try:
            response = self._connection.post(body)
        except NoResponseError as error:
            raise _PassingError(str(error)) if error.may_pass else A2TError(f"{self.name} {error}.") from None
        if response.status in self._blocked_statuses:
            entries = [BLOCKED]
        elif 200 <= response.status < 300:
            entries = [ALLOWED] if self._blocked_statuses else self._entries(response, len(batch))
        else:
            return self._rejection(response)
        with self._lock:
            self._has_answered = True
            self.texts += len(batch)
        return entries

    def _entries(self, response: Response, count: int) -> list[Any]:
        """Return the entries in a reply that has a status of success."""
        try:
            reply = json.loads(response.body)
        except (ValueError, RecursionError):
            if self._has_answered:  # Without a length, a reply that was cut off shows only as broken JSON.
                raise _PassingError(self._lacks_entries(response, count)) from None
            reply = None
        entries = None if reply is None else self.path.entries(reply, count)
        if entries is None:
            raise A2TError(f"{self.name} {self._lacks_entries(response, count)}.")
        return entries

    def _lacks_entries(self, response: Response, count: int) -> str:
        return (
            f"does not answer {count} texts with JSON that has an entry for each: {self._quoted(response)}. Check the "
            "service, --request-template and --reply-path"
        )

    def _rejection(self, response: Response) -> Rejected:
        """Return a status that is about the texts as a rejection, and raise for any other."""
        status = response.status
        cause = f"answers with status {status}"
        if status not in (401, 403):  # Those may quote a part of the key, which scrubbing would miss.
            cause += f": {self._quoted(response)}"
        usual_hint = "Check --request-template" if 400 <= status < 500 else "Check the service and its URL"
        hinted = f"{cause}. {_HINTS.get(status, usual_hint)}"
        if status in _ABOUT_THE_TEXT:
            return Rejected(cause if self._has_answered else hinted)
        if status not in _PASSING:
            raise A2TError(f"{self.name} {hinted}.")
        if response.retry_after > _LONGEST_WAIT:
            raise A2TError(f"{self.name} {cause}. It asks for a wait of {response.retry_after:,.0f} seconds; try then.")
        raise _PassingError(hinted, is_busy=status in _BUSY, retry_after=response.retry_after)

    def _quoted(self, response: Response) -> str:
        return self.keys.quote(response.text) or "nothing"

    def _wait_for_turn(self, stop: threading.Event) -> None:
        """Keep to --requests-per-second. Raise `InterruptedError` if no more requests should be sent."""
        with self._lock:
            if stop.wait(max(0, self._next_turn - time.monotonic())):
                raise InterruptedError
            self._next_turn = time.monotonic() + self._pause
            self.requests += 1

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        is_patient = self._has_answered or _failure(state).is_busy
        return state.attempt_number > (self._retries if is_patient else min(self._retries, _RETRIES_AT_FIRST))

    def _say_wait(self, state: tenacity.RetryCallState) -> None:
        if state.upcoming_sleep >= _WAIT_WORTH_SAYING:
            logger.warning(visible(f"{self.name} {_failure(state)}. Trying again in {state.upcoming_sleep:g} seconds."))


def _wait(state: tenacity.RetryCallState) -> float:
    """Return the seconds until the next try: the back-off, or longer if the service asks for that."""
    return max(BACKOFF(state), _failure(state).retry_after)


def _failure(state: tenacity.RetryCallState) -> _PassingError:
    """Return the failure that is being retried."""
    failure = state.outcome.exception() if state.outcome else None
    assert isinstance(failure, _PassingError)
    return failure
