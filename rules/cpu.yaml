let:
  gc_cores: cpu.gc_share * cpu.cores
  # Go collects even an idle heap every two minutes, which for a large one is most of a quiet process's CPU.
  gc_is_periodic: surely(rate(metric("go_collections")) < 0.03/s or heap.allocation_rate < 256KiB/s)
  gc_is_busy: cpu.gc_share >= 30% and gc_cores >= 75% * noticeable and not gc_is_periodic
  # At the default GOGC, a core of collecting keeps up with several hundred MiB a second.
  gc_at_limit: >-
    surely(heap.last >= 80% * (0B + last(metric("go_memory_limit"))))
    or surely(heap.last >= 32MiB and heap.allocation_rate <= 50MiB/s * gc_cores)

rules:
  - id: hot-handler
    about: One kind of request takes most of the CPU
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let: &hot_names
      hot_share: 40%     # of the CPU that is not the collector's, where it uses a noticeable part of the machine
      large_share: 33%   # where it uses most of a core or more
      # Reading requests and writing replies is the normal cost of serving.
      hot: >-
        useful_share - useful_share * network_part >= hot_share and cores >= noticeable
        or share - share * network_part >= large_share and cores >= max(0.8, 4 * noticeable)
      spinning: surely(work =~ "^(polling|yielding)$" and work_part >= 60%)
    when: request and hot
    critical: &hurting share >= 40% and cores >= min(max(1, 25% * capacity), 80% * capacity)
    size: share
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
      - &runner_up_line "{runner_up} is about as fair a name for it"
      - &label_line {text: "{label_part} of it has the label {label}", when: not native and label_part >= 50%}
      - {text: "Busiest request: {busiest_request}", file: "{request_file}"}
      - &cut_line {text: "{cut_part} of its stacks were truncated, and were joined to their likeliest callers", when: cut_part >= 2%}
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
    when: not request and not spinning and hot
    critical: *hurting
    size: share
    culprit: "{function}"
    title: '{if(known(root) and not native, "Hot background work", "Hot function")}: {function}'
    evidence:
      - *share_line
      - *some_windows
      - {text: "It runs in goroutines that start in {root}, outside any request", when: root != function and not native}
      - {text: "It is called from {join(callers)}", when: native}
      - text: "The views show {sum(cpu.functions, function == row.function, share)} for it. The rest is in stacks that lost this frame"
        when: native and sum(cpu.functions, function == row.function, share) < 90% * share
      - *inner_line
      - *work_line
      - *runner_up_line
      - *label_line
      - *cut_line
    advice:
      - {text: "Check for a busy loop, a scan that an index would avoid, or a result that could be cached.", when: native}
      - Check how often this runs and how much it covers each time. Run it less often, or make it work on changes only.
    reproduce: *peek

  - id: busy-spin
    about: A loop polls without ever sleeping
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    let: *hot_names
    when: not request and spinning and hot
    critical: *hurting
    size: share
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
    size: yielding / cpu.cores
    culprit: "{function}"
    title: "Busy spin: {function} yields in a loop"
    evidence:
      - {text: "{yielding} of {cpu.cores} cores go to the scheduler, under runtime.Gosched", file: "{cpu.file}"}
      - "Goroutines that are yielding there: {last}"
    advice: Make the loop block on a channel or a condition, instead of polling.
    reproduce: [goroutines, --focus, "{function:regex}"]

  - id: cpu-spike
    about: One function takes the CPU for a part of the capture
    kind: cpu-hot
    check: CPU
    for: cpu.operations
    applies: otherwise(cpu.windows >= 3, true)
    when: peak_share >= 50% and peak_cores >= max(0.4, 2 * noticeable) and peak_cores >= 4 * median_cores
    size: share / 2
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
      # If the watch must have triggered on high CPU, that reading sets the scale. The floor is 0.05 cores, which is ten
      # samples in the first profile. For any other trigger, the function must be large in absolute terms.
      by_cpu: trigger =~ "(^|[ (])cpu *>" and trigger !~ "(^|[ ()])(or|not)[ (]"
      large_cores: max(0.4, 2 * noticeable)
      least_cores: if(by_cpu, otherwise(max(0.05, 15% * record("trigger", "cores")), large_cores), large_cores)
    applies: known(trigger)
    when: first_cores >= least_cores and first_share >= 15% and surely(first_cores >= 3 * later_cores)
    size: 1 + first_share
    limit: 2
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
    when: name !~ "^(system calls|yielding|polling|sending on sockets|connecting)$" and outside_share >= 40% and outside_cores >= noticeable
    size: outside_share
    culprit: "{function}"
    title: "CPU goes to {name}, outside any handler"
    evidence: ["{outside_share} of CPU ({outside_cores} cores), most of it under {function}"]
    advice:
      - text: Look for clients that open a new connection for every request, and make them keep connections alive.
        when: name == "TLS"
      - No application function is on these stacks. See which library goroutine or thread does it, and what feeds that.
    reproduce: *peek

  - id: wasteful-work
    about: Much of the CPU goes to work that a service should rarely do
    kind: cpu-hot
    check: CPU
    for: cpu.work
    let: {min_share: 25%}
    when: >-
      name =~ "regular expressions|^(TLS|password hashing|reflection|stack traces|logging|throwing exceptions)$"
      and share >= min_share and cores >= 60% * noticeable
    # Prefer a function inside a handler to the handler itself, if it has most of the handler's time.
    size: if(own and not any(cpu.operations, function == row.caller), share / 50%, share - 1%)
    culprit: "{caller}"
    title: "{share} of CPU goes to {name}, in {caller}"
    evidence:
      - "{cores} cores, under {function}"
      - {text: "{coverage} of that is under {caller}", when: coverage < 90%}
      - {text: "It is reached from {operation}", when: operation != caller}
      - {text: "Busiest request: {busiest_request}", file: "{request_file}", when: request}
    advice:
      - {text: "Compile each expression once, and keep it.", when: name == "compiling regular expressions"}
      - {text: "Check the patterns that it tries for each call. Make them fewer or anchored, or test a prefix first.", when: name == "regular expressions"}
      - {text: "Connections are opened for single requests. Keep them alive, or resume sessions.", when: name == "TLS"}
      - {text: "A password is hashed for each request. Cache the result, or have clients use a token.", when: name == "password hashing"}
      - {text: "Lower the log level, or sample the lines.", when: name == "logging"}
      - Take it off the common path, or keep its result.
    reproduce: [peek, "{caller:regex}"]

  - id: retry-storm
    about: Much of the CPU goes to opening connections, as when failing calls are retried without a pause
    kind: cpu-hot
    check: CPU
    for: cpu.work
    let: {calling: 'sum(cpu.work, name == "calls to another service", share)'}
    when: name == "connecting" and share >= 15% and share + calling >= 20% and cores >= 40% * noticeable
    size: share + calling
    # An HTTP client dials in a goroutine of its own.
    culprit:
      - {text: "{caller}", when: own}
      - '{pick(cpu.work, name == "calls to another service" and own, caller)}'
      - "{function}"
    title: "{share} of CPU goes to opening connections"
    evidence:
      - "{cores} cores, under {function}"
      - {text: "It is called from {caller}", when: own}
      - 'Most calls to other services are made by {pick(cpu.work, name == "calls to another service" and own, caller)}'
      - {text: 'The commonest error: {pick(logs.templates, level == "error" or level == "warn", example)}', file: "{pick(logs.templates, true, file)}"}
    advice: If the calls fail, add a backoff and a limit to the retries. If they succeed, keep the connections alive.
    reproduce: *peek

  - id: pinned-goroutine
    about: One goroutine uses a whole core, so all that it serves waits for it
    kind: cpu-hot
    check: CPU
    for: cpu.roots
    applies: not native
    when: cores >= 0.75 and surely(threads == 1) and known(function)
    size: share - 2%
    culprit: "{function}"
    title: "One goroutine is pinned at a core, in {function}"
    evidence: ["{cores} cores, {share} of CPU, are under {root}, where only one goroutine starts"]
    advice: It can't use more than a core, whatever the machine has. Make its work cheaper, or split it among several.
    reproduce: [peek, "{root:regex}"]

  - id: heap-at-limit
    about: The live heap is at the memory limit, so the garbage collector never rests
    kind: gc-pressure
    check: CPU
    for: heap.total
    applies: not native
    when: gc_is_busy and gc_at_limit
    critical: &gc_hurting cpu.gc_share >= 50% and gc_cores >= max(1, 25% * capacity)
    size: 2
    culprit: "{function}"
    title: "The garbage collector never rests: the live heap of {last} is likely at GOMEMLIMIT"
    evidence:
      - &gc_line {text: "The garbage collector takes {cpu.gc_share} of CPU ({gc_cores} cores)", file: "{cpu.file}"}
      - "Only {heap.allocation_rate} is allocated, which would need far less"
      - 'GOMEMLIMIT is {last(metric("go_memory_limit")):bytes}'
      - "{coverage} of the live heap is from {function}"
    advice: Raise GOMEMLIMIT well above the live heap, or keep less. A very low GOGC, or calls of runtime.GC, look the same.
    reproduce: [top, --profile, heap, --cum]

  - id: gc-pressure
    about: Allocation keeps the garbage collector running
    kind: gc-pressure
    check: CPU
    for: allocations.sites
    applies: not native
    when: gc_is_busy and not gc_at_limit and share >= 20% and known(rate)
    critical: *gc_hurting
    size: 1 + share
    limit: 1
    culprit: "{function}"
    title: "GC pressure: {function} allocates {rate}"
    evidence:
      - *gc_line
      - "{share} of the {heap.allocation_rate} allocated comes from there; {heap.last} is in use"
      - {text: "It is reached from {operation}", when: operation != function}
      - 'There are {rate(metric("go_collections")):number/s} collections'
      - text: "In the trace, {pick(trace.totals, true, assisting)} goroutines are held up in GC assists on average"
        file: "{pick(trace.totals, true, file)}"
        when: any(trace.totals, assisting >= 0.1)
    advice: >-
      Reuse buffers or build the result in one piece there. Until then, a higher GOGC or GOMEMLIMIT trades memory
      for CPU.
    reproduce: [top, --profile, heap, --sample-index, alloc_space, --cum, --focus, "{function:regex}"]

  - id: gc-busy
    about: The garbage collector takes most of the CPU
    kind: gc-pressure
    check: CPU
    for: cpu
    when: gc_is_busy and gc_share >= 50%
    critical: *gc_hurting
    title: "GC pressure: the garbage collector takes {gc_share} of CPU"
    evidence: ["{gc_cores} cores", {text: "Its busiest allocator is {pick(allocations.sites, true, function)}", file: "{heap.file}"}]
    advice:
      - {text: "The heap is nearly full, or far too much is allocated. Check its use against -Xmx, and take a class histogram.", when: java}
      - Check the live heap against the memory limit, and then what allocates most.
    reproduce: [top, --cum]

  - id: unnamed-code
    about: Much of the CPU is in Python, JavaScript or Java code whose functions have no names
    kind: profile-incomplete
    resource: lead
    check: CPU
    for: cpu
    let:
      runtime: if(capture.interpreter =~ "Py", "Python", if(capture.interpreter =~ "^Java", "Java", "Node"))
    when: known(capture.interpreter) and mostly_unnamed
    severity: info
    size: 10
    title: "{capture.unnamed_share} of CPU is in {runtime} code that has no names"
    evidence: ["The process uses {cores} cores, and no perf map says in which functions"]
    advice:
      - text: >-
          Start Python 3.12 or later with `-X perf` or PYTHONPERFSUPPORT=1, and collect again. Without a restart, triage
          the file from `py-spy record --pid PID --format speedscope -o cpu.json`.
        when: runtime == "Python"
      - text: >-
          Start node with `--perf-basic-prof --interpreted-frames-native-stack`, and collect again. Or triage the file
          from `node --cpu-prof`.
        when: runtime == "Node"
      - Collect with `cprof-debug --pid PID`, from JDK 17 or later and with its attach mechanism on.
    reproduce: [top, --cum]

  - id: cpu-largest
    about: The largest user of CPU, in a lone profile or one that doesn't say how long it ran
    kind: cpu-hot
    resource: lead
    check: CPU
    for: cpu.operations
    when: not known(cores) and share >= 25% or not has_trend and share - share * network_part >= 40% and time >= 1s
    severity: info
    size: 5 * share
    limit: 1
    culprit: "{function}"
    title: "{share} of the samples are under {function}"
    evidence:
      - *inner_line
      - *work_line
      - "That is only {cores} cores"
      - {text: "The profile has no duration, so whether that is much CPU is unknown", when: not known(cores)}
    advice:
      - {text: "If requests are slow, or the process has a CPU limit, start there.", when: known(cores)}
      - Check how busy the process was while it was profiled.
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
