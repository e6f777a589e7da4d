anchors:
  - &serve _start; __libc_start_main; main; shop::serve
  - &working [{stack: [*serve, shop::Cart::price], cores: 0.1}]
  - &growing {system: {process: {rss_bytes: 100MiB..700MiB, rss_anonymous_bytes: 80MiB..680MiB}}}

tests:
  - name: a native process grows, and recording its allocations is suggested
    cpu: *working
    records: *growing
    expect:
      fires: {rule: native-rss-growth, severity: warning, says: cprof-debug -- COMMAND}
      alarms: 1

  - name: a native process that has warmed up is quiet
    cpu: *working
    records:
      system: {process: {rss_anonymous_bytes: {each: [10MiB, 200MiB, 300MiB, 300MiB, 300MiB]}}}
    expect: {quiet: native-rss-growth, alarms: 0}

  - name: a native process that reads a mapped file is quiet
    cpu: *working
    records:
      system: {process: {rss_bytes: 100MiB..700MiB, rss_anonymous_bytes: 80MiB}}
    expect: {quiet: native-rss-growth, alarms: 0}

  - name: with a heap profile, the site is named instead
    cpu: *working
    heap: [{stack: [*serve, shop::Cart::add], in_use: 20MiB..600MiB}]
    records: *growing
    expect:
      fires: {rule: heap-growth, culprit: 'shop::Cart::add'}
      quiet: native-rss-unexplained
      alarms: 1

  - name: a native process grows while its allocations don't
    cpu: *working
    heap: [{stack: [*serve, shop::Cart::add], in_use: 20MiB..21MiB}]
    records: *growing
    expect:
      fires: {rule: native-rss-unexplained, first: true, says: fragmentation}
      alarms: 1

  - name: memory that was allocated at the start, and is only now touched, is explained
    cpu: *working
    heap: [{stack: [*serve, shop::Cart::add], in_use: 700MiB..701MiB}]
    records: *growing
    expect: {quiet: native-rss-unexplained}

  - name: a full cache that is traced while it replaces its entries is no leak
    cpu: *working
    heap: [{stack: [*serve, shop::Cache::put], in_use: 20MiB..600MiB}]
    records: {system: {process: {rss_anonymous_bytes: 900MiB, virtual_bytes: 1GiB}}}
    expect: {quiet: [heap-growth, heap-creep]}

  - name: memory that leaks and is never touched is still a leak
    cpu: *working
    heap: [{stack: [*serve, shop::Cart::add], in_use: 20MiB..600MiB}]
    records: {system: {process: {rss_anonymous_bytes: 900MiB, virtual_bytes: 1000MiB..1580MiB}}}
    expect: {fires: heap-growth}
