"""Where and how a model runs: its device, its batches and its precision."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch

from textattack_a2t.engine.runtime import allocator, precision
from textattack_a2t.engine.runtime.batching import Tokens, batch_size, pad
from textattack_a2t.engine.runtime.modules import modules_of
from textattack_a2t.engine.scheduler import Later
from textattack_a2t.errors import A2TError

T = TypeVar("T")

# A CPU is fastest while a batch's activations fit its cache. A GPU needs far more to be kept busy.
CPU_TOKENS, ACCELERATOR_TOKENS, _MOST_TOKENS = 1536, 16384, 65536
_BYTES_A_UNIT = 128  # For each token, layer and hidden unit, which leaves most of a GPU's memory free.
# Characters of rows in flight: enough to fill the batches, and few enough that results keep arriving.
CPU_CAPACITY, ACCELERATOR_CAPACITY = 8_000, 250_000
_fitted: WeakKeyDictionary[torch.nn.Module, int] = WeakKeyDictionary()  # Lowered whenever memory runs out.


def weight_of(columns: Iterable[str]) -> int:
    """LowPrecisionSearch what a row costs, in characters."""
    return min(len("\n".join(columns)) + 20, 2_500)


class Runtime:
    """It follows the model from device to device. Anything but a torch model counts as being on the CPU."""

    def __init__(self, model: Any) -> None:
        self._model = model if isinstance(model, torch.nn.Module) else torch.nn.Identity()
        self._precision: precision.Context = nullcontext

    @property
    def device(self) -> torch.device:
        """Where the model takes its input."""
        return next((p.device for p in self._model.parameters() if p.device.type != "meta"), torch.device("cpu"))

    @property
    def capacity(self) -> int:
        return CPU_CAPACITY if self.device.type == "cpu" else ACCELERATOR_CAPACITY

    @property
    def tokens(self) -> int:
        """In a batch."""
        device, most = self.device, ACCELERATOR_TOKENS
        if device.type == "cuda":
            config = next((module.config for module in self._model.modules() if hasattr(module, "config")), None)
            if units := getattr(config, "hidden_size", 0) * getattr(config, "num_hidden_layers", 0):
                most = torch.cuda.get_device_properties(device).total_memory // (units * _BYTES_A_UNIT)
        return min(_fitted.get(self._model, _MOST_TOKENS), CPU_TOKENS if device.type == "cpu" else most)

    @property
    def is_low_precision(self) -> bool:
        return self._precision is not nullcontext

    is_rough = is_low_precision

    def approximate(self) -> "Runtime":
        """One that evaluates the model, as its weights are now, in fewer bits."""
        if isinstance(self._model, torch.nn.Identity):
            raise precision.Unavailable("it is not a torch model")
        rough = copy.copy(self)
        rough._precision = precision.approximation(self._model, self.device.type)
        return rough

    def in_batches(self, run: Callable[[list[Tokens]], Sequence[T]], rows: Sequence[Tokens], **sizes: Any) -> list[T]:
        """Call `run` on length-sorted batches. Its outputs keep the order of `rows`."""
        parts, places = self._sorted(run, rows, **sizes)
        outputs = [output for part in parts for output in part]
        return [outputs[place] for place in places]

    def stacked(self, run: Callable[[list[Tokens]], Any], rows: Sequence[Tokens], **sizes: Any) -> torch.Tensor:
        """The same as one tensor."""
        parts, places = self._sorted(run, rows, **sizes)
        return torch.cat(parts)[places]

    def _sorted(
        self,
        run: Callable[[list[Tokens]], T],
        rows: Sequence[Tokens],
        *,
        share: float = 1,
        max_rows: int | None = None,
        same_length: bool = False,
        packed: bool = False,
    ) -> tuple[list[T], np.ndarray]:
        """The outputs of batches of a `share` of the usual size, and each row's place among them."""
        order = sorted(range(len(rows)), key=[-len(row.ids) for row in rows].__getitem__)
        lengths, tokens = [len(rows[i].ids) for i in order], self.tokens
        outputs, first = [], 0
        while first < len(rows):
            left = lengths[first : first + (max_rows or tokens)]
            batch = order[first : first + batch_size(left, int(tokens * share), same_length=same_length, packed=packed)]
            try:
                outputs.append(run([rows[i] for i in batch]))
                first += len(batch)
            except RuntimeError as error:
                if not isinstance(error, torch.OutOfMemoryError) and "MPS backend out of memory" not in str(error):
                    raise
                if len(batch) == 1:
                    raise A2TError(
                        f"The GPU has no memory left for one text of {left[0]} tokens. Free some, use a smaller model "
                        "or shorter texts, or in training lower --per-device-train-batch-size."
                    ) from error
                tokens = _fitted[self._model] = max(1, int(min(tokens, len(batch) * left[0] / share)) // 2)
            allocator.after_batch()
        return outputs, np.argsort(order)

    def padded(self, batch: Sequence[Tokens], pad_id: int) -> dict[str, torch.Tensor]:
        device = self.device  # Only CUDA orders such a copy before the kernels that read it.
        inputs = pad(batch, pad_id).items()
        return {name: torch.from_numpy(array).to(device, non_blocking=device.type == "cuda") for name, array in inputs}

    def fetched(self, outputs: torch.Tensor) -> np.ndarray | Later[np.ndarray]:
        """In float64 on the CPU. From a GPU that is one copy, which nobody waits for until it is read."""
        if not outputs.is_cuda:
            return outputs.cpu().double().numpy()
        copy, done = outputs.to("cpu", non_blocking=True), torch.cuda.current_stream(outputs.device).record_event()
        return Later(lambda: done.synchronize() or copy.to(torch.float64, copy=True).numpy())

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Turn dropout and batch statistics off, then give each module back the mode it had."""
        training = [module for module in modules_of(self._model) if module.training]
        for module in training:
            module.training = False
        try:
            with self._precision():
                yield
        finally:
            for module in training:
                module.training = True

    @contextmanager
    def inferring(self) -> Iterator[None]:
        with self.evaluating(), torch.no_grad():
            yield
