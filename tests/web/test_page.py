"""The HTML report. Each browser test here makes bundles and their pages, for a script in triage/report/web/test."""

import re
import time

from support import made_up, services
from support.collecting import collect
from support.made_up import MIB, SECOND, START, pprof
from support.pages import BROWSERS, WEB, in_browser, need_node, write_many_stacks
from support.programs import run, triage
from support.reports import write_busy

HOSTILE = "</script><img src=x onerror=alert(1)><!--[a](b)\x1b[31m\u202e"


def check_in_browser(script, folder, *bundles, browsers=BROWSERS):
    for bundle in bundles:
        triage(folder / bundle, "-o", folder / f"{bundle}.html", timeout=900)
    for browser in browsers:
        assert re.search(r"^# pass [1-9]", in_browser(f"{script}.test", folder, browser), re.MULTILINE)


def write_snapshots(folder, count, files):
    """`files(step, time)` gives each snapshot's files by name."""
    for step in range(count):
        at = START + 30 * step
        snapshot = folder / time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime(at))
        snapshot.mkdir(parents=True)
        for name, content in files(step, at).items():
            (snapshot / name).write_bytes(content)


def hostile_files(step, at):
    stack = ["net/http.(*conn).serve", (f"main.handle{HOSTILE}", f"/src/{HOSTILE}.go", 1)]
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(at))
    # A log's reader takes colours out, so the escape sequence is in a JSON line's own escapes.
    message = HOSTILE.replace("\x1b", "\\u001b")
    return {
        "profile.prof": pprof(["cpu/nanoseconds"], [(stack, [60 * SECOND], {HOSTILE: HOSTILE})], at, 30),
        "goroutine.prof": pprof(["goroutine/count"], [(stack, [5])], at),
        "metrics.prom": f'# TYPE depth gauge\ndepth{{queue="{HOSTILE}"}} {step}\n'.encode(),
        "app.log": f'{{"ts":"{stamp}","level":"error","msg":"{message}"}}\n'.encode(),
    }


def extreme_files(step, at):
    samples = [(["main.main", "main.up"], [2**63 - 1]), (["main.main", "main.down"], [-2**62]), ([], [step])]
    values = {"huge": f"{1.7 * (-1) ** step}e308", "tiny": f"{step}e-320", "gap": ["1", "NaN", "+Inf"][step],
              "process_open_fds": f"{step * 0.8}e308", "steady": str(10**15 + step)}
    return {
        "profile.prof": pprof(["cpu/nanoseconds"], samples, at, 30),
        "goroutine.prof": pprof(["goroutine/count"], [([], [-step])], at),
        "metrics.prom": "".join(f"# TYPE {name} gauge\n{name} {value}\n" for name, value in values.items()).encode(),
    }


def shrinking_files(step, at):
    """`main.load` loses 85 MiB, of which 1.5 MiB are its own."""
    own, below = [(2.5, 83.5), (1, 0)][step]
    samples = [(["main.main", "main.load"], [int(own * MIB)]),
               (["main.main", "main.load", "main.parse"], [int(below * MIB)])]
    return {"heap.prof": pprof(["inuse_space/bytes"], samples, at)}


def error_files(step, at):
    def line(second, level, text):
        return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(at + second)) + f" [{level}] {text}\n"

    lines = []
    for second in range(30):
        lines.append(line(second, "INFO", f"cart: saved: items={second}"))
        lines += [line(second, "ERROR", f"db: connection refused: attempt={n}") for n in range(20 * step)]
    return {"app.log": "".join(lines).encode()}


def busy_files(step, at):
    """Enough charts and series to fill several screens, and a cumulative profile."""
    series = "".join(f"# TYPE queue_{n:02} gauge\nqueue_{n:02} {step * (n + 1)}\n" for n in range(60))
    delays = [(["main.main", "main.wait"], [step + 1, (step + 1) * SECOND])]
    return {"profile.prof": made_up.cpu(step, at), "heap.prof": made_up.heap(step, at),
            "goroutine.prof": made_up.goroutines(step, at), "app.log": made_up.log(step, at).encode(),
            "block.prof": pprof(["contentions/count", "delay/nanoseconds"], delays, at),
            "metrics.prom": series.encode()}


def lock_files(step, at):
    """Requests wait in `Price` for a lock that `Apply` holds."""
    def table(method):
        return (f"example.com/shop/pricing.(*Table).{method}", "/build/shop/pricing/table.go", 10)

    samples = [([made_up.SERVE, table("Price"), made_up.LOCK, made_up.PARK], [300 + 100 * step]),
               ([made_up.SERVE, table("Apply"), "net/http.(*persistConn).roundTrip", made_up.PARK], [1]),
               ([made_up.WORKER, made_up.RECEIVE, made_up.PARK], [7])]
    return {"goroutine.prof": pprof(["goroutine/count"], samples, at)}


def perf_without_frame_pointers():
    """`perf script` of a program whose `match` takes all CPU. In 60% of the samples, memcmp hides its frame."""
    outer = "\t1200 serve+0x20 (/opt/app)\n\t1100 main+0x10 (/opt/app)\n\n"
    leaves = ["\t1300 match+0x8 (/opt/app)\n"] * 2 + ["\t9000 __memcmp_avx2_movbe+0x4 (/usr/lib/libc.so.6)\n"] * 3
    return "".join(f"app 7/7 {100 + n / 100:.6f}: 10000000 cpu-clock:\n{leaves[n % 5]}{outer}" for n in range(1000))


def write_search_stacks(path):
    """Many functions, of which `main.tiny` is too small for the call graph; and a stack of 400 frames."""
    stacks = [f"main.main;main.handler{n};main.work{n} {1000 + n}" for n in range(50)]
    stacks.append("main.main;main.handler0;main.tiny 1")
    stacks.append("main.main;" + ";".join(f"main.level{depth}" for depth in range(400)) + " 9000")
    path.write_text("\n".join(stacks) + "\n")


def test_navigation_and_links_in_the_browser(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    write_snapshots(tmp_path / "busy", 3, busy_files)
    write_snapshots(tmp_path / "shrunk", 2, shrinking_files)
    write_snapshots(tmp_path / "errors", 3, error_files)
    write_snapshots(tmp_path / "lock", 4, lock_files)
    (tmp_path / "perf").write_text(perf_without_frame_pointers())
    write_search_stacks(tmp_path / "search")
    write_busy(tmp_path / "many/hot", "main.work", cores=2)
    write_busy(tmp_path / "many/warm", "main.work", cores=0.6)
    triage("--batch", "many", "--reports", "reports (new)", "-o", "index.html", cwd=tmp_path)
    check_in_browser("navigation", tmp_path, "shop", "busy", "shrunk", "errors", "lock", "perf", "search")


def test_real_bundles_in_the_browser(tmp_path):
    need_node()
    for name, faults in (("sick", services.BOOKSHELF_FAULTS.values()), ("well", ())):
        with services.start("bookshelf", *faults) as service:
            collect(tmp_path, service.address, duration="5s").path.rename(tmp_path / name)
    check_in_browser("real", tmp_path, "sick", "well", browsers=["chromium"])


def test_each_view_in_the_browser(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    write_snapshots(tmp_path / "leak", 6, lambda step, at: {"heap.prof": made_up.heap(step, at)})
    for name, steps in (("north", 3), ("south", 1)):
        made_up.write_shop(tmp_path / "fleet/targets" / name, steps)
    triage(tmp_path / "shop", "--baseline", tmp_path / "fleet/targets/south", "-o", tmp_path / "compared.html")
    (tmp_path / "served").write_text(
        "2026-03-01T10:00:00.000Z [DEBUG] Request finished: method=GET url=/<b>cart from=10.0.0.7:4000 latency=5ms\n"
        "2026-03-01T10:00:01.000Z [INFO]  agent.server: New leader elected: payload=web-2\n")
    check_in_browser("views", tmp_path, "shop", "leak", "fleet", "served")


def test_odd_bundles_in_the_browser(tmp_path):
    write_snapshots(tmp_path / "hostile", 3, hostile_files)
    (tmp_path / "hostile" / f"{HOSTILE.replace('/', '')}.prof").write_bytes(made_up.heap(0, START)[:40])
    write_many_stacks(tmp_path / "huge", 100_000, 16)
    (tmp_path / "deep").write_text(";".join(f"main.f{depth}" for depth in range(20_000)) + " 1\n")
    write_snapshots(tmp_path / "kinds", 130, lambda step, at: {
        "profile.prof": pprof(["cpu/nanoseconds"], [(["main.main"], [SECOND])], at, 30)})
    (tmp_path / "kinds/throws.prof").write_bytes(pprof(["throws/count"], [(["Shop.Fail"], [7])], START, 30))
    (tmp_path / "kinds/disk.prof").write_bytes(pprof(["written/bytes"], [(["save"], [2048])], START + 30, 30))
    (tmp_path / "bare").write_text(made_up.log(2, START))
    write_snapshots(tmp_path / "extreme", 3, extreme_files)
    check_in_browser("odd", tmp_path, "extreme", "hostile", "huge", "deep", "kinds", "bare")


def test_the_page_is_small_the_same_each_time_and_forbids_requests(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    triage(tmp_path / "shop", "-o", tmp_path / "REPORT.HTML")
    page = (tmp_path / "REPORT.HTML").read_text()
    assert triage(tmp_path / "shop", "--format", "html").stdout == page
    assert len(page) < MIB / 2
    policy = re.search(r'"Content-Security-Policy" content="(.*?)"', page)[1]
    sources = {source for directive in policy.split("; ") for source in directive.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {source for source in sources if not source.startswith("'sha256-")} == {"'none'", "data:"}
    for library in ("d3-flame-graph", "uplot", "@dagrejs/dagre"):
        assert re.search(rf"== [^=]*{library} [\d.]+[^=]* ==\s+[^=]*(Permission is hereby|Apache License)", page)


def test_the_committed_page_is_what_its_source_builds():
    need_node()
    run("node", "build.mjs", "--check", cwd=WEB)
    assert '"resolved"' not in (WEB / "package-lock.json").read_text()
