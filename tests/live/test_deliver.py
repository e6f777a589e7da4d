"""Getting a bundle to the ticket: --ticket and --note, --max-size, --upload, and encryption through a pipe."""

import email
import random
import re
import signal
import ssl
import subprocess
from pathlib import Path

import pytest

from support import mock, servers, services, storage
from support.collecting import Bundle, collect, collecting, debug
from support.programs import DEBUG, ROOT, TRIAGE, from_debian, report, run, triage
from support.reports import valid_lines
from support.watching import watching

SIGNATURE = "f00d" * 16
HEADER = "Basic c3VwcG9ydDpodW50ZXIyaHVudGVyMg"
QUICK = ["--capture", "heap,goroutine,host"]


@pytest.fixture
def target():
    with mock.serve() as server:
        yield server.address


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "case 1.tar.gz"
    path.write_bytes(random.Random(1).randbytes(3 << 20))
    return path


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with storage.seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server


def inbox(*answers):
    """Gives the answers in turn, and the last from then on."""
    return mock.serve(base={"*": lambda request: answers[min(request.number, len(answers)) - 1](request)})


@pytest.mark.xdist_group("s3")
def test_a_presigned_upload_survives_dropped_connections(tmp_path, target, s3, file):
    with storage.dropping(s3.port, [100, 100_000]) as address:
        url = storage.presign("PUT", address, "/tickets/SUP-1/a bundle.tar.gz")
        noise = servers.written(tmp_path / "noise", file.read_bytes()[:200_000].hex())
        bundle = collect(tmp_path, target, *QUICK, "--include", noise, "--patience", "1m",
                         env={"CPROF_UPLOAD_URL": url})
    assert storage.send(s3, "GET", "/tickets/SUP-1/a bundle.tar.gz") == bundle.path.read_bytes()
    assert re.findall(r"trying again in (\w+)", bundle.messages) == ["1s", "2s"]
    assert f"uploaded to {address};" in bundle.messages
    assert not bundle.holds(url[-64:]) and not bundle.holds("X-Amz")


@pytest.mark.xdist_group("s3")
def test_a_signed_header_is_sent_as_it_was_signed(s3, file):
    url = storage.presign("PUT", s3.address, "/tickets/typed", headers={"content-type": "application/gzip"})
    refused = debug("upload", file, "--upload", url, status=1).stderr
    assert "HTTP 403: SignatureDoesNotMatch" in refused and "signed for other headers" in refused
    assert "trying again" not in refused and url[-64:] not in refused
    debug("upload", file, "--upload", url, "--upload-header", "Content-Type: application/gzip")
    assert storage.send(s3, "GET", "/tickets/typed") == file.read_bytes()


@pytest.mark.xdist_group("s3")
def test_an_expired_url_is_foreseen_and_the_bundle_stays(tmp_path, target, s3):
    url = storage.presign("PUT", s3.address, "/tickets/late", expires=60, age=120)
    bundle = collect(tmp_path, target, *QUICK, "--upload", url, status=1)
    assert bundle.messages.index("URL is valid until") < bundle.messages.index("HTTP 403")
    assert f"`cprof-debug upload {bundle.path}` tries again" in bundle.messages and not bundle.failed


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
                                   lambda text: text.encode("utf-16")], ids=["plain", "windows", "utf-16"])
def test_a_form_is_posted_as_jira_takes_attachments(tmp_path, file, saved):
    (tmp_path / "headers").write_bytes(saved(f"Authorization: {HEADER}\n\nX-Atlassian-Token: no-check\n"))
    with inbox(mock.answer(200, [{"id": "1"}])) as jira:
        debug("upload", file, "--upload", f"http://{jira.address}/rest/api/3/issue/SUP-1/attachments",
              "--upload-form", "file", "--upload-header-file", tmp_path / "headers")
    (request,) = jira.requests
    assert (request.command, request.route) == ("POST", "/rest/api/3/issue/SUP-1/attachments")
    assert (request.headers["Authorization"], request.headers["X-Atlassian-Token"]) == (HEADER, "no-check")
    form = email.message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode() + request.body)
    (part,) = form.get_payload()
    assert (part.get_param("name", header="Content-Disposition"), part.get_filename()) == ("file", file.name)
    assert file.read_bytes() in request.body


@pytest.mark.parametrize("query", ["AWSAccessKeyId=a&Expires=1577934240", "sv=2022-11-02&se=2020-01-02T03%3A04%3A00Z"])
def test_the_expiry_of_other_kinds_of_signature_is_read(tmp_path, target, query):
    with inbox(mock.answer(201)) as store:
        bundle = collect(tmp_path, target, *QUICK, "--upload", f"http://{store.address}/case?{query}")
    assert "URL is valid until 2020-01-02 03:04" in bundle.messages


@pytest.mark.parametrize("given, sent", [([], "BlockBlob"), (["--upload-header", "X-Ms-Blob-Type: Other"], "Other")])
def test_an_azure_signature_gets_the_blob_type(file, given, sent):
    with inbox(mock.answer(201)) as store:
        debug("upload", file, "--upload", f"http://{store.address}/case?sv=2022-11-02&sig={SIGNATURE}", *given)
    assert store.requests[0].headers.get_all("x-ms-blob-type") == [sent]


def test_a_busy_server_is_asked_again_when_it_says(file):
    with inbox(mock.answer(503, Retry_After=2), mock.answer(201)) as server:
        done = debug("upload", file, "--upload", f"http://{server.address}/a/../in/")
    assert "HTTP 503; trying again in 2s" in done.stderr
    assert [(request.path, request.body) for request in server.requests] == [
        ("/a/../in/case%201.tar.gz", file.read_bytes())] * 2


@pytest.mark.parametrize("answer, message", [
    (lambda request: request.answer(400, f"<Code>Bad</Code><Message>{request.path} {HEADER} \x1b[2J</Message>"),
     "HTTP 400: Bad: /"),
    (mock.answer(404, {"errorMessages": ["Issue does not exist."]}), "HTTP 404: Issue does not exist; check"),
    (mock.answer(400, "<Code>MissingRequiredHeader</Code><HeaderName>x-ms-version</HeaderName>"),
     "MissingRequiredHeader: x-ms-version"),
    (mock.answer(413), "HTTP 413; collect again with --max-size"),
    (lambda request: request.answer(307, Location=f"/elsewhere?sig={SIGNATURE}"), "no redirect is followed"),
])
def test_a_refusal_is_final_and_repeats_no_secret(file, answer, message):
    with inbox(answer) as server:
        said = debug("upload", file, "--upload", f"http://{server.address}/x?sig={SIGNATURE}", "--upload-header",
                     f"X-Key: {HEADER}", status=1).stderr
    assert message in said and len(server.requests) == 1 and file.exists()
    assert SIGNATURE not in said and HEADER[6:] not in said and "\x1b" not in said


def test_a_success_before_the_file_is_sent_is_none(file, monkeypatch):
    monkeypatch.setattr(mock.Request, "handle_expect_100", lambda request: request.answer(200, "Please log in"))
    with inbox() as server:
        said = debug("upload", file, "--upload", f"http://{server.address}/x", status=1).stderr
    assert "HTTP 200 came before the file was sent" in said and "trying again" not in said


def test_a_login_in_the_url_is_not_repeated_as_it_was_sent(file):
    with inbox(lambda request: request.answer(401, {"message": request.headers["Authorization"][6:]})) as server:
        said = debug("upload", file, "--upload", f"http://me:hunter2%21@{server.address}/x", status=1).stderr
    assert "HTTP 401" in said and server.requests[0].headers["Authorization"][6:] not in said


def test_a_url_in_the_file_s_place_is_not_repeated():
    url = f"http://127.0.0.1:1/x?sig={SIGNATURE}"
    said = debug("upload", url, env={"CPROF_UPLOAD_URL": url}, status=2).stderr
    assert "upload takes one file" in said and SIGNATURE not in said


def test_headers_that_describe_the_file_mask_no_evidence(tmp_path, target):
    log = servers.written(tmp_path / "app.txt", "no private address for SUP-1234, nor opensesame\n")
    with inbox(mock.answer(200)) as server:
        bundle = collect(tmp_path, target, "--capture", "heap", "--include", log, "--ticket", "SUP-1234", env={
            "CPROF_UPLOAD_URL": f"http://{server.address}/x",
            "CPROF_UPLOAD_HEADERS": "x-amz-acl: private\nx-amz-meta-ticket: SUP-1234\nX-Mine: opensesame"})
    assert bundle.holds("no private address for SUP-1234") and not bundle.holds("opensesame")
    assert bundle.manifest["ticket"] == "SUP-1234"


def test_a_certificate_is_checked(tmp_path, file):
    run(from_debian("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-subj", "/CN=inbox", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "cert", cwd=tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with inbox(mock.answer(200)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        command = ["upload", file, "--upload", f"https://{server.address}/x"]
        assert "name its CA with --upload-ca-file" in debug(*command, status=1).stderr and not server.requests
        debug(*command, "--upload-ca-file", tmp_path / "cert")
    assert len(server.requests) == 1


def test_secrets_leave_the_arguments_and_are_masked_in_the_evidence(tmp_path):
    with inbox(mock.hang) as server:
        url = f"http://{server.address}/in/{SIGNATURE[:24]}?q={SIGNATURE}"
        with mock.serve({"/debug/vars": mock.answer(200, {"cmdline": [url, SIGNATURE, HEADER[6:]]})}) as service, \
                collecting(tmp_path, service.address, "--capture", "heap,metrics", "--upload", url, "--upload-header",
                           f"X-Mine: {HEADER}", "--note", f"sent to {url}", duration="1s") as collection:
            servers.wait_until(lambda: server.requests, "the upload")
            arguments = Path(f"/proc/{collection.process.pid}/cmdline").read_text().split("\0")
            bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert set(arguments[arguments.index("--upload") + 1] + arguments[arguments.index("--upload-header") + 1]) == {"*"}
    assert bundle.named("*/expvar.json") and "it was interrupted" in bundle.messages
    assert not bundle.holds(SIGNATURE[:24]) and not bundle.holds(HEADER[6:])


def test_a_watch_uploads_each_bundle_under_its_name(tmp_path, target):
    with inbox(mock.answer(200)) as server, watching(
            tmp_path, target, "--when", "up", *QUICK, "--duration", "1s", "--cool-down", "1ms", "--max-bundles", 2,
            "--ticket", "SUP-1", "--upload", f"http://{server.address}/node-1/{{name}}?k=v") as watch:
        bundles = [watch.next_bundle(), watch.next_bundle()]
        watch.finish()
    assert [(request.path, request.body) for request in server.requests] == [
        (f"/node-1/{bundle.path.name}?k=v", bundle.path.read_bytes()) for bundle in bundles]
    assert [bundle.manifest["ticket"] for bundle in bundles] == ["SUP-1"] * 2


def test_the_ticket_and_the_note_reach_the_report(tmp_path, target):
    bundle = collect(tmp_path, target, *QUICK, "--ticket", "SUP-1234",
                     "--note", "slow since\nthe upgrade, password=hunter2")
    assert not bundle.holds("hunter2")
    assert "Ticket: SUP-1234\nNote: slow since the upgrade, password=" in triage(bundle.path).stdout
    assert report(bundle.path)["bundle"]["note"] == bundle.manifest["note"]
    assert "ticket SUP-1234" in triage("--batch", bundle.path).stdout
    (group,) = valid_lines(triage("--batch", "--format=json", "--index", bundle.path).stdout, "group")
    assert group["bundles"][0]["ticket"] == "SUP-1234"


@pytest.mark.parametrize("size, dropped, kept", [
    (50_000_000, set(), {"included", "log", "trace", "heap", "cpu"}),
    (750_000, {"included"}, {"log", "trace", "heap", "cpu"}),
    (200_000, {"included", "log"}, {"log", "heap", "goroutine", "cpu"}),
    (20_000, {"included", "log"}, {"cpu"}),
])
def test_max_size_drops_the_least_useful_first(tmp_path, size, dropped, kept):
    """The service is idle, so that the size of its trace and profiles does not depend on the machine."""
    noise = random.Random(2)
    log = "".join(f"2099-01-01T00:00:00Z [INFO] line {i}: {noise.randbytes(12).hex(' ')}\n" for i in range(20_000))
    core = servers.written(tmp_path / "core.txt", noise.randbytes(1 << 19).hex())
    with services.start("idle") as idle:
        bundle = collect(tmp_path, idle.address, "--max-size", size, "--since", "1h", "--include", core,
                         "--log-file", servers.written(tmp_path / "app.log", log), "--patience", "100s")
    assert bundle.path.stat().st_size <= size
    gone = bundle.manifest.get("dropped", [])
    assert dropped <= {entry["kind"] for entry in gone} and bool(gone) == bool(dropped)
    assert kept <= {entry["kind"] for entry in bundle.manifest["files"]}
    if "log" in kept:
        assert log.encode().endswith(b"2099" + bundle.files["logs/app.log"][4:])
        assert ("log" in dropped) == ("the start of app.log" in bundle.messages)
    if {"log"} <= kept & dropped:
        assert bundle.path.stat().st_size > 0.8 * size
    said = triage(bundle.path).stdout
    assert ("core.txt" in bundle.messages) == ("Left out: for --max-size" in said) == bool(dropped)
    assert "Problem" not in said


def test_files_that_pack_worse_together_than_alone_cost_no_profile(tmp_path, target):
    noise = random.Random(4)
    (tmp_path / "many").mkdir()
    for number, letters in enumerate(["abcdefghijklmno ", "ABCDEFGHIJKLMNO\n", "0123456789+-*(),"] * 20):
        servers.written(tmp_path / "many" / str(number), "".join(noise.choices(letters, k=20_000)))
    bundle = collect(tmp_path, target, "--capture", "heap", "--include", tmp_path / "many", "--max-size", "15KB",
                     "--patience", "100s")
    assert bundle.path.stat().st_size <= 15_000 and bundle.entries("heap")
    assert {entry["kind"] for entry in bundle.manifest["dropped"]} == {"included"}


def test_a_limit_that_no_evidence_would_fit_destroys_none(tmp_path, target):
    noise = random.Random(3)
    (tmp_path / "many").mkdir()
    for _ in range(100):
        servers.written(tmp_path / "many" / noise.randbytes(40).hex("-", 4), "text")
    bundle = collect(tmp_path, target, "--capture", "heap", "--include", tmp_path / "many", "--max-size", "4KB",
                     "--patience", "1m", status=1)
    assert len(bundle.entries("included")) == 100 and bundle.entries("heap") and "dropped" not in bundle.manifest
    assert "so all of it stays" in bundle.messages


def test_a_watch_that_must_fit_keeps_the_trigger_s_snapshot_of_the_target_that_met_it(tmp_path):
    def heap(request):
        noise = random.Random(request.number)
        request.answer(200, mock.profile("inuse_space", "bytes", [noise.getrandbits(62) for _ in range(3000)]))

    routes = {"/debug/pprof/heap": heap, "/metrics": mock.answer(200, "go_goroutines 5\n")}
    with mock.serve(routes) as sick, mock.serve(routes) as calm, inbox(mock.answer(200)) as server, watching(
            tmp_path, sick.address, calm.address, "--when", "goroutines > 100", "--capture", "heap", "--interval",
            "500ms", "--duration", "2s", "--patience", "1m", "--max-bundles", 1, "--max-size", "45KB", "--upload",
            f"http://{server.address}/") as watch:
        watch.wait_until(lambda: sick.count("/debug/pprof/heap") > 4)
        sick.routes["/metrics"] = mock.answer(200, "go_goroutines 500\n")
        bundle = watch.next_bundle()
        watch.finish()
    trigger = bundle.manifest["trigger"]
    (kept,) = bundle.entries("heap")
    assert kept["target"] == trigger["target"] and trigger["time"][11:19].replace(":", "-") in kept["path"]
    assert server.requests[0].body == bundle.path.read_bytes() and len(server.requests[0].body) <= 45_000


def test_the_manual_s_pipe_through_age(tmp_path, target):
    run(from_debian("age-keygen"), "-o", tmp_path / "key.txt")
    run(from_debian("age-keygen"), "-y", "-o", tmp_path / "support.pub", tmp_path / "key.txt")
    lines = re.findall(r"^(?:cprof-debug .*\| age|age .*\| cprof-triage) .*", (ROOT / "docs/collecting.md").read_text(),
                       re.MULTILINE)
    assert len(lines) == 2
    script = "\n".join(lines).replace("cprof-debug", f"{DEBUG} {target} -d 1s").replace("cprof-triage", str(TRIAGE))
    done = run("bash", "-e", "-o", "pipefail", "-c", script, cwd=tmp_path, stdin=subprocess.DEVNULL,
               env=servers.clean_environment(TMPDIR=tmp_path))
    assert "Ticket: SUP-1234" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bundle.tar.gz.age", "key.txt", "support.pub"]
    plain = run(from_debian("age"), "-d", "-i", "key.txt", "-o", "plain", "bundle.tar.gz.age", cwd=tmp_path)
    assert plain.stderr == "" and Bundle(tmp_path / "plain").named("*/heap.prof")
