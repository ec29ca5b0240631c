"""What is kept beside each storage: its fp64 twin, and which logged values it holds.

A shadow hangs on its storage, so views share it and it is freed with it.
"""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

import torch

from gpu_harness.torch.log import Kind, Log
from gpu_harness.torch.place import Place
from gpu_harness.torch.sketch import Sketch, sketch_of

Geometry = tuple[Any, ...]  # shape, strides, offset, type
_MOST_VIEWS, _MOST_WRITES = 512, 1024
_CHECKED_BYTES = 1 << 18
_PARTS = {torch.complex64: torch.float32, torch.complex128: torch.float64}


class Value(NamedTuple):
    number: int  # in the log; 0 for an op's working memory
    error: float  # relative


class Write(NamedTuple):
    start: int  # in bytes
    end: int
    geometry: Geometry
    value: Value
    real_first: float
    through: int = 0  # the view that it was written through


class Shadow:
    def __init__(self, log: Log, size: int) -> None:
        self.log, self.size = log, size
        self.twin: Any = None  # flat; None while the storage itself is exact
        self.dtype: Any = None  # that the twin stands for
        self.views: dict[Geometry, Value] = {}
        self.writes: list[Write] = []
        self.checksum: int | None = None  # kept once something else can write to the storage
        self.blank = False  # allocated, and never seen to be written
        self.working = False  # a kernel's own memory, whose content means nothing
        self.pooled: Any = None  # of a pooling's indices: those that the twin's pooling took

    def forget(self) -> None:
        self.twin = self.dtype = self.pooled = None
        self.views.clear()
        self.writes.clear()


def is_plain(tensor: Any) -> bool:
    odd = tensor.is_nested or tensor.is_quantized or tensor.is_meta or tensor._is_zerotensor()
    return tensor.layout is torch.strided and not odd


def is_inexact(tensor: Any) -> bool:
    return bool(tensor.dtype.is_floating_point or tensor.dtype.is_complex)


def widened(tensor: Any) -> Any:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64, copy=True)


def geometry_of(tensor: Any) -> Geometry:
    return tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.dtype


def _span(geometry: Geometry) -> tuple[int, int]:
    shape, strides, offset, dtype = geometry
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return offset * dtype.itemsize, (last + 1) * dtype.itemsize


def _whole(tensor: Any, dtype: Any) -> Any:
    storage = tensor.untyped_storage()
    empty = torch.empty(0, dtype=dtype, device=tensor.device)
    return empty.set_(storage, 0, (storage.nbytes() // dtype.itemsize,))


def _checksum(tensor: Any) -> int:
    size = tensor.untyped_storage().nbytes()
    words = _whole(tensor, torch.int32 if size % 4 == 0 else torch.uint8)
    return int(words[:: (size // _CHECKED_BYTES * 16) | 1].sum().item())


class Shadows:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._all: weakref.WeakSet[Shadow] = weakref.WeakSet()

    def release(self) -> None:
        """Frees the twins of tensors that outlive the recording, such as a model's weights."""
        for shadow in list(self._all):
            shadow.forget()

    @property
    def with_rows(self) -> bool:
        return self.log.values < 200_000  # runs of other shapes part early, and rows fill the log

    def of(self, tensor: Any) -> Shadow:
        storage = tensor.untyped_storage()
        shadow: Shadow | None = storage.__dict__.get("_harness_shadow")
        if shadow is None or shadow.log is not self.log or shadow.size != storage.nbytes():
            shadow = storage._harness_shadow = Shadow(self.log, storage.nbytes())
            self._all.add(shadow)
            if not storage.resizable():  # NumPy's memory, or a file's
                shadow.checksum = 0
        return shadow

    def allocated(self, tensor: Any) -> None:
        if is_plain(tensor):
            self.of(tensor).blank = True

    def holds_twin(self, source: Any, target: Any) -> bool:
        """Whether these bytes are all of a storage that has a twin, and go to its like."""
        if not all(
            isinstance(t, torch.Tensor) and t.dtype is torch.uint8 and is_plain(t)
            for t in (source, target)
        ):
            return False
        shadow = self.of(source)
        return shadow.twin is not None and source.numel() == shadow.size == self.of(target).size

    def copy(self, source: Any, target: Any) -> None:
        old, new = self.of(source), self.of(target)
        new.twin, new.dtype = old.twin.to(target.device, copy=True), old.dtype
        new.views, new.writes = dict(old.views), list(old.writes)

    def expose(self, tensor: Any) -> None:
        """From now on the storage can change with no op being seen."""
        shadow = self.of(tensor)
        if shadow.checksum is None:
            shadow.checksum = _checksum(tensor)

    def value(self, tensor: Any, shadow: Shadow, place: Place) -> Value:
        """The logged value that the tensor holds. One that has none yet is logged first."""
        if shadow.checksum is not None:
            checksum = _checksum(tensor)
            if checksum != shadow.checksum:
                shadow.forget()
                shadow.checksum = checksum
        geometry = geometry_of(tensor)
        value = shadow.views.get(geometry)
        if value is None:
            if shadow.working or tensor.numel() == 0:
                return Value(0, 0)
            value = self._put_together(tensor, shadow, geometry, place)
            self.remember(shadow, geometry, value)
        return value

    def remember(self, shadow: Shadow, geometry: Geometry, value: Value) -> None:
        if len(shadow.views) > _MOST_VIEWS:
            shadow.views.clear()
        shadow.views[geometry] = value

    def twin(self, tensor: Any, shadow: Shadow, to_write: bool = False) -> Any:
        part = _PARTS.get(tensor.dtype, tensor.dtype)
        if shadow.twin is None or shadow.dtype is not part:
            is_small_part = 2 * tensor.numel() * tensor.element_size() < shadow.size
            if not to_write and (is_small_part or shadow.twin is not None):
                return widened(tensor)
            shadow.twin, shadow.dtype = widened(_whole(tensor, part)), part
        flat = shadow.twin
        if part is not tensor.dtype:
            flat = torch.view_as_complex(flat[: len(flat) // 2 * 2].view(-1, 2))
        twin = flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        return twin.conj() if tensor.is_conj() else twin

    def twin_if_any(self, tensor: Any, shadow: Shadow) -> Any:
        is_its = shadow.dtype is _PARTS.get(tensor.dtype, tensor.dtype)
        return self.twin(tensor, shadow) if is_its else None

    def adopt(self, tensor: Any, shadow: Shadow, twin: Any) -> None:
        """Makes `twin` that of a new tensor, without a copy where their layouts agree."""
        count = tensor.numel()
        fills_storage = count * tensor.element_size() == shadow.size
        alike = twin.stride() == tensor.stride() and twin.storage_offset() == 0
        if fills_storage and alike and twin.dtype is torch.float64:
            shadow.twin, shadow.dtype = twin.as_strided((count,), (1,)), tensor.dtype
        else:
            self.twin(tensor, shadow, to_write=True).copy_(twin)

    def written(self, tensor: Any, shadow: Shadow, number: int, sketch: Sketch) -> None:
        geometry, value = geometry_of(tensor), Value(number, sketch.relative_error)
        size = tensor.numel() * tensor.element_size()
        if size == shadow.size:
            shadow.views = {geometry: value}
            shadow.writes = [Write(0, size, geometry, value, sketch.real_first)]
        else:
            start, end = _span(geometry)
            through = shadow.views.get(geometry, Value(0, 0)).number
            shadow.views = {geometry: value}
            write = Write(start, end, geometry, value, sketch.real_first, through)
            self._add_write(shadow, write, covers=size == end - start)
        shadow.working = False
        if shadow.checksum is not None:
            shadow.checksum = _checksum(tensor)

    def is_stale(self, tensor: Any, shadow: Shadow) -> bool:
        """Whether its last write has been overwritten by code that passes the dispatcher by."""
        if not shadow.writes or not is_inexact(tensor):
            return False
        last = shadow.writes[-1]
        real = _whole(tensor, last.geometry[3]).as_strided(*last.geometry[:3])
        now = sketch_of(real, self.twin_if_any(real, shadow), rows=False)
        return abs(now.real_first - last.real_first) > 1e-11 * (now.norm + now.error)

    def _add_write(self, shadow: Shadow, new: Write, covers: bool) -> None:
        shadow.writes = [
            old
            for old in shadow.writes[-_MOST_WRITES:]
            if old.geometry != new.geometry
            and not (covers and new.start <= old.start and old.end <= new.end)
        ]
        shadow.writes.append(new)

    def _put_together(self, tensor: Any, shadow: Shadow, geometry: Geometry, place: Place) -> Value:
        start, end = _span(geometry)
        parts = [write for write in shadow.writes if write.start < end and start < write.end]
        if is_inexact(tensor) and all(write.geometry[3] is torch.uint8 for write in parts):
            parts = []  # the bytes of a file
        for write in parts[-1:]:
            if write.geometry == geometry:
                return write.value
        twin = self.twin_if_any(tensor, shadow)
        sketch = sketch_of(tensor, twin, self.with_rows)
        inputs = [n for write in parts for n in (write.value.number, write.through) if n]
        kind, op, dtype = Kind.COMPUTED, "as_strided", None
        if not parts:
            kind, op, dtype = Kind.ENTRY, _origin(tensor, shadow), _narrowest_type(tensor)
        elif any(write.geometry[3].itemsize != tensor.element_size() for write in parts):
            kind = Kind.OPAQUE
        where = "" if not parts else f"offset={geometry[2]}"
        number = self.log.value(kind, op, where, place, inputs, tensor, sketch, dtype=dtype)
        value = Value(number, sketch.relative_error)
        dense = tensor.numel() * tensor.element_size() == end - start
        if not parts or (dense and len(parts) > 1):
            self._add_write(shadow, Write(start, end, geometry, value, sketch.real_first), dense)
        return value


def _origin(tensor: Any, shadow: Shadow) -> str:
    if shadow.blank:
        return "unseen"
    storage = tensor.untyped_storage()
    return "shared" if tensor.is_cpu and storage.is_shared() and not storage.filename else "input"


def _narrowest_type(tensor: Any) -> Any:
    """Values that were rounded before they came in are no finer than the type that holds them."""
    if tensor.dtype not in (torch.float32, torch.float64) or tensor.numel() < 16:
        return tensor.dtype
    sample = tensor
    while sample.numel() > 1 << 16 and sample.dim() > 1:
        sample = sample[len(sample) // 2]
    sample = sample.reshape(-1)[: 1 << 16]
    for dtype in (torch.bfloat16, torch.float16, torch.float32):
        if torch.equal(sample.to(dtype).to(tensor.dtype), sample):
            return dtype
    return tensor.dtype
