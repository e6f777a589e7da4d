anchors:
  - &all_busy {cores: 4, idle_s: 0..10, iowait_s: 0, steal_s: 0, load_1m: 12}
  - &neighbour {processes: [{pid: 77, name: backup, cores: 3.2}, {pid: 42, name: app, cores: 0.5, target: true}]}

tests:
  - name: a machine at ease
    metrics: {go_sched_gomaxprocs_threads: 2}
    records:
      system:
        cpu: {cores: 4, idle_s: 0..400, iowait_s: 0..1, steal_s: 0..1}
        memory: {available_bytes: 6GiB, swap_in_bytes: 0, swap_out_bytes: 0, oom_kills: 3}
        pressure: {memory: {full_s: 0}, io: {full_s: 0..1}}
        process: {cpu_s: 0..30, run_queue_s: 0..1}
        cgroup: {quota_cores: 2, periods: 0..1200, throttled_periods: 0..12, memory_limit_bytes: 2GiB, anonymous_bytes: 500MiB}
        busiest: {processes: [{pid: 42, name: app, cores: 0.25, target: true}, {pid: 77, name: backup, cores: 0.3}]}
        disks: [{name: sda, reads: 0..100, writes: 0..900, read_s: 0..1, write_s: 0..1, busy_s: 0..5, write_bytes: 0..50MiB}]
        filesystems:
          - {mount: /, type: ext4, total_bytes: 100GiB, used_bytes: 40GiB, available_bytes: 60GiB}
          - {mount: /snap/core, type: squashfs, read_only: true, total_bytes: 60MiB, used_bytes: 60MiB, available_bytes: 0}
    expect:
      quiet: [host-saturated, busy-neighbour, cpu-throttled, gomaxprocs-over-quota, cpu-stolen, swapping, memory-pressure,
              memory-limit, oom-kill, disk-full, disk-unresponsive, disk-slow, io-pressure]

  - name: the service fills the machine
    records:
      system: {cpu: *all_busy, process: {cpu_s: 0..460}}
    expect:
      fires: {rule: host-saturated, severity: warning}

  - name: another process starves the service
    records: &starved
      system: {cpu: *all_busy, process: {cpu_s: 0..60, run_queue_s: 0..360}, busiest: *neighbour}
    expect:
      fires:
        - {rule: busy-neighbour, culprit: backup, severity: warning, first: true}
        - {rule: host-saturated, under: busy-neighbour}

  - name: the machine at the other end of a tunnel is not to blame
    local: false
    records: *starved
    expect: {skipped: [host-saturated, busy-neighbour], alarms: 0}

  - name: a busy machine that leaves the service alone is no alarm
    records:
      system: {cpu: *all_busy, process: {cpu_s: 0..6, run_queue_s: 0..3}, busiest: *neighbour}
    expect:
      fires: {rule: busy-neighbour, severity: info}
      alarms: 0

  - name: a quota throttles a service that runs on too many threads
    metrics: {go_sched_gomaxprocs_threads: 32}
    records:
      system:
        process: {cpu_s: 0..230}
        cgroup: {quota_cores: 2, periods: 0..1200, throttled_periods: 0..900, throttled_s: 0..700}
    expect:
      fires:
        - {rule: cpu-throttled, says: [75.0%, GOMAXPROCS is 32]}
        - {rule: gomaxprocs-over-quota, under: cpu-throttled}

  - name: the hypervisor takes a third of the time
    records:
      system: {cpu: {cores: 4, steal_s: 0..160}, process: {cpu_s: 0..120}}
    expect:
      fires: {rule: cpu-stolen, severity: warning, says: 33.3%}

  - name: the service is swapped out, and everything stalls
    records:
      system:
        memory: {total_bytes: 8GiB, available_bytes: 90MiB, swap_in_bytes: 0..2GiB, swap_out_bytes: 0..3GiB}
        pressure: {memory: {full_s: 0..36}}
        process: {swap_bytes: 900MiB}
    expect:
      fires: [{rule: memory-pressure, says: 30.0%}, {rule: swapping, severity: warning, under: memory-pressure}]

  - name: the cgroup is nearly full
    records:
      system: {cgroup: {memory_limit_bytes: 1000MiB, anonymous_bytes: 980MiB}}
    expect:
      fires: {rule: memory-limit, severity: critical}

  - name: the kernel kills the service, which starts again
    records:
      system:
        memory: {oom_kills: {each: [0, 0, 1, 1, 1]}}
        process: {cpu_s: {each: [800, 830, 2, 9, 15]}}
    expect:
      fires: [{rule: oom-kill, severity: critical}, {rule: restart, under: oom-kill}]

  - name: a filesystem is full
    records:
      system: {filesystems: [{mount: /data, type: xfs, total_bytes: 50GiB, used_bytes: 50GiB, available_bytes: 1MiB}]}
    expect:
      fires: {rule: disk-full, culprit: /data, severity: warning}

  - name: a filesystem does not answer
    records:
      system: {filesystems: [{mount: /mnt/share, type: nfs4, unresponsive: true}]}
    expect:
      fires: {rule: disk-unresponsive, culprit: /mnt/share, severity: info}

  - name: the service waits for a saturated disk
    goroutines: [{stack: app.(*Journal).flush; os.(*File).Sync; syscall.Fsync; syscall.Syscall, count: 1}]
    records:
      system:
        pressure: {io: {full_s: 0..70}}
        disks: [{name: sdb, reads: 0, writes: 0..2000, read_s: 0, write_s: 0..300, busy_s: 0..118, write_bytes: 0..1GiB}]
    expect:
      fires: [{rule: disk-slow, culprit: sdb, severity: warning, says: 150ms}, {rule: io-pressure, under: disk-slow}]
