anchors:
  - &http net/http.(*conn).serve; net/http.serverHandler.ServeHTTP; net/http.(*ServeMux).ServeHTTP; net/http.HandlerFunc.ServeHTTP
  - &idle {cpu: [{stack: [*http, app.list], cores: 0.1}]}
  - &hot [{stack: [*http, app.search], cores: 1.6}]
  - &pool app.(*Pool).work; runtime.chanrecv1; runtime.gopark
  - &small {goroutines: [{stack: *pool, count: 300}], heap: [{stack: app.load, in_use: 100MiB}], version: 1.2.0}

tests:
  - name: a leader that does more than its followers is told of, and is no alarm
    cpu:
      - {stack: [*http, app.list], cores: 0.3}
      - {stack: [*http, app.show], cores: 0.3}
      - {stack: [*http, app.save], cores: 0.3}
    peers: [*idle, {cpu: [{stack: [*http, app.list], cores: 0.1}, {stack: [*http, app.show], cores: 0.1}]}]
    expect:
      fires: {rule: peer-cpu, severity: info, says: [where they use 0.15, others uses 0.2]}
      alarms: 0

  - name: one that fills its machine while its peers idle is an alarm, although its work is spread out
    cpu:
      - {stack: [*http, app.list], cores: 0.7}
      - {stack: [*http, app.show], cores: 0.7}
      - {stack: [*http, app.save], cores: 0.7}
      - {stack: [*http, app.find], cores: 0.7}
      - {stack: [*http, app.sort], cores: 0.7}
    peers: [*idle, *idle]
    expect: {fires: {rule: peer-cpu, severity: warning, first: true}, alarms: 1}

  - name: its own cause comes first
    cpu: [{stack: [*http, app.search], cores: 3.5}]
    peers: [*idle, *idle]
    expect: {fires: {rule: peer-cpu, under: hot-handler}, alarms: 1}

  - name: a fault that all share is one finding, and none of them differs
    cpu: *hot
    peers: [{cpu: *hot}, {cpu: *hot}]
    expect: {fires: hot-handler, quiet: peer-cpu, alarms: 1}

  - name: the same kind of fault in two functions is two findings
    cpu: *hot
    peers: [{cpu: [{stack: [*http, app.list], cores: 1.6}]}, {cpu: *hot}]
    expect: {alarms: 2}

  - name: several times nearly nothing is nothing
    cpu: [{stack: [*http, app.list], cores: 0.08}]
    peers: [&asleep {cpu: [{stack: [*http, app.list], cores: 0.01}]}, *asleep]
    expect: {quiet: peer-cpu}

  - name: another product is no peer
    service: shop
    cpu: *hot
    peers: [*idle, *idle]
    expect: {quiet: peer-cpu}

  - name: more goroutines, more heap and another version
    version: 1.3.0
    goroutines: [{stack: *pool, count: 2000}]
    heap: [{stack: app.load, in_use: 400MiB}]
    peers: [*small, *small]
    expect:
      fires:
        - {rule: peer-goroutines, says: "2,000, where they have 300"}
        - {rule: peer-heap, says: [where they hold 100 MiB, app.load]}
        - {rule: peer-version, says: "Runs 1.3.0, where most of its peers run 1.2.0"}
      alarms: 0

  - name: twice as much is within the usual spread
    version: 1.2.0
    goroutines: [{stack: *pool, count: 600}]
    heap: [{stack: app.load, in_use: 250MiB}]
    peers: [*small, *small]
    expect: {quiet: [peer-goroutines, peer-heap, peer-version, peer-silent]}

  - name: a target that gave nothing is not passed over
    peers: [*idle, *idle]
    expect: {fires: {rule: peer-silent, says: while 2 of its peers did}}
