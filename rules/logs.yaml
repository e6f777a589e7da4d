rules:
  - id: error-storm
    about: One error fills the log
    kind: error-storm
    check: logs
    for: logs.templates
    when: level == "error" and count >= 100 and rate >= 5/s
    symptom: true
    score: 10 + share
    explains: [{kind: error-storm}]
    title: "Error storm: {count} lines, {rate}"
    evidence: ["{example}", "{share} of the log, from {first_time} UTC"]
    advice: Start from what the message names. At this rate, the logging itself may cost CPU and disk.
    reproduce: [logs, --level, error, --templates]

  - id: panic
    about: The log has a panic or a fatal error
    kind: panic
    check: logs
    for: logs.templates
    when: 'level == "fatal" or text =~ "^(panic|fatal error): |http2?: panic serving|Observed a panic"'
    critical: restarted
    score: 70
    explains: [{kind: panic}, {rule: restart}, {rule: process-ended}]
    title: 'The log has {if(text =~ "panic", "a panic", "a fatal error")}'
    evidence: ["{example}", {text: "{count} times", when: count > 1}, "First at {first_time} UTC"]
    advice: The stack that follows it in the log names the function. Check the release notes for a fix.
    reproduce: [logs]

  - id: oom-in-log
    about: The log says that memory ran out
    kind: oom-kill
    check: logs
    for: logs.templates
    when: 'text =~ "Out of memory: Kill|invoked oom-killer|killed by the OOM killer|result .oom-kill.|OOMKilled|(runtime|fatal error): out of memory"'
    critical: restarted
    score: 25
    explains: [{kind: oom-kill}, {kind: panic, for: logs.templates, when: effect.text =~ "out of memory"}, {rule: restart}, {rule: process-ended}]
    title: "A process was killed for lack of memory"
    evidence: ["{example}", "First at {first_time} UTC"]
    advice: Find what grew, in a capture from before the kill, or raise the memory limit.
    reproduce: [logs]
