"""Count what a service is sent for each row: `python -m benchmarks.service FILE`.

The victim is served on the loopback interface. TextAttack's ranking by deletion runs under the same constraints.
"""

import argparse
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from textattack.datasets import Dataset
from textattack.search_methods import GreedyWordSwapWIR

from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.bridge.plans import searched_by
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.options.serving import ModelOptions


@contextmanager
def served(model: Model) -> Iterator[str]:
    """Serve a model for the length of the block, and yield its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(model.probabilities(texts).tolist()).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def cost(url: str, args: argparse.Namespace, sample: Dataset, *, stock: bool) -> list[str]:
    """Attack the service, and return the requests and the texts for each attacked row, and the successes."""
    service = load_model(url, ModelOptions(request_timeout=600))
    attack = build("a2t-black-box", service.wrapper, args, "portable")
    if stock:
        attack = searched_by(GreedyWordSwapWIR("delete"), attack)
    outcomes = [record.outcome for record in Runner(attack).run(sample, range(len(sample)))]
    service.finish()
    endpoint = service.wrapper.model.endpoint
    attacked = len(outcomes) - outcomes.count("skipped")
    successes = f"{outcomes.count('succeeded')} of {attacked}"
    return [f"{endpoint.requests / attacked:.1f}", f"{endpoint.texts / attacked:.1f}", successes]


def main() -> None:
    """Print the table."""
    flags = parser("Count the requests and texts that a service is sent.")
    flags.add_argument("--rows", type=int, default=100, help="how many")
    args = flags.parse_args()
    model = load_model(args.model, flag="--model")
    sample = sample_of(args, model.wrapper, args.rows)
    with served(model) as url:
        ours = cost(url, args, sample, stock=False)
        stock = cost(url, args, sample, stock=True)
    rows = [["a2t-black-box", *ours], ["TextAttack's ranking by deletion", *stock]]
    print_table(["Attack", "Requests a row", "Texts a row", "Successes"], rows)


if __name__ == "__main__":
    main()
