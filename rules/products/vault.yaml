# Vault reports in two forms: JSON windows of ten seconds, with dots in their names, and Prometheus text where that
# is turned on. A name starts with telemetry.metrics_prefix, and a gauge may have the host's name after that.
metrics:
  vault_write_seconds: [{name: "*barrier_put_sum", scale: 0.001}, {name: "*barrier.put.sum", scale: 0.001, sparse: true}]
  vault_writes: ["*barrier_put_count", {name: "*barrier.put.count", sparse: true}]
  vault_read_seconds: [{name: "*barrier_get_sum", scale: 0.001}, {name: "*barrier.get.sum", scale: 0.001, sparse: true}]
  vault_reads: ["*barrier_get_count", {name: "*barrier.get.count", sparse: true}]
  vault_leaderships_lost: ["*core_leadership_lost_count", {name: "*core.leadership_lost.count", sparse: true}]
  vault_takeovers_failed:
    - "*core_leadership_setup_failed_count"
    - {name: "*core.leadership_setup_failed.count", sparse: true}
  vault_elections: [{name: "*raft_state_candidate", counter: true, sparse: true}]
  vault_elections_by_window: [{name: "*raft.state.candidate", sparse: true}]
  vault_audit_failures: ["*audit.log_re*_failure", {name: "*audit_log_re*_failure", counter: true, sparse: true}]
  vault_refusals: ["*quota.rate_limit.violation", {name: "*quota_rate_limit_violation", counter: true, sparse: true}]
  vault_leases: ["*expire.num_leases", "*expire_num_leases"]
  vault_servers_healthy: ["*autopilot.healthy", "*autopilot_healthy"]

checks:
  - {name: Vault's health, rule: vault-audit-failing, needs_all_rules: true, kinds: [leadership, member-down]}

rules:
  - id: vault-sealed
    about: Vault is sealed
    kind: sealed
    check: &check Vault's health
    applies: service == "vault"
    let:
      new: otherwise(record("seal-status", "initialized"), record("server_status", "seal.initialized")) == "false"
      seal: otherwise(record("seal-status", "type"), record("server_status", "seal.type"))
    when: otherwise(record("seal-status", "sealed"), record("server_status", "seal.sealed")) == "true"
    severity: critical
    title: 'Vault is {if(surely(new), "not initialised", "sealed")}'
    evidence:
      - It answers no request for a secret, and gives no profiles or metrics
      - {text: 'Key shares given so far: {record("seal-status", "progress")} of {record("seal-status", "t")}', when: seal == "shamir" and not new}
    advice: >-
      {if(surely(new), "Run `vault operator init`, or join this node to its cluster with retry_join.",
      if(otherwise(seal == "shamir", true), "Run `vault operator unseal`. Vault starts sealed, so find out why it restarted, or who sealed it.",
      "It should have unsealed itself. Check that it can reach, and may use, the key in its seal stanza."))}
    link: https://developer.hashicorp.com/vault/docs/internals/telemetry/metrics/core-system

  - id: vault-removed
    about: A Vault node was removed from its cluster
    kind: sealed
    check: *check
    applies: service == "vault"
    when: surely(otherwise(record("health", "removed_from_cluster"), record("server_status", "health.removed_from_cluster")) == "true")
    severity: critical
    explains: [{rule: vault-sealed}, {kind: leadership}]
    title: This Vault node was removed from its cluster
    evidence: [sys/health says removed_from_cluster]
    advice: To bring it back, stop it, delete its Raft data, and join it to the cluster again.
    link: https://developer.hashicorp.com/vault/api-docs/system/health

  - id: vault-no-active-node
    about: No node of a Vault cluster is active, or a standby can't reach it
    kind: leadership
    resource: quorum
    check: *check
    applies: >-
      service == "vault" and surely(record("leader", "ha_enabled") == "true" or record("server_status", "health.standby") == "true")
    # With integrated storage, a standby goes on naming the last active node after that has died.
    let:
      no_leader: surely(record("leader", "leader_address") == "")
      says_standby: otherwise(record("health", "standby"), record("server_status", "health.standby"))
      standby: otherwise(says_standby == "true", not surely(record("leader", "is_self") == "true"))
      # Vault 1.19 and later report this. Without haunhealthycode in the request, they answer it with the status 474.
      connected: otherwise(record("health", "ha_connection_healthy"), record("server_status", "health.ha_connection_healthy"))
      status_474: surely(matches(records("manifest", "failed.*.reason"), "^HTTP 474") >= 2)
      disconnected: otherwise(connected == "false", status_474)
      windows: metric("vault_elections_by_window")
      still_electing: surely(last(windows) >= 1 and median(windows) >= 1 and increase(windows) - first(windows) >= 3)
    when: no_leader or standby and (disconnected or still_electing and not known(connected))
    severity: critical
    title: '{if(no_leader, "No node of this Vault cluster is active", "This Vault standby reaches no active node")}'
    evidence:
      - This standby has nowhere to send requests
      - {text: 'It still names {record("leader", "leader_address")} as the active node', when: not no_leader}
      - {text: "sys/health says that its connection to the active node is down", when: disconnected}
      - {text: "Elections that it called, by window: {values(windows)}", when: still_electing}
    advice: >-
      With integrated storage, bring back and unseal a majority of the nodes, and check that they reach each other at
      cluster_addr. With other storage, check that its lock can be taken.
    link: &leadership https://developer.hashicorp.com/vault/docs/internals/telemetry/key-metrics#servers-assume-the-leader-role

  - id: vault-elections
    about: A Vault node keeps calling elections
    kind: leadership
    check: *check
    applies: service == "vault"
    let:
      # The first window can be from before the capture, and hold the election that follows a start.
      windows: metric("vault_elections_by_window")
      elections: max(otherwise(increase(metric("vault_elections")), 0), increase(windows) - first(windows))
    when: elections >= 3
    title: "Vault's leadership is unstable: this node called {elections} elections"
    evidence: [A node calls one when it has not heard from a leader in time]
    advice: >-
      Look for a node that is down, short of CPU or has a slow disk, and for packet loss between nodes. A higher
      performance_multiplier lengthens the timeouts.
    link: *leadership
    reproduce: [metrics, raft.state]

  - id: vault-leadership-lost
    about: A Vault node loses leadership, or fails to take it up
    kind: leadership
    check: *check
    applies: service == "vault"
    let:
      lost: increase(metric("vault_leaderships_lost"))
      failed: increase(metric("vault_takeovers_failed"))
    # Losing it once is how a planned step-down looks.
    when: lost >= 2 or failed >= 1
    title: Vault's leadership is unstable
    evidence:
      - {text: "Times that this node lost it: {lost}", when: lost > 0}
      - {text: "Times that it won and could not become active: {failed}", when: failed > 0}
    advice: >-
      Look at the storage's latency, and in the log for an audit device or a mount that fails to start. With integrated
      storage, a higher performance_multiplier makes the nodes more patient.
    link: *leadership
    reproduce: [metrics, leadership]

  - id: vault-unhealthy-node
    about: Autopilot holds one of Vault's nodes unhealthy
    kind: member-down
    check: *check
    applies: service == "vault" and known(metric("vault_servers_healthy"))
    let:
      healthy: metric("vault_servers_healthy")
    # It is 0 for a moment after every election.
    when: last(healthy) == 0 and median(healthy) == 0 and span(healthy) >= 10s
    title: Autopilot holds a Vault node unhealthy
    evidence: ["autopilot.healthy: {values(healthy)}"]
    advice: >-
      `vault operator raft autopilot state` names the node. It is down, sealed, or further behind than
      last_contact_threshold or max_trailing_logs allow.
    link: *leadership
    reproduce: [metrics, autopilot]

  - id: vault-audit-failing
    about: Vault can't write its audit log
    kind: audit
    check: *check
    applies: service == "vault"
    let:
      counted: increase(metric("vault_audit_failures"))
      logged: otherwise(sum(logs.templates, text =~ "failed to audit re", count), 0)
      # While no device works, the request for metrics fails like any other, and only that is left to go by.
      errors: otherwise(matches(records("manifest", "failed.*.reason"), "HTTP 500.*internal error"), 0)
      shut: errors >= 5 and not known(counted)
    when: counted >= 1 or logged >= 1 or shut
    critical: counted >= 10 or logged >= 10 or shut
    title: >-
      {if(shut and logged == 0, "Vault fails every request, as it does when it can't write its audit log",
      "Vault can't write its audit log")}
    evidence:
      - "Requests and responses that it could not audit: {counted}"
      - {text: "Lines in its log that say so: {logged}", when: logged > 0}
      - {text: '{errors} of the capture''s own requests got "internal error"', when: shut}
      - Vault fails a request that no audit device has recorded
    advice: >-
      The log names the device. Check the disk and the permissions of its file_path, or its socket, and enable a second
      device with `vault audit enable`.
    link: https://developer.hashicorp.com/vault/docs/internals/telemetry/key-metrics#blocked-audit-devices
    reproduce: [metrics, audit]

  - id: vault-slow-storage
    about: Vault's storage is slow
    kind: slow-storage
    check: *check
    applies: service == "vault"
    let:
      writes: increase(metric("vault_writes"))
      reads: increase(metric("vault_reads"))
      each_write: 0s + increase(metric("vault_write_seconds")) / writes
      each_read: 0s + increase(metric("vault_read_seconds")) / reads
    when: writes >= 20 and each_write >= 250ms or reads >= 20 and each_read >= 250ms
    title: Vault's storage is slow
    evidence: ["{writes} writes took {each_write} on average", "{reads} reads took {each_read} on average"]
    advice: >-
      Check the disk or the service in the storage stanza, and its max_parallel where it has one. Logins that make batch
      tokens instead of service tokens write nothing.
    link: https://developer.hashicorp.com/vault/docs/internals/telemetry/key-metrics#storage-backend-metrics
    reproduce: [metrics, barrier]

  - id: vault-rate-limited
    about: Vault refuses requests over a rate limit quota
    kind: rate-limit
    check: *check
    applies: service == "vault"
    let:
      refused: increase(metric("vault_refusals"))
    when: refused >= 10
    title: "Vault refused {refused} requests over a rate limit quota"
    evidence: ["Each got the status 429; the metric's label `name` says which quota"]
    advice: Find the client that sends so much. If the load is as meant, raise `rate` in sys/quotas/rate-limit/NAME.
    link: https://developer.hashicorp.com/vault/docs/internals/telemetry/key-metrics
    reproduce: [metrics, quota.rate_limit]

  - id: vault-many-leases
    about: Vault holds more leases than it is meant for
    kind: capacity
    check: *check
    applies: service == "vault" and known(metric("vault_leases"))
    let:
      leases: metric("vault_leases")
    # Vault's own log warns from this many.
    when: last(leases) >= 256000
    title: "Vault holds {last(leases)} leases"
    evidence: ["Leases: {values(leases)}", "Each takes memory and storage, and all are loaded again when a node becomes active"]
    advice: >-
      Find the client that logs in, or asks for a secret, again and again. Shorten default_lease_ttl and the roles' TTLs
      from their 32 days, or use batch tokens.
    link: https://developer.hashicorp.com/vault/docs/internals/telemetry/key-metrics#usage-metrics
    trend: values(leases)
    reproduce: [metrics, expire.num]
