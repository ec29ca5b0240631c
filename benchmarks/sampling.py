"""How long six GPU cells take to reach a 1% interval, and how often a cell differs from itself."""

import time

from runner import own_cells, run

ROUNDS = 3
SELF_COMPARISONS = 20


def time_to_converge(check: str) -> None:
    start = time.perf_counter()
    matrix = {"size": [1024, 4096, 8192], "precision": ["fp32", "tf32"]}
    (result,) = run({"params": {"device": "cuda", "check": check}, "matrix": matrix})
    print(f"whole process with check={check}: {time.perf_counter() - start:.1f} s")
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
    clocks_apart = [
        abs(first["metrics"]["sm_clock_hz"] / second["metrics"]["sm_clock_hz"] - 1) > 0.01
        for first, second in map(own_cells, results)
        if second["against_baseline"][0]["change"] != "none"
    ]
    print(
        f"{size} {precision}: {len(clocks_apart)} of {SELF_COMPARISONS} lone runs seem to differ"
        f" from a repeat, {sum(clocks_apart)} of them at another SM clock"
    )


if __name__ == "__main__":
    for check in ("auto", "none") * ROUNDS:
        time_to_converge(check)
    false_differences(1024, "fp32")
    false_differences(4096, "tf32")
