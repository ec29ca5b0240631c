"""Each cause of the program plugin, found where it is planted and not where it is absent."""

import sys

import numpy as np
from program_support import FP32_KERNEL, MS, TF32_KERNEL, ProgramTest, layers, nudged, steps
from support import DATA, normal


class Differences(ProgramTest):
    def test_the_first_tensor_and_the_jump_are_named(self):
        run = self.sides(self.gives(layers()), self.gives(layers(embed=2e-7, conv=0.3, head=0.4)))
        (finding,) = run.found("param:side")
        self.assertEqual(finding["evidence"]["first_tensor"], "2-embed")
        self.assertEqual(finding["evidence"]["jump_tensor"], "3-conv")
        self.assertEqual(run.blamed(), set())

    def test_equal_results_take_no_control(self):
        run = self.sides(self.gives(layers()), self.gives(layers()))
        self.assertTrue(run.found("param:side", "ruled-out"))
        self.assertEqual((run.blamed(), run.controls), (set(), []))

    def test_different_inputs_come_before_any_talk_of_rounding(self):
        other = self.gives(layers(input=3e-4, embed=3e-4, conv=3e-4, head=3e-4))
        run = self.sides(self.gives(layers()), f"{other}; {self.traces(TF32_KERNEL)}")
        self.assertEqual(run.raw["findings"][0]["cause"], "different-inputs")
        self.assertEqual(run.found("different-inputs")[0]["evidence"]["first_tensor"], "1-input")
        self.assertEqual(run.blamed(), {"different-inputs"})

    def test_inputs_that_differ_in_last_digits_are_not_blamed_on_the_seed(self):
        for size, advice in ((2e-7, "kind of CPU"), (0.5, "save it once")):
            run = self.sides(self.gives(layers()), self.gives(layers(input=size)))
            self.assertIn(advice, run.found("different-inputs")[0]["fix"])

    def test_trained_weights_are_not_inputs(self):
        weights = normal(8, 8)
        run = self.sides(*(self.gives({"weights": w}) for w in (weights, nudged(weights, 1e-7))))
        self.assertEqual(run.blamed(), set())

    def test_weights_are_found_under_any_layers_name_and_late_in_the_alphabet(self):
        for name, verdict in (("0_init-attn.weight", "confirmed"), ("weights", "consistent")):
            sides = ({name: normal(8, 8, seed=s), "logits": normal(64, seed=s)} for s in (1, 2))
            self.assertTrue(self.sides(*map(self.gives, sides)).found("different-inputs", verdict))

    def test_minus_infinity_that_spoils_nothing_may_be_a_mask(self):
        scores = {"1-scores": np.float32([0, -np.inf]), "2-softmax": np.float32([1, 0])}
        self.assertTrue(self.shell(self.gives(scores)).found("non-finite", "consistent"))
        run = self.shell(self.gives({**scores, "3-loss": np.float32([np.nan])}))
        self.assertEqual(run.found("non-finite")[0]["evidence"]["first_tensor"], "3-loss")

    def test_printed_digits_stand_for_an_interval(self):
        def saved(x, form):
            np.savetxt(path := self.fresh("x.txt"), x, form)
            return f'cp {path} "$HARNESS_OUT"'

        x, capture = normal(8, 8), r"capture.loss=(\S+)"
        for verdict, a, b, *more in (
            ("ruled-out", saved(x, "%.8f"), saved(x, "%.3f")),
            ("ruled-out", self.gives({"x": x}), saved(x, "%.3f")),
            ("confirmed", saved(x + 0.002, "%.8f"), saved(x, "%.3f")),
            ("ruled-out", "echo 0.693147", "echo 0.6931", capture),
            ("confirmed", "echo 0.6932", "echo 0.6931", capture),
            ("confirmed", "echo 0.52", "echo 0.5", capture),
        ):
            self.assertTrue(self.sides(a, b, *more).found("param:side", verdict), (a, b))

    def test_times_are_told_from_results_by_their_names(self):
        def table(loss, time):
            return (
                f'printf "loss,time_s\\n{loss},{time}\\n0.25,0.5\\n" > "$HARNESS_OUT/history.csv"'
            )

        run = self.sides(table(0.5, 1.5), table(0.5, 2.5))
        self.assertTrue(run.found("param:side", "ruled-out"))
        self.assertIn("without 'time_s'", run.stdout)
        self.assertTrue(self.sides(table(0.5, 1.5), table(0.75, 1.5)).found("param:side"))
        run = self.sides("echo 1", "echo 2", r"capture.wind_speed_rmse=(\S+)")
        self.assertTrue(run.found("param:side"))

    def test_the_first_tensor_that_is_not_finite_is_named(self):
        masked = {"0-mask": np.float32([0, -np.inf]), **layers()}
        spoiled = {
            **masked,
            "3-conv": masked["3-conv"].copy(),
            "10-head": masked["10-head"] * np.nan,
        }
        spoiled["3-conv"][2, 5] = np.inf
        run = self.sides(self.gives(masked), self.gives(spoiled))
        (finding,) = run.found("non-finite")
        self.assertEqual(finding["cells"], [run.cells[1]["id"]])
        self.assertEqual(
            [finding["evidence"][k] for k in ("first_tensor", "first_at")], ["3-conv", "[2, 5]"]
        )

    def test_without_results_the_printed_lines_are_shown(self):
        run = self.sides(*(f"echo start; echo '100%|#| {n}it/s'; echo loss {n}" for n in (1, 2)))
        self.assertIn("line 3: 'loss 2'", run.found("param:side", "not-tested")[0]["summary"])

    def test_the_same_print_points_to_the_recorder(self):
        run = self.sides(*(f"echo '100%|#| {n}it/s'; echo loss 1" for n in (1, 2)))
        (finding,) = run.found("param:side", "not-tested")
        self.assertIn("print the same", finding["summary"])
        self.assertIn("record=ops", finding["fix"])


class Chance(ProgramTest):
    LOSS = r"capture.loss=(\S+)"

    def test_a_parameter_is_confirmed_by_six_runs_of_each_side(self):
        run = self.shell("echo {value}", "value=2.1587,2.1643", self.LOSS)
        finding = run.raw["findings"][0]
        self.assertEqual((finding["cause"], finding["verdict"]), ("param:value", "confirmed"))
        self.assertEqual(
            (finding["proof"]["kind"], len(finding["proof"]["cells"])), ("control", 12)
        )
        self.assertNotIn("tolerance", finding["fix"])
        self.assertIn("Proof: Control.", run.stdout)
        self.assertIn("12 runs were compared", (run.folder / "report.html").read_text())

    def test_fewer_runs_only_fit(self):
        for setting, most in (("controls=false", 0), ("max_control_runs=3", 6)):
            run = self.shell("echo {value}", "value=1,2", self.LOSS, setting)
            self.assertTrue(run.found("param:value", "consistent"), setting)
            self.assertEqual(len(run.controls), most)

    def test_a_cells_own_repeats_count(self):
        run = self.shell("echo {value}", "value=1,2", self.LOSS, "controls=false", "repeats=6")
        self.assertTrue(run.found("param:value"))

    def test_luck_that_lasts_for_some_runs_is_found_out(self):
        lucky = self.in_turn(*["echo 1.0003"] * 4, *["echo 1.0000"] * 30)
        run = self.sides("echo 1.0000", lucky, self.LOSS)
        confirmed = {f["cause"] for f in run.raw["findings"] if f["verdict"] == "confirmed"}
        self.assertEqual(confirmed, {"nondeterminism"})

    def test_a_time_is_confirmed_only_if_it_comes_back(self):
        settings = ("repeats=6", r"capture.step_ms=(\S+)")
        self.assertTrue(self.sides("echo 10", "echo 13", *settings).found("param:side"))
        disturbed = self.in_turn(*["echo 13"] * 6, *["echo 10"] * 30)
        for finding in self.sides("echo 10", disturbed, *settings).found("param:side"):
            self.assertNotIn("step_ms", finding["headline"])  # its shell does take longer

    def test_the_allowance_is_checked_unless_it_fills_the_command(self):
        done = self.call("explain", "program", "max_control_runs=x", "--", "true", code=2)
        self.assertIn("takes a whole number", done.stderr)
        run = self.shell("echo {max_control_runs}", "max_control_runs=1.5", self.LOSS)
        self.assertEqual(run.cells[0]["metrics"]["loss"], 1.5)


class Repeats(ProgramTest):
    def wavering(self):
        return self.in_turn(*(self.gives(layers(conv=e, head=e)) for e in np.arange(7) * 1e-7))

    def test_nondeterminism_is_found_by_repeats_or_by_a_control(self):
        for arguments in ([], ["repeats=3", "controls=false"]):
            run = self.shell(self.wavering(), *arguments)
            self.assertEqual(run.found("nondeterminism")[0]["evidence"]["first_tensor"], "3-conv")
            self.assertEqual(run.blamed(), {"nondeterminism"})
            self.assertTrue(run.found("thread-count", "not-tested"))

    def test_one_run_says_nothing_of_it(self):
        run = self.shell(self.wavering(), "controls=false")
        self.assertTrue(run.found("nondeterminism", "not-tested"))

    def test_a_parameter_is_not_blamed_for_noise(self):
        run = self.shell(f": {{side}}; {self.wavering()}", "side=a,b", "repeats=2")
        self.assertEqual(
            [len(run.found("param:side", v)) for v in ("confirmed", "consistent")], [0, 1]
        )

    def test_weights_that_change_from_run_to_run_are_inputs(self):
        runs = (
            {"0001-weight-fc": normal(8, 8, seed=s), "0002-output-fc": normal(8, seed=s)}
            for s in (1, 2)
        )
        run = self.shell(self.in_turn(*map(self.gives, runs)))
        self.assertEqual(run.raw["findings"][0]["cause"], "different-inputs")
        self.assertEqual(len(run.controls), 1)

    def test_a_variable_that_makes_it_repeat_is_the_cause(self):
        for cause, variable, trace in (
            ("thread-count", "OMP_NUM_THREADS", ":"),
            ("cublas-workspace", "CUBLAS_WORKSPACE_CONFIG", self.traces(FP32_KERNEL)),
        ):
            steady = self.gives(layers())
            script = f'{trace}; if [ "${variable}" ]; then {steady}; else {self.wavering()}; fi'
            run = self.shell(script, f"env.{variable}=''")
            self.assertEqual(run.blamed(), {"nondeterminism", cause})
            self.assertTrue(run.found(cause))
            run = self.shell(script, f"env.{variable}=''", "max_control_runs=8")
            self.assertTrue(run.found(cause, "consistent"))

    def test_a_cache_or_chance_is_not_put_down_to_threads(self):
        for values in ("7" + "5" * 30, "1211112"):
            run = self.shell(self.in_turn(*(f"echo {v}" for v in values)), r"capture.x=(\S+)")
            self.assertTrue(run.found("thread-count", "not-tested"), values)

    def test_a_control_with_no_visible_effect_proves_nothing(self):
        run = self.shell(f"{self.traces(FP32_KERNEL)}; {self.wavering()}")
        self.assertTrue(run.found("cublas-workspace", "not-tested"))

    def test_atomic_kernels_are_named(self):
        trace = self.traces(FP32_KERNEL, "_ZN2at6native19indexFuncLargeIndexIfEEvPT_")
        run = self.shell(f"{trace}; {self.wavering()}")
        self.assertIn("indexFuncLargeIndex<float>:", run.found("nondeterminism")[0]["summary"])


class Tf32(ProgramTest):
    def gpu(self, on, off, heeds=True):
        """Gives these errors with TF32 and without."""
        with_it = f"{self.gives(layers(**on))}; {self.traces(TF32_KERNEL)}"
        without = f"{self.gives(layers(**off))}; {self.traces(FP32_KERNEL)}"
        value = "0" if heeds else "never"
        return f'if [ "$NVIDIA_TF32_OVERRIDE" = {value} ]; then {without}; else {with_it}; fi'

    def test_it_is_confirmed_when_the_gap_closes(self):
        gpu = self.gpu({"embed": 1e-7, "conv": 3e-4}, {"embed": 1e-7, "conv": 2e-7})
        for order, blamed in ((1, 1), (-1, 0)):
            run = self.sides(*[self.gives(layers()), gpu][::order])
            (finding,) = run.found("hidden-tf32")
            self.assertEqual(finding["evidence"]["jump_tensor"], "3-conv")
            self.assertEqual(finding["cells"][-1], run.cells[blamed]["id"])

    def test_it_is_ruled_out_when_the_gap_stays(self):
        run = self.sides(self.gives(layers()), self.gpu({"conv": 3e-3}, {"conv": 2.9e-3}))
        self.assertTrue(run.found("hidden-tf32", "ruled-out"))

    def test_an_ignored_variable_tests_nothing(self):
        run = self.sides(self.gives(layers()), self.gpu({"conv": 3e-4}, {}, heeds=False))
        self.assertTrue(run.found("hidden-tf32", "not-tested"))
        self.assertEqual(run.blamed(), set())

    def test_a_result_that_moves_by_itself_is_not_put_down_to_it(self):
        drifting = self.in_turn(*(self.gives(layers(conv=e)) for e in (3e-4, 3e-4, 0, 0, 0, 0, 0)))
        self.assertEqual(self.sides(self.gives(layers()), drifting).blamed(), {"nondeterminism"})

    def test_without_controls_it_is_only_consistent(self):
        run = self.sides(self.gives(layers()), self.gpu({"conv": 3e-4}, {}), "controls=false")
        self.assertTrue(run.found("hidden-tf32", "consistent"))

    def test_one_cell_is_compared_with_itself_without_it(self):
        run = self.shell(self.gpu({"conv": 3e-4}, {}))
        self.assertEqual(run.found("hidden-tf32")[0]["evidence"]["first_tensor"], "3-conv")
        self.assertTrue(self.shell(self.gpu({}, {})).found("hidden-tf32", "ruled-out"))
        self.assertEqual(self.shell(self.gpu({}, {}), "env.NVIDIA_TF32_OVERRIDE=0").blamed(), set())


class Threads(ProgramTest):
    def by_threads(self, count):
        cases = "".join(f"{n}) {self.gives(layers(conv=n * 1e-7))};; " for n in (1, 2, 4))
        return f"case {count} in {cases}esac"

    def test_cells_that_differ_only_in_threads(self):
        run = self.shell(self.by_threads("$OMP_NUM_THREADS"), "env.OMP_NUM_THREADS={n}", "n=2,4")
        self.assertEqual(run.found("thread-count")[0]["evidence"]["first_tensor"], "3-conv")

    def test_one_thread_closes_the_gap_only_if_it_is_heeded(self):
        unset = "env.OMP_NUM_THREADS=''"
        run = self.shell(self.by_threads("${OMP_NUM_THREADS:-{threads}}"), "threads=2,4", unset)
        self.assertEqual(run.blamed(), {"thread-count"})
        run = self.shell(self.by_threads("{threads}"), "threads=2,4")
        self.assertTrue(run.found("thread-count", "not-tested"))


class Placement(ProgramTest):
    def test_silence_confirms_nothing(self):
        run = self.shell("echo CUDA is available")
        self.assertTrue(run.found("not-on-gpu", "not-tested"))
        self.assertNotIn("gpu_kernels", run.cells[0]["metrics"])

    def test_a_program_that_waits_may_have_sent_its_work_away(self):
        run = self.shell(f"{self.traces()}; sleep 0.3")
        self.assertIn("server", run.found("not-on-gpu", "consistent")[0]["summary"])

    def test_a_trace_that_is_cut_short_proves_nothing(self):
        self.assertTrue(self.shell(self.traces(ends=False)).found("not-on-gpu", "consistent"))

    def test_a_cell_that_asks_for_the_cpu_is_left_alone(self):
        self.assertEqual(self.shell(f"{self.traces()}; : {{d}}", "d=cpu").blamed(), set())

    def test_work_that_goes_on_after_the_last_kernel(self):
        work = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 2.2: pass'"
        trace = self.traces("fill_kernel", lines=steps(1, 1, 1))
        self.assertIn(
            "at first",
            self.shell(f"{trace}; {work}").found("not-on-gpu", "consistent")[0]["headline"],
        )
        self.assertTrue(self.shell(trace).found("not-on-gpu", "ruled-out"))

    def test_a_slow_loader_starves_the_gpu(self):
        run = self.shell(self.traces(FP32_KERNEL, lines=steps(50, 2, 40)))
        self.assertAlmostEqual(run.found("gpu-starved")[0]["evidence"]["typical_wait_s"], 0.038)

    def test_start_up_a_checkpoint_and_the_helper_do_not(self):
        busy = steps(40, 1.9, 2, 9000) + steps(40, 1.9, 2, 14_000)
        for lines in (steps(8, 0.1, 1000) + busy, [*steps(50, 2, 40), f"paused 0 {2000 * MS}"]):
            run = self.shell(self.traces(FP32_KERNEL, lines=lines))
            self.assertTrue(run.found("gpu-starved", "ruled-out"))
            self.assertTrue(run.found("not-on-gpu", "ruled-out"))

    def test_one_pass_that_loads_each_kernel_is_all_start_up(self):
        firsts = [f"first {i * 40 * MS} kernel{i}" for i in range(50)]
        run = self.shell(self.traces(FP32_KERNEL, lines=steps(50, 0.1, 40) + firsts))
        self.assertTrue(run.found("gpu-starved", "not-tested"))

    def test_a_slow_loader_as_an_h100_traced_it(self):
        run = self.shell(f'cp {DATA}/traces/slow-loader.trace "$HARNESS_TRACE"')
        self.assertEqual(run.blamed(), {"gpu-starved"})
        self.assertEqual(run.cells[0]["metrics"]["gpu_kernels"], 1380)
        self.assertEqual(run.cells[0]["facts"]["devices"], ["cuda:0 (NVIDIA H100 80GB HBM3)"])

    def test_short_kernels_are_told_from_a_loader(self):
        run = self.shell(self.traces(FP32_KERNEL, lines=steps(8000, 0.05, 0.5)))
        self.assertIn("too short", run.found("gpu-starved", "consistent")[0]["headline"])
