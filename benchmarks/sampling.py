"""How long six GPU cells take to reach a 1% interval, and how often a cell differs from itself."""

import time
from collections import Counter
from itertools import chain

from runner import Json, own_cells, run

ROUNDS = 3
SELF_COMPARISONS = 20
SIZES, PRECISIONS = [1024, 4096, 8192], ["fp32", "tf32"]


def time_to_converge(name: str, *experiments: Json) -> None:
    start = time.perf_counter()
    results = run(*experiments)
    print(f"{name}: {time.perf_counter() - start:.2f} s as a whole process")
    for cell in chain(*map(own_cells, results)):
        median = cell["metrics"]["time_s"]
        margin = max(abs(end / median - 1) for end in cell["intervals"]["time_s"])
        print(
            f"  {cell['params']['size']} {cell['params']['precision']}:"
            f" {median * 1e6:.1f} µs ±{margin:.2%},"
            f" {cell['facts']['time_s_stop']},"
            f" {len(cell['series']['time_s_samples'])} samples, cell took {cell['elapsed_s']:.2f} s"
        )


def false_differences(size: int, precision: str) -> None:
    params = {"device": "cuda", "size": size, "precision": precision, "check": "none"}
    results = run(*[{"params": params, "matrix": {"seed": [0, 0]}}] * SELF_COMPARISONS)
    changes = Counter(own_cells(result)[1]["against_baseline"][0]["change"] for result in results)
    print(
        f"{size} {precision}: {changes['lower'] + changes['higher']} of {SELF_COMPARISONS} lone runs"
        f" seem to differ from a repeat, and {changes['unknown']} are left open by their SM clocks"
    )


def main() -> None:
    gpu = {"device": "cuda"}
    apart = [{"params": gpu | {"precision": p}, "matrix": {"size": SIZES}} for p in PRECISIONS]
    together = {"params": gpu, "matrix": {"size": SIZES, "precision": PRECISIONS}}
    for _ in range(ROUNDS):
        time_to_converge("timed and replayed", *apart)
        time_to_converge("and tf32 proved against fp32", together)
    false_differences(1024, "fp32")
    false_differences(4096, "tf32")


if __name__ == "__main__":
    main()
