tests:
  - name: a process at ease
    metrics:
      process_open_fds: [200, 260, 190, 240, 230]
      process_max_fds: 1024
      go_threads: [12, 14, 14, 15, 15]
      process_start_time_seconds: 1772000000
    expect:
      quiet: [fd-growth, fd-limit, thread-growth, restart]
      verdict: insufficient

  - name: descriptors leak
    metrics: {process_open_fds: 100..700, process_max_fds: 65536}
    expect:
      fires: {rule: fd-growth, severity: warning, says: 700 open}
      quiet: fd-limit

  - name: a leak that reaches the limit is one finding
    metrics: {process_open_fds: 400..1000, process_max_fds: 1024}
    expect:
      fires: [{rule: fd-growth, severity: critical}, {rule: fd-limit, under: fd-growth}]
      alarms: 1

  - name: descriptors stand at their limit
    metrics: {process_open_fds: 1023, process_max_fds: 1024}
    expect:
      fires: {rule: fd-limit, severity: critical, first: true}

  - name: one worker leaks toward its own limit
    records:
      system:
        process_tree:
          processes: 9
          descriptors: {open: 600..1400}
          limits: {descriptors: 9216}
          nearest_descriptor_limit: {pid: 4711, name: nginx, open: 100..900, limit: 1024}
    expect:
      fires: {rule: fd-growth, severity: critical, says: "nginx, process 4711"}

  - name: new workers bring their own descriptors
    records: {system: {process_tree: {processes: 5..25, descriptors: {open: 100..500}}}}
    expect: {quiet: fd-growth}

  - name: a sandbox forbids new processes and files
    records: {system: {process: {threads: 4, descriptors: {open: 5}, limits: {processes: 0, descriptors: 0}}}}
    expect: {quiet: [fd-limit, thread-growth]}

  - name: a sandbox allows one process
    records: {system: {process: {threads: 1, descriptors: {open: 5}, limits: {processes: 1, descriptors: 1}}}}
    expect: {quiet: [fd-limit, thread-growth]}

  - name: threads pile up
    metrics: {go_threads: 20..900}
    expect:
      fires: {rule: thread-growth, says: "900"}
