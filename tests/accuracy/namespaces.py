"""Isolates a case in Linux namespaces, so that several can be made at once."""

import os

from accuracy.capture import Bundle
from support.programs import CACHE, from_debian, run


def unshare_command(case):
    """The start of a command that runs in new namespaces."""
    command = ["unshare", "--net", "--mount"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    # Only for bundles, which list the processes. jstack finds a JVM by a file in /tmp that is named after its pid.
    if isinstance(case.capture, Bundle):
        command += ["--pid", "--kill-child", "--mount-proc"]
    return command


def set_up(scratch):
    """Call it only inside the new namespaces."""
    run(from_debian("ip"), "link", "set", "lo", "up")

    # Debian's Alertmanager reads its templates from a fixed path.
    run("mount", "-t", "overlay", "-o", f"lowerdir={CACHE}/debian/usr/share:/usr/share", "overlay", "/usr/share")

    # Hide the load of the whole machine, which is not part of the case. The process's own figures stay.
    with open("/proc/stat") as stat:
        (scratch / "stat").write_text("".join(line for line in stat if line.startswith("btime")))
    run("mount", "--bind", scratch / "stat", "/proc/stat")
    for file in ("loadavg", "diskstats", "pressure/cpu", "pressure/io", "pressure/memory"):
        if os.path.exists(f"/proc/{file}"):
            run("mount", "--bind", "/dev/null", f"/proc/{file}")
