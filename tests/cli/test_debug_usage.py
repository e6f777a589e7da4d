"""cprof-debug's command line, where it ends before anything is collected."""

import pytest

from support import mock
from support.collecting import debug
from support.programs import ROOT


@pytest.fixture
def target():
    with mock.serve() as server:
        yield server.address
        assert server.requests == []


@pytest.mark.parametrize("arguments, message", [
    (["--duration", "120"], '--duration: "120" is no length of time; write it as 30s, 2m or 1h30m'),
    (["--duration", "10ms"], "--duration must be at least 1s"),
    (["--interval", "1ms"], "--interval must be at least 100ms"),
    (["--duration", "30d", "--interval", "1s"], "more than 10000 snapshots"),
    (["--duration"], "--duration needs a value"),
    (["--duratoin=1s"], "there is no option --duratoin; did you mean --duration?"),
    (["-tokne=hunter2hunter2"], "there is no option -tokne; did you mean --token?"),
    (["--capture", "haep"], 'no capture is called "haep"; did you mean "heap"?'),
    (["--capture=-all"], "--capture leaves nothing to collect"),
    (["--service", "redis"], 'no product is called "redis"; name one of consul, vault, nomad'),
    (["--service", "missing.yaml"], "missing.yaml: No such file"),
    (["--log-level", "loud"], "the levels are trace, debug, info, warn and error"),
    (["--archive=maybe"], "--archive: it is either true or false"),
    (["--redact", "("], "--redact: "),
    (["--token", "hunter2hunter2\r\nHost: elsewhere"], "--token: it has several lines"),
    (["--token-file", "/dev/null"], "--token-file: /dev/null is empty"),
    (["--pid", "0"], "--pid: there is no process 0"),
    (["--output", "."], ". is in the way, and is a folder"),
    (["--output", "-", "--archive=false"], "a folder can't be streamed"),
    (["somewhere"], "somewhere: it has no port; write host:port, a URL or unix:///path"),
    (["ftp://me:hunter2hunter2@127.0.0.1"], "127.0.0.1: ftp:// is not spoken here"),
    (["--", "true"], "a command after -- must be the only target"),
    (["--watch"], "--watch needs something to wait for"),
    (["--keep", "1m"], "need --watch"),
    (["--when", "cpu"], "--when 'cpu': that is no condition"),
    (["--when", "cpu > 80"], "80%"),
    (["--when", "cpuu > 80%"], 'did you mean "cpu"?'),
    (["--when", "latency > 1s"], "there are cpu, rss, goroutines"),
    (["--when", "rss > 5s"], "the units differ"),
    (["--when", "memory > 90%"], "as in 'memory > 90% * memory_limit'"),
    (["--when", "cpu > 80% or descriptors>=80% for 1m"], "as in 'descriptors >= 80% * descriptor_limit'"),
    (["--when", "goroutines > 200%"], "as in 'goroutines > 200% * usual.goroutines'"),
    (["--when", "cpu > 80% for 60"], '"for" stands last, with a length of time'),
    (["--when", "cpu > 80% for"], '"for" stands last, with a length of time'),
    (["--when", "cpu > 2 * usual.cpu for 10m"], "make --keep longer"),
    (["--when", "up", "--check-every", "1ms"], "--check-every must be at least 100ms"),
    (["--when", "up", "--keep", "1d", "--interval", "1s"], "more than 1000 snapshots"),
    (["--when", "up", "--max-disk", "100"], "--max-disk must be at least 256 KiB"),
    (["--when", "up", "--output", "-"], "a stream takes one bundle"),
    (["--when", "up", "--", "true"], "a command after -- can't be watched"),
    (["--when", "up", "--upload", "http://127.0.0.1:1/x?s=hunter2"], "each bundle would replace the last"),
    (["--max-size", "25"], "write its unit, as in 25MB"),
    (["--max-size", "big"], '"big" is no size'),
    (["--max-size", "1MB", "--archive=false"], "take an archive"),
    (["--upload", "s3://bucket/hunter2"], "must be a whole https:// or http:// URL"),
    (["--upload", "http://127.0.0.1:1/x?a=hunter2&amp;b=c"], "write & instead"),
    (["--upload", "http://127.0.0.1:1/hunter2", "--output", "-"], "--upload needs a file to send"),
    (["--upload", "http://127.0.0.1:1/", "--upload-header", "hunter2"], "as Name: value"),
    (["--upload", "http://127.0.0.1:1/", "--upload-ca-file", "missing"], "--upload-ca-file: missing: No such file"),
    (["--upload-url", "http://127.0.0.1:1/x?s=hunter2"], "--upload-url-file: No such file or directory; it takes"),
    (["--upload-header-file", "Authorization: hunter2"], "it takes a file's name"),
    (["--token-file", "hunter2"], "it takes a file's name"),
    (["--upload-form", "file"], "there is nowhere to upload to"),
    (["--frequency", "0"], "--frequency must be from 1 to 10000"),
])
def test_wrong_usage_gets_one_sentence(tmp_path, target, arguments, message):
    done = debug(target, *arguments, status=2, cwd=tmp_path)
    assert message in done.stderr and done.stderr.count("\n") == 1 and "hunter2" not in done.stderr
    assert done.stdout == "" and list(tmp_path.iterdir()) == []


def test_an_existing_file_is_not_replaced_without_force(tmp_path, target):
    (tmp_path / "b.tgz").write_text("mine")
    assert "pass --force" in debug(target, "-o", "b.tgz", status=2, cwd=tmp_path).stderr
    assert (tmp_path / "b.tgz").read_text() == "mine"


@pytest.mark.parametrize("folder, flags", [("work", ["--archive=false"]), ("work.partial", [])])
def test_even_force_removes_no_folder_of_someone_else_s(tmp_path, target, folder, flags):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "manifest.json").write_text("{}")
    assert "is no bundle's folder" in debug(target, "-o", "work", "--force", *flags, status=2, cwd=tmp_path).stderr


def test_the_manual_names_every_option():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    options = {word.rstrip(",") for word in debug("--help-all").stdout.split() if word[:2] == "--" and "=" not in word}
    assert len(options) > 20 and {option for option in options if option not in manual} == set()


def test_products_prints_the_built_in_files():
    names = debug("products").stdout.split()
    assert sorted(names) == sorted(path.stem for path in (ROOT / "collect/services").glob("*.yaml"))
    assert debug("products", "consul").stdout == (ROOT / "collect/services/consul.yaml").read_text()


@pytest.mark.parametrize("text, message", [
    ("", 's.yaml:1:1: "name" is missing here'),
    ("name: ../x", "s.yaml:1:7: expected a word"),
    ("name: x\nprofils: {}", 's.yaml:2:1: unknown key "profils"; did you mean "profiles"?'),
    ("name: x\nprofiles: /debug/pprof", "s.yaml:2:11: expected keys with values"),
    ("name: x\nprofiles: {path: '@elsewhere/'}", 's.yaml:2:18: expected a path that starts with "/"'),
    ("name: x\nports: [70000]", "s.yaml:2:9: expected a number from 1 to 65535"),
    ("name: x\ndetect: [{path: /, match: '('}]", "s.yaml:2:27: "),
    ("name: x\ntoken: {header: 'A: b'}", "s.yaml:2:17: expected a word"),
    ("name: x\ndocuments: [{capture: agent, path: /, file: ../a.json}]", "s.yaml:2:45: expected a file name"),
    ("name: x\ndocuments: [{capture: agent, path: /, file: manifest.json}]", "s.yaml:2:45: expected a file name"),
    ("name: x\ndocuments: [{capture: cpu, path: /, file: a.json}]", "a document's capture is metrics, logs"),
    ("name: x\ndocuments: [{capture: agent, path: /, file: a.json, when: often}]", "expected once, snapshot, window"),
    ("name: x\ndocuments: [&a {capture: agent, path: /, file: a.json}, *a]", "a.json is the file of two documents"),
])
def test_a_mistake_in_a_service_file_is_pointed_at(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    assert message in debug("products", "s.yaml", status=2, cwd=tmp_path).stderr
