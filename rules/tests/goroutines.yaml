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
      fires: {rule: lock-pileup, severity: critical, says: [45 minutes, No holder was found]}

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
