name: vault
rank: 20
ports: [8200]
detect:
  - {path: /v1/sys/seal-status, match: '"sealed":\s*(true|false)'}

environment:
  address: VAULT_ADDR
  agent_address: VAULT_AGENT_ADDR
  token: VAULT_TOKEN
  ca_file: VAULT_CACERT
  ca_path: VAULT_CAPATH
  ca_pem: VAULT_CACERT_BYTES
  client_cert: VAULT_CLIENT_CERT
  client_key: VAULT_CLIENT_KEY
  tls_server_name: VAULT_TLS_SERVER_NAME
  insecure: VAULT_SKIP_VERIFY
  proxy: VAULT_PROXY_ADDR
  fallback_proxy: VAULT_HTTP_PROXY
  headers: VAULT_HEADERS
token:
  header: X-Vault-Token
  file: ~/.vault-token
  match: '^hv[sbr]\.|^[sb]\.[\w-]{24}'
  advice: Or set unauthenticated_pprof_access and unauthenticated_metrics_access on a listener
limits:
  profile_seconds: 60  # a request may take 90

profiles:
  path: /v1/sys/pprof/
  needs: read on sys/pprof/*
  lacks: [goroutineleak]
  absent: &standby cannot forward local-only request|^HTTP 307$  # by its version
  enable: this is a standby; collect from the active node, or set unauthenticated_pprof_access on its listener
log:
  path: /v1/sys/monitor?log_level={level}
  needs: read on sys/monitor
  # After these, the cluster serves nothing until every running request has ended, or for 90s.
  draining: 'core: (stepping down from active operation|leadership lost, stopping active operation|marked as sealed)'
  absent: *standby

documents:
  # Vault tells its state by status code, unless it is asked for others.
  - {capture: agent, file: health.json, when: snapshot, version: version,
     path: "/v1/sys/health?standbycode=299&performancestandbycode=299&drsecondarycode=299&sealedcode=299&uninitcode=299\
       &haunhealthycode=299&removedcode=299"}
  - {capture: agent, path: /v1/sys/seal-status, file: seal-status.json, when: snapshot, version: version}
  - {capture: agent, path: /v1/sys/config/state/sanitized, file: config.json,
     needs: read on sys/config/state/sanitized, absent: *standby}
  - {capture: agent, path: /v1/sys/in-flight-req, file: requests.json, when: snapshot,
     needs: read on sys/in-flight-req, absent: *standby}
  - {capture: host, path: /v1/sys/host-info, file: host.json, needs: read on sys/host-info, absent: *standby}
  - {capture: members, path: /v1/sys/leader, file: leader.json, when: snapshot, absent: Vault is sealed}
  - {capture: members, path: /v1/sys/replication/status, file: replication.json, when: snapshot, optional: true}
  - {capture: metrics, path: /v1/sys/metrics, file: metrics.json, when: window,
     needs: read on sys/metrics, absent: *standby}
  - {capture: metrics, path: "/v1/sys/metrics?format=prometheus", file: metrics.prom, when: snapshot,
     needs: read on sys/metrics, absent: prometheus is not enabled|cannot forward local-only request|^HTTP 307$}

hints:
  - match: Vault is sealed
    say: a sealed Vault gives only its status. Unseal it, or set unauthenticated_pprof_access on its listener
