"""system.json, on a host that is in trouble and through a tunnel."""

import json
import subprocess

from support import cgroups, services
from support.leaks import collect, members
from support.programs import DEBUG, from_debian, need_root, report, run
from support.servers import clean_environment, free_ports, wait_until


def snapshots(files):
    return [json.loads(content) for name, content in sorted(files.items()) if name.endswith("system.json")]


def test_a_dead_mount_is_marked_and_a_busy_neighbour_is_named(tmp_path):
    need_root("for namespaces of its own, with a FUSE mount that nobody serves")
    script = f"""
        mkdir dead && exec 7<>/dev/fuse
        mount -i -n -c -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 nobody "$PWD/dead" || exit
        sha256sum /dev/zero &
        {DEBUG} --capture host --duration 2s --output bundle.tar.gz
        exit"""
    run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "bash", "-c", script, cwd=tmp_path,
        env=clean_environment())
    for snapshot in (found := snapshots(members(tmp_path / "bundle.tar.gz"))):
        mounts = {row["mount"]: row for row in snapshot["filesystems"]}
        assert mounts[str(tmp_path / "dead")]["unresponsive"] and mounts["/"]["total_bytes"] > 0
    assert ["sha256sum"] in [row.get("command") for row in found[-1]["busiest"]["processes"]]
    assert "sha256sum" in [row["name"] for row in found[-1]["busiest"]["threads"]]


def test_the_process_is_found_behind_its_port_but_not_behind_a_tunnel(tmp_path):
    (port,), log = free_ports(1), tmp_path / "log"
    with services.start("firehose") as service:
        direct = collect(tmp_path, service.address, "--capture", "host", duration="1s")
        command = [from_debian("socat"), "-d", "-d", "-lf", log,
                   f"TCP-LISTEN:{port},bind=127.0.0.1,fork", f"TCP:{service.address}"]
        with subprocess.Popen(command) as tunnel:
            try:
                wait_until(lambda: log.exists() and "listening" in log.read_text(), "socat")
                tunnelled = collect(tmp_path, f"127.0.0.1:{port}", "--capture", "host", duration="1s")
            finally:
                tunnel.kill()
    assert json.loads(direct["manifest.json"])["targets"][0]["local"]
    assert {snapshot["process"]["pid"] for snapshot in snapshots(direct)} == {service.pid}
    assert not json.loads(tunnelled["manifest.json"])["targets"][0]["local"]
    assert {"process" in snapshot for snapshot in snapshots(tunnelled)} == {False}


def test_a_real_cpu_quota_is_read_and_its_throttling_is_reported(tmp_path):
    with cgroups.cpu_quota(0.05) as processes, services.start("bookshelf", "-hot-handler") as service:
        processes.write_text(str(service.pid))
        files = collect(tmp_path, "--pid", service.pid, "--capture", "host", duration="3s")
    first, *_, last = [snapshot["cgroup"] for snapshot in snapshots(files)]
    assert last["throttled_periods"] > first["throttled_periods"]
    titles = {finding["rule"]: finding["title"] for finding in report(tmp_path / "bundle.tar.gz")["findings"]}
    assert "The CPU quota of 0.05 cores stopped the service" in titles["cpu-throttled"]
