# A Go execution trace covers a second or two, and its times include any delays that the host caused. So a trace raises
# an alarm only if the evidence for the whole capture does not contradict it. Most of these findings end up as effects
# of one from the profiles. The rule `lock-contention` handles a trace's locks.
let:
  traced: known(count(trace.totals, true))
  processors: otherwise(last(metric("go_trace_processors")), capacity)

checks:
  - {name: scheduling, rule: scheduler-starvation}

rules:
  - id: scheduler-starvation
    about: Goroutines are ready to run, and wait long for a processor
    kind: scheduler-delay
    check: scheduling
    for: trace.totals
    applies: traced
    let:
      hog: pick(trace.delays, own and share >= 30%, function)
      # Otherwise Go's processors were only waiting for a core themselves, and the host's rules say why.
      busy: otherwise(cpu.cores >= 70% * processors, true)
      few_processors: surely(last(metric("cores")) >= 2 * processors and not known(metric("cpu_quota")))
    when: runnable >= 4 * processors and running >= 80% * processors and delay >= 20ms
    severity: info
    warning: busy
    culprit: '{otherwise(hog, "")}'
    title: "Scheduler starvation: goroutines wait {delay} for a processor"
    evidence:
      - "{runnable} were ready to run on average, while {running} ran; GOMAXPROCS is {processors}"
      - "{pick(trace.delays, own and share >= 30%, share)} of the waiting follows {hog} being preempted or waking another"
      - {text: "The process got only {cpu.cores} cores over the whole capture, so it was a burst, or the machine held it back", when: not busy}
    advice: >-
      {if(few_processors, "GOMAXPROCS is far below the machine's cores; raise it.",
      "Every request pays this at each wait. Bound how many goroutines compute at once, or add cores.")}
    stack: pick(trace.delays, own and share >= 30%, stack)
    trend: values(metric("go_trace_runnable_goroutines"))
    reproduce: [top, --profile, sched, --cum]

  - id: long-pauses
    about: The world is stopped for long, or much of the time
    kind: runtime-pause
    check: scheduling
    for: trace.pauses
    applies: traced
    let:
      by_gc: reason =~ "^GC "
      # A host that keeps a nearly idle process waiting also stretches its few pauses.
      busy: otherwise(cpu.cores >= noticeable, true)
    # Go 1.21 doesn't say who stopped the world. The capture's own goroutine dump is the likeliest cause.
    when: (own or by_gc and (busy or mean >= 250ms)) and (mean >= 100ms or average >= 0.2 and count >= 5)
    severity: info
    warning: average >= 0.2 and (own and count >= 10 or busy and count >= 3 and mean >= 50ms)
    size: average
    limit: 1
    culprit: '{if(by_gc, "", function)}'
    title: 'Long pauses: {if(by_gc, "the garbage collector", function)} stops the world {average:share} of the time'
    evidence:
      - 'Pauses for "{reason}": {count} in {covered}, of {mean} on average'
      - {text: 'The longest took {most(metric("go_trace_gc_pause_seconds")):seconds}', when: by_gc}
      - {text: "It is reached from {operation}", when: operation != function}
    advice: >-
      {if(by_gc, "A pause lasts until every thread has stopped. Look for CPU throttling, swap, or code that can't be preempted, such as a huge copy.",
      "Call it less often. runtime/metrics gives memory statistics without a pause.")}
    reproduce: [traces, --profile, pause]

  - id: assist-pressure
    about: Goroutines allocate so fast that they are made to do the garbage collector's work
    kind: gc-pressure
    check: scheduling
    for: trace.assists
    applies: traced
    let:
      assisting: pick(trace.totals, true, assisting)
      # One collection that the host delays parks every goroutine that allocates, which is not their fault.
      steady: >-
        pick(trace.totals, true, running) >= 50% * processors
        and otherwise(median(metric("go_trace_gc_active_ratio")) >= 0.2, true)
    when: own and assisting >= 30% * processors and share >= 30% and count >= 20 and steady
    severity: info
    warning: otherwise(cpu.gc_share >= 25% and cpu.gc_share * cpu.cores >= 75% * noticeable, assisting >= 50% * processors)
    size: share
    limit: 1
    culprit: "{function}"
    title: "GC assists: {function} loses {time} in {covered} to collecting garbage"
    evidence:
      - "{assisting} goroutines were helping the collector on average, {share} of them there"
      - 'The heap goal is {last(metric("go_trace_heap_goal_bytes")):bytes}'
      - {text: "It is reached from {operation}", when: operation != function}
    advice: Allocate less there. Until then, raise GOGC, or GOMEMLIMIT if the heap is close to it.
    trend: values(metric("go_trace_assisting_goroutines"))
    reproduce: [top, --profile, assist, --cum]

  - id: slow-syscall
    about: System calls that should be brief, such as fsync, take long
    kind: disk-io
    for: trace.syscalls
    applies: traced
    let:
      disk: wait == "disk"
      # Outside a request, a blocking call is usually a loop that waits for work.
      brief: disk or wait == "file system call" or wait =~ "^(system|cgo) call$" and request
      lasting: otherwise(goroutines.snapshots < 3 or any(goroutines.groups, site == row.site and median >= 1), true)
    when: own and brief and (mean >= 100ms and average >= 0.5 and count >= 2 or mean >= 20ms and average >= 4)
    severity: info
    warning: lasting and count >= 3 and (disk and mean >= 250ms or mean >= 100ms and average >= 4)
    size: -1 / (1 + average)
    limit: 1
    culprit: "{function}"
    title: "Slow system calls: {call} takes {mean} in {function}"
    evidence:
      - "{count} calls took {time} in {covered}, so {average} goroutines are in one on average"
      - {text: "It is reached from {operation}", when: operation != function}
    advice: >-
      {if(disk, "Check the disk or the pipe that it writes to, and what else uses it. Write and sync in batches.",
      "Find what the call waits for, such as a file lock, a network filesystem or C code. Each one holds a thread.")}
    reproduce: [top, --profile, syscall, --cum, --focus, "{site:regex}"]

  - id: goroutine-churn
    about: Short-lived goroutines are started by the ten thousand each second
    kind: goroutine-churn
    for: trace.spawns
    applies: traced
    when: own and rate >= 20000/s
    severity: info
    warning: rate >= 50000/s * processors
    size: share
    limit: 1
    culprit: "{function}"
    title: "Goroutine churn: {function} starts {rate:number} goroutines a second"
    evidence:
      - "They run {starts}, and are {share} of all that were started in {covered}"
      - {text: "It is reached from {operation}", when: operation != function}
    advice: Starting and scheduling each may cost more than its work. Give each goroutine a batch, or use a few workers.
    reproduce: [peek, "{site:regex}", --profile, spawn]
