"""Changes that set one thing in PyTorch."""

from __future__ import annotations

import importlib
from typing import Any

import torch

from gpu_harness.changes import mark
from gpu_harness.patching import wrap


def keep_in_eval_mode(_: str) -> None:
    def call_module(call: Any, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_training = getattr(module, "training", False)
        if is_training and not isinstance(module, torch.nn.RNNBase):  # cuDNN's backward refuses
            module.training = False
            mark("eval")
        return call(module, *args, **kwargs)

    wrap(torch.nn.Module, "_call_impl", call_module)


def draw_as_eager_code(_: str) -> None:
    """Compiled code draws from PyTorch's own generators, and not from Inductor's."""
    config: Any = importlib.import_module("torch._inductor.config")
    config.fallback_random = True
    mark("eager-draws")
