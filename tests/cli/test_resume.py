"""--resume runs what is missing, failed or stale, and nothing else."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, TEST_PLUGINS
from unruly import UnrulyTest

COMPARED = {"matrix": {"i": [1, 2], "s": [{}, {"add": 1, "factor": 2}]}}


class Resume(UnrulyTest):
    def test_a_finished_run_comes_back_as_it_was_with_nothing_run(self):
        file = self.file(COMPARED, {"params": {"act": "time"}, "matrix": {"add": [0, 1]}})
        first, second = self.resume(file), self.resume(file)
        cells = sum(len(part.raw["cells"]) for part in first.parts)
        self.assertEqual((len(first.started), second.started), (cells, []))
        self.assertEqual(first.results["experiments"], second.results["experiments"])
        self.assertFalse((self.out / "tensors").exists())

    def test_kept_tensors_stay_without_the_flag(self):
        file = self.file(COMPARED)
        self.resume(file)
        self.resume(file, "--keep-tensors")
        kept = sorted((self.out / "tensors").iterdir())
        self.assertEqual(self.resume(file).started, [])
        self.assertEqual(sorted((self.out / "tensors").iterdir()), kept)

    def test_only_the_failed_cell_runs_again_and_is_then_explained(self):
        mended = self.scratch / "mended"
        failing = {"i": 3, "act": "throw", "unless": mended}
        file = self.file(COMPARED, {**COMPARED, "include": [failing]})
        first = self.resume(file, code=3)
        mended.touch()
        second = self.resume(file)
        self.assertEqual(second.started, [first.parts[1].cells[-1]["id"]])
        self.assertEqual(len(second.parts[1].found("param:add")), 2)
        self.assertFalse((self.out / "tensors").exists())

    def test_a_damaged_line_costs_only_its_cell(self):
        file, journal = self.file({"matrix": {"i": [0, 1, 2, 3]}}), self.out / "journal.jsonl"
        ids = self.resume(file, "--keep-tensors").started
        heading, a, b, c, d = journal.read_bytes().splitlines(keepends=True)[:5]
        for content, lost in (
            (heading + a + b + c + d[:40], ids[3:]),
            (heading + a + b + c + d[:-1], []),
            (heading + a + b"\0" * 99 + b"\n" + c + d, ids[1:2]),
            (b"\xef\xbb\xbf" + (heading + a + b + c + d).replace(b"\n", b"\r\n\r\n"), []),
            (heading[:5], ids),
            (b"", ids),
        ):
            journal.write_bytes(content)
            self.assertEqual(self.resume(file, "--keep-tensors").started, lost)
            self.assertEqual(self.resume(file, "--keep-tensors").started, [])

    def test_a_line_that_names_a_file_outside_its_folder_is_damaged(self):
        file, journal = self.file({"matrix": {"i": [0]}}), self.out / "journal.jsonl"
        ids = self.resume(file, "--keep-tensors").started
        heading, line = journal.read_text().splitlines()[:2]
        for name, lost in (("files/log", []), ("log", ids), ("files/../log", ids)):
            (self.out / "files").mkdir(exist_ok=True)
            (self.out / name).touch()
            edited = json.loads(line)
            edited["cell"]["files"] = {"log": {"file": name, "lasting": True}}
            journal.write_text(f"{heading}\n{json.dumps(edited)}\n")
            self.assertEqual(self.resume(file, "--keep-tensors").started, lost)

    def test_a_tensor_that_is_cut_short_is_made_again(self):
        file = self.file(COMPARED)
        cell = self.resume(file, "--keep-tensors").cells[0]
        tensor = self.out / cell["tensors"]["t"]["file"]
        whole = tensor.read_bytes()
        tensor.write_bytes(whole[:-1])
        self.assertEqual(self.resume(file, "--keep-tensors").started, [cell["id"]])
        self.assertEqual(tensor.read_bytes(), whole)

    def test_a_changed_file_or_script_is_never_reused(self):
        files = [self.write("old", "input") for _ in range(3)]
        cells = [{"data": files[0]}, {"script": files[1]}, {"command": ["sh", files[2]]}, {}]
        file = self.file({"matrix": {"s": cells}})
        self.resume(file, "--keep-tensors")
        for index, changed in enumerate(files):
            before = changed.stat()
            changed.write_text("new")
            os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
            run = self.resume(file, "--keep-tensors")
            self.assertEqual(run.started, [run.cells[index]["id"]])
        files[1].touch()
        self.assertEqual(self.resume(file, "--keep-tensors").started, [])

    def test_a_changed_plugin_or_variable_is_never_reused(self):
        plugin = Path(shutil.copy(Path(TEST_PLUGINS, "libunruly.so"), self.scratch))
        self.environment = {**self.environment, "HARNESS_PLUGIN_PATH": str(self.scratch)}
        file = self.file({})
        ids = self.resume(file).started
        plugin.write_bytes(plugin.read_bytes() + b"rebuilt")
        self.assertEqual(self.resume(file).started, ids)
        self.environment["NVIDIA_TF32_OVERRIDE"] = "0"
        self.assertEqual(self.resume(file).started, ids)

    def test_results_that_would_be_replaced_are_set_aside(self):
        data = self.write("old", "input")
        first, other = self.file(COMPARED), self.file({"params": {"script": data}})
        steps = ([first], [first, "--only", "i=1"], [other], [other])
        before = self.resume(*steps[0], "--keep-tensors")
        for number, step in enumerate(steps[1:], 1):
            report = (self.out / "report.html").read_bytes()
            data.write_text(str(number))
            after = self.resume(*step)
            aside = self.out / f"earlier/{number}"
            self.assertEqual(json.loads((aside / "results.json").read_text()), before.results)
            self.assertEqual((aside / "report.html").read_bytes(), report)
            self.assertTrue((aside / before.cells[0]["tensors"]["t"]["file"]).exists())
            self.assertEqual(len(after.cells), 2 if number == 1 else 1)
            before = after
        self.resume(other)
        self.assertEqual(len(list((self.out / "earlier").iterdir())), 3)

    def test_facts_come_back_exactly(self):
        file = self.file({"params": {"act": "odd-facts"}})
        self.resume(file, "--keep-tensors")
        again = self.resume(file, "--keep-tensors")
        self.assertEqual((again.started, again.raw["notes"]), ([], ["numbers"]))

    def test_what_is_not_this_run_is_refused(self):
        file = self.file({})
        self.assertIn("--out", self.call("run", file, "--resume", code=2).stderr)
        self.resume(file)
        there = ("--out", self.out, "--resume")
        self.assertIn("a run of unruly", self.call("explain", "toy", *there, code=2).stderr)
        self.assertIn("shard 1/2", self.call("run", file, "--shard=1/2", *there, code=2).stderr)
        (self.out / "journal.jsonl").write_text('{"journal": 2}\n')
        self.assertIn("later version", self.call("run", file, *there, code=2).stderr)
        (self.out / "journal.jsonl").unlink()
        self.assertIn("no journal", self.call("run", file, *there, code=2).stderr)

    def test_kills_at_seeded_moments_lose_nothing(self):
        command = [sys.executable, ROOT / "tests/stress/kills.py", "--kills=6"]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
