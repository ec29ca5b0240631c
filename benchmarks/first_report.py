"""The time from a fresh clone to the first report, against that of an earlier commit.

first_report.py [COMMIT]

Both are built on two cores with no compiler cache. The system's packages must be installed.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "8754ddd"


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(commit: str) -> tuple[float, float]:
    """The wall time and the CPU time."""
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
        start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
        subprocess.run(
            ["scripts/run", "experiments/tf32.yaml"],
            cwd=clone,
            env=os.environ | {"CCACHE_DISABLE": "1"},
            capture_output=True,
            check=True,
        )
        wall, cpu = time.perf_counter() - start, cpu_seconds_of_children() - cpu_start
    print(f"{commit}: {wall:.0f} s, and {cpu:.0f} s of CPU time", flush=True)
    return wall, cpu


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    now, before = measure("HEAD"), measure(sys.argv[1] if sys.argv[1:] else FIRST_RELEASE)
    print(f"{now[0] / before[0]:.2f} of the time, and {now[1] / before[1]:.2f} of the CPU time")
