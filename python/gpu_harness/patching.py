"""Reaching into a program that knows nothing of us."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Turns `owner.name(...)` into `around(original, ...)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    is_module = isinstance(owner, types.ModuleType)
    setattr(
        owner,
        name,
        _Function(f"{owner.__name__}:{name}", original, around) if is_module else wrapped,
    )


class _Function:
    """Like a built-in function, it does not become a method in a class, and it can be pickled."""

    def __init__(self, path: str, original: Any, around: Callable[..., Any]) -> None:
        functools.update_wrapper(self, original, updated=())
        self._path, self._original, self._around = path, original, around

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._around(self._original, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __reduce__(self) -> Any:
        return importlib.import_module("pkgutil").resolve_name, (self._path,)


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """Calls `action(module)` once the program has imported it. Actions run in the order given."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec and getattr(spec, "_initializing", False):  # it may be what is importing torch
        spec.__class__ = _UnfinishedSpec
    elif name in sys.modules:
        action(sys.modules[name])
        return
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
    _watcher.waiting.setdefault(name, []).append(action)


class _UnfinishedSpec(ModuleSpec):
    """Of a module that has begun to run. Only this attribute tells when it has ended."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value and self.name in sys.modules:
            _watcher.act_on(sys.modules[self.name])


class _Watcher:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[Any], None]]] = {}

    def act_on(self, module: Any) -> None:
        for action in self.waiting.pop(module.__name__, []):
            action(module)

    def find_spec(self, name: str, _path: Any = None, _target: Any = None, /) -> Any:
        actions = self.waiting.pop(name, None)
        if actions is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.waiting[name] = actions  # a program may only be asking whether it is there
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _watcher.act_on(module)


_watcher = _Watcher()


class Patches(contextlib.ExitStack):
    """Changes that are taken back, last first, when it closes."""

    def set(self, owner: Any, name: str, value: Any) -> None:
        self._restore_later(owner, name)
        setattr(owner, name, value)

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        self._restore_later(owner, name)
        wrap(owner, name, around)

    def after_import(self, name: str, action: Callable[[Any], None]) -> None:
        pending = [action]
        self.callback(pending.clear)
        after_import(name, lambda module: pending[0](module) if pending else None)

    def _restore_later(self, owner: Any, name: str) -> None:
        if name in vars(owner):
            self.callback(setattr, owner, name, vars(owner)[name])
        else:
            self.callback(delattr, owner, name)
