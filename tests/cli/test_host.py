"""The host's commands, workers, controls and exit codes, through the toy plugins."""

import json
import os
import pty
import signal
import subprocess
import time
import unittest

from support import HARNESS, IS_SANITIZED, TEST_PLUGINS, HarnessTest

needs_gemm = unittest.skipIf(IS_SANITIZED, "this build has no built-in plugin")


class ToyTest(HarnessTest):
    environment = {**HarnessTest.environment, "HARNESS_PLUGIN_PATH": TEST_PLUGINS, "TERM": "xterm"}

    def toy(self, *args, code=0):
        return self.harness("explain", "toy", *args, code=code)

    def file(self, text, *args, code=0):
        return self.harness("run", self.write("plugin: toy\n" + text), *args, code=code)


class Commands(ToyTest):
    @needs_gemm
    def test_help_version_list_and_doctor(self):
        self.assertIn("--keep-tensors", self.call("run", "--help").stdout)
        self.assertRegex(self.call("--version").stdout, r"^harness \d")
        self.assertIn("plain-c", self.call("list").stdout)
        self.assertIn("emulated:h100", self.call("list", "gemm").stdout)
        self.assertRegex(self.call("doctor").stdout, r"gpus +none: \w")

    def test_bad_usage_names_the_nearest_word(self):
        self.assertIn("'explain'", self.call("explian", code=2).stderr)
        self.assertIn("'--strict'", self.call("run", "x.yaml", "--stirct", code=2).stderr)
        self.assertIn("'toy'", self.call("explain", "tpy", code=2).stderr)

    def test_nothing_runs_until_every_section_is_valid(self):
        out = self.fresh()
        file = self.write("plugin: toy\n---\nplugin: toy\nmatrix:\n  x: [1, -2]\n")
        self.assertIn(
            "yaml:5:10: x must not be", self.call("run", file, "--out", out, code=2).stderr
        )
        self.assertFalse(out.exists())

    def test_another_runs_folder_is_left_alone(self):
        run = self.toy()
        before = (run.folder / "results.json").read_text()
        self.call("explain", "toy", "x=2", "--out", run.folder, code=2)
        self.assertEqual((run.folder / "results.json").read_text(), before)

    def test_variables_that_change_results_are_recorded_and_no_others(self):
        kept = ["CUBLAS_EMULATE_SINGLE_PRECISION", "CUDA_DEVICE_ORDER", "NCCL_ALGO", "NCCL_IB_PKEY"]
        others = ["NCCL_COMM_ID", "NCCL_DEBUG_FILE", "NCCL_PLUGIN_TOKEN", "MY_NCCL_ALGO"]
        self.environment = self.environment | dict.fromkeys(others + kept[::-1], "a=b")
        recorded = self.toy().results["environment"]["variables"]
        ours = [(name, value) for name, value in recorded.items() if name in kept + others]
        self.assertEqual(ours, [(name, "a=b") for name in kept])

    def test_only_keeps_baselines_and_ids(self):
        text = "matrix: {x: [1, 2], add: [0, 1, 2]}"
        whole, some = self.file(text), self.file(text, "--only", "add=2", "--only", "x=2")
        self.assertEqual([c["id"] for c in some.cells], [whole.cells[i]["id"] for i in (3, 5)])

    def test_tensors_are_kept_only_on_request(self):
        self.assertFalse((self.toy().folder / "tensors").exists())
        kept = self.toy("--keep-tensors")
        self.assertTrue((kept.folder / kept.cells[0]["tensors"]["t"]["file"]).exists())

    def test_progress_is_a_bar_on_a_terminal_lines_elsewhere_and_nothing_if_quiet(self):
        self.assertIn("[2/2] toy x=2: measured", self.toy("x=1,2").stderr)
        quiet = self.toy("--quiet")
        self.assertEqual(quiet.stdout + quiet.stderr, "")
        reader, writer = pty.openpty()
        command = [
            HARNESS,
            "explain",
            "toy",
            "act=hang",
            "x=1,2,3",
            "--timeout=0.3",
            "--out",
            self.fresh(),
        ]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=writer, env=self.environment)
        self.assertRegex(os.read(reader, 1 << 16).decode(), r"█+░+ 1/3  \d+ s left")
        os.close(reader)
        os.close(writer)

    def test_a_users_text_stays_text(self):
        run = self.file("title: '<script>alert(1)</script> [x](y)'")
        self.assertNotIn("<script>alert", (run.folder / "report.html").read_text())
        self.assertIn(
            r"\<script\>alert(1)\</script\> \[x\](y)", (run.folder / "report.md").read_text()
        )


class Workers(ToyTest):
    def test_a_misbehaving_cell_costs_only_itself(self):
        acts = "act=crash,throw,exit,hang,chatter,crash-in-plan,behave"
        cells = self.toy(acts, "--timeout", "2s", code=3).cells
        statuses = ["crashed", "failed", "crashed", "timeout", "ok", "crashed", "ok"]
        self.assertEqual([cell["status"] for cell in cells], statuses)
        self.assertRegex(cells[0]["reason"], "signal 11.*last words")
        self.assertEqual(cells[1]["reason"], "thrown on request")

    def test_a_crash_while_explaining_keeps_the_cells(self):
        run = self.toy("act=crash-in-explain", code=3)
        self.assertEqual(run.cells[0]["metrics"]["y"], 1)
        self.assertIn("signal 6", run.raw["explain_failure"])

    def test_a_worker_is_reused_unless_a_cell_needs_its_own(self):
        cells = self.toy("act=behave,behave,fresh,behave").cells
        pids = [cell["metrics"]["pid"] for cell in cells]
        self.assertEqual((pids[0], len(set(pids))), (pids[1], 3))
        self.assertEqual([cell["facts"]["variable"] for cell in cells], [False, False, True, False])

    def test_each_cell_is_journalled_at_once_and_survives_ctrl_c(self):
        out = self.fresh()
        command = [HARNESS, "explain", "toy", "act=behave,hang", "--quiet", "--out", out]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as process:
            journal = out / "journal.jsonl"
            while process.poll() is None and not (
                journal.exists() and '"ok"' in journal.read_text()
            ):
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, 130)
        (experiment,) = json.loads((out / "results.json").read_text())["experiments"]
        self.assertEqual([cell["status"] for cell in experiment["cells"]], ["ok"])

    def test_a_c_plugin_with_longer_structs_works(self):
        run = self.harness("explain", "plain-c", "power=2,3")
        self.assertEqual([cell["metrics"]["result"] for cell in run.cells], [9, 27])
        self.assertTrue(run.found("param:power"))

    def test_a_file_that_is_no_plugin_is_named(self):
        done = self.call("list", "--plugin-dir", self.write("junk", "libjunk.so").parent)
        self.assertIn("libjunk.so", done.stderr)
        self.assertIn("toy", done.stdout)


class Attribution(ToyTest):
    def test_the_walk_gives_each_parameter_its_share(self):
        run = self.file("matrix:\n  s: [{}, {factor: 4, add: 1, idle: 1}]")
        self.assertEqual(len([c for c in run.controls if "repeat" not in c]), 2)
        (factor,), (add,) = run.found("param:factor"), run.found("param:add")
        self.assertAlmostEqual(factor["share"] + add["share"], 1)
        self.assertGreater(factor["share"], 0.9)
        self.assertEqual(add["step"]["gap_after"], 0)
        self.assertTrue(run.found("param:idle", "ruled-out"))

    def test_the_walk_takes_an_order_that_can_run(self):
        run = self.file("matrix:\n  s: [{}, {add: 7, factor: 2}]")
        stops = [(c["given"], c["status"]) for c in run.controls if "repeat" not in c]
        self.assertEqual(stops, [({"factor": 2}, "ok")])

    def test_a_parameter_is_confirmed_by_runs_in_turns(self):
        run = self.toy("add=0,1")
        self.assertEqual([c["given"]["add"] for c in run.controls[:4]], [1, 0, 1, 0])
        proof = run.found("param:add")[0]["proof"]
        self.assertEqual((proof["kind"], len(set(proof["cells"]))), ("control", 12))

    def test_other_work_and_observations_are_not_walked(self):
        for text in (
            "s: [{x: 1}, {x: 2, add: 1, factor: 2}]",
            "s: [{seen: 1}, {seen: 2, add: 1, factor: 2}]",
        ):
            run = self.file(f"matrix:\n  {text}")
            self.assertEqual((run.controls, run.raw["findings"]), ([], []))

    def test_a_plugin_gets_the_control_it_asks_for(self):
        run = self.toy("act=ask", "x=2")
        self.assertEqual(run.found("asked")[0]["evidence"], {"t": 20})
        self.assertIn("| 2 ms |", (run.folder / "report.md").read_text())

    def test_a_control_that_times_out_fails_only_a_strict_run(self):
        for flags, code in (((), 0), (("--strict",), 3)):
            run = self.toy("act=ask-for-a-hang", "--timeout=1s", *flags, code=code)
            self.assertEqual([control["status"] for control in run.controls], ["timeout"])

    def test_a_speed_difference_is_real_only_if_the_baseline_has_not_drifted(self):
        for act, setting, change in (
            ("behave", "seconds=1,1.1", "higher"),
            ("drift", "idle=0,1", "none"),
        ):
            run = self.toy(f"act={act}", setting, *(["seconds=1"] if act == "drift" else []))
            self.assertEqual(run.cells[1]["against_baseline"][0]["change"], change)
            cause = "param:" + setting.split("=")[0]
            self.assertEqual(bool(run.found(cause)), act == "behave")

    def test_a_gap_that_could_not_be_repeated_is_not_ruled_out(self):
        (open_case,) = self.toy("act=waver", "seconds=1,1.3").found("param:seconds", "not-tested")
        self.assertIn("too few runs to judge time_s", open_case["summary"])
        self.assertTrue(self.toy("act=waver", "seconds=1,1.02").found("param:seconds", "ruled-out"))

    def test_kept_files_are_compared_by_their_plugin(self):
        def kept(content):
            self.environment = {**self.environment, "TOY_KEEPS": content}
            return self.toy("act=keep")

        runs = [kept("one"), kept("one"), kept("two")]
        self.assertEqual(list(runs[0].cells[0]["files"]), ["log"])
        self.assertEqual(len(list((runs[0].folder / "files").iterdir())), 1)
        plugins = ("--plugin-dir", TEST_PLUGINS)
        self.harness("compare", runs[0].folder, runs[1].folder, *plugins)
        run = self.harness("compare", runs[0].folder, runs[2].folder, *plugins, code=1)
        self.assertEqual(run.raw["findings"][0]["cause"], "other-log")
        self.assertIn("Place: toy.py:7", run.stdout)


class Expectations(ToyTest):
    def test_outcomes_and_exit_codes(self):
        cases = {
            "{metric: y, min: 1, max: 3}": ("held", 0),
            "{metric: y, max: 2}": ("failed", 1),
            "{where: {add: 0}, metric: y, max: 2}": ("held", 0),
            "{metric: y, relative: true, min: 3}": ("held", 0),
            "{metric: y, relative: true, max: 2.9}": ("failed", 1),
            "{metric: time_s, max: 1ms}": ("not-checked", 0),
            "{cause: 'param:add'}": ("held", 0),
            "{cause: 'param:idle'}": ("failed", 1),
            "{no_cause: 'param:add'}": ("failed", 1),
            "{where: {add: 0}, no_cause: 'param:add'}": ("held", 0),
        }
        for expectation, (outcome, code) in cases.items():
            with self.subTest(expectation):
                run = self.file(f"matrix: {{add: [0, 2]}}\nexpect: [{expectation}]", code=code)
                self.assertEqual(run.raw["expectations"][0]["outcome"], outcome)

    @needs_gemm
    def test_a_name_that_no_cell_has_fails_where_the_plugin_takes_any(self):
        head = (
            "plugin: program\nparams: {command: [echo, 'loss 3 {size}'], controls: false,"
            " capture.loss: 'loss (\\S+)'}\nmatrix: {size: [1, 2]}\n"
        )
        for expectation, outcome, detail in (
            ("{metric: los, max: 9}", "failed", "did you mean 'loss'?"),
            ("{metric: wall_ss, max: 9}", "failed", "did you mean 'wall_s'?"),
            ("{no_cause: 'param:sise'}", "failed", "did you mean 'size'?"),
            ("{metric: loss, max: 9}", "held", ""),
            ("{no_cause: 'param:size'}", "held", ""),
            ("{metric: gpu_busy_s, max: 9}", "not-checked", ""),
        ):
            file = self.write(f"{head}expect: [{expectation}]")
            (found,) = self.harness("run", file, code=int(outcome == "failed")).raw["expectations"]
            self.assertEqual(found["outcome"], outcome, expectation)
            self.assertIn(detail, found["detail"])

    @needs_gemm
    def test_nan_fails_both_limits(self):
        params = "params: {size: 16, precision: e4m3, output: e4m3, scale: 1e6}\n"
        for limit in ("min: 0", "max: 1e300"):
            file = self.write(f"plugin: gemm\n{params}expect: [{{metric: rel_error, {limit}}}]")
            self.assertEqual(
                self.harness("run", file, code=1).cells[0]["metrics"]["rel_error"], "nan"
            )

    @needs_gemm
    def test_strict_fails_on_a_skip_a_fallback_and_an_unchecked_expectation(self):
        self.toy("add=0,7")
        self.toy("add=0,7", "--strict", code=3)
        self.toy("add=7", code=3)
        self.gemm("size=8", "--strict", code=3)
        self.file("expect: [{metric: time_s, max: 1}]", "--strict", code=3)

    def test_junit_is_as_strict_when_it_is_written_again(self):
        strict, lax = self.toy("add=0,7", "--strict", code=3), self.toy("add=0,7")
        self.call("report", strict.folder)
        self.call("report", lax.folder, "--strict", code=3)
        self.assertTrue(strict.junit_fails() and lax.junit_fails())
