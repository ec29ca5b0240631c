"""Where the error jumps: how much of it the op made itself, from the inputs that it really had."""

from __future__ import annotations

import collections
import math
from typing import Any

import torch

from gpu_harness.torch.call import Call, mapped
from gpu_harness.torch.ops import tensors_in
from gpu_harness.torch.shadows import is_inexact, widened
from gpu_harness.torch.sketch import block_size

_JUMP, _LEAP = 4, 100
_MOST_LOOKS = {False: 1, True: 8}  # at one op in one place, for a jump and for a leap
_NUDGE = 1e-9

_looks: collections.Counter[Any] = collections.Counter()


def forget_looks() -> None:
    _looks.clear()


def unit_of(dtype: Any) -> float:
    return float(torch.finfo(dtype).eps / 2)


def is_worth_a_look(call: Call, real: Any, error: float, position: int | None) -> bool:
    before = max([unit_of(real.dtype), *(value.error for value in call.values(position))])
    if not error > _JUMP * before:
        return False
    key = (call.op.func, call.place, error > _LEAP * before)
    _looks[key] += 1
    return _looks[key] <= _MOST_LOOKS[key[2]]


def measure(call: Call, real: Any, output: int) -> tuple[float, float, float] | None:
    """The op's own relative error, how much it amplifies its inputs', and the terms of its sums."""
    if call.written or not call.op.is_smooth or _has_hidden_row(call):
        return None

    def run(convert: Any) -> Any:
        inputs = {
            name: mapped(argument, lambda t: convert(widened(t)) if is_inexact(t) else t)
            for name, argument in call.named.items()
        }
        result = call.in_fp64(inputs, gives_floats=True)
        return (result if isinstance(result, (tuple, list)) else (result,))[output]

    exact = run(lambda tensor: tensor)
    size = _norm(exact)
    if not 0 < size < math.inf:
        return None
    own_error = _norm(widened(real) - exact) / size
    sensitivity, terms, unit = 1.0, _terms(call, real), unit_of(real.dtype)
    if own_error > min(200 * unit, 8 * (unit + terms * 2**-24)):  # less is never asked about
        generator = torch.Generator(real.device)

        def nudged(tensor: Any) -> Any:
            if tensor.device != real.device:
                return tensor
            reach = _NUDGE * math.sqrt(3)
            return tensor * torch.empty_like(tensor).uniform_(
                1 - reach, 1 + reach, generator=generator
            )

        sensitivity = _norm(run(nudged) - exact) / size / _NUDGE
    return own_error, sensitivity, terms


def loses_digits(real: Any, twin: Any) -> bool:
    """Whether an element keeps no more than four good bits."""
    if real.is_complex():
        return False
    if real.numel() <= block_size(real):
        return bool(torch.sub(real, twin).abs_().mul_(16).gt_(twin.abs()).sum().item())
    step = max(block_size(real) // twin[0].numel(), 1)
    blocks = zip(*(t.split(step) if len(t) > 1 else [t[0]] for t in (real, twin)), strict=True)
    return any(loses_digits(*block) for block in blocks)


def _norm(tensor: Any) -> float:
    return float(torch.linalg.vector_norm(tensor).item())


def _terms(call: Call, real: Any) -> float:
    """At least as many as any one output adds up."""
    sizes = sorted((t.numel() for t in tensors_in(list(call.named.values()))), reverse=True) or [1]
    if call.op.is_product and len(sizes) > 1:
        return float(max(math.sqrt(sizes[0] * sizes[1] / real.numel()), sizes[0] / real.numel()))
    longest = max([1, *(max(t.shape, default=1) for t in tensors_in(list(call.named.values())))])
    pointwise = torch.Tag.pointwise in call.op.func.tags or call.op.copies
    return 1.0 if pointwise else float(max(sizes[0] / real.numel(), longest))


def _has_hidden_row(call: Call) -> bool:
    """Attention over no key at all is each kernel's own affair."""
    mask = call.named.get("attn_bias", call.named.get("attn_mask"))
    return mask is not None and mask.is_floating_point() and mask.amax(-1).amin().item() < -9e3
