"""mixed-precision's fused step against torch.compile's, each replayed as one CUDA graph."""

import gc
import itertools
import math
import statistics
import time
from collections.abc import Callable

import torch
from runner import Json, own_cells, run
from torch import Tensor

MODELS = [([4096] * 5 + [16], 8192), ([1024] * 5 + [16], 131072), ([256] * 5 + [16], 64)]
PRECISIONS = {"tf32": None, "amp-fp16": torch.float16, "amp-bf16": torch.bfloat16}
LR = 0.1
WARM_UP_STEPS = 3
# The plugin samples in this way, so both sides meet the same heat and wait equally often.
SAMPLING_S = 0.3
LEAST_SAMPLE_S = 4e-3


def training_step(widths: list[int], batch: int, precision: str) -> Callable[[], Tensor]:
    """A whole step that gives its loss, written so that it compiles as one piece.

    backward() and GradScaler would each end the compiled region, and the casts and the unscaling
    could then not be fused into the update.
    """
    layers: list[torch.nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    model = torch.nn.Sequential(*layers[:-1])
    weights = {name: weight.detach() for name, weight in model.named_parameters()}
    x = torch.randn(batch, widths[0])
    y = x[:, : widths[-1]].argmax(1)
    scales = precision == "amp-fp16"
    scale = torch.tensor(65536.0)
    steps_at_scale = torch.tensor(0)

    def scaled_loss(weights: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        with torch.autocast(x.device.type, PRECISIONS[precision], enabled=precision != "tf32"):
            logits = torch.func.functional_call(model, weights, (x,))
            loss = torch.nn.functional.cross_entropy(logits, y)
        return loss * scale if scales else loss, loss

    def step() -> Tensor:
        loss: Tensor
        gradients, loss = torch.func.grad(scaled_loss, has_aux=True)(weights)
        if not scales:
            for name, weight in weights.items():
                weight.sub_(gradients[name], alpha=LR)
            return loss
        finite = torch.stack([g.isfinite().all() for g in gradients.values()]).all()
        for name, weight in weights.items():
            weight.sub_(torch.where(finite, gradients[name] * (LR / scale), 0))
        grows = steps_at_scale == 1999
        scale.mul_(torch.where(finite, torch.where(grows, 2.0, 1.0), 0.5))
        steps_at_scale.copy_(torch.where(finite & ~grows, steps_at_scale + 1, 0))
        return loss

    return step


def as_graph(step: Callable[[], Tensor]) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    """The graph, and where it writes the loss.

    mode="reduce-overhead" would check its guards in each step, and may leave graphs out.
    """
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.reset_peak_memory_stats()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        loss = step()
    return graph, loss


def median_seconds(graph: torch.cuda.CUDAGraph) -> float:
    def sample(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            graph.replay()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    steps = math.ceil(LEAST_SAMPLE_S / sample(1))
    samples: list[float] = []
    while sum(samples) < SAMPLING_S:
        samples.append(sample(steps))
    return statistics.median(samples) / steps


def pytorch_step(widths: list[int], batch: int, precision: str) -> tuple[float, int]:
    """The median seconds of a step, and the peak bytes of its tensors and workspaces."""
    torch.compiler.reset()
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()
    of_earlier_models = torch.cuda.memory_allocated()  # whatever still refers to their tensors
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    with torch.device("cuda"):
        step = training_step(widths, batch, precision)
    graph, loss = as_graph(torch.compile(step, fullgraph=True, dynamic=False))
    graph.replay()
    first_loss = loss.item()
    seconds = median_seconds(graph)
    if not loss.item() < first_loss:
        raise RuntimeError(f"the graph does not train: its loss went from {first_loss} to {loss}")
    return seconds, torch.cuda.max_memory_allocated() - of_earlier_models


def experiment(widths: list[int], batch: int, precision: str) -> Json:
    model = {"widths": widths, "batch": batch, "precision": precision, "lr": LR}
    timing = {"device": "cuda", "examine": "speed", "graph": True, "controls": False}
    return {"plugin": "mixed-precision", "params": model | timing}


def main() -> None:
    for widths, batch in MODELS:
        results = run(*(experiment(widths, batch, precision) for precision in PRECISIONS))
        for precision, result in zip(PRECISIONS, results, strict=True):
            ours = own_cells(result)[0]["metrics"]
            seconds, peak = pytorch_step(widths, batch, precision)
            print(
                f"width {widths[0]}, batch {batch}, {precision}: "
                f"{ours['step_time_s'] * 1e3:.3f} ms, PyTorch {seconds * 1e3:.3f} ms, "
                f"{ours['step_time_s'] / seconds:.3f} times; "
                f"{ours['peak_bytes'] / 2**20:.0f} MiB, PyTorch {peak / 2**20:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
