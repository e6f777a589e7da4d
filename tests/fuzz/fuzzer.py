"""Builds cprof-fuzz, and runs and measures one of its targets. Each target keeps its corpus in its own folder."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import seeds

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/fuzz"
PROGRAM = BUILD / "bin/cprof-fuzz"

OPTIONS = ["-timeout=600", "-rss_limit_mb=3072", "-malloc_limit_mb=1100", "-print_final_stats=1", "-print_funcs=0",
           "-reload=0", "-report_slow_units=600"]
# A small quarantine keeps the heap in the cache.
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=8", "UBSAN_OPTIONS": "print_stacktrace=1"}


def build():
    if not (BUILD / "build.ninja").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "-DCMAKE_C_COMPILER=clang",
                        "-DCMAKE_BUILD_TYPE=Fuzz", "-DCMAKE_C_FLAGS=-O1 -gline-tables-only", "-DCPROF_SANITIZE=ON",
                        "-DCPROF_FUZZ=ON"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", BUILD, "--target", "cprof-fuzz", "--", "--quiet"], check=True)


def targets(program, work):
    listing = subprocess.check_output([program], text=True, env={"LLVM_PROFILE_FILE": os.devnull})
    return [Target(*line.split(maxsplit=1), program, work) for line in listing.splitlines()]


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Target:
    def __init__(self, name, patterns, program, work):
        self.name, self.patterns, self.program = name, patterns, program
        self.folder = work / name
        self.corpus, self.log = self.folder / "corpus", self.folder / "log"
        self.corpus.mkdir(parents=True, exist_ok=True)
        self.saved = self.folder / "figures.json"
        self.figures = {"seconds": 0, "executions": 0, "edges": 0, "growth": 0}
        if self.saved.exists():
            self.figures = json.loads(self.saved.read_text())

    def sources(self):
        names = subprocess.check_output(["bash", "-c", f"ls {self.patterns}"], cwd=ROOT, text=True)
        return [ROOT / name for name in names.split()]

    def findings(self):
        return sorted(self.folder.glob("found-*"))

    def write_seeds(self):
        """Returns the size of the largest."""
        return max((self.corpus / f"seed-{n:03}").write_bytes(seed) for n, seed in enumerate(seeds.of(self.name)))

    def dictionary(self):
        """A fuzzing dictionary of the short string literals in the target's sources, which are mostly keywords."""
        text = "".join(re.sub(r"#include.*", "", path.read_text()) for path in self.sources())
        words = {word for word in re.findall(r'"((?:[^"\\\n]|\\.)*)"', text) if re.fullmatch(r"[ -\[\]-~]{2,32}", word)}
        path = self.folder / "dictionary"
        path.write_text("".join(f'"{word}"\n' for word in sorted(words)))
        return path

    def start(self, *options, profile=os.devnull):
        environment = {"PATH": os.environ["PATH"], "CPROF_FUZZ_TARGET": self.name, "LLVM_PROFILE_FILE": profile}
        command = [self.program, *OPTIONS, f"-artifact_prefix={self.folder}/found-", *options]
        with self.log.open("w") as log:
            return subprocess.Popen(command, env=environment | SANITIZERS, stdout=log, stderr=log, cwd=self.folder)

    def fuzz(self, *options, seconds=None):
        """Runs until `options` end it, or for that much CPU time. False if it found something."""
        longest = max(4096, self.write_seeds())
        with self.start(f"-dict={self.dictionary()}", f"-max_len={longest}", *options, self.corpus) as child:
            while seconds and not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if cpu_seconds(child.pid) >= seconds:
                    os.kill(child.pid, signal.SIGUSR1)
                time.sleep(1)
            _, status, usage = os.wait4(child.pid, 0)
        self.count(usage.ru_utime + usage.ru_stime)
        return status == 0

    def count(self, seconds):
        log = self.log.read_text(errors="replace")
        edges = [int(number) for number in re.findall(r"^#\d+\t\w+ +cov: (\d+)", log, re.M)] or [0]
        known = re.search(r"INITED cov: (\d+)", log)
        self.figures["seconds"] += seconds
        self.figures["executions"] += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        self.figures |= {"edges": edges[-1], "growth": edges[-1] - int(known[1]) if known else 0}
        self.saved.write_text(json.dumps(self.figures))

    def retry_findings(self):
        """Reruns saved failing inputs, and moves those that now pass to the corpus. Returns whether all pass."""
        for path in self.findings():
            if self.start(path).wait() != 0:
                return False
            shutil.move(path, self.corpus / path.name)
        return True

    def coverage(self):
        """Returns the covered and total line counts of the target's sources. `lines.txt` has the detail."""
        raw, merged = self.folder / "lines.profraw", self.folder / "lines.profdata"
        if self.start("-runs=0", self.corpus, profile=raw).wait() != 0:
            return 0, 0
        subprocess.run(["llvm-profdata", "merge", "-sparse", raw, "-o", merged], check=True)
        # The equivalence takes "../" out of the compiler's paths. Otherwise no source matches, and all are counted.
        subject = [self.program, f"-instr-profile={merged}", f"-path-equivalence={ROOT},{ROOT}", *self.sources()]
        (self.folder / "lines.txt").write_bytes(subprocess.check_output(["llvm-cov", "show", *subject]))
        summary = json.loads(subprocess.check_output(["llvm-cov", "export", "-summary-only", *subject]))
        lines = summary["data"][0]["totals"]["lines"]
        return lines["covered"], lines["count"]
