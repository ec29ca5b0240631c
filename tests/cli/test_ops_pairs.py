"""The whole answer for each small pair of tests/programs/torch/pairs.py, from its two logs."""

import os
import subprocess
import tempfile
from pathlib import Path

from ops_support import PROGRAMS, OpsTest
from program_support import PYTHON, skip_module_without_torch
from support import ROOT

skip_module_without_torch()

BUG = "different-computation"


class Pairs(OpsTest):
    @classmethod
    def setUpClass(cls):
        logs = tempfile.TemporaryDirectory()
        cls.addClassCleanup(logs.cleanup)
        cls.logs = Path(logs.name)
        environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
        command = [PYTHON, "-B", "-Wignore", PROGRAMS / "pairs.py", cls.logs]
        subprocess.run(command, env=environment, check=True)

    def check(self, name, cause, verdict="confirmed", source="", says="", fix=""):
        with self.subTest(name):
            logs = f"op_log={self.logs / name}/baseline,{self.logs / name}/changed"
            run = self.harness("explain", "program", logs, "--", name)
            self.answer(run, cause, verdict, source)
            self.assertIn(says, run.raw["findings"][0]["summary"])
            self.assertIn(fix, run.raw["findings"][0].get("fix", ""))

    def test_rounding_that_does_harm_is_placed(self):
        self.check("log_of_softmax", "overflow", source=".log()", fix="log_softmax")
        self.check("saturated_sigmoid", "rounding", source="sigmoid()", says="magnifies")
        self.check("running_sum", "rounding", source="+=", fix="in fp32")
        self.check("small_steps", "rounding", source="step()", fix="autocast")
        self.check("mean_near_zero", "rounding", fix="Nothing is wrong")

    def test_rounded_constants_and_inputs_are_no_bug_and_hide_none(self):
        for name in ("short_constant", "constant_in_a_tensor", "inputs_that_numpy_rounded"):
            self.check(name, "rounding", fix="Nothing is wrong")
        self.check("bug_before_a_short_constant", BUG, says="eps=1.001e-05")

    def test_what_twins_cannot_tell(self):
        self.check("chaos", "different-results", "unexplained", says="chaotic")
        self.check("tiny_epsilon", "different-results", "unexplained", says="than fp32 can tell")
        self.check("rate_from_the_loss", "different-results", "unexplained", says="Python may")

    def test_shapes_integers_and_masks(self):
        self.check("reshape_for_transpose", BUG, source="x.T", says="another order")
        self.check("broadcast", BUG, says="to 32 × 32 here")
        self.check("wrapping_bytes", BUG, says="dtype=uint8")
        self.check("masked_row", BUG, says="a whole row is masked")
        self.check("shifted_labels", BUG, says="runs roll")
        self.check("causal_mask_on_a_cache", BUG, source="is_causal=True")

    def test_runs_of_other_shapes(self):
        self.check("one_row_at_a_time", BUG, says="mul works on 4 × 16")
        self.check("result_of_another_length", BUG, says="ceil_mode=True")
        self.check("scaled_in_smaller_batches", BUG, source="1.5")

    def test_a_port_by_hand_is_placed_in_a_range_of_lines(self):
        self.check("attention_by_hand", BUG, source="q @ k.mT", says="can be in any of these")

    def test_training(self):
        self.check("no_zero_grad", BUG, source="backward()", fix="zero_grad()")
        self.check("summed_pieces", BUG, says="exactly 4 times", fix="not averaged")
        self.check("adamw", BUG, says="class=AdamW")
        self.check("lost_optimizer", BUG, fix="optimizer.load_state_dict")

    def test_values_that_the_other_run_has_elsewhere(self):
        self.check("weights_not_loaded", BUG, says="draw the same numbers")
        self.check("batch_norm_after_a_warm_up", "training-mode")
        self.check("dropped_rows", "training-mode")

    def test_randomness(self):
        self.check("shuffled", BUG, says="randperm", fix="same order")
        self.check("dropout_by_hand", "different-generator", "consistent")
        self.check("checkpoint_that_draws_again", "stream-position", fix="preserve_rng_state")

    def test_frozen_torchscript_is_recorded(self):
        self.check("frozen_torchscript", BUG, "ruled-out")
