"""The program as built for another system, beside the native one. platform.mk sets these variables:

E2C_BUILD, E2C_FOREIGN   the two build directories
E2C_EMULATOR             what runs a foreign program, if anything must
E2C_CC                   the foreign compiler
"""

import json
import os
import shlex
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NATIVE, FOREIGN = Path(os.environ["E2C_BUILD"]), Path(os.environ["E2C_FOREIGN"])
EMULATOR, COMPILER = shlex.split(os.environ["E2C_EMULATOR"]), shlex.split(os.environ["E2C_CC"])
SMALL = ["episodes=20", "limit=1000"]
PATIENCE_SECONDS = 300


def command(build, program, *words):
    if build == FOREIGN and EMULATOR:
        return [*EMULATOR, f"{build / program}.exe", *words]
    return [build / program, *words]


def tensors_of(run):
    data = (run / "policy.safetensors").read_bytes()
    return data[8 + int.from_bytes(data[:8], "little") :]


class Scratch(unittest.TestCase):
    def setUp(self):
        self.here = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" ποσό")))

    def finish(self, words, status=0):
        done = subprocess.run(
            words, cwd=self.here, capture_output=True, timeout=PATIENCE_SECONDS, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return (done.stdout + done.stderr).decode()

    def e2c(self, *words, build=FOREIGN, status=0):
        return self.finish(command(build, "e2c", *words), status)

    def start(self, *words):
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command(FOREIGN, "e2c", *words), cwd=self.here, stdout=quiet, stderr=quiet
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, name, text=b""):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ((self.here / name).exists() and text in (self.here / name).read_bytes()):
            self.assertLess(time.monotonic(), deadline, f"{name} never came")
            time.sleep(0.005)

    def result_of(self, run):
        return json.loads((self.here / run / "result.json").read_text())


class AnySystem(Scratch):
    def test_rover_meets_its_limit(self):
        self.assertIn("Every limit is met", self.e2c("train", "rover", "--out", "车 é"))
        self.assertTrue(self.result_of("车 é")["met"])
        self.assertGreater(self.result_of("车 é")["return"], 0.9)
        self.assertIn("<svg", (self.here / "车 é" / "report.html").read_text())

    def test_a_killed_run_resumes_bit_for_bit(self):
        words = ["train", "rover", "steps=60000", *SMALL, "actor.layers=dense32-gru16"]
        self.e2c(*words, "threads=1", "--out", "whole")
        victim = self.start(*words, "checkpoint.seconds=0.001", "--out", "killed")
        self.wait_for("killed/checkpoint.safetensors")
        victim.kill()
        victim.wait()
        self.assertFalse((self.here / "killed/result.json").exists())
        self.e2c(*words, "threads=3", "--out", "killed", "--resume")
        self.assertEqual(tensors_of(self.here / "killed"), tensors_of(self.here / "whole"))

    def assert_same_actions(self, file):
        native, foreign = (
            self.finish(command(build, "tests/platform/act", file)).split()
            for build in (NATIVE, FOREIGN)
        )
        self.assertGreater(len(set(native)), 1)
        for ours, theirs in zip(native, foreign, strict=True):
            self.assertAlmostEqual(float(ours), float(theirs), delta=1e-4)

    def test_policies_and_checkpoints_pass_both_ways(self):
        keys = ["rover", *SMALL, "actor.layers=dense32-gru16", "kernels=openblas"]
        for run, first, second in ("there", NATIVE, FOREIGN), ("back", FOREIGN, NATIVE):
            self.e2c("train", *keys, "steps=4000", "--out", run, build=first)
            self.assert_same_actions(f"{run}/policy.safetensors")
            self.assert_same_actions(f"{run}/checkpoint.safetensors")
            rows = (self.here / run / "metrics.csv").read_bytes()
            self.e2c("train", *keys, "steps=8000", "--out", run, "--resume", build=second)
            self.assertGreaterEqual(self.result_of(run)["steps"], 8000)
            self.assertTrue((self.here / run / "metrics.csv").read_bytes().startswith(rows))
            self.assert_same_actions(f"{run}/policy.safetensors")

    def test_a_sweep_passes_any_word_to_its_runs_and_tells_of_failures(self):
        (self.here / "é.ini").write_text("steps = 2000\nepisodes = 10\nlimit = 1000\n")
        words = ["sweep", "rover", "seed=1..2", "--config", "é.ini", "--out", "a b & 车"]
        (self.here / "a b & 车/seed-2").mkdir(parents=True)
        (self.here / "a b & 车/seed-2/report.html").write_text("mine")
        self.assertIn("seed-2 FAILED: a b & 车", self.e2c(*words, status=1))
        (self.here / "a b & 车/seed-2/report.html").unlink()
        self.assertIn("2 met every limit", self.e2c(*words))
        self.assertLess(self.result_of("a b & 车/seed-2")["steps"], 10000)

    def test_the_run_of_a_killed_sweep_holds_its_directory_and_then_saves_itself(self):
        sweep = self.start("sweep", "rover", "seed=1..2", "steps=3e6", "--jobs", "1", "--out", "s")
        self.wait_for("s/seed-1/metrics.csv")
        refusal = self.e2c("train", "rover", "--out", "s/seed-1", "--resume", status=2)
        self.assertIn("in use", refusal)
        sweep.kill()
        self.wait_for("s/seed-1/output.txt", b"interrupted")
        self.assertTrue((self.here / "s/seed-1/checkpoint.safetensors").exists())
        self.assertFalse((self.here / "s/seed-1/result.json").exists())


class Windows(Scratch):
    def build_plugin(self, *sources):
        include = f"-I{ROOT}/include"
        self.finish(
            [*COMPILER, "-O2", "-shared", include, *sources, f"-L{FOREIGN}", "-le2c", "-oé.dll"]
        )

    def test_the_template_builds_and_trains_as_a_dll(self):
        self.build_plugin(ROOT / "examples/template.c")
        self.e2c("check", "é.dll")
        self.e2c(
            "train", ".\\é.dll", "env.length=12", "limit=15", "steps=100000", "--out", "runs\\1"
        )
        self.assertTrue(self.result_of("runs/1")["met"])
        self.assertIn("not found", self.e2c("check", "absent.dll", status=2))

    def test_a_plug_in_that_sets_the_locale_changes_no_number(self):
        self.build_plugin(ROOT / "examples/template.c", ROOT / "tests/platform/german.c")
        said = self.e2c(
            "train", "é.dll", "limit=1000.5", "steps=2000", "episodes=10", "--out", "run"
        )
        self.assertIn("the plug-in's half is 0,5", said)
        self.assertIn("limit 1000.5", said)
        self.assertEqual(self.result_of("run")["constraints"][0]["limit"], 1000.5)
        self.assertIn("1000.5", self.e2c("eval", "run", "é.dll"))

    def test_a_host_in_the_dialect_of_msvc_links_and_trains(self):
        dialect = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Werror"]
        source = ROOT / "tests/platform/msvc_host.c"
        self.finish([*dialect, f"-I{ROOT}/include", "-c", source, "-ohost.obj"])
        kernel = self.finish([*COMPILER, "-print-file-name=libkernel32.a"]).strip()
        options = ["/nodefaultlib", "/entry:start", "/subsystem:console", "/opt:ref"]
        self.finish(["lld-link", *options, "host.obj", FOREIGN / "e2c.lib", kernel])
        self.finish([*EMULATOR, "host.exe"])
        self.assertTrue((self.here / "ποσό.safetensors").exists())


if __name__ == "__main__":
    unittest.main()
