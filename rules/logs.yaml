rules:
  - id: error-storm
    about: One error fills the log
    kind: error-storm
    check: logs
    for: logs.templates
    when: level == "error" and count >= 100 and rate >= 5/s
    size: share
    title: "Error storm: {count} lines, {rate}"
    evidence: ["{example}", "{share} of the log, from {first_time} UTC"]
    advice: Start from what the message names. At this rate, the logging itself may cost CPU and disk.
    reproduce: [logs, --level, error, --templates]

  - id: fatal-log-line
    about: The program logged a fatal error
    kind: crash
    check: logs
    for: logs.templates
    # A runtime's crash reports are in the table `crashes`.
    when: 'level == "fatal" and text !~ "^(panic: |fatal error: |SIG[A-Z]+: |Unhandled exception\.|ERROR: .* out of memory)"'
    critical: restarted
    score: 65
    limit: 10
    explains: [{rule: restart}, {for: events, kind: crash}, {kind: outage}]
    title: "Fatal error in the log: {text}"
    evidence: ["{example}", {text: "{count} times", when: count > 1}, "First at {first_time} UTC"]
    advice: Most programs exit after such a line. Start from what it names.
    reproduce: [logs, --level, fatal]
