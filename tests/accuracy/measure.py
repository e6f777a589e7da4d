"""Checks with `go tool pprof` that a capture shows what was induced. Nothing here uses cprof-triage."""

import re
from dataclasses import dataclass
from itertools import groupby
from statistics import mean, median
from typing import Callable

from support.services import go

MIB = 1 << 20


def pprof_sum(file, focus, *options):
    """The sum of the samples that pass through `focus`, and pprof's whole output."""
    text = go("tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none", f"-focus={focus}", *options, file).stdout
    return float(re.search(r"accounting for ([\d.]+)", text)[1]), text


def cores(file, focus):
    seconds, text = pprof_sum(file, focus, "-unit=s")
    return round(seconds / float(re.search(r"Duration: ([\d.]+)s", text)[1]), 2)


def cpu_percent(file, focus):
    return round(100 * pprof_sum(file, focus, "-unit=ms")[0] / pprof_sum(file, "", "-unit=ms")[0])


def stacks_in_dump(file, focus):
    """The stacks of a Go or Java dump in which `focus` is found."""
    stacks = [block for block in file.read_text().split("\n\n") if re.match(r'goroutine \d|".*\n.*State', block)]
    return [stack for stack in stacks if re.search(focus, stack, re.DOTALL)]


def longest_wait(file, focus):
    return max(map(int, re.findall(r"(\d+) minutes", "".join(stacks_in_dump(file, focus)))), default=0)


def goroutines(file, focus):
    return round(pprof_sum(file, focus)[0])


def mebibytes(sample_type):
    return lambda file, focus: round(pprof_sum(file, focus, f"-sample_index={sample_type}", "-unit=B")[0] / MIB)


def metric(file, name):
    return round(float(re.search(rf"^{name} (\S+)$", file.read_text(), re.MULTILINE)[1]))


# What can be measured at each snapshot: its words in the evidence, its file, and how it is read.
SOURCES = {
    "cores": ("Cores under", "profile.prof", cores),
    "goroutines": ("Goroutines under", "goroutine.prof", goroutines),
    "cpu": ("Percent of the CPU under", "profile.prof", cpu_percent),
    "threads": ("Threads under", "thread.prof", goroutines),
    "stacks": ("Stacks with", "goroutine.txt", lambda file, focus: len(stacks_in_dump(file, focus))),
    "minutes": ("Minutes of the longest wait with", "goroutine.txt", longest_wait),
    "heap": ("MiB in use under", "heap.prof", mebibytes("inuse_space")),
    "allocated": ("MiB allocated under", "heap.prof", mebibytes("alloc_space")),
    "metric": ("The metric", "metrics.prom", metric),
}


@dataclass
class Check:
    source: str
    focus: str  # an expression for functions ("" for all), or a metric's name
    shape: Callable = bool

    def evidence(self, capture):
        """A sentence with the series in an unpacked bundle or a lone file. Fails unless the series has its shape."""
        words, name, read = SOURCES[self.source]
        if capture.is_file():
            files = [capture]
        else:
            files = sorted(capture.glob(f"*/{name}"))
            assert len(files) >= 3, f"the bundle has only {len(files)} of {name}"
        series = [read(file, self.focus) for file in files]
        subject = self.focus.replace(r"\b", "").replace("\\", "") or "all"
        sentence = f"{words} {subject}: {', '.join(map(str, series))}."
        assert self.shape(series), f"the capture doesn't show what was induced. {sentence}"
        return sentence


def averages(minimum):
    return lambda series: mean(series) >= minimum


def averages_between(low, high):
    return lambda series: low <= mean(series) <= high


def ends_above(minimum):
    return lambda series: series[-1] >= minimum


def stays_below(most):
    return lambda series: max(series) <= most


def grows(by):
    """A check that the series grows. It spans three values or more, since a heap profile changes only at a garbage
    collection."""
    def shape(series):
        fresh = [value for value, _ in groupby(series)]
        return fresh[-1] - fresh[0] >= by and fresh[0] < fresh[len(fresh) // 2] < fresh[-1]

    return shape


def holds(minimum):
    """A check that the series stays level, within a quarter."""
    return lambda series: min(series) >= max(minimum, 0.75 * max(series))


def levels_off(rise):
    return lambda series: series[-1] - series[0] >= rise and holds(0)(series[len(series) // 2:])


def spikes(to):
    return lambda series: max(series) >= to and median(series) <= to / 4


def subsides(by):
    """A check that the series falls after a peak."""
    return lambda series: any(peak - min(series[i:]) >= by for i, peak in enumerate(series))
