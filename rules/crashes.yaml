# Crashes that logs report. The table `crashes` has a row for each bug, however often it happened.
let:
  # A crash from long before the capture ranks below what the capture itself shows.
  stale_crash_age: 1h

anchors:
  - &rank if(surely(before_capture > stale_crash_age), 30, 110)
  - &where "{function} at {place}"
  - &detail "{detail}"
  - &once {text: "At {first_time}", when: count == 1}
  - &repeated {text: "{count} times, from {first_time} to {last_time}", when: count > 1}
  - &repeated_undated {text: "{count} times", when: count > 1 and not known(first_time)}
  - &source "Logged by {process}"
  - &ends_process
    - &restarted {rule: restart, when: &recent not surely(before_capture > stale_crash_age)}
    - &died {for: events, kind: crash, when: *recent}
    - &outage {kind: outage, when: *recent}
    - {rule: fatal-log-line}
    - {rule: recovered-panic, when: same_culprit}
    - {rule: segfault-in-kernel-log}

rules:
  - id: panic
    about: A Go program panicked
    kind: panic
    check: logs
    for: crashes
    when: kind == "panic"
    severity: critical
    score: *rank
    limit: 20
    explains: *ends_process
    culprit: &culprit "{function}"
    title: &crash_title ["Crash in {function}: {message}", "Crash: {message}"]
    evidence: [*where, "It had called {callee}", *detail, *once, *repeated, *repeated_undated, *source]
    advice:
      - when: not known(function)
        text: The log has no stack for it. Get the lines that follow it on the program's standard error.
      - when: message =~ "nil pointer dereference|nil map"
        text: Find which value can be nil on that line, and what left it unset.
      - when: message =~ "out of range"
        text: Check the length before that line, and find the input that was too short.
      - when: message =~ "closed channel"
        text: Let only the sender close the channel, and only once.
      - Start from that line. If the program is not yours, look for the message in its issues and release notes.
    reproduce: [logs]

  - id: fatal-error
    about: The Go runtime stopped the program
    kind: panic
    check: logs
    for: crashes
    let:
      deadlock: message =~ "all goroutines are asleep"
      out_of_threads: message =~ "thread exhaustion|newosproc"
    when: kind == "fatal-error"
    severity: critical
    score: *rank
    limit: 20
    explains:
      - *restarted
      - *died
      - *outage
      - {rule: fatal-log-line}
      - {kind: goroutine-pileup, when: deadlock or out_of_threads}
      - {kind: lock-contention, when: deadlock}
      - {kind: hang, when: deadlock or out_of_threads}
      - {kind: thread-pileup, when: out_of_threads}
    culprit: *culprit
    title: *crash_title
    evidence: [*where, "It had called {callee}", *detail, *once, *repeated, *repeated_undated, *source]
    advice:
      - when: message =~ "concurrent map"
        text: Another goroutine was writing the same map. Guard it with a mutex; a build with -race shows both sides.
      - when: message =~ "stack overflow"
        text: Find why the calls at the top of the stack recurse without end.
      - when: deadlock
        text: Every goroutine waits for another. Find which one was meant to end this wait.
      - when: out_of_threads
        text: Each goroutine in a system call, in cgo or locked to its thread takes a thread. Bound how many do that here.
      - when: message =~ "nlock of unlocked"
        text: Find the path that unlocks twice, or without having locked.
      - when: message =~ "unexpected signal" and surely(callee =~ "cgocall")
        text: The fault is in the C code under this call. Check what is passed to it, and whether that was freed.
      - when: message =~ "fault|unexpected signal|bad pointer|corrupt"
        text: Memory was corrupted, perhaps long before. Look for a data race with -race, and at uses of unsafe and cgo.
      - Look for the message in the issues of the program and of Go.
    reproduce: [goroutines]

  - id: go-out-of-memory
    about: The Go runtime could not get memory
    kind: panic
    check: logs
    for: crashes
    let:
      # An allocation of this size is the cause itself. A smaller one was only the last of many.
      huge: surely(bytes >= 1GiB)
    when: kind == "out-of-memory" and runtime == "go"
    severity: critical
    score: *rank
    limit: 20
    explains: *ends_process
    culprit: *culprit
    title: *crash_title
    evidence: ["It asked for {bytes} at once", *where, *detail, *once, *repeated, *repeated_undated, *source]
    advice:
      - when: huge
        text: One allocation of that size is no leak. Check where its length comes from, and put a limit on it.
      - This allocation may only have been the last. A heap profile from before the crash shows what filled the memory.
    reproduce: [logs]

  - id: out-of-memory
    about: Java, Node or .NET ran out of memory
    kind: crash
    check: logs
    for: crashes
    when: kind == "out-of-memory" and runtime != "go"
    severity: critical
    score: *rank
    limit: 20
    explains: &ends_and_logs [*restarted, *died, *outage, {rule: fatal-log-line}, {rule: survived-exception}]
    culprit: *culprit
    title: ["Out of memory in {function}: {message}", "Out of memory: {message}"]
    evidence: [*where, *once, *repeated, *repeated_undated, *source]
    advice:
      - when: message =~ "native thread"
        text: The process may start no more threads. Find what starts them in a thread dump, or raise the limit on processes.
      - when: message =~ "Metaspace|class space|PermGen"
        text: Classes fill the memory. Look for class loaders that are never released.
      - when: message =~ "(?i)direct buffer"
        text: Direct buffers fill their limit. Look for ones that are never released, or raise -XX:MaxDirectMemorySize.
      - when: message =~ "insufficient memory"
        text: The JVM was refused memory outside its heap. Lower -Xmx, or give the machine more.
      - when: runtime == "java"
        text: The allocation that failed may only have been the last. Run with -XX:+HeapDumpOnOutOfMemoryError to see what fills the heap.
      - when: runtime == "node"
        text: Run with --heapsnapshot-near-heap-limit=1 to see what fills the heap, or raise --max-old-space-size.
      - Collect from the process while its heap grows, to see what fills it.
    reproduce: [logs]

  - id: fatal-signal
    about: A signal ended the program
    kind: crash
    check: logs
    for: crashes
    when: kind == "signal" and runtime != "kernel"
    severity: critical
    score: *rank
    limit: 20
    explains: *ends_process
    culprit: *culprit
    title: *crash_title
    evidence: [*where, *detail, *once, *repeated, *repeated_undated, *source]
    advice:
      - when: runtime == "java"
        text: The JVM's hs_err_pid file names the native frame at fault.
      - when: detail =~ "sent with kill"
        text: Find what sent it. A watchdog does that to a program that hangs, and the dump then shows where.
      - when: detail =~ "pthread_create"
        text: The process may start no more threads. Bound the calls that block one, or raise the limit on processes.
      - when: stack =~ "cgocall"
        text: The fault is in the C code under this call. Check what is passed to it, and whether that was freed.
      - Run with GOTRACEBACK=crash to get a core file, which shows the native stack.
    reproduce: [logs]

  - id: segfault-in-kernel-log
    about: The kernel's log has a segmentation fault
    kind: crash
    check: logs
    for: crashes
    when: kind == "signal" and runtime == "kernel"
    critical: restarted
    score: 24
    limit: 20
    explains: [*restarted, *died, *outage]
    title: "Segmentation fault in {process}"
    evidence: ["{message}", *once, *repeated, *repeated_undated]
    advice: "`coredumpctl info` shows its stack, where core files are kept."
    reproduce: [logs]

  - id: unhandled-exception
    about: An exception ended a Java, .NET or Node program
    kind: crash
    check: logs
    for: crashes
    when: kind == "exception"
    severity: critical
    score: *rank
    limit: 20
    explains: *ends_and_logs
    culprit: *culprit
    title: *crash_title
    evidence: [*where, "It had called {callee}", *detail, *once, *repeated, *repeated_undated, *source]
    advice: Start from the innermost cause, in that function.
    reproduce: [logs]

  - id: survived-exception
    about: An exception ended a thread or a request
    kind: crash
    check: logs
    for: crashes
    when: kind == "survived-exception"
    score: 60
    limit: 20
    explains: [{kind: error-storm}]
    culprit: *culprit
    title: ["Unhandled exception in {function}: {message}", "Unhandled exception: {message}"]
    evidence: [*where, *detail, *once, *repeated, *repeated_undated, *source]
    advice: The process went on, but that thread or request did not. Start from the innermost cause.
    reproduce: [logs]

  - id: recovered-panic
    about: A Go program panicked and recovered
    kind: panic
    check: logs
    for: crashes
    when: kind == "recovered-panic"
    score: 70
    limit: 20
    explains: [{kind: error-storm}, {rule: fatal-log-line}]
    culprit: *culprit
    title: ["Recovered in {function}: {message}", "Recovered: {message}"]
    evidence: [*where, "It had called {callee}", *once, *repeated, *repeated_undated, *source]
    advice: The process went on, but the request or job failed, and a lock that it held without defer is still held.
    reproduce: [logs]

  - id: data-race
    about: Go's race detector found a data race
    kind: data-race
    check: logs
    for: crashes
    when: kind == "data-race"
    score: 75
    limit: 20
    culprit: *culprit
    title: ["Data race in {function} and {other_function}", "Data race in {function}", Data race]
    evidence: [*where, "{other_function} at {other_place}", *detail, *once, *repeated, *repeated_undated, *source]
    advice: Guard both accesses with the same lock, or make them atomic.
    reproduce: [logs]

  - id: test-timeout
    about: "`go test` gave up on a test that hangs"
    kind: hang
    check: logs
    for: crashes
    when: kind == "test-timeout"
    severity: critical
    score: *rank
    limit: 20
    explains: [{kind: goroutine-pileup}, {kind: lock-contention}, {kind: hang, when: not effect_stack =~ "^testing\.tRunner$"}, {rule: fatal-log-line}]
    culprit: *culprit
    title: ["A test hangs in {function}: {message}", "A test hangs: {message}"]
    evidence: ["Still running: {detail}", *where, "It had called {callee}", *once, *repeated, *repeated_undated]
    advice: Find the goroutine that was meant to end this wait, and where that one stands in the dump.
    reproduce: [goroutines]

  - id: oom-in-log
    about: The log says that a process was killed for lack of memory
    kind: oom-kill
    check: logs
    for: crashes
    when: kind == "oom-kill"
    severity: critical
    score: if(runtime == "kernel", 28, 25)
    limit: 20
    # systemd and container runtimes repeat what the kernel says.
    explains:
      - {kind: oom-kill, for: crashes, when: runtime == "kernel" and effect.runtime != "kernel"}
      - *restarted
      - *died
      - *outage
    title: 'OOM kill: {otherwise(if(runtime == "container", "a container", process), "a process")} was killed for lack of memory'
    evidence: ["{message}", "It had {bytes} resident", *detail, *once, *repeated, *repeated_undated]
    advice:
      - when: message =~ "^Out of memory"
        text: The whole machine ran out, so another process may have taken the memory. Find what grew, in a capture from before the kill.
      - Find what grew, in a capture from before the kill, or raise the memory limit.
    reproduce: [logs]
