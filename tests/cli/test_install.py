"""The installed tree and the packages, made from the build that is being tested."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support import HARNESS, ROOT, HarnessTest

BUILD = Path(HARNESS).resolve().parents[1]


@unittest.skipUnless((BUILD / "CPackConfig.cmake").exists(), "harness is not in a build tree")
class Install(HarnessTest):
    def shell(self, *command, **variables):
        environment = {**self.environment, **variables}
        done = subprocess.run(command, cwd=self.scratch, env=environment, capture_output=True)
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr)[-2000:].decode())
        return done.stdout.decode()

    def results(self, prefix, *arguments, **variables):
        out = self.fresh()
        self.shell(prefix / "bin/harness", *arguments, "--out", out, **variables)
        return json.loads((out / "results.json").read_text())["experiments"][0], out

    def check_tree(self, prefix):
        for name in (
            "include/harness/plugin.hpp",
            "share/harness/schemas/results.schema.json",
            "share/bash-completion/completions/harness",
            "share/doc/harness/docs/plugins.md",
        ):
            self.assertTrue((prefix / name).is_file(), name)
        plugins = re.findall(
            r"^plugin \S+ +(.*)", self.shell(prefix / "bin/harness", "doctor"), re.M
        )
        self.assertEqual(len(plugins), len(list(ROOT.glob("plugins/*/plugin.cpp"))))
        self.assertTrue(all(Path(plugin).is_relative_to(prefix.resolve()) for plugin in plugins))
        for binary in (prefix / "bin/harness", *prefix.glob("lib/harness/**/*.so")):
            self.assertNotIn(str(BUILD), self.shell("readelf", "--dynamic", binary))

        tf32 = prefix / "share/harness/experiments/tf32.yaml"
        self.assertTrue((tf32.parent / tf32.read_text().split("$schema=")[1].split()[0]).is_file())
        results, _ = self.results(
            prefix, "run", tf32, "--only", "size=128", "--only", "precision=tf32"
        )
        leading = results["findings"][0]
        self.assertEqual((leading["cause"], leading["verdict"]), ("input-rounding", "confirmed"))

    def build(self, source, prefix):
        self.shell("cmake", "-S", source, "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.shell("cmake", "--build", "built")

    def test_a_build_tree_builds_a_plugin_on_its_first_use_and_no_other(self):
        built, plugins = BUILD / "lib/harness/plugins", self.scratch / "lib/harness/plugins"
        plugins.mkdir(parents=True)
        (self.scratch / "bin").mkdir()
        self.program = shutil.copy(HARNESS, self.scratch / "bin")
        # A copy stands in for the compiler.
        script = (built / "build-missing").read_text().split("exec flock")[0]
        script += f'for name in $wanted; do cp "{built}/lib$name.so" "$folder"; done'
        (plugins / "build-missing").write_text(script)
        (plugins / "build-missing").chmod(0o755)

        self.assertIn("first use: gemm\n", self.gemm("size=8").stderr)
        self.assertNotIn("first use", self.gemm("size=8").stderr)
        self.assertEqual([library.name for library in plugins.glob("*.so")], ["libgemm.so"])
        self.assertIn("rng-repro", self.call("explain", "rng-repo", code=2).stderr)

    def test_a_moved_tree_runs_and_plugins_build_against_it(self):
        self.shell("cmake", "--install", BUILD, "--prefix", self.scratch / "first place")
        prefix = (self.scratch / "first place").rename(self.scratch / "second place")
        self.check_tree(prefix)

        self.shell(prefix / "bin/harness", "new", "plugin", "test")  # a name that CMake reserves
        self.build("test", prefix)
        self.shell("cmake", "--install", "built")
        results, out = self.results(prefix, "run", "test/experiment.yaml", "--set", "n=1e4")
        self.assertEqual({e["outcome"] for e in results["expectations"]}, {"held"})
        self.assertIn("<svg", (out / "report.html").read_text())

        shutil.rmtree(self.scratch / "built")
        self.build(prefix / "share/harness/examples/c-plugin", prefix)
        folder = Path(shutil.copy(self.scratch / "built/stride.so", self.fresh("stride.so"))).parent
        results, _ = self.results(
            prefix, "explain", "stride", "bytes=8", HARNESS_PLUGIN_PATH=folder
        )
        self.assertEqual(results["cells"][0]["metrics"]["sum"], 1)

    def package(self, generator, ending):
        self.shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", "made")
        (file,) = (self.scratch / "made").glob(f"harness*{ending}")
        return file

    def test_the_tarball_runs(self):
        file = self.package("TGZ", ".tar.gz")
        self.shell("tar", "-xf", file)
        self.check_tree(self.scratch / file.name.removesuffix(".tar.gz"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "there is no dpkg-dev")
    def test_the_deb_runs_and_depends_on_what_it_cannot_do_without(self):
        file = self.package("DEB", ".deb")
        depends = self.shell("dpkg-deb", "--field", file, "Depends")
        for library in ("libc6", "libstdc++6", "libyaml-cpp", "libopenblas", "libgomp1"):
            self.assertIn(library, depends)
        self.assertNotRegex(depends, "cuda|cublas|nccl|mpi|-dev")
        self.shell("dpkg-deb", "--extract", file, "root")
        self.check_tree(self.scratch / "root/usr")
