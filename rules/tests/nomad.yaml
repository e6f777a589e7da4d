anchors:
  - &rejected '2026-01-05T09:00:00.000Z [INFO]  nomad: plan for node rejected: node_id=4d1c22aa-0b1e reason="reserved port collision"'

tests:
  - name: a leader just after its start, on a slow disk
    service: nomad
    interval: 10s
    records:
      leader: "10.0.0.1:4647"
      members: {Members: [{Name: a.global, Status: alive}, {Name: b.global, Status: left}]}
    logs: [{line: *rejected, repeat: 2}]
    metrics:
      nomad.raft.state.candidate: {window: [3, 1, 0, 0, 0]}
      nomad.raft.commitTime.count: {window: 40}
      nomad.raft.commitTime.sum: {window: 3200}
      nomad.raft.leader.lastContact.count: {window: 40}
      nomad.raft.leader.lastContact.sum: {window: 2400}
      nomad.nomad.broker.total_ready: [0, 900, 10, 0, 0]
      nomad.nomad.blocked_evals.total_blocked: [0, 4, 0, 0, 0]
    expect:
      quiet: [nomad-no-leader, nomad-elections, nomad-failed-servers, nomad-slow-followers, nomad-slow-commits,
              nomad-scheduler-backlog, nomad-blocked-evaluations, nomad-plans-rejected, nomad-connections-refused]

  - name: the majority is gone
    service: nomad
    records:
      leader: ""
      members: {Members: [{Name: a.global, Status: alive}, {Name: b.global, Status: failed}]}
    metrics: {'nomad_raft_state_candidate{host="a"}': 2..10}
    expect:
      fires:
        - {rule: nomad-no-leader, severity: critical, first: true}
        - {rule: nomad-failed-servers, says: b.global, under: nomad-no-leader}
        - {rule: nomad-elections, under: nomad-no-leader}

  - name: a bundle of `nomad operator debug` that could not ask for the leader
    service: nomad
    records: {agent-self: {stats: {nomad: {leader_addr: ""}}}}
    expect: {fires: nomad-no-leader}

  - name: an overloaded leader
    service: nomad
    metrics:
      nomad.raft.commitTime.count: {window: 40}
      nomad.raft.commitTime.sum: {window: 16000}
      nomad.raft.leader.lastContact.count: {window: 40}
      nomad.raft.leader.lastContact.sum: {window: 32000}
      nomad.nomad.broker.total_ready: 200..5000
      nomad.nomad.agent.http.exceeded: {window: 30}
    expect:
      fires:
        - {rule: nomad-slow-commits, says: 400ms}
        - {rule: nomad-slow-followers, says: 800ms}
        - {rule: nomad-scheduler-backlog, says: num_schedulers}
        - {rule: nomad-connections-refused, says: http_max_conns_per_client}

  - name: a full cluster is no alarm
    service: nomad
    metrics: {nomad.nomad.blocked_evals.total_blocked: 12}
    expect: {fires: nomad-blocked-evaluations, alarms: 0}

  - name: one node's plans are rejected again and again
    service: nomad
    logs: [{line: *rejected, repeat: 60}]
    expect:
      fires: {rule: nomad-plans-rejected, says: plan_rejection_tracker}

  - name: the counter of elections appears in Prometheus text at its first increment
    service: nomad
    metrics:
      nomad_nomad_rpc_query: {counter: 0..40}
      nomad_raft_state_candidate: {counter: [_, _, 6, 6, _]}
    expect:
      fires: {rule: nomad-elections, says: 6 elections}

  - name: a counter that is left out is not 0 where all of Nomad's metrics are missing
    service: nomad
    metrics: {go_goroutines: 80}
    expect: {skipped: [nomad-elections, nomad-connections-refused]}
