"""A pretend accelerator, to find on a CPU the faults that only a GPU would show.

Its tensors hold ordinary numbers, but name another device. As on a real one, they cannot meet a CPU tensor or
become a numpy array. It also refuses what Apple's GPUs do: doubles, and pooling to a size that does not
divide. It says nothing of speed, memory or a GPU's own kernels.

PyTorch cannot drop a backend once it has one, so the commands run in a process of their own.
"""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from types import SimpleNamespace

import torch
from torch.utils import _pytree as pytree
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "pretend"
aten = torch.ops.aten
_TAKE_CPU_TENSORS = (
    aten.copy_,
    aten.index,
    aten.index_put,
    aten.index_put_,
    aten._index_put_impl_,
    aten._has_compatible_shallow_copy_type,
)
_FACTORIES = (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.arange.default,
    aten.arange.start,
    aten.arange.start_step,
    aten.linspace.default,
)
_POOLS = (aten._adaptive_avg_pool2d, aten.adaptive_avg_pool2d, aten._adaptive_avg_pool3d)


def on_pretend_device(*commands, prelude=""):
    """Runs `radline` with each list of arguments in turn. Starting takes seconds, so give them all at once.

    `prelude` is Python to run first, in place of monkeypatching.
    Each result has `status`, `out`, `err`, and `operations`: how many ran on the device.
    """
    done = subprocess.run(
        [sys.executable, "-P", __file__, prelude],
        input=json.dumps(commands, default=str),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [SimpleNamespace(**result) for result in json.loads(done.stdout.splitlines()[-1])]


class DeviceTensor(torch.Tensor):
    operations = 0
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise TypeError("The device has no doubles.")
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = cls._make_wrapper_subclass(cls, held.shape, device=f"{NAME}:0", **layout)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return _compute(operator, *args, **(kwargs or {}))

    # PyTorch's own versions of these reach for the memory, and a wrapper has none.
    def __repr__(self):
        return f"{self.held} on {NAME}"

    def __deepcopy__(self, memo):
        twin = DeviceTensor(self.held.clone())
        is_parameter = isinstance(self, torch.nn.Parameter)
        memo[id(self)] = torch.nn.Parameter(twin, self.requires_grad) if is_parameter else twin
        return memo[id(self)]

    def __reduce_ex__(self, protocol):
        return self.held.detach().__reduce_ex__(protocol)

    def data_ptr(self):
        return self.held.data_ptr()

    def untyped_storage(self):
        return self.held.untyped_storage()

    def tolist(self):
        return self.held.tolist()

    def new_tensor(self, values, dtype=None):
        return torch.tensor(values, dtype=dtype or self.dtype).to(self.device)


def _held(value):
    return value.held if isinstance(value, DeviceTensor) else value


def _check(operator, args, tensors):
    strays = [tensor for tensor in tensors if tensor.ndim and not isinstance(tensor, DeviceTensor)]
    if strays and operator.overloadpacket not in _TAKE_CPU_TENSORS:
        raise RuntimeError(f"{operator} was given a CPU tensor of shape {tuple(strays[0].shape)}.")
    if operator.overloadpacket in _POOLS:
        sides = zip(reversed(args[0].shape), reversed(args[1]), strict=False)
        if any(max(pair) % min(pair) for pair in sides):
            raise RuntimeError(f"The device cannot pool {tuple(args[0].shape)} to {args[1]}.")


def _compute(operator, *args, **kwargs):
    DeviceTensor.operations += 1
    leaves, structure = pytree.tree_flatten((args, kwargs))
    tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    _check(operator, args, tensors)
    target = next((leaf for leaf in leaves if isinstance(leaf, torch.device)), kwargs.get("device"))
    plain = ("cpu" if target and leaf is target else _held(leaf) for leaf in leaves)
    plain_args, plain_kwargs = pytree.tree_unflatten(plain, structure)
    output = operator(*plain_args, **plain_kwargs)
    if target and torch.device(target).type == "cpu":
        return output
    changed = {id(_held(tensor)): tensor for tensor in tensors} if operator._schema.is_mutable else {}

    def on_device(tensor):
        if id(tensor) in changed:
            return changed[id(tensor)]
        if not operator.is_view:
            return DeviceTensor(tensor)
        with torch.inference_mode(args[0].is_inference()):  # a view is of the same kind as its base
            return DeviceTensor(tensor)

    return pytree.tree_map_only(torch.Tensor, on_device, output)


def _make(operator, *args, **kwargs):
    return _compute(operator, *args, **kwargs | {"device": NAME})


def _copy(source, target, non_blocking=False):
    _held(target).copy_(_held(source))
    return target


def install():
    """Makes it the accelerator of this process, for as long as the result is kept."""
    _setup_privateuseone_for_python_backend(NAME)
    kernels = torch.library.Library("aten", "IMPL", "PrivateUse1")
    for factory in _FACTORIES:
        kernels.impl(factory, partial(_make, factory))
    kernels.impl("_copy_from", _copy)
    kernels.impl("convolution_overrideable", partial(_compute, aten.convolution.default))
    vars(getattr(torch, NAME)).update(
        manual_seed_all=lambda seed: None,
        _is_in_bad_fork=lambda: False,
        get_amp_supported_dtype=lambda: [torch.float16, torch.bfloat16],
    )
    torch.accelerator.empty_cache = lambda: None
    torch.__future__.set_swap_module_params_on_conversion(True)  # a parameter must change its class to move
    os.environ["ACCELERATE_TORCH_DEVICE"] = f"{NAME}:0"
    return kernels


def _run(arguments):
    from radline.cli.main import main

    DeviceTensor.operations = 0
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(list(map(str, arguments)))
    return {
        "status": status,
        "out": out.getvalue(),
        "err": err.getvalue(),
        "operations": DeviceTensor.operations,
    }


if __name__ == "__main__":
    _kernels = install()
    exec(sys.argv[1], {})
    print(json.dumps([_run(arguments) for arguments in json.load(sys.stdin)]))
