"""The processes of a training run under `accelerate launch` or `torchrun`. Alone, every method here is trivial."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import torch
from textattack.shared import logger
from torch import distributed

from textattack_a2t.bridge.processes import Processes
from textattack_a2t.errors import A2TError

T = TypeVar("T")

_SHARDING = {"FSDP": "FSDP", "DEEPSPEED": "DeepSpeed", "MEGATRON_LM": "Megatron-LM"}


class Workers:
    """Shares rows among the processes in a fixed way, and keeps their weights the same.

    Gradients are summed here, and not by DistributedDataParallel. That allows neither the online mode's three passes,
    nor a pass that avoids `forward`, nor a process that has no rows in an epoch's last step.
    """

    def __init__(self, processes: Processes) -> None:
        self.processes = processes
        self.rank = processes.rank
        self.size = processes.size
        self.is_main = processes.is_main
        self.device = processes.device

    @classmethod
    def join(cls) -> "Workers":
        """Meet the other processes, if there are any. A launch that would shard the model is refused."""
        for variable, name in _SHARDING.items():
            if os.environ.get(f"ACCELERATE_USE_{variable}", "").lower() in ("true", "1"):
                raise A2TError(
                    f"`accelerate launch` is set up for {name}, and each process needs the whole model. "
                    "Launch with --multi_gpu, and save memory with --lora-rank or --gradient-checkpointing."
                )
        return cls(Processes.join())

    def warn_if_alone(self) -> None:
        """Warn if accelerate was asked for several processes and started one. It then sets both these variables."""
        if self.size == 1 and {"ACCELERATE_USE_CPU", "MASTER_PORT"} <= os.environ.keys():
            logger.warning("`accelerate launch` has started only one process. For more, give it --multi_gpu.")

    def on_main(self, work: Callable[[], T]) -> T:
        """Call `work` in the main process alone. Every process gets its result, or its `A2TError`."""
        return self.processes.on_main(work)

    def share(self, items: Sequence[T]) -> Sequence[T]:
        """Return this process's items, when they are dealt out in turn."""
        return items[self.rank :: self.size]

    def gather(self, own: list[T]) -> list[T]:
        """Return all the processes' items, in the order that they had before `share`."""
        parts = self.processes.meet(own)
        return [part[turn] for turn in range(max(map(len, parts))) for part in parts if turn < len(part)]

    def total(self, values: Sequence[float]) -> list[float]:
        """Return each value summed over the processes."""
        if self.size == 1:
            return list(values)
        from accelerate.utils import reduce  # Every command imports this module, and accelerate is slow to load.

        return reduce(torch.tensor(values, dtype=torch.float64, device=self.device), "sum").tolist()

    def copy_from_main(self, model: torch.nn.Module) -> None:
        """Give every process the main one's weights."""
        if self.size > 1:
            for tensor in model.state_dict().values():
                distributed.broadcast(tensor, 0)

    def sum_gradients(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        """Give every process the sum of all their gradients. A parameter that none has used keeps none."""
        if self.size == 1:
            return
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        users = self.total([parameter.grad is not None for parameter in trained])
        pending = []
        for parameter, used in zip(trained, users, strict=True):
            if used:
                parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.contiguous()
                pending.append(distributed.all_reduce(parameter.grad, async_op=True))
        for work in pending:
            work.wait()
