"""A model's parts. torch's own walks name each one, which takes longer than a small batch does on a GPU."""

import torch


def modules_of(model: torch.nn.Module) -> list[torch.nn.Module]:
    found = [model]
    for module in found:
        if module._modules:
            found += [inner for inner in module._modules.values() if inner is not None]
    return found
