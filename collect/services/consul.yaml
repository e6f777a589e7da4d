name: consul
rank: 10
ports: [8500, 8501]
detect:
  - {path: /, match: '^Consul Agent'}
  # With the UI on, / only redirects. A client that has lost its servers answers this with an error.
  - {path: /v1/catalog/datacenters, match: '^\[\s*"[^"]*"\s*[,\]]|No known Consul servers'}
  # Nor does that work while the agent is over its rate limit, or its servers are down.
  - {path: /ui/, match: '<title>Consul by HashiCorp'}

environment:
  address: CONSUL_HTTP_ADDR
  token: CONSUL_HTTP_TOKEN
  token_file: CONSUL_HTTP_TOKEN_FILE
  basic_auth: CONSUL_HTTP_AUTH
  ca_file: CONSUL_CACERT
  ca_path: CONSUL_CAPATH
  client_cert: CONSUL_CLIENT_CERT
  client_key: CONSUL_CLIENT_KEY
  tls_server_name: CONSUL_TLS_SERVER_NAME
  tls: CONSUL_HTTP_SSL
  verify: CONSUL_HTTP_SSL_VERIFY
token:
  header: X-Consul-Token
limits:
  connections: 96  # of 200 for each client address

profiles:
  path: /debug/pprof/
  needs: operator:read
  absent: ACL support disabled
  enable: set enable_debug = true in the agent's configuration, or turn ACLs on
log:
  path: /v1/agent/monitor?loglevel={level}
  needs: agent:read

documents:
  - {capture: agent, path: /v1/agent/self, file: agent.json, needs: "agent:read",
     version: Config.Version, node: Config.NodeName}
  - {capture: host, path: /v1/agent/host, file: host.json, needs: "operator:read"}
  - {capture: members, path: /v1/agent/members, file: members.json}
  - {capture: members, path: "/v1/agent/members?wan=1", file: members-wan.json, optional: true}
  # Without a leader only stale reads are answered.
  - {capture: members, path: "/v1/operator/raft/configuration?stale", file: raft.json, needs: "operator:read"}
  - {capture: members, path: /v1/status/leader, file: leader.json, when: snapshot}
  - {capture: metrics, path: /v1/agent/metrics, file: metrics.json, when: window, needs: "agent:read"}
  - {capture: metrics, path: "/v1/agent/metrics?format=prometheus", file: metrics.prom, when: snapshot,
     needs: "agent:read", absent: Prometheus is not enabled}

# Gossip is the agent's own view, so it needs no leader. Status 3 is a member that has left.
members:
  self: {path: /v1/agent/self, needs: "agent:read"}
  lists:
    - {group: servers, path: /v1/agent/members, needs: "node:read", only: {Tags.role: consul}, skip: {Status: 3},
       name: Name, host: Addr, self: Config.NodeName}
    - {group: clients, path: /v1/agent/members, needs: "node:read", only: {Tags.role: node}, skip: {Status: 3},
       name: Name, host: Addr, self: Config.NodeName}
  advice: >-
    if it is running, its API may listen only on loopback, as it does without client_addr, or on another --port.
    Run cprof-debug on that machine, or name a tunnel to it
