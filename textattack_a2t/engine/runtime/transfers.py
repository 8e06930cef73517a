"""Copies between the host and a GPU that do not make the host wait."""

import numpy as np
import torch

from textattack_a2t.engine.scheduler import Later


def upload(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return an array as a tensor on a device. On the CPU the two share their memory."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":  # Only CUDA orders such a copy before the kernels that read it.
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def download(tensor: torch.Tensor) -> np.ndarray | Later[np.ndarray]:
    """Return a tensor as a float64 array. From CUDA the copy is only started, and the `Later` waits for it."""
    if not tensor.is_cuda:
        return tensor.cpu().double().numpy()
    on_host = tensor.to("cpu", non_blocking=True)
    copied = torch.cuda.current_stream(tensor.device).record_event()

    def wait() -> np.ndarray:
        copied.synchronize()
        return on_host.to(torch.float64, copy=True).numpy()  # A copy, which frees the pinned memory.

    return Later(wait)
