name: nomad
rank: 30
ports: [4646]
detect:
  - {path: /v1/agent/health, match: '"(server|client)":\s*\{[^}]*"ok"'}
  # Without a leader, that one takes five seconds to answer.
  - {path: /v1/metrics, match: '"Name":\s*"nomad\.'}

environment:
  address: NOMAD_ADDR
  token: NOMAD_TOKEN
  basic_auth: NOMAD_HTTP_AUTH
  ca_file: NOMAD_CACERT
  ca_path: NOMAD_CAPATH
  client_cert: NOMAD_CLIENT_CERT
  client_key: NOMAD_CLIENT_KEY
  tls_server_name: NOMAD_TLS_SERVER_NAME
  insecure: NOMAD_SKIP_VERIFY
token:
  header: X-Nomad-Token
  advice: With ACLs off, profiles need enable_debug = true in the agent's configuration
limits:
  connections: 48  # of 100 for each client address
  profile_seconds: 5  # a profile runs to its end even when its client has gone

profiles:
  path: /v1/agent/pprof/
  needs: agent:write
log:
  path: /v1/agent/monitor?log_level={level}&plain=true
  needs: agent:read

# Not /v1/agent/host: it returns the agent's whole environment.
documents:
  - {capture: agent, path: /v1/agent/self, file: agent.json, needs: "agent:read",
     version: config.Version.Version, node: member.Name}
  - {capture: agent, path: "/v1/operator/scheduler/configuration?stale=true", file: scheduler.json,
     needs: "operator:read"}
  # Without a leader only stale reads are answered, and autopilot has nothing to say.
  - {capture: members, path: /v1/agent/members, file: members.json, needs: "node:read"}
  - {capture: members, path: "/v1/regions?stale=true", file: regions.json}
  - {capture: members, path: "/v1/operator/raft/configuration?stale=true", file: raft.json, optional: true}
  - {capture: members, path: "/v1/operator/autopilot/health?stale=true", file: autopilot.json, optional: true}
  - {capture: members, path: "/v1/status/leader?stale=true", file: leader.json, when: snapshot}
  - {capture: metrics, path: /v1/metrics, file: metrics.json, when: window}
  - {capture: metrics, path: "/v1/metrics?format=prometheus", file: metrics.prom, when: snapshot,
     absent: Prometheus is not enabled}
  # The agent reads its journal or its log file, whichever it has.
  - {capture: logs, path: "/v1/agent/monitor/export?logs_since={since}&service_name=nomad&plain=true",
     file: nomad-journal.log, when: since, needs: "agent:read", optional: true, relayed: true}
  - {capture: logs, path: "/v1/agent/monitor/export?logs_since={since}&on_disk=true&plain=true",
     file: nomad-file.log, when: since, needs: "agent:read", optional: true, relayed: true}

# Gossip and a stale read need no leader.
members:
  self: {path: /v1/agent/self, needs: "agent:read"}
  lists:
    - {group: servers, path: "/v1/agent/members?stale=true", needs: "node:read", list: Members, skip: {Status: left},
       region: {member: Tags.region, own: ServerRegion},
       name: Name, host: Addr, version: Tags.build, self: member.Name, relay: server_id}
    - {group: clients, path: "/v1/nodes?stale=true", needs: "node:read", skip: {Status: down},
       name: Name, id: ID, host: Address, version: Version, self: stats.client.node_id, relay: node_id}
  advice: if it is running, leave --port out to reach it through the agent that you named
