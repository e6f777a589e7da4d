# Common names for what each product calls by its own. metric("NAME") takes the first source that the bundle has,
# and a user's sources go before ours. A source is a series' name, in which * stands for anything, or has the keys:
#   name, or record and path   a series, or a number in timed JSON records
#   scale                      what to multiply by
#   counter: true              it only rises, although its source doesn't say so
#   sparse: true               it is left out until it has counted something, so none means 0, provided that the bundle
#                              has other metrics whose names start with the same word
metrics:
  # The process, with its descendants where they were recorded. The fact tables themselves use the first three.
  cpu_seconds:
    - {record: system, path: process_tree.cpu_s, counter: true}
    - {record: system, path: process.cpu_s, counter: true}
    - {name: process_cpu_seconds_total, counter: true}
  process_start: [process_start_time_seconds, {record: system, path: process.started_after_boot_s}]
  cores:
    - {record: system, path: cpu.cores}
    - {record: agent, path: Stats.runtime.cpu_count}
    - {record: agent, path: stats.runtime.cpu_count}
    - {record: agent-self, path: stats.runtime.cpu_count}
    - dotnet_processors
  gomaxprocs:
    - go_sched_gomaxprocs_threads
    - {record: agent, path: Stats.runtime.max_procs}
    - {record: agent, path: stats.runtime.max_procs}
    - {record: agent-self, path: stats.runtime.max_procs}
  descriptors:
    - {record: system, path: process_tree.descriptors.open}
    - {record: system, path: process.descriptors.open}
    - process_open_fds
  descriptor_limit:
    - {record: system, path: process_tree.limits.descriptors}
    - {record: system, path: process.limits.descriptors}
    - process_max_fds
  # Each process has its own limit. These two are for the process that is closest to it.
  fullest_descriptors: [{record: system, path: process_tree.nearest_descriptor_limit.open}]
  fullest_descriptor_limit: [{record: system, path: process_tree.nearest_descriptor_limit.limit}]
  processes: [{record: system, path: process_tree.processes}]
  sockets:
    - {record: system, path: process_tree.descriptors.sockets}
    - {record: system, path: process.descriptors.sockets}
  sockets_closed_by_peer:
    - {record: system, path: process_tree.tcp.close_wait}
    - {record: system, path: process.tcp.close_wait}
  run_queue_seconds: [{record: system, path: process_tree.run_queue_s}, {record: system, path: process.run_queue_s}]
  threads: [{record: system, path: process_tree.threads}, {record: system, path: process.threads}, go_threads, jvm_live_threads]
  thread_limit: [{record: system, path: cgroup.task_limit}, {record: system, path: process.limits.processes}]
  rss:
    - {record: system, path: process_tree.rss_bytes}
    - {record: system, path: process.rss_bytes}
    - process_resident_memory_bytes
    - {name: dotnet_working_set, scale: 1000000}
  rss_anonymous:
    - {record: system, path: process_tree.rss_anonymous_bytes}
    - {record: system, path: process.rss_anonymous_bytes}
  virtual_memory: [{record: system, path: process_tree.virtual_bytes}, {record: system, path: process.virtual_bytes}]
  swapped: [{record: system, path: process_tree.swap_bytes}, {record: system, path: process.swap_bytes}]
  go_heap: [go_memstats_heap_alloc_bytes, memstats.HeapAlloc, {record: memstats, path: heap_alloc_bytes}]
  go_memory_limit: [go_gc_gomemlimit_bytes]
  go_memory: [go_memstats_sys_bytes, "*.runtime.sys_bytes", memstats.Sys, {record: memstats, path: held_bytes}]
  go_collections:
    - {name: go_gc_duration_seconds_count, counter: true}
    - {name: "*.runtime.total_gc_runs", counter: true}
    - {name: memstats.NumGC, counter: true}
    - {record: memstats, path: gc_count, counter: true}
  goroutine_count: [{record: goroutine-count, path: goroutines}, go_goroutines, "*.runtime.num_goroutines"]
  # An estimate of what the capture's own requests made the service allocate.
  own_allocated: [{record: memstats, path: own_alloc_bytes}]

  # .NET, from its counters or else its events, which have gaps where a trace reached its size.
  managed_heap: [{name: dotnet_gc_heap_size, scale: 1000000}]
  live_heap: [dotnet_heap_after_gc_bytes]
  gc_pause_seconds: [{name: dotnet_total_pause_time_by_gc_total, scale: 0.001}, dotnet_gc_pause_seconds_total, jvm_collection_pause_seconds_total]
  collections: [dotnet_gen_0_gc_count_total, dotnet_gc_collections_total, jvm_collections_total]
  full_collections: [dotnet_gen_2_gc_count_total, dotnet_gc_full_collections_total, jvm_full_collections_total]
  pool_threads: [dotnet_threadpool_thread_count]
  pool_queue: [dotnet_threadpool_queue_length]
  pool_starved: [dotnet_threadpool_starved_total]

  # A JVM. The three garbage collection metrics above apply to it too.
  old_heap: [jvm_heap_old_bytes]
  old_heap_limit: [jvm_heap_old_max_bytes]

  # Its cgroup.
  cpu_quota: [{record: system, path: cgroup.quota_cores}]
  cpu_periods: [{record: system, path: cgroup.periods, counter: true}]
  throttled_periods: [{record: system, path: cgroup.throttled_periods, counter: true}]
  throttled_seconds: [{record: system, path: cgroup.throttled_s, counter: true}]
  memory_limit: [{record: system, path: cgroup.memory_limit_bytes}]
  cgroup_anonymous: [{record: system, path: cgroup.anonymous_bytes}]
  cgroup_oom_kills: [{record: system, path: cgroup.oom_kills, counter: true}]

  # Its machine.
  host_idle: [{record: system, path: cpu.idle_s, counter: true}]
  host_iowait: [{record: system, path: cpu.iowait_s, counter: true}]
  host_steal: [{record: system, path: cpu.steal_s, counter: true}]
  host_load: [{record: system, path: cpu.load_1m}]
  host_memory: [{record: system, path: memory.total_bytes}]
  host_available: [{record: system, path: memory.available_bytes}]
  host_swap_in: [{record: system, path: memory.swap_in_bytes, counter: true}]
  host_swap_out: [{record: system, path: memory.swap_out_bytes, counter: true}]
  host_oom_kills: [{record: system, path: memory.oom_kills, counter: true}]
  cpu_stalled: [{record: system, path: pressure.cpu.some_s, counter: true}]
  memory_stalled: [{record: system, path: pressure.memory.full_s, counter: true}]
  io_stalled: [{record: system, path: pressure.io.full_s, counter: true}]

# Where to find the requests that a service spends its time on, beside its log.
requests:
  own: '/debug/(?:pprof|vars)|/metrics\b|/v1/(?:agent/(?:pprof|monitor|host|self|members|health)|status/|regions|catalog/datacenters|operator/(?:raft|autopilot|scheduler)/|sys/(?:pprof|monitor|host-info|in-flight-req|health|seal-status|leader|config/state|replication/status))'
  # The labels that hold a request's status, and the statuses that count as errors: server errors, not client errors.
  status_labels: [code, status, status_code, grpc_code, http_response_status_code]
  failed: '^(?:5[0-9x]{2}|Unknown|DeadlineExceeded|Unimplemented|Internal|Unavailable|DataLoss)$'
  metrics:
    - {seconds: apiserver_request_sli_duration_seconds_sum, count: apiserver_request_sli_duration_seconds_count, labels: [verb, resource]}
    - {seconds: grpc_server_handling_seconds_sum, count: grpc_server_handled_total, labels: [grpc_service, grpc_method]}
    - {seconds: "*request*_seconds_sum", count: "*request*_seconds_count", labels: [method, handler, route, path, endpoint]}
    - {seconds: "*request*_seconds_total", count: "*requests_total", labels: [handler, route, path, endpoint]}
  in_flight:
    - {record: requests, list: in_flight_requests, method: request_method, url: request_path, client: client_remote_address}
    - {record: requests, list: "", method: request_method, url: request_path, client: client_remote_address}
