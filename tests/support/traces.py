"""Compares our profiles of a Go execution trace with those of conda-forge's `go tool trace`."""

from support import services
from support.tables import top

KINDS = ("sync", "net", "syscall", "sched")


def reference(trace, kind, folder):
    profile = folder / f"{kind}.pprof"
    profile.write_bytes(services.go("tool", "trace", f"-pprof={kind}", trace, toolchain="conda", encoding=None).stdout)
    return profile


def differences(trace, folder):
    """Each function whose count differs at all, or whose delay differs by more than a microsecond for each wait.

    Both readers move each event to at least a nanosecond after the one before, and they order simultaneous events
    differently. So the delays differ by nanoseconds.
    """
    found = []
    for kind in KINDS:
        profile = reference(trace, kind, folder)
        waits = top(profile, "--sample-index=contentions")
        for sample_type, nanoseconds in (("contentions", 0), ("delay", 1000)):
            index = f"--sample-index={sample_type}"
            found += [(kind, sample_type, name, a, b)
                      for name, a, b in rows(top(trace, "--profile", kind, index), top(profile, index))
                      if abs(a - b) > nanoseconds * waits.cum.get(name, waits.total)]
    return found


def rows(ours, theirs):
    yield "the total", ours.total, theirs.total
    for column in ("flat", "cum"):
        # A timer may wake a goroutine with a stack of one null address. Go's tool merges those waits with the ones
        # that have no stack, and shows all of them as <unknown> or none, depending on which came last.
        for name in (ours.cum.keys() | theirs.cum.keys()) - {"<unknown>"}:
            yield name, getattr(ours, column).get(name, 0), getattr(theirs, column).get(name, 0)
