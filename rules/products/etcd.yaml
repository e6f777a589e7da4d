metrics:
  etcd_has_leader: [etcd_server_has_leader]
  etcd_leader_changes: [etcd_server_leader_changes_seen_total]
  etcd_failed_sends: [{name: etcd_network_peer_sent_failures_total, sparse: true}]
  etcd_failed_proposals: [etcd_server_proposals_failed_total]
  etcd_committed: [etcd_server_proposals_committed_total]
  etcd_applied: [etcd_server_proposals_applied_total]
  etcd_fsync_seconds: [etcd_disk_wal_fsync_duration_seconds]
  etcd_fsyncs: [etcd_disk_wal_fsync_duration_seconds_count]
  etcd_commit_seconds: [etcd_disk_backend_commit_duration_seconds]
  etcd_commits: [etcd_disk_backend_commit_duration_seconds_count]
  etcd_size: [etcd_mvcc_db_total_size_in_bytes, etcd_debugging_mvcc_db_total_size_in_bytes]
  etcd_size_in_use: [etcd_mvcc_db_total_size_in_use_in_bytes]
  etcd_quota: [etcd_server_quota_backend_bytes]
  etcd_calls: [grpc_server_handled_total]

checks:
  - {name: etcd's cluster, rule: etcd-no-leader, needs_all_rules: true, kinds: [leadership, member-down]}

rules:
  - id: etcd-no-leader
    about: An etcd member has no leader
    kind: leadership
    resource: quorum
    check: &check etcd's cluster
    applies: service == "etcd"
    when: last(metric("etcd_has_leader")) == 0
    severity: critical
    title: This etcd member has no leader
    evidence:
      - 'etcd_server_has_leader: {values(metric("etcd_has_leader"))}'
      - Writes, and all reads that are not serializable, fail without a leader
    advice: >-
      Bring back a majority of the members, and check that they reach each other at their
      --initial-advertise-peer-urls. If the majority is gone for good, restore a snapshot.
    link: &server https://etcd.io/docs/v3.6/metrics/#server
    reproduce: [metrics, "has_leader|active_peers"]

  - id: etcd-leader-changes
    about: etcd's leader keeps changing
    kind: leadership
    check: *check
    applies: service == "etcd"
    let:
      changes: increase(metric("etcd_leader_changes"))
    # The rule leader-changed reports a single one.
    when: changes >= 2
    title: "etcd's leader changed {changes} times"
    evidence: [Every request waits during an election]
    advice: >-
      Look for a member with a slow disk or too little CPU. Between distant members, set --heartbeat-interval to about
      the round trip, and --election-timeout to ten times that.
    link: *server
    reproduce: [metrics, leader_changes]

  - id: etcd-member-unreachable
    about: etcd can't reach one of its members
    kind: member-down
    check: *check
    applies: service == "etcd"
    let:
      failures: increase(metric("etcd_failed_sends"))
    when: failures >= 5
    title: "etcd can't reach a member: {failures} messages to it failed"
    evidence:
      - 'Members that it is connected to: {values(metric("etcd_network_active_peers"))}'
      - "The label `To` has the member's id"
    advice: >-
      Start the member, or check the way to its --initial-advertise-peer-urls. If it is gone for good, take it out with
      `etcdctl member remove` before you add another.
    link: https://etcd.io/docs/v3.6/metrics/#network
    reproduce: [metrics, "peer_sent_failures|active_peers"]

  - id: etcd-failed-proposals
    about: Writes to etcd fail before they are committed
    kind: leadership
    check: *check
    applies: service == "etcd"
    let:
      failed: increase(metric("etcd_failed_proposals"))
    when: failed >= 10
    title: "{failed} writes to etcd failed before they were committed"
    evidence: ["That happens during an election, without a majority, and when a client gives up waiting"]
    advice: Check that all members are up, and how long their disks take. --election-timeout sets how long an election stalls writes.
    link: *server
    reproduce: [metrics, proposals]

  # etcd asks for a 99th percentile of 10ms and 25ms, which few shared disks give. These two fire where it does harm,
  # and one stall among a few writes is not enough.
  - id: etcd-slow-fsync
    about: etcd's write-ahead log is slow to reach the disk
    kind: disk-io
    check: *check
    applies: service == "etcd"
    let:
      writes: increase(metric("etcd_fsyncs"))
      took: metric("etcd_fsync_seconds")
    when: &slow writes >= 20 and quantile(took, 90%) >= 250ms or writes >= 500 and quantile(took, 99%) >= 500ms
    title: "etcd's fsyncs take up to {quantile(took, 99%):seconds}"
    evidence: [&percentiles "That is the 99th percentile of {writes}; the median is {quantile(took, 50%):seconds}"]
    advice: Every write waits for one. Put --wal-dir on a fast disk that nothing else writes to.
    link: &disk https://etcd.io/docs/v3.6/metrics/#disk
    reproduce: [metrics, wal_fsync]

  - id: etcd-slow-commits
    about: etcd's database is slow to reach the disk
    kind: disk-io
    check: *check
    applies: service == "etcd"
    let:
      writes: increase(metric("etcd_commits"))
      took: metric("etcd_commit_seconds")
    when: *slow
    title: "etcd's database commits take up to {quantile(took, 99%):seconds}"
    evidence: [*percentiles]
    advice: Put --data-dir on a faster disk. If the database is large and mostly free space, run `etcdctl defrag`.
    link: *disk
    reproduce: [metrics, backend_commit]

  - id: etcd-apply-backlog
    about: etcd commits writes faster than it applies them
    kind: backlog
    check: *check
    applies: service == "etcd"
    let:
      behind: last(metric("etcd_committed")) - last(metric("etcd_applied"))
    # A few thousand is usual under heavy load.
    when: behind >= 4000
    critical: behind >= 5000
    explains: [{rule: etcd-refused-writes}]
    title: "etcd has yet to apply {behind} committed writes"
    evidence: ['From 5,000 it refuses writes with "too many requests"']
    advice: Look in the log for "took too long", which names the costly ranges and transactions. --max-txn-ops bounds a transaction.
    link: *server
    reproduce: [metrics, proposals]

  - id: etcd-database-full
    about: etcd's database is near its quota
    kind: capacity
    check: *check
    applies: service == "etcd"
    let:
      size: 0B + last(metric("etcd_size"))
      quota: 0B + last(metric("etcd_quota"))
    # A quota below zero is no quota.
    when: quota > 0 and size >= 90% * quota
    critical: size >= 99% * quota
    explains: [{rule: etcd-refused-writes}]
    title: "etcd's database takes {size} of its quota of {quota}"
    evidence:
      - '{last(metric("etcd_size_in_use")):bytes} of it is in use, and the rest is free space inside the file'
      - At the quota, the whole cluster takes only reads and deletes
    advice: >-
      Compact the history (--auto-compaction-retention) and run `etcdctl defrag` on each member, or raise
      --quota-backend-bytes. Then clear the alarm with `etcdctl alarm disarm`.
    link: https://etcd.io/docs/v3.6/op-guide/maintenance/
    reproduce: [metrics, "db_total_size|quota"]

  # An alarm lasts until it is disarmed, even if a defrag has made room. The gauge of alarms is no help: it is new in 3.6,
  # is lost at a restart, and can stay up after the alarm is gone.
  - id: etcd-refused-writes
    about: etcd refuses writes, as it does while an alarm is raised
    kind: request-errors
    check: *check
    applies: service == "etcd"
    let:
      no_space: otherwise(increase(metric("etcd_calls", 'grpc_method=~"Put|Txn|LeaseGrant", grpc_code="ResourceExhausted"')), 0)
      corrupt: otherwise(increase(metric("etcd_calls", 'grpc_method=~"Put|Txn|LeaseGrant", grpc_code="DataLoss"')), 0)
      refused: no_space + corrupt
      all: increase(metric("etcd_calls", 'grpc_method=~"Put|Txn|LeaseGrant"'))
    when: refused >= min(10, max(2, 50% * all))
    critical: refused >= 50% * all
    title: "etcd refused {refused} of {all} writes"
    evidence:
      - {text: "{no_space} got ResourceExhausted, which means a NOSPACE alarm or too many requests", when: no_space > 0}
      - {text: "{corrupt} got DataLoss, which means a CORRUPT alarm", when: corrupt > 0}
    advice:
      - text: Run `etcdctl alarm list` to see which member's data differs. Replace that member, and then disarm the alarm.
        when: corrupt > 0
      - >-
        Run `etcdctl alarm list`. A NOSPACE alarm stays after a compaction and a defrag have made room, until you run
        `etcdctl alarm disarm`.
    link: https://etcd.io/docs/v3.6/op-guide/maintenance/
    reproduce: [metrics, "handled_total.*(ResourceExhausted|DataLoss)"]
