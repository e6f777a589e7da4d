# Names that every rule can use. A user's `let` changes them one by one.
let:
  machine_cores: otherwise(last(metric("cores")), 4)
  # The cores that the process can use; 4 where the bundle doesn't say.
  capacity: min(otherwise(last(metric("cpu_quota")), 1000), otherwise(last(metric("gomaxprocs")), machine_cores))
  # CPU use below this many cores is never a problem, whatever its share. V8's own profiles, which have no date, sample
  # the event loop by wall clock and include blocking calls, so their threshold is higher.
  noticeable: if(node and not surely(capture.span > 0s), 0.5, min(30% * capacity, min(0.8, max(0.2, 2% * capacity))))
  # The memory that the process can still allocate before it is killed.
  headroom: >-
    0B + min(last(metric("host_available")),
             otherwise(last(metric("memory_limit")) - last(metric("cgroup_anonymous")), 1000TiB))
  busiest_request: pick(requests, share >= 50% and otherwise(latency < 10s, true), summary)
  slowest_request: pick(requests, share >= 60% and in_flight >= 5, summary)
  request_file: pick(requests, true, file)
  # The condition that made a watch collect from this target.
  trigger: record("trigger", "condition")
  # A trend takes three snapshots.
  min_snapshots: 3
  has_trend: surely(capture.stack_snapshots >= min_snapshots)
  snapshot_interval: capture.span / (capture.snapshots - 1)
  mostly_unnamed: surely(capture.unnamed_share > 50% and otherwise(cpu.cores >= noticeable, true))
  # The bundle is untrusted, so its address is put in a suggested command only if it looks like one.
  has_address: surely(capture.address =~ '^[\w\[][\w.:/\[\]-]*$')
  capture_step: if(native, "run cprof-debug --pid PID", "run cprof-debug HOST:PORT")
  local_step: if(native, "run cprof-debug --pid PID", "run cprof-debug on the service's machine")

# The topics that a report calls fine or not checked. A check has the keys:
#   applies    a condition on the target. A topic is also left out where none of its rules applies
#   rule       one or several, of which one must be evaluated. A check without any is never listed as fine
#   needs_all_rules   true: so must every rule that applies and whose `check` names this topic
#   requires   conditions (`that`) which must hold too, each with the reason to give where it doesn't (`else`)
#   kinds      a finding with one of these kinds or rule ids keeps it from being fine, as does any whose `check` names it
#   fine       what to add where it is fine
#   step       what would get it checked. A report offers the one that most unchecked topics share
#   covers     the part of `healthy` that it proves. Each part needs a checked topic on every target
checks:
  - name: uptime
    covers: uptime
    requires:
      - {that: not capture.truncated, else: the bundle is incomplete}
      - {that: not capture.altered, else: a file was changed after it was collected}
      - {that: capture.span > 0s, else: nothing was observed over a span of time}
      - that: not any(events, kind =~ "^(exit|restart|no-answer|unreachable|container-waiting|pod-failed)$")
        else: it was down or out of reach at some time
      # Other collectors don't record that a service stopped answering. Its profiles just end.
      - that: capture.snapshots < 2 or otherwise(capture.planned - capture.span <= 1.5 * snapshot_interval + 5s, true)
        else: "the profiles cover only {capture.span} of {capture.planned}"
  - name: CPU
    covers: CPU
    rule: hot-handler
    requires:
      - {that: cpu.cores >= 0, else: the CPU profile does not say how long it ran}
      - {that: not mostly_unnamed, else: "{capture.unnamed_share} of it is in functions with no name"}
    kinds: [cpu-hot, gc-pressure, host-cpu, cpu-throttled, host-steal, scheduler-delay, freeze]
    fine: "{cpu.cores} cores"
    step: '{if(mostly_unnamed, "name the unstripped program with --binary", capture_step)}'
  - name: goroutines
    covers: goroutines or threads
    rule: goroutine-pileup
    requires:
      - {that: capture.stack_snapshots >= min_snapshots, else: &no_trend "a trend takes {min_snapshots} snapshots"}
    kinds: [goroutine-pileup, lock-contention, hang, dependency, fatal-error]
    fine: "{goroutines.total}"
    step: "{capture_step}"
  - name: heap
    covers: memory
    rule: heap-growth
    requires:
      - {that: known(capture.heap_snapshots) or capture.heap_deltas == 0, else: a delta profile does not show its size}
      - {that: capture.heap_snapshots >= min_snapshots, else: *no_trend}
    kinds: [heap-growth, heap-large, gc-pressure, oom-kill, go-out-of-memory]
    fine: "{heap.last}"
    step: '{if(native, "", capture_step)}'
  - name: locks
    applies: not java
    rule: lock-contention
    requires:
      - {that: capture.stack_snapshots >= min_snapshots, else: "a lock that stays held takes {min_snapshots} snapshots to show"}
    kinds: [lock-contention, hang, fatal-error]
  - name: Java locks
    applies: java
    rule: lock-queue
    requires:
      # Native stacks are enough if a perf map names their Java frames, and none waits for a monitor.
      - &java_dumps
        that: >-
          not java or surely(any(threads.groups, stack =~ "(^| )(java|jdk)\.\w+\.")
          and not any(threads.groups, stack =~ "^ObjectMonitor::(enter|EnterI|ReenterI)"))
        else: there is no Java thread dump
      - &three_dumps {that: not java or has_trend, else: *no_trend}
    kinds: [lock-contention, hang]
  - {name: file descriptors, rule: fd-growth, fine: '{last(metric("descriptors"))}', step: &on_its_machine "{local_step}"}
  - name: threads
    covers: goroutines or threads
    rule: thread-growth
    requires:
      - {that: native or capture.stack_snapshots >= min_snapshots, else: they are judged with the goroutines}
      - *java_dumps
      - *three_dumps
    kinds: [thread-pileup, hang, dependency, fatal-error]
    step: *on_its_machine
  - name: resident memory
    covers: memory
    rule: [rss-growth, native-rss-growth, native-rss-unexplained]
    requires:
      - {that: native or capture.heap_snapshots >= min_snapshots, else: it is judged with the heap}
      - {that: not heap_has_only_totals or heap_total_is_flat, else: it is judged with the heap}
      - &java_heap_has_room
        that: not surely(least(metric("old_heap")) >= 80% * last(metric("old_heap_limit")))
        else: the JVM's old generation is nearly full
    kinds: [heap-growth, memory-growth, host-memory, oom-kill, out-of-memory, go-out-of-memory]
    fine: '{last(metric("rss")):bytes}'
    step: *on_its_machine
  - name: Java heap
    covers: memory
    applies: java and known(metric("old_heap"))
    rule: gc-pauses
    requires: [*java_heap_has_room]
    kinds: [gc-pressure, oom-kill, out-of-memory]
    fine: '{last(metric("old_heap")):bytes} in the old generation'
  # An idle .NET process may not collect for minutes. Its heap's size then bounds what it can have leaked.
  - name: managed heap's size
    covers: memory
    applies: dotnet and known(metric("managed_heap")) and not known(metric("live_heap"))
    requires:
      - {that: 'growth(metric("managed_heap")) < 32MiB', else: no collection showed how much of it is alive}
  - {name: host, rule: host-saturated, kinds: [host-cpu], step: *on_its_machine}
  - {name: logs, rule: error-storm, step: collect with --log-file FILE or --unit UNIT}

# The command that an insufficient report suggests: the first whose `when` holds for the first target that lacks
# evidence. A user's entries go before these. INPUT stands for the triaged input.
follow_up:
  - when: mostly_unnamed and any(cpu.functions, function == "[too brief to sample]" and share >= 25%)
    run: [sudo, cprof-debug, --pid, PID]
  - {when: mostly_unnamed and not known(capture.interpreter), run: [cprof-triage, INPUT, --binary, UNSTRIPPED_PROGRAM]}
  - when: record("pod", "namespace") =~ '^[a-z0-9][a-z0-9-]*$'
    run: [cprof-debug, --namespace, '{record("pod", "namespace")}', --selector, LABELS]
  - when: known(record("pod", "metadata.name"))
    run: [cprof-debug, --namespace, NAMESPACE, --pod, POD]
  - {when: has_address and capture.refused > 0, run: [cprof-debug, "{capture.address}", --token-file, TOKEN_FILE]}
  - {when: has_address, run: [cprof-debug, "{capture.address}"]}
  - {when: native, run: [cprof-debug, --pid, PID]}
  - {run: [cprof-debug, "HOST:PORT"]}
