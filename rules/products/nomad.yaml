# Nomad reports in two forms: JSON windows of ten seconds, with dots in their names, and Prometheus text where that
# is turned on. Only the leader has the Raft timers and the scheduler's queues.
metrics:
  nomad_commit_seconds: [{name: nomad_raft_commitTime_sum, scale: 0.001}, {name: nomad.raft.commitTime.sum, scale: 0.001}]
  nomad_commits: [nomad_raft_commitTime_count, nomad.raft.commitTime.count]
  nomad_contact_seconds:
    - {name: nomad_raft_leader_lastContact_sum, scale: 0.001}
    - {name: nomad.raft.leader.lastContact.sum, scale: 0.001}
  nomad_contacts: [nomad_raft_leader_lastContact_count, nomad.raft.leader.lastContact.count]
  nomad_elections: [{name: nomad_raft_state_candidate, counter: true, sparse: true}]
  nomad_elections_by_window: [{name: nomad.raft.state.candidate, sparse: true}]
  nomad_blocked_evaluations: [nomad.nomad.blocked_evals.total_blocked, "nomad_*blocked_evals_total_blocked"]
  nomad_ready_evaluations: [nomad.nomad.broker.total_ready, "nomad_*broker_total_ready"]
  nomad_refused_connections:
    - nomad.nomad.agent.http.exceeded
    - {name: nomad_nomad_agent_http_exceeded, counter: true, sparse: true}

checks:
  - {name: Nomad's cluster, rule: nomad-no-leader, needs_all_rules: true, kinds: [leadership, member-down]}

rules:
  - id: nomad-no-leader
    about: Nomad has no leader
    kind: leadership
    resource: quorum
    check: &check Nomad's cluster
    applies: service == "nomad"
    let:
      stated: otherwise(record("agent", "stats.nomad.leader_addr"), record("agent-self", "stats.nomad.leader_addr"))
    when: otherwise(record("leader", ""), stated) == ""
    severity: critical
    title: Nomad has no leader
    evidence:
      - Running allocations go on, but nothing is scheduled without a leader
      - 'The voters are {join(where(records("raft", "Servers.*.Node"), records("raft", "Servers.*.Voter"), "true"))}'
    advice: >-
      Bring back a majority of the servers, and check that they reach each other on the RPC port. In a new cluster,
      check server.bootstrap_expect and server_join. If the majority is gone for good, recover with raft/peers.json.
    link: &raft https://developer.hashicorp.com/nomad/docs/monitor#raft-consensus-protocol

  - id: nomad-elections
    about: A Nomad server keeps calling elections
    kind: leadership
    check: *check
    applies: service == "nomad"
    let:
      # The first window can be from before the capture, and hold the election that follows a start.
      windows: metric("nomad_elections_by_window")
      elections: max(otherwise(increase(metric("nomad_elections")), 0), increase(windows) - first(windows))
    when: elections >= 3
    title: "Nomad's leadership is unstable: this server called {elections} elections"
    evidence: [A server calls one when it has not heard from a leader in time]
    advice: >-
      Look for a server that is short of CPU or has a slow disk, and for packet loss between servers. A higher
      server.raft_multiplier makes them more patient, and a real failure slower to notice.
    link: *raft
    reproduce: [metrics, raft.state]

  - id: nomad-failed-servers
    about: Servers in Nomad's gossip pool have failed
    kind: member-down
    check: *check
    applies: service == "nomad" and known(records("members", "Members.*.Status"))
    let:
      statuses: records("members", "Members.*.Status")
      failed: matches(statuses, "^failed$")
    when: failed > 0
    title: '{failed} of Nomad''s {matches(statuses, "^(alive|failed)$")} servers failed'
    evidence: ['Failed: {join(where(records("members", "Members.*.Name"), statuses, "^failed$"))}']
    advice: >-
      If they are running, check that ports.serf is open both ways, for TCP and UDP. If they are gone for good, remove
      them with `nomad server force-leave`.
    link: https://developer.hashicorp.com/nomad/docs/monitor#serf-federated-deployments

  - id: nomad-slow-followers
    about: Nomad's leader hears from its followers too rarely
    kind: member-down
    check: *check
    applies: service == "nomad" and known(metric("nomad_contacts"))
    let:
      checks: increase(metric("nomad_contacts"))
      silence: 0s + increase(metric("nomad_contact_seconds")) / checks
    when: checks >= 10 and silence >= 500ms
    title: "Nomad's leader last heard from its followers {silence} ago, on average"
    evidence: ["raft.leader.lastContact should stay well under the leader's lease of 500ms"]
    advice: >-
      A follower is down, overloaded or far away; the leader's log names it. The leader steps down once a majority is
      silent for its lease, which server.raft_multiplier lengthens.
    link: *raft
    reproduce: [metrics, lastContact]

  - id: nomad-slow-commits
    about: Nomad takes long to commit a write
    kind: slow-storage
    check: *check
    applies: service == "nomad" and known(metric("nomad_commits"))
    let:
      commits: increase(metric("nomad_commits"))
      each: 0s + increase(metric("nomad_commit_seconds")) / commits
    when: commits >= 20 and each >= 250ms
    title: "Nomad takes {each} to commit a write"
    evidence: ["That is the mean of {commits} commits; a few milliseconds is usual"]
    advice: >-
      A commit waits for a majority of the servers' disks. Put data_dir on a faster disk of its own, and look for very
      large jobs or dispatch payloads.
    link: *raft
    reproduce: [metrics, raft.commitTime]

  - id: nomad-scheduler-backlog
    about: Evaluations wait for Nomad's schedulers
    kind: backlog
    check: *check
    applies: service == "nomad" and known(metric("nomad_ready_evaluations"))
    let:
      ready: metric("nomad_ready_evaluations")
    when: median(ready) >= 100 and last(ready) >= 100
    title: "{last(ready)} evaluations wait for Nomad's schedulers"
    evidence: ["Ready, and not yet taken: {values(ready)}"]
    advice: >-
      Check that server.num_schedulers is not below the number of cores, and that the eval broker is not paused. Then
      find what makes so many evaluations, such as clients that keep missing heartbeats.
    link: &performance https://developer.hashicorp.com/nomad/docs/monitor#performance
    trend: values(ready)
    reproduce: [metrics, broker.total]

  - id: nomad-blocked-evaluations
    about: Nomad finds no room for some allocations
    kind: capacity
    check: *check
    applies: service == "nomad" and known(metric("nomad_blocked_evaluations"))
    let:
      blocked: metric("nomad_blocked_evaluations")
    when: least(blocked) > 0
    # A cluster for batch work is meant to be full.
    severity: info
    title: "Evaluations that are blocked for want of room: {last(blocked)}"
    evidence: ["Blocked: {values(blocked)}"]
    advice: "`nomad job status` says what each lacks. Add clients, or lower the jobs' resources or constraints."
    link: *performance
    reproduce: [metrics, blocked_evals]

  - id: nomad-plans-rejected
    about: Nomad's leader keeps rejecting the schedulers' plans
    kind: scheduling
    check: *check
    applies: service == "nomad"
    for: logs.templates
    when: text =~ "plan for node rejected" and count >= 20
    limit: 1
    title: "Nomad rejected {count} plans for a node"
    evidence: ["{example}"]
    advice: >-
      If it is always the same node_id, drain that node. server.plan_rejection_tracker marks such nodes ineligible by
      itself.
    link: https://developer.hashicorp.com/nomad/docs/monitor#progress
    reproduce: [logs]

  - id: nomad-connections-refused
    about: Nomad refuses connections over its limit for one client
    kind: rate-limit
    check: *check
    applies: service == "nomad"
    let:
      refused: increase(metric("nomad_refused_connections"))
    when: refused >= 10
    title: "Nomad refused {refused} HTTP connections over its limit for one client"
    evidence: [Each got the status 429]
    advice: >-
      Find the client that holds so many open. If it is a proxy in front of many, raise limits.http_max_conns_per_client.
    link: https://developer.hashicorp.com/nomad/docs/reference/metrics
    reproduce: [metrics, http.exceeded]
