"""A Consul incident, rebuilt from the figures that were published about it."""

from support import cases
from support.programs import report, triage
from support.tables import top

CONSUL = "github.com/hashicorp/consul/"
GRPC = [
    f"google.golang.org/grpc.(*Server).{name}" for name in ("serveStreams.func1.2", "handleStream", "processUnaryRPC")
]
HANDLER = CONSUL + "proto/private/pbpeering._PeeringService_TrustBundleListByService_Handler"
RECOVERY = "github.com/grpc-ecosystem/go-grpc-middleware/recovery.UnaryServerInterceptor.func1"
SERVE_REQUEST = "github.com/hashicorp/consul-net-rpc/net/rpc.(*Server).ServeRequest"
RPC = [
    CONSUL + "agent/consul.(*Server).handleConsulConn",
    SERVE_REQUEST,
    "github.com/hashicorp/consul-net-rpc/net/rpc.(*service).call",
    CONSUL + "agent/rpc/middleware.GetNetRPCInterceptor.func1",
    "github.com/hashicorp/consul-net-rpc/net/rpc.(*service).call.func1",
    "reflect.Value.Call",
    "reflect.Value.call",
]
QUERY = [CONSUL + "agent/consul.(*Health).ServiceNodes", CONSUL + "agent/consul.(*Server).blockingQuery"]
INSERT = "github.com/hashicorp/go-immutable-radix.(*Txn).insert"


def cpu():
    below = [HANDLER, RECOVERY, HANDLER + ".func1", CONSUL + "agent/rpc/peering.(*Server).TrustBundleListByService"]
    lookup = [CONSUL + "agent/consul/state.exportedServicesForPeerTxn", "github.com/hashicorp/go-memdb.(*Txn).Get"]
    samples = [
        (GRPC + below + lookup, 527.31),
        (GRPC + below, 187.11),
        (GRPC + [HANDLER, "google.golang.org/protobuf/proto.Unmarshal"], 17.09),
        (GRPC + [CONSUL + "proto/private/pbpeering._PeeringService_PeeringRead_Handler"], 40),
        (GRPC, 44.97),
        (["runtime.gcBgMarkWorker", "runtime.gcDrain"], 300),
        (RPC + QUERY, 200),
        (["runtime.mcall", "runtime.schedule"], 204.53),
        (["github.com/hashicorp/raft.(*Raft).runFSM", CONSUL + "agent/consul/fsm.(*FSM).Apply"], 180),
    ]
    return cases.cpu(122.12, samples)


def goroutines(*scales):
    groups = [
        (RPC + QUERY + ["github.com/hashicorp/go-memdb.watchFew"] + cases.SELECT, 818),
        (
            RPC
            + [CONSUL + "agent/consul.(*Catalog).Register", "github.com/hashicorp/raft.(*deferError).Error"]
            + cases.SELECT,
            110,
        ),
    ]
    at_rest = [
        (["github.com/hashicorp/yamux.(*Session).send"] + cases.SELECT, 472),
        (["github.com/hashicorp/yamux.(*Session).keepalive"] + cases.SELECT, 471),
        (["github.com/hashicorp/yamux.(*Session).recv", "net.(*conn).Read", "runtime.gopark"], 471),
    ]
    return cases.goroutines(
        [(stack, [round(count * scale) for scale in scales]) for stack, count in groups]
        + [(stack, [count] * len(scales)) for stack, count in at_rest]
    )


def test_the_handler_is_blamed_and_not_the_frames_around_it(tmp_path):
    bundle = cases.write(tmp_path, cpu())
    found = report(bundle)
    (finding,) = cases.alarms(found)
    assert (finding["kind"], finding["severity"], finding["culprit"]) == ("cpu-hot", "critical", HANDLER)
    assert finding["evidence"][0] == {"text": "43.0% of CPU (731.5s of 1701.0s, 6.0 cores)", "file": "profile.prof"}
    assert "Most of it is in go-memdb.(*Txn).Get (31.0% of CPU)" in cases.words(finding)
    assert found["verdict"] == "critical"


def test_top_has_the_findings_numbers(tmp_path):
    table = top(cases.write(tmp_path, cpu()))
    assert table.total == 1701_010_000_000
    assert table.cum[HANDLER] == 731_510_000_000
    assert [round(100 * table.cum[name] / table.total) for name in (*GRPC, RECOVERY)] == [48, 48, 48, 42]


def test_one_goroutine_snapshot_is_information(tmp_path):
    found = report(cases.write(tmp_path, goroutines(1)))
    (finding,) = found["findings"]
    assert (found["verdict"], finding["severity"]) == ("insufficient", "info")
    assert "928 of 2,342 are under rpc.(*Server).ServeRequest" in cases.words(finding)
    assert "818 wait in go-memdb.watchFew (select)" in cases.words(finding)
    assert cases.skipped(found)["goroutine-pileup"] == "needs three goroutine snapshots; the bundle has one"


def test_the_same_stacks_growing_are_one_pileup(tmp_path):
    (finding,) = cases.alarms(report(cases.write(tmp_path, goroutines(0.2, 0.4, 0.6, 0.8, 1))))
    assert finding["kind"] == "goroutine-pileup"
    assert finding["culprit"] in QUERY
    assert finding["trend"] == [164, 327, 491, 654, 818]


def test_one_heap_snapshot_is_shown_and_is_no_leak(tmp_path):
    rest = [([CONSUL + f"agent/structs.decode{number}"], [95.39 / 15]) for number in range(15)]
    bundle = cases.write(
        tmp_path, cases.heap([([CONSUL + "agent/consul/state.(*Store).KVSSet", INSERT], [8.5])] + rest)
    )
    found = report(bundle)
    (finding,) = found["findings"]
    assert (found["verdict"], finding["severity"], finding["culprit"]) == ("insufficient", "info", INSERT)
    assert "heap-growth" in cases.skipped(found)
    text = triage(bundle).stdout
    assert "The heap is 104 MiB; the largest part, 8.5 MiB, is from go-immutable-radix.(*Txn).insert" in text
    assert "leak" not in text
