"""fp64 forms of the fused kernels that have none, or a slow one.

Each takes the op's arguments by name, and gives the op's first outputs. The rest are the
kernel's working memory.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

Named = dict[str, Any]
aten = torch.ops.aten
_USUAL_KEYS = (
    torch._C._dispatch_tls_local_include_set(),
    torch._C._dispatch_tls_local_exclude_set(),
)
_SLIDING = ("stride", "padding", "dilation", "transposed", "output_padding", "groups")
_MOST_UNFOLDED = 3 << 20  # elements; malloc maps larger blocks afresh for each call


def _heads(a: Named, name: str) -> Any:
    return a[name].repeat_interleave(a["query"].shape[-3] // a[name].shape[-3], -3)


def _scale(a: Named) -> float:
    return float(a["query"].shape[-1] ** -0.5 if a.get("scale") is None else a["scale"])


def _attention_weights(a: Named) -> Any:
    scores = (a["query"] @ _heads(a, "key").mT).mul_(_scale(a))
    if a.get("attn_bias") is not None:
        scores += a["attn_bias"]
    if a["is_causal"]:
        rows, columns = scores.shape[-2:]
        # The flash kernels, which take no bias, align the mask with the last key.
        shift = 0 if "attn_bias" in a else columns - rows
        hidden = torch.ones(rows, columns, dtype=torch.bool, device=scores.device).triu(shift + 1)
        scores.masked_fill_(hidden, -math.inf)
    return scores.softmax(-1).masked_fill_(scores.amax(-1, keepdim=True) == -math.inf, 0)


def _attention(a: Named) -> Any:
    return (_attention_weights(a) @ _heads(a, "value"),)


def _attention_backward(a: Named) -> Any:
    if a["dropout_p"]:
        raise NotImplementedError("the kernel's dropout mask cannot be seen")
    grad, weights = a.get("grad_out", a.get("grad_out_")), _attention_weights(a)
    to_weights = grad @ _heads(a, "value").mT
    to_scores = weights * (to_weights - (to_weights * weights).sum(-1, keepdim=True))

    def shared(gradient: Any) -> Any:
        return gradient.unflatten(-3, (a["key"].shape[-3], -1)).sum(-3)

    to_query = to_scores @ _heads(a, "key") * _scale(a)
    return (
        to_query,
        shared(to_scores.mT @ a["query"] * _scale(a)),
        shared(weights.mT @ grad),
        to_scores,
    )


def _samples_at_once(a: Named) -> int:
    """In fp64 the CPU unfolds the whole batch, and spends half its time in page faults."""
    x = a["input"]
    unfolded = x.shape[1:].numel() * a["weight"].shape[2:].numel() // math.prod(a["stride"])
    return max(_MOST_UNFOLDED // max(unfolded, 1) if x.is_cpu else len(x), 1)


def _joined(pieces: list[Any]) -> Any:
    return pieces[0] if len(pieces) == 1 or pieces[0] is None else torch.cat(pieces)


def _convolution(a: Named) -> Any:
    rest = (a["weight"], a["bias"], *(a[name] for name in _SLIDING))
    return (_joined([aten.convolution(x, *rest) for x in a["input"].split(_samples_at_once(a))]),)


def _convolution_backward(a: Named) -> Any:
    rest = (a["weight"], a["bias_sizes"], *(a[name] for name in _SLIDING), a["output_mask"])
    grads, inputs = (a[name].split(_samples_at_once(a)) for name in ("grad_output", "input"))
    to_inputs: list[Any] = []
    totals: list[Any] = []
    for grad, x in zip(grads, inputs, strict=True):
        to_input, *parts = aten.convolution_backward(grad, x, *rest)
        to_inputs.append(to_input)
        totals = [
            t if t is None else t.add_(p) for t, p in zip(totals, parts, strict=False)
        ] or parts
    return _joined(to_inputs), *totals


def _batch_norm(a: Named) -> Any:
    names = ("input", "weight", "bias", "running_mean", "running_var", "training")
    rates = (a["exponential_average_factor"], a["epsilon"])
    return aten.native_batch_norm(*(a[name] for name in names), *rates)


def _batch_norm_backward(a: Named) -> Any:
    names = (
        "grad_output",
        "input",
        "weight",
        "running_mean",
        "running_var",
        "save_mean",
        "save_var",
    )
    return aten.native_batch_norm_backward(*(a[n] for n in names), True, a["epsilon"], [True] * 3)


def _rms_norm_backward(a: Named) -> Any:
    shape, weight, grad = a["normalized_shape"], a["weight"], a["grad_out"]
    normalized = a["input"] * a["rstd"]
    scaled = grad if weight is None else grad * weight
    along = (scaled * normalized).mean(list(range(-len(shape), 0)), keepdim=True)
    return (scaled - normalized * along) * a["rstd"], (grad * normalized).sum_to_size(shape)


def _unscale(a: Named) -> Any:
    torch._foreach_mul_(a["self"], a["inv_scale"].item())
    return ()


@contextlib.contextmanager
def _with_autograd() -> Iterator[None]:
    with torch._C._ForceDispatchKeyGuard(*_USUAL_KEYS), torch.enable_grad():
        yield


def _gradients(function: Callable[..., Any], inputs: list[Any], grads: list[Any]) -> Any:
    with _with_autograd():
        leaves = [tensor.detach().requires_grad_() for tensor in inputs]
        pairs = [p for p in zip(function(*leaves), grads, strict=False) if p[1] is not None]
        outputs, given = [p[0] for p in pairs], [p[1].reshape(p[0].shape) for p in pairs]
        found = torch.autograd.grad(outputs, leaves, given, allow_unused=True)
    return [None if gradient is None else gradient.detach() for gradient in found]


def _lstm_layer(a: Named, x: Any, w1: Any, w2: Any, b1: Any, b2: Any, h: Any, c: Any) -> Any:
    weights = [w1, w2, b1, b2] if a["has_biases"] else [w1, w2]
    state = [tensor.reshape(1, -1, a["hidden_size"]) for tensor in (h, c)]
    x = x.flip(0) if a["reverse"] else x
    y, last_h, last_c = torch.lstm(x, state, weights, a["has_biases"], 1, 0.0, False, False, False)
    return y.flip(0) if a["reverse"] else y, last_h.reshape(h.shape), last_c.reshape(c.shape)


def _mkldnn_rnn(a: Named) -> Any:
    names = ("input", "weight0", "weight1", "weight2", "weight3", "hx_", "cx_")
    return _lstm_layer(a, *(a[name] for name in names))


def _mkldnn_rnn_backward(a: Named) -> Any:
    names = ("input", "weight1", "weight2", "weight3", "weight4", "hx_", "cx_tmp")
    grads = [a["grad_output"], a["grad_hy"], a["grad_cy"]]
    return _gradients(lambda *inputs: _lstm_layer(a, *inputs), [a[name] for name in names], grads)


def _recur(a: Named, x: Any, h: Any, c: Any, *weights: Any) -> Any:
    if a["dropout"] and a["train"]:
        raise NotImplementedError("the kernel's dropout mask cannot be seen")
    function = (torch.rnn_relu, torch.rnn_tanh, torch.lstm, torch.gru)[a["mode"]]
    state = [h, c] if function is torch.lstm else h
    has_biases = any(weight.dim() == 1 for weight in weights)
    rest = (list(weights), has_biases, a["num_layers"], 0.0, False, a["bidirectional"])
    was_enabled = torch._C._get_cudnn_enabled()
    torch._C._set_cudnn_enabled(False)
    try:
        if a["batch_sizes"]:
            return function(x, torch.tensor(a["batch_sizes"], device="cpu"), state, *rest)
        return function(x, state, *rest, a["batch_first"])
    finally:
        torch._C._set_cudnn_enabled(was_enabled)


def _cudnn_rnn(a: Named) -> Any:
    return _recur(a, a["input"], a["hx"], a["cx"], *a["weight"])


def _cudnn_rnn_backward(a: Named) -> Any:
    inputs = [a["input"], a["hx"], a["hx"] if a["cx"] is None else a["cx"], *a["weight"]]
    grads = [a["grad_output"], a["grad_hy"], a["grad_cy"]]
    found = _gradients(lambda *leaves: _recur(a, *leaves), inputs, grads)
    return *found[:3], found[3:]


REFERENCES: dict[str, Callable[[Named], Any]] = {
    "convolution": _convolution,
    "convolution_backward": _convolution_backward,
    "cudnn_batch_norm": _batch_norm,
    "cudnn_batch_norm_backward": _batch_norm_backward,
    "_fused_rms_norm_backward": _rms_norm_backward,
    "_amp_foreach_non_finite_check_and_unscale": _unscale,
    "_amp_update_scale": lambda _: (),
    "mkldnn_rnn_layer": _mkldnn_rnn,
    "mkldnn_rnn_layer_backward": _mkldnn_rnn_backward,
    "_cudnn_rnn": _cudnn_rnn,
    "_cudnn_rnn_backward": _cudnn_rnn_backward,
}
for _kernel in ("flash", "efficient", "cudnn"):
    REFERENCES[f"_scaled_dot_product_{_kernel}_attention"] = _attention
    REFERENCES[f"_scaled_dot_product_{_kernel}_attention_backward"] = _attention_backward
