"""A virtual machine with no disk and no network, which runs shell scripts. `init` is its side of the protocol."""

import base64
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from support.programs import run

# QEMU's own algorithm for pointer authentication is much faster to emulate than the standard one.
QEMU = {
    "arm64": ["qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on,sve=off"],
    "amd64": ["qemu-system-x86_64", "-cpu", "Nehalem"],
}
CONSOLE = {"arm64": "ttyAMA0", "amd64": "ttyS0"}
TIMEOUT_SECONDS = 600


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


class Machine:
    def __init__(self, process):
        self.process = process

    def read_result(self):
        timer = threading.Timer(TIMEOUT_SECONDS, self.process.kill)
        timer.start()
        console = []
        try:
            for line in self.process.stdout:
                if line.startswith(b"answer "):
                    status, *outputs = line.rstrip(b"\r\n").split(b" ")[1:]
                    stdout, stderr = (base64.b64decode(text).decode(errors="replace") for text in outputs)
                    return Result(int(status), stdout, stderr)
                console.append(line.decode(errors="replace"))
        finally:
            timer.cancel()
        raise AssertionError(f"the virtual machine has stopped:\n{''.join(console)}")

    def run(self, script):
        """Runs `script` in a new folder. It ends at the first command that fails, and so does the test."""
        self.process.stdin.write(base64.b64encode(script.encode()) + b"\n")
        self.process.stdin.flush()
        result = self.read_result()
        assert result.status == 0, f"{script}\nexited with {result.status}:\n{result.stdout}{result.stderr}"
        return result


def make_initramfs(root, path):
    names = "\n".join(str(file.relative_to(root)) for file in sorted(root.rglob("*")))
    run("cpio", "--create", "--format=newc", "--quiet", "-O", path, input=names, cwd=root)
    return path


@contextmanager
def boot(architecture, kernel, initramfs, *kernel_options):
    options = " ".join([f"console={CONSOLE[architecture]}", "loglevel=1", "panic=-1", *kernel_options])
    command = [*QEMU[architecture], "-smp", "2", "-m", "2G", "-nodefaults", "-display", "none", "-serial", "stdio",
               "-no-reboot", "-kernel", kernel, "-initrd", initramfs, "-append", options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            machine = Machine(process)
            machine.read_result()
            yield machine
        finally:
            process.kill()
