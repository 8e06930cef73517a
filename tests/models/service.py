"""A classifier behind HTTP, on the loopback interface."""

import json
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple


class Raw(NamedTuple):
    """A response as it goes out. A body that is no string is sent piece by piece, by default with no length."""

    status: int
    body: str | Iterable[bytes] = ""
    headers: Mapping = {}


@contextmanager
def serving(answer, trouble=lambda number: None, tls=None):
    """Serve `answer`, which takes a request's JSON and gives a reply's, or a `Raw`. Yield a log of the requests.

    `trouble` takes a request's number, from 1, and may give the status, body and headers to send in its place.
    """
    log = SimpleNamespace(bodies=[], headers=[], times=[], answered=[], busy=0, busiest=0)
    log.answer = answer
    log.trouble = trouble
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                log.bodies.append(body)
                log.headers.append(self.headers)
                log.times.append(time.monotonic())
                number = len(log.bodies)
                log.busy += 1
                log.busiest = max(log.busiest, log.busy)
            reply = log.trouble(number)
            with lock:
                if not reply:
                    reply = log.answer(body)
                    reply = reply if isinstance(reply, Raw) else Raw(200, json.dumps(reply))
                    log.answered.append(body)
                log.busy -= 1
            self.send(Raw(*reply))

        def send(self, reply):
            is_whole = isinstance(reply.body, str)
            length = {"Content-Length": len(reply.body.encode())} if is_whole else {}
            self.send_response(reply.status)
            for name, value in {**length, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [reply.body.encode()] if is_whole else reply.body:
                self.wfile.write(piece)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.handle_error = lambda *_: None  # A client that has given up.
        log.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/predict"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield log
        finally:
            server.shutdown()


def on_inputs(model):
    """Return an answer for the default template, from a function of a list of texts."""
    return lambda body: model(body["inputs"])


def sent(bodies):
    """Return the texts in some requests of the default template."""
    return [text for body in bodies for text in body["inputs"]]
