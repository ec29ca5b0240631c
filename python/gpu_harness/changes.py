"""Applies the changes that `harness` names in the environment.

HARNESS_CHANGES holds words such as `record stop-after=3`. HARNESS_FOLDER is a folder for this run
alone: `harness` keeps the files of its `keep` folder, and reads the marks in `marks`.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys

from gpu_harness.patching import after_import

# Name: (the import that it waits for, its module, its function). The function takes the word's
# value. They are applied in this order, so a later dispatch mode sees an op before an earlier one.
CHANGES = {
    "divert-writes": (None, "writes", "divert"),
    "forbid-writes": (None, "landlock", "forbid_writes"),
    "emulate": ("torch", "torch.emulation.for_harness", "start"),
    "seed-python": ("random", "seeds", "seed_python"),
    "seed-numpy": ("numpy.random", "seeds", "seed_numpy"),
    "seed-torch": ("torch", "seeds", "seed_torch"),
    "seed-as": (None, "seeds", "seed_as"),
    "notice-unseeded": (None, "seeds", "notice_unseeded"),
    "eval": ("torch", "torch.settings", "keep_in_eval_mode"),
    "eager-draws": ("torch._inductor.config", "torch.settings", "draw_as_eager_code"),
    "watch-steps": ("torch", "torch.speed.watch", "start"),
    "replay-batch": ("torch", "torch.speed.batches", "replay"),
    "pin-uploads": ("torch", "torch.speed.pinning", "pin_uploads"),
    "synchronise-clocks": ("torch", "torch.speed.clocks", "synchronise"),
    "follow-lines": ("torch", "torch.speed.lines", "follow"),
    "stop-after": ("torch", "torch.stop", "stop_after_steps"),
    "record": ("torch", "torch.recorder", "start"),
    "save-draws": ("torch", "torch.draws", "save"),
    "replay-draws": ("torch", "torch.draws", "replay"),
    "exact-choices": ("torch", "torch.choices", "follow_fp64"),
    "save-operands": ("torch", "torch.operands", "save"),
}

GIVEN_ENVIRONMENT = dict(os.environ)  # before the program has changed it


def folder(name: str) -> str:
    path = os.path.join(os.environ["HARNESS_FOLDER"], name)
    os.makedirs(path, exist_ok=True)
    return path


@functools.cache
def mark(name: str) -> None:
    """Tells `harness` that something happened, such as a change taking effect."""
    with open(os.path.join(folder("marks"), name), "w"):
        pass


def apply_requested() -> None:
    requested = dict(word.partition("=")[::2] for word in os.getenv("HARNESS_CHANGES", "").split())
    if "record" in requested:
        requested["notice-unseeded"] = ""
    for name, (awaited, _, _) in CHANGES.items():
        if name in requested:
            apply = functools.partial(_apply, name, requested[name])
            after_import(awaited or "sys", apply)


def _apply(name: str, value: str, _awaited: object) -> None:
    _, module, function = CHANGES[name]
    try:
        getattr(importlib.import_module(f"gpu_harness.{module}"), function)(value)
    except Exception as error:
        # To run on without it would be to run something else than was asked, perhaps unguarded.
        print(f"harness cannot apply '{name}': {error!r}", file=sys.stderr, flush=True)
        os._exit(70)
