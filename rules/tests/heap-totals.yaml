tests:
  - name: the total grows while the profiles stand still
    heap: &stale [{stack: main.main; main.load, in_use: 900MiB, allocated: 900MiB}]
    records:
      memstats: {heap_alloc_bytes: 1000MiB..1300MiB, own_alloc_bytes: 5MiB..30MiB}
    expect:
      fires: {rule: heap-uncollected, severity: info}

  - name: the total grows only by what the capture allocates
    heap: *stale
    records:
      memstats: {heap_alloc_bytes: 1000MiB..1600MiB, own_alloc_bytes: 5MiB..600MiB}
    expect: {quiet: heap-uncollected}

  - name: resident memory grows by what the capture allocates
    heap: *stale
    records:
      memstats: {own_alloc_bytes: 5MiB..600MiB, held_bytes: 1000MiB}
      system: {process: {rss_bytes: 1000MiB..1600MiB, rss_anonymous_bytes: 980MiB..1580MiB}}
    expect: {quiet: rss-growth}

  - name: the collections are the ones that the capture forced
    cpu: &collecting [{stack: runtime.gcBgMarkWorker; runtime.gcDrain; runtime.scanobject, cores: 1.2}]
    heap: &allocating [{stack: main.main; main.serve, in_use: 900MiB, allocated: 1GiB..61GiB}]
    records:
      memstats: {gc_count: 10..13, own_gc_count: 0..3}
    expect: {quiet: gc-pressure}

  - name: the collections are the service's own
    cpu: *collecting
    heap: *allocating
    records:
      memstats: {gc_count: 10..110, own_gc_count: 0..3}
    expect: {fires: gc-pressure}

  - name: resident memory grows within what Go already held
    heap: *stale
    records:
      memstats: {own_alloc_bytes: 5MiB..30MiB, held_bytes: 1000MiB}
      system: {process: {rss_bytes: 100MiB..900MiB, rss_anonymous_bytes: 80MiB..880MiB}}
    expect: {alarms: 0}
