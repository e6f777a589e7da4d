anchors:
  - &http [net/http.(*conn).serve, net/http.HandlerFunc.ServeHTTP]
  - &two_processors {go_trace_processors: 2}
  - &starved
    activity: {stack: net/http.(*conn).serve, running: 1.98s, runnable: 40s}
    sched: {stack: &render [*http, app.render], contentions: 200, delay: 40s}
  - &convoy
    wakeup:
      - {stack: [app.refresh, app.(*Cache).Reload, sync.(*Mutex).Unlock], waiter: app.(*Cache).Get,
         wait: sync.(*Mutex).Lock, delay: 900ms, holding: 900ms}
      - {stack: [*http, app.show, app.(*Cache).Get, sync.(*Mutex).Unlock], waiter: app.(*Cache).Get,
         wait: sync.(*Mutex).Lock, delay: 25s, holding: 2ms}
  - &get [*http, app.show, app.(*Cache).Get, sync.(*Mutex).Lock]
  - &idle {stack: app.(*Pool).work; runtime.selectgo, count: 8}
  - &assists
    assist: &helping {stack: &build [*http, app.report, runtime.mallocgc], contentions: 300, delay: 1.2s}
    activity: {stack: net/http.(*conn).serve, running: 1.8s}
  - &fsync [app.(*Log).flush, os.(*File).Sync, syscall.Fsync]

tests:
  - name: goroutines queue for busy processors
    metrics: *two_processors
    trace: *starved
    expect:
      fires: {rule: scheduler-starvation, severity: warning, culprit: app.render, says: 200ms}

  - name: starvation joins the hot handler that causes it
    metrics: *two_processors
    cpu: {stack: *render, cores: 1.9}
    trace: *starved
    expect:
      fires: {rule: scheduler-starvation, under: hot-handler}
      alarms: 1

  - name: a queue in the trace alone is a burst
    metrics: *two_processors
    cpu: {stack: *render, cores: 0.1}
    trace: *starved
    expect:
      fires: {rule: scheduler-starvation, severity: info}
      alarms: 0

  - name: a busy service whose waits are short, and whose collector keeps up
    metrics: *two_processors
    trace:
      activity: {stack: net/http.(*conn).serve, running: 1.9s, runnable: 9s}
      sched: {stack: *render, contentions: 6000, delay: 9s}
      assist: {stack: *build, contentions: 200, delay: 200ms}
      pause: {stack: runtime.gcBgMarkWorker, reason: GC mark termination, contentions: 30, delay: 15ms}
      spawn: {stack: *render, starts: app.render.func1, started: 3000}
      syscall: {stack: *fsync, contentions: 400, delay: 900ms}
    expect:
      quiet: [scheduler-starvation, assist-pressure, long-pauses, goroutine-churn, slow-syscall, lock-contention]

  - name: the holder of a lock is blamed, and not the queue that wakes itself
    mutex: []
    trace: *convoy
    expect:
      fires: {rule: lock-contention, severity: warning, culprit: app.(*Cache).Reload}
      alarms: 1

  - name: the trace names the holder that the goroutine profiles miss
    goroutines: [*idle, {stack: *get, count: [30, 28, 33, 29, 31]}]
    trace: *convoy
    expect:
      fires: {rule: lock-queue, culprit: app.(*Cache).Reload, says: The trace puts}
      alarms: 1

  - name: a queue that comes and goes is seen in the trace and in some of the goroutine profiles
    goroutines: [*idle, {stack: *get, count: [0, 28, 0, 0, 31]}]
    trace: *convoy
    expect:
      fires: {rule: lock-contention, severity: warning, culprit: app.(*Cache).Reload}

  - name: a queue that no goroutine profile shows was a hiccup
    goroutines: [*idle]
    trace: *convoy
    expect:
      fires: {rule: lock-contention, severity: info}
      alarms: 0

  - name: waiters from before the trace are told by the unlock that wakes them
    trace:
      wakeup:
        - {stack: [*http, app.save, app.(*Cache).Put, sync.(*Mutex).Unlock], delay: 5s, holding: 1s}
        - {stack: [app.dispatch, runtime.chansend1], delay: 50s, holding: 1s}
    expect:
      fires: {rule: lock-contention, culprit: app.(*Cache).Put}
      alarms: 1

  - name: waiting for a group of goroutines is no contention
    trace:
      wakeup: {stack: [app.fetch, sync.(*WaitGroup).Done], waiter: app.show, wait: sync.(*WaitGroup).Wait, delay: 50s, holding: 1s}
    expect: {quiet: lock-contention}

  - name: the application stops the world
    trace:
      pause: {stack: [app.watch, runtime.ReadMemStats], reason: read mem stats, contentions: 100, delay: 400ms}
    expect:
      fires: {rule: long-pauses, severity: warning, culprit: app.watch}

  - name: the collector's pauses are long, and no allocation is to blame
    trace:
      pause: {stack: *build, reason: GC sweep termination, contentions: 4, delay: 600ms}
    expect:
      fires: {rule: long-pauses, severity: warning, says: the garbage collector stops}

  - name: an idle process's pauses are the machine's doing
    cpu: {stack: *render, cores: 0.02}
    trace:
      pause: {stack: *build, reason: GC sweep termination, contentions: 4, delay: 600ms}
    expect: {quiet: long-pauses}

  - name: the capture's own goroutine dump is no finding
    trace:
      pause: {stack: [*http, net/http/pprof.Index, runtime.Stack], reason: all goroutines stack trace, contentions: 6, delay: 700ms}
    expect: {quiet: long-pauses}

  - name: requests do the collector's work
    metrics: *two_processors
    trace: *assists
    expect:
      fires: {rule: assist-pressure, severity: warning, culprit: app.report}

  - name: an idle service is parked by one slow collection
    metrics: *two_processors
    trace: {assist: *helping, activity: {stack: net/http.(*conn).serve, running: 100ms}}
    expect: {quiet: assist-pressure}

  - name: assists join the GC pressure that the profiles show
    metrics: *two_processors
    cpu: [{stack: runtime.gcBgMarkWorker, cores: 1}, {stack: *build, cores: 0.2}]
    heap: {stack: [*http, app.report], in_use: 20MiB, allocated: 0..40GiB}
    trace: *assists
    expect:
      fires: {rule: gc-pressure, first: true, says: assists}
      alarms: 1

  - name: a slow fsync
    trace:
      syscall: {stack: *fsync, contentions: 3, delay: 950ms}
    expect:
      fires: {rule: slow-syscall, severity: warning, culprit: app.(*Log).flush, says: syscall.Fsync}

  - name: a slow fsync joins the slow disk
    service: etcd
    metrics:
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.256"}': 0
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.512"}': 0..400
      'etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"}': 0..400
      etcd_disk_wal_fsync_duration_seconds_count: 0..400
      etcd_disk_wal_fsync_duration_seconds_sum: 0..120
    trace:
      syscall: {stack: *fsync, contentions: 3, delay: 950ms}
    expect:
      fires: {rule: slow-syscall, under: etcd-slow-fsync}
      alarms: 1

  - name: a loop that waits in a system call is at rest
    trace:
      syscall: {stack: [app.(*Watcher).run, golang.org/x/sys/unix.EpollWait], contentions: 16, delay: 8s}
    expect: {quiet: slow-syscall}

  - name: a goroutine for each item
    metrics: *two_processors
    trace:
      spawn: {stack: [*http, app.total], starts: app.total.func1, started: 400000}
    expect:
      fires: {rule: goroutine-churn, severity: warning, culprit: app.total}

  - name: requests wait for a lock on a file
    metrics: *two_processors
    trace:
      syscall: {stack: [*http, app.stamp, syscall.Flock, syscall.Syscall], contentions: 30, delay: 6s}
    expect:
      fires: {rule: slow-syscall, culprit: app.stamp}
