"""Storage servers: SeaweedFS, rclone, Syncthing and etcd."""

import os
import signal
import time
from dataclasses import replace

from accuracy.api import Api
from accuracy.capture import FIVE_SNAPSHOTS, PprofFile, goroutine_dump
from accuracy.case import Fault, registrar
from accuracy.extra_servers import start
from accuracy.faults import Backend, stall_log
from accuracy.go_cases import BLOCKED, PILEUP_EFFECTS, WAITING, target_of
from accuracy.measure import MIB, Check, averages, ends_above, grows, holds
from support.programs import from_conda, from_debian, run
from support.servers import Certificates, free_ports, wait_until, written

CASES = []
case = registrar(CASES)

BINARY = {"Content-Type": "application/octet-stream"}


# SeaweedFS

def seaweedfs_filer(stage, *arguments, environment=None):
    """A filer with 50 photos. Returns its client, the process of its master and volume server, and the target."""
    weed = [from_conda("weed", "seaweedfs"), "-logtostderr"]
    loopback = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    master, volume, web, pprof = free_ports(4)  # gRPC ports are 10000 higher
    volumes = start(stage, [*weed, "server", *loopback, f"-dir={stage.folder}/volumes", "-master.telemetry=false",
                            "-master.peers=none", f"-master.port={master}", f"-volume.port={volume}",
                            "-master.volumeSizeLimitMB=256", "-volume.max=20", "-volume.minFreeSpace=1MiB"],
                    volume, name="volumes")
    filer = start(stage, [*weed, "filer", *loopback, f"-master=127.0.0.1:{master}", f"-port={web}", "-debug",
                          f"-debug.port={pprof}", f"-defaultStoreDir={stage.folder}",
                          f"-localSocket={stage.folder}/filer.sock", *arguments], web, environment)
    api = Api(stage, filer)
    wait_until(lambda: api.once("PUT", "/ready", "ready") < 300, "a writable volume")
    for n in range(50):
        api.call("PUT", f"/photos/{n}", os.urandom(20_000), BINARY)
    return api, volumes.process, target_of(filer, f"127.0.0.1:{pprof}")


def browse_photos(stage, api, reads, writes):
    photo = "x" * 20_000
    stage.arrivals(reads, lambda n: api.once("GET", f"/photos/{n % 50}"))
    stage.arrivals(writes, lambda n: api.once("PUT", f"/uploads/{n % 50}", photo))


@case("seaweedfs-01", "20 s into the capture the volume server freezes. The filer gets 6 reads and a listing a second.",
      Fault(WAITING, r"util/http\.|[sS]treamContent|GetOrHeadHandler|[pP]rocessRangeRequest|[fF]etchChunk|"
            r"filer\.\(\*(ChunkReadAt|SingleChunkCacher|ReaderCache)",
            [Check("goroutines", "GetOrHeadHandler", ends_above(100))]),
      cause="The volume server doesn't answer, so the filer's reads pile up waiting for their chunks.",
      also_ok=PILEUP_EFFECTS, capture=FIVE_SNAPSHOTS)
def frozen_volume_server(stage):
    api, volumes, target = seaweedfs_filer(stage)
    stage.arrivals(6, lambda n: api.once("GET", f"/photos/{n % 50}"))
    stage.steady(1, lambda n: api.get("/photos/"))
    stage.at(20, lambda: volumes.send_signal(signal.SIGSTOP))
    return target


@case("seaweedfs-02", "After 30 s a client stalls in an upload of 100 MB, which is over -concurrentUploadLimitMB. "
      "Other uploads wait. Reads are fine.",
      Fault(BLOCKED, r"filerHandler|PostHandler|[aA]utoChunk|upload(Reader|Request)ToChunks",
            [Check("stacks", r"Cond\)\.Wait.*filerHandler", averages(40))]),
      cause="One stalled upload uses up the filer's limit of bytes in flight, and all other uploads wait for it.",
      capture=goroutine_dump(after=300), lead_is_enough=True)
def upload_limit(stage):
    api, _, target = seaweedfs_filer(stage, "-concurrentUploadLimitMB=64")
    browse_photos(stage, api, 3, 0.3)

    def upload_slowly():
        for _ in range(1000):  # often enough that the idle timeout doesn't end it
            yield b"x" * 100
            time.sleep(2)

    stage.at(30, lambda: api.call("PUT", "/backup.tar", upload_slowly(), {"Content-Length": str(100 * MIB)}))
    return target


@case("seaweedfs-03", "GOMEMLIMIT is 24 MiB, less than the filer needs, under 25 reads and 5 writes a second.",
      Fault(["gc-pressure"], "",
            [Check("cpu", r"gcBgMarkWorker|gcAssistAlloc", averages(40)), Check("cores", "", averages(0.3))]),
      cause="GOMEMLIMIT is below the live heap, so the garbage collector runs all the time.",
      capture=FIVE_SNAPSHOTS)
def low_memory_limit(stage):
    api, _, target = seaweedfs_filer(stage, environment={"GOMEMLIMIT": "24MiB"})
    browse_photos(stage, api, 25, 5)
    return target


@case("seaweedfs-04", "Nothing: 10 reads and 2 writes a second.",
      cause="Nothing is wrong: the filer's gRPC streams and background loops are idle.",
      proof=[Check("minutes", "", averages(2))], capture=goroutine_dump(after=280))
def steady_filer(stage):
    api, _, target = seaweedfs_filer(stage)
    browse_photos(stage, api, 10, 2)
    return target


# rclone

def rclone_serve(stage, protocol, *arguments):
    """Returns a client, and the target."""
    web, rc = free_ports(2)
    server = start(stage, [from_debian("rclone"), "serve", protocol, *arguments, f"--addr=127.0.0.1:{web}", "--rc",
                           f"--rc-addr=127.0.0.1:{rc}"], web)
    return Api(stage, server), target_of(server, f"127.0.0.1:{rc}")


def shared_folder(stage, notes=50):
    folder = stage.folder / "files"
    for n in range(notes):
        written(folder / f"notes/{n}.txt", f"Note {n}\n" * 200)
    (folder / "videos").mkdir()
    for n in range(4):
        with open(folder / f"videos/{n}.mp4", "wb") as video:
            video.truncate(64 * MIB)
    return folder


@case("rclone-11", "The directory cache is off, and the remote takes 0.4 s to list one folder, in which 40 clients "
      "look for a file. Another folder is fine.",
      Fault(BLOCKED, r"vfs\.\(\*(Dir|VFS)\)|backend/http\.",
            [Check("goroutines", r"Mutex\).Lock", holds(30))]),
      cause="Each lookup lists the slow remote folder while it holds the directory's mutex, so lookups queue.",
      also_ok=["lock-contention", "goroutine-pileup"], capture=FIVE_SNAPSHOTS)
def listing_under_lock(stage):
    remote = Backend(stage)
    remote.pages["/"] = ("text/html", '<a href="reports/">reports</a><a href="notes/">notes</a>')
    remote.pages["/reports/"] = remote.pages["/notes/"] = ("text/html", '<a href="today.txt">today</a>')
    remote.delays["/reports/"] = 0.4
    api, target = rclone_serve(stage, "http", ":http:", f"--http-url={remote.url}", "--http-no-head",
                               "--dir-cache-time=0s")
    stage.flat_out(40, lambda n: api.once("HEAD", "/reports/today.txt"))
    stage.steady(5, lambda n: api.get("/notes/"))
    return target


@case("rclone-12", "With --etag-hash, a sync client lists a folder of 256 MiB of videos every 2 s.",
      Fault(["cpu-hot"], r"ETag|\)\.Hash|hash\.Stream|md5\.|[pP]ropfind", [Check("cpu", r"md5\.", averages(40))]),
      cause="Every WebDAV listing reads each file to compute its MD5 for the ETag.",
      capture=PprofFile("cpu.pprof", "profile?seconds=20", after=2), lead_is_enough=True)
def hash_for_etag(stage):
    api, target = rclone_serve(stage, "webdav", shared_folder(stage), "--etag-hash=MD5", "--dir-cache-time=1s")
    stage.steady(40, lambda n: api.get(f"/notes/{n % 50}.txt"))

    def change_and_list(n):
        for video in (stage.folder / "files/videos").iterdir():
            video.touch()
        api.call("PROPFIND", "/videos/", headers={"Depth": "1"})

    stage.steady(0.5, change_and_list)
    return target


@case("rclone-13", "Twice a second, a client starts to download a video and stops reading. Small files are fine.",
      Fault(WAITING + ["heap-growth"], r"serve/http\.|http\.[sS]erveContent|asyncreader\.|pool\.\(\*Pool\)|"
            r"vfs\.\(\*ReadFileHandle\)",
            [Check("goroutines", "serveContent", grows(80))]),
      cause="Clients that stop reading their downloads each hold a handler, a file and its read-ahead buffer.",
      also_ok=PILEUP_EFFECTS + ["goroutine-pileup"], capture=FIVE_SNAPSHOTS)
def stalled_downloads(stage):
    api, target = rclone_serve(stage, "http", shared_folder(stage), "--buffer-size=2M")
    stage.steady(20, lambda n: api.get(f"/notes/{n % 50}.txt"))
    stage.steady(2, lambda n: api.hold("GET", f"/videos/{n % 4}.mp4"))
    return target


@case("rclone-14", "With -v, each request is logged to a pipe whose reader stops 5 s into the capture.",
      Fault(BLOCKED, r"^log\.|fs\.(Log|Infof|glob\.)|fs/log\.",
            [Check("goroutines", r"Logger\).Output", ends_above(100))]),
      cause="Nothing reads the log's pipe, so every request blocks on the logger.",
      also_ok=PILEUP_EFFECTS, capture=FIVE_SNAPSHOTS)
def stalled_request_log(stage):
    stall_log(stage, 5)
    api, target = rclone_serve(stage, "webdav", shared_folder(stage), "-v")
    for _ in range(4):
        stage.steady(15, lambda n: api.get(f"/notes/{n % 50}.txt"))
    stage.arrivals(5, lambda n: api.once("GET", f"/notes/{n % 50}.txt"))
    return target


@case("rclone-15", "A script lists 1,000 files as an asynchronous job five times a second, and finished jobs are kept "
      "for a day.",
      Fault(["heap-growth"], r"operations\.(rcList|ListJSON|\(\*listJSON\))|rc/jobs\.|backend/local\.",
            [Check("heap", r"operations\.", grows(25))]),
      cause="Finished jobs keep their listings in memory until --rc-job-expire-duration.",
      also_ok=["gc-pressure"], capture=FIVE_SNAPSHOTS)
def finished_jobs(stage):
    (rc,) = free_ports(1)
    folder = shared_folder(stage, notes=1000)
    server = start(stage, [from_debian("rclone"), "rcd", f"--rc-addr=127.0.0.1:{rc}", "--rc-no-auth",
                           "--rc-job-expire-duration=24h"], rc)
    api = Api(stage, server)
    stage.steady(5, lambda n: api.call("POST", "/operations/list", {"fs": str(folder), "remote": "notes",
                                                                    "_async": True}))
    stage.steady(2, lambda n: api.call("POST", "/core/stats", {}))
    return target_of(server)


# Syncthing

API_KEY = {"X-API-Key": "not-a-secret"}
LONG_POLL = "/rest/events?since=1000000&timeout="


def syncthing(stage):
    """Ten folders and no peers. A dashboard reads the status twice a second."""
    gui, pprof = free_ports(2)
    folders = "".join(f'<folder id="f{n}" path="{stage.folder}/f{n}" rescanIntervalS="60"/>' for n in range(10))
    switches = ("globalAnnounceEnabled", "localAnnounceEnabled", "relaysEnabled", "natEnabled", "crashReportingEnabled")
    config = written(stage.folder / "home/config.xml", f"""<configuration version="36">
        {folders}
        <gui enabled="true"><address>127.0.0.1:{gui}</address><apikey>{API_KEY["X-API-Key"]}</apikey></gui>
        <options>
            <listenAddress>tcp://127.0.0.1:0</listenAddress>
            <urAccepted>-1</urAccepted>
            {"".join(f"<{name}>false</{name}>" for name in switches)}
        </options>
    </configuration>""")
    server = start(stage, [from_debian("syncthing"), "serve", f"--home={config.parent}", "--no-browser",
                           "--no-upgrade"], gui, {"STMONITORED": "yes", "STPROFILER": f"127.0.0.1:{pprof}"})
    api = Api(stage, server)
    stage.steady(2, lambda n: api.get(f"/rest/db/status?folder=f{n % 10}", API_KEY))
    return api, target_of(server, f"127.0.0.1:{pprof}")


@case("syncthing-01", "A client asks for events with a timeout of an hour, hangs up and retries, 8 times a second.",
      Fault(["goroutine-pileup", "fd-growth"], r"getEvents|getIndexEvents|bufferedSubscription|TimeoutCond",
            [Check("goroutines", "getEvents", grows(300))]),
      cause="The event handler doesn't notice that its client has gone, so abandoned long polls pile up.",
      also_ok=PILEUP_EFFECTS + ["goroutine-pileup"], capture=FIVE_SNAPSHOTS)
def abandoned_long_polls(stage):
    api, target = syncthing(stage)
    stage.steady(8, lambda n: api.abandon("GET", f"{LONG_POLL}3600", API_KEY))
    return target


@case("syncthing-02", "Nothing: 200 clients each keep one long poll for events open.",
      cause="Nothing is wrong: the waiting handlers are long polls, and their number is level.",
      proof=[Check("goroutines", "getEvents", holds(180))], capture=FIVE_SNAPSHOTS)
def level_long_polls(stage):
    api, target = syncthing(stage)
    stage.flat_out(200, lambda n: api.get(f"{LONG_POLL}60", API_KEY))
    time.sleep(30)
    return target


# etcd

@case("etcd-21", "Old clients ask for the v2 API, which is off. They retry 80 times a second, each time on a new TLS "
      "connection. The server's key is RSA 4096.",
      Fault(["cpu-hot"], r"crypto/tls\.|crypto/rsa\.|tlsListener|[hH]andshake",
            [Check("cpu", r"crypto/rsa\.", averages(50)), Check("cores", "", averages(0.3))]),
      cause="Clients that retry on new connections keep the server busy with TLS handshakes.",
      also_ok=["gc-pressure"], capture=FIVE_SNAPSHOTS)
def handshake_for_each_retry(stage):
    plain, secure = free_ports(2)
    cert, key = stage.folder / "cert.pem", stage.folder / "key.pem"
    run(from_debian("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:4096", "-subj", "/CN=etcd.test",
        "-keyout", key, "-out", cert)
    server = start(stage, [from_debian("etcd"), f"--data-dir={stage.folder}/data", "--enable-pprof",
                           f"--listen-client-urls=http://127.0.0.1:{plain},https://127.0.0.1:{secure}",
                           f"--advertise-client-urls=http://127.0.0.1:{plain}", f"--cert-file={cert}",
                           f"--key-file={key}"], plain)
    server.wait_for("/health", "true")
    api = Api(stage, server)
    old_client = Api(stage, replace(server, port=secure, tls=Certificates(cert, cert, key)))
    stage.steady(30, lambda n: api.call("POST", "/v3/kv/range", {"key": "Y29uZmln"}))
    for _ in range(4):
        stage.steady(20, lambda n: old_client.once("GET", "/v2/keys/config"))
    return target_of(server)
