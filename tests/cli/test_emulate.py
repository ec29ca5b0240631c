"""emulate=MODEL: an unchanged CUDA program, on a machine that needs no GPU."""

import json
import os
import subprocess
from pathlib import Path

from ops_support import PROGRAMS, OpsTest
from program_support import (
    FP32_KERNEL,
    PYTHON,
    SLOWNESS,
    ProgramTest,
    layers,
    skip_module_without_torch,
)
from support import HARNESS, ROOT

skip_module_without_torch()

NET = """
torch.lgamma(torch.ones(1, device=side))
print("took 0.25 s")
net = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.Dropout(0.3)).to(side)
torch.backends.cuda.matmul.allow_tf32 = True
print("result", *net(torch.randn(64, 256).to(side))[0, :8].tolist())
"""


class StandIn(OpsTest):
    def test_in_one_process(self):
        package = Path(HARNESS).parents[1] / "share/harness/python"
        cases = subprocess.run(
            [PYTHON, "-B", PROGRAMS / "stand_in_cases.py"],
            env=os.environ | {"PYTHONPATH": str(package)},
            capture_output=True,
            text=True,
        )
        self.assertEqual(cases.returncode, 0, cases.stderr[-5000:])

    def test_twenty_steps_with_dropout_end_in_the_h100s_bits(self):
        program = [ROOT / "benchmarks/programs/three_models.py", "training", "bf16", "cuda", "."]
        settings = "emulate=h100", "controls=false"
        (cell,) = self.harness("explain", "program", *settings, "--", PYTHON, *program).cells
        self.assertEqual(cell["metrics"]["exact_ops"], 1)
        self.assertEqual(cell["facts"]["output"].split()[-1], "0.4450759291648865")

    def test_cpu_against_emulated_cuda(self):
        run = self.script(NET, "side=cpu,cuda", "emulate=h100", r"capture.time=took (\S+)", runs=3)
        cpu, gpu = run.cells
        self.assertEqual((cpu["source"], gpu["source"]), ("measured", "emulated"))
        self.assertLessEqual({"wall_s", "time"}, set(cpu["metrics"]))
        self.assertEqual(set(gpu["metrics"]), {"exact_ops"})
        self.assertIn("The first approximate one is lgamma at own.py:5", gpu["notes"][0])

        # Whether fp32's sums differ too depends on this CPU's BLAS.
        self.assertEqual(
            run.blamed() - {"rounding"} - SLOWNESS, {"different-generator", "hidden-tf32"}
        )
        self.answer(run, "different-generator", module="net.1")
        (tf32,) = run.found("hidden-tf32")
        self.assertEqual(tf32["evidence"]["module"], "net.0")
        self.assertTrue(1e-4 < tf32["evidence"]["rtol"] < 1e-2, tf32["evidence"])


class Judging(ProgramTest):
    """Shell scripts leave what the stand-in and the tracer would."""

    def tallies(self, **facts):
        tally = {"exact": 3, "approximate": [], "allows_tf32": False, "refused": []} | facts
        folder = '"$HARNESS_FOLDER/emulation"'
        return f"mkdir {folder}; cp {self.write(json.dumps(tally), 'tally')} {folder}/1.json"

    def either(self, emulated, real):
        return (
            f'case "$HARNESS_CHANGES" in *emulate=*) {self.tallies()}; {self.gives(emulated)};; '
            f"*) {self.traces(FP32_KERNEL)}; {self.gives(real)};; esac"
        )

    def test_the_real_gpus_bits_are_a_replay(self):
        run = self.shell(self.either(layers(), layers()), "emulate=none,h100", "controls=false")
        self.assertEqual(run.found("gpu-arithmetic")[0]["proof"]["kind"], "replay")
        other = self.either(layers(head=1e-7), layers())
        self.assertFalse(self.shell(other, "emulate=none,h100").found("gpu-arithmetic"))

    def test_compare_pairs_an_emulated_run_with_a_real_one(self):
        for emulated, proofs in ((layers(), 1), (layers(head=1e-7), 0)):
            script = self.either(emulated, layers())
            x, y = (self.shell(script, "--keep-tensors", *more) for more in ([], ["emulate=h100"]))
            findings = self.harness("compare", x.folder, y.folder).raw["findings"]
            kinds = [(finding.get("proof") or {}).get("kind") for finding in findings]
            self.assertEqual(kinds.count("replay"), proofs)

    def test_equal_results_of_approximate_ops_promise_nothing_of_real_gpus(self):
        op = {"op": "erf", "calls": 1, "file": "a.py", "line": 1, "module": "", "phase": 0}
        for approximate in ([], [op]):
            script = f"{self.tallies(approximate=approximate)}; {self.gives(layers())}"
            (same,) = self.shell(script, "emulate=a100,h100").found("param:emulate", "ruled-out")
            self.assertEqual("may still differ" in same["summary"], bool(approximate))

    def test_what_tf32_costs_a_lone_cell(self):
        for without, is_found in ((layers(), True), (layers(conv=3e-4), False)):
            script = (
                f'{self.tallies(allows_tf32=True)}; if [ "$NVIDIA_TF32_OVERRIDE" ]; '
                f"then {self.gives(without)}; else {self.gives(layers(conv=3e-4))}; fi"
            )
            self.assertEqual(
                bool(self.shell(script, "emulate=a100").found("hidden-tf32")), is_found
            )

    def test_models_that_were_not_checked_and_caught_refusals_are_told(self):
        run = self.shell(self.tallies(refused=["a.py:3: NCCL cannot be emulated"]), "emulate=v100")
        exactness, refusal = run.cells[0]["notes"]
        self.assertIn("against no V100", exactness)
        self.assertIn("a.py:3: NCCL", refusal)

    def test_kernels_on_a_real_gpu_fail_an_emulated_cell(self):
        run = self.shell(f"{self.tallies()}; {self.traces(FP32_KERNEL)}", "emulate=h100", code=3)
        self.assertIn("ran on a real GPU", run.cells[0]["reason"])

    def test_a_program_that_is_not_pytorch_is_not_emulated(self):
        run = self.shell("true", "emulate=h100")
        self.assertEqual(run.cells[0]["source"], "measured")
        self.assertIn("Nothing was emulated", run.raw["notes"][0])
        self.assertEqual(self.shell("echo {emulate}", "emulate=own").cells[0]["status"], "ok")

    def test_an_unknown_model(self):
        self.assertIn(
            "a100, l40s", self.call("explain", "program", "emulate=h1", "--", "true", code=2).stderr
        )
