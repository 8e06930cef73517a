"""A quick walk over a model's modules."""

import torch


def modules_of(model: torch.nn.Module) -> list[torch.nn.Module]:
    """Return the model and every module in it.

    torch's own walk builds a name for each one, which takes longer than a small batch does on a GPU.
    """
    found = [model]
    for module in found:
        if module._modules:
            found += [inner for inner in module._modules.values() if inner is not None]
    return found
