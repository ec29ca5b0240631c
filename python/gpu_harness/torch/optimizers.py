"""An optimizer's settings, which its ops show only as constants that are worked out from them."""

from __future__ import annotations

from typing import Any

from gpu_harness.torch.call import SEPARATOR

_MOST_GROUPS = 8
# They say how a step is computed, or what a scheduler will do.
_NO_SETTINGS = ("foreach", "fused", "capturable", "differentiable", "initial_lr")


def settings_of(optimizer: Any) -> str:
    """In the form of an op's constants."""
    groups = optimizer.param_groups
    fields = [
        f"class={type(optimizer).__name__}",
        f"state={'kept' if optimizer.state else 'empty'}",
        f"groups={len(groups)}",
    ]
    for number, group in enumerate(groups[:_MOST_GROUPS]):
        fields += [
            f"{name}{f'[{number}]' if number else ''}={value}"
            for name, value in group.items()
            if name not in _NO_SETTINGS and _is_plain(value)
        ]
    return SEPARATOR.join(fields)


def _is_plain(value: Any) -> bool:
    return all(isinstance(v, (int, float)) for v in (value if type(value) is tuple else (value,)))
