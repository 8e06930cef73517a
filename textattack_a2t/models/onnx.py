"""A transformers classifier that was exported to ONNX, with its config and tokenizer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import transformers

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.data.labels import classes_of
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models import classifiers
from textattack_a2t.models.function import read_function
from textattack_a2t.models.identity import Identity, files_hash
from textattack_a2t.models.libraries import require_extra
from textattack_a2t.models.model import Model
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.storage import hash_of

_TORCH_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")  # Their first two positions hold no token.
_USUAL_LENGTH = 512


def holds_onnx(path: Path) -> bool:
    """Return whether a path is an ONNX file, or a folder that has one and no torch weights, which give gradients."""
    if not path.is_dir():
        return path.suffix == ".onnx" and path.is_file()
    return bool(_graphs_in(path)) and not any(any(path.glob(pattern)) for pattern in _TORCH_WEIGHTS)


def load_onnx(path: Path, options: ModelOptions, task: Task, flag: str) -> Model:
    """Load an ONNX classifier, which runs on the CPU through ONNX Runtime."""
    require_extra(path, "onnxruntime", "onnx")
    graph = _only_graph(path) if path.is_dir() else path
    folder = next((one for one in (graph.parent, graph.parent.parent) if (one / "config.json").is_file()), None)
    if folder is None:
        raise A2TError(f"{graph} has no config.json beside it. Put the model's config and tokenizer in its folder.")
    scorer = _OnnxScorer(graph, folder, flag)
    classes = classes_of(scorer.config)
    scale = options.scores or ("logits" if scorer.output == "logits" else None)
    stated = Stated(scale, classes.multi_label or options.multi_label, classes.names)
    model = read_function(scorer, str(path), stated, task)

    def identify() -> Identity:
        return Identity(hash_of([files_hash(folder), graph.name, stated]), lasting=True)

    return replace(model, kind="onnx", identify=identify)


class _OnnxScorer:
    """Runs one text at a time. A quantized graph scales each batch as a whole, so a text's neighbours would matter."""

    def __init__(self, graph: Path, folder: Path, flag: str) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        with loading("model", str(folder), flag):
            self.config = transformers.AutoConfig.from_pretrained(folder, **remote_code())
            self._tokenizer = classifiers.load_tokenizer(str(folder))
        try:
            self._session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise A2TError(f"Cannot load {graph}: {brief(error)}. Export the model again.") from error
        inputs = {one.name: one for one in self._session.get_inputs()}
        if "input_ids" not in inputs or not inputs.keys() <= set(_INPUTS):
            raise A2TError(f"{graph} takes {list(inputs)}, which a tokenizer does not give. Call it from a function.")
        self._types = {name: np.int32 if "int32" in one.type else np.int64 for name, one in inputs.items()}
        length = inputs["input_ids"].shape[-1]
        self._fixed_length = length if isinstance(length, int) else None
        self.output = self._classifier_output(graph)

    def __call__(self, texts: list[Input]) -> list[np.ndarray]:
        return [self._session.run([self.output], self._inputs(text))[0][0] for text in texts]

    def _classifier_output(self, graph: Path) -> str:
        """Return the name of the output that has a score for each class."""
        if self.config.problem_type == "regression":
            raise A2TError(f"{graph} is set up for regression, and A2T attacks classifiers. Use such a model.")
        for output in self._session.get_outputs():
            if len(output.shape) == 2 and (output.name == "logits" or output.shape[1] == self.config.num_labels):
                return output.name
        raise A2TError(f"{graph} has no trained classification head. Export a classifier, for text-classification.")

    def _inputs(self, text: Input) -> dict[str, np.ndarray]:
        """Return the graph's inputs for a batch of this one text."""
        encoded = self._tokenizer(
            *([text] if isinstance(text, str) else text),
            truncation=True,
            max_length=self._fixed_length or self._longest(),
            padding="max_length" if self._fixed_length else False,
            return_attention_mask=True,
            return_token_type_ids=True,
        )
        encoded["position_ids"] = list(range(len(encoded["input_ids"])))
        return {name: np.array([encoded[name]], dtype) for name, dtype in self._types.items()}

    def _longest(self) -> int:
        """Return the most tokens that both the tokenizer and the model take."""
        positions = getattr(self.config, "max_position_embeddings", _USUAL_LENGTH)
        if self.config.model_type in _OFFSET_POSITIONS:
            positions -= 2
        return min(self._tokenizer.model_max_length, positions)


def _graphs_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])


def _only_graph(folder: Path) -> Path:
    """Return a folder's ONNX file. Variants of one model answer differently, so the user chooses among several."""
    graphs = _graphs_in(folder)
    if len(graphs) > 1:
        raise A2TError(f"{folder} holds {len(graphs)} ONNX files. Give the one that you serve, such as {graphs[0]}.")
    return graphs[0]
