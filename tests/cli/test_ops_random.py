"""Randomness in an unchanged PyTorch program, and the controls that take it away."""

import shutil

from ops_support import RESULT, OpsTest
from program_support import skip_module_without_torch

skip_module_without_torch()

NET = """
net = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Dropout(0.3), torch.nn.Linear(64, 1))
x = torch.randn(32, 8)
"""
LOSS = "print(f'result {net(x).square().mean().item():.9f}')\n"


class Draws(OpsTest):
    def test_an_extra_draw_is_taken_away_and_a_bug_behind_it_found(self):
        text = NET + "if side == 'b':\n    torch.rand(3)\n" + LOSS
        run = self.script(
            text.replace(".square()", '.pow(4 if side > "a" else 2)'), "side=a,b", runs=2
        )
        self.answer(run, "different-computation", source="pow")
        (shift,) = run.found("stream-position")
        self.assertEqual(
            (shift["evidence"]["source"], shift["proof"]["kind"]), ("torch.rand(3)", "control")
        )
        self.assertAlmostEqual(shift["share"] + run.raw["findings"][0]["share"], 1)

    def test_a_generator_that_is_set_back(self):
        text = (
            NET
            + "for step in range(3):\n"
            + "    if side == 'b' and step:\n        torch.manual_seed(0)\n    "
            + LOSS
        )
        run = self.script(text, "side=a,b", runs=2)
        self.answer(run, "stream-position", module="net.1")
        self.only(run, "stream-position")

    def test_another_seed(self):
        run = self.script("torch.manual_seed(int(side))" + NET + LOSS, "side=1,2")
        self.assertEqual(self.answer(run, "different-generator", source="Linear")["seed"], 2)

    def test_masks_and_noise_from_a_gpu_are_two_causes(self):
        loss = "(net.to(side)(x.to(side)) - torch.randn(32, 1, device=side)).square().mean()"
        text = NET + f"loss = {loss}\nloss.backward()\nprint(loss.item())"
        run = self.script(text, "side=cpu,cuda", "emulate=h100", runs=3)
        places = {f["evidence"]["module"] for f in run.found("different-generator")}
        self.assertEqual(places, {"net.1", ""})

    def test_a_shard_keeps_its_proof_when_it_is_moved_or_loses_its_logs(self):
        text = NET + "torch.manual_seed(int(side))\n" + LOSS
        shard = self.script(text, "side=1,2", "--shard=1/1", runs=2)
        self.assertEqual(shard.found("different-generator")[0]["proof"]["kind"], "control")
        moved = shard.folder.rename(self.fresh("moved"))
        merged = self.harness("report", moved)
        self.assertEqual(merged.raw["findings"], shard.raw["findings"])
        self.assertNotIn("notes", merged.raw)
        shutil.rmtree(moved / "files")
        bare = self.harness("report", moved)
        self.assertEqual(bare.raw["findings"], shard.raw["findings"])
        self.assertIn("each shard's own", bare.raw["notes"][0])

    def test_dropout_that_is_left_training(self):
        run = self.script(NET + "net.train(side == 'b')\n" + LOSS, "side=a,b", runs=2)
        self.answer(run, "training-mode", module="net.1")
        self.only(run, "training-mode")

    def test_another_rate_of_dropout_is_no_matter_of_chance(self):
        run = self.script(NET.replace("0.3", "float(side)") + LOSS, "side=0.3,0.4")
        self.only(run, "different-computation")


class OutsidePyTorch(OpsTest):
    def test_another_seed_for_pythons_generator(self):
        text = (
            "import random\nrandom.seed(int(side))" + NET + "x = x.roll(random.randrange(8), 1)\n"
        )
        run = self.script(text + LOSS, "side=0,1", runs=2)
        self.answer(run, "different-generator", source="random.seed")
        self.only(run, "different-generator")

    def test_noise_that_a_loaders_worker_adds(self):
        text = (
            "noisy = lambda rows: torch.stack(rows) + torch.randn(8)\n"
            "rows = list(torch.ones(4, 8))\n"
            "from torch.utils.data import DataLoader\n"
            "for x in DataLoader(rows, 4, collate_fn=noisy, num_workers=int(side)):\n"
            "    print(x.exp().sum().item())"
        )
        run = self.script(text, "side=0,1")
        self.answer(run, "different-generator", "consistent", source="noisy")
        self.only(run, "different-generator")


class FusedAttention(OpsTest):
    """Its kernel keeps its masks to itself, so twins start again, and may be matched loosely."""

    def train(self, options, runs):
        return self.ask(
            "training.py", f"net=attention steps=2 {options}", "emulate=h100", runs=runs
        )

    def test_other_masks_do_not_pass_for_tf32s_rounding(self):
        run = self.train("dropout=0.1 tf32=1 device=cpu,cuda", runs=3)
        self.answer(run, "different-generator")
        self.assertTrue(run.found("hidden-tf32"))

    def test_the_same_masks_are_not_blamed(self):
        self.only(self.train("dropout=0.1 tf32=0,1 device=cuda", runs=2), "hidden-tf32")


class Seeds(OpsTest):
    def test_numpy_without_a_seed(self):
        text = (
            "import numpy\n" + NET + "x += torch.from_numpy(numpy.random.rand(8)).float()\n" + LOSS
        )
        run = self.script(text, RESULT, runs=8)
        self.answer(run, "unseeded", source="numpy.random.rand")
        self.only(run, "unseeded", "nondeterminism")

    def test_the_order_of_a_set(self):
        text = NET + "x = x[[int(name) for name in set(map(str, range(32)))]]\n" + LOSS
        run = self.script(text, RESULT, runs=8)
        self.answer(run, "hash-seed")
        self.only(run, "hash-seed", "nondeterminism")

    def test_what_no_seed_steadies_is_placed(self):
        text = "import os\n" + NET + "x = x * torch.tensor(list(os.urandom(8)))\n" + LOSS
        run = self.script(text, RESULT, runs=5)
        self.answer(run, "nondeterminism", source="os.urandom")
        self.only(run, "nondeterminism")
