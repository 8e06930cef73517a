"""One HTTP request, bounded in time and size, with only the user's own credentials."""

import queue
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import requests
import urllib3

LARGEST_REPLY = 32 * 2**20  # In bytes, once unpacked.
_CHUNK_BYTES = 2**16


class Response(NamedTuple):
    """A service's whole answer to a request."""

    status: int
    body: bytes
    retry_after: float  # The seconds that it asks us to wait, or 0.

    @property
    def text(self) -> str:
        """The body as text, for quoting."""
        return self.body.decode(errors="replace")


class NoResponseError(Exception):
    """A request got no whole answer. The message follows the service's name, and holds nothing of the request."""

    def __init__(self, cause: str, *, may_pass: bool) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


class Connection:
    """Posts JSON to one URL, from up to `size` threads at once."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float, size: int) -> None:
        self._url = url
        self._headers = headers
        self._timeout = timeout
        self._session = _SessionWithoutRedirects()
        self._session.auth = self._authorize  # With none of its own, requests would send what .netrc holds.
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=size))

    def post(self, body: Any) -> Response:
        """Return the response, or raise `NoResponseError` if it is not whole within the timeout.

        A socket's timeout starts again with every byte, so the request runs in a thread that can be left behind.
        """
        outcomes: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()
        deadline = time.monotonic() + self._timeout

        def work() -> None:
            try:
                outcomes.put(self._exchange(body, deadline))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self._timeout)
        except queue.Empty:
            outcome = TimeoutError()
        if isinstance(outcome, Exception):
            raise self._explained(outcome)
        return outcome

    def _exchange(self, body: Any, deadline: float) -> Response:
        options: Any = {"headers": self._headers, "timeout": self._timeout, "stream": True}
        with self._session.post(self._url, json=body, **options) as response:
            content = bytearray()
            while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
                content += chunk
                if len(content) > LARGEST_REPLY:
                    raise NoResponseError(
                        f"sends a reply of more than {LARGEST_REPLY // 2**20} MB. Check that the URL is that of a "
                        "classifier, or lower --texts-per-request",
                        may_pass=False,
                    )
                if time.monotonic() > deadline:
                    raise TimeoutError
            return Response(response.status_code, bytes(content), _seconds(response.headers.get("Retry-After", "0")))

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Send the name and password in the URL, if it has them and the user gave no Authorization header."""
        credentials = requests.utils.get_auth_from_url(self._url)
        if any(credentials) and "Authorization" not in request.headers:
            return requests.auth.HTTPBasicAuth(*credentials)(request)
        return request

    def _explained(self, error: Exception) -> NoResponseError:
        """Return a library's error in our words. Its own would quote the URL."""
        if isinstance(error, NoResponseError):
            return error
        if isinstance(error, TimeoutError | requests.Timeout | urllib3.exceptions.ReadTimeoutError):
            cause = f"gives no answer in {self._timeout:g} seconds. Check the service, or raise --request-timeout"
            return NoResponseError(cause, may_pass=True)
        if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            cause = (
                "has a certificate that cannot be verified. If you trust it, set REQUESTS_CA_BUNDLE to a file with "
                "that certificate or its issuer's"
            )
            return NoResponseError(cause, may_pass=False)
        if isinstance(error, urllib3.exceptions.HTTPError):
            return NoResponseError("sends a reply that is cut off or damaged. Check the service", may_pass=True)
        cause = f"cannot be reached ({type(error).__name__}). Check the service and its URL"
        return NoResponseError(cause, may_pass=isinstance(error, requests.ConnectionError))


class _SessionWithoutRedirects(requests.Session):
    """A redirect would carry the headers to another host."""

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Return None, so that `requests` never follows a redirect."""
        return None  # noqa: RET501


def _seconds(retry_after: str) -> float:
    """Return the wait that a Retry-After header asks for, as a number or as a date. One that is neither gives 0."""
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        pass
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return 0.0
