"""A simulated CUDA device, on which the GPU's code paths run with a CPU build of torch.

    with simulated_gpu() as gpu:
        model.to("cuda")
        gpu.reset()
        ...
    assert gpu.waits.total() < 10, gpu.waits

Every tensor is really a CPU tensor, so values, autograd and optimizers are torch's own. The simulator remembers which
storages are "on the GPU", and makes those tensors behave as CUDA's do:

- `.device` says cuda:0. Mixing them with host tensors, or calling `.numpy()`, raises.
- `torch.autocast("cuda")` runs products in half precision and reductions in float32.
- A non-blocking download holds NaN until the host has waited for the device.

It counts kernel launches, the host's waits, and downloaded bytes. It knows nothing of time, memory, CUDA's rounding or
a second GPU. When the block ends, all tensors are plain CPU tensors again.
"""

import sys
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from weakref import WeakSet

import numpy as np
import textattack
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

CUDA = torch.device("cuda", 0)
NAME = "Simulated GPU"


def names(text):
    return frozenset(text.split())


# The host needs these calls' values, or their output's size, so it waits for the device.
_READING = names(
    "item tolist equal allclose nonzero argwhere unique masked_select bincount "
    "__bool__ __int__ __float__ __index__ __contains__ __format__ __repr__"
)
# These accept tensors from both sides.
_MIXING = names(
    "__set__ _has_compatible_shallow_copy_type copy_ view_as expand_as __getitem__ __setitem__ "
    "_pack_padded_sequence _pad_packed_sequence lstm gru"
)
_AUTOCAST_TO_HALF = names("linear matmul __matmul__ mm bmm addmm baddbmm einsum conv1d scaled_dot_product_attention")
_AUTOCAST_TO_FLOAT = names(
    "layer_norm softmax log_softmax logsumexp sum cumsum exp log pow __pow__ rsqrt norm "
    "cross_entropy nll_loss kl_div mse_loss binary_cross_entropy_with_logits"
)
_NOT_KERNELS = names("empty empty_like empty_strided new_empty _unsafe_view _local_scalar_dense lift_fresh")
_FROM_HOST_DATA = names("tensor as_tensor asarray new_tensor")


class Gpu:
    """What is on the simulated device, and what it has been asked to do since `reset`.

    Attributes:
        launches: Kernels and copies, by name.
        waits: The times that the host stood still for the device, by the file and line that caused it.
        downloaded: Bytes copied to the host.
        largest_tensor: If set, making a tensor of more bytes raises `torch.OutOfMemoryError`.
    """

    def __init__(self):
        self.largest_tensor = None
        self.is_computing = False  # Whether the call in progress makes its tensors on the device.
        self._storages = WeakSet()
        self._downloads = []
        self.reset()

    def reset(self):
        self.launches = Counter()
        self.waits = Counter()
        self.downloaded = 0

    def holds(self, tensor):
        return _storage_of(tensor) in self._storages

    def adopt(self, tensor):
        self._storages.add(_storage_of(tensor))
        return tensor

    def wait(self, *_):
        """Count a wait, and finish the downloads that were started."""
        self.waits[_caller()] += 1
        for destination, values in self._downloads:
            with torch._C.DisableTorchFunction(), self.computing(False):
                destination.copy_(values)
        self._downloads.clear()

    @contextmanager
    def computing(self, on_device):
        before = self.is_computing
        self.is_computing = on_device
        try:
            yield
        finally:
            self.is_computing = before

    def transfer(self, tensor, *, to_device, dtype=None, non_blocking=False):
        """Copy a tensor to the other side."""
        with self.computing(False):
            copy = tensor.to(dtype or tensor.dtype, copy=True)
        if isinstance(tensor, torch.nn.Parameter) and to_device:  # Loading a model is set-up, and is not counted.
            return self.adopt(copy)
        self.launches["transfer"] += 1
        if not non_blocking:
            self.wait()
        if to_device:
            return self.adopt(copy)
        self.downloaded += copy.nbytes
        if non_blocking and copy.is_floating_point() and not copy.requires_grad:
            self._downloads.append((copy, copy.clone()))
            copy.fill_(torch.nan)
        return copy


class _PythonCalls(TorchFunctionMode):
    """Decides, for each call of torch's Python interface, which side it runs on."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = getattr(func, "__name__", "")
        if name == "__get__":
            return self._attribute(func, args[0])
        if name in ("device", "_parse_to"):
            return func(*args, **kwargs)
        if name in ("to", "cuda", "cpu", "type_as"):
            return self._move(name, args[0], args[1:], kwargs)
        if name == "pin_memory":
            return args[0].clone()
        kwargs.pop("pin_memory", None)

        tensors = list(_tensors_in([*args, *kwargs.values()]))
        on_device = any(map(self.gpu.holds, tensors))
        if kwargs.get("device") is not None and str(kwargs["device"]) != "meta":
            on_device = _is_cuda(kwargs["device"])
            kwargs["device"] = "cpu"
        elif on_device:
            self._apply_cudas_rules(name, args, kwargs, tensors)
        if on_device and name in _FROM_HOST_DATA:
            made = func(*args, **kwargs)
            return made if self.gpu.holds(made) else self.gpu.transfer(made, to_device=True)
        if on_device and name == "numpy":  # With force=True.
            return self.gpu.transfer(args[0].detach(), to_device=False).numpy()
        if on_device and name == "__deepcopy__":
            return self.gpu.adopt(func(*args, **kwargs))
        with self.gpu.computing(on_device):
            if on_device and torch.is_autocast_enabled("cuda"):
                args, kwargs = _autocast(name, args, kwargs)
            return func(*args, **kwargs)

    def _attribute(self, getter, tensor):
        attribute = getattr(getter.__self__, "__name__", "")
        answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
        if attribute in answers and self.gpu.holds(tensor):
            return answers[attribute]
        return getter(tensor)

    def _move(self, name, tensor, args, kwargs):
        """`Tensor.to`, and the methods that are short for it."""
        copy = kwargs.pop("copy", False)
        non_blocking = kwargs.get("non_blocking", False)
        is_on_device = self.gpu.holds(tensor)
        if name in ("cuda", "cpu"):
            to_device, dtype = name == "cuda", None
        elif args and torch.is_tensor(args[0]):
            to_device, dtype = self.gpu.holds(args[0]), args[0].dtype
        else:
            args = [CUDA if type(arg) is int else arg for arg in args]
            device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
            if device == torch.device("meta"):
                return tensor.to(*args, **kwargs)
            to_device = is_on_device if device is None else _is_cuda(device)
        if to_device != is_on_device:
            return self.gpu.transfer(tensor, to_device=to_device, dtype=dtype, non_blocking=non_blocking)
        with self.gpu.computing(to_device):
            return tensor.to(dtype or tensor.dtype, copy=copy)

    def _apply_cudas_rules(self, name, args, kwargs, tensors):
        """Raise where CUDA would, and wait where it would, for a call that has a tensor on the device."""
        on_host = [tensor for tensor in tensors if not self.gpu.holds(tensor) and tensor.dim()]
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if on_host and name not in _MIXING:
            raise RuntimeError(f"Expected all tensors to be on the same device in {name}, but found cuda:0 and cpu")
        if name in _READING or (name == "copy_" and on_host and not kwargs.get("non_blocking")):
            self.gpu.wait()
        if name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else [args[1]]
            if not self.gpu.holds(args[0]) and any(index.dim() for index in _tensors_in(indices)):
                raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
            for _ in filter(self._index_blocks, indices):
                self.gpu.wait()

    def _index_blocks(self, index):
        """An index on the host must be uploaded, and a mask or a single number on the device must be read."""
        if not torch.is_tensor(index):
            return isinstance(index, list | range | np.ndarray)
        if self.gpu.holds(index):
            return index.dtype == torch.bool or index.dim() == 0
        return index.dim() > 0


class _Kernels(TorchDispatchMode):
    """Counts the operators that a call on the device runs, its backward pass included, and adopts their outputs."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            result = func(*args, **(kwargs or {}))
            if self.gpu.is_computing:
                self._launched(func, args, list(_tensors_in([result])))
        return result

    def _launched(self, func, args, outputs):
        name = func.overloadpacket.__name__
        if func.namespace in ("onednn", "mkldnn", "quantized") or "mkldnn" in name:
            raise NotImplementedError(f"{func} has no CUDA kernel")
        inputs = {_storage_of(tensor) for tensor in _tensors_in(args)}
        new = [output for output in outputs if _storage_of(output) not in inputs]
        if name not in _NOT_KERNELS and (new or func._schema.is_mutable):
            self.gpu.launches[name] += 1
        for output in new:
            if self.gpu.largest_tensor is not None and output.nbytes > self.gpu.largest_tensor:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            self.gpu.adopt(output)


@contextmanager
def simulated_gpu():
    """Within this block there is one CUDA device, and it is TextAttack's. Yields its `Gpu`."""
    import torch._dynamo  # It looks for devices when it is imported, and must find none.

    gpu = Gpu()
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **_cuda_functions(gpu)))
        stack.enter_context(patch.object(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False))
        stack.enter_context(patch.object(torch.accelerator, "current_accelerator", lambda *_, **__: CUDA))
        stack.enter_context(patch.object(torch.accelerator, "current_stream", torch.cuda.current_stream))
        for module in (textattack.shared.utils, textattack.shared.utils.misc):
            stack.enter_context(patch.object(module, "device", CUDA))
        _forget_devices()
        stack.callback(_forget_devices)
        with _Kernels(gpu), _PythonCalls(gpu):
            yield gpu


def _cuda_functions(gpu):
    """Return stand-ins for the functions of `torch.cuda` that we and our libraries call."""
    event = SimpleNamespace(synchronize=gpu.wait)
    answers = {
        "is_available": True,
        "is_initialized": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "device": nullcontext(),
        "get_device_name": NAME,
        "get_device_capability": (8, 0),
        "get_device_properties": SimpleNamespace(name=NAME, total_memory=40 * 2**30, major=8, minor=0),
        "current_stream": SimpleNamespace(record_event=lambda: event, synchronize=gpu.wait, is_capturing=bool),
        "get_rng_state": torch.zeros(16, dtype=torch.uint8),
        "get_rng_state_all": [],
        **dict.fromkeys(names("memory_allocated max_memory_allocated memory_reserved"), 0),
        **dict.fromkeys(names("init _lazy_init set_device empty_cache manual_seed manual_seed_all")),
        **dict.fromkeys(names("set_rng_state set_rng_state_all")),
    }
    return {"synchronize": gpu.wait, **{name: _returning(answer) for name, answer in answers.items()}}


def _returning(answer):
    return lambda *_, **__: answer


def _forget_devices():
    """accelerate keeps the first device that it finds for the rest of the process."""
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(reset_partial_state=True)


def _autocast(name, args, kwargs):
    """Return a call's arguments in the type that CUDA's autocast gives them."""
    if name not in _AUTOCAST_TO_HALF and name not in _AUTOCAST_TO_FLOAT:
        return args, kwargs
    dtype = torch.get_autocast_dtype("cuda") if name in _AUTOCAST_TO_HALF else torch.float32

    def cast(value):
        if type(value) in (list, tuple):
            return type(value)(map(cast, value))
        if torch.is_tensor(value) and value.dtype in (torch.float32, torch.float16, torch.bfloat16):
            return value.to(dtype)
        return value

    return cast(args), {key: cast(value) for key, value in kwargs.items()}


def _storage_of(tensor):
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):  # Under vmap, which builds decoders' masks.
        tensor = torch._C._functorch.get_unwrapped(tensor)
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage()


def _tensors_in(values):
    for value in values:
        if torch.is_tensor(value):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors_in(value)


def _is_cuda(device):
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _caller():
    """Return the file and line of the innermost caller that is neither in torch nor here."""
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ or frame.f_globals.get("__name__", "").split(".")[0] == "torch":
        frame = frame.f_back
    path = Path(frame.f_code.co_filename)
    return f"{path.parent.name}/{path.name}:{frame.f_lineno}"
