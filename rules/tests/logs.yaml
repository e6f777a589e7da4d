tests:
  - name: an ordinary log with a few errors
    logs:
      - {line: "2026-01-05T09:00:00.000Z [INFO]  agent: synced node info", repeat: 2000}
      - {line: &refused '2026-01-05T09:00:01.000Z [ERROR] agent: RPC failed: error="dial tcp 10.0.0.7:8300: connection refused"', repeat: 20}
    expect: {quiet: [error-storm, fatal-log-line]}

  - name: one error fills the log
    logs: [{line: *refused, repeat: 1200}]
    expect:
      fires: {rule: error-storm, says: ["1,200 lines", connection refused]}

  - name: the program logs why it gives up
    logs: ['{"level":"fatal","ts":"2026-01-05T09:00:00Z","msg":"cannot open the database"}']
    expect:
      fires: {rule: fatal-log-line, severity: warning, says: cannot open the database}

  - name: without a log nothing is said of it
    metrics: {go_threads: 10}
    expect: {skipped: [error-storm, fatal-log-line]}
