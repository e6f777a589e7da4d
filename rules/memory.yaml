let:
  # Once a cache is full, collections become rare, and the profiles show only the time when it filled. The metric covers
  # the whole capture.
  heap_levelled: surely(heap.unobserved >= 30% and recent(metric("go_heap")) * slope(metric("go_heap")) < 25% * heap.rate)
  # A traced process's profiles start empty, so a full cache seems to grow while it only replaces its entries.
  only_turnover: >-
    surely(native and slope(metric("rss_anonymous")) < 10% * heap.rate and slope(metric("virtual_memory")) < 10% * heap.rate)
  growing_gauge: >-
    pick(gauges.growing, name =~ "(?i)queue|pending|backlog|entries|items|sessions|subscriptions|connections|series"
    and name !~ "^(go_|process_|memstats)" and growth >= 100, name)

rules:
  - id: heap-growth
    about: Memory from one allocation site keeps growing
    kind: heap-growth
    check: heap
    for: heap.growth
    applies: not dotnet
    let:
      floor: 12MiB   # a capture alone warms an idle server's heap by up to 10 MiB
      # A smaller leak counts if it rises at every step, has not slowed down, and is most of what the heap gains.
      small_and_steady: growth >= floor / 2 and rising == 100% and recent >= 60% and heap.observations >= 5 and growth >= 50% * heap.growth
      certain: growth >= 3 * error or rising == 100% and heap.observations >= 5
      # Memory that only moves from one site to another leaves the total unchanged.
      adds_up: heap.growth + 2 * (heap.error - error) >= 50% * growth
      time_left: headroom / rate
      # What a library allocates is retained by whatever the application builds from it, which grows too.
      keeper: pick(heap.growth, own and growing and growth >= 2MiB, function)
    when: growing and (growth >= floor or small_and_steady) and certain and last >= 90% * most and (rising >= 70% or heap.observations >= 5) and adds_up and not heap_levelled and not only_turnover
    critical: surely(time_left <= 10m)
    size: growth / 1B * if(own, 2, 1)
    limit: 8
    culprit: [{text: "{keeper}", when: not own}, "{function}"]
    title: [{text: "Heap growth: {rate} is kept, most likely by {keeper}", when: not own}, "Heap growth: {function} keeps {rate}"]
    evidence:
      - "In use: {sizes}, of {heap.last} in all"
      - {text: "It is allocated in {site}", when: site != function or not own and known(keeper)}
      - {text: "What {keeper} allocates grows with it", when: not own}
      - {text: "It is reached from {operation}", when: operation != function}
      - {text: "The heap profiles were stale, so {heap.estimates} of these are estimates from the heap's totals", when: heap.estimates > 0}
      - "{runner_up} is about as likely to be the cause"
      - &gauge_line {text: "A gauge grows with it: {growing_gauge}", file: "{pick(gauges.growing, true, file)}"}
      - "At this rate, the {headroom} that is left lasts {time_left:duration}"
      - {text: "The stacks were truncated, so what leads there is not certain", when: cut}
    advice:
      - when: stack =~ "(?i)queue|outbound|pending|backlog|sink" or surely(growing_gauge =~ "(?i)queue|pending|backlog")
        text: This looks like a queue. Find the consumer that is slow or gone, and bound the queue.
      - >-
        If this is data that clients store, find who writes so much, and expire it or add memory. Otherwise find the map, list
        or cache that keeps it, and bound that.
    trend: sizes
    reproduce: &site [peek, "{function:regex}", --profile, heap]

  - id: heap-at-trigger
    about: One allocation site took the memory around the trigger of a watch on memory, however briefly
    kind: heap-growth
    check: heap
    for: heap.sites
    applies: surely(trigger =~ "rss|memory|heap")
    when: most - first >= 12MiB and most - first >= 20% * first and most - first >= 30% * (heap.most - heap.first)
    size: (most - first) / 1B
    limit: 2
    culprit: "{function}"
    title: "Memory spike at the trigger: {function} went from {first} to {most}"
    evidence:
      - "In use: {sizes}, of at most {heap.most} in all"
      - {text: "It is allocated in {site}", when: site != function}
      - {text: "It is reached from {operation}", when: operation != function}
    advice: Find the request or job that asked for so much at that time, and bound what one may take.
    trend: sizes
    reproduce: *site

  - id: heap-creep
    about: The heap keeps growing, spread over many allocation sites
    kind: heap-growth
    check: heap
    for: heap.total
    applies: not dotnet
    let:
      # Growth that is mostly under one function is not warm-up, so the threshold is lower.
      floor: if(surely(coverage >= 60%), 20MiB, 48MiB)
    when: growing and rising == 100% and heap.observations >= 4 and growth >= max(floor, 4 * error) and not heap_levelled and not only_turnover
    limit: 1
    culprit: "{function}"
    title: "Heap growth: {rate}, most of it from {function}"
    evidence:
      - "In use: {sizes}"
      - "{coverage} of the {growth} gained is under that function"
      - {text: "It is reached from {operation}", when: operation != function}
      - *gauge_line
    advice: Growth at many sites is usually stored data or queued work. Find who sends it.
    trend: heap.sizes
    reproduce: *site

  - id: heap-large
    about: One site holds most of a large heap
    kind: heap-large
    check: heap
    for: heap.sites
    applies: not dotnet
    when: share >= 50% and last >= 256MiB
    severity: info
    warning: surely(last >= 4 * headroom)
    size: share
    culprit: "{function}"
    title: "{function} holds {last}, {share} of the heap"
    evidence:
      - {text: "It is allocated in {site}", when: site != function}
      - {text: "It is reached from {operation}", when: operation != function}
      - {text: "It is not growing: {sizes}", when: growth < 3 * error}
      - "{headroom} is left before the limit"
      - &stale_line
        text: 'The profile is as of an earlier collection. The heap, with its garbage, is now {last(metric("go_heap")):bytes}'
        when: last(metric("go_heap")) >= 2.2 * heap.last
    advice: If this is a cache or stored data, check that its bound fits the memory that the service has.
    reproduce: *site

  - id: heap-largest
    about: The largest allocation site, where there is no trend to judge it by
    kind: heap-large
    resource: lead
    check: heap
    for: heap.sites
    applies: not dotnet
    let:
      # If no single site has most of the heap, a function above several sites may.
      holder: pick(heap.total, surely(coverage >= 50% and coverage > 1.5 * row.share), function)
    when: heap.observations < 3 and heap.last >= if(known(cpu.cores), 32MiB, 4MiB) and share >= 5%
    severity: info
    size: if(heap.last >= 32MiB, 5, 0.5) * share
    limit: 1
    culprit: ["{holder}", "{site}"]
    title: "The heap is {heap.last}; the largest part, {last}, is from {site}"
    evidence:
      - "{share} of the heap. Whether it grows takes three snapshots to say"
      - "{pick(heap.total, true, coverage)} of the heap is under {holder}"
      - {text: "It is reached from {function}", when: function != site}
      - *stale_line
    advice: Collect for two minutes with cprof-debug to see whether it grows.
    reproduce: [top, --profile, heap]

  - id: allocation-largest
    about: The site that has allocated most, where there is no CPU profile to say what that costs
    kind: gc-pressure
    resource: lead
    check: heap
    for: allocations.sites
    applies: not dotnet and not known(cpu.cores)
    when: share >= 10% and amount >= 64MiB and not surely(amount < 10 * heap.last)
    severity: info
    size: share / 5
    limit: 1
    culprit: "{function}"
    title: "{share} of all that was allocated is from {function}"
    evidence: ["{amount}, most of it already freed", {text: "It is reached from {operation}", when: operation != function}]
    advice: Whether that is much depends on the garbage collector's share of the CPU. Collect for two minutes with cprof-debug.
    reproduce: [top, --sample-index, alloc_space, --cum]

  - id: heap-delta
    about: The site that gained most in a delta heap profile
    kind: heap-large
    resource: lead
    check: heap
    for: heap.deltas
    applies: known(count(heap.deltas, true))
    when: amount >= 1MiB and share >= 5%
    severity: info
    size: 5 * share
    limit: 1
    culprit: "{function}"
    title: "{function} gained {amount} in {covered}"
    evidence: ["{share} of what all sites gained. One interval can't tell a leak from garbage"]
    advice: Collect for two minutes with cprof-debug to see whether it keeps growing.
    reproduce: [top, --profile, heap]

  - id: rss-growth
    about: Resident memory grows, and the Go heap doesn't explain it
    kind: memory-growth
    check: resident memory
    applies: not native
    let:
      split: known(metric("rss_anonymous"))
      gained: 0B + otherwise(growth(metric("rss_anonymous")), growth(metric("rss")))
      heap_gain: otherwise(heap.growth, heap.last)
      # Go takes about twice what is in use from the system.
      by_go: 0B + max(0, otherwise(growth(metric("go_memory")), 2 * heap_gain))
      by_capture: 0B + otherwise(last(metric("own_allocated")), 0)
      unexplained: gained - by_go - by_capture
    when: >-
      gained >= 64MiB and unexplained >= max(64MiB, 60% * gained) and growing(metric("rss"))
    # Without the split into anonymous and file pages, the growth may be a mapped file being read, which the kernel can
    # reclaim.
    severity: info
    # Up to what Go has reserved, it may also be Go's own pages being touched for the first time.
    warning: split and not surely(last(metric("rss_anonymous")) <= record("memstats", "held_bytes"))
    title: "Resident memory grew by {gained}, of which Go's heap doesn't explain {unexplained}"
    evidence:
      - 'RSS: {values(metric("rss")):sizes}'
      - {text: 'Anonymous memory: {values(metric("rss_anonymous")):sizes}', when: split}
      - {text: "The bundle has only RSS, so this may be mapped files, which are no leak", when: not split}
      - "Go's heap: {heap.sizes}"
    advice: Look at what allocates outside Go's heap, such as cgo libraries and mmap. No Go allocation site is to blame.
    trend: values(metric("rss"))
    reproduce: [metrics, "resident|sys_bytes"]

  - id: mapped-files
    about: Resident memory grows, but only by files that are mapped in
    kind: mapped-files
    check: resident memory
    applies: known(metric("rss_anonymous"))
    let:
      from_files: 0B + growth(metric("rss")) - growth(metric("rss_anonymous"))
    when: from_files >= 256MiB and from_files >= 80% * growth(metric("rss"))
    severity: info
    title: "Resident memory grew by {from_files} of file-backed pages, which is no leak"
    evidence:
      - 'RSS: {values(metric("rss")):sizes}'
      - 'Anonymous memory: {values(metric("rss_anonymous")):sizes}'
    advice: The kernel takes these pages back when it needs them. Alert on anonymous memory instead of RSS.
    trend: values(metric("rss"))
