# Rules that need .NET's events and counters. Hot methods, deadlocks and lock contention are found by the rules for all
# runtimes. docs/runtimes.md describes the evidence.
let:
  live_heap: metric("live_heap")
  # The heap's size at the start, including garbage, is an upper bound on what was live then.
  live_heap_gain: 0B + last(live_heap) - min(first(live_heap), otherwise(first(metric("managed_heap")), first(live_heap)))
  live_heap_grows: >-
    live_heap_gain >= max(32MiB, 10% * (0B + last(live_heap))) and last(live_heap) >= 90% * most(live_heap)
    and not surely(rising(live_heap) < 60% or recent(live_heap) < 25% or growth(live_heap) < 50% * (last(live_heap) - first(live_heap)))
  java_heap_is_full: surely(median(metric("old_heap")) >= 80% * last(metric("old_heap_limit")))

checks:
  - {name: thread pool, covers: goroutines or threads, kinds: [thread-pileup], rule: pool-starvation, fine: '{last(metric("pool_threads"))} threads'}
  - {name: managed heap, covers: memory, kinds: [heap-growth, oom-kill, out-of-memory], rule: managed-heap-unexplained, fine: '{last(metric("live_heap")):bytes}'}
  - {name: collections, rule: gc-pauses, fine: '{rate(metric("gc_pause_seconds")):share} of the time'}
  - {name: exceptions, rule: exception-storm}

rules:
  - id: pool-starvation
    about: The thread pool's workers are blocked, so that work queues up behind them
    kind: thread-pileup
    resource: thread pool
    check: thread pool
    for: threads.groups
    applies: dotnet
    let:
      working: stack =~ '^System\.Threading\.ThreadPoolWorkQueue\.Dispatch'
      queued: median(metric("pool_queue"))
      added: increase(metric("pool_starved"))
      most_of_pool: surely(last >= 50% * last(metric("pool_threads")))
      # The pool adds threads until the queue is gone, and stalls again at the next burst.
      many_on_tasks: wait == "task" and median >= max(8, 2 * capacity)
    when: >-
      working and not lock and wait != "running" and last >= 4 and median >= 2
      and (many_on_tasks or most_of_pool and (surely(queued >= 10) or surely(added >= 4)))
    critical: surely(queued >= 100)
    size: share
    limit: 2
    culprit: "{function}"
    title: 'Thread-pool starvation: {last} threads are blocked {if(wait == "task", "on tasks ", "")}in {function}'
    evidence:
      - "{counts} threads wait in {site} ({wait})"
      - {text: 'The pool has {last(metric("pool_threads"))} threads, and {last(metric("pool_queue"))} items wait for one'}
      - {text: "It added threads {added} times because its workers were blocked", when: added > 0}
      - &reached {text: "It is reached from {operation}", when: operation != function}
    advice: >-
      {if(wait == "task", "Await the task instead of calling Result, Wait or GetResult, all the way up to the endpoint.",
      "Use the asynchronous form of that call, or give the work threads of its own.")}
      Until then, ThreadPool.SetMinThreads shortens the stalls.
    trend: counts
    reproduce: [traces, --profile, thread, --focus, "{site:regex}"]

  - id: pool-backlog
    about: Work keeps queueing for the thread pool
    kind: saturation
    check: thread pool
    applies: dotnet
    let: {queue: metric("pool_queue")}
    when: median(queue) >= 100 and growth(queue) >= max(100, 50% * median(queue))
    title: "Work queues for the thread pool: {last(queue)} items, {slope(queue)} more a second"
    evidence: ["Queued: {values(queue)}", 'Its threads: {values(metric("pool_threads"))}']
    advice: Work arrives faster than it is done. See what the pool's threads do, and limit how many requests are let in.
    trend: values(queue)
    reproduce: [metrics, threadpool]

  - id: threads-queued
    about: Threads queue for a reader-writer lock or a semaphore, for which the runtime has no contention events
    kind: lock-contention
    check: locks
    for: threads.groups
    applies: dotnet
    when: (lock or wait == "semaphore" and request) and median >= if(lock, 2, 3) and last >= 2
    culprit: "{function}"
    title: "Lock contention: {median} threads queue in {function}"
    evidence: ["{counts} threads wait in {site} ({wait})", *reached]
    advice: Shorten what is done under the lock, split it, or wait for it with SemaphoreSlim.WaitAsync.
    trend: counts
    reproduce: [traces, --profile, thread, --focus, "{site:regex}"]

  - id: standing-deadlock
    about: Threads have waited for locks since before the capture, so that no event names the holders
    kind: lock-contention
    resource: deadlock
    check: locks
    for: threads.groups
    applies: dotnet
    let:
      other: pick(threads.groups, lock and not known(holder_thread) and site != row.site and surely(waited >= 2s), site)
      holds: any(threads.groups, surely(holder_waits_at == row.site and holder_wait == "lock"))
    when: lock and cycle == 0 and not surely(holder_edge == "observed") and surely(waited >= 2s) and (holds or known(other) or matches(stuck_in, "") > 1)
    severity: critical
    limit: 1
    culprit: "{function}"
    title: "Likely deadlock: {function} has waited {waited} or more for a lock"
    evidence:
      - "Thread {thread} waits in {frames(stack, function, 3)}"
      - {text: "A thread that waits there holds another lock, which others wait for", when: holds}
      - "Other threads are stuck on a lock in {other}"
      - {text: "Threads are stuck in {join(stuck_in)}", when: 'matches(stuck_in, "") > 1'}
      - The runtime names a lock's holder only when a wait begins, and these began before the capture
    advice: Only a restart frees them. Make every path take these locks in one order; a dump's `syncblk` shows the holders.
    reproduce: [traces, --profile, thread, --focus, '\[lock\]']

  - id: managed-heap-growth
    about: More and more survives each collection, and one method allocates at about that rate
    kind: heap-growth
    check: managed heap
    for: allocations.sites
    applies: dotnet
    let:
      # With fewer than three collections, there is no slope.
      net_pace: otherwise(rate(live_heap), slope(metric("managed_heap")))
      pace: 1B/s * otherwise(slope(live_heap), net_pace)
      time_left: headroom / pace
    when: live_heap_grows and rate >= 20% * pace
    critical: surely(time_left <= 10m)
    # A method can't retain more than it allocates. Among those that allocate enough, the closest match is the
    # likeliest.
    size: if(own, 4, 0) + if(rate >= 70% * pace, 1 + 2 * min(1, pace / rate), rate / pace)
    limit: 1
    culprit: "{function}"
    title: "Heap growth: {pace:bytes/s} is kept, most likely {otherwise(type, 'objects')} from {function}"
    evidence:
      - "Alive after each collection: {values(live_heap):sizes}"
      - "{function} allocates {rate}, {share} of all; {type_share} of that is {type}"
      - {text: "A trace does not say which objects stay: this method's rate fits the growth best", when: share < 80%}
      - {text: "No full collection ran, so some of it may be garbage", when: 'increase(metric("full_collections")) == 0'}
      - *reached
      - "At this rate, the {headroom} that is left lasts {time_left:duration}"
    advice: >-
      Find the collection, cache or event handler that keeps these objects, and bound it. `dotnet-gcdump` shows what
      refers to them.
    trend: values(live_heap)
    reproduce: &allocations [top, --profile, allocs, --cum]

  - id: managed-heap-unexplained
    about: More and more survives each collection, and no allocation events say from where
    kind: heap-growth
    check: managed heap
    applies: dotnet
    when: live_heap_grows
    title: "The managed heap grew by {live_heap_gain}"
    evidence: ["Alive after each collection: {values(live_heap):sizes}"]
    advice: Collect with cprof-debug, or trace the runtime's GC events at the verbose level, to see which method allocates.
    trend: values(live_heap)
    reproduce: [metrics, heap]

  - id: allocation-pressure
    about: One method's allocations keep the garbage collector stopping the process
    kind: gc-pressure
    check: collections
    for: allocations.sites
    applies: dotnet
    let: &pauses
      paused: rate(metric("gc_pause_seconds")) * 1s
    when: share >= 20% and (paused >= 10% and rate >= 20MiB/s or paused >= 3% and rate >= 1GiB/s)
    critical: paused >= 30% or surely(rate >= 1GiB/s and cpu.cores >= max(1, 25% * capacity))
    size: 1 + share
    limit: 1
    culprit: "{function}"
    title: "GC pressure: {function} allocates {rate}"
    evidence:
      - &pause_line >-
        Collections stop the process for {paused:share} of the time: {rate(metric("collections")):number} a second,
        {rate(metric("full_collections")):number} of them full
      - "{share} of what is allocated comes from there; {type_share} of that is {type}"
      - *reached
    advice: >-
      Reuse buffers there (ArrayPool, Span), or build the result in one piece. An object of 85,000 bytes or more is freed
      only by a full collection.
    reproduce: *allocations

  - id: gc-pauses
    about: The garbage collector stops the process for much of the time
    kind: gc-pressure
    check: collections
    applies: dotnet or java
    let: *pauses
    when: paused >= 15%
    critical: paused >= 50%
    size: if(java, 3, 0)
    title:
      - {text: "The heap is full: collections stop the process for {paused:share} of the time", when: java_heap_is_full}
      - "GC pressure: collections stop the process for {paused:share} of the time"
    evidence:
      - *pause_line
      - 'The largest allocator is {pick(allocations.sites, true, function)}, with {pick(allocations.sites, true, share)}'
      - 'The old generation holds {last(metric("old_heap")):bytes} of at most {last(metric("old_heap_limit")):bytes}'
      - 'The largest class is {record("classes", "classes.0.name")}'
    advice:
      - {text: "Find what keeps the heap, with `jcmd PID GC.heap_dump FILE`. Raise -Xmx if all of it is needed.", when: java_heap_is_full}
      - {text: "Find what allocates most, with a JFR recording, or give the young generation more room.", when: java}
      - text: No one method allocates most. Check the heap against its memory limit, and look for calls of GC.Collect.
        when: known(count(allocations.sites, true))
      - Collect with cprof-debug, or trace the runtime's GC events at the verbose level, to see which method allocates.
    reproduce: [metrics, '{if(java, "jvm_", "gc_")}']

  - id: exception-storm
    about: One method throws exceptions at a great rate, caught or not
    kind: exception-storm
    check: exceptions
    for: exceptions.sites
    applies: dotnet
    let:
      storm: 100/s
      rethrown: stack =~ 'ExceptionDispatchInfo\.Throw$'  # as each await does on an exception's way up
    when: rate >= storm
    critical: rate >= 100 * storm
    size: if(own, 2, 0) + if(rethrown, 0, 1) + share / 2
    limit: 8
    culprit: "{function}"
    title: "Exception storm: {rate:number} a second in {function}"
    evidence:
      - "{amount} in {covered}, {share} of all; {type_share} of them are {type}"
      - {text: "They are thrown in {site}", when: site != function}
      - *reached
    advice: >-
      Each costs tens of microseconds, even when it is caught. Find the input or the dependency that fails, and test for
      it instead (TryParse, TryGetValue).
    reproduce: [traces, --profile, exception, --focus, "{site:regex}"]
