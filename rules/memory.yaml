rules:
  - id: heap-growth
    about: Memory from one allocation site keeps growing
    kind: heap-growth
    check: heap
    for: heap.growth
    applies: not dotnet
    let:
      floor: 12MiB   # a capture alone warms an idle server's heap by up to 10 MiB
      certain: growth >= 3 * error or rising == 100% and heap.observations >= 5
      # A slice or a map grows in leaps.
      climbing: rising >= 70% or falling == 0 and rising >= 50% and heap.observations >= 5
      # Memory that only moves from one site to another leaves the whole as it was.
      adds_up: heap.growth + 2 * (heap.error - error) >= 50% * growth
      # Once a cache is full, collections become rare, and the profiles show only the filling. The metric goes on.
      levelled: otherwise(heap.unobserved >= 30% and recent(metric("go_heap")) * slope(metric("go_heap")) < 25% * rate, false)
      time_left: headroom / rate
    when: growth >= floor and certain and climbing and recent >= 25% and last >= 90% * most and adds_up and not levelled
    critical: otherwise(time_left <= 10m, false)
    score: 50 + if(own, 5, 0) + 4 * growth / max(growth, heap.growth)
    limit: 8
    explains:
      # What one request stores is often kept again by whatever applies or indexes it in the background.
      - kind: heap-growth
        for: heap.sites
        when: >-
          effect.growth <= growth and (shares_stack or otherwise(operation == effect.operation, false)
          or owner == effect.owner or effect.growth <= growth / 3 or not effect.own or not effect.request
          or not request and not any(heap.growth, request and growth > effect.growth))
      - {rule: heap-creep}
      - {rule: rss-growth}
      - {kind: heap-large, when: shares_stack}
      - {kind: gc-pressure, when: shares_stack}
      - {kind: cpu-hot, for: cpu.operations, when: shares_stack and growth >= 32MiB and effect.share < 70%}
    culprit: "{function}"
    title: "Heap growth: {function} keeps {rate}"
    evidence:
      - "In use: {sizes}, of {heap.last} in all"
      - {text: "It is allocated in {site}", when: site != function}
      - {text: "It is reached from {operation}", when: operation != function}
      - {text: "The heap profiles were stale, so {heap.estimates} of these are estimates from the heap's totals", when: heap.estimates > 0}
      - "At this rate, the {headroom} that is left lasts {time_left:duration}"
      - {text: "The stacks were cut short, so what leads there is not certain", when: cut}
    advice: >-
      If this is data that clients store, find who writes so much, and expire it or add memory. Otherwise find the
      collection that keeps it, and bound that.
    trend: sizes
    reproduce: &site [peek, "{function:regex}", --profile, heap]

  - id: heap-at-trigger
    about: One allocation site took the memory around the trigger of a watch on memory, however briefly
    kind: heap-growth
    check: heap
    for: heap.sites
    applies: otherwise(trigger =~ "rss|memory|heap", false)
    when: most - first >= 12MiB and most - first >= 20% * first and most - first >= 30% * (heap.most - heap.first)
    score: 49 + most / heap.most
    limit: 2
    explains: [{rule: heap-creep}, {rule: rss-growth}, {kind: heap-large, when: shares_stack}, {kind: gc-pressure, when: shares_stack}]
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
    for: heap.growth
    applies: not dotnet
    when: >-
      heap.growth >= max(48MiB, 4 * heap.error) and heap.rising == 100% and heap.recent >= 40%
      and heap.observations >= 4 and growth >= 10% * heap.growth
    score: 45 + growth / heap.growth
    limit: 1
    explains: [{rule: rss-growth}]
    culprit: "{function}"
    title: "Heap growth: {heap.rate}, most of it from {function}"
    evidence:
      - "In use: {heap.sizes}"
      - "{growth} of the {heap.growth} gained is from there"
      - {text: "It is reached from {operation}", when: operation != function}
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
    warning: otherwise(last >= 4 * headroom, false)
    score: share
    culprit: "{function}"
    title: "{function} holds {last}, {share} of the heap"
    evidence:
      - {text: "It is allocated in {site}", when: site != function}
      - {text: "It is reached from {operation}", when: operation != function}
      - {text: "It is not growing: {sizes}", when: growth < 3 * error}
      - "{headroom} is left before the limit"
    advice: If this is a cache or stored data, check that its bound fits the memory that the service has.
    reproduce: *site

  - id: heap-largest
    about: The largest allocation site, where there is no trend to judge it by
    kind: heap-large
    check: heap
    for: heap.sites
    applies: not dotnet
    when: heap.observations < 3 and heap.last >= 64MiB and share >= 5%
    severity: info
    score: share
    limit: 1
    culprit: "{site}"
    title: "The heap is {heap.last}; the largest part, {last}, is from {site}"
    evidence: ["{share} of the heap. Whether it grows takes three snapshots to say"]
    advice: Collect for two minutes with cprof-debug to see whether it grows.
    reproduce: [top, --profile, heap]

  - id: rss-growth
    about: Resident memory grows, and the Go heap doesn't explain it
    kind: memory-growth
    check: resident memory
    applies: not native
    let:
      split: known(metric("rss_anonymous"))
      gained: 0B + otherwise(growth(metric("rss_anonymous")), growth(metric("rss")))
      # Go takes about twice what is in use from the system.
      by_go: 0B + max(0, otherwise(growth(metric("go_memory")), 2 * otherwise(heap.growth, heap.last)))
      by_capture: 0B + otherwise(last(metric("own_allocated")), 0)
      unexplained: gained - by_go - by_capture
    when: >-
      gained >= 64MiB and unexplained >= max(64MiB, 60% * gained) and rising(metric("rss")) >= 75% and recent(metric("rss")) >= 25%
    # Without the split it may be a mapped file being read, which the kernel takes back when it needs to.
    severity: info
    warning: split
    score: 30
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
