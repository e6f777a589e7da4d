tests:
  - name: a server whose troubles are all from before the capture
    service: prometheus
    metrics:
      prometheus_config_last_reload_successful: 1
      prometheus_tsdb_compactions_failed_total: 2
      prometheus_rule_group_iterations_missed_total: [70, 70, 71, 71, 71]
      prometheus_rule_evaluation_failures_total: 12
      prometheus_target_scrapes_exceeded_sample_limit_total: 40
      prometheus_notifications_sent_total: 0..400
      prometheus_notifications_errors_total: 8..12
      prometheus_remote_storage_samples_total: 0..900000
      prometheus_remote_storage_samples_retried_total: 0..2000
      prometheus_remote_storage_samples_failed_total: 0
    expect:
      quiet: [prometheus-bad-configuration, prometheus-storage-failing, prometheus-rules-late, prometheus-rules-failing,
              prometheus-scrapes-dropped, prometheus-remote-write-failing, prometheus-alerts-undelivered]

  - name: a server that has yet to load its first configuration
    service: prometheus
    metrics: {prometheus_config_last_reload_successful: 0, prometheus_config_last_reload_success_timestamp_seconds: 0}
    expect: {quiet: prometheus-bad-configuration}

  - name: a reload failed, and a full disk is no effect of that
    service: prometheus
    metrics:
      prometheus_config_last_reload_successful: 0
      prometheus_config_last_reload_success_timestamp_seconds: 1772000000
      prometheus_tsdb_wal_writes_failed_total: 0..40
    expect:
      fires: [prometheus-bad-configuration, {rule: prometheus-storage-failing, severity: critical, first: true}]

  - name: rules and scrapes are over their limits
    service: prometheus
    metrics:
      'prometheus_rule_group_iterations_missed_total{rule_group="a"}': 0..4
      'prometheus_rule_evaluation_failures_total{rule_group="b"}': 0..8
      prometheus_target_scrapes_exceeded_sample_limit_total: 0..8
    expect: {fires: [prometheus-rules-late, prometheus-rules-failing, {rule: prometheus-scrapes-dropped, says: sample_limit}]}

  - name: remote storage and Alertmanager are down
    service: prometheus
    metrics:
      prometheus_notifications_sent_total: 0..40
      prometheus_notifications_errors_total: 0..40
      prometheus_remote_storage_samples_total: 0..90000
      prometheus_remote_storage_samples_retried_total: 0..90000
      prometheus_remote_storage_samples_failed_total: 0
    expect: {fires: [{rule: prometheus-remote-write-failing, says: max_shards}, prometheus-alerts-undelivered]}

  - name: scrapes are over a label limit
    service: prometheus
    metrics: {prometheus_target_scrape_pool_exceeded_label_limits_total: 0..120}
    expect:
      fires: {rule: prometheus-scrapes-dropped, says: [120 scrapes, label_limit]}

  - name: a job has more targets than its limit
    service: prometheus
    metrics: {prometheus_target_scrape_pool_exceeded_target_limit_total: [0, 0, 1, 1, 1]}
    expect:
      fires: {rule: prometheus-scrapes-dropped, says: over its target_limit}

  - name: from 3.1 on, the errors are counted in alerts
    service: prometheus
    version: 3.5.0
    metrics: {prometheus_notifications_sent_total: 0..40, prometheus_notifications_errors_total: 0..40}
    expect:
      fires: {rule: prometheus-alerts-undelivered, says: "Alerts that Prometheus could not deliver: 40"}
