"""Where and how a model runs: its device, its batches and its precision."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypedDict, TypeVar

import numpy as np
import torch
from typing_extensions import Unpack

from textattack_a2t.engine.runtime import memory, precision
from textattack_a2t.engine.runtime.batching import Tokens, batch_size, pad
from textattack_a2t.engine.runtime.modules import modules_of
from textattack_a2t.engine.runtime.transfers import download, upload
from textattack_a2t.engine.scheduler import Later
from textattack_a2t.errors import A2TError

Item = TypeVar("Item")
Output = TypeVar("Output")

# Tokens in a batch. A CPU is fastest while a batch's activations fit its cache. A GPU needs far more to be kept busy.
CPU_TOKENS = 1536
ACCELERATOR_TOKENS = 16384
_BYTES_A_UNIT = 128  # For each token, layer and hidden unit. This leaves most of a GPU's memory free.

# Characters of the rows under attack at once: enough to fill the batches, and few enough that results keep arriving.
CPU_CAPACITY = 8_000
ACCELERATOR_CAPACITY = 250_000


class BatchOptions(TypedDict, total=False):
    """How `Runtime` groups rows into batches."""

    fraction: float  # Of the usual number of tokens, for a pass that needs more memory.
    max_rows: int | None
    same_length: bool  # Only equally long rows go together, for a model that cannot be padded.
    packed: bool  # The batch is not padded, so only its real tokens count.
    length: Callable[[Any], int]  # Gives a row's number of tokens, for rows that are not `Tokens`.


def weight_of(columns: Iterable[str]) -> int:
    """Return how much of the scheduler's capacity a row takes up, in characters."""
    return min(len("\n".join(columns)) + 20, 2_500)


class Runtime:
    """Runs a model in batches, on whichever device it is at the time.

    Anything but a torch model counts as being on the CPU.
    """

    def __init__(self, model: object) -> None:
        self._model = model if isinstance(model, torch.nn.Module) else torch.nn.Identity()
        self._precision: precision.Precision = nullcontext

    @property
    def device(self) -> torch.device:
        """The device on which the model takes its input."""
        devices = (parameter.device for parameter in self._model.parameters())
        return next((device for device in devices if device.type != "meta"), torch.device("cpu"))

    @property
    def capacity(self) -> int:
        """The total `weight_of` the rows that should be under attack at once."""
        return CPU_CAPACITY if self.device.type == "cpu" else ACCELERATOR_CAPACITY

    @property
    def tokens(self) -> int:
        """The most tokens in one batch. It is lower for a while after memory has run out."""
        return min(self._usual_tokens(), memory.limit_of(self._model).tokens)

    @property
    def is_low_precision(self) -> bool:
        """Whether this runtime came from `approximate`."""
        return self._precision is not nullcontext

    def approximate(self) -> "Runtime":
        """Return a runtime that evaluates the model, as its weights are now, in low precision."""
        if isinstance(self._model, torch.nn.Identity):
            raise precision.Unavailable("it is not a torch model")
        runtime = copy.copy(self)
        runtime._precision = precision.approximation(self._model, self.device.type)
        return runtime

    def in_batches(
        self, run: Callable[[list[Item]], Sequence[Output]], rows: Sequence[Item], **options: Unpack[BatchOptions]
    ) -> list[Output]:
        """Call `run` on batches of similar length, and return its outputs in the order of `rows`."""
        batches, positions = self._run_sorted(run, rows, **options)
        outputs = [output for batch in batches for output in batch]
        return [outputs[position] for position in positions]

    def stacked(
        self, run: Callable[[list[Item]], torch.Tensor], rows: Sequence[Item], **options: Unpack[BatchOptions]
    ) -> torch.Tensor:
        """Like `in_batches`, but join the outputs into one tensor, [rows, ...], without waiting for the device."""
        batches, positions = self._run_sorted(run, rows, **options)
        outputs = torch.cat(batches)
        return outputs[upload(positions, outputs.device)]

    def padded(self, batch: Sequence[Tokens], pad_id: int) -> dict[str, torch.Tensor]:
        """Return a transformers model's inputs, each [rows, longest row], on the model's device."""
        device = self.device
        return {name: upload(array, device) for name, array in pad(batch, pad_id).items()}

    def fetched(self, outputs: torch.Tensor) -> np.ndarray | Later[np.ndarray]:
        """Return a tensor as a float64 array. From a GPU it comes as a `Later`, so that the host need not wait."""
        return download(outputs)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Turn dropout and batch statistics off and use this runtime's precision, then restore each module's mode."""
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
        """Like `evaluating`, and record no gradients."""
        with self.evaluating(), torch.no_grad():
            yield

    def _usual_tokens(self) -> int:
        """Return the tokens in a batch that suit the device, and on CUDA its memory and the model's size."""
        device = self.device
        if device.type == "cpu":
            return CPU_TOKENS
        config = next((module.config for module in self._model.modules() if hasattr(module, "config")), None)
        units = getattr(config, "hidden_size", 0) * getattr(config, "num_hidden_layers", 0)
        if device.type != "cuda" or not units:
            return ACCELERATOR_TOKENS
        return torch.cuda.get_device_properties(device).total_memory // (units * _BYTES_A_UNIT)

    def _run_sorted(
        self,
        run: Callable[[list[Item]], Output],
        rows: Sequence[Item],
        *,
        fraction: float = 1,
        max_rows: int | None = None,
        same_length: bool = False,
        packed: bool = False,
        length: Callable[[Any], int] = lambda row: len(row.ids),
    ) -> tuple[list[Output], np.ndarray]:
        """Run the rows in batches, longest first. Return each batch's output, and each row's position in that order.

        A batch that runs out of memory is tried again at half the size.
        """
        negative_lengths = [-length(row) for row in rows]
        order = sorted(range(len(rows)), key=negative_lengths.__getitem__)
        lengths = [-negative_lengths[number] for number in order]
        usual = self._usual_tokens()
        limit = memory.limit_of(self._model)
        outputs = []
        first = 0
        while first < len(rows):
            tokens = min(usual, limit.tokens)
            upcoming = lengths[first : first + (max_rows or tokens)]
            size = batch_size(upcoming, int(tokens * fraction), same_length=same_length, packed=packed)
            try:
                outputs.append(run([rows[number] for number in order[first : first + size]]))
            except RuntimeError as error:
                if not memory.ran_out(error):
                    raise
                if size == 1:
                    raise A2TError(
                        f"The GPU has no memory left for one text of {upcoming[0]} tokens. Free some, use a smaller "
                        "model or shorter texts, or in training lower --per-device-train-batch-size."
                    ) from error
                limit.record_failure(int(min(tokens, size * upcoming[0] / fraction)))
            else:
                limit.record_success()
                first += size
            memory.trim_heap_now_and_then()
        return outputs, np.argsort(order)
