"""The place of a call: its file and line outside PyTorch, and its module's path in the model."""

from __future__ import annotations

import functools
import os
import sys
import threading
import weakref
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from gpu_harness.patching import Patches

FORWARD, BACKWARD, OPTIMIZER = range(3)


class Place(NamedTuple):
    file: str
    line: int
    module: str
    phase: int


class _Running(threading.local):
    module = ""
    in_optimizer = False


_PYTORCH = os.path.dirname(torch.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = os.path.dirname(os.__file__) + os.sep
_REMEMBERED_NODES = 1 << 16

_running = _Running()
_followed_by: list[Patches] = []
_names: dict[int, str] = {}
_forward_places: list[tuple[int, Place] | None] = [None] * _REMEMBERED_NODES


def follow_modules(patches: Patches | None = None) -> None:
    """Call it before `here`. Module hooks would turn PyTorch's fast paths off."""
    if _followed_by:
        return
    _followed_by.append(patches := patches or Patches())
    patches.wrap(torch.nn.Module, "_call_impl", _call_module)
    begins = register_optimizer_step_pre_hook(lambda *_: setattr(_running, "in_optimizer", True))
    ends = register_optimizer_step_post_hook(lambda *_: setattr(_running, "in_optimizer", False))
    for undo in (begins.remove, ends.remove, _names.clear, _followed_by.clear):
        patches.callback(undo)


def here() -> Place:
    """An op of the backward pass has the place of the forward op that it differentiates."""
    node = torch._C._current_autograd_node()
    frame: FrameType | None = sys._getframe(1)
    runs_again = False  # as a checkpoint runs its modules, inside another op's backward pass
    while frame and not _is_users(frame.f_code):
        runs_again = runs_again or (node is not None and frame.f_code is _call_module.__code__)
        if node is not None and frame.f_code.co_name == "_engine_run_backward":
            forward = _forward_place(node)
            if forward:
                return forward._replace(module=_running.module) if runs_again else forward
        frame = frame.f_back
    file, line = (frame.f_code.co_filename, frame.f_lineno or 0) if frame else ("", 0)
    if node is not None:
        forward = _forward_place(node)
        if forward and not frame:
            return forward
        return Place(file, line, _running.module or (forward.module if forward else ""), BACKWARD)
    stepping = _running.in_optimizer and not _running.module
    place = Place(file, line, _running.module, OPTIMIZER if stepping else FORWARD)
    number = torch.autograd._get_sequence_nr() - 1
    known = _forward_places[number % _REMEMBERED_NODES]
    if known is None or known[0] != number:
        _forward_places[number % _REMEMBERED_NODES] = (number, place)
    return place


def _forward_place(node: Any) -> Place | None:
    number = node._sequence_nr()
    known = _forward_places[number % _REMEMBERED_NODES]
    return known[1]._replace(phase=BACKWARD) if known and known[0] == number else None


def _is_users(code: CodeType) -> bool:
    return _is_users_file(code.co_filename)


@functools.cache
def _is_users_file(file: str) -> bool:
    if file.startswith((_PYTORCH, _OURS, "<frozen")):
        return False
    return "-packages" in file or not file.startswith(_STANDARD)


def _call_module(call: Any, module: Any, /, *args: Any, **kwargs: Any) -> Any:
    if torch.compiler.is_compiling():
        return call(module, *args, **kwargs)
    outer = _running.module
    _running.module = _names.get(id(module)) or _name(module, outer)
    try:
        return call(module, *args, **kwargs)
    finally:
        _running.module = outer


def _name(module: Any, outer: str) -> str:
    root, label = module, type(module).__name__
    if outer:
        label = f"{outer}.{label}"
    # A model's method, such as encode(), can call its layers while no module is running.
    frame: FrameType | None = sys._getframe(1)
    while frame and not outer:
        if _is_users(frame.f_code):
            for name, value in list(frame.f_locals.items()):
                if value is root:
                    label = label if name == "self" else name
                elif issubclass(type(value), torch.nn.Module) and _holds(value, root):
                    root, label = value, type(value).__name__ if name == "self" else name
        frame = frame.f_back
    for path, part in root.named_modules():
        if id(part) not in _names:
            weakref.finalize(part, _names.pop, id(part), None).atexit = False
        path = ".".join(name for name in path.split(".") if name != "_orig_mod")
        # A bare number, as in a Sequential, says too little.
        _names[id(part)] = path if path[:1].isidentifier() else f"{label}.{path}".rstrip(".")
    return _names[id(module)]


def _holds(model: Any, module: Any) -> bool:
    return "_modules" in vars(model) and any(part is module for part in model.modules())
