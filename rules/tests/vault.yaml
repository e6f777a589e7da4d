tests:
  - name: an active node just after its start, on a slow disk
    service: vault
    interval: 10s
    records:
      seal-status: {type: shamir, initialized: true, sealed: {each: [true, false, false, false, false]}}
      leader: {ha_enabled: true, leader_address: "https://10.0.0.1:8200"}
    metrics:
      vault.core.leadership_lost.count: {window: [1, 0, 0, 0, 0]}
      vault.autopilot.healthy: [0, 1, 1, 1, 1]
      vault.barrier.put.count: {window: 80}
      vault.barrier.put.sum: {window: 6400}
      vault.audit.log_request_failure: {window: 0}
      vault.expire.num_leases: 9000
    expect:
      quiet: [vault-sealed, vault-no-active-node, vault-leadership-lost, vault-unhealthy-node, vault-audit-failing,
              vault-slow-storage, vault-rate-limited, vault-many-leases, vault-elections, vault-removed]

  - name: a sealed node, which knows of no active one
    service: vault
    records:
      seal-status: {type: shamir, initialized: true, sealed: true, t: 3, progress: 1}
      leader: &nobody {ha_enabled: true, leader_address: ""}
    expect:
      fires: {rule: vault-sealed, severity: critical, first: true, says: [1 of 3, vault operator unseal]}
      alarms: 1

  - name: a bundle of `vault debug` from a node that should unseal itself
    service: vault
    records: {server_status: {seal: {type: awskms, initialized: true, sealed: true}}}
    expect:
      fires: {rule: vault-sealed, says: seal stanza}

  - name: a node that was never initialised
    service: vault
    records: {seal-status: {type: shamir, initialized: false, sealed: true}}
    expect:
      fires: {rule: vault-sealed, says: vault operator init}

  - name: leadership flaps, and ends with nobody
    service: vault
    records: {leader: *nobody}
    metrics: {vault_core_leadership_lost_count: 0..4}
    expect:
      fires: [{rule: vault-no-active-node, first: true}, {rule: vault-leadership-lost, under: vault-no-active-node}]

  - name: storage without high availability has no leader to name
    service: vault
    records: {leader: {ha_enabled: false, leader_address: ""}}
    expect: {quiet: vault-no-active-node}

  - name: the audit log can't be written
    service: vault
    metrics:
      vault.audit.log_request_failure: {window: 20}
      vault.audit.log_response_failure: {window: 1}
    expect:
      fires: {rule: vault-audit-failing, severity: critical, says: "105"}

  - name: no audit device works, so that there are no metrics
    service: vault
    records:
      manifest: {failed: [&error {reason: 'HTTP 500: {"errors":["internal error"]}'}, *error, *error, *error, *error]}
    expect:
      fires: {rule: vault-audit-failing, severity: critical, says: fails every request}

  - name: the audit log's failures are in the server's own
    service: vault
    logs: ["2026-01-05T09:00:00.000Z [ERROR] core: failed to audit request: path=secret/app"]
    expect:
      fires: {rule: vault-audit-failing, severity: warning}

  - name: a flood of logins
    service: vault
    metrics:
      vault_node_1_expire_num_leases: 400000..420000
      vault_node_1_autopilot_healthy: 0
      vault_barrier_put_count: 0..400
      vault_barrier_put_sum: 0..200000
      'vault_quota_rate_limit_violation{name="global"}': 10..900
    expect:
      fires: [vault-many-leases, vault-unhealthy-node, vault-rate-limited, {rule: vault-slow-storage, says: 500ms}]

  - name: quorum is lost, and the standby still names the dead node
    service: vault
    records:
      leader: &stale {ha_enabled: true, is_self: false, leader_address: "https://10.0.0.1:8200"}
      health: {standby: true, ha_connection_healthy: false}
    expect:
      fires: {rule: vault-no-active-node, severity: critical, says: still names https://10.0.0.1:8200}

  - name: the same in a bundle of `vault debug`
    service: vault
    records: {server_status: {health: {standby: true, ha_connection_healthy: false}}}
    expect: {fires: vault-no-active-node}

  - name: the same where sys/health was not stored because of its status
    service: vault
    records:
      leader: *stale
      manifest: {failed: [{reason: "HTTP 474"}, {reason: "HTTP 474"}]}
    expect: {fires: vault-no-active-node}

  - name: the same before Vault 1.19, where only the elections show it
    service: vault
    records: {leader: *stale, health: {standby: true}}
    metrics: {vault.raft.state.candidate: {window: [1, 2, 1, 1, 2]}}
    expect:
      fires: [{rule: vault-no-active-node, first: true}, {rule: vault-elections, under: vault-no-active-node}]

  - name: elections that have ended are no lost quorum
    service: vault
    records: {leader: *stale, health: {standby: true}}
    metrics:
      vault.core.unsealed: 1
      vault.raft.state.candidate: {window: [_, 2, 2, 2, _]}
    expect:
      fires: {rule: vault-elections, says: 6 elections}
      quiet: vault-no-active-node

  - name: a standby that lost the active node, and took over
    service: vault
    records:
      leader: {ha_enabled: true, is_self: true, leader_address: "https://10.0.0.2:8200"}
      health: {standby: false, ha_connection_healthy: false}
    expect: {quiet: vault-no-active-node}

  - name: a removed node, which unsealing would not help
    service: vault
    records:
      seal-status: {type: shamir, initialized: true, sealed: true}
      health: {removed_from_cluster: true}
    expect:
      fires: [{rule: vault-removed, first: true}, {rule: vault-sealed, under: vault-removed}]
