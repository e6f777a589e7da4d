metrics:
  prometheus_reloaded: [prometheus_config_last_reload_successful]
  prometheus_missed_evaluations: [{name: prometheus_rule_group_iterations_missed_total, sparse: true}]
  prometheus_failed_evaluations: [{name: prometheus_rule_evaluation_failures_total, sparse: true}]
  prometheus_failed_compactions: [{name: prometheus_tsdb_compactions_failed_total, sparse: true}]
  prometheus_failed_wal_writes: [{name: prometheus_tsdb_wal_writes_failed_total, sparse: true}]
  prometheus_scrapes_over_limit: [{name: "prometheus_target_scrapes_exceeded_*_limit_total", sparse: true}]
  prometheus_scrapes_over_label_limit: [{name: prometheus_target_scrape_pool_exceeded_label_limits_total, sparse: true}]
  prometheus_pools_over_target_limit: [{name: prometheus_target_scrape_pool_exceeded_target_limit_total, sparse: true}]
  prometheus_alerts_sent: [{name: prometheus_notifications_sent_total, sparse: true}]
  prometheus_alerts_failed: [{name: prometheus_notifications_errors_total, sparse: true}]
  prometheus_remote_sent: [prometheus_remote_storage_samples_total, prometheus_remote_storage_succeeded_samples_total]
  prometheus_remote_retried: [prometheus_remote_storage_samples_retried_total, prometheus_remote_storage_retried_samples_total]
  prometheus_remote_failed: [prometheus_remote_storage_samples_failed_total, prometheus_remote_storage_failed_samples_total]

checks:
  - {name: Prometheus's health, rule: prometheus-bad-configuration, needs_all_rules: true}

rules:
  - id: prometheus-bad-configuration
    about: Prometheus could not reload its configuration
    kind: configuration
    check: &check Prometheus's health
    applies: service == "prometheus"
    # It is 0 too while Prometheus starts, until the first configuration has been loaded.
    when: >-
      last(metric("prometheus_reloaded")) == 0
      and otherwise(last(metric("prometheus_config_last_reload_success_timestamp_seconds")) > 0, true)
    title: Prometheus could not reload its configuration
    evidence: ["It runs on the last good one, and would not start with the present file"]
    advice: Run `promtool check config` on the file that --config.file names, mend it, and reload.
    link: &alerts https://github.com/prometheus/prometheus/blob/main/documentation/prometheus-mixin/alerts.libsonnet
    reproduce: [metrics, config_last_reload]

  - id: prometheus-storage-failing
    about: Prometheus can't write or compact its data
    kind: storage
    check: *check
    applies: service == "prometheus"
    let:
      writes: increase(metric("prometheus_failed_wal_writes"))
      compactions: increase(metric("prometheus_failed_compactions"))
    when: writes > 0 or compactions > 0
    critical: writes > 0
    title: Prometheus's storage is failing
    evidence:
      - {text: "Failed writes to the write-ahead log, whose samples are lost: {writes}", when: writes > 0}
      - {text: "Failed compactions, without which memory keeps growing: {compactions}", when: compactions > 0}
    advice: >-
      The log has the error. Check the free space under --storage.tsdb.path, and keep --storage.tsdb.retention.size well
      below the disk's size.
    link: *alerts
    reproduce: [metrics, "tsdb.*failed"]

  - id: prometheus-rules-late
    about: Prometheus's rule groups take longer than their interval
    kind: backlog
    check: *check
    applies: service == "prometheus"
    let:
      missed: increase(metric("prometheus_missed_evaluations"))
    when: missed >= 2
    title: "Prometheus missed {missed} evaluations of rule groups"
    evidence: ["Recorded series get gaps, and alerts come late; the label `rule_group` says which"]
    advice: A group's rules run one after another. Split the slow group, make its queries cheaper, or lengthen its `interval`.
    link: &rules https://prometheus.io/docs/prometheus/latest/configuration/recording_rules/
    reproduce: [metrics, "rule_group_(iterations_missed|last_duration)"]

  - id: prometheus-rules-failing
    about: Prometheus's rules fail
    kind: configuration
    check: *check
    applies: service == "prometheus"
    let:
      failed: increase(metric("prometheus_failed_evaluations"))
    when: failed >= 2
    title: "{failed} evaluations of Prometheus's rules failed"
    evidence: ["A rule that fails records nothing and raises no alert; the label `rule_group` says which"]
    advice: /api/v1/rules has each rule's last error. Mend the query, or raise --query.max-samples, --query.timeout or the group's `limit`.
    link: *rules
    reproduce: [metrics, rule_evaluation_failures]

  - id: prometheus-scrapes-dropped
    about: Prometheus drops scrapes that are over a limit
    kind: rate-limit
    check: *check
    applies: service == "prometheus"
    let:
      over_labels: increase(metric("prometheus_scrapes_over_label_limit"))
      dropped: increase(metric("prometheus_scrapes_over_limit")) + over_labels
      # This counts each time that a job's targets are updated, and not its scrapes.
      over_targets: increase(metric("prometheus_pools_over_target_limit"))
    when: dropped >= 2 or over_targets >= 1
    title:
      - {text: "Prometheus dropped {dropped} scrapes that were over a limit", when: dropped >= 2}
      - Prometheus fails the scrapes of a job that is over its target_limit
    evidence:
      - Their targets count as down
      - {text: "{over_labels} were over label_limit, label_name_length_limit or label_value_length_limit", when: over_labels > 0}
    advice: >-
      /api/v1/targets names them. Drop series or targets by relabelling, or raise the job's sample_limit, body_size_limit,
      target_limit or label limits.
    link: *alerts
    reproduce: [metrics, exceeded]

  - id: prometheus-remote-write-failing
    about: Prometheus can't deliver samples to remote storage
    kind: dependency
    check: *check
    applies: service == "prometheus" and known(metric("prometheus_remote_retried"))
    let:
      retried: increase(metric("prometheus_remote_retried"))
      failed: increase(metric("prometheus_remote_failed"))
    when: retried + failed >= max(10, 10% * increase(metric("prometheus_remote_sent")))
    title: Prometheus can't deliver samples to remote storage
    evidence: ["{retried} samples were sent again, and {failed} were given up", "What is not delivered within about two hours is lost"]
    advice: >-
      The log has the receiver's answer. If it is overloaded, lower max_shards and raise max_samples_per_send and
      min_backoff, under the remote_write's queue_config.
    link: https://prometheus.io/docs/practices/remote_write/
    reproduce: [metrics, remote_storage_samples]

  - id: prometheus-alerts-undelivered
    about: Prometheus can't deliver alerts to Alertmanager
    kind: dependency
    check: *check
    applies: service == "prometheus"
    let:
      failed: increase(metric("prometheus_alerts_failed"))
    when: failed >= max(2, 10% * increase(metric("prometheus_alerts_sent")))
    title: >-
      {if(surely(version >= "3.1"), "Alerts that Prometheus could not deliver", "Failed attempts to deliver alerts")}: {failed}
    evidence: ["The label `alertmanager` says to which"]
    advice: Check that Alertmanager is up, and the addresses, TLS settings and timeout under alerting.alertmanagers.
    link: *alerts
    reproduce: [metrics, notifications]
