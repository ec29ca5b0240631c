"""The fused attention kernels, with results in the layouts that they have on a GPU."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from gpu_harness.torch.emulation import generators
from gpu_harness.torch.emulation.kernels.attention_choice import CUDNN, EFFICIENT, FLASH
from gpu_harness.torch.emulation.kernels.table import KERNELS, Gpu, kernel
from gpu_harness.torch.emulation.library import Outcome


def _like(q: Tensor, width: int) -> Tensor:
    order = [*sorted(range(3), key=lambda axis: -q.stride(axis)), 3]
    return torch.empty_permuted((*q.shape[:3], width), order, dtype=q.dtype)


def _heads_inside(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    return torch.empty_permuted(shape, (0, 2, 1, 3), dtype=dtype)


def _philox(dropout_p: float, advance: int) -> Tensor:
    """The seed and the offset from which a kernel draws."""
    if not dropout_p:
        return torch.zeros(2, dtype=torch.int64)
    generator = generators.of(None)
    state = [generator.initial_seed(), generator.get_offset()]
    generator.set_offset(state[1] + advance + -advance % 4)
    return torch.tensor(state, dtype=torch.uint64).view(torch.int64)


@dataclass
class _Attention:
    gpu: Gpu
    backend: int
    q: Tensor
    k: Tensor
    v: Tensor
    bias: Tensor | None
    dropout_p: float
    causal: bool
    scale: float | None

    def run(
        self, op: str, out: Tensor, log_sums: Tensor, philox: Sequence[Any], *more: Tensor | None
    ) -> None:
        rows = self.q.shape[:3]
        bias = self.bias
        if bias is not None and bias.dtype != self.q.dtype:
            bias, self.gpu.outcome = bias.to(self.q.dtype), Outcome.APPROXIMATE
        bias = None if bias is None else bias.expand(*rows, self.k.shape[2])
        log_sums = log_sums.flatten(2)[..., : rows[2], None]
        scale = 1 / math.sqrt(self.q.shape[-1]) if self.scale is None else self.scale
        integers = [self.backend, self.causal, *map(int, philox)]
        tensors = (self.q, self.k, self.v, bias, out, log_sums, *more)
        self.gpu.run(op, tensors, integers, (scale, self.dropout_p))

    def backward(
        self,
        grad: Tensor,
        out: Tensor,
        log_sums: Tensor,
        philox: Sequence[Any],
        of_bias: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        sharing = self.q.shape[1] // self.k.shape[1]
        if sharing > 1:  # each head's part of a shared gradient is rounded before they are added
            k, v = (t.repeat_interleave(sharing, 1) for t in (self.k, self.v))
            of_q, *parts = replace(self, k=k, v=v).backward(grad, out, log_sums, philox, of_bias)
            return of_q, *(
                _like(t, t.shape[-1]).copy_(part.unflatten(1, (-1, sharing)).float().sum(2))
                for t, part in zip((self.k, self.v), parts, strict=True)
            )
        found = tuple(
            _heads_inside(t.shape, t.dtype) if self.backend == EFFICIENT else _like(t, t.shape[-1])
            for t in (self.q, self.k, self.v)
        )
        self.run("attention_backward", out, log_sums, philox, grad, *found, of_bias)
        return found


@kernel("_scaled_dot_product_flash_attention.default")
def flash(
    gpu: Gpu,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    _debug: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    out, log_sums = _like(q, v.shape[-1]), torch.empty(q.shape[:3], dtype=torch.float32)
    philox = _philox(dropout_p, q.shape[:2].numel() * 32)
    call = _Attention(gpu, FLASH, q, k, v, None, dropout_p, is_causal, scale)
    call.run("attention", out, log_sums, philox.tolist())
    unused = torch.zeros((), dtype=torch.int64)
    return out, log_sums, None, None, q.shape[2], k.shape[2], philox, unused, q.new_empty(0)


@kernel("_scaled_dot_product_flash_attention_backward.default")
def flash_backward(
    gpu: Gpu,
    grad: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    log_sums: Tensor,
    *rest: Any,
    scale: float | None = None,
) -> Any:
    dropout_p, is_causal, philox = rest[4:7]
    call = _Attention(gpu, FLASH, q, k, v, None, dropout_p, is_causal, scale)
    return call.backward(grad, out, log_sums, philox.tolist())


@kernel("_scaled_dot_product_efficient_attention.default")
def efficient(
    gpu: Gpu,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    keep_log_sums: bool,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    batch, heads, queries, _ = q.shape
    out = _heads_inside((batch, heads, queries, v.shape[-1]), q.dtype)
    log_sums = torch.full((batch, heads, queries + -queries % 32), math.inf, dtype=torch.float32)
    seed, offset = (x.clone() for x in _philox(dropout_p, batch * heads * queries * k.shape[2]))
    call = _Attention(gpu, EFFICIENT, q, k, v, bias, dropout_p, is_causal, scale)
    call.run("attention", out, log_sums, (seed, offset))
    return out, log_sums if keep_log_sums else log_sums.new_empty(batch, heads, 0), seed, offset


@kernel("_scaled_dot_product_efficient_attention_backward.default")
def efficient_backward(
    gpu: Gpu,
    grad: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    out: Tensor,
    log_sums: Tensor,
    seed: Tensor,
    offset: Tensor,
    dropout_p: float,
    wanted: Sequence[bool],
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    of_bias = q.new_zeros(*q.shape[:3], k.shape[2]) if bias is not None and wanted[3] else None
    call = _Attention(gpu, EFFICIENT, q, k, v, bias, dropout_p, is_causal, scale)
    return *call.backward(grad, out, log_sums, (seed, offset), of_bias), of_bias


@kernel("_scaled_dot_product_cudnn_attention.default")
def cudnn(
    gpu: Gpu,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    keep_log_sums: bool,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    _debug: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    out, log_sums = _like(q, v.shape[-1]), torch.empty((*q.shape[:3], 1), dtype=torch.float32)
    seed, offset = (x.clone() for x in _philox(dropout_p, q.shape[:3].numel() * k.shape[2]))
    call = _Attention(gpu, CUDNN, q, k, v, bias, dropout_p, is_causal, scale)
    call.run("attention", out, log_sums, (seed, offset))
    kept = log_sums if keep_log_sums else None
    return out, kept, None, None, q.shape[2], k.shape[2], seed, offset, None


@kernel("_scaled_dot_product_cudnn_attention_backward.default")
def cudnn_backward(
    gpu: Gpu,
    grad: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    log_sums: Tensor,
    seed: Tensor,
    offset: Tensor,
    bias: Tensor | None,
    *rest: Any,
    scale: float | None = None,
) -> Any:
    dropout_p, is_causal = rest[4:6]
    call = _Attention(gpu, CUDNN, q, k, v, bias, dropout_p, is_causal, scale)
    return call.backward(grad, out, log_sums, (seed, offset))


@kernel("_safe_softmax.default")
def safe_softmax(gpu: Gpu, scores: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    """The math backend's, in which a query that sees no key has weights of zero."""
    weights = KERNELS["_softmax.default"](gpu, scores.to(dtype or scores.dtype), dim, False)
    return weights.masked_fill_(scores.isneginf().all(dim, keepdim=True), 0)
