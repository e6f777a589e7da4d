# Consul reports in two forms: JSON windows of ten seconds, with dots in their names, and Prometheus text where that
# is turned on. A name starts with telemetry.metrics_prefix, and a gauge may have the host's name after that. Only the
# leader has the Raft timers.
metrics:
  consul_commit_seconds: [{name: "*raft_commitTime_sum", scale: 0.001}, {name: "*raft.commitTime.sum", scale: 0.001}]
  consul_commits: ["*raft_commitTime_count", "*raft.commitTime.count"]
  consul_contact_seconds:
    - {name: "*raft_leader_lastContact_sum", scale: 0.001}
    - {name: "*raft.leader.lastContact.sum", scale: 0.001}
  consul_contacts: ["*raft_leader_lastContact_count", "*raft.leader.lastContact.count"]
  consul_elections: [{name: "*raft_state_candidate", counter: true, sparse: true}]
  consul_elections_by_window: [{name: "*raft.state.candidate", sparse: true}]
  consul_servers_healthy: ["*autopilot.healthy", "*autopilot_healthy"]
  consul_client_refusals: ["*client.rpc.exceeded", {name: "*client_rpc_exceeded", counter: true, sparse: true}]
  consul_server_refusals: ["*rpc.rate_limit.exceeded", {name: "*rpc_rate_limit_exceeded", counter: true, sparse: true}]

let:
  # Older versions of `consul debug` call the file cluster.json. Serf's status 4 is "failed".
  consul_member_names: otherwise(records("members", "*.Name"), records("cluster", "*.Name"))
  consul_member_statuses: otherwise(records("members", "*.Status"), records("cluster", "*.Status"))
  consul_member_datacenters: otherwise(records("members", "*.Tags.dc"), records("cluster", "*.Tags.dc"))
  # `consul debug` lists the WAN pool, where every name is NODE.DATACENTER. cprof-debug lists the LAN pool.
  consul_members_are_wan: >-
    surely(matches(consul_member_names, '^[^.]*$') == 0)
    and not surely(has(consul_member_names, record("agent", "Config.NodeName")))

checks:
  - {name: Consul's cluster, rule: consul-no-leader, needs_all_rules: true, kinds: [leadership, member-down]}

rules:
  - id: consul-no-leader
    about: Consul has no leader
    kind: leadership
    resource: quorum
    check: &check Consul's cluster
    applies: service == "consul"
    let:
      # `consul debug` has only what the agent says of itself, and a client does not say who leads.
      servers: record("agent", "Stats.consul.known_servers")
      leader: otherwise(record("leader", ""), record("agent", "Stats.consul.leader_addr"))
      alone: surely(servers == 0)
    when: otherwise(leader == "", servers == 0)
    severity: critical
    title: '{if(alone, "This Consul client knows no server", "Consul has no leader")}'
    evidence:
      - Writes, and all reads that are not stale, fail without a leader
      - 'The voters are {join(where(records("raft", "Servers.*.Node"), records("raft", "Servers.*.Voter"), "true"))}'
    advice: >-
      Bring back a majority of the servers, and check that they reach each other on the server port. In a new cluster,
      check bootstrap_expect and retry_join. If the majority is gone for good, recover with raft/peers.json.
    link: &leadership https://developer.hashicorp.com/consul/docs/monitor/telemetry/agent#leadership-changes

  - id: consul-elections
    about: A Consul server keeps calling elections
    kind: leadership
    check: *check
    applies: service == "consul"
    let:
      # The first window can be from before the capture, and hold the election that follows a start.
      windows: metric("consul_elections_by_window")
      elections: max(otherwise(increase(metric("consul_elections")), 0), increase(windows) - first(windows))
    when: elections >= 3
    title: "Consul's leadership is unstable: this server called {elections} elections"
    evidence: [A server calls one when it has not heard from a leader in time]
    advice: >-
      Look for a server that is short of CPU or has a slow disk, and for packet loss between servers. A higher
      performance.raft_multiplier makes them more patient, and a real failure slower to notice.
    link: *leadership
    reproduce: [metrics, raft.state]

  - id: consul-failed-members
    about: Members of Consul's gossip pool have failed
    kind: member-down
    check: *check
    applies: service == "consul"
    let:
      statuses: consul_member_statuses
      roles: otherwise(records("members", "*.Tags.role"), records("cluster", "*.Tags.role"))
      has_list: known(statuses) and not consul_members_are_wan
      # Without a list of the LAN pool, the agent's own statistics have the counts.
      failed: if(has_list, matches(statuses, "^4$"), 0 + record("agent", "Stats.serf_lan.failed"))
      members: >-
        if(has_list, matches(statuses, "^[14]$"), record("agent", "Stats.serf_lan.members") - record("agent", "Stats.serf_lan.left"))
      servers: if(has_list, otherwise(matches(where(roles, statuses, "^4$"), "^consul$"), 0), 0)
      server_failed_on_wan: >-
        consul_members_are_wan and surely(has(where(consul_member_datacenters, statuses, "^4$"), record("agent", "Config.Datacenter")))
    when: failed > 0
    # A large pool always has a few clients that were switched off without leaving.
    severity: info
    warning: servers > 0 or server_failed_on_wan or failed >= max(3, 10% * members)
    title: "{failed} of Consul's {members} members failed"
    evidence:
      - {text: 'Failed: {join(where(consul_member_names, statuses, "^4$"))}', when: has_list}
      - {text: "Servers among them: {servers}", when: servers > 0}
      - {text: 'Failed servers: {join(where(consul_member_names, statuses, "^4$"))}', when: server_failed_on_wan}
      - {text: "The bundle has no list of the LAN pool; `consul members` names them", when: not has_list}
    advice: >-
      If they are running, check that the serf_lan port is open both ways, for TCP and UDP. If they are gone for good,
      remove them with `consul force-leave`, and set leave_on_terminate.
    link: &autopilot https://developer.hashicorp.com/consul/docs/monitor/telemetry/agent#autopilot

  - id: consul-failed-wan-members
    about: Servers in Consul's WAN pool have failed
    kind: member-down
    check: *check
    applies: service == "consul" and (consul_members_are_wan or known(records("members-wan", "*.Status")))
    let:
      names: otherwise(records("members-wan", "*.Name"), consul_member_names)
      statuses: otherwise(records("members-wan", "*.Status"), consul_member_statuses)
      datacenters: otherwise(records("members-wan", "*.Tags.dc"), consul_member_datacenters)
      failed: matches(statuses, "^4$")
      # consul-failed-members reports the servers of this datacenter.
      is_local: surely(has(where(datacenters, statuses, "^4$"), record("agent", "Config.Datacenter")))
      failed_on_lan: surely(record("agent", "Stats.serf_lan.failed") > 0)
    when: failed > 0 and not (is_local and failed_on_lan)
    title: '{failed} of the {matches(statuses, "^[14]$")} servers in Consul''s WAN pool failed'
    evidence: ['Failed: {join(where(names, statuses, "^4$"))}']
    advice: >-
      If they are running, check that the serf_wan port is open both ways, for TCP and UDP. If they are gone for good,
      remove them with `consul force-leave`.
    link: *autopilot

  - id: consul-unhealthy-server
    about: Autopilot holds one of Consul's servers unhealthy
    kind: member-down
    check: *check
    applies: service == "consul" and known(metric("consul_servers_healthy"))
    let:
      healthy: metric("consul_servers_healthy")
      # Some versions declare the gauge in Prometheus text on every agent, and set it only on the leader.
      is_set: >-
        known(metric("*autopilot.healthy")) or most(healthy) > 0
        or surely(record("agent", "Stats.consul.leader") == "true" or increase(metric("consul_contacts")) > 0)
    # It is 0 for a moment after every election.
    when: is_set and last(healthy) == 0 and median(healthy) == 0 and span(healthy) >= 10s
    title: Autopilot holds a Consul server unhealthy
    evidence: ["autopilot.healthy: {values(healthy)}"]
    advice: >-
      /v1/operator/autopilot/health names the server. It is down, or further behind than
      autopilot.last_contact_threshold or autopilot.max_trailing_logs allow.
    link: *autopilot
    reproduce: [metrics, autopilot]

  - id: consul-follower-behind
    about: A Consul server is far behind the leader's log
    kind: member-down
    check: *check
    # Only the listpeers.json of `consul debug` has this figure.
    applies: service == "consul" and known(records("raft", "Servers.*.TrailsBy"))
    let:
      lags: records("raft", "Servers.*.TrailsBy")
      # A thousand or more. Autopilot allows 250, but the servers' indexes are not read at one moment.
      behind: where(records("raft", "Servers.*.Node"), lags, '^\d{4}')
      missing: where(lags, lags, '^\d{4}')
    when: matches(lags, '^\d{4}') > 0
    title: "Consul servers that are far behind the leader: {join(behind)}"
    evidence:
      - "Commits that they lack: {join(missing)}"
      - 'The voters are {join(where(records("raft", "Servers.*.Node"), records("raft", "Servers.*.Voter"), "true"))}'
    advice: >-
      If it has just joined or restarted, it is catching up. Otherwise check that it is running, and check its disk and
      its link to the leader. If it keeps installing snapshots, raise raft_trailing_logs.
    link: *autopilot

  - id: consul-slow-followers
    about: Consul's leader hears from its followers too rarely
    kind: member-down
    check: *check
    applies: service == "consul" and known(metric("consul_contacts"))
    let:
      checks: increase(metric("consul_contacts"))
      silence: 0s + increase(metric("consul_contact_seconds")) / checks
    when: checks >= 10 and silence >= 500ms
    title: "Consul's leader last heard from its followers {silence} ago, on average"
    evidence: ["In a healthy cluster, raft.leader.lastContact stays under 200ms"]
    advice: >-
      A follower is down, overloaded or far away; the leader's log names it. The leader steps down once a majority is
      silent for 500ms times performance.raft_multiplier.
    link: *leadership
    reproduce: [metrics, lastContact]

  - id: consul-slow-commits
    about: Consul takes long to commit a write
    kind: slow-storage
    check: *check
    applies: service == "consul" and known(metric("consul_commits"))
    let:
      commits: increase(metric("consul_commits"))
      each: 0s + increase(metric("consul_commit_seconds")) / commits
    when: commits >= 20 and each >= 250ms
    title: "Consul takes {each} to commit a write"
    evidence: ["That is the mean of {commits} commits; a few milliseconds is usual"]
    advice: >-
      A commit waits for a majority of the servers' disks. Put data_dir on a faster disk of its own, and find what
      writes so much, such as a health check whose output keeps changing (discard_check_output).
    link: https://developer.hashicorp.com/consul/docs/monitor/telemetry/agent#transaction-timing
    reproduce: [metrics, raft.commitTime]

  - id: consul-rate-limited
    about: Consul refuses requests over its rate limits
    kind: rate-limit
    check: *check
    applies: service == "consul"
    let:
      by_client: increase(metric("consul_client_refusals"))
      by_server: increase(metric("consul_server_refusals", 'mode!="permissive"'))
      by_config_entry: increase(metric("consul_server_refusals", 'mode!="permissive", source="config_entry"'))
    when: by_client >= 10 or by_server >= 10
    title: "Consul refused {by_client + by_server} requests over its rate limit"
    evidence:
      - {text: "{by_client} were over this agent's limits.rpc_rate", when: by_client > 0}
      - {text: "{by_server - by_config_entry} were over this server's limits.request_limits", when: by_server > by_config_entry}
      - {text: "{by_config_entry} were over the limit in a config entry", when: by_config_entry > 0}
      - {text: "Busiest request: {busiest_request}", file: "{request_file}"}
    advice: >-
      Find the client that sends so much. If the load is as meant, raise
      {if(by_client >= by_server, "limits.rpc_rate and limits.rpc_max_burst",
      if(surely(by_config_entry > by_server / 2), "the limit in that config entry", "read_rate or write_rate under limits.request_limits"))}.
    link: https://developer.hashicorp.com/consul/docs/monitor/telemetry/agent#network-activity-rpc-count
    reproduce: [metrics, exceeded]
