"""A classifier behind HTTP. Its address and headers may hold keys, so no message quotes them."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from string import Template
from typing import Any

import jmespath
import requests
from urllib3.util import Retry

from textattack_a2t.errors import A2TError, brief
from textattack_a2t.keys import Keys, shown_url
from textattack_a2t.options.flags import given
from textattack_a2t.options.serving import Serving

_PASSING = (408, 425, 429, 500, 502, 503, 504)
_ONE, _LIST, _LISTS = "$text", "$texts", "$rows"
_HINTS = {
    401: "Check the key in --request-headers",
    403: "Check the key in --request-headers",
    404: "Check the URL's path",
    413: "Lower --texts-per-request",
    429: "Lower --requests-per-second",
}


class Endpoint:
    def __init__(self, url: str, serving: Serving) -> None:
        self.name, self._url = shown_url(url), url
        self._template, self._slot = _template(serving.request_template)
        self._path = _compiled(serving.reply_path)
        self._size = 1 if self._slot == _ONE else given(serving.texts_per_request, 32)
        self._workers, self._timeout = given(serving.concurrent_requests, 4), given(serving.request_timeout, 30.0)
        self._pause, self._turn = 1 / given(serving.requests_per_second, float("inf")), 0.0
        self._headers, self._lock = _headers(serving), threading.Lock()
        self._keys = Keys(url, self._headers.values(), _strings(self._template))
        self._session = self._connect(given(serving.request_retries, 5))
        self.requests = self.texts = 0
        for name in ("urllib3.connectionpool", "urllib3.util.retry"):  # They log each request's path and query.
            logging.getLogger(name).addFilter(self._keys.scrub_record)

    def ask(self, texts: Sequence[Any], keep: Callable[[Sequence[Any], list[Any]], None]) -> None:
        """Give `keep` each batch and its replies. After a failure, those under way are still kept."""
        pool, failure = ThreadPoolExecutor(self._workers), None
        stop = threading.Event()

        def post(batch: Sequence[Any]) -> list[Any] | None:
            try:
                return None if stop.is_set() else self._post(batch)
            except A2TError:
                stop.set()
                raise

        try:
            batches = (texts[first : first + self._size] for first in range(0, len(texts), self._size))
            posted = {pool.submit(post, batch): batch for batch in batches}
            for future in as_completed(posted):
                try:
                    if replies := future.result():
                        keep(posted[future], replies)
                except A2TError as error:
                    stop.set()
                    failure = failure or error
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise A2TError(self._keys.scrub(str(failure))) from None

    def _connect(self, retries: int) -> requests.Session:
        wait = self._wait

        class Paced(Retry):
            def sleep(self, response: Any = None) -> None:
                super().sleep(response)
                wait()

        retry = Paced(
            retries, backoff_factor=0.5, status_forcelist=_PASSING, allowed_methods=None, raise_on_status=False
        )
        session = requests.Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=self._workers, max_retries=retry))
        return session

    def _wait(self) -> None:
        with self._lock:
            time.sleep(max(0, self._turn - time.monotonic()))
            self._turn = time.monotonic() + self._pause
            self.requests += 1

    def _post(self, batch: Sequence[Any]) -> list[Any]:
        lists = [[text] if isinstance(text, str) else text for text in batch]
        body = _filled(self._template, {_ONE: batch[0], _LIST: batch, _LISTS: lists})
        self._wait()
        try:  # A redirect would carry the headers to another host.
            response = self._session.post(
                self._url, json=body, headers=self._headers, timeout=self._timeout, allow_redirects=False
            )
        except (requests.RequestException, ValueError) as error:
            raise A2TError(f"{self.name} {self._cause(error)}.") from None
        if not 200 <= (status := response.status_code) < 300:
            usual = "Check --request-template" if 400 <= status < 500 else "Check the service and its URL"
            said = "" if status in (401, 403) else f": {self._quoted(response.text)}"
            raise A2TError(f"{self.name} answers with status {status}{said}. {_HINTS.get(status, usual)}.")
        with self._lock:
            self.texts += len(batch)
        return self._replies(response, len(batch))

    def _replies(self, response: requests.Response, count: int) -> list[Any]:
        try:
            found = self._path.search(response.json())
        except ValueError:
            found = None
        replies = [found] if self._slot == _ONE and found is not None else found
        if not isinstance(replies, list) or len(replies) != count:
            raise A2TError(
                f"{self.name} does not answer {count} texts with JSON that has an entry for each: "
                f"{self._quoted(response.text)}. Check the service, --request-template and --reply-path."
            )
        return replies

    def _cause(self, error: Exception) -> str:
        if "timed out" in str(error):
            return f"gives no answer in {self._timeout:g} seconds. Check the service, or raise --request-timeout"
        return f"cannot be reached ({type(error).__name__}). Check the service and its URL"

    def _quoted(self, reply: str) -> str:
        return f"{' '.join(self._keys.scrub(reply).split()):.160}" or "nothing"


def _template(source: Any) -> tuple[Any, str]:
    try:
        if isinstance(source, Path) or (isinstance(source, str) and not source.lstrip().startswith(("{", "[", '"'))):
            source = Path(source).expanduser().read_bytes()
        template = json.loads(source) if isinstance(source, str | bytes) else given(source, {"inputs": _LIST})
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else brief(error)
        raise A2TError(f"Cannot read --request-template: {cause}. Give JSON, or a file of it.") from None
    if len(slots := [slot for slot in (_ONE, _LIST, _LISTS) if slot in _strings(template)]) != 1:
        raise A2TError(
            f'--request-template needs one of "{_LIST}", "{_LISTS}" and "{_ONE}" where the texts go. In a shell, put '
            "single quotes around it."
        )
    return template, slots[0]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _strings(inner)


def _filled(value: Any, slots: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(inner, slots) for key, inner in value.items()}
    return [_filled(inner, slots) for inner in value] if isinstance(value, list) else slots.get(value, value)


def _compiled(path: str | None) -> Any:
    try:
        return jmespath.compile(path or "@")
    except ValueError:
        raise A2TError(f"--reply-path {path!r} is no JMESPath. Give one like results[*].scores.") from None


def _headers(serving: Serving) -> dict[str, str]:
    lines = serving.request_headers or ()
    lines = [f"{name}: {value}" for name, value in lines.items()] if isinstance(lines, dict) else lines
    headers = {}
    for line in [lines] if isinstance(lines, str) else lines:
        name, colon, value = line.partition(":")
        named = filter(None, (found["named"] or found["braced"] for found in Template.pattern.finditer(value)))
        if missing := [variable for variable in named if variable not in os.environ]:
            raise A2TError(f"--request-headers names the variable {missing[0]}, which is not set. Export it.")
        value = Template(value).safe_substitute(os.environ).strip()
        if not (colon and name.strip() and (name + value).isascii() and (name + value).isprintable()):
            raise A2TError("Give each of --request-headers as one line of ASCII, like 'Authorization: Bearer $TOKEN'.")
        headers[name.strip()] = value
    return headers
