"""Where a bug and rounding look alike: 16-bit results, printed ones, and unusual recipes."""

import numpy as np
from support import DATA, HarnessTest, bf16, normal


def fp16(x):
    return np.float32(np.float16(x))


def narrow_chain(a, b, narrow, order):
    c = np.zeros((a.shape[0], b.shape[1]), np.float32)
    for k in order:
        c = narrow(c + np.outer(a[:, k], b[k]))
    return c


def in_fp32(a, b):
    """For 16-bit operands this is an FMA chain, on any machine."""
    return narrow_chain(a, b, np.float32, range(len(b)))


class CorrectResults(HarnessTest):
    def printed(self, array, form):
        path = self.fresh("printed.txt")
        np.savetxt(path, array, form)
        return str(path)

    def test_an_order_that_only_tensor_cores_use_does_not_prove_them(self):
        a, b = bf16(normal(9, 9)), bf16(normal(9, 10))
        parts = [bf16(in_fp32(a[:, k : k + 3], b[k : k + 3])) for k in (0, 3, 6)]
        run = self.examine(a, b, bf16(sum(parts)))
        self.assertTrue(run.found("partial-sum-rounding"))
        self.assertFalse(run.found("accumulator-truncation"))
        self.assertIn("fma", run.cells[0]["facts"]["recipe"]["step"])

    def test_printed_16_bit_values_are_restored_and_fp32_ones_are_not(self):
        a, b = bf16(normal(8, 64)), bf16(normal(64, 8))
        c = in_fp32(a, b)
        cases = [
            (bf16(c), "%.4e", "bf16"),
            (bf16(c), "%.6g", "bf16"),
            (np.float16(c), "%s", "fp16"),
            (np.float16(c), "%.6f", "fp16"),
            (c, "%.4f", "fp64"),
        ]
        operands = {"a": self.save(a), "b": self.save(b)}
        run = self.sections(
            [{"params": {**operands, "result": self.printed(x, form)}} for x, form, _ in cases]
        )
        for (_, form, dtype), part in zip(cases, run.parts, strict=True):
            with self.subTest(form):
                self.assertNotIn("beyond-rounding", part.blamed())
                self.assertEqual(part.cells[0]["tensors"]["c"]["dtype"], dtype)
                self.assertEqual(part.cells[0]["metrics"]["replay_match"] == 1, dtype != "fp64")

    def test_a_few_printed_16_bit_values_are_no_bug_and_a_wrong_one_is(self):
        a, b = bf16(normal(2, 4)), bf16(normal(4, 2))
        for error in (0, 1):
            c = self.printed(bf16(a @ b + [[0, 0], [0, error]]), "%.3f")
            run = self.gemm(f"a={self.save(a)}", f"b={self.save(b)}", f"result={c}")
            self.assertEqual("beyond-rounding" in run.blamed(), bool(error))

    def test_a_printed_operand_that_alone_was_rounded_may_have_gone_either_way(self):
        for folder in (DATA / "printed-operands").iterdir():
            run = self.gemm(*(f"{file.stem}={file}" for file in folder.iterdir()))
            self.assertNotIn("beyond-rounding", run.blamed(), folder.name)

    def test_printed_digits_can_hide_a_tie_of_fp16_too(self):
        files = (f"{file.stem}={file}" for file in (DATA / "printed-fp16-tie").iterdir())
        self.assertNotIn("beyond-rounding", self.gemm(*files, f"scale={7**-0.5}").blamed())

    def test_a_few_outputs_may_be_near_the_wrong_scaling_by_luck(self):
        files = (f"{file.stem}={file}" for file in (DATA / "scaled-first").iterdir())
        self.assertNotIn("beyond-rounding", self.gemm(*files, f"scale={12**-0.5}").blamed())

    def test_rows_of_padding_do_not_make_a_few_outputs_many(self):
        files = (f"{file.stem}={file}" for file in (DATA / "scaled-first-padded").iterdir())
        self.assertNotIn("beyond-rounding", self.gemm(*files, "scale=0.3").blamed())

    def test_printed_rows_of_padding_do_not_outvote_the_others(self):
        a, b, bias = normal(16, 202), normal(202, 5), normal(5) / 10
        a[6:] = 0
        result = self.printed(a @ bf16(b) + bias, "%.4f")
        files = [f"{name}={self.save(x)}" for name, x in (("a", a), ("b", b), ("bias", bias))]
        self.assertNotIn("beyond-rounding", self.gemm(*files, f"result={result}").blamed())

    def test_rounding_with_a_pattern_is_no_bug(self):
        a, b, scale = normal(3, 40), normal(40, 3), np.float32(0.3)
        x, y = bf16(abs(normal(16, 256))), bf16(abs(normal(256, 16)))
        tenths = bf16(np.full((16, 256), 0.1))
        order = np.random.default_rng(0).permutation(256)
        truncated = ((x @ y).view(np.uint32) & 0xFFFF0000).view(np.float32)
        sections = [
            self.examination(a, b, fp16(a * scale) @ fp16(b), scale=0.3),
            self.examination(a, b, bf16(bf16(a) * scale) @ bf16(b), scale=0.3),
            self.examination(a, b, bf16(a * scale) @ bf16(b / scale)),
            self.examination(x, y, truncated),
            self.examination(tenths, y, narrow_chain(tenths, y, bf16, order)),
            self.examination(x, y, narrow_chain(x, y, bf16, order)),
        ]
        for index, part in enumerate(self.sections(sections).parts):
            self.assertNotIn("beyond-rounding", part.blamed(), index)


class SmallBugs(HarnessTest):
    def test_each_is_named_in_16_bits(self):
        a, b, bias = bf16(normal(16, 1024)), bf16(normal(1024, 16)), bf16(20 * normal(16))
        c = a @ b + bias
        bugs = {
            "1.02 times what they should be": 1.02 * c,
            "the bias was added 1.05 times": c + 0.05 * bias,
            "k = 512 to 519 are counted twice": c + a[:, 512:520] @ b[512:520],
            "the term k = 1023 is missing": c - a[:, -1:] @ b[-1:],
            "each row is off by a constant": c + normal(16, 1),
            "column 0 holds the values of column 15": np.roll(c, 1, 1),
        }
        sections = [self.examination(a, b, bf16(x), bias=self.save(bias)) for x in bugs.values()]
        for words, part in zip(bugs, self.sections(sections).parts, strict=True):
            with self.subTest(words):
                self.assertIn(words, part.found("beyond-rounding")[0]["summary"])

    def test_an_error_with_no_pattern_is_a_bug_past_what_narrow_sums_lose(self):
        a, b = fp16(normal(16, 1024)), fp16(normal(1024, 16))
        run = self.examine(a, b, np.float16(a @ b + 2 * normal(16, 16)))
        self.assertEqual(run.found("beyond-rounding")[0]["evidence"]["proof"], "typical-error")
        order = np.random.default_rng(0).permutation(1024)
        run = self.examine(a, b, narrow_chain(a, b, fp16, order))
        self.assertNotIn("beyond-rounding", run.blamed())


class Recipes(HarnessTest):
    def test_mixed_types_and_an_fp32_bias_are_reproduced(self):
        a, b, bias = normal(16, 64), normal(64, 16), normal(16)
        sums, biased = in_fp32(bf16(a), bf16(b)), {"bias": self.save(bias)}
        cases = {
            "A in fp16 and B in bf16": (in_fp32(fp16(a), bf16(b)), {}),
            "the bias in fp32": (bf16(sums + bias), biased),
            "the bias in bf16": (sums + bf16(bias), biased),
            "the product rounded to bf16 first": (bf16(sums) + bias, biased),
            "output rounded to bf16": (bf16(bf16(sums) * np.float32(0.3)), {"scale": 0.3}),
        }
        run = self.sections([self.examination(a, b, c, **more) for c, more in cases.values()])
        for words, part in zip(cases, run.parts, strict=True):
            with self.subTest(words):
                self.assertEqual(part.cells[0]["metrics"]["replay_match"], 1)
                self.assertIn(words, part.cells[0]["facts"]["arithmetic"])
                self.assertTrue(part.found("left-over", "ruled-out"))

    def test_a_few_outputs_get_no_fp8_and_no_rounded_partial_sums_by_luck(self):
        sections = []
        for seed in range(12):
            a, b = bf16(normal(2, 300, seed=seed)), bf16(normal(300, 2, seed=seed))
            sections.append(self.examination(a, b, bf16(bf16(a[:, :, None] * b).sum(1))))
        for part in self.sections(sections).parts:
            (recipe,) = part.cells[0]["facts"]["replayed_with"]
            self.assertNotIn(recipe.get("input"), ("e4m3", "e5m2"))
            self.assertNotIn("partial-sum-rounding", part.blamed())

    def test_two_odd_recipes_do_not_share_a_small_result_between_them(self):
        files = [f"{file.stem}={file}" for file in (DATA / "patchwork").iterdir()]
        run = self.gemm("scale=0.3", *files)
        self.assertFalse(run.blamed() & {"partial-sum-rounding", "beyond-rounding"})
        self.assertEqual(len(run.cells[0]["facts"]["replayed_with"]), 1)

    def test_a_step_is_named_after_its_own_gpu_or_after_all_that_have_it(self):
        devices = "device=emulated:t4,emulated:l4,emulated:b200"
        run = self.gemm("size=32", "precision=fp16", "output=fp32", devices, "--keep-tensors")
        for cell, name in zip(run.cells, ("Turing", "Ada", "Blackwell"), strict=True):
            self.assertIn(f" {name}-class", cell["facts"]["arithmetic"])
        a, b = fp16(normal(16, 64)), fp16(normal(64, 16))
        made = self.gemm(
            *(f"a={self.save(a)}", f"b={self.save(b)}", "device=emulated:t4"),
            *("precision=fp16", "output=fp32", "--keep-tensors"),
        )
        run = self.examine(a, b, made.tensor(made.cells[0]))
        self.assertIn("Turing/Ampere-class", run.cells[0]["facts"]["arithmetic"])
