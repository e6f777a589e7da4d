# These rules apply only if the collector ran on the target's host. A problem of the host is a warning if it affects the
# service, and information otherwise.
let:
  host_busy: 1 - (rate(metric("host_idle")) + rate(metric("host_iowait"))) / last(metric("cores"))
  own_cores: 0 + rate(metric("cpu_seconds"))
  starved: surely(rate(metric("run_queue_seconds")) >= max(1, 2 * own_cores) and own_cores >= 0.1)

rules:
  - id: host-saturated
    about: The machine's CPUs are all busy
    kind: host-cpu
    check: host
    when: host_busy >= 90%
    severity: info
    warning: starved or own_cores >= 90% * last(metric("cores"))
    title: "The machine's CPUs are {host_busy:share} busy"
    evidence:
      - 'The service uses {own_cores} of {last(metric("cores"))} cores, and the load is {last(metric("host_load"))}'
      - 'Its threads wait for a core: {max(0, rate(metric("run_queue_seconds")))} at a time, on average'
      - 'Some task waited for a core {rate(metric("cpu_stalled")):share} of the time'
    advice: Add cores, or move work off this machine.

  - id: busy-neighbour
    about: Another process, not the service, is the busy one
    kind: host-cpu
    check: host
    for: host.processes
    when: not target and not collector and cores >= 0.8 and cores >= 2 * own_cores and host_busy >= 50%
    severity: info
    warning: starved and host_busy >= 90%
    size: cores
    limit: 1
    culprit: "{name}"
    title: "Another process is the busy one: {name} (pid {pid}) uses {cores} cores"
    evidence: ['The service uses {own_cores} of {last(metric("cores"))} cores; the machine is {host_busy:share} busy']
    advice: Look at that process, or give it a CPU limit.

  - id: cpu-throttled
    about: The cgroup's CPU quota holds the service back
    kind: cpu-throttled
    check: host
    applies: known(metric("cpu_quota"))
    let:
      throttled: increase(metric("throttled_periods")) / max(1, increase(metric("cpu_periods")))
    when: throttled >= 25%
    title: 'The CPU quota of {last(metric("cpu_quota"))} cores stopped the service in {throttled:share} of its periods'
    evidence:
      - 'Its threads were held for {increase(metric("throttled_seconds")):seconds}, while it used {own_cores} cores'
      - {text: 'GOMAXPROCS is {last(metric("gomaxprocs"))}, so it spends the quota in bursts', when: 'last(metric("gomaxprocs")) >= last(metric("cpu_quota")) + 1'}
    advice: Raise the CPU limit, and keep GOMAXPROCS at the limit, rounded up.

  - id: gomaxprocs-over-quota
    about: Go runs on many more threads than the CPU quota can feed
    kind: cpu-throttled
    check: host
    applies: known(metric("cpu_quota"))
    when: last(metric("gomaxprocs")) >= max(3, 2 * last(metric("cpu_quota")))
    severity: info
    title: 'GOMAXPROCS is {last(metric("gomaxprocs"))}, but the CPU quota is {last(metric("cpu_quota"))} cores'
    evidence: ["A burst on all threads, such as a collection, uses up a period's quota and stalls every request"]
    advice: Set GOMAXPROCS to the quota, rounded up. Go does so by itself where go.mod says 1.25 or later.

  - id: cpu-stolen
    about: The hypervisor gives the machine's CPU time to others
    kind: host-steal
    check: host
    let:
      stolen: rate(metric("host_steal")) / last(metric("cores"))
    when: stolen >= 10%
    severity: info
    warning: stolen >= 25% and own_cores >= noticeable
    title: "The hypervisor took {stolen:share} of the machine's CPU time"
    evidence: ['{increase(metric("host_steal")):seconds} were stolen during the capture']
    advice: Check a burstable instance's CPU credits, or move to a less crowded host.

  - id: swapping
    about: The machine is swapping
    kind: host-memory
    check: host
    let:
      traffic: 0B/s + rate(metric("host_swap_in")) + rate(metric("host_swap_out"))
    when: traffic >= 1MiB/s
    severity: info
    warning: surely(last(metric("swapped")) >= 32MiB)
    title: "The machine swaps {traffic}"
    evidence: ['{last(metric("swapped")):bytes} of the service is swapped out; {last(metric("host_available")):bytes} is available']
    advice: Every garbage collection touches the whole heap, so swap stalls a Go service. Add memory, or find what uses it.

  - id: memory-pressure
    about: Everything on the machine stalls for memory
    kind: host-memory
    check: host
    when: rate(metric("memory_stalled")) >= 10%
    size: 1
    title: 'All tasks were stalled for memory {rate(metric("memory_stalled")):share} of the time'
    evidence: ['{last(metric("host_available")):bytes} of {last(metric("host_memory")):bytes} is available']
    advice: Add memory, or find what uses it under "busiest.largest" in system.json.

  - id: memory-limit
    about: The service is close to its cgroup's memory limit
    kind: host-memory
    check: host
    applies: known(metric("memory_limit"))
    let:
      used: last(metric("cgroup_anonymous")) / last(metric("memory_limit"))
    when: used >= 90%
    critical: used >= 97%
    title: 'The cgroup has used {used:share} of its {last(metric("memory_limit")):bytes} of memory'
    evidence: ['Anonymous memory, which the kernel cannot drop: {values(metric("cgroup_anonymous")):sizes}']
    advice: The OOM killer comes next. Raise the limit, and set GOMEMLIMIT a little below it.

  - id: disk-full
    about: A filesystem is full
    kind: disk-full
    check: host
    for: host.filesystems
    when: not read_only and not unresponsive and (used >= 95% or inodes_used >= 95%)
    severity: info
    # The bundle doesn't say which filesystem the service writes to, so this fires only when writes would really fail.
    warning: available < 16MiB or inodes_used >= 99.9%
    culprit: "{mount}"
    title: '{mount} is {max(used, inodes_used)} full{if(inodes_used > used, " of inodes", "")}'
    evidence: ["{available} of {size} is free"]
    advice: If the service keeps its data or its log there, free space now.

  - id: disk-unresponsive
    about: A filesystem does not answer
    kind: disk-io
    check: host
    for: host.filesystems
    when: unresponsive
    severity: info
    warning: surely(any(goroutines.groups, wait =~ "disk|system call" and median >= 8))
    culprit: "{mount}"
    title: "{mount} ({type}) does not answer"
    evidence: ["Asking for its free space did not return"]
    advice: Whatever touches it will hang. Check its server or its device.

  - id: disk-slow
    about: A disk is saturated and slow
    kind: disk-io
    check: host
    for: host.disks
    when: busy >= 80% and latency >= 20ms
    severity: info
    warning: surely(any(goroutines.groups, wait == "disk" and median >= 1))
    culprit: "{name}"
    title: "Disk {name} is {busy} busy, and takes {latency} for a read or write"
    evidence: ["{operations} operations, {write_rate} written"]
    advice: Move the service's data to a faster disk, or away from whatever else writes there.

  - id: io-pressure
    about: Everything on the machine stalls for disks
    kind: disk-io
    check: host
    when: rate(metric("io_stalled")) >= 25%
    severity: info
    title: 'All tasks were stalled for I/O {rate(metric("io_stalled")):share} of the time'
    evidence: ['{rate(metric("host_iowait"))} cores were idle, waiting for a disk']
    advice: See which disk is busy under "disks" in system.json.
