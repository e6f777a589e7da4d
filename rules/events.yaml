# What happened to a target, from the table `events`. Its kinds:
#   exit, restart              the process ended; or it did, and the service came back
#   signal, exit-status        how the command after `--` ended
#   stop                       it was stopped by a `signal`, or its `cgroup` was frozen
#   no-answer, late-answer     the collector's requests failed, or were answered after a delay
#   unreachable                no request was ever answered
#   cpu-wait                   between two snapshots, it waited for a core for longer than it ran
#   oom-kill                   the OOM killer's counter rose, in its `cgroup` or elsewhere on the `host`
#   container-exit, container-waiting, container-unready, pod-failed, pod-event     from Kubernetes
#   and those under `events` below

# Where products report their events. A user's entries are added to these. Each has a `kind`, and one of:
#   log      a regular expression, whose first group is the `subject`
#   metric   a counter. Its rise from 0 is left out, as that is the election at the start
#   record   timed JSON records: the `subject` of the item in `list` whose `where` is true, whenever it changes.
#            Without `list` and `where`, the record's own `subject`
events:
  # HashiCorp's Raft and Serf, in Consul, Nomad and Vault. A server that has just started has no last leader.
  - {kind: leader-lost, log: 'heartbeat timeout reached.*last-leader(?:-addr)?"?[=:] ?"?([\w\[][\w.:\[\]-]*)(?![\w=-])'}
  - {kind: leader-lost, log: '[Hh]eartbeat timeout from "([^"]+)" reached'}
  - {kind: leader-lost, log: '[Ff]ailed to contact quorum of nodes|leadership lost, stopping active operation'}
  - {kind: leader-elected, log: 'New leader elected(?:: (?:payload=)?([\w.-]+))?'}
  - {kind: leader-elected, log: 'cluster leadership acquired|acquired lock, enabling active operation'}
  - {kind: leader-change, record: operator-raft, list: Servers, where: Leader, subject: Node}
  - {kind: leader-change, record: raft, list: Servers, where: Leader, subject: Node}
  # A Vault standby gives no log, but it names the active node.
  - {kind: leader-change, record: leader, subject: leader_address}
  - {kind: member-failed, log: 'EventMemberFailed: ([\w.-]+)'}
  - {kind: peer-unreachable, log: '[Ff]ailed to heartbeat to(?::? (?:peer=)?([\w.:\[\]-]*\d))?'}
  # etcd.
  - {kind: leader-lost, log: 'raft\.node: \w+ lost leader (\w+) at term'}
  - {kind: leader-change, log: 'raft\.node: \w+ changed leader from \w+ to (\w+)'}
  - {kind: leader-change, metric: etcd_leader_changes}
  # Kubernetes' controllers.
  - {kind: leader-lost, log: 'leader ?election lost|[Ff]ailed to renew lease'}

anchors:
  - &outage {kind: outage}
  - &outage_so_far 'It did not answer {pick(events, kind == "no-answer", count)} requests, from {pick(events, kind == "no-answer", time)} UTC on'
  - &find_the_cause Look in its log and in the kernel's messages of that moment for a crash, an OOM kill or a failed health check.
  # The status of a Ctrl-C, or of a SIGTERM that came through the collector.
  - &on_request surely(reason == "SIGINT") or requested and otherwise(reason =~ "^SIG(TERM|HUP)$", true)
  - &pod_evidence
    - {text: "Restarts: {count}", when: count > 0}
    - "It is now {state}"
    - "Its memory limit is {memory_limit}"
    - "{message}"
  - &pod_effects
    - {rule: pod-not-running, when: same_culprit}
    - {rule: pod-event}
    - {rule: restart}
    - {rule: process-ended}
    - *outage

rules:
  - id: process-ended
    about: The process ended during the capture, and the service did not come back
    kind: crash
    for: events
    when: kind == "exit" and ongoing
    severity: critical
    score: 20
    explains: [*outage, {rule: restart}, {rule: process-stopped}]
    title: "The process died {at}"
    evidence: [*outage_so_far, {text: "It was no OOM kill: its cgroup counted none", when: oom_ruled_out}, "All other findings are of the time before"]
    advice: *find_the_cause
    reproduce: [ls]

  - id: restart
    about: The process started anew during the capture
    kind: restart
    for: events
    when: kind == "restart"
    # A reload that hands its socket to a new process does no harm.
    critical: any(events, kind == "no-answer")
    score: 20
    explains: [*outage]
    title: "The service restarted {at}"
    evidence:
      - {text: "{count} times during the capture", when: count > 1}
      - 'It answered again by {pick(events, kind == "no-answer", end_time)} UTC'
      - "Its counters begin again there. Trends are judged on the longer side of the restart"
    advice: *find_the_cause
    reproduce: [logs, --level, error]

  - id: command-killed
    about: The command that the collector ran was ended by a signal
    kind: crash
    for: events
    let:
      on_request: *on_request
    # A shell or a wrapper passes its child's signal on as an exit status.
    when: (kind == "signal" or kind == "exit-status" and known(reason)) and not on_request
    critical: otherwise(reason !~ "^SIG(TERM|HUP|PIPE)$", true)
    score: 21
    explains: [*outage]
    title: 'The command {subject} was killed by {otherwise(reason, "a real-time signal")} {at}'
    evidence:
      - {text: "It exited with status {status}, which is how a shell reports that", when: kind == "exit-status"}
      - "All other findings are of the time before"
    advice:
      - text: That is a fault in the program. Read its standard error, and open its core file (coredumpctl debug).
        when: reason =~ "^SIG(SEGV|BUS|ILL|FPE|ABRT|TRAP|SYS)$"
      - "Find what sent the signal: the OOM killer (dmesg), a resource limit, a supervisor or a timeout."

  - id: command-failed
    about: The command that the collector ran exited with an error
    kind: crash
    for: events
    when: kind == "exit-status" and status != 0 and not known(reason) and not requested
    score: 21
    explains: [*outage]
    title: "The command {subject} exited with status {status} {at}"
    evidence: ["All other findings are of the time before"]
    advice: Read what it wrote to its standard error.

  - id: process-stopped
    about: The process was stopped by a signal, or its cgroup was frozen
    kind: freeze
    for: events
    # Tracers and checkpoints stop a process for a moment.
    when: kind == "stop" and otherwise(duration >= 1s, true)
    severity: critical
    score: 105 + otherwise(duration / 1h, 1) / 1000
    limit: 1
    explains: [*outage, {kind: leadership}, {kind: member-down}, {kind: scheduler-delay}, {kind: runtime-pause}, {kind: error-storm}]
    title: 'The process froze {at}: {if(reason == "cgroup", "its cgroup was frozen", "it was stopped, as by SIGSTOP")}'
    evidence:
      - "It stood still for at least {duration}, until {end_time} UTC"
      - {text: "It was still stopped when the capture ended", when: ongoing}
      - {text: 'It was stopped {count(events, kind == "stop")} times', when: 'count(events, kind == "stop") > 1'}
    advice: >-
      {if(reason == "cgroup", "Find what paused it: docker pause, systemctl freeze, or a checkpoint or backup tool.",
          "Find what stopped it: kill -STOP, Ctrl-Z, a debugger, or terminal I/O from the background. kill -CONT resumes it.")}

  - id: not-answering
    about: The service stopped answering during the capture
    kind: outage
    for: events
    when: kind == "no-answer" and (count >= 2 or ongoing)
    critical: ongoing or duration >= 10s
    score: 19 + count / 1000
    limit: 1
    explains: [*outage]
    title: 'The service stopped answering {at}{if(ongoing, ", and did not come back", "")}'
    evidence:
      - "{count} requests failed: {message}"
      - "It answered again by {end_time} UTC"
      - {text: 'That happened {count(events, kind == "no-answer")} times', when: 'count(events, kind == "no-answer") > 1'}
    advice: >-
      If it died, its log and the kernel's messages of that moment say why. If it still runs, it is frozen or out of
      the collector's reach: collect on its machine.
    reproduce: [ls]

  - id: unreachable
    about: The target answered no request at all, or its process was gone from the start
    kind: outage
    for: events
    let:
      gone: message =~ "^there is no process"
    when: kind == "unreachable"
    severity: info
    # A cluster's members often serve their API on loopback only, and a pod's port may be the wrong one.
    warning: message =~ "no answer" or not surely(any(peers, profiled >= 1)) and message !~ "its port"
    critical: gone
    score: 19
    limit: 1
    explains: [{rule: peer-silent}]
    title: '{if(gone, "The process was already gone", "The service answered no request, starting")} {at}'
    evidence: ["{message}"]
    advice: Check that it is running, and listens at that address.

  - id: late-answer
    about: The service stood still for seconds before it answered
    kind: outage
    resource: pause
    for: events
    # On a saturated machine the collector is slow too.
    when: kind == "late-answer" and duration >= if(surely(host_busy >= 90%), 10s, 3s)
    critical: duration >= 10s
    size: duration / 1s
    limit: 1
    title: "The service froze {at}, for {duration} or more"
    evidence: ["A request for its goroutines was served only at {end_time} UTC"]
    advice: >-
      Look for what can hold up a whole process: SIGSTOP, a paused container or machine, swap, a CPU quota, or a long
      pause of its runtime. A capture on its own machine tells these apart.

  - id: cpu-starved
    about: The process is ready to run, and gets little CPU
    kind: host-cpu
    check: host
    for: events
    let:
      # Threads that wake often add up a lot of short waits, so a busy server needs a higher threshold.
      starved_for: sum(events, kind == "cpu-wait" and cores + waiting >= 0.9 and waiting >= if(cores < 0.35, 2.5, 4) * cores, duration)
    # A process that saturates the machine itself is not being starved by others.
    when: >-
      kind == "cpu-wait" and cores + waiting >= 0.9 and waiting >= if(cores < 0.35, 2.5, 4) * cores
      and cores < 75% * capacity and starved_for >= 5s
    size: -1
    limit: 1
    title: "The process is starved of CPU from {time} UTC: it gets {cores} of the {cores + waiting} cores that it asks for"
    evidence:
      - "For {starved_for} of the capture, it waited for a core several times as long as it ran"
      - 'The machine''s {last(metric("cores"))} cores are {host_busy:share} busy, and the load is {last(metric("host_load"))}'
      - 'The busiest other process is {pick(host.processes, not target and not collector, name)}'
    advice: Move the other work off this machine or lower its priority. Check the service's nice value, CPU weight and affinity.

  - id: oom-kill
    about: The kernel killed a process for memory during the capture
    kind: oom-kill
    check: host
    for: events
    let:
      died: any(events, kind =~ "^(exit|restart)$" and not oom_ruled_out or surely(reason == "SIGKILL"))
    when: kind == "oom-kill"
    severity: info
    warning: reason == "cgroup"
    # Without a limit, the cgroup may be a whole login session or machine.
    critical: died or reason == "cgroup" and known(metric("memory_limit"))
    score: 26
    limit: 1
    explains: [{rule: restart}, {rule: process-ended}, {rule: command-killed}, {rule: oom-in-log}, {rule: memory-limit}, *outage]
    title:
      - {text: "OOM kill {at}: the service died for lack of memory", when: died}
      - {text: "OOM kill {at}: a process in the service's cgroup was killed", when: reason == "cgroup"}
      - "OOM kill {at}: another process on the machine was killed"
    evidence:
      - "The {reason}'s count of OOM kills rose by {count}"
      - 'The cgroup''s limit is {last(metric("memory_limit")):bytes}'
      - 'Resident memory before: {values(metric("rss")):sizes}'
    advice: "`dmesg` names the victim. Find what grew, or raise the limit."

  - id: pod-oom-killed
    about: A container was killed at its memory limit
    kind: oom-kill
    for: events
    when: kind == "container-exit" and surely(reason == "OOMKilled")
    severity: info
    warning: age <= 24h
    critical: ongoing or otherwise(age <= 1h, true)
    score: 27
    limit: 20
    explains: *pod_effects
    culprit: "{subject}"
    title: "Container {subject} was OOMKilled {at}"
    evidence: *pod_evidence
    advice: Find what grows, with `cprof-debug --watch`, or raise resources.limits.memory.

  - id: pod-crashed
    about: A container exited and had to be restarted
    kind: crash
    for: events
    when: kind == "container-exit" and otherwise(reason != "OOMKilled", true)
    severity: info
    warning: otherwise(age <= 24h, true)
    critical: ongoing or surely(age <= 1h)
    score: 22
    limit: 20
    explains: *pod_effects
    culprit: "{subject}"
    title: "Container {subject} exited {at}"
    evidence:
      - "Its exit code was {status}, with the reason {reason}"
      - {text: "That is SIGKILL, as after a failed liveness probe or a node's OOM kill", when: status == 137}
      - {text: "That is SIGSEGV", when: status == 139}
      - {text: "That is SIGTERM, as after a failed liveness probe", when: status == 143}
      - {text: "Restarts: {count}", when: count > 0}
      - "It is now {state}"
      - "{message}"
    advice: Read the end of its log, with `kubectl logs --previous`; a bundle has it as pod-previous.log.

  - id: pod-not-running
    about: A pod was evicted or can't be scheduled, or a container can't start or is not ready
    kind: pod-down
    for: events
    when: kind =~ "^(pod-failed|container-waiting|container-unready)$"
    severity: info
    warning: otherwise(reason !~ "^(ContainerCreating|PodInitializing|SchedulingGated)$", true)
    critical: surely(reason =~ "^(CrashLoopBackOff|Evicted)$")
    score: if(kind == "pod-failed", 28, 17)
    limit: 20
    explains: [{rule: pod-event}, *outage]
    culprit: "{subject}"
    title: '{subject} is not {if(kind == "container-unready", "ready", "running: ")}{otherwise(reason, "")}'
    evidence: ["{message}", {text: "Restarts: {count}", when: count > 0}, "Since {time} UTC"]
    advice: "`kubectl describe pod` shows its probes and its events."

  - id: pod-event
    about: Kubernetes has recorded a warning
    kind: pod-event
    for: events
    let:
      fatal: surely(reason =~ "^(Evicted|OOMKilling|SystemOOM|BackOff)$" or message =~ "^Liveness probe")
      starting: surely(message =~ "^(Readiness|Startup) probe")
    when: kind == "pod-event"
    severity: info
    # Most pods collect a warning or two while they start.
    warning: otherwise(age == 0s or fatal and age <= 10m, not starting)
    score: if(fatal, 16, 15) + min(count, 999) / 1000
    limit: 10
    title: 'Kubernetes warns of {otherwise(subject, "an object")}: {otherwise(reason, "no reason")}, {at}'
    evidence: ["{message}", {text: "{count} times, until {end_time} UTC", when: count > 1}]
    advice: "`kubectl describe` shows the object's state and its other events."

  - id: leader-changed
    about: A cluster lost its leader, or elected another
    kind: leadership
    for: events
    # Every start has an election, so a single one counts only if it happened during the capture.
    when: kind =~ "^leader-(lost|change)$" or kind == "leader-elected" and surely(age == 0s)
    severity: info
    warning: otherwise(age <= 5m, true)
    score: 32.5 + if(kind == "leader-lost", 0.1, 0)
    limit: 1
    explains:
      - {rule: member-failed}
      - {rule: peer-unreachable}
      - {rule: consul-slow-followers}
      - {rule: consul-unhealthy-server}
      - {rule: nomad-slow-followers}
      - {rule: etcd-failed-proposals}
    title: '{if(kind == "leader-lost", "The leader was lost, and an election began", "The leader changed")} {at}'
    evidence:
      - {text: "The leader had been {subject}", when: kind == "leader-lost"}
      - 'The new leader is {pick(events, kind =~ "^leader-(elected|change)$" and known(subject) and count == 1 and otherwise(age <= row.age, true), subject)}'
      - {text: "{count} times, until {end_time} UTC", when: count > 1}
      - "{message}"
    advice: >-
      Writes wait during an election. Unless it was planned, see what held up the old leader at that time: a restart, a
      pause, a slow disk, too little CPU, or the network.

  - id: member-failed
    about: The log says that a member of the gossip pool failed
    kind: member-down
    for: events
    let:
      is_server: service == "nomad" or surely(has(records("raft", "Servers.*.Node"), subject))
    when: kind == "member-failed"
    # A large pool always has clients that are switched off without leaving.
    severity: info
    warning: otherwise(age <= 5m, true) and (is_server or not known(age))
    score: 31.5
    limit: 1
    explains: [{rule: peer-unreachable}]
    title: "Member {subject} failed {at}"
    evidence: [{text: "The log has {count} such failures, until {end_time} UTC", when: count > 1}, "{message}"]
    advice: Check that it is running, and that its gossip port is open both ways, for TCP and UDP.

  - id: peer-unreachable
    about: The log says that the leader can't reach a follower
    kind: member-down
    for: events
    when: kind == "peer-unreachable" and count >= 3
    severity: info
    warning: otherwise(age <= 5m, true)
    score: 31.2
    limit: 1
    title: 'The leader could not reach {otherwise(subject, "a follower")} {at}'
    evidence: ["{count} heartbeats failed, until {end_time} UTC", "{message}"]
    advice: Check that the server is running, and that its Raft port can be reached. If it is gone for good, remove it from the peers.
