"""The processes of a run under `accelerate launch` or `torchrun`. Alone, every method here is trivial."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from textattack.shared import logger, utils
from torch import distributed

from textattack_a2t.errors import A2TError

T = TypeVar("T")

_PATIENCE = timedelta(hours=2)  # Processes wait for each other through a whole evaluation, or round of attacks.
_SHARDING = {"FSDP": "FSDP", "DEEPSPEED": "DeepSpeed", "MEGATRON_LM": "Megatron-LM"}


class Workers:
    """Gradients are summed by hand, and not by DistributedDataParallel, which allows neither the online mode's three
    passes, nor a pass that avoids `forward`, nor a process that has no rows in an epoch's last step."""

    def __init__(self) -> None:
        for variable, name in _SHARDING.items():
            if os.environ.get(f"ACCELERATE_USE_{variable}", "").lower() in ("true", "1"):
                raise A2TError(
                    f"`accelerate launch` is set up for {name}, and each process needs the whole model. "
                    "Launch with --multi_gpu, and save memory with --lora-rank or --gradient-checkpointing."
                )
        state = PartialState(cpu=torch.device(utils.device).type == "cpu", timeout=_PATIENCE)
        self.rank, self.size, self.is_main = state.process_index, state.num_processes, state.is_main_process
        self.device = state.device if self.size > 1 else torch.device(utils.device)

    def warn_if_alone(self) -> None:
        """Asked for several processes, accelerate's launcher of one sets both variables and says nothing."""
        if self.size == 1 and {"ACCELERATE_USE_CPU", "MASTER_PORT"} <= os.environ.keys():
            logger.warning("`accelerate launch` has started only one process. For more, give it --multi_gpu.")

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def gather(self, shares: list[T]) -> list[T]:
        """Undoes `share`."""
        if self.size == 1:
            return shares
        parts: list[Any] = [None] * self.size
        distributed.all_gather_object(parts, shares)
        return [part[turn] for turn in range(max(map(len, parts))) for part in parts if turn < len(part)]

    def on_main(self, work: Callable[[], T]) -> T:
        """Only the main process touches the output folder. Every process gets its result, or its error."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None]
        if self.is_main:
            try:
                outcome = [work()]
            except A2TError as error:
                outcome = [error]
        distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], A2TError):
            raise outcome[0]
        return outcome[0]

    def total(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        summed = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(summed)
        return summed.tolist()

    def copy_from_main(self, model: torch.nn.Module) -> None:
        for tensor in model.state_dict().values() if self.size > 1 else ():
            distributed.broadcast(tensor, 0)

    def sum_gradients(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        if self.size == 1:
            return
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        pending = []
        for parameter, used in zip(trained, self.total([p.grad is not None for p in trained]), strict=True):
            if used:
                parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.contiguous()
                pending.append(distributed.all_reduce(parameter.grad, async_op=True))
        for work in pending:
            work.wait()
