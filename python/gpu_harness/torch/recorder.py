"""Logs every op of a program, and runs it again on fp64 twins. The program's results stay its own.

A fault in here ends the log, and never the program.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from gpu_harness import seeds
from gpu_harness.changes import mark
from gpu_harness.patching import Patches, after_import, wrap
from gpu_harness.torch import collectives, outputs, own_error, place, results
from gpu_harness.torch.call import SEPARATOR, Call
from gpu_harness.torch.draws import Stream
from gpu_harness.torch.emulation.composites import decompose, on_the_stack
from gpu_harness.torch.log import Kind, Log
from gpu_harness.torch.ops import Op, Role, op_of, tensors_in
from gpu_harness.torch.optimizers import settings_of
from gpu_harness.torch.shadows import Shadows, Value, geometry_of, is_plain

MOST_VALUES = 3_000_000
_LARGEST_VIEWED_INPUT = 1 << 28  # a data set that is mapped from a file is not read for a view
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, directory: str | None = None) -> None:
        super().__init__()
        self.directory = directory
        self.begin()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # nothing is compiled here, and asking would import Dynamo

    def begin(self) -> None:
        self.log = Log(self.directory)
        self.shadows = Shadows(self.log)
        self.items: results.Items = {}
        self.in_force: dict[str, str] = {}
        self.lock = threading.RLock()
        self.is_on = True
        self.is_paused = False

    def end(self, why: str = "", detail: str = "") -> None:
        """With no reason, the log is whole."""
        with self.lock:
            if self.is_on:
                self.is_on = False
                with contextlib.suppress(OSError):
                    if why:
                        self.log.note(why, detail, place.here())
                    for generator, file, line in seeds.unseeded:
                        self.log.note("unseeded", generator, place.Place(file, line, "", 0), True)
                    for seed, file, line in seeds.given:
                        self.log.note("seed", seed, place.Place(file, line, "", 0), True)
                    self.log.close(whole=not why)

    def note(self, name: str, text: str = "") -> None:
        with self._observing():
            self.log.note(name, text, place.here())

    def note_change(self, name: str, describe: Callable[[], str]) -> None:
        """A note that holds until the next of its name."""
        if self.is_on:
            with self._observing():
                text = describe()
                if self.in_force.get(name) != text:
                    self.in_force[name] = text
                    self.log.note(name, text, place.here(), again=True)

    def leaves(self, how: str, tensor: Any) -> None:
        # Inside an op the mode is off the stack, and the call is the recorder's own.
        if self.is_on and not self.is_paused and self in _get_current_dispatch_mode_stack():
            with torch.no_grad(), self._observing():
                if tensor.__torch_dispatch__ is torch.Tensor.__torch_dispatch__ and is_plain(
                    tensor
                ):
                    results.log_result(self.shadows, how, tensor.detach(), place.here(), self.items)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not isinstance(func, torch._ops.OpOverload):
            return func(*args, **kwargs)
        if types and any(kind not in _PLAIN_TYPES for kind in types):
            return NotImplemented  # the subclass then calls ops on plain tensors
        op = op_of(func)
        if op.role is Role.COMMUNICATES and not self.is_paused:
            with self.lock:
                shadows = self.shadows if self.is_on else None
                return collectives.communicate(op, args, kwargs, shadows, place.here())
        if op.role is Role.NONE or not self.is_on or self.is_paused:
            return func(*args, **kwargs)
        if op.role is Role.DECOMPOSES:
            if not all(map(is_plain, tensors_in(args))):
                return func(*args, **kwargs)
            return decompose(self, func, args, kwargs)
        finish = None
        with self.lock:
            with self._observing():
                finish = self._prepare(op, op.bind(args, kwargs))
            result = func(*args, **kwargs)
            if finish:
                with self._observing():
                    finish(result)
        return result

    @contextlib.contextmanager
    def _observing(self) -> Iterator[None]:
        # Its own ops pass a stand-in GPU by.
        with self.lock, torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            try:
                yield
                if self.log.values and self.is_on:
                    self.log.flush_if_due()
                if self.log.values >= MOST_VALUES:
                    self.end("limit")
            except Exception as error:
                self.end("fault", f"{type(error).__name__}: {error}"[:300])

    def _prepare(self, op: Op, named: dict[str, Any]) -> Callable[[Any], None] | None:
        here = place.here()
        if op.role is Role.READS_OUT:
            if is_plain(named["self"]):
                results.log_result(self.shadows, "item", named["self"], here, self.items)
            return None
        if op.role is Role.ALLOCATES:
            return self.shadows.allocated
        if op.role is Role.VIEWS:
            return lambda result: self._log_views(op, named, here, result)
        if (
            op.name == "copy"
            and not op.is_list
            and self.shadows.holds_twin(named["src"], named["self"])
        ):
            return lambda _: self.shadows.copy(named["src"], named["self"])  # as deepcopy does
        call = Call(op, named, here, self.shadows, self.items)
        stream = Stream(call) if op.may_draw and named.get("dropout_p", 1) else None

        def finish(result: Any) -> None:
            after = stream.position() if stream else 0
            if stream and after != stream.before:
                outputs.log_drawn(call, result, stream, after)
            else:
                outputs.log_computed(call, result)

        return finish

    def _log_views(self, op: Op, named: dict[str, Any], here: place.Place, result: Any) -> None:
        source = named[op.names[0]]
        if not isinstance(source, torch.Tensor) or not is_plain(source):
            return
        shadow = self.shadows.of(source)
        is_raw = source.dtype is torch.uint8 or source.numel() > _LARGEST_VIEWED_INPUT
        if not shadow.writes and (is_raw or shadow.blank):
            return
        value = self.shadows.value(source, shadow, here)
        labels = [(op.labels[n], named.get(n)) for n in op.names[1:] if n in op.labels]
        constants = SEPARATOR.join(f"{k}={v!r}" for k, v in labels if not tensors_in(v))
        for index, view in enumerate(tensors_in(result)):
            if not value.number or not is_plain(view) or self.shadows.of(view) is not shadow:
                continue
            geometry = geometry_of(view)
            same_kind = view.dtype is source.dtype or view.is_complex() or source.is_complex()
            if geometry not in shadow.views and view.numel() and same_kind:
                name = f"{op.name}#{index}" if index else op.name
                number = self.log.value(
                    Kind.VIEW, name, constants, here, [value.number], view, None
                )
                self.shadows.remember(shadow, geometry, Value(number, value.error))


def start(_: str) -> None:
    """For the rest of the process."""

    def compile_nothing(call: Any, *args: Any, **kwargs: Any) -> Any:
        if not sys._getframe(2).f_globals.get("__name__", "").startswith("torch._"):
            recorder.note("compiled")
        return call(*args, **(kwargs | {"fullgraph": False}))

    recorder = Recorder()
    _watch(recorder, Patches())
    _follow_threads_and_processes(recorder)
    # So that every version of PyTorch runs it eagerly.
    after_import("torch._dynamo.config", lambda config: setattr(config, "disable", True))
    wrap(torch, "compile", compile_nothing)
    recorder.__enter__()
    mark("record")


@contextlib.contextmanager
def recording(directory: str) -> Iterator[Recorder]:
    """For one block of this thread. PyTorch is afterwards as it was."""

    # The function may have been compiled long before, and must not learn that it is to run eagerly.
    def compile_nothing(call: Any, callback: Any) -> Any:
        if callback:
            recorder.note("compiled")
        return call(None)

    def watch_dynamo(module: Any) -> None:
        for name in vars(module).keys() & {"set_eval_frame", "_maybe_set_eval_frame"}:
            patches.wrap(module, name, compile_nothing)

    own_error.forget_looks()
    recorder = Recorder(directory)
    with Patches() as patches:
        _watch(recorder, patches)
        patches.after_import("torch._dynamo.eval_frame", watch_dynamo)
        try:
            with recorder:
                yield recorder
        finally:
            recorder.end()
            recorder.shadows.release()


def _watch(recorder: Recorder, patches: Patches) -> None:
    def call_module(call: Any, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A frozen TorchScript module has no mode.
        if not getattr(module, "training", False) and not recorder.log.has_noted("evaluates"):
            recorder.note("evaluates")
        return call(module, *args, **kwargs)

    def begin_step(optimizer: Any, *_: Any) -> None:
        recorder.note_change("optimizer", functools.partial(settings_of, optimizer))

    patches.wrap(torch.nn.Module, "_call_impl", call_module)
    patches.callback(register_optimizer_step_pre_hook(begin_step).remove)
    place.follow_modules(patches)
    results.watch(patches, recorder.leaves)
    _note_what_is_unseen(recorder, patches)


def _follow_threads_and_processes(recorder: Recorder) -> None:
    def run_thread(run: Any, thread: Any) -> None:
        with on_the_stack(recorder):
            run(thread)

    def exit_now(call: Any, status: int) -> None:
        recorder.end()
        call(status)

    def at_exit() -> None:
        recorder.end()
        while torch._C._len_torch_dispatch_stack():
            torch._C._pop_torch_dispatch_stack(None)

    def load_data(loop: Any, *args: Any, **kwargs: Any) -> None:
        recorder.is_on = False  # what a DataLoader's worker makes enters the main process's log
        loop(*args, **kwargs)

    wrap(threading.Thread, "_bootstrap_inner", run_thread)
    wrap(os, "_exit", exit_now)
    wrap(sys.modules["torch.utils.data._utils.worker"], "_worker_loop", load_data)
    atexit.register(at_exit)
    os.register_at_fork(after_in_child=recorder.begin)


def _note_what_is_unseen(recorder: Recorder, patches: Patches) -> None:
    def launch(call: Any, kernel: Any, *args: Any, **kwargs: Any) -> Any:
        recorder.note("triton", kernel.fn.__name__)
        return call(kernel, *args, **kwargs)

    def pause(paused: bool) -> Callable[..., Any]:
        def switch(call: Any, *args: Any, **kwargs: Any) -> Any:
            recorder.note("cuda-graph")
            recorder.is_paused = paused
            return call(*args, **kwargs)

        return switch

    patches.wrap(torch.cuda.CUDAGraph, "capture_begin", pause(True))
    patches.wrap(torch.cuda.CUDAGraph, "capture_end", pause(False))
    patches.after_import(
        "triton.runtime.jit", lambda module: patches.wrap(module.JITFunction, "run", launch)
    )
