"""The files in packaging/deploy. Real servers accept them, and their command lines are run with the rights they
ask for. No container, kubelet, Nomad client or systemd runs them."""

import re
import shlex
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from support import clusters, servers, services
from support.collecting import Bundle, collect
from support.programs import DEBUG, ROOT, from_conda, from_debian, need_root, run
from support.servers import SERVER_NAME, clean_environment, wait_until

pytestmark = pytest.mark.xdist_group("deploy")

DEPLOY = ROOT / "packaging/deploy"
UNIT = DEPLOY / "cprof-watch@.service"


def objects(name):
    return {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / name).read_text())}


def apply(api, namespace, each, query=""):
    group = "/api/v1" if each["apiVersion"] == "v1" else f"/apis/{each['apiVersion']}"
    return api.request(f"{group}/namespaces/{namespace}/{each['kind'].lower()}s?fieldValidation=Strict{query}", each)


def admits_its_pod(api, namespace, owner):
    pod = {**owner["spec"]["template"], "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}}
    return apply(api, namespace, pod, "&dryRun=All")[0] == 201


@contextmanager
def watching(command, capabilities, **variables):
    """As root with only those capabilities, in a process namespace that holds nothing else."""
    need_root("to choose capabilities")
    kept = ",".join(f"+{name.lower().removeprefix('cap_')}" for name in capabilities)
    words = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child",
             from_debian("setpriv"), "--no-new-privs", f"--bounding-set=-all,{kept}", DEBUG, *command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, encoding="utf-8", env=clean_environment(**variables)) as watch:
        try:
            yield watch
        finally:
            watch.kill()


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    services.build("bookshelf")
    with clusters.kubernetes(tmp_path_factory.mktemp("kube")) as cluster:
        yield cluster


def test_the_job_is_accepted_as_restricted_and_its_account_can_collect_and_no_more(kube, tmp_path):
    api, job, address = kube.api, objects("kubernetes-job.yaml"), kube.POD_ADDRESSES[0]
    kube.add_pod("shop-0", {"app": "shop"}, address, {"pprof": 6060})
    assert [apply(api, "shop", each)[0] for each in job.values()] == [201] * 4

    api.json("/api/v1/namespaces", {"metadata": {"name": "strict", "labels": {
        "pod-security.kubernetes.io/enforce": "restricted"}}})
    apply(api, "strict", job["ServiceAccount"])
    wait_until(lambda: admits_its_pod(api, "strict", job["Job"]), "the pod to be admitted")

    pod = job["Job"]["spec"]["template"]["spec"]
    account = pod["serviceAccountName"]

    def rights():
        review = {"spec": {"namespace": "shop"}}
        as_account = servers.Server(api.process, api.port, api.log, api.scheme, token)
        rules = as_account.json("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", review)["status"]
        return {(verb, resource) for rule in rules["resourceRules"] for verb in rule["verbs"]
                for resource in rule["resources"] if not resource.startswith("selfsubject")}

    token = api.json(f"/api/v1/namespaces/shop/serviceaccounts/{account}/token", {"spec": {}})["status"]["token"]
    assert wait_until(rights, "the Role") == {
        ("list", "pods"), ("list", "events"), ("get", "pods/proxy"), ("get", "pods/log")}

    trust = {"certificate-authority": str(api.certificates.ca), "tls-server-name": SERVER_NAME}
    config = clusters.kubeconfig(tmp_path / "config", api.url, {"token": token}, **trust)
    kube.log("shop-0", "level=info msg=ready", ago=5)
    with services.start("bookshelf", "-listen", f"{address}:6060"):
        bundle = collect(tmp_path, *pod["containers"][0]["args"], "--duration=1s", "--capture=heap,logs",
                         "--since=1h", env={"KUBECONFIG": config})
    assert bundle.entries("heap") and bundle.holds("msg=ready")


def test_the_daemon_set_is_accepted_and_its_command_writes_a_bundle_for_the_node(kube, tmp_path):
    (daemons,) = objects("kubernetes-daemonset.yaml").values()
    assert apply(kube.api, "shop", daemons)[0] == 201
    assert admits_its_pod(kube.api, "shop", daemons)

    (container,) = daemons["spec"]["template"]["spec"]["containers"]
    command = [word.replace("/bundles/$(NODE_NAME)", f"{tmp_path}/node-7") for word in container["args"]]
    capabilities = container["securityContext"]["capabilities"]["add"]
    with watching([*command, "--when=memory > 0B", "--duration=1s"], capabilities) as watch:
        path = watch.stdout.readline().strip()
    assert re.fullmatch(rf"{tmp_path}/node-7-.*\.tar\.gz", path)
    assert Bundle(path).failed == []


def test_nomad_accepts_the_job_and_its_command_writes_a_bundle(tmp_path):
    with servers.nomad(tmp_path / "nomad") as nomad:
        def job(*arguments):
            return run(from_conda("nomad"), "job", *arguments, f"-var=target={nomad.address}", "-var=duration=1s",
                       DEPLOY / "cprof.nomad.hcl", env=clean_environment(NOMAD_ADDR=nomad.url)).stdout

        assert job("validate").strip() == "Job validation successful"
        job("run", "-detach")
        registered = nomad.json("/v1/job/cprof")
        assert registered["Type"] == "sysbatch"

        known = {"NOMAD_ALLOC_DIR": str(tmp_path), "node.unique.name": "node-7", "NOMAD_SHORT_ALLOC_ID": "0a1b"}
        command = [re.sub(r"\$\{(.*?)\}", lambda name: known[name[1]], word)
                   for word in registered["TaskGroups"][0]["Tasks"][0]["Config"]["args"]]
        run(DEBUG, *command, "--capture=heap", env=clean_environment())
    assert Bundle(tmp_path / "node-7-0a1b.tar.gz").target["service"] == "nomad"


def test_systemd_accepts_the_unit(tmp_path):
    unit = servers.written(tmp_path / "cprof-watch@shop.service", UNIT.read_text().replace("=cprof-debug", f"={DEBUG}"))
    assert run(from_debian("systemd-analyze"), "verify", "--man=no", "--recursive-errors=no", unit).stderr == ""


def test_the_units_command_writes_a_bundle(tmp_path):
    settings = dict(re.findall(r"^(\w+)=(.*)", UNIT.read_text(), re.MULTILINE))
    line = settings["ExecStart"].replace("${WHEN}", "'goroutines > 0'").replace("${STATE_DIRECTORY}", str(tmp_path))
    command = shlex.split(line.replace("$OPTIONS", "--duration 1s --capture heap"))[1:]
    with services.start("bookshelf") as service:
        with watching(command, settings["CapabilityBoundingSet"].split(), CPROF_TARGET=service.address) as watch:
            path = watch.stdout.readline().strip()
    assert path.startswith(f"{tmp_path}/cprof-debug-") and Bundle(path).entries("heap")
