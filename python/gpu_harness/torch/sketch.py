"""A few numbers by which a tensor is known again, and from which it cannot be rebuilt.

Each row, along the last dimension, is projected on fixed pseudo-random vectors, and those
projections on others. A sample of the rows' own projections is kept too. It is chosen by value, so
that a row is picked again in a larger or a padded batch.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

MOST_ROWS = 64
_NARROWEST_ROW, _WIDEST_ROW, _FOLDED_ROW = 4, 1 << 18, 4096
_MASKING = -9e3  # attention masks go from -1e4 to minus infinity, and differ by type
_BLOCK_OF_A_THREAD, _BLOCK_OF_A_GPU = 1 << 17, 1 << 23

to_list = torch._C.TensorBase.tolist  # Tensor.tolist gets wrapped, to see results leave
_norm = torch.linalg.vector_norm
_tables: dict[tuple[Any, int], Any] = {}
_cuts: dict[tuple[Any, int, int], tuple[Any, Any]] = {}


class Sketch(NamedTuple):
    norm: float  # this and the next three are the twin's
    first: float
    second: float
    total: float
    real_first: float
    error: float  # the norm of real - twin
    rows: Sequence[float]
    overflowed: bool = False

    @property
    def relative_error(self) -> float:
        return self.error / self.norm if self.norm else math.inf if self.error else 0.0


def sketch_of(real: Any, twin: Any = None, rows: bool = True, masks: bool = True) -> Sketch:
    """With no twin, the tensor is exact. With `masks`, masked elements all count alike."""
    if real.is_complex():
        real = torch.view_as_real(real.resolve_conj())
        twin = None if twin is None else torch.view_as_real(twin.resolve_conj())
    if real.numel() == 1:
        value = float(real.item())
        exact = value if twin is None else twin.item()
        if math.isfinite(value) and math.isfinite(exact):
            return Sketch(abs(exact), exact, exact, exact, value, abs(value - exact), ())
    plain = _project(real, twin, rows)
    finite = math.isfinite(plain.norm + plain.error)
    if not real.is_floating_point() or (finite and (plain.norm < -_MASKING or not masks)):
        return plain
    exact = real.double() if twin is None else twin
    if finite and exact.amin().item() > _MASKING:
        return plain
    hidden = ~exact.isfinite()
    if masks:
        low = hidden | (exact <= _MASKING)
        if not low.all() and exact.masked_fill(low, 0).abs().amax().item() < -_MASKING / 10:
            hidden = low
    real = real.double()
    spoiled = ~real.isfinite() & exact.isfinite()
    overflowed = bool(spoiled.any())
    visible = bool((spoiled & ~hidden).any()) if overflowed else False
    clean = _project(real.masked_fill(hidden | spoiled, -1), exact.masked_fill(hidden, -1), rows)
    return clean._replace(error=math.inf if visible else clean.error, overflowed=overflowed)


def block_size(tensor: Any) -> int:
    """How many elements to work on at once. On a CPU, each thread's share stays in its cache."""
    return _BLOCK_OF_A_THREAD * int(torch.get_num_threads()) if tensor.is_cpu else _BLOCK_OF_A_GPU


def _project(real: Any, twin: Any, with_rows: bool) -> Sketch:
    count = real.numel()
    if count == 0:
        return Sketch(0, 0, 0, 0, 0, 0, ())
    width = next((size for size in reversed(real.shape) if size > 1), 1)
    exact, real = (real, None) if twin is None else (twin, real)
    if not _NARROWEST_ROW <= width <= _WIDEST_ROW:
        with_rows, width = False, min(count, _FOLDED_ROW)
        if count % width:
            exact, real = _padded(exact, width), _padded(real, width)
    exact = exact.reshape(-1, width)
    real = None if real is None else real.reshape(-1, width)
    device, height = exact.device, exact.shape[0]
    across, across_first = _vectors(device, 0, width)
    down, down_first = _vectors(device, 1, height)

    step = max(block_size(exact) // width, 1)
    if height <= step:
        projections, norm, slips, error = _project_block(real, exact, across, across_first)
    else:
        reals = [None] * height if real is None else real.split(step)
        blocks = zip(reals, exact.split(step), strict=False)
        parts = list(zip(*(_project_block(*b, across, across_first) for b in blocks), strict=True))
        projections, norm = torch.cat(parts[0], 1), _norm(torch.stack(parts[1]))
        if real is not None:
            slips, error = torch.cat(parts[2]), _norm(torch.stack(parts[3]))
    pieces = [torch.linalg.vecdot(projections, down), norm]
    if real is not None:
        pieces += [torch.dot(slips, down_first), error]
    head = len(pieces) + 2
    if with_rows:
        pieces.append(_sample(projections[0]))
    numbers = to_list(torch.hstack(pieces))
    first, second, total, size = numbers[:4]
    slip, distance = (0.0, 0.0) if real is None else numbers[4:6]
    return Sketch(size, first, second, total, first + slip, distance, numbers[head:])


def _project_block(real: Any, exact: Any, across: Any, across_first: Any) -> tuple[Any, ...]:
    exact = exact.double()
    projections, norm = torch.mm(across, exact.T), _length(exact)
    if real is None:
        return projections, norm, None, None
    difference = real.to(torch.float64, copy=True).sub_(exact)
    return projections, norm, torch.mv(difference, across_first), _length(difference)


def _length(block: Any) -> Any:
    if block.numel() < 4096 or not block.is_contiguous():
        return _norm(block)
    flat = block.view(-1)
    return torch.dot(flat, flat).sqrt_()  # several times faster on the CPU


def _padded(tensor: Any, width: int) -> Any:
    if tensor is None:
        return None
    return torch.constant_pad_nd(tensor.reshape(-1), (0, -tensor.numel() % width))


def _sample(rows: Any) -> Any:
    """The rows of the smallest rank. `rank_of_row` in plugins/common/oplog is the same rule."""
    if len(rows) <= MOST_ROWS:
        return rows
    ranks = rows.abs().log2_().mul_(1021).remainder_(1).nan_to_num_(2)
    return rows[ranks.topk(MOST_ROWS, largest=False, sorted=False).indices]


def _vectors(device: Any, which: int, length: int) -> tuple[Any, Any]:
    """Two vectors of mean 0 and variance 1, and one of ones; and the first alone."""
    cut = _cuts.get((device, which, length))
    if cut is None:
        table = _tables.get((device, which))
        if table is None or table.shape[1] < length:
            table = _tables[device, which] = _table(which, max(2 * length, 1024)).to(device)
        if len(_cuts) > 1000:
            _cuts.clear()
        cut = _cuts[device, which, length] = (table[:, :length], table[0, :length])
    return cut


def _table(which: int, length: int) -> Any:
    """From a hash, so that no generator moves and every version of PyTorch gives the same."""
    bits = torch.arange(length, device="cpu") * 4 + torch.tensor([[1], [2]], device="cpu")
    bits += 2 * which
    for _ in range(3):
        bits = ((bits ^ (bits >> 16)) * 0x45D9F3B + 0x1234567) & 0xFFFFFFFF
    vectors = (bits.double() / 2**31 - 1) * math.sqrt(3)
    return torch.cat([vectors, torch.ones_like(vectors[:1])])
