"""A small model server to attack: `python examples/serve.py MODEL PORT`. It needs `pip install litserve`."""

import sys
from typing import Any

import litserve
import transformers


class Classifier(litserve.LitAPI):
    """Answers {"inputs": [texts]} with every label's score for each text."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self._model = model

    def setup(self, device: str) -> None:
        """Load the model, in the server's worker process."""
        self._pipeline = transformers.pipeline("text-classification", self._model, top_k=None, truncation=True)

    def predict(self, request: Any) -> Any:
        """Return the reply to one request."""
        return self._pipeline(request["inputs"])


if __name__ == "__main__":
    server = litserve.LitServer(Classifier(sys.argv[1]), accelerator="cpu")
    server.run(host="127.0.0.1", port=int(sys.argv[2]), generate_client_file=False, log_level="warning")
