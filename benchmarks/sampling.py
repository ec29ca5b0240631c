"""How long six GPU cells take to reach a 1% interval, and how often a cell differs from itself."""

import time
from collections import Counter

from runner import own_cells, run

ROUNDS = 3
SELF_COMPARISONS = 20


def time_to_converge() -> None:
    start = time.perf_counter()
    matrix = {"size": [1024, 4096, 8192], "precision": ["fp32", "tf32"]}
    (result,) = run({"params": {"device": "cuda"}, "matrix": matrix})
    print(f"whole process: {time.perf_counter() - start:.1f} s")
    for cell in own_cells(result):
        median = cell["metrics"]["time_s"]
        margin = max(abs(end / median - 1) for end in cell["intervals"]["time_s"])
        print(
            f"  {cell['label']}: {median * 1e6:.1f} µs ±{margin:.2%},"
            f" {cell['facts']['time_s_stop']},"
            f" {len(cell['series']['time_s_samples'])} samples, cell took {cell['elapsed_s']:.2f} s"
        )


def false_differences(size: int, precision: str) -> None:
    params = {"device": "cuda", "size": size, "precision": precision, "check": "none"}
    results = run(*[{"params": params, "matrix": {"seed": [0, 0]}}] * SELF_COMPARISONS)
    changes = Counter(own_cells(result)[1]["against_baseline"][0]["change"] for result in results)
    apart = changes["lower"] + changes["higher"]
    print(
        f"{size} {precision}: {apart} of {SELF_COMPARISONS} lone runs seem to differ from a repeat,"
        f" and {changes['unknown']} are left open by their SM clocks"
    )


if __name__ == "__main__":
    for _ in range(ROUNDS):
        time_to_converge()
    false_differences(1024, "fp32")
    false_differences(4096, "tf32")
