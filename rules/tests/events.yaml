anchors:
  - &refused {kind: no-answer, at: 40s, number: 12, message: "can't connect: Connection refused"}
  - &running {running: {startedAt: "2026-03-01T09:50:02Z"}}
  - &lost '2026-03-01T10:00:20.000Z [WARN]  agent.server.raft: heartbeat timeout reached, starting election: last-leader-addr=10.0.0.7:8300 last-leader-id=a1'
  - &gone '2026-03-01T10:00:25.000Z [INFO]  agent.server.serf.lan: serf: EventMemberFailed: node-7 10.0.0.7'
  - &idle {stack: main.main; main.work, cores: 0.01}

tests:
  - name: nothing happens
    records: {system: {process_ended: false, process: {pid: 7, state: S, cpu_s: 0..20, run_queue_s: 0..1}, memory: {oom_kills: 3}}}
    expect:
      quiet: [process-ended, restart, command-killed, command-failed, process-stopped, not-answering, unreachable,
              late-answer, cpu-starved, oom-kill, pod-oom-killed, pod-crashed, pod-not-running, pod-event,
              leader-changed, member-failed, peer-unreachable]

  - name: a process is gone at a snapshot
    records: {system: {process_ended: {each: [false, false, true, true, true]}}}
    expect: {fires: {rule: process-ended, severity: critical, says: between 10:00:30 and 10:01:00 UTC}}

  - name: a zombie is dead, and its broken connections say since when
    records: {system: {process: {pid: 7, threads: 1, state: {each: [S, S, Z, Z, Z]}}}}
    events: [*refused]
    expect:
      fires: [{rule: process-ended, says: at 10:00:40 UTC}, {rule: not-answering, under: process-ended}]
      alarms: 1

  - name: a restart that fails no request is a warning
    metrics: {process_start_time_seconds: [1772000000, 1772000000, 1772359250, 1772359250, 1772359250]}
    expect: {fires: {rule: restart, severity: warning, says: "about 10:00:45"}}

  - name: a restart that does is critical
    metrics: {process_start_time_seconds: [1772000000, 1772000000, 1772359250, 1772359250, 1772359250]}
    events: [{kind: no-answer, at: 41s, until: 60s, number: 2, message: the connection was closed}]
    expect: {fires: {rule: restart, severity: critical, says: at 10:00:41}, alarms: 1}

  - name: a command aborts
    events: [{kind: signal, at: 5s, number: 6, message: app}]
    expect: {fires: {rule: command-killed, severity: critical, says: [app was killed by SIGABRT at 10:00:05, core file]}}

  - name: a shell reports its child's signal
    events: [{kind: exit-status, number: 139, message: run.sh}]
    expect: {fires: {rule: command-killed, severity: critical, says: SIGSEGV}, quiet: command-failed}

  - name: a command fails
    events: [{kind: exit-status, number: 3, message: app}]
    expect: {fires: {rule: command-failed, says: status 3}, quiet: command-killed}

  - name: a command ends well, or by Ctrl-C
    events: [{kind: exit-status, message: app}, {kind: signal, number: 2, message: app}]
    expect: {alarms: 0}

  - name: a stop explains the late answer
    events: [{kind: stopped, at: 28s, until: 37s}, {kind: late-answer, at: 30s, until: 37s}]
    expect:
      fires: [{rule: process-stopped, severity: critical, says: [at 10:00:28, at least 9s]}, {rule: late-answer, under: process-stopped}]
      alarms: 1

  - name: a snapshot finds the process stopped, and it stays so
    records: {system: {process: {pid: 7, state: {each: [S, S, S, T, T]}}}}
    expect: {fires: {rule: process-stopped, says: [between 10:01:00 and 10:01:30, still stopped]}}

  - name: a process is stopped from the start
    records: {system: {process: {pid: 7, state: T}}}
    expect: {fires: {rule: process-stopped, says: "froze before 10:00:00"}}

  - name: a container is paused
    events: [{kind: frozen, at: 10s}]
    expect: {fires: {rule: process-stopped, says: docker pause}}

  - name: a moment's stop, one broken request and a short delay are no outage
    events:
      - {kind: stopped, at: 10s, until: 10.25s}
      - {kind: no-answer, at: 20s, until: 30s, number: 1}
      - {kind: late-answer, at: 60s, until: 62s}
    expect: {alarms: 0}

  - name: a service on another machine stops answering
    events: [*refused]
    expect: {fires: {rule: not-answering, severity: critical, says: [at 10:00:40, did not come back, 12 requests]}}

  - name: the only target is down
    events: [{kind: unreachable, message: "can't connect: Connection refused"}]
    expect: {fires: {rule: unreachable, severity: warning}}

  - name: the process was gone before the collector came
    events: [{kind: unreachable, message: there is no process 4242}]
    expect: {fires: {rule: unreachable, severity: critical, says: already gone at 10:00:00}}

  - name: one member's port is closed to the collector
    events: [{kind: unreachable, message: "can't connect: Connection refused"}]
    peers: [{cpu: [*idle]}]
    expect: {fires: {rule: unreachable, severity: info}, verdict: insufficient}

  - name: one thread gets a fifth of the core that it wants
    records: {system: {cpu: {cores: 2}, process: {cpu_s: 0..24, run_queue_s: 0..96}}}
    expect: {fires: {rule: cpu-starved, says: [from 10:00:00, gets 0.20 of the 1]}}

  - name: a busy server that shares its machine is not starved
    records: {system: {cpu: {cores: 2}, process: {cpu_s: 0..72, run_queue_s: 0..180}}}
    expect: {quiet: cpu-starved}

  - name: a process that fills the machine is not starved
    records: {system: {cpu: {cores: 2}, process: {cpu_s: 0..235, run_queue_s: 0..900}}}
    expect: {quiet: cpu-starved}

  - name: the kernel kills the service for memory
    records: {system: {process_ended: {each: [false, false, true, true, true]}, memory: {oom_kills: {each: [0, 0, 1, 1, 1]}}}}
    expect:
      fires: [{rule: oom-kill, severity: critical, says: the service died}, {rule: process-ended, under: oom-kill}]

  - name: a leak that ends in an OOM kill is the cause
    heap: [{stack: main.main; main.keep, in_use: 100MiB..900MiB}]
    events: [{kind: oom-kill, at: 119s}, {kind: ended, at: 119s}]
    expect:
      fires: [{rule: heap-growth, severity: critical, first: true}, {rule: oom-kill, under: heap-growth}]
      alarms: 1

  - name: it kills a worker in the service's cgroup
    records: {system: {cgroup: {memory_limit_bytes: 1GiB, oom_kills: {each: [2, 2, 2, 3, 3]}}}}
    expect: {fires: {rule: oom-kill, severity: critical, says: between 10:01:00 and 10:01:30}}

  - name: it kills something else
    records: {system: {memory: {oom_kills: {each: [0, 0, 1, 1, 1]}}}}
    expect: {fires: {rule: oom-kill, severity: info}}

  - name: a container is in an OOM crash loop
    records:
      pod: {name: web-1, namespace: shop, container: app, phase: Running, restarts: 9, state: {waiting: {reason: CrashLoopBackOff}},
            last_state: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2026-03-01T09:58:00Z"}}}
    expect:
      fires: [{rule: pod-oom-killed, severity: critical, says: [at 09:58:00, "Restarts: 9"]}, {rule: pod-not-running, under: pod-oom-killed}]
      alarms: 1

  - name: a container crashed minutes ago
    cpu: [*idle]
    records:
      pod: {name: web-1, namespace: shop, container: app, phase: Running, restarts: 1, state: *running,
            last_state: {terminated: {reason: Error, exitCode: 139, finishedAt: "2026-03-01T09:50:00Z"}}}
    expect: {fires: {rule: pod-crashed, severity: critical, says: SIGSEGV}}

  - name: one that crashed last month is no alarm
    cpu: [*idle]
    records:
      pod: {name: web-1, namespace: shop, container: app, phase: Running, restarts: 1, state: *running,
            last_state: {terminated: {reason: Error, exitCode: 2, finishedAt: "2026-02-01T09:50:00Z"}}}
    expect: {fires: {rule: pod-crashed, severity: info, says: "2026-02-01 09:50:00"}}

  - name: a liveness probe fails, and a slow start does not count
    cpu: [*idle]
    records:
      events:
        kind: EventList
        items:
          - {metadata: {name: a}, type: Warning, reason: Unhealthy, message: "Liveness probe failed: timeout", count: 3,
             involvedObject: {name: web-1}, firstTimestamp: "2026-03-01T09:55:00Z", lastTimestamp: "2026-03-01T09:56:00Z"}
          - {metadata: {name: b}, type: Warning, reason: FailedMount, involvedObject: {name: web-1}, eventTime: "2026-03-01T09:54:00Z"}
    expect: {fires: {rule: pod-event, severity: warning, says: 3 times}, alarms: 1}

  - name: the leader fails, and another is elected
    service: consul
    cpu: [*idle]
    records: {raft: {Servers: [{Node: node-7}]}}
    logs: [*lost, *gone, '2026-03-01T10:00:22.000Z [INFO]  agent.server: New leader elected: payload=node-8']
    expect:
      fires:
        - {rule: leader-changed, severity: warning, says: [had been 10.0.0.7:8300, new leader is node-8]}
        - {rule: member-failed, severity: warning, under: leader-changed}

  - name: the election at a start is no change
    logs:
      - '2026-03-01T10:00:02.000Z [WARN]  agent.server.raft: heartbeat timeout reached, starting election: last-leader-addr= last-leader-id='
      - '2026-03-01T10:00:03.000Z [INFO]  agent.server: New leader elected: payload=node-1'
    expect: {quiet: leader-changed}

  - name: a client that fails is no alarm
    service: consul
    cpu: [*idle]
    logs: [*gone]
    expect: {fires: {rule: member-failed, severity: info}}

  - name: etcd counts a change of leader
    service: etcd
    metrics: {etcd_server_leader_changes_seen_total: [1, 1, 1, 2, 2]}
    expect: {fires: {rule: leader-changed, says: between 10:01:00 and 10:01:30}}

  - name: Nomad's list of servers names another leader
    records:
      operator-raft: {Servers: [{Node: a, Leader: {each: [true, true, false, false, false]}}, {Node: b, Leader: {each: [false, false, true, true, true]}}]}
    expect: {fires: {rule: leader-changed, says: new leader is b}}

  - name: the leader can't reach a follower
    logs: [{line: '2026-03-01T10:00:02.000Z [ERROR] nomad.raft: failed to heartbeat to: peer=10.0.0.9:4647 error="i/o timeout"', repeat: 8}]
    expect: {fires: {rule: peer-unreachable, severity: warning, says: 10.0.0.9:4647}}
