anchors:
  - &all [panic, fatal-error, go-out-of-memory, out-of-memory, fatal-signal, segfault-in-kernel-log, unhandled-exception,
          survived-exception, recovered-panic, data-race, test-timeout, oom-in-log]
  - &nil_map |
    panic: assignment to entry in nil map

    goroutine 7 [running]:
    shop/cart.Add(0x0)
    	/src/cart/cart.go:12 +0x1d

tests:
  - name: words that only sound like a crash
    logs:
      - "2026-01-05T09:00:00Z [INFO] starting with -XX:+HeapDumpOnOutOfMemoryError and panic_on_oom=0"
      - '2026-01-05T09:00:01Z [INFO] container exited: {"OOMKilled": false}'
      - "2026-01-05T09:00:02Z [INFO] Process terminated. Cleaning up"
      - "2026-01-05T09:00:03Z [INFO] Killed process 12 (backup) on request"
      - |
        2026-01-05T09:00:04Z [WARN] retrying
        java.io.IOException: closed
        	at shop.Cart.load(Cart.java:12)
      - |
        SIGQUIT: quit
        PC=0x46fd81 m=0 sigcode=0

        goroutine 1 [running]:
        main.main()
        	/src/main.go:9 +0x1d
    expect: {quiet: *all}

  - name: without a log nothing is said of crashes
    metrics: {go_threads: 10}
    expect: {skipped: *all}

  - name: a panic explains the restart
    logs: [*nil_map]
    metrics: {process_cpu_seconds_total: [500, 510, 1, 4, 7]}
    expect:
      fires:
        - {rule: panic, severity: critical, first: true, culprit: shop/cart.Add, says: [nil map, "cart.go:12"]}
        - {rule: restart, under: panic}

  - name: a crash loop is one finding
    logs: [{line: *nil_map, repeat: 14}]
    expect: {fires: {rule: panic, says: 14 times}, alarms: 1}

  - name: different fatal errors are different findings
    logs: ["fatal error: concurrent map writes", "fatal error: stack overflow"]
    expect:
      fires: [{rule: fatal-error, says: concurrent map}, {rule: fatal-error, says: recurse}]
      alarms: 2

  - name: a handler panics
    logs: ["2026/01/05 09:00:00 http: panic serving 10.0.0.9:51234: runtime error: index out of range [3] with length 3"]
    expect:
      fires: {rule: recovered-panic, severity: warning, says: index out of range}

  - name: one allocation is too large
    logs:
      - |
        runtime: out of memory: cannot allocate 68719476736-byte block (3833856 in use)
        fatal error: out of memory
    expect:
      fires: {rule: go-out-of-memory, says: [64.0 GiB, no leak]}

  - name: the JVM's heap is full
    logs: ["java.lang.OutOfMemoryError: Java heap space"]
    expect:
      fires: {rule: out-of-memory, severity: critical, says: HeapDumpOnOutOfMemoryError}

  - name: C code faults
    logs:
      - |
        SIGSEGV: segmentation violation
        PC=0x6a1850 m=7 sigcode=1 addr=0x150
        signal arrived during cgo execution

        goroutine 8 [syscall]:
        runtime.cgocall(0x69cbf0, 0xc00012f6d0)
        	/go/src/runtime/cgocall.go:167 +0x4b
        shop/image.Resize()
        	/src/image/image.go:4 +0x1d
    expect:
      fires: {rule: fatal-signal, culprit: shop/image.Resize, says: C code}

  - name: the kernel reports a segmentation fault
    logs: ["[ 812.004211] shop[4211]: segfault at 0 ip 000055d0 sp 00007ffc error 4 in shop[55d0+1000]"]
    expect:
      fires: {rule: segfault-in-kernel-log, severity: warning, says: in shop}

  - name: an exception ends the process
    logs: ["Unhandled exception. System.InvalidOperationException: no cart\n   at Shop.Cart.Load()"]
    expect:
      fires: {rule: unhandled-exception, severity: critical, culprit: Shop.Cart.Load}

  - name: an exception ends one thread
    logs: ["Exception in thread \"pool-1\" java.lang.IllegalStateException: no cart\n\tat shop.Cart.load(Cart.java:12)"]
    expect:
      fires: {rule: survived-exception, severity: warning, culprit: shop.Cart.load}

  - name: a data race
    logs:
      - |
        WARNING: DATA RACE
        Write at 0x00c000018168 by goroutine 7:
          shop/cart.Add()
              /src/cart/cart.go:12 +0x44

        Previous read at 0x00c000018168 by main goroutine:
          shop/cart.Total()
              /src/cart/cart.go:30 +0x88
    expect:
      fires: {rule: data-race, says: [cart.Add, cart.Total]}

  - name: a test waits in a helper of another repository
    logs:
      - |
        panic: test timed out after 10m0s
        	running tests:
        		TestCart (10m0s)

        goroutine 9 [select, 10 minutes]:
        example.org/kit/wait.For()
        	/mod/wait.go:3 +0x1
        example.com/acme/shop/cart.awaitSave()
        	/src/cart/cart.go:40 +0x1
        example.com/acme/shop/cart.TestCart(0xc000003a40)
        	/src/cart/cart_test.go:8 +0x1
        testing.tRunner(0xc000003a40, 0x5941b0)
        	/go/src/testing/testing.go:2036 +0xea
    expect:
      fires: {rule: test-timeout, culprit: example.com/acme/shop/cart.awaitSave, says: "running: TestCart"}

  - name: the kernel and systemd report one OOM kill
    logs:
      - "Jan 05 09:00:00 node-1 kernel: Out of memory: Killed process 4211 (shop) total-vm:9000000kB, anon-rss:1048576kB"
      - "Jan 05 09:00:00 node-1 systemd[1]: shop.service: A process of this unit has been killed by the OOM killer."
    expect:
      fires: {rule: oom-in-log, first: true, says: [shop was killed, 1.0 GiB]}
      alarms: 1
