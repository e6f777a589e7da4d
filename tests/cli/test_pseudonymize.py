"""cprof-debug redact --pseudonymize and --reveal."""

import gzip
import ipaddress
import json
import os
import re

import pytest

from support import mock
from support.leaks import inflated, members
from support.programs import DEBUG, need_root, report, run, shared
from support.servers import clean_environment

KEY = "cprof-pseudonyms.tsv"

# What stands between « and » must be replaced, and nothing else may change.
LINES = [
    "[INFO] the first line names «billing-7» and «zeus» before anything shows that they are hosts",
    '{"Name": "«billing-7».dc1", "Addr": "«10.20.30.40»", "Port": 8301}',
    '{"hostname":"«zeus»","kernelVersion":"6.1.0","version":"1.2.3.4"}',
    "dial tcp «10.20.30.40»:8300: i/o timeout from=«192.168.1.9»:51234 [«10.0.0.1»] «10.0.0.10».",
    "[«10.0.0.1»] starts a line like JSON",
    "listening on [«2001:db8::8a2e:370:7334»]:443 and «fe80::1c2:3ff:fe4d»%eth0, mac «3c:22:fb:0a:1b:2c»",
    'Get "https://api.«acme».com/v1/x": lookup «pg-main» on «172.16.0.2»:53; mail ann@«acme».com',
    "«billing-7».«acme».com «payroll».service.consul «ledger».«finance».svc.cluster.local:8080",
    "Mar  1 10:00:00 «edge04» sshd[7]: serf: EventMemberJoin: «rack2-n9» «10.9.9.9»",
    'consul_«zeus»_runtime_alloc_bytes{instance="«cache-2a»:9100",peer="«10_20_30_40»"} 1',
    '{"Name":"consul.«billing-7».runtime.num_goroutines","msg":"line\\n«10.0.0.1»"} to=%2F«10.0.0.1»',
    "ip-«10-1-2-3».ec2.internal is «10.1.2.3», \x1b[36m«10.1.2.3»\x1b[0m",
    "127.0.0.1:8500 0.0.0.0 ::1 255.255.255.0 224.0.0.251 localhost 169.254.169.254 10:00:00.123",
    "GET /api/zeus zeus_total server=true host: unreachable Chrome/120.0.0.0 std::dec server.go:120",
    "github.com/hashicorp/consul/agent.(*Agent).Start(0x1) coordination.k8s.io java.net java.io",
    "git.acme.com/zeus/cart.total(0x1)\n\t/src/git.acme.com/zeus/cart.go:12 +0x1d",
    "created by acme.com/zeus.Start",
]


def redact(*arguments, **options):
    return run(DEBUG, "redact", *arguments, env=clean_environment(), **options)


def key_of(folder):
    lines = (folder / KEY).read_text().splitlines()
    return {name: stand_in for stand_in, name in (line.split("\t") for line in lines if line[0] != "#")}


def pseudonymized(folder, text):
    return redact("-", "-o", "-", "--pseudonymize", input=text, cwd=folder).stdout


def test_addresses_and_host_names_are_replaced_and_nothing_else(tmp_path):
    marked = "\n".join(LINES) + "\n"
    result = pseudonymized(tmp_path, re.sub("[«»]", "", marked))
    stand_ins = {}
    for line, replaced in zip(marked.splitlines(), result.splitlines(), strict=True):
        parts = re.split("[«»]", line)
        pattern = "".join(f"(.{{{len(part)}}})" if i % 2 else re.escape(part) for i, part in enumerate(parts))
        match = re.fullmatch(pattern, replaced)
        assert match, replaced
        for name, stand_in in zip(parts[1::2], match.groups()):
            assert stand_in != name and stand_ins.setdefault(name, stand_in) == stand_in, replaced
    assert len(set(stand_ins.values())) == len(stand_ins)
    assert ipaddress.ip_address(stand_ins["10.20.30.40"]).is_reserved
    assert ipaddress.ip_address(stand_ins["2001:db8::8a2e:370:7334"]).is_reserved


def test_the_key_is_private_and_puts_the_names_back(tmp_path):
    text = re.sub("[«»]", "", "\n".join(LINES))
    result = pseudonymized(tmp_path, text)
    assert (tmp_path / KEY).stat().st_mode & 0o777 == 0o600
    assert redact("-", "-o", "-", "--reveal", tmp_path / KEY, input=result).stdout == text


def test_a_later_bundle_gets_the_same_stand_ins_and_new_ones_for_new_names(tmp_path):
    first = pseudonymized(tmp_path, "host=web-02 10.0.0.2\n").split()
    second = pseudonymized(tmp_path, "host=web-01 10.0.0.1 web-02.acme.com 10.0.0.2\n").split()
    assert second[2].startswith(first[0].removeprefix("host=") + ".") and second[3] == first[1]
    assert second[0] != first[0] and second[1] != first[1]


def test_thousands_of_addresses_on_one_line_stay_apart(tmp_path):
    addresses = [f"10.{a}.{b}.{c}" for a in (0, 7) for b in range(0, 256, 9) for c in range(1, 255, 3)]
    stand_ins = json.loads(pseudonymized(tmp_path, json.dumps(addresses)))
    assert len({ipaddress.ip_address(address) for address in stand_ins}) == len(addresses)
    key = key_of(tmp_path)
    assert stand_ins == [key[address] for address in addresses]


def test_names_are_replaced_in_paths_and_inside_every_format(tmp_path):
    folder = tmp_path / "in" / "billing-7"
    folder.mkdir(parents=True)
    (folder / "a.log.gz").write_bytes(gzip.compress(b"peer billing-7 is slow\n"))
    (folder / "b.log").write_text("peer billing-7 is slow\n", encoding="utf-16")
    comment = b"on billing-7"
    (folder / "c.prof").write_bytes(gzip.compress(inflated(mock.profile("cpu")) + b"\x32%c" % len(comment) + comment))
    (folder / "z.json").write_text('{"NodeName": "billing-7"}')
    done = redact(tmp_path / "in", "-o", tmp_path / "out.tar.gz", "--pseudonymize")
    assert f"keep {tmp_path / KEY}" in done.stderr
    stand_in = key_of(tmp_path)["billing-7"]
    files = members(tmp_path / "out.tar.gz")
    assert sorted(files) == [f"{stand_in}/{name}" for name in ("a.log.gz", "b.log", "c.prof", "z.json")]
    for content in map(inflated, files.values()):
        assert stand_in.encode() in content.replace(b"\0", b"") and b"billing" not in content.replace(b"\0", b"")


@pytest.mark.parametrize("case", ["incidents/consul-04", "incidents/nomad-02", "servers/nats-01"])
def test_the_diagnosis_is_unchanged(tmp_path, case):
    (bundle,) = shared(case).glob("*.tar.gz")
    redact(bundle, "-o", tmp_path / "out.tar.gz", "--pseudonymize")
    assert not any(b"node-1" in inflated(content) for content in members(tmp_path / "out.tar.gz").values())
    before, after = report(bundle), report(tmp_path / "out.tar.gz")
    after = json.loads(redact("-", "-o", "-", "--reveal", tmp_path / KEY, input=json.dumps(after)).stdout)

    def diagnosis(whole):
        keys = ("rule", "severity", "target", "culprit", "title", "evidence")
        return whole["verdict"], whole["problems"], [[finding[key] for key in keys] for finding in whole["findings"]]

    assert before["findings"] and diagnosis(after) == diagnosis(before)


def test_a_file_that_is_no_key_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "notes").write_text("some notes\nof mine\n")
    done = redact("-", "-o", "-", "--pseudonym-key", tmp_path / "notes", input="10.0.0.1\n", status=2)
    assert "notes: line 1 is not a stand-in" in done.stderr and done.stdout == ""
    assert (tmp_path / "notes").read_text() == "some notes\nof mine\n"


@pytest.mark.parametrize("kind", ["link", "foreign"])
def test_the_key_is_not_written_where_someone_else_could_read_it(tmp_path, kind):
    (tmp_path / "theirs").touch()
    if kind == "link":
        (tmp_path / KEY).symlink_to("theirs")
    else:
        need_root("to give a file to another user")
        os.chown((tmp_path / "theirs").rename(tmp_path / KEY), 65534, 65534)
    redact("-", "-o", "-", "--pseudonymize", input="10.0.0.1\n", cwd=tmp_path, status=2)
    assert (tmp_path / KEY).read_text() == ""
