"""A classifier behind HTTP, on the loopback interface."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serving(answer, trouble=lambda number: None):
    """`answer` takes a request's JSON. `trouble` may give a request's status, body and headers in its place."""
    log, lock = SimpleNamespace(bodies=[], headers=[], times=[], answered=[], busy=0, busiest=0), threading.Lock()
    log.answer, log.trouble = answer, trouble

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                log.bodies.append(body)
                log.headers.append(self.headers)
                log.times.append(time.monotonic())
                number, log.busy = len(log.bodies), log.busy + 1
                log.busiest = max(log.busiest, log.busy)
            if not (reply := log.trouble(number)):
                with lock:
                    reply = 200, json.dumps(log.answer(body)), {}
                    log.answered.append(body)
            with lock:
                log.busy -= 1
            self.send_response(reply[0])
            for name, value in {"Content-Length": len(reply[1].encode()), **reply[2]}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply[1].encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A client that has given up.
        log.url = f"http://127.0.0.1:{server.server_port}/predict"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield log
        finally:
            server.shutdown()
