"""Bug or rounding, for an unchanged PyTorch program. `only` shows that no other cause is found."""

import shutil

import numpy as np
from ops_support import PROGRAMS, RESULT, OpsTest
from program_support import PYTHON, skip_module_without_torch

skip_module_without_torch()


class Bugs(OpsTest):
    def test_each_is_placed_under_the_noise_of_bf16(self):
        run = self.ask(
            "language.py", "dtype=bfloat16 fault=none,eps,heads,linear", "record=ops", runs=0
        )
        self.only(run, "different-computation")
        labels = {cell["id"]: cell["params"]["fault"] for cell in run.cells}
        found = {labels[f["cells"][1]]: f["evidence"] for f in run.found("different-computation")}
        eps = found["eps"]
        self.assertEqual(
            (eps["module"], eps["baseline_value"], eps["value"]),
            ("blocks.1.second", "1e-05", "1.001e-05"),
        )
        self.assertEqual(found["heads"]["module"], "blocks.1")
        self.assertIn("hidden.tanh()", found["linear"]["baseline_source"])
        self.assertTrue(1e-4 < run.cells[0]["metrics"]["rounding_error"] < 0.1)
        chart = next(e for e in run.raw["exhibits"] if e["title"].startswith("The error through"))
        self.assertIn("blocks.1.second", chart["categories"])
        self.assertIn("self.second(x)", (run.folder / "report.md").read_text())

    def test_positions_that_padding_shifts(self):
        run = self.ask("language.py", "fault=positions pad=0,3")
        self.answer(run, "different-computation", source="self.places(positions)")

    def test_a_fused_optimizers_epsilon(self):
        run = self.ask("training.py", "optimizer=fused steps=2 fault=none,eps")
        self.assertEqual(self.answer(run, "different-computation")["phase"], "optimizer")

    def test_a_faulty_kernel(self):
        run = self.ask("language.py", "fault=none,kernel")
        self.assertEqual(self.answer(run, "beyond-rounding", source="tanh")["op"], "tanh")
        self.only(run, "beyond-rounding")

    def test_generation_in_transformers(self):
        run = self.ask("library_model.py", "sample=1 fault=none,scale")
        self.answer(run, "different-computation", module="layers.1.self_attn")

    def test_two_commits_are_compared_from_their_logs(self):
        script = shutil.copy(PROGRAMS / "language.py", self.scratch)
        command = ("program", "record=ops", "controls=false", "--", PYTHON, script)
        before = self.harness("explain", *command)
        text = (PROGRAMS / "language.py").read_text()
        with open(script, "w") as file:
            file.write("# a new line\n" + text.replace("k.mT / 4", "k.mT / 4.00001"))
        after = self.harness("explain", *command)
        run = self.harness("compare", before.folder, after.folder, code=1)
        place = self.answer(run, "different-computation", source="4.00001", module="blocks.0")
        self.assertEqual(place["line"], place["baseline_line"] + 1)
        self.only(self.harness("compare", before.folder, before.folder), "agreement")

        log = next(after.folder.rglob("*.oplog"))
        log.write_bytes(log.read_bytes()[:5000])
        self.only(self.harness("compare", before.folder, after.folder, code=1))


class Rounding(OpsTest):
    def test_the_tolerance_covers_the_results(self):
        text = (
            "import numpy\n"
            "net = torch.nn.Sequential(*(torch.nn.Linear(64, 64) for _ in range(3)))\n"
            "dtype = getattr(torch, side)\n"
            "y = net.to(dtype)(torch.randn(32, 64).to(dtype)).float().detach()\n"
            "numpy.save(side, y.numpy())\nprint(y.mean().item())"
        )
        run = self.script(text, "side=float32,bfloat16")
        found = self.answer(run, "rounding")
        x, y = (np.load(self.scratch / f"{side}.npy") for side in ("float32", "bfloat16"))
        self.assertTrue(0.1 < np.max(abs(x - y) / (found["atol"] + found["rtol"] * abs(x))) <= 1)
        self.only(run, "rounding")

    def test_the_tolerance_covers_what_python_makes_of_a_result(self):
        text = "loss = (torch.rand(9) + 8).to(getattr(torch, side)).float().mean().item()\n"
        run = self.script(
            text + "print('result', 2.718**loss)", "side=float32,bfloat16", RESULT, runs=2
        )
        found = self.answer(run, "rounding")
        x, y = (cell["metrics"]["result"] for cell in run.cells)
        self.assertLessEqual(abs(x - y), found["atol"] + found["rtol"] * x)

    def test_other_ops_and_padding_are_no_bug(self):
        setups = "attention=eager,sdpa dtype=bfloat16 mode=inference_mode pad=3 batch=2"
        self.only(self.ask("language.py", setups), "rounding")

    def test_a_large_convolutions_twin_is_put_together_from_pieces(self):
        text = """
conv, x = torch.nn.Conv2d(16, 4, 5), torch.randn(5, 16, 57, 57, requires_grad=True)
for piece in x.split(int(side)):
    conv(piece).square().sum().backward()
print(x.grad.norm().item(), conv.weight.grad[0, 0].tolist(), conv.bias.grad.tolist())
"""
        evidence = self.answer(self.script(text, "side=5,1"), "rounding")
        self.assertLess(evidence["twin_gap"], 1e-12)

    def test_autocast_with_a_scaler_and_pieces_are_no_bug(self):
        run = self.ask("training.py", "net=conv steps=3 autocast=bfloat16,float16 workers=1")
        self.only(run, "rounding")

    def test_ranks_keep_their_twins_through_an_all_reduce(self):
        run = self.ask("training.py", "net=lstm steps=2 ranks=1,2", "record=ops", runs=0)
        self.assertLessEqual(run.blamed() - {"not-on-gpu"}, {"rounding"})
        self.assertEqual(len(run.cells[1]["files"]), 2)
        self.assertLess(run.raw["findings"][0]["evidence"].get("twin_gap", 0), 1e-12)

    def test_a_near_tie_is_forced_and_what_follows_agrees(self):
        run = self.ask("language.py", "generate=greedy batch=8 dtype=float32,bfloat16", runs=2)
        self.assertLess(self.answer(run, "near-tie", source="argmax")["margin"], 0.02)
        self.assertEqual(run.found("near-tie")[0]["proof"]["kind"], "control")
        self.assertLessEqual(run.blamed() - {"not-on-gpu"}, {"near-tie", "rounding"})

    def test_an_overflow_that_leaves_the_results_finite(self):
        run = self.ask("language.py", "fault=overflow dtype=float32,float16")
        self.answer(run, "overflow", source="square()", module="blocks.1")
        self.only(run, "overflow")

    def test_cancellation(self):
        text = (
            "x = torch.randn(64, 100) + 300\nm = x.mean(1)\n"
            "v = x.var(1, correction=0) if side == 'a' else x.square().mean(1) - m * m\n"
            "print(v.max().item())"
        )
        run = self.script(text, "side=a,b")
        self.assertEqual(self.answer(run, "cancellation", source="m * m")["op"], "sub")
        self.only(run, "cancellation")


class Honesty(OpsTest):
    def test_what_python_does_with_a_result_is_unexplained(self):
        run = self.script("print(torch.randn(9).exp().sum().item() * float(side))", "side=1,1.5")
        self.answer(run, "different-results", "unexplained")

    def test_what_python_adds_does_not_hide_in_bf16s_rounding(self):
        text = "x = torch.rand(999).to(getattr(torch, side)).float().sum().item()\n"
        run = self.script(
            text + "print(x * (1.05 if side[0] == 'b' else 1))", "side=float32,bfloat16"
        )
        self.answer(run, "rounding", "consistent")

    def test_a_write_that_passes_the_dispatcher_by_starts_the_twin_again(self):
        text = (
            "x = torch.randn(50, 50).exp().to(getattr(torch, side))\n"
            "x.numpy()[3] *= 2\nprint((x @ x).mean().item())"
        )
        self.only(self.script(text, "side=float64,float32"), "rounding")

    def test_a_program_that_fails_under_the_recorder_costs_that_control_alone(self):
        text = "import os\nassert 'record' not in os.environ['HARNESS_CHANGES']\n"
        text += "print('result', side)"
        run = self.script(text, "side=1,2", RESULT, runs=2)
        self.assertIn(
            "exited with status 1", run.found("different-computation", "not-tested")[0]["summary"]
        )
        self.assertTrue(run.found("param:side", "consistent"))
