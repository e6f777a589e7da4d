anchors:
  - &http net/http.(*conn).serve; net/http.serverHandler.ServeHTTP; net/http.(*ServeMux).ServeHTTP; net/http.HandlerFunc.ServeHTTP
  - &search [*http, app.search, app.(*Index).scan, regexp.(*Regexp).MatchString]
  - &list [*http, app.list, encoding/json.Marshal]
  - &show [*http, app.show, text/template.(*Template).Execute]
  - &save [*http, app.save, os.(*File).Write]
  - &gc runtime.gcBgMarkWorker; runtime.gcDrain; runtime.scanobject
  - &handshake net/http.(*conn).serve; crypto/tls.(*Conn).HandshakeContext; crypto/rsa.SignPSS
  - &yield runtime.mcall; runtime.gosched_m; runtime.goschedImpl

tests:
  - name: one handler takes most of two cores
    cpu:
      - {stack: *search, cores: 1.6}
      - {stack: *list, cores: 0.2}
      - {stack: *show, cores: 0.2}
    expect:
      fires: {rule: hot-handler, culprit: app.search, severity: critical, first: true, says: [80.0% of CPU, regular expressions]}
      quiet: [hot-loop, busy-spin, cpu-spike, hot-library, cpu-largest]
      verdict: critical
      alarms: 1

  - name: most of an idle process is nothing
    cpu:
      - {stack: *search, cores: 0.045}
      - {stack: *list, cores: 0.005}
    expect: {quiet: hot-handler, alarms: 0}

  - name: a busy process whose work is spread out is fine
    cpu:
      - {stack: *search, cores: 0.7}
      - {stack: *list, cores: 0.7}
      - {stack: *show, cores: 0.6}
      - {stack: *save, cores: 0.6}
      - {stack: *gc, cores: 0.4}
    expect: {quiet: [hot-handler, hot-loop], alarms: 0}

  - name: the capture's own work is no finding
    cpu:
      - {stack: [*http, net/http/pprof.Index, runtime/pprof.writeGoroutine], cores: 1.5}
      - {stack: *list, cores: 0.05}
    expect: {quiet: hot-handler, alarms: 0}

  - name: a background job takes most of a core
    cpu:
      - {stack: app.(*Janitor).sweep; regexp.MustCompile; regexp/syntax.Parse, cores: 0.8}
      - {stack: *list, cores: 0.1}
    expect:
      fires: {rule: hot-loop, culprit: app.(*Janitor).sweep, severity: warning, says: compiling regular expressions}
      quiet: [hot-handler, busy-spin]

  - name: a loop polls a channel without waiting
    cpu:
      - {stack: app.(*Watcher).run; runtime.selectnbrecv; runtime.chanrecv, cores: 0.9}
      - {stack: app.(*Watcher).run, cores: 0.1}
    expect:
      fires: {rule: busy-spin, culprit: app.(*Watcher).run}
      quiet: hot-loop

  - name: a loop yields instead of waiting
    cpu: [{stack: *yield, cores: 1}]
    goroutines: &yielding [{stack: app.(*Gate).await; runtime.Gosched, count: 2}]
    expect:
      fires: {rule: yield-spin, culprit: app.(*Gate).await}

  - name: an occasional yield costs nothing
    cpu: [{stack: *yield, cores: 0.01}]
    goroutines: *yielding
    expect: {quiet: yield-spin}

  - name: a job takes the CPU in one interval
    cpu:
      - {stack: app.(*Reports).build; sort.Sort, cores: [0, 0, 0.9, 0, 0]}
      - {stack: *list, cores: 0.2}
      - {stack: *show, cores: 0.2}
    expect:
      fires: {rule: cpu-spike, culprit: app.(*Reports).build, says: "10:01:00", first: true}
      quiet: hot-loop

  - name: a watch has caught a brief job, beside steady work that adds up to more
    cpu: &brief
      - {stack: app.(*Reports).build; sort.Sort, cores: [0.7, 0.1, 0, 0, 0]}
      - {stack: *list, cores: 0.8}
    records: &triggered
      trigger: {cause: condition, condition: cpu > 120%, cores: 1.5}
    expect:
      fires: {rule: cpu-at-trigger, culprit: app.(*Reports).build, says: "'cpu > 120%'", first: true}

  - name: the same profile without a watch is no spike at a trigger
    cpu: *brief
    expect: {quiet: cpu-at-trigger}

  - name: a small job is the spike of a watch that was set that low
    cpu: &slight
      - {stack: app.(*Reports).build; sort.Sort, cores: [0.1, 0, 0, 0, 0]}
      - {stack: *list, cores: 0.02}
    records: {trigger: {condition: cpu > 10%, cores: 0.13}}
    expect:
      fires: {rule: cpu-at-trigger, culprit: app.(*Reports).build}

  - name: a small job does not explain a large spike that was over before the profile
    cpu: *slight
    records: {trigger: {condition: cpu > 200%, cores: 3.1}}
    expect: {quiet: cpu-at-trigger, alarms: 0}

  - name: a watch that memory fired on an idle service blames no CPU
    cpu: *slight
    records: {trigger: {condition: memory > 90% * memory_limit, cores: 0.02}}
    expect: {quiet: cpu-at-trigger, alarms: 0}

  - name: nor one that goroutines fired, though its condition names the CPU too
    cpu: *slight
    records: {trigger: {condition: goroutines > 1000 or cpu > 80%, cores: 0.02}}
    expect: {quiet: cpu-at-trigger, alarms: 0}

  - name: nor one that waited for the CPU to fall
    cpu: *slight
    records: {trigger: {condition: cpu < 5% for 1m, cores: 0.02}}
    expect: {quiet: cpu-at-trigger, alarms: 0}

  - name: work that goes on after the trigger is no spike
    cpu:
      - {stack: *search, cores: 1.6}
      - {stack: *list, cores: 0.1}
    records: *triggered
    expect:
      fires: {rule: hot-handler, first: true}
      quiet: cpu-at-trigger

  - name: TLS handshakes take the CPU before any handler runs
    cpu:
      - {stack: *handshake, cores: 1.2}
      - {stack: *list, cores: 0.2}
    expect:
      fires: {rule: hot-library, says: TLS, first: true}

  - name: sending the answers is what serving costs
    cpu:
      - {stack: System.Threading.Thread.StartCallback; System.Net.Sockets.Socket.SendAsync, cores: 1.2}
      - {stack: System.Threading.Thread.StartCallback; System.Net.Sockets.SocketAsyncEngine.EventLoop, cores: 0.3}
    expect: {quiet: hot-library}

  - name: one site keeps the garbage collector running
    cpu:
      - {stack: *gc, cores: 1.2}
      - {stack: *show, cores: 0.5}
      - {stack: *list, cores: 0.3}
    heap: &churn
      - {stack: [*http, app.show, app.render, bytes.growSlice], in_use: 20MiB, allocated: 0..60GiB}
      - {stack: *list, in_use: 5MiB, allocated: 0..2GiB}
    expect:
      fires: {rule: gc-pressure, culprit: app.render, first: true, says: 512 MiB/s}
      alarms: 1

  - name: much allocation with little collecting is fine
    cpu:
      - {stack: *gc, cores: 0.05}
      - {stack: *show, cores: 0.15}
      - {stack: *list, cores: 0.15}
    heap: *churn
    expect: {quiet: gc-pressure}

  - name: samples with no duration name the largest part, and raise no alarm
    samples:
      - {stack: *search, count: 900}
      - {stack: *list, count: 100}
    expect:
      fires: {rule: cpu-largest, culprit: app.search, severity: info}
      skipped: hot-handler
      alarms: 0

  - name: the profile sees a third of what the process used
    cpu: [{stack: *list, cores: 2}]
    metrics: {process_cpu_seconds_total: 0..720}
    expect:
      fires: {rule: cpu-undercounted, severity: info}

  - name: the profile agrees with the process's counter
    cpu: [{stack: *list, cores: 2}]
    metrics: {process_cpu_seconds_total: 0..250}
    expect: {quiet: cpu-undercounted}

  - name: several handlers compile the same expression
    cpu:
      - {stack: [*http, app.list, app.valid, regexp.MustCompile, regexp.compile], cores: 0.15}
      - {stack: [*http, app.show, app.valid, regexp.MustCompile, regexp.compile], cores: 0.15}
      - {stack: [*http, app.save, app.valid, regexp.MustCompile, regexp.compile], cores: 0.15}
      - {stack: [*http, app.list, app.render], cores: 0.15}
      - {stack: [*http, app.show, app.draw], cores: 0.15}
      - {stack: [*http, app.save, app.store], cores: 0.15}
    expect:
      fires: {rule: wasteful-work, culprit: app.valid, first: true, says: Compile each expression once}

  - name: a little of each costly kind of work
    cpu:
      - {stack: [*http, app.list, app.valid, regexp.MustCompile, regexp.compile], cores: 0.05}
      - {stack: &dial [app.(*Sync).run, app.(*Sync).push, net.Dial, net.(*Dialer).DialContext, syscall.Connect], cores: 0.03}
      - {stack: [*http, app.list, app.render], cores: 0.25}
      - {stack: [*http, app.show, app.draw], cores: 0.3}
      - {stack: [*http, app.save, app.store], cores: 0.3}
    goroutines: {stack: app.(*Sync).run; runtime.selectgo, count: 1}
    expect: {quiet: [wasteful-work, retry-storm, pinned-goroutine, heap-at-limit, gc-busy], alarms: 0}
    heap: {stack: [*http, app.save], in_use: 10MiB}

  - name: a client connects again and again
    cpu:
      - {stack: *dial, cores: 0.2}
      - {stack: [*http, app.show, app.draw], cores: 0.2}
      - {stack: [*http, app.save, app.store], cores: 0.2}
    expect:
      fires: {rule: retry-storm, culprit: app.(*Sync).push, says: backoff}

  - name: the one goroutine that applies the log uses its whole core
    cpu: &applying
      - {stack: [app.(*Log).run, app.(*Log).apply], cores: 0.98}
      - {stack: [*http, app.list, app.render], cores: 1.2}
      - {stack: [*http, app.show, app.draw], cores: 1.2}
      - {stack: [*http, app.save, app.store], cores: 1.2}
    goroutines: {stack: [app.(*Log).run, app.(*Log).apply], count: 1}
    expect:
      fires: {rule: pinned-goroutine, first: true}

  - name: eight goroutines share that core
    cpu: *applying
    goroutines: {stack: [app.(*Log).run, app.(*Log).apply], count: 8}
    expect: {quiet: pinned-goroutine}

  - name: the collector never rests, though little is allocated
    cpu: &collecting
      - {stack: runtime.gcBgMarkWorker; runtime.gcDrain; runtime.scanobject, cores: 1.4}
      - {stack: [*http, app.show], cores: 0.2}
    heap: {stack: [app.load, app.(*Cache).Put], in_use: 900MiB, allocated: 1GiB..1.2GiB}
    expect:
      fires: {rule: heap-at-limit, culprit: app.(*Cache).Put, first: true, says: GOMEMLIMIT}
      quiet: gc-pressure
      alarms: 1

  - name: the collector takes most of the CPU, and there is no heap profile
    cpu: *collecting
    expect:
      fires: {rule: gc-busy, first: true}

  - name: the periodic collection of a large idle heap
    cpu: {stack: runtime.gcBgMarkWorker; runtime.gcDrain; runtime.scanobject, cores: [0, 0, 1.2, 0, 0]}
    heap: {stack: [app.load, app.(*Cache).Put], in_use: 20GiB, allocated: 30GiB..30.01GiB}
    expect: {quiet: [heap-at-limit, gc-busy, gc-pressure], alarms: 0}

  - name: a lone profile of a process that uses little CPU, nearly all in one place
    snapshots: 1
    cpu: [{stack: *search, cores: 0.15}, {stack: *list, cores: 0.02}]
    expect:
      fires: {rule: cpu-largest, culprit: app.search, severity: info, says: only 0.15 cores}
