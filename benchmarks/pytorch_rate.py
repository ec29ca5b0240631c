"""gemm's rate on a GPU as a share of PyTorch's, with both timed in the same way and in turn."""

import statistics
import time
from collections.abc import Callable

import torch
from runner import own_cells, run

ROUNDS = 3
SAMPLES = 15
PAUSE_S = 0.02  # keeps the clock up, so that heat does not favour whoever goes first
HOLD_CYCLES = 1_000_000
TYPES = {
    "fp64": torch.float64,
    "fp32": torch.float32,
    "tf32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "e4m3": torch.float8_e4m3fn,
}


def median_seconds(
    work: Callable[[], object], pause_s: float = PAUSE_S, count: int = SAMPLES
) -> float:
    """Cold L2, and a kernel that keeps the stream busy while the work is queued."""
    sweep = torch.empty(
        2 * torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda"
    )
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    work()
    samples: list[float] = []
    for sample in range(count):
        time.sleep(pause_s)
        sweep.zero_()
        if sample % 2:
            torch.cuda._sleep(0)  # one launch more, as in the harness's own timer
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        work()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(samples)


def pytorch_seconds(size: int, precision: str) -> float:
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    a, b = (torch.randn(size, size, device="cuda").to(TYPES[precision]) for _ in range(2))
    overhead = median_seconds(lambda: None)
    if precision != "e4m3":
        return median_seconds(lambda: a @ b) - overhead
    one = torch.ones((), device="cuda")
    return (
        median_seconds(lambda: torch._scaled_mm(a, b.t(), one, one, out_dtype=torch.float32))
        - overhead
    )


def main() -> None:
    params = {"device": "cuda", "check": "none", "pause": PAUSE_S}
    for size in (4096, 8192):
        ours: dict[str, list[float]] = {precision: [] for precision in TYPES}
        theirs: dict[str, list[float]] = {precision: [] for precision in TYPES}
        for _ in range(ROUNDS):
            results = run(*({"params": {**params, "size": size, "precision": p}} for p in TYPES))
            for precision, result in zip(TYPES, results, strict=True):
                ours[precision].append(own_cells(result)[0]["metrics"]["time_s"])
                theirs[precision].append(pytorch_seconds(size, precision))
        for precision in TYPES:
            rate, peer = (2e-12 * size**3 / statistics.median(s[precision]) for s in (ours, theirs))
            print(
                f"{size} {precision}: {rate:6.1f} TFLOP/s, PyTorch {peer:6.1f}, {rate / peer:.1%}"
            )


if __name__ == "__main__":
    main()
