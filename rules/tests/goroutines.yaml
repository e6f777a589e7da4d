anchors:
  - &http net/http.(*conn).serve; net/http.serverHandler.ServeHTTP; net/http.(*ServeMux).ServeHTTP; net/http.HandlerFunc.ServeHTTP
  - &select runtime.selectgo; runtime.gopark
  - &send runtime.chansend1; runtime.chansend; runtime.gopark
  - &lock sync.(*Mutex).Lock; sync.(*Mutex).lockSlow; sync.runtime_SemacquireMutex; runtime.gopark
  - &workers {stack: [app.(*Pool).work, *select], count: 64}
  - &watch [*http, app.watch, app.(*Hub).await, *select]
  - &publish [*http, app.order, app.(*Audit).record, *send]
  - &get [*http, app.show, "app.(*Cache).Get:20", *lock]
  - &refresh {stack: [app.refresher, "app.(*Cache).Refresh:41", net/http.(*Client).do, *select], count: 1}

tests:
  - name: goroutines gather in one place, and the heap and descriptors follow
    goroutines:
      - *workers
      - {stack: *watch, count: 100..2500}
    heap: [{stack: [*http, app.watch, app.newSession], in_use: 2MiB..30MiB}]
    metrics: {process_open_fds: 120..2520, process_max_fds: 65536}
    expect:
      fires:
        - {rule: goroutine-pileup, culprit: app.(*Hub).await, first: true, says: "2,500 requests"}
        - {rule: heap-growth, under: goroutine-pileup}
        - {rule: fd-growth, under: goroutine-pileup}
      alarms: 1

  - name: many long polls at a steady count are no pileup
    goroutines:
      - *workers
      - {stack: *watch, count: [5000, 5030, 4990, 5010, 5020]}
    expect:
      quiet: [goroutine-pileup, goroutine-surge, goroutine-backlog, goroutine-crowd, deadlock, lock-pileup, lock-queue]
      alarms: 0

  - name: clients that connect and then stay are no pileup
    goroutines: [{stack: *watch, count: [0, 800, 1000, 1000, 1000]}]
    expect: {quiet: goroutine-pileup}

  - name: goroutines multiply and fall back
    goroutines: [{stack: [app.(*WatchSet).watchMany.func1, *select], count: [40000, 300000, 900000, 200000, 41000]}]
    expect:
      fires: {rule: goroutine-surge, severity: critical, says: "900,000"}
      quiet: goroutine-pileup

  - name: a watch has caught a few hundred that came and went
    goroutines: &passing [*workers, {stack: *watch, count: [20, 20, 400, 25, 20]}]
    records: {trigger: {condition: goroutines > 2 * usual.goroutines}}
    expect:
      fires: {rule: goroutines-at-trigger, culprit: app.(*Hub).await, says: from 20 to 400, first: true}

  - name: so few don't explain a watch on the CPU
    goroutines: *passing
    records: {trigger: {condition: cpu > 80%}}
    expect: {quiet: goroutines-at-trigger, alarms: 0}

  - name: requests stand at a full channel
    goroutines: [*workers, {stack: *publish, count: 400}]
    expect:
      fires: {rule: goroutine-backlog, culprit: app.(*Audit).record, says: channel send}

  - name: Go proves that goroutines can never wake
    goroutines: [&stranded {stack: [app.fetch.func1, *send], count: 20..60}]
    leaked: [*stranded]
    dump: [{stack: [app.fetch.func1, *send], count: 60, creator: app.fetch}]
    expect:
      fires: {rule: goroutine-leak, severity: warning, first: true, says: Started by app.fetch}

  - name: the leak detector finds nothing
    goroutines: [*workers]
    leaked: []
    expect: {quiet: goroutine-leak}

  - name: one snapshot names the largest group, and raises no alarm
    snapshots: 1
    goroutines: [*workers, {stack: *watch, count: 3000}]
    expect:
      fires: {rule: goroutine-crowd, severity: info, culprit: app.(*Hub).await}
      skipped: goroutine-pileup
      alarms: 0

  - name: two types take each other's locks
    goroutines: &knot
      - {stack: [*http, app.pay, "app.(*Ledger).Post:10", *lock], count: 40}
      - {stack: [*http, app.ship, "app.(*Stock).Take:30", *lock], count: 40}
      - {stack: [*http, app.pay, "app.(*Ledger).Post:14", "app.(*Stock).Take:30", *lock], count: 1}
      - {stack: [*http, app.ship, "app.(*Stock).Take:35", "app.(*Ledger).Post:10", *lock], count: 1}
    expect:
      fires: {rule: deadlock, severity: critical, first: true}
      quiet: [lock-pileup, lock-queue]
      alarms: 1

  - name: the queue for a lock grows behind a slow call
    goroutines: [*refresh, {stack: *get, count: 10..400}]
    expect:
      fires: {rule: lock-pileup, culprit: app.(*Cache).Refresh, first: true, says: call to another service}
      quiet: deadlock
      alarms: 1

  - name: a few have waited minutes for a lock that nobody holds
    goroutines: [*workers, {stack: *get, count: 3}]
    dump: [{stack: *get, count: 3, minutes: 45}]
    expect:
      fires: {rule: lock-held, severity: critical, says: [45m, the lock was leaked]}

  - name: a steady queue for a lock
    goroutines: [*refresh, {stack: *get, count: [30, 28, 33, 29, 31]}]
    expect:
      fires: {rule: lock-queue, culprit: app.(*Cache).Refresh}
      quiet: lock-pileup

  - name: a few waiters now and then are how locks work
    goroutines: [*workers, {stack: *get, count: [0, 3, 0, 1, 2]}]
    expect: {quiet: [lock-queue, lock-pileup, deadlock]}

  - name: the mutex profile blames whoever releases the lock
    mutex: [{stack: &unlock [*http, app.save, app.(*Cache).Put, sync.(*Mutex).Unlock], delay: 100s..1300s}]
    expect:
      fires: {rule: lock-contention, culprit: app.(*Cache).Put, says: makes others wait}

  - name: the block profile shows who waits for a lock, and not who waits for work
    block:
      - {stack: [*http, app.show, app.(*Cache).Get, sync.(*Mutex).Lock], delay: 0..1200s}
      - {stack: app.(*Pool).work; runtime.selectgo, delay: 0..9000s}
    expect:
      fires: {rule: lock-contention, culprit: app.(*Cache).Get}
      alarms: 1

  - name: delay from before the capture does not count
    mutex: [{stack: *unlock, delay: 90000s..90002s}]
    expect: {quiet: lock-contention}

  - name: an empty mutex profile is not "no contention"
    mutex: []
    expect: {skipped: lock-contention}

  - name: response bodies that are never closed
    goroutines:
      - *workers
      - {stack: [net/http.(*persistConn).readLoop, *select], count: 100..900}
    expect:
      fires: {rule: library-pileup, says: resp.Body}
      quiet: goroutine-pileup

  - name: idle connections at a steady count
    goroutines: [{stack: [net/http.(*persistConn).writeLoop, *select], count: [90, 100, 95, 100, 98]}]
    expect: {quiet: [library-pileup, goroutine-extreme], alarms: 0}

  - name: requests wait for a service that answers slowly
    goroutines: &calling [{stack: &quote [*http, app.quote, app.(*Rates).Fetch, net/http.(*Client).do, *select], count: 40}]
    cpu: {stack: [*http, app.show], cores: 0.05}
    expect:
      fires: {rule: slow-dependency, culprit: app.(*Rates).Fetch, first: true}

  - name: as many wait for one that answers fast, under a high load
    goroutines: *calling
    cpu: [{stack: *quote, cores: 0.05}, {stack: [*http, app.show], cores: 0.1}]
    expect: {quiet: slow-dependency}

  - name: one request has waited for a file for an hour
    dump:
      - *workers
      - {stack: [*http, app.upload, app.(*Store).open, os.OpenFile, syscall.openat, syscall.Syscall6], count: 1, minutes: 60, state: syscall}
    expect:
      fires: {rule: stuck, culprit: app.(*Store).open, severity: warning, says: mount}

  - name: workers that have waited an hour for work are not stuck
    dump: [{stack: [app.(*Pool).work, *select], count: 8, minutes: 60, state: select}]
    expect: {quiet: [stuck, goroutine-buildup, holders-unsearched], alarms: 0}

  - name: workers at rest are no lead
    dump: [*workers]
    expect: {quiet: suspicious-wait}

  - name: a send that one dump shows, with no age, is a lead and no alarm
    dump: [*workers, {stack: *publish, count: 3, state: chan send}]
    expect:
      fires: {rule: suspicious-wait, culprit: app.(*Audit).record, severity: info}
      alarms: 0

  - name: one dump has goroutines of every age in one place
    dump:
      - {stack: &tail [app.(*Jobs).Start.func1, app.(*Jobs).finish, *select], count: 200, minutes: 3}
      - {stack: *tail, count: 200, minutes: 13}
      - {stack: *tail, count: 200, minutes: 23}
      - {stack: *tail, count: 200, minutes: 33}
      - {stack: *tail, count: 200, minutes: 43}
      - {stack: *tail, count: 200, minutes: 53}
      - {stack: *tail, count: 200, minutes: 63}
      - {stack: *tail, count: 200, minutes: 73}
    expect:
      fires: {rule: goroutine-buildup, severity: warning, culprit: app.(*Jobs).finish}

  - name: as many that all began together are a pool
    dump: [{stack: *tail, count: 1600, minutes: 73}]
    expect: {quiet: goroutine-buildup, alarms: 0}

  - name: far more goroutines than connections
    dump: [*workers, {stack: *tail, count: 150000}]
    expect:
      fires: {rule: goroutine-extreme, culprit: app.(*Jobs).finish, first: true}

  - name: as many goroutines as connections
    dump:
      - {stack: *tail, count: 150000}
      - {stack: [app.(*Jobs).read, net.(*conn).Read, internal/poll.(*FD).Read, runtime.gopark], count: 150000}
    expect: {quiet: goroutine-extreme}

  - name: the count keeps growing, and no profile says where
    metrics: {go_goroutines: 400000..520000}
    expect:
      fires: {rule: goroutine-count-growth, severity: warning}

  - name: a growing count joins the place where they gather
    metrics: {go_goroutines: 200..2600}
    goroutines: [{stack: *watch, count: 100..2500}]
    expect: {quiet: goroutine-count-growth, alarms: 1}

  - name: a large count that stays
    metrics: {go_goroutines: [400000, 400900, 399000, 401000, 400500]}
    expect: {quiet: goroutine-count-growth}

  - name: a lone mutex profile
    snapshots: 1
    mutex: [{stack: [*http, app.show, app.(*Cache).Get, sync.(*Mutex).Unlock], delay: 900s}]
    expect:
      fires: {rule: lock-largest, culprit: app.(*Cache).Get, severity: info}

  - name: a lone mutex profile with next to no delay
    snapshots: 1
    mutex: [{stack: [*http, app.show, app.(*Cache).Get, sync.(*Mutex).Unlock], delay: 2ms}]
    expect: {quiet: lock-largest}

  - name: in a lone block profile, a request's wait goes before an idle worker's
    snapshots: 1
    block: [{stack: [app.(*Pool).work, *select], delay: 9000s}, {stack: *publish, delay: 700s}]
    expect:
      fires: {rule: wall-largest, culprit: app.(*Audit).record, severity: info}

  - name: a lone block profile of the runtime's own waits
    snapshots: 1
    block: [{stack: [runtime/trace.Start.func1, *select], delay: 9000s}]
    expect: {quiet: wall-largest}

  - name: a double-checked cache is no deadlock
    dump:
      - {stack: [*http, app.show, "app.(*Cache).Get:20", sync.(*RWMutex).RLock], count: 3, state: sync.RWMutex.RLock}
      - {stack: [*http, app.show, "app.(*Cache).Get:26", sync.(*RWMutex).Lock], count: 1, state: sync.RWMutex.Lock}
      - {stack: [app.janitor, "app.(*Cache).Sweep:50"], count: 1, state: running}
    expect: {quiet: [deadlock, lock-held], alarms: 0}

  - name: nor is it one in five snapshots
    goroutines:
      - {stack: [*http, app.show, "app.(*Cache).Get:20", sync.(*RWMutex).RLock], count: 3}
      - {stack: [*http, app.show, "app.(*Cache).Get:26", sync.(*RWMutex).Lock], count: 1}
      - {stack: [app.janitor, "app.(*Cache).Sweep:50"], count: 1}
    expect: {quiet: [deadlock, lock-queue], alarms: 0}

  - name: requests stand at the program's own semaphore, behind those that call out
    goroutines:
      - {stack: [*http, app.quote, "app.limited:10", *select], count: 8000}
      - {stack: [*http, app.quote, "app.limited:14", app.fetchRate, net/http.(*Client).do, *select], count: 16}
    expect:
      fires: {rule: goroutine-backlog, first: true, says: app.fetchRate}

  - name: requests wait for a backend that they have dialled themselves
    goroutines:
      - &probing {stack: [*http, app.probe, app.readBanner, net.(*conn).Read, internal/poll.(*FD).Read, runtime.gopark], count: 90}
      - {stack: [net/http.(*connReader).backgroundRead, net.(*conn).Read, internal/poll.(*FD).Read, runtime.gopark], count: 90}
    cpu: {stack: [*http, app.show], cores: 0.03}
    expect:
      fires: {rule: slow-dependency, culprit: app.readBanner}

  - name: handlers that have taken their connections over read from their clients
    goroutines: [*probing]
    cpu: {stack: [*http, app.show], cores: 0.03}
    expect: {quiet: slow-dependency, alarms: 0}

  - name: requests wait for goroutines of their own that hang in a file, and those are the cause
    goroutines:
      - {stack: [*http, app.scrape, app.(*Set).Collect, sync.(*WaitGroup).Wait, runtime.gopark], count: 10..250}
      - {stack: [app.(*Set).Collect.func1, app.readFile, os.OpenFile, syscall.openat, syscall.Syscall6], count: 10..250}
    expect:
      fires: {rule: goroutine-pileup, culprit: app.readFile, first: true}
      alarms: 1

  - name: a generator, idle workers at a type named a pool, and a batch at its semaphore are not stuck
    dump:
      - {stack: [app.(*Reloader).run, *select], count: 1, minutes: 90, state: select}
      - {stack: [app.ids], count: 1, minutes: 20, state: chan send}
      - {stack: [app.lines], count: 12, minutes: 90, state: chan send}
      - {stack: [app.(*WorkerPool).work, app.(*WorkerPool).Get], count: 8, minutes: 90, state: chan receive}
      - {stack: ["app.crawl.func1:10"], count: 44, minutes: 20, state: chan send}
      - {stack: ["app.crawl.func1:14", app.fetch, time.Sleep], count: 4, state: sleep}
    expect: {quiet: stuck, alarms: 0}

  - name: a few that began to send long after the start are stuck
    dump:
      - {stack: [app.(*Reloader).run, *select], count: 1, minutes: 90, state: select}
      - {stack: [app.lookup.func1], count: 5, minutes: 20, state: chan send}
    expect:
      fires: {rule: stuck, culprit: app.lookup.func1}

  - name: a receive from a nil channel is a lead
    dump: [{stack: [app.(*Batch).waitDone], count: 1, minutes: 5, state: chan receive (nil chan)}]
    expect:
      fires: {rule: suspicious-wait, says: never ends}
