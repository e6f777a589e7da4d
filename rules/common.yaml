# Names that every rule can use. A team's `let` changes them one by one.
let:
  # The cores that the process can use; 4 where the bundle doesn't say.
  capacity: >-
    min(otherwise(last(metric("cpu_quota")), 1000),
        otherwise(last(metric("gomaxprocs")), otherwise(last(metric("cores")), 4)))
  # CPU below this many cores is too little to be anyone's problem, whatever its share.
  noticeable: min(30% * capacity, min(0.8, max(0.2, 2% * capacity)))
  # The memory that the process can still take before it is killed.
  headroom: >-
    0B + min(last(metric("host_available")),
             otherwise(last(metric("memory_limit")) - last(metric("cgroup_anonymous")), 1000TiB))
  busiest_request: pick(requests, share >= 50% and otherwise(latency < 10s, true), summary)
  slowest_request: pick(requests, share >= 60% and in_flight >= 5, summary)
  request_file: pick(requests, true, file)
  # The condition that made a watch collect from this target.
  trigger: record("trigger", "condition")

# The topics of the summary's last lines. A topic counts as checked where its `rule` could be judged.
checks:
  - {name: CPU, rule: hot-handler, fine: "{cpu.cores} cores"}
  - {name: goroutines, rule: goroutine-pileup, fine: "{goroutines.total}"}
  - {name: heap, rule: heap-growth, fine: "{heap.last}"}
  - {name: locks, rule: lock-contention}
  - {name: file descriptors, rule: fd-growth, fine: '{last(metric("descriptors"))}'}
  - {name: threads, rule: thread-growth}
  - {name: resident memory, rule: rss-growth, fine: '{last(metric("rss")):bytes}'}
  - {name: host, rule: host-saturated}
  - {name: logs, rule: error-storm}
