"""What a service is sent for each row: `python -m benchmarks.service FILE`.

The victim is served on the loopback interface. Stock's ranking by deletion runs under the same constraints.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from textattack.search_methods import GreedyWordSwapWIR

from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.bridge.running import attack_rows, searched_by
from textattack_a2t.models.classifiers import load_wrapper
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.victims import victim_of
from textattack_a2t.options.serving import ModelOptions


@contextmanager
def served(wrapper: Any) -> Iterator[str]:
    victim = victim_of(wrapper)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(victim.probabilities([(text,) for text in texts]).tolist()).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def cost(url: str, args: Any, sample: Any, *, stock: bool) -> list[str]:
    remote = load_model(url, ModelOptions(request_timeout=600))
    attack = build("a2t-black-box", remote.wrapper, args, "portable")
    if stock:
        attack = searched_by(GreedyWordSwapWIR("delete"), attack)
    outcomes = list(map(outcome_of, attack_rows(attack, sample, range(len(sample)))))
    remote.finish()
    endpoint = remote.wrapper.model.endpoint
    tried = len(outcomes) - outcomes.count("skipped")
    each = (f"{count / tried:.1f}" for count in (endpoint.requests, endpoint.texts))
    return [*each, f"{outcomes.count('succeeded')} of {tried}"]


def main() -> None:
    flags = parser("Count the requests and texts that a service is sent.")
    flags.add_argument("--rows", type=int, default=100, help="how many")
    args = flags.parse_args()
    wrapper = load_wrapper(args.model, "--model")
    sample, names = sample_of(args, wrapper, args.rows), ("a2t-black-box", "TextAttack's ranking by deletion")
    with served(wrapper) as url:
        rows = [[name, *cost(url, args, sample, stock=bool(place))] for place, name in enumerate(names)]
    print_table(["Attack", "Requests a row", "Texts a row", "Successes"], rows)


if __name__ == "__main__":
    main()
