anchors:
  - &http net/http.(*conn).serve; net/http.serverHandler.ServeHTTP; net/http.(*ServeMux).ServeHTTP; net/http.HandlerFunc.ServeHTTP
  - &sessions [*http, app.login, app.(*Sessions).Add]
  - &index {stack: main.main; app.loadIndex, in_use: 30MiB}

tests:
  - name: one site keeps growing
    heap: [*index, {stack: *sessions, in_use: 20MiB..140MiB}]
    expect:
      fires: {rule: heap-growth, culprit: app.(*Sessions).Add, severity: warning, first: true, says: 1.0 MiB/s}
      alarms: 1

  - name: growth is critical when memory runs out within minutes
    heap: [*index, {stack: *sessions, in_use: 20MiB..140MiB}]
    records:
      system: {memory: {available_bytes: 420MiB..300MiB}}
    expect:
      fires: {rule: heap-growth, severity: critical, says: lasts 5m}

  - name: a watch has caught a leap after calm minutes
    heap: &leap [*index, {stack: *sessions, in_use: [5MiB, 5MiB, 5MiB, 300MiB, 6MiB]}]
    records: {trigger: {condition: memory > 90% * memory_limit}}
    expect:
      fires: {rule: heap-at-trigger, culprit: app.(*Sessions).Add, says: from 5.0 MiB to 300 MiB, first: true}
      alarms: 1

  - name: a watch on memory does not blame a site that stayed as it was
    heap: [*index, {stack: *sessions, in_use: [200MiB, 210MiB, 190MiB, 215MiB, 200MiB]}]
    records: {trigger: {condition: rss > 200MiB}}
    expect: {quiet: heap-at-trigger, alarms: 0}

  - name: a watch on something else takes a leap for a sawtooth
    heap: *leap
    records: {trigger: {condition: not up}}
    expect: {quiet: heap-at-trigger}

  - name: a sawtooth is no leak
    heap: [*index, {stack: *sessions, in_use: [40MiB, 110MiB, 45MiB, 120MiB, 50MiB]}]
    expect: {quiet: [heap-growth, heap-creep, heap-large, heap-largest], alarms: 0}

  - name: a cache that levels off is no leak
    heap: [*index, {stack: *sessions, in_use: [10MiB, 80MiB, 120MiB, 120MiB, 120MiB]}]
    expect: {quiet: [heap-growth, heap-creep]}

  - name: memory that moves from one site to another is no leak
    heap:
      - {stack: *sessions, in_use: 20MiB..140MiB}
      - {stack: main.main; app.loadIndex, in_use: 140MiB..20MiB}
    expect: {quiet: [heap-growth, heap-creep]}

  - name: the heap grows a little at each of many sites
    heap:
      - {stack: [*http, app.addUser], in_use: 1MiB..6.5MiB}
      - {stack: [*http, app.addOrder], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addReview], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addImage], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addTag], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addNote], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addCart], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addGift], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addCard], in_use: 1MiB..6MiB}
      - {stack: [*http, app.addRate], in_use: 1MiB..6MiB}
    expect:
      fires: {rule: heap-creep, culprit: app.addUser}
      quiet: heap-growth

  - name: one site holds most of a large heap
    heap: [*index, {stack: *sessions, in_use: 2GiB}]
    expect:
      fires: {rule: heap-large, culprit: app.(*Sessions).Add, severity: info, says: not growing}
      alarms: 0

  - name: one snapshot names the largest site, and can't say whether it grows
    snapshots: 1
    heap: [*index, {stack: *sessions, in_use: 100MiB}]
    expect:
      fires: {rule: heap-largest, culprit: app.(*Sessions).Add, severity: info}
      skipped: heap-growth

  - name: anonymous memory grows outside Go's heap
    heap: [*index]
    records:
      system: {process: {rss_bytes: 100MiB..700MiB, rss_anonymous_bytes: 80MiB..680MiB}}
    expect:
      fires: {rule: rss-growth, severity: warning}
      quiet: mapped-files

  - name: resident memory grows with Go's heap
    heap: [{stack: *sessions, in_use: 20MiB..320MiB}]
    records:
      system: {process: {rss_bytes: 100MiB..700MiB, rss_anonymous_bytes: 80MiB..680MiB}}
    expect: {fires: heap-growth, quiet: rss-growth}

  - name: a mapped file is read in
    heap: [*index]
    records:
      system: {process: {rss_bytes: 100MiB..900MiB, rss_anonymous_bytes: 80MiB}}
    expect:
      fires: {rule: mapped-files, severity: info}
      quiet: rss-growth
      alarms: 0

  - name: a lone delta profile
    heap_delta: [{stack: [app.serve, app.(*Cache).Put], in_use: 40MiB}, {stack: [app.serve, app.render], in_use: 1MiB}]
    expect:
      fires: {rule: heap-delta, culprit: app.(*Cache).Put, severity: info}
      verdict: insufficient

  - name: a delta profile in which next to nothing is gained
    heap_delta: [{stack: [app.serve, app.render], in_use: 512KiB}]
    expect: {quiet: heap-delta}

  - name: a lone heap profile of a program that keeps next to nothing
    snapshots: 1
    heap: [{stack: [app.serve, app.render], in_use: 1MiB, allocated: 90GiB}, {stack: [app.load], in_use: 2MiB, allocated: 2MiB}]
    expect:
      fires: {rule: allocation-largest, culprit: app.render, severity: info, first: true}

  - name: one of a program that keeps what it allocates
    snapshots: 1
    heap: [{stack: [app.load], in_use: 200MiB, allocated: 300MiB}]
    expect: {quiet: allocation-largest, fires: heap-largest}
