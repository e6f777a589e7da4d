rules:
  - id: hot-handler
    about: One kind of request takes most of the CPU
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let: &hot_names
      hot_share: 40%     # of the CPU that is not the collector's, where it uses a noticeable part of the machine
      large_share: 25%   # where it uses most of a core or more
      hot: useful_share >= hot_share and cores >= noticeable or share >= large_share and cores >= max(0.8, 4 * noticeable)
      spinning: otherwise(work =~ "^(polling|yielding)$" and work_part >= 60%, false)
      sending: otherwise(work == "sending on sockets" and work_part >= 60%, false)  # which is what serving costs
    when: request and hot
    critical: &hurting share >= 40% and cores >= min(max(1, 25% * capacity), 80% * capacity)
    score: 50 + 20 * share
    explains: &hot_explains
      - {kind: gc-pressure, when: shares_stack or share >= 50%}
      - {kind: heap-large, when: shares_stack}
      - {kind: scheduler-delay}
      - {kind: goroutine-churn, when: shares_stack}
      - {rule: lock-contention, when: shares_stack}
      # Requests queue in front of the work, or are caught in the middle of it.
      - kind: goroutine-pileup
        for: goroutines.groups
        when: >-
          shares_stack and (effect.request or effect.wait == "running")
          or not effect.own and effect.wait == "network read"
          or otherwise(effect.holder_operation == function or effect.holder == function or effect.holder == inner, false)
    culprit: "{function}"
    title: "Hot handler: {function}"
    evidence:
      - &share_line >-
        {share} of CPU ({time} of {cpu.time}, {cores} cores){if(cpu.windows > 1 and hot_windows == cpu.windows, ", in every interval", "")}
      - &some_windows
        text: "In {hot_windows} of {cpu.windows} intervals; most from {peak_time} UTC, with {peak_cores} cores"
        when: hot_windows < cpu.windows
      - &inner_line "Most of it is in {inner} ({inner_share} of CPU)"
      - &work_line {text: "{work_part} of its time goes to {work}", when: work_part >= 30%}
      - "It is not a handler itself, and runs most often beside {beside}"
      - {text: "Busiest request: {busiest_request}", file: "{request_file}"}
      - &cut_line {text: "{cut_part} of its stacks were cut short, and were joined to their likeliest callers", when: cut_part >= 2%}
    advice: >-
      Find who sends this request so often, and slow that client or cache the answer. If the rate is as usual, the
      work has grown: check the data's size, and the release notes for a fix.
    reproduce: &peek [peek, "{function:regex}"]

  - id: hot-loop
    about: One background job takes most of the CPU
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let: *hot_names
    when: not request and not spinning and hot and not sending
    critical: *hurting
    score: 50 + 20 * share
    explains: *hot_explains
    culprit: "{function}"
    title: '{if(known(root) and not native, "Hot background work", "Hot function")}: {function}'
    evidence:
      - *share_line
      - *some_windows
      - {text: "It runs in goroutines that start in {root}, outside any request", when: root != function and not native}
      - {text: "It is called from {callers}", when: native}
      - *inner_line
      - *work_line
      - *cut_line
    advice: >-
      {if(native, "See whether it waits in a loop, or does again what it could keep from the last call.",
      "Check how often this job runs and how much it covers each time. Lengthen its interval, or make it work on changes only.")}
    reproduce: *peek

  - id: busy-spin
    about: A loop polls without ever sleeping
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let: *hot_names
    when: not request and spinning and hot
    critical: *hurting
    score: 50 + 20 * share
    explains: *hot_explains
    culprit: "{function}"
    title: "Busy spin: {function} polls without waiting"
    evidence:
      - *share_line
      - *some_windows
      - "{work_part} of its time goes to {work}, and not to work"
    advice: >-
      {if(native, "Wait on a condition variable or a descriptor instead.",
      "Look for a select with a default case, or a closed channel or a cancelled context that the loop keeps reading. Make the loop block, or end.")}
    reproduce: *peek

  - id: yield-spin
    about: A loop calls runtime.Gosched instead of waiting, whose cost a CPU profile gives to the scheduler alone
    kind: cpu-hot
    check: CPU
    for: goroutines.groups
    applies: not native
    let:
      yielding: sum(cpu.work, name == "yielding", cores)
    when: wait == "yield" and median >= 1 and yielding >= max(noticeable, 25% * cpu.cores)
    score: 60
    culprit: "{function}"
    title: "Busy spin: {function} yields in a loop"
    evidence:
      - {text: "{yielding} of {cpu.cores} cores go to the scheduler, under runtime.Gosched", file: "{cpu.file}"}
      - "{last} goroutines are yielding there"
    advice: Make the loop block on a channel or a condition, instead of polling.
    reproduce: [goroutines, --focus, "{function:regex}"]

  - id: cpu-spike
    about: One function takes the CPU for a part of the capture
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    applies: otherwise(cpu.windows >= 3, true)
    when: peak_share >= 50% and peak_cores >= max(0.4, 2 * noticeable) and peak_cores >= 4 * median_cores
    score: 45 + 10 * peak_share
    explains: *hot_explains
    culprit: "{function}"
    title: "CPU spike from {peak_time} UTC: {function}"
    evidence:
      - "{peak_cores} cores, {peak_share} of CPU, in that interval; {median_cores} cores in the median one"
      - *inner_line
      - *work_line
    advice: Find what ran at that time, in the log or among scheduled jobs and clients.
    trend: window_cores
    reproduce: [peek, "{function:regex}", --snapshot, "{peak_time}"]

  - id: cpu-at-trigger
    about: One function took the CPU when a watch's condition was met
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let:
      # Where a high CPU must be what met the condition, that reading is the scale, down to the ten samples that 0.05
      # cores leave in the first profile. Otherwise the function has to be large by itself.
      by_cpu: trigger =~ "(^|[ (])cpu *>" and trigger !~ "(^|[ ()])(or|not)[ (]"
      large_cores: max(0.4, 2 * noticeable)
      least_cores: if(by_cpu, otherwise(max(0.05, 15% * record("trigger", "cores")), large_cores), large_cores)
    applies: known(trigger)
    when: first_cores >= least_cores and first_share >= 15% and otherwise(first_cores >= 3 * later_cores, false)
    score: 70 + 10 * first_share
    limit: 2
    explains: *hot_explains
    culprit: "{function}"
    title: "CPU spike at the trigger: {function}"
    evidence:
      - "{first_cores} cores, {first_share} of CPU, right after '{trigger}' was met; {later_cores} cores later on"
      - {text: "Most of it is in {inner}", when: known(inner)}
      - *work_line
    advice: Find what ran at that time, in the log or among scheduled jobs and clients.
    trend: window_cores
    reproduce: [peek, "{function:regex}", --snapshot, "{peak_time}"]

  - id: hot-library
    about: Most of the CPU goes to work that no handler asked for, such as TLS handshakes
    kind: cpu-hot
    check: CPU
    for: cpu.work
    when: name !~ "^(system calls|yielding|polling|sending on sockets)$" and outside_share >= 40% and outside_cores >= noticeable
    score: 50 + 20 * outside_share
    culprit: "{function}"
    title: "CPU goes to {name}, outside any handler"
    evidence: ["{outside_share} of CPU ({outside_cores} cores), most of it under {function}"]
    advice: >-
      This is the cost of connections, not of requests. Look for clients that open a new one for every request, and
      make them keep connections alive.
    reproduce: *peek

  - id: gc-pressure
    about: Allocation keeps the garbage collector running
    kind: gc-pressure
    check: CPU
    for: heap.sites
    applies: not native
    let:
      gc_cores: cpu.gc_share * cpu.cores
    when: cpu.gc_share >= 30% and gc_cores >= 75% * noticeable and allocation_share >= 20%
    critical: cpu.gc_share >= 50% and gc_cores >= max(1, 25% * capacity)
    score: 30 + 60 * cpu.gc_share + allocation_share
    limit: 1
    explains: [{kind: cpu-hot, when: shares_stack and cpu.gc_share >= 50%}, {rule: assist-pressure}, {kind: scheduler-delay}]
    culprit: "{function}"
    title: "GC pressure: {function} allocates {allocation_rate}"
    evidence:
      - {text: "The garbage collector takes {cpu.gc_share} of CPU ({gc_cores} cores)", file: "{cpu.file}"}
      - "{allocation_share} of the {heap.allocation_rate} allocated comes from there; {heap.last} is in use"
      - {text: "It is reached from {operation}", when: operation != function}
      - 'There are {rate(metric("go_collections")):number/s} collections'
      - text: "In the trace, {pick(trace.totals, true, assisting)} goroutines are held up in GC assists on average"
        file: "{pick(trace.totals, true, file)}"
        when: any(trace.totals, assisting >= 0.1)
    advice: >-
      Reuse buffers or build the result in one piece there. Until then, a higher GOGC or GOMEMLIMIT trades memory
      for CPU.
    reproduce: [top, --profile, heap, --sample-index, alloc_space, --cum, --focus, "{function:regex}"]

  - id: cpu-largest
    about: The largest user of CPU, in a profile that doesn't say how long it ran
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    when: not known(cores) and share >= 25%
    severity: info
    score: share
    limit: 1
    culprit: "{function}"
    title: "{share} of the samples are under {function}"
    evidence: [*inner_line, *work_line, "The profile has no duration, so whether that is much CPU is unknown"]
    advice: Check how busy the process was while it was profiled.
    reproduce: *peek

  - id: cpu-undercounted
    about: The CPU profile saw much less than the process used
    kind: profile-incomplete
    check: CPU
    for: cpu
    applies: known(cpu.counter_cores)
    when: counter_cores >= 1.5 * profile_cores and counter_cores - profile_cores >= 1
    severity: info
    title: "The CPU profile covers only part of the CPU: {profile_cores} of {counter_cores} cores"
    evidence:
      - "Cores in this report come from the process's own counter"
      - "Parallel work is undercounted: before Go 1.18, a profile could not see more than about 2.5 cores"
    advice: Take shares as a lower bound for whatever runs on many cores at once.
    reproduce: [top, --cum]
