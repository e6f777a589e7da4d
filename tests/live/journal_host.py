"""Process 1 of new namespaces: starts journald, logs for two units as systemd does, and collects some bundles."""

import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

SOCKET = Path("/run/systemd/journal/socket")


def start_journald():
    for folder in ("/run", "/var/log"):
        subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    Path("/run/id").write_text(uuid.uuid4().hex + "\n")
    subprocess.run(["mount", "--bind", "/run/id", "/etc/machine-id"], check=True)
    settings = Path("/run/systemd/journald.conf.d/test.conf")
    settings.parent.mkdir(parents=True)
    settings.write_text("[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\nForwardToWall=no\nRateLimitBurst=0\n")
    journald = subprocess.Popen(["/lib/systemd/systemd-journald"], env={"SYSTEMD_LOG_TARGET": "console"})
    while not SOCKET.exists():
        assert journald.poll() is None
        time.sleep(0.05)


def log(unit, message):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journal:
        journal.sendto(f"UNIT={unit}.service\nSYSLOG_IDENTIFIER={unit}\nMESSAGE={message}\n".encode(), str(SOCKET))


def main(debug, secret):
    def command(output, *arguments):
        return [debug, "--capture", "logs", "--output", output, *arguments]

    start_journald()
    for i in range(3000):
        log("shop", f"before {i}")
    log("other", "not asked for")
    subprocess.run(["journalctl", "--sync"], check=True)
    time.sleep(1.1)  # a run starts from a whole second

    with subprocess.Popen(command("now.tar.gz", "--unit", "shop", "--duration", "100s")) as collector:
        while not Path("now.tar.gz.partial/journal.log").exists() and collector.poll() is None:
            log("shop", f"during password={secret}")
            time.sleep(0.1)
        collector.terminate()
    assert collector.returncode == 0
    subprocess.run(command("since.tar.gz", "--unit", "shop", "--duration", "1s", "--since", "1h"), check=True)
    # Nothing listens in this network namespace.
    assert subprocess.run(command("dead.tar.gz", "127.0.0.1:6060", "--unit", "shop"), check=False).returncode == 1
    subprocess.run(command("silent.tar.gz", "--unit", "other", "--duration", "1s"), check=True)
    subprocess.run(command("wrong.tar.gz", "--unit", "shpo", "--duration", "1s", "--since", "1h"), check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
