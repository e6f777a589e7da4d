# Differences from the run that --baseline names. A rule of the kind "change" only lists a difference, in its own
# section of the report, and does not affect the verdict. The other rules give ordinary findings.
let:
  sure: 4   # standard errors between the two runs, before a difference is believed

anchors:
  # A value that grows at the same rate in both runs ends higher in the longer one. That is not a change.
  - &climbs_in_both >-
    slope_before > 0 and slope_after > 0 and slope_after < 2 * slope_before and slope_before < 2 * slope_after

rules:
  - id: version-change
    about: A version or a setting differs from the baseline's
    kind: change
    for: changes.versions
    applies: baseline.given
    when: before != after
    severity: info
    score: 600
    limit: 10
    title: "{name}: {before} → {after}"

  - id: request-change
    about: A request is slower or faster than in the baseline
    kind: change
    for: changes.requests
    applies: baseline.given and surely(any(requests, known(latency)))
    let:
      # A wait explains the added latency if it gained about as many waiters as there are extra requests in flight. A
      # function does if it gained that many cores.
      waiter: >-
        pick(changes.goroutines, own and change >= 2 * error and change >= 50% * row.more_in_flight
                                 and change <= 2 * row.more_in_flight, function)
      worker: >-
        pick(changes.cpu, change >= sure * error and explained < 80% and change >= 50% * row.more_in_flight
                          and change <= 2 * row.more_in_flight, function)
      waits_longer: change > 0s and known(waiter)
      works_longer: change > 0s and known(worker) and not waits_longer
    when: size >= sure * error and size >= 1ms and factor >= 1.5
    severity: info
    score: 550
    size: if(change > 0s, 1 + more_in_flight / (more_in_flight + 1), 0)
    limit: 5
    title: >-
      Latency of {name}: {before} → {after}{if(waits_longer, ", waiting in ", "")}{if(waits_longer, waiter, "")}{if(works_longer, ", on the CPU in ", "")}{if(works_longer, worker, "")}

  - id: cpu-change
    about: A function uses more or less CPU than in the baseline
    kind: change
    for: changes.cpu
    applies: baseline.given
    let: &cpu_names
      operation: otherwise(pick(cpu.operations, has(row.stack, function) and cores >= 80% * row.after, function), function)
      under: change > 0 and operation != function
    when: size >= sure * error and size >= 0.05 and factor >= 1.5 and explained < 80%
    severity: info
    score: 500
    size: size / (size + 1)
    limit: 6
    culprit: "{function}"
    title: 'CPU of {function}: {before} → {after} cores{if(under, ", under ", "")}{if(under, operation, "")}'

  - id: goroutine-change
    about: A group of goroutines is larger or smaller than in the baseline
    kind: change
    for: changes.goroutines
    applies: baseline.given
    let: {climbs_in_both: *climbs_in_both}
    when: size >= sure * error and size >= 20 and factor >= 1.5 and not climbs_in_both
    severity: info
    score: 400
    size: if(own, 1, 0) + size / (size + 100)
    limit: 10
    culprit: "{function}"
    title: "Goroutines in {function} ({wait}): {before} → {after}"

  - id: heap-change
    about: A function holds more or less memory than in the baseline
    kind: change
    for: changes.heap
    applies: baseline.given
    let: {climbs_in_both: *climbs_in_both}
    when: size >= sure * error and size >= 8MiB and factor >= 1.5 and not climbs_in_both
    severity: info
    score: 300
    size: size / (size + 100MiB)
    limit: 10
    culprit: "{function}"
    title: "Heap of {function}: {before} → {after}"

  - id: log-new
    about: The log has a message that the baseline's doesn't
    kind: change
    for: changes.logs
    applies: baseline.given
    let: &log_names
      grave: level == "error" or level == "warn"
      ours: 'text =~ "pprof|/metrics\b|/v1/agent/(?:monitor|host|self|members)|/v1/sys/(?:monitor|host-info|in-flight-req)"'
    when: before == 0/s and not ours and (level == "fatal" or chance <= if(grave, 2%, 0.01%))
    severity: info
    score: 200
    size: if(level == "fatal" or level == "error", 3, if(grave, 2, 1)) + count / (count + 100)
    limit: 10
    title: 'New in the log, {count} time{if(count == 1, "", "s")}: [{level}] {text}'

  - id: log-change
    about: A message comes far more or less often than in the baseline
    kind: change
    for: changes.logs
    applies: baseline.given
    let: *log_names
    when: before > 0/s and not ours and size >= 2 * sure * error and factor >= 3
    severity: info
    score: 200
    size: size / (size + 10/s)
    limit: 10
    title: "Log lines, {before} → {after}: [{level}] {text}"

  - id: metric-change
    about: A gauge's level or a counter's rate differs from the baseline's
    kind: change
    for: changes.metrics
    applies: baseline.given
    let: &metric_names
      climbs_in_both: *climbs_in_both
      # The profiles measure these better, and the capture itself changes them.
      ignored: >-
        name =~ "^(?:go_|memstats|process_(?:cpu|virtual|network))|runtime[._]|pprof|promhttp|[/._]metrics\b|quantile="
        or name =~ "agent[/._](?:monitor|host|self|members)"
      differs: readings >= 2 and size >= sure * error and factor >= 2 and not climbs_in_both and not ignored
      in_bytes: family =~ "bytes(?:_total|_sum)?$"
    when: differs and not in_bytes and size >= if(family =~ "seconds(?:_total|_sum)?$", 0.1, 1)
    severity: info
    score: 100
    size: &clearest_first size / (size + 100 * error)
    limit: 10
    title: '{name}: {before} → {after}{if(counter, " a second", "")}'

  - id: metric-size-change
    about: The same, for a metric in bytes
    kind: change
    for: changes.metrics
    applies: baseline.given
    let: *metric_names
    when: differs and in_bytes and size >= if(counter, 1MiB, 32MiB)
    severity: info
    score: 100
    size: *clearest_first
    limit: 5
    title: '{name}: {before:bytes} → {after:bytes}{if(counter, " a second", "")}'

  - id: cpu-regression
    about: A function takes a noticeable amount of CPU that it did not take in the baseline
    kind: cpu-hot
    for: changes.cpu
    applies: baseline.given
    let: *cpu_names
    when: own and change >= sure * error and change >= noticeable and factor >= 2 and explained < 80%
    size: change / (change + 1) - 1
    # Findings under one hot operation get the same culprit, so they are merged.
    culprit: "{operation}"
    title: "More CPU than in the baseline: {function}"
    evidence: ["{after} cores, and {before} in the baseline", "The process uses {cpu.cores} cores, and used {baseline.cores}"]
    advice: >-
      If it is asked as often as before, each call has become dearer: look at what changed in its code or its data.
      If not, find who asks more.
    reproduce: [peek, "{function:regex}"]

  - id: goroutine-regression
    about: Many goroutines wait where few did in the baseline
    kind: goroutine-pileup
    for: changes.goroutines
    applies: baseline.given
    let: {climbs_in_both: *climbs_in_both}
    when: own and change >= sure * error and change >= 500 and factor >= 5 and not climbs_in_both
    size: change / (change + 1000) - 1
    culprit: "{function}"
    title: "More goroutines than in the baseline: {function}"
    evidence: ["{after} goroutines ({wait}), and {before} in the baseline"]
    advice: Check whether there are as many more clients. If not, what these wait for has become slower.
    reproduce: [goroutines, --focus, "{function:regex}"]

  - id: dependency-regression
    about: Far more requests wait for a call to another service than in the baseline
    kind: dependency
    for: changes.goroutines
    applies: baseline.given
    when: own and wait == "call to another service" and after >= 8 and factor >= 4 and change >= 2 * error and not surely(cpu.cores > 2 * baseline.cores + 0.05)
    size: change
    culprit: "{function}"
    title: "Slower dependency than in the baseline: {after} wait for a call in {function}"
    evidence: ["{before} did in the baseline", "The process uses {cpu.cores} cores, and used {baseline.cores}, so the load is no higher"]
    advice: Check the service that it calls, and the network to it.
    reproduce: [goroutines, --focus, "{function:regex}"]

  - id: heap-regression
    about: A function holds much memory that it did not hold in the baseline
    kind: heap-large
    for: changes.heap
    applies: baseline.given
    let: {climbs_in_both: *climbs_in_both}
    when: change >= sure * error and change >= 128MiB and change >= 25% * heap.last and factor >= 2 and not climbs_in_both
    size: change / (change + 1GiB) - 1
    culprit: "{function}"
    title: "More memory than in the baseline: {function}"
    evidence: ["{after} in use, and {before} in the baseline", "The heap is {heap.last}, and was {baseline.heap_size}"]
    advice: Check whether the service has as much more data. If not, this is a leak that is too slow to show in one capture.
    reproduce: [peek, "{function:regex}", --profile, heap]
