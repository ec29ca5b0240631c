"""gemm's rate with algorithm=best as a multiple of PyTorch's, on Linear layers of real models."""

import statistics
from functools import partial

import torch
from pytorch_rate import TYPES, median_seconds
from runner import Json, run

SAMPLES = 60
PAUSE_S = 2e-3  # on both sides, since the clock would fall further for whichever runs longer
# Tokens, outputs, inputs and type.
LAYERS = {
    "Llama 3 8B, QKV, decoding": (1, 6144, 4096, "bf16"),
    "Llama 3 8B, down, decoding": (1, 4096, 14336, "bf16"),
    "Llama 3 8B, attention output, 16 streams": (16, 4096, 4096, "bf16"),
    "Llama 3 8B, gate and up, 32 streams": (32, 28672, 4096, "bf16"),
    "Llama 3 8B, down, 64 streams": (64, 4096, 14336, "bf16"),
    "Llama 3 70B, an eighth of QKV, 8 streams": (8, 1280, 8192, "bf16"),
    "Qwen2.5 7B, down, 128 streams": (128, 3584, 18944, "bf16"),
    "DeepSeek-V3, KV compression, 64 streams": (64, 576, 7168, "bf16"),
    "Llama 3.2 1B, vocabulary, 8 streams": (8, 128256, 2048, "bf16"),
    "GPT-2, vocabulary, decoding": (1, 50257, 768, "fp16"),
    "Whisper medium, vocabulary, 5 beams": (5, 51865, 1024, "fp16"),
    "GPT-2, vocabulary": (1024, 50257, 768, "bf16"),
    "BERT, vocabulary": (512, 30522, 768, "fp16"),
    "BERT, up": (4096, 3072, 768, "fp16"),
    "GPT-2, QKV": (8192, 2304, 768, "bf16"),
    "Llama 3 8B, QKV, prefill": (512, 6144, 4096, "bf16"),
    "Llama 3 8B, down, prefill": (2048, 4096, 14336, "bf16"),
    "Mixtral, an expert's up": (256, 14336, 4096, "bf16"),
    "ViT-B, down, 32 images": (6304, 768, 3072, "tf32"),
    "ResNet-50, classes": (256, 1000, 2048, "fp32"),
}


def pytorch_seconds(m: int, n: int, k: int, precision: str) -> float:
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    x, weight = (torch.randn(rows, k, device="cuda").to(TYPES[precision]) for rows in (m, n))
    seconds = partial(median_seconds, pause_s=PAUSE_S, count=SAMPLES)
    return seconds(lambda: torch.nn.functional.linear(x, weight)) - seconds(lambda: None)


def experiment(m: int, n: int, k: int, precision: str) -> Json:
    params = {"device": "cuda", "check": "none", "transpose_b": True, "algorithm": "best"}
    return {"params": {**params, "pause": PAUSE_S, "m": m, "n": n, "k": k, "precision": precision}}


def median_of(result: Json, algorithm: str) -> float | None:
    """Over the cell and its controls. The default has none where no candidate beat it."""
    shape = [result["cells"][0]["params"][name] for name in "mnk"]
    times = [
        cell["metrics"]["time_s"]
        for cell in result["cells"]
        if [cell["params"][name] for name in ("m", "n", "k", "algorithm")] == [*shape, algorithm]
    ]
    return float(statistics.median(times)) if times else None


def main() -> None:
    before = [pytorch_seconds(*layer) for layer in LAYERS.values()]
    results = run(*(experiment(*layer) for layer in LAYERS.values()))
    gains, by_default = [], []
    for (name, layer), earlier, result in zip(LAYERS.items(), before, results, strict=True):
        peer = (earlier + pytorch_seconds(*layer)) / 2
        best = median_of(result, "best") or float("nan")
        gains.append(peer / best)
        by_default.append(peer / (median_of(result, "default") or best))
        (finding,) = (f for f in result["findings"] if f["cause"] == "kernel-choice")
        print(
            f"{name}: {best * 1e6:.1f} µs, PyTorch {peer * 1e6:.1f}, {gains[-1]:.3f} times its rate"
            f" ({by_default[-1]:.3f} by default); {finding['verdict']}"
            + ", with other bits"
            * finding["evidence"].get("changes_bits", False)
        )
    for name, ratios in (("best", gains), ("default", by_default)):
        mean = statistics.geometric_mean(ratios)
        print(f"{name}: geometric mean {mean:.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")


if __name__ == "__main__":
    main()
