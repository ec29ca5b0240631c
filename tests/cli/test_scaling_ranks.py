"""multigpu-scaling on real MPI ranks. No test here needs a quiet machine."""

import os
import re
import subprocess
import sys

import numpy as np
from support import HARNESS, HarnessTest

if not re.search(
    r"^mpi +(?!none)\S",
    subprocess.run([HARNESS, "doctor"], capture_output=True, text=True).stdout,
    re.M,
):
    print("skipped: there is no MPI")
    sys.exit(77)

MODEL = ("widths=[32,64,48,10]", "batch=100", "steps=5", "scaling=strong")


class Ranks(HarnessTest):
    def explain(self, *args, code=0):
        return self.harness("explain", "multigpu-scaling", "device=cpu", *args, code=code)

    def test_uneven_shards_train_as_one_rank_does(self):
        run = self.explain(
            *MODEL, "precision=fp64", "bucket_size=1KiB", "ranks=3", "overlap=false,true"
        )
        alone = next(cell for cell in run.controls if cell["params"]["ranks"] == 1)
        for cell in run.cells:
            self.assertEqual(len(cell["facts"]["bucket_bytes"]), 3)
            self.assertLess(cell["metrics"]["gradient_error"], 1e-13)
            np.testing.assert_allclose(cell["series"]["loss"], alone["series"]["loss"], rtol=1e-13)
        self.assertLess(alone["series"]["loss"][-1], alone["series"]["loss"][0])
        self.assertFalse(run.blamed() & {"mean-of-means", "gradient-mismatch", "more-work"})

    def test_averaging_by_rank_is_wrong_only_for_unequal_shards(self):
        run = self.explain(*MODEL, "averaging=by-rank", "ranks=2,3")
        even, uneven = run.cells
        self.assertEqual([f["cells"][-1] for f in run.found("mean-of-means")], [uneven["id"]])
        self.assertLess(even["metrics"]["gradient_error"], 1e-5)
        self.assertGreater(uneven["metrics"]["gradient_error"], 1e-3)

    def test_waiting_hides_inside_the_all_reduce(self):
        run = self.explain(*MODEL, "ranks=2", "straggler=0ms,200ms")
        (finding,) = run.found("straggler")
        late = run.cells[1]
        self.assertEqual((finding["cells"][-1], finding["evidence"]["late_rank"]), (late["id"], 1))
        self.assertGreater(min(late["series"]["backward_s_by_rank"]), 0.1)
        self.assertGreater(late["metrics"]["wait_s"], 0.1)
        self.assertGreater(late["metrics"]["wait_s"], late["metrics"]["communication_s"])

    def test_each_collective_is_checked_and_has_its_bus_factor(self):
        factors = {
            "all-reduce": 4 / 3,
            "all-gather": 2 / 3,
            "reduce-scatter": 2 / 3,
            "broadcast": 1,
        }
        run = self.on_one_core("ranks=3", "bytes=100000", "collective=" + ",".join(factors))
        for cell, factor in zip(run.cells, factors.values(), strict=True):
            metrics, size = cell["metrics"], cell["facts"]["array_bytes"]
            self.assertEqual(size, 99996 if factor < 1 else 100000)
            self.assertAlmostEqual(metrics["algbw"] * metrics["communication_s"] / size, 1)
            self.assertAlmostEqual(metrics["busbw"] / metrics["algbw"], factor)

    def test_a_sweep_marks_the_buckets(self):
        run = self.explain("ranks=2", "max_bytes=1KiB", "widths=[128,128]")
        self.assertEqual(run.cells[0]["series"]["communication_s_sizes"], [4, 16, 64, 256, 1024])
        self.assertEqual("latency_s" in run.cells[0]["metrics"], not run.found("shared-device"))
        self.assertIn("bucket of 64.5 KiB", (run.folder / "report.html").read_text())

    def test_one_rank_has_no_busbw(self):
        self.assertNotIn("busbw", self.explain("ranks=1", "bytes=4KiB").cells[0]["metrics"])

    def on_one_core(self, *args, code=0):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            return self.explain(*args, code=code)
        finally:
            os.sched_setaffinity(0, cores)

    def test_ranks_on_one_core_give_no_speed_up_and_no_link(self):
        run = self.on_one_core("ranks=1,2", "steps=8", "input=loader")
        self.assertIn("2 ranks had 1 core", str(run.found("shared-device")))
        self.assertTrue(run.found("more-work"))
        for finding in run.raw["findings"]:
            self.assertFalse({"speedup", "step_time_s_ratio"} & set(finding["evidence"]))
        self.assertIn("shared device", self.on_one_core("link=fitted", code=3).cells[0]["reason"])

    def test_a_delay_is_not_ruled_out_where_times_cannot_be_compared(self):
        run = self.on_one_core(*MODEL, "ranks=2", "straggler=0ms,20ms")
        self.assertIn("shared device", run.found("param:straggler", "not-tested")[0]["summary"])

    def test_a_projection_is_marked_as_modelled(self):
        run = self.explain("link=nvlink4", "widths=[256,256,10]", "batch=64")
        cell = run.cells[0]
        self.assertEqual(
            (cell["source"], cell["series"]["efficiency_ranks"][-1]), ("modelled", 1024)
        )
        weak = cell["series"]["efficiency_weak"]
        self.assertEqual((weak[0], weak), (1, sorted(weak, reverse=True)))
        self.assertIn("NCCL's tuning model", run.found("projection", "consistent")[0]["summary"])

    def test_without_a_gpu_cuda_is_skipped_and_gpu_falls_back(self):
        run = self.harness("explain", "multigpu-scaling", *MODEL, "ranks=2", "device=cuda,gpu")
        self.assertIn("no GPU", run.cells[0]["reason"])
        self.assertEqual(run.cells[1]["facts"]["device"], "cpu")
        self.assertIn("'gpu' ran as cpu", (run.folder / "report.md").read_text())

    def test_a_launcher_that_starts_too_few_is_noticed(self):
        local = {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1"}
        self.environment = {**self.environment, **local, "OMPI_MCA_ess_singleton_isolated": "1"}
        run = self.explain("ranks=2", "--launcher", "env", code=3)
        self.assertIn("MPI sees 1 of the 2 ranks", run.cells[0]["reason"])

    def test_a_rank_that_hangs_ends_its_cell(self):
        run = self.explain(*MODEL, "ranks=2", "straggler=1h", "--timeout", "2s", code=3)
        self.assertEqual(run.cells[0]["status"], "timeout")
        processes = subprocess.run(
            ["ps", "-eww", "-o", "args"], capture_output=True, text=True
        ).stdout
        self.assertNotIn(str(run.folder), processes)
