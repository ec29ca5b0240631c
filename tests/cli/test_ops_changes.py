"""How the Python package reaches a program: its start-up, its guard on writes, and stop_after."""

import os
import subprocess
import sys

from ops_support import OpsTest
from program_support import PYTHON, skip_module_without_torch
from support import ROOT

skip_module_without_torch()

STARTUP = ROOT / "python/gpu_harness/startup"
WRITES = """
import os, pathlib, shutil, sqlite3, tempfile
with open("log", "a") as log:
    log.write("more")
os.makedirs("new/deep")
pathlib.Path("new/deep/part").write_text("new")
os.replace("new/deep/part", "best")
shutil.copytree("old", "copy")
shutil.rmtree("old")
sqlite3.connect("runs.db").execute("create table runs (loss)")
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "x").touch()
print(open("log").read(), open("best").read(), sorted(os.listdir()), open("copy/kept").read())
"""


class Reaching(OpsTest):
    def python(self, code, changes, path="", python=sys.executable):
        self.own = self.fresh("own")
        variables = {
            "HARNESS_CHANGES": changes,
            "HARNESS_FOLDER": str(self.own),
            "PYTHONPATH": f"{STARTUP}:{path}",
        }
        command = [python, "-B", "-c", code]
        return subprocess.run(
            command, env=os.environ | variables, cwd=self.folder, capture_output=True, text=True
        )

    def setUp(self):
        super().setUp()
        self.folder = self.fresh("work")
        (self.folder / "old").mkdir(parents=True)
        for name in ("log", "best", "old/kept"):
            (self.folder / name).write_text("old")

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def test_a_users_own_sitecustomize_runs_and_torch_is_not_imported(self):
        own = self.write("MINE = 7", "sitecustomize.py")
        code = "import sitecustomize, sys; print(sitecustomize.MINE, 'torch' in sys.modules)"
        self.assertEqual(self.python(code, "record", own.parent).stdout, "7 False\n")

    def test_a_watched_module_may_be_the_one_that_imports_torch(self):
        for module, function in (("harness_probe", "_write_npy"), ("safetensors.torch", "save")):
            code = f"import {module}; print(type({module}.{function}).__module__)"
            done = self.python(code, "record", ROOT / "python", python=PYTHON)
            self.assertEqual(done.stdout, "gpu_harness.patching\n", done.stderr)

    def test_writes_do_not_land_and_are_read_back(self):
        before = self.files()
        diverted = self.python(WRITES, "divert-writes forbid-writes")
        self.assertEqual(self.files(), before)
        plain = self.python(WRITES, "")
        self.assertNotEqual(self.files(), before)
        self.assertEqual((diverted.stdout, diverted.stderr), (plain.stdout, ""))

    def test_the_kernel_refuses_the_writes_of_other_programs(self):
        before = self.files()
        self.python("import os; os.system('echo new > best')", "divert-writes forbid-writes")
        if not (self.own / "marks/forbid-writes").exists():
            self.skipTest("this kernel has no Landlock")
        self.assertEqual(self.files(), before)


class Stopping(OpsTest):
    def test_each_run_ends_after_its_steps_and_controls_leave_no_file(self):
        save = self.scratch / "net.pt"
        run = self.ask(
            "training.py",
            f"steps=50 save={save} fault=none,eps",
            "stop_after=2",
            "record=ops",
            runs=0,
        )
        self.answer(run, "different-computation")
        steps = [line.split() for line in (self.scratch / "net.pt.log").read_text().splitlines()]
        self.assertEqual(steps, [[step, "watch-steps", "stop-after=2"] for step in "0101"])

    def test_a_duration_ends_any_program_and_what_both_gave_is_compared(self):
        count = "i=0; while :; do i=$((i + 1)); echo step $i; sleep {pause}; done"
        settings = ("stop_after=0.5s", "pause=0.01,0.05", r"capture.step=step (\d+)")
        run = self.harness("explain", "program", *settings, "--", "sh", "-c", count)
        self.assertTrue(run.found("param:pause", "ruled-out"))

    def test_bad_values_are_refused_and_a_placeholder_keeps_its_name(self):
        for setting in ("record=all", "stop_after=0", "stop_after=soon"):
            done = self.call("explain", "program", setting, "--", "true", code=2)
            self.assertIn(setting.split("=")[0] + " takes", done.stderr)
        run = self.harness("explain", "program", "record=all", "--", "echo", "{record}")
        self.assertEqual(run.cells[0]["facts"]["output"], "all\n")
