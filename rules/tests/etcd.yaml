tests:
  - name: a member just after its start, on a shared disk that stalls once
    service: etcd
    metrics:
      etcd_server_has_leader: [0, 1, 1, 1, 1]
      etcd_server_leader_changes_seen_total: [0, 1, 1, 1, 1]
      etcd_server_proposals_failed_total: 0
      etcd_server_proposals_committed_total: 0..9000
      etcd_server_proposals_applied_total: 0..8000
      'etcd_network_peer_sent_failures_total{To="a1"}': 400
      etcd_disk_wal_fsync_duration_seconds_count: 0..40
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.064"}': 0..39
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="2.048"}': 0..40
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"}': 0..40
      etcd_disk_backend_commit_duration_seconds_count: 0..4
      'etcd_disk_backend_commit_duration_seconds_bucket{le="1.024"}': 0..4
      etcd_mvcc_db_total_size_in_bytes: 300MiB
      etcd_server_quota_backend_bytes: 2GiB
    expect:
      quiet: [etcd-no-leader, etcd-leader-changes, etcd-member-unreachable, etcd-failed-proposals, etcd-slow-fsync,
              etcd-slow-commits, etcd-apply-backlog, etcd-database-full]

  - name: a slow disk is not folded under an unrelated leak of goroutines
    service: etcd
    goroutines: {stack: app.(*Exporter).Start.func1; app.(*Exporter).push; runtime.selectgo; runtime.gopark, count: 20..80}
    metrics:
      etcd_disk_wal_fsync_duration_seconds_count: 0..400
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.512"}': 0
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="1.024"}': 0..400
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"}': 0..400
    expect:
      fires: [etcd-slow-fsync, goroutine-pileup]
      alarms: 2

  - name: the majority is gone
    service: etcd
    metrics:
      etcd_server_has_leader: [1, 0, 0, 0, 0]
      etcd_server_proposals_failed_total: 0..200
      'etcd_network_peer_sent_failures_total{To="a1"}': 0..900
    expect:
      fires:
        - {rule: etcd-no-leader, severity: critical, first: true}
        - {rule: etcd-member-unreachable, under: etcd-no-leader}
        - {rule: etcd-failed-proposals, under: etcd-no-leader}

  - name: a slow disk is the cause of the leader's changes
    service: etcd
    metrics:
      etcd_server_leader_changes_seen_total: 3..7
      etcd_server_proposals_committed_total: 0..20000
      etcd_server_proposals_applied_total: 0..15500
      etcd_disk_wal_fsync_duration_seconds_count: 0..200
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.256"}': 0..80
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="1.024"}': 0..200
      etcd_disk_backend_commit_duration_seconds_count: 0..100
      'etcd_disk_backend_commit_duration_seconds_bucket{le="0.512"}': 0..20
      'etcd_disk_backend_commit_duration_seconds_bucket{le="2.048"}': 0..100
    expect:
      fires:
        - {rule: etcd-slow-fsync, first: true, says: --wal-dir}
        - {rule: etcd-leader-changes, under: etcd-slow-fsync}
        - {rule: etcd-slow-commits, under: etcd-slow-fsync}
        - {rule: etcd-apply-backlog, under: etcd-slow-fsync}
      alarms: 1

  - name: the database is at its quota
    service: etcd
    metrics:
      etcd_mvcc_db_total_size_in_bytes: 2GiB
      etcd_mvcc_db_total_size_in_use_in_bytes: 300MiB
      etcd_server_quota_backend_bytes: 2GiB
    expect:
      fires: {rule: etcd-database-full, severity: critical, says: [300 MiB, --quota-backend-bytes]}

  - name: writes that are refused at the quota are its effect
    service: etcd
    metrics:
      etcd_mvcc_db_total_size_in_bytes: 2GiB
      etcd_server_quota_backend_bytes: 2GiB
      'grpc_server_handled_total{grpc_method="Put",grpc_code="ResourceExhausted"}': 0..400
    expect:
      fires: [{rule: etcd-database-full, first: true}, {rule: etcd-refused-writes, under: etcd-database-full}]

  - name: the alarm is still raised after a defrag
    service: etcd
    metrics:
      etcd_mvcc_db_total_size_in_bytes: 30MiB
      etcd_server_quota_backend_bytes: 2GiB
      'grpc_server_handled_total{grpc_method="Txn",grpc_code="ResourceExhausted"}': 900..1300
      'grpc_server_handled_total{grpc_method="Range",grpc_code="OK"}': 0..9000
    expect:
      fires: {rule: etcd-refused-writes, severity: critical, says: [400 of 400, alarm disarm]}

  - name: a member's data is corrupt
    service: etcd
    metrics: {'grpc_server_handled_total{grpc_method="Put",grpc_code="DataLoss"}': 0..4}
    expect:
      fires: {rule: etcd-refused-writes, severity: critical, says: [CORRUPT, Replace that member]}

  - name: writes were refused before the capture, and now succeed
    service: etcd
    metrics:
      'grpc_server_handled_total{grpc_method="Put",grpc_code="ResourceExhausted"}': 5000
      'grpc_server_handled_total{grpc_method="Put",grpc_code="OK"}': 0..400
    expect: {quiet: etcd-refused-writes}

  - name: without the counts of its calls, refused writes can't be ruled out
    service: etcd
    metrics: {etcd_server_has_leader: 1}
    expect: {skipped: etcd-refused-writes}

  - name: the quota is turned off
    service: etcd
    metrics: {etcd_mvcc_db_total_size_in_bytes: 9GiB, etcd_server_quota_backend_bytes: -1}
    expect: {quiet: etcd-database-full}

  - name: reads wait for a leader, under the name that they have from 3.7 on
    service: etcd
    metrics: {etcd_server_has_leader: 0}
    goroutines:
      - stack: google.golang.org/grpc.(*Server).handleStream; go.etcd.io/etcd/server/v3/etcdserver/read.(*Read).LinearizableReadNotify; runtime.selectgo
        count: 100..2000
    expect: {fires: {rule: etcd-no-leader, first: true}, alarms: 1}
