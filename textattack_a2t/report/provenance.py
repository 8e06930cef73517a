"""The facts of how a result was made: the command, the packages and the device."""

import platform
from importlib import metadata
from typing import Any

import torch
from textattack.shared import utils

from textattack_a2t import __version__
from textattack_a2t.options.invocation import command_line

_PACKAGES = ("textattack", "torch", "transformers", "sentence-transformers", "numpy", "scipy")


def versions() -> dict[str, str]:
    """Return the versions of Python, this package and the packages that results depend on."""
    packages = {name: metadata.version(name) for name in _PACKAGES}
    return {"textattack-a2t": __version__, "python": platform.python_version(), **packages}


def device_name() -> str:
    """Return the name of TextAttack's GPU, or its CPU and the number of threads."""
    device = torch.device(utils.device)
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{device}, {torch.get_num_threads()} threads"


def provenance() -> dict[str, Any]:
    """Return the command, packages and device, as every summary.json records them."""
    return {"command": command_line(), "packages": versions(), "device": device_name()}
