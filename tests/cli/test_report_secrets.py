"""Triage masks the secrets of a bundle that nobody has redacted, in every report and view."""

import base64
import gzip
import json
import re

import pytest

from support.programs import report, triage

DUMP = """goroutine 7 [chan send, 9 minutes labels:{"token": "MadeUpLabel1"}]:
example.com/auth.(*TokenStore).checkPassword(0xc000010000)
\t/src/secret/token.go:12 +0x1d

"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tickets") / "vendor"
    folder.mkdir()
    lines = ['[ERROR] storage: cannot connect: error="dial postgres://vault:MadeUpPwQx@db/vault: refused"'] * 300
    lines += ["[INFO]  auth: renewed: \x1b[36mtoken=\x1b[0mMadeUpColour2",
              "[INFO]  http: GET /v1/kv/a?password=MadeUpQuery 200"]
    lines += ["[FATAL] bad config password=MadeUpFatal5"]
    (folder / "app.log").write_text("".join(
        f"2026-03-01T10:00:{number // 10:02}.000Z {line}\n" for number, line in enumerate(lines)))
    for number in range(3):
        (folder / f"metrics-{number}.prom").write_text("# TYPE db_errors_total counter\n" + "".join(
            f'db_errors_total{{dsn="postgres://a:MadeUpDsn{which}@db/x"}} {number * 100 * which}\n'
            for which in (1, 2)))
    (folder / "crash.log").write_text("panic: dial mysql://app:MadeUpPanic@db: refused\n\n"
                                      "goroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x1d\nexit status 2\n")
    (folder / "goroutines.txt").write_text(DUMP * 200)
    (folder / "agent.json").write_text(json.dumps({"Config": {"Env": {"DB": "MadeUpRecord"}, "Port": 8500}}))
    (folder / "heap.prof").write_text("denied for token=MadeUpNote\n")
    return folder


def unpacked(page):
    return page + gzip.decompress(base64.b64decode(re.search(r"H4sI[A-Za-z0-9+/=]{100,}", page)[0])).decode()


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_no_report_repeats_a_secret(bundle, form):
    done = triage(bundle, f"--format={form}")
    text = unpacked(done.stdout) if form == "html" else done.stdout
    assert "mysql://app:***********@db" in text and "MadeUp" not in text + done.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_no_index_repeats_a_secret(bundle, form, tmp_path):
    (tmp_path / "refused.prof").write_text("denied for token=MadeUpError\n")
    done = triage("--batch", bundle.parent, tmp_path, f"--format={form}", status=(0, 2))
    assert "vendor" in done.stdout and "MadeUp" not in done.stdout + done.stderr


@pytest.mark.parametrize("view, kept", [
    (["logs"], "postgres://vault:**********@db"), (["logs", "--templates"], "postgres://vault:**********@db"),
    (["logs", "--templates", "connect"], "postgres://vault:**********@db"), (["metrics"], "postgres://a:"),
    (["goroutines"], "(*TokenStore).checkPassword"), (["tags", "--profile=goroutine"], "token"), (["ls"], "token=*"),
])
def test_no_view_repeats_a_secret(bundle, view, kept):
    done = triage(view[0], bundle, *view[1:])
    assert kept in done.stdout and "MadeUp" not in done.stdout + done.stderr


def test_the_log_view_masks_a_secret_that_spans_lines(tmp_path):
    (tmp_path / "app.log").write_text("2026-03-01T10:00:00.000Z [INFO] starting\nenvironment:\n  DB: MadeUpBlock\n"
                                      + "2026-03-01T10:00:01.000Z [INFO] started\n" * 9)
    assert "  DB: ***********\n" in triage("logs", tmp_path).stdout


def test_a_file_that_is_refused_is_not_quoted_with_its_secret(bundle):
    message = triage(bundle / "heap.prof", status=2).stderr
    assert "token=**********" in message


def test_series_that_differ_only_in_a_secret_stay_apart(bundle):
    names = {line.split("\t")[1] for line in triage("metrics", bundle, "db_errors", "--format=tsv").stdout.splitlines()}
    assert sum("dsn=" in name for name in names) == 2


def test_a_rule_that_quotes_a_record_quotes_its_mask(bundle, tmp_path):
    (tmp_path / "rule.yaml").write_text("""
rules:
  - id: quote
    about: Quotes a record
    for: target
    score: 50
    when: record("agent", "Config.Port") == 8500
    title: 'It uses {record("agent", "Config.Env.DB")}'
""")
    assert "It uses ************" in [finding["title"] for finding in report(bundle, "--rules", tmp_path)["findings"]]
