"""cprof-debug --pseudonymize, on real servers in a network of their own."""

import json

import pytest

from support import mock, services
from support.collecting import Bundle, collect, debug
from support.leaks import assert_clean, assert_manifest_true, members
from support.programs import DEBUG, from_conda, need_root, report, run
from support.servers import clean_environment

KEY = "cprof-pseudonyms.tsv"


def test_no_address_or_host_name_is_left_in_a_bundle_of_two_targets(tmp_path):
    need_root("for a network and a host name of its own")
    script = f"""
        ip link set lo up
        ip address add 10.77.1.5/32 dev lo
        hostname billing-box7
        {from_conda("consul")} agent -dev -node ledger-3 -bind 10.77.1.5 -client 10.77.1.5 \\
            -hcl 'disable_update_check = true' >consul.log &
        {services.build("awkward")} -listen 10.77.1.5:6060 >address &
        until [ -s address ] && grep -q 'Synced node info' consul.log; do sleep 0.1; done
        "$@" """
    done = run("unshare", "--net", "--uts", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script, "sh",
               DEBUG, "10.77.1.5:8500", "10.77.1.5:6060", "-d2s", "--log-file=consul.log", "--since=1h",
               "--pseudonymize", "--note", "10.77.1.5 is slow", "-o", "b.tgz",
               cwd=tmp_path, env=clean_environment(CHECKPOINT_DISABLE=1))
    assert f"keep {KEY}" in done.stderr
    files = members(tmp_path / "b.tgz")
    names = ["10.77.1.5", "billing-box7", "ledger-3"]
    assert_clean({**files, "paths": " ".join(files).encode()}, [*names, "billing_box7", "ledger_3"])
    manifest = assert_manifest_true(files)
    stand_ins = dict(reversed(line.split("\t")) for line in (tmp_path / KEY).read_text().splitlines())
    assert manifest["pseudonymized"] and manifest["note"] == f"{stand_ins['10.77.1.5']} is slow"
    (listed,) = (json.loads(content) for name, content in files.items() if name.endswith("/agent.json"))
    assert (listed["Member"]["Name"], listed["Member"]["Addr"]) == (stand_ins["ledger-3"], stand_ins["10.77.1.5"])
    assert [target["service"] for target in manifest["targets"]] == ["consul", "go"]
    assert report(tmp_path / "b.tgz")["problems"] == []


def test_a_folder_keeps_no_empty_folder_with_a_real_name(tmp_path):
    with mock.serve(host="127.0.0.2") as server:
        (tmp_path / "logs" / "10.1.2.3" / "app").mkdir(parents=True)
        (tmp_path / "logs" / "10.1.2.3" / "app" / "a.txt").write_text("from 10.1.2.3\n")
        debug(server.address, "-d1s", "--capture=heap", "--include", tmp_path / "logs", "--archive=false",
              "--pseudonymize", "-o", tmp_path / "out")
    paths = [str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*")]
    assert any(path.endswith("a.txt") for path in paths) and "10.1.2.3" not in " ".join(paths)
    assert not Bundle(tmp_path / "out").holds("10.1.2.3")


@pytest.mark.parametrize("key, words", [("missing/key", "No such file"), ("notes", "line 1 is not a stand-in")])
def test_a_key_that_can_t_be_used_is_refused_before_the_run(tmp_path, key, words):
    (tmp_path / "notes").write_text("some notes\n")
    with mock.serve() as server:
        done = debug(server.address, "--pseudonym-key", key, cwd=tmp_path, status=2)
        assert words in done.stderr and server.requests == []


def test_max_size_holds_for_the_pseudonymized_bundle(tmp_path):
    (tmp_path / "peers.txt").write_text("".join(f"10.{i % 251}.{i * 7 % 241}.{i * 13 % 239}\n" for i in range(9000)))
    with mock.serve() as server:
        bundle = collect(tmp_path, server.address, "--capture=heap", "--include", tmp_path / "peers.txt",
                         "--pseudonymize", "--max-size=12KB", status=(0, 1))
    assert bundle.manifest["dropped"] and (tmp_path / "bundle.tar.gz").stat().st_size <= 12000
