"""Ends a run early, with status 0."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, NoReturn

import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from gpu_harness.changes import mark
from gpu_harness.patching import wrap


def end_run() -> NoReturn:
    """At once: a `finally` that saves a checkpoint would take this for the end of training."""
    mark("stopped")
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(0)


def stop_after_steps(count: str) -> None:
    """Ends where the next step begins, so that the last one is still printed and evaluated."""
    steps: dict[int, int] = {}  # of each optimizer, since one step of training can take several

    def stepped(stepper: Any, *_: Any) -> None:
        steps[id(stepper)] = steps.get(id(stepper), 0) + 1

    def before_step(stepper: Any, *_: Any) -> None:
        if steps.get(id(stepper), 0) >= int(count):
            end_run()

    def call_module(call: Any, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_compiling():
            training = getattr(module, "training", False) and torch.is_grad_enabled()
            if training and steps and min(steps.values()) >= int(count):
                end_run()
        return call(module, *args, **kwargs)

    register_optimizer_step_pre_hook(before_step)
    register_optimizer_step_post_hook(stepped)
    wrap(torch.nn.Module, "_call_impl", call_module)
