"""Times that need no GPU: reported ones against physics, and the CPU's own."""

from support import HarnessTest


class ReportedTimes(HarnessTest):
    def test_rates_against_the_peak(self):
        cases = {
            "size=40000 reported_time=0.7ms": {"impossible-rate"},
            "size=40000 reported_time=1536.5ms": set(),
            "size=40000 reported_time=7ms calls=10": {"impossible-rate"},
            "size=40000 reported_time=1536.5ms device=emulated:a100": {"hidden-tf32"},
            "size=40000 reported_time=1536.5ms device=emulated:a100 precision=tf32": set(),
            "size=40000 reported_time=1536.5ms device=emulated:v100": {"impossible-rate"},
            "size=8192 reported_time=2.72ms": {"hidden-tf32"},
            "size=8192 reported_time=2.72ms precision=fp64": {"impossible-rate"},
            "m=1 size=40000 reported_time=0.1ms": {"impossible-rate"},
            "size=10000 reported_time=493s calls=10 precision=fp64": {"not-on-gpu"},
            "size=10000 reported_time=0.27s": set(),
            "size=64 reported_time=1ms": set(),
            "size=8192 reported_time=10ms device=cpu": {"impossible-rate"},
        }
        for arguments, causes in cases.items():
            with self.subTest(arguments):
                run = self.gemm(*arguments.split())
                self.assertEqual((run.cells[0]["source"], run.blamed()), ("imported", causes))

    def test_the_threads_rate(self):
        (finding,) = self.gemm("size=40000", "reported_time=0.7ms").found("impossible-rate")
        self.assertIn("183 PFLOP/s", finding["summary"])
        self.assertIn("datasheet", finding["evidence"]["peak_source"])

    def test_times_that_do_not_grow_with_the_work(self):
        cases = {
            "0.3ms,0.31ms,0.33ms": {"timer-misses-work"},
            "0.3ms,2ms,15ms": set(),
            "80ms,2ms,15ms": {"first-call"},
        }
        for times, causes in cases.items():
            self.assertEqual(
                self.gemm("size=500,1000,2000", f"reported_time={times}").blamed(), causes
            )

    def test_one_reading_of_a_time_does_not_contradict_another(self):
        for arguments in (
            "m=1 size=16384 reported_time=20us device=emulated:h100",
            "size=8192 reported_time=1ms device=cpu",
        ):
            (finding,) = self.gemm(*arguments.split()).found("impossible-rate")
            self.assertNotIn("is possible", finding["summary"])
        for arguments, causes in {
            "size=8192 reported_time=22ms,3ms device=emulated:h100": {"hidden-tf32"},
            "size=8192 reported_time=250ms,22ms reported_by=T4,H100": set(),
            "size=8192 reported_time=250ms,22ms": {"first-call"},
            "size=512,1024,2048 reported_time=100ms,101ms,120ms device=cpu": {"first-call"},
        }.items():
            self.assertEqual(self.gemm(*arguments.split()).blamed(), causes, arguments)
        flat = self.gemm("size=4096,8192,16384", "reported_time=0.3ms,0.3ms,0.3ms")
        self.assertFalse(flat.found("hidden-tf32"))
        fast = self.gemm("size=8192", "reported_time=15ms", "device=cpu")
        self.assertTrue(fast.found("impossible-rate", "not-tested"))

    def test_honest_times_on_the_launch_floor_are_flat_too(self):
        for arguments, causes in {
            "size=16,64,256 reported_time=11us,11us,12us": set(),
            "size=128,512,1024 precision=fp16 reported_time=25us,24us,26us": set(),
            "size=16,64,256 reported_time=0.5ms,0.5ms,0.5ms": set(),
            "size=256,4096 precision=fp16 reported_time=11us,12us": {
                "timer-misses-work",
                "impossible-rate",
            },
        }.items():
            self.assertEqual(self.gemm(*arguments.split()).blamed(), causes, arguments)

    def test_a_time_that_a_faster_mode_gives_is_not_impossible(self):
        cases = {  # the TFLOP/s of each, with the finding and words of it
            ("b200", "fp64", 150): ("impossible-rate", "consistent", "emulating fp64"),
            ("b200", "fp64", 500): ("impossible-rate", "confirmed", "even with emulated fp64"),
            ("v100", "fp64", 15): ("impossible-rate", "confirmed", "did not cover"),
            ("b200", "fp32", 170): ("hidden-tf32", "consistent", "emulated with bf16"),
            ("h100", "fp32", 100): ("hidden-tf32", "confirmed", "ran on tensor cores"),
            ("rtx4090", "fp16", 160): ("impossible-rate", "ruled-out", "97%"),
            ("rtx4090", "fp16", 300): ("impossible-rate", "ruled-out", "needs fp16 sums"),
            ("rtx4090", "bf16", 300): ("impossible-rate", "confirmed", "did not cover"),
            ("h100-nvl", "bf16", 950): ("impossible-rate", "confirmed", "H100 NVL"),
        }
        for (model, precision, rate), (cause, verdict, words) in cases.items():
            with self.subTest(model=model, precision=precision, rate=rate):
                run = self.gemm(
                    *("size=10000", f"precision={precision}", f"device=emulated:{model}"),
                    f"reported_time={2 / rate}",
                )
                self.assertIn(words, run.found(cause, verdict)[0]["summary"])

    def test_16_bits_that_are_no_faster_had_no_tensor_cores(self):
        def run(times, *more):
            return self.gemm("precision=fp32,fp16,bf16", f"reported_time={times}", *more)

        pascal = "20.34ms,20.04ms,37.73ms"
        self.assertEqual(len(run(pascal, "size=4096").found("no-tensor-cores", "consistent")), 2)
        named = run(pascal, "size=4096", "device=emulated:gtx1080")
        self.assertEqual(len(named.found("no-tensor-cores")), 2)
        turing = run("25ms,6ms,40ms", "size=4096", "device=emulated:rtx2060")
        (finding,) = turing.found("no-tensor-cores")
        self.assertIn("for bf16", finding["headline"])
        self.assertEqual(run("7.2ms,0.55ms,0.55ms", "size=4096").blamed(), set())
        self.assertEqual(run("11us,12us,12us", "size=128").blamed(), set())

    def test_more_rows_can_truly_be_free(self):
        run = self.gemm("size=8192", "precision=fp16", "m=1,8,64", "reported_time=50us,51us,53us")
        self.assertEqual(run.blamed(), set())


class CpuTimes(HarnessTest):
    def test_a_time_comes_with_its_samples_and_why_they_stopped(self):
        cell = self.gemm("size=64", "device=cpu").cells[0]
        samples = sorted(cell["series"]["time_s_samples"])
        middle = (samples[len(samples) // 2] + samples[(len(samples) - 1) // 2]) / 2
        self.assertEqual(cell["metrics"]["time_s"], middle)
        self.assertEqual(len(cell["series"]["time_s_moments"]), len(samples))
        self.assertIn(cell["facts"]["time_s_stop"], ("converged", "time-limit", "sample-limit"))
        self.assertAlmostEqual(cell["metrics"]["flops_per_s"] * middle / 64**3, 2)

    def test_a_mistake_gets_the_control_that_mends_it(self):
        run = self.gemm("size=64", "device=cpu", "warmup=false")
        self.assertTrue(run.controls[0]["params"]["warmup"])
        self.assertEqual(run.cells[0]["metrics"]["time_s"], run.cells[0]["metrics"]["first_call_s"])
        self.assertIn("first-call", [f["cause"] for f in run.raw["findings"]])

    def test_gpu_mistakes_are_skipped_elsewhere(self):
        for device in ("cpu", "emulated:h100"):
            for mistake in ("timer=idle-stream", "operands=host"):
                run = self.gemm("size=16", f"device={device}", mistake, code=3)
                self.assertEqual(run.cells[0]["status"], "skipped")

    def test_only_a_real_gpu_has_algorithms_to_choose_from(self):
        for device in ("cpu", "emulated:h100"):
            run = self.gemm("size=16", f"device={device}", "algorithm=default,best")
            self.assertEqual([cell["status"] for cell in run.cells], ["ok", "skipped"])
            self.assertIn("real GPU", run.cells[1]["reason"])
