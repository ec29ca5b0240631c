"""The controls for slowness, on real PyTorch scripts that need no GPU."""

from pathlib import Path

from program_support import PYTHON, ProgramTest, skip_module_without_torch
from support import HARNESS, ROOT

skip_module_without_torch()

SCRIPTS = ROOT / "tests/programs/torch"
FAKE_CUPTI = Path(HARNESS).parents[1] / "fake-cupti/libcupti.so"
TIME = r"capture.time=time (\S+)"


def line_of(script, text):
    lines = (SCRIPTS / script).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class OnTheCpu(ProgramTest):
    def train(self, *flags, axes=()):
        script = SCRIPTS / "training_loop.py"
        return self.harness("explain", "program", *axes, "--", PYTHON, script, *flags)

    def test_a_slow_loader_is_taken_away_and_the_users_log_is_spared(self):
        log = self.fresh("losses.log")
        first = self.train("--delay", 0.08, "--log", log).raw["findings"][0]
        self.assertEqual((first["cause"], first["proof"]["kind"]), ("input-bound", "control"))
        evidence = first["evidence"]
        self.assertEqual(evidence["line"], line_of("training_loop.py", "in DataLoader("))
        self.assertLess(evidence["step_time_without_s"], evidence["step_time_s"] - 0.05)
        self.assertEqual(len(set(log.read_text().split())), 16)  # replayed losses would be others

    def test_a_healthy_loop_is_told_so_in_one_run(self):
        run = self.train("--width", 16384)
        self.assertEqual((run.blamed(), run.controls), ({"compute-bound"}, []))
        metrics = run.cells[0]["metrics"]
        self.assertAlmostEqual(metrics["samples_per_s"] * metrics["step_time_s"], 64)

    def test_ranks_without_a_sampler_do_more_work(self):
        first = self.train("--ranks", "{ranks}", axes=["ranks=1,2"]).raw["findings"][0]
        self.assertEqual((first["cause"], first["verdict"]), ("more-work", "confirmed"))
        self.assertEqual(first["evidence"]["samples"], 2048)
        self.assertTrue(self.train("--ranks", 2).found("more-work"))
        shared = self.train("--ranks", "{ranks}", "--split", 1, axes=["ranks=1,2"])
        self.assertEqual(shared.found("more-work", "ruled-out")[0]["evidence"]["samples"], 1024)
        self.assertNotIn("more-work", shared.blamed())

    def test_the_rank_with_the_slow_loader_is_named(self):
        run = self.train("--ranks", 2, "--delay", 0.1, axes=["controls=false"])
        self.assertEqual(run.found("straggler")[0]["evidence"]["rank"], 1)


class OnAPretendGpu(ProgramTest):
    def pretend(self, fault, capture=TIME):
        if not FAKE_CUPTI.exists():
            self.skipTest("harness was built without CUPTI")
        command = (PYTHON, SCRIPTS / "pretend_gpu.py", FAKE_CUPTI, fault)
        return self.harness("explain", "program", capture, "--", *command)

    def test_a_timer_that_does_not_wait(self):
        first = self.pretend("timer").raw["findings"][0]
        self.assertEqual((first["cause"], first["proof"]["kind"]), ("timer-misses-work", "control"))
        self.assertEqual(first["evidence"]["line"], line_of("pretend_gpu.py", "stop = "))
        self.assertGreater(first["evidence"]["true_s"], 0.059)

    def test_a_timer_that_waits_and_readings_that_are_no_timer(self):
        for fault in ("none", "unused"):
            self.assertNotIn("timer-misses-work", self.pretend(fault).blamed())

    def test_the_line_whose_product_runs_on_the_cpu(self):
        run = self.pretend("cpu", r"capture.steps=steps (\d+)")
        self.assertNotIn("matched no line", run.stdout)  # of the control, which is ended early
        first = run.raw["findings"][0]
        self.assertEqual((first["cause"], first["verdict"]), ("not-on-gpu", "confirmed"))
        self.assertEqual(first["evidence"]["line"], line_of("pretend_gpu.py", "matrix @"))
