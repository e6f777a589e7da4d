"""The products' own tools for collecting a bundle. Each returns the bundle's path."""

from support.programs import from_conda, run
from support.servers import clean_environment


def consul(folder, server, seconds):
    """Runs `consul debug`, which needs at least ten seconds. The CPU profile and trace are left out to save time."""
    run(from_conda("consul"), "debug", "-http-addr", server.address, f"-duration={max(seconds, 10)}s", "-interval=5s",
        *(f"-capture={target}" for target in ("agent", "cluster", "logs", "metrics")),
        "-output", folder / "consul-debug", env=clean_environment(CHECKPOINT_DISABLE=1))
    return folder / "consul-debug.tar.gz"


def vault(folder, server, seconds):
    """Runs `vault debug`, which needs at least five seconds."""
    run(from_conda("vault"), "debug", f"-duration={max(seconds, 5)}s", "-interval=5s", "-metrics-interval=5s",
        *(f"-target={target}" for target in ("server-status", "log", "metrics")),
        "-output", folder / "vault-debug.tar.gz",
        env=clean_environment(VAULT_ADDR=server.url, VAULT_TOKEN=server.token))
    return folder / "vault-debug.tar.gz"


def nomad(folder, server, seconds):
    """It also asks the Consul and Vault that the server names, which in these tests are unused ports.
    Without a leader it needs -stale."""
    run(from_conda("nomad"), "operator", "debug", "-address", server.url, f"-duration={seconds}s", "-interval=1s",
        f"-pprof-interval={seconds}s", "-pprof-duration=1s", "-stale", "-output", folder,
        env=clean_environment(CHECKPOINT_DISABLE=1))
    (bundle,) = folder.glob("nomad-debug-*")
    return bundle
