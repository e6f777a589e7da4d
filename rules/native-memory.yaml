# Memory of C, C++ and Rust programs that no heap profile accounts for. If one does, the rules in memory.yaml name the
# site.
rules:
  - id: native-rss-growth
    about: A native process's memory grows, and its allocations were not recorded
    kind: memory-growth
    check: resident memory
    applies: native and not dotnet and not known(heap.last)
    let:
      resident: metric("rss_anonymous")
      gained: 0B + growth(resident)
    # A JVM's memory grows until it has touched all of its heap.
    when: >-
      gained >= 32MiB and growing(resident)
      and not surely(0B + last(resident) < 256MiB + 2 * (0B + last(metric("old_heap_limit"))))
    title: "Memory grew by {gained}, and the bundle doesn't say what allocates it"
    evidence: ["Anonymous memory: {values(resident):sizes}"]
    advice:
      - {text: "If this is more than -Xmx explains, start it with -XX:NativeMemoryTracking=summary, and ask `jcmd PID VM.native_memory`.", when: java}
      - >-
        Record its allocations: start it as `cprof-debug -- COMMAND`, which costs little. If it can't be restarted, run
        `cprof-debug --pid PID --trace-allocations` as root, while it is not busy.
    trend: values(resident)
    reproduce: [metrics, "rss|resident"]

  - id: native-rss-unexplained
    about: A native process's memory grows, and its recorded allocations don't
    kind: memory-growth
    check: resident memory
    applies: native and known(heap.growth)
    let:
      resident: metric("rss_anonymous")
      gained: 0B + growth(resident)
    # Rates are compared, since tracing may have ended before the run did.
    when: >-
      gained >= 64MiB and 2 * heap.rate <= 40% * slope(resident) and heap.last <= 50% * (0B + last(resident))
      and growing(resident)
    title: "Memory grew by {gained}, which the recorded allocations don't explain"
    evidence:
      - "Anonymous memory: {values(resident):sizes}"
      - "Allocated and not released: {heap.sizes}"
    advice: >-
      Look for fragmentation (try MALLOC_ARENA_MAX=2, or jemalloc), for threads that are never joined, and for an
      allocator that is linked into the program.
    trend: values(resident)
    reproduce: [metrics, "rss|resident"]
