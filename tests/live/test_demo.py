"""packaging/demo, with the programs under test in place of its own build."""

import os
import shutil
import signal
import subprocess

from support.collecting import Bundle
from support.programs import BIN, ROOT, from_debian
from support.servers import clean_environment, wait_until


def checkout_that_builds_nothing(root):
    for folder in ("packaging", "tools", "build/release"):
        (root / folder).mkdir(parents=True)
    for script in ("demo", "common.sh"):
        shutil.copy(ROOT / "packaging" / script, root / "packaging")
    links = {"packaging/install-deps": "/bin/true", "tools/cmake": "/bin/true", "tools/go": from_debian("go"),
             "build/release/bin": BIN, "tests": ROOT / "tests", "CMakeLists.txt": ROOT / "CMakeLists.txt"}
    for name, to in links.items():
        (root / name).symlink_to(to)
    return clean_environment(PATH=f"{root}/tools:{os.environ['PATH']}", HOME=os.path.expanduser("~"))


def test_ctrl_c_ends_the_collecting_and_the_triage_and_the_path_still_come(tmp_path):
    environment = checkout_that_builds_nothing(tmp_path)
    with subprocess.Popen([tmp_path / "packaging/demo"], cwd=tmp_path, env=environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as demo:
        try:
            wait_until(lambda: demo.poll() is not None or list(tmp_path.glob("*.partial/trace.out")), "the trace", 600)
            os.killpg(demo.pid, signal.SIGINT)
            shown = demo.communicate(timeout=120)[0]
        finally:
            demo.kill()
    (path,) = tmp_path.glob("cprof-debug-*.tar.gz")
    assert demo.returncode == 0 and "== cprof-triage" in shown and f"The bundle is {path}" in shown
    assert Bundle(path).failed == []
