"""Sees results leave PyTorch: by item, tolist, numpy, printing and saving, and as new weights."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from gpu_harness.patching import Patches
from gpu_harness.torch.log import Kind
from gpu_harness.torch.place import OPTIMIZER, Place
from gpu_harness.torch.shadows import Shadows, Value, is_inexact
from gpu_harness.torch.sketch import sketch_of, to_list

_MOST_NUMBERS = 16
_MOST_ITEMS = 64

Items = dict[float, tuple[float, Value]]


def watch(patches: Patches, leaves: Callable[[str, Any], None]) -> None:
    """Has `leaves(how, tensor)` called. item() passes the dispatcher, and needs none of this."""

    inside = threading.local()

    def method(how: str, call: Any, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
        if hasattr(inside, how):  # a function mode, such as a default device's, calls it again
            return call(tensor, *args, **kwargs)
        setattr(inside, how, True)
        try:
            result = call(tensor, *args, **kwargs)
        finally:
            delattr(inside, how)
        leaves(how, tensor)
        return result

    def save_all(call: Any, tensors: Any, *args: Any, **kwargs: Any) -> Any:
        for tensor in tensors.values():
            leaves("save", tensor)
        return call(tensors, *args, **kwargs)

    def probe(call: Any, path: str, tensor: Any) -> None:
        leaves("save", tensor)
        call(path, tensor)

    def stepped(optimizer: Any, *_: Any) -> None:
        for group in optimizer.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    leaves("step", weight)

    ways = {"tolist": "tolist", "numpy": "numpy", "__repr__": "print", "__reduce_ex__": "save"}
    for name, how in (ways | {"data_ptr": "pointer", "__dlpack__": "pointer"}).items():
        patches.wrap(torch.Tensor, name, functools.partial(method, how))
    for name in ("save", "save_file"):
        saving = functools.partial(patches.wrap, name=name, around=save_all)
        patches.after_import("safetensors.torch", saving)
    patches.after_import("harness_probe", lambda module: patches.wrap(module, "_write_npy", probe))
    patches.callback(register_optimizer_step_post_hook(stepped).remove)


def log_result(shadows: Shadows, how: str, tensor: Any, place: Place, items: Items) -> None:
    if how in ("numpy", "pointer"):
        shadows.expose(tensor)
    if how == "pointer" or (how == "item" and place.phase == OPTIMIZER and _is_a_count(tensor)):
        return
    shadow = shadows.of(tensor)
    value = shadows.value(tensor, shadow, place)
    if not value.number:
        return
    if how == "step" and shadow.writes[-1].value == value:
        shadows.log.result(value.number, how, place, math.nan, ())
        return
    twin = shadows.twin_if_any(tensor, shadow)
    sketch = sketch_of(tensor, twin, shadows.with_rows, masks=False)
    number = shadows.log.value(Kind.COPY, how, "", place, [value.number], tensor, sketch)
    largest, numbers = 0.0, []
    if twin is not None and is_inexact(tensor):
        largest = (tensor.to(twin.dtype) - twin).abs().nan_to_num(0, 0, 0).amax().item()
        if tensor.numel() <= _MOST_NUMBERS and how != "save" and not tensor.is_complex():
            numbers = to_list(tensor.reshape(-1).double())
        if how == "item" and numbers and _is_no_literal(numbers[0]):
            if len(items) >= _MOST_ITEMS:
                del items[next(iter(items))]
            items[numbers[0]] = (twin.item(), Value(number, value.error))
    elif how == "item" and not tensor.is_complex():
        numbers = [float(tensor.item())]
    shadows.log.result(number, how, place, largest, numbers)


def _is_a_count(tensor: Any) -> bool:
    """Such as an optimizer's of its steps, and unlike what a line search reads."""
    return bool(tensor.is_complex() or tensor.item() % 1 == 0)


def _is_no_literal(number: float) -> bool:
    """Whether meeting it again as a constant is more than chance."""
    return math.isfinite(number) and number % 1 != 0 and math.frexp(number)[0] * 32 % 1 != 0
