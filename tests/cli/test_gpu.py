"""gemm on a real GPU. Without one, the module exits with the code that CTest shows as skipped."""

import os
import subprocess
import sys
import time

from support import HARNESS, HarnessTest

if "cuda:0" not in subprocess.run([HARNESS, "doctor"], capture_output=True, text=True).stdout:
    print("skipped: there is no GPU")
    sys.exit(77)


class Gpu(HarnessTest):
    environment = dict(os.environ)
    checks_schema = False

    def cuda(self, *args, code=0):
        return self.gemm("device=cuda", "check=none", *args, code=code)

    def test_the_ladder_ends_with_nothing_left_over(self):
        setups = [{"device": "cpu"}, {"device": "gpu", "precision": "tf32"}]
        run = self.sections([{"params": {"size": 512}, "matrix": {"setup": setups}}], "--strict")
        self.assertIn("fp32 takes", run.found("input-rounding")[0]["fix"])
        self.assertTrue(run.found("left-over", "ruled-out") and run.cells[1]["facts"]["kernels"])

    def test_one_row_ignores_tf32(self):
        run = self.gemm("device=cuda", "precision=tf32", "size=2048", "m=1,512")
        self.assertEqual([f["cells"] for f in run.found("mode-ignored")], [[run.cells[0]["id"]]])
        self.assertIn("in a batch of 512", run.found("input-rounding")[0]["summary"])

    def test_a_sound_timing_is_left_alone(self):
        run = self.cuda("size=4096")
        self.assertEqual(run.blamed(), set())
        self.assertEqual(run.cells[0]["metrics"]["copied_bytes"], 0)

    def test_each_mistake_is_confirmed_by_its_control(self):
        cases = {
            "timer-misses-work": "size=4096 timer=idle-stream",
            "impossible-rate": "size=4096 timer=host-unsynced",
            "first-call": "size=1000 warmup=false",
            "not-on-gpu": "size=2048 operands=host",
            "transfer": "size=2048 operands=copied",
            "allocation": "size=2048 allocate=each-call",
            "warm-cache": "m=1 n=2048 k=4096 precision=fp16 cache=warm",
            "unaligned-shape": "size=4097 precision=fp16",
        }
        for cause, arguments in cases.items():
            with self.subTest(cause):
                self.assertTrue(self.cuda(*arguments.split()).found(cause))

    def test_the_best_algorithm_is_judged_and_its_result_is_sound(self):
        for shape in ("m=64 n=4096 k=14336 precision=bf16", "m=256 n=1001 k=2048", "size=1"):
            with self.subTest(shape):
                run = self.gemm("device=cuda", "algorithm=best", "transpose_b=true", *shape.split())
                (finding,) = (f for f in run.raw["findings"] if f["cause"] == "kernel-choice")
                choice = run.cells[0]["facts"]["algorithm"]
                self.assertGreater(choice["candidates"], 0)
                self.assertFalse(run.found("beyond-rounding"))
                if finding["verdict"] == "confirmed":
                    self.assertGreater(finding["evidence"]["gain"], 1)
                    self.assertIn(f"_tile_{choice['settings']['TILE_ID']}_", finding["fix"])

    def test_copies_and_kernels_are_counted(self):
        host, copied = self.cuda("size=512", "operands=host,copied").cells
        self.assertEqual((host["metrics"]["gpu_kernels"], host["metrics"]["copied_bytes"]), (0, 0))
        self.assertEqual(copied["metrics"]["copied_bytes"], 2 * 4 * 512**2)

    def test_another_process_is_noticed(self):
        busy = [HARNESS, "explain", "gemm", "device=cuda", "size=6144", "sustain=60s", "-q"]
        with subprocess.Popen([*busy, "--out", self.fresh()], stderr=subprocess.DEVNULL) as rival:
            time.sleep(3)
            try:
                self.assertTrue(self.cuda("size=1024").found("shared-device"))
            finally:
                rival.terminate()
