"""The seeds of Python's and NumPy's generators: noticing them or their lack, and setting them.

The program's own seeds come later and win, except over those of `seed_as`.
"""

from __future__ import annotations

import functools
import importlib
import itertools
import numbers
import sys
from typing import Any

from gpu_harness.changes import mark
from gpu_harness.patching import after_import, wrap

_SETTERS = ("seed", "setstate", "set_state")
_MOST_PLACES, _MOST_SEEDS = 32, 256
_seeded: set[str] = set()

# Where Python's or NumPy's generator was used before it had a seed: its name, the file, the line.
unseeded: dict[tuple[str, str, int], None] = {}
# The whole numbers that they were seeded with, in order: such as "numpy:7", the file, the line.
given: list[tuple[str, str, int]] = []
_to_give: dict[str, list[int]] = {}


def seed_as(plan: str) -> None:
    """In place of the program's own seeds, those of another run, as `given` has them."""
    for word in plan.split(","):
        generator, _, seed = word.partition(":")
        _to_give.setdefault(generator, []).append(int(seed))


def _seed_for(generator: str, seed: Any) -> Any:
    if not isinstance(seed, numbers.Integral) or len(given) == _MOST_SEEDS:
        return seed
    if _to_give.get(generator):
        seed = _to_give[generator].pop(0)
        mark("seed-as")
    caller = sys._getframe(3)
    given.append((f"{generator}:{int(seed)}", caller.f_code.co_filename, caller.f_lineno))
    return seed


def seed_python(seed: str) -> None:
    importlib.import_module("random").seed(int(seed))
    _seeded.add("python")


def seed_numpy(seed: str) -> None:
    def make(original: Any, own: Any = None, **named: Any) -> Any:
        own = named.get("seed", own)
        return original([int(seed), next(count)] if own is None else own)

    random, count = importlib.import_module("numpy.random"), itertools.count()
    random.seed(int(seed))
    wrap(random, "default_rng", make)
    _seeded.update(("numpy", "default_rng"))


def seed_torch(seed: str) -> None:
    importlib.import_module("torch").manual_seed(int(seed))
    mark("seed-torch")


def notice_unseeded(_: str) -> None:
    """From the start, since a program can seed, or draw, before it imports torch."""

    def draw(generator: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
        if generator not in _seeded:
            caller = sys._getframe(2 if generator != "default_rng" else 3)
            if len(unseeded) < _MOST_PLACES:
                unseeded.setdefault((generator, caller.f_code.co_filename, caller.f_lineno))
        return call(*args, **kwargs)

    def set_up(generator: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
        if any(value is not None for value in (*args, *kwargs.values())):
            _seeded.add(generator)
        if args:
            args = (_seed_for(generator, args[0]), *args[1:])
        return call(*args, **kwargs)

    def make(call: Any, seed: Any = None) -> Any:
        return draw("default_rng", call) if seed is None else call(_seed_for("default_rng", seed))

    def watch(generator: str, module: Any) -> None:
        shared = module.shuffle.__self__
        for name, function in list(vars(module).items()):
            is_shared = getattr(function, "__self__", None) is shared and not name.startswith("get")
            if is_shared or name in _SETTERS:
                wrap(
                    module, name, functools.partial(set_up if name in _SETTERS else draw, generator)
                )
        if generator == "numpy":
            wrap(module, "default_rng", make)

    after_import("random", functools.partial(watch, "python"))
    after_import("numpy.random", functools.partial(watch, "numpy"))
