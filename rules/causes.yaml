# The cause graph: which resource can cause trouble in which. A finding belongs to the resource that its rule names, or
# else to the one that lists its kind. It becomes the effect of another finding only along an edge, and only if the edge's
# `when` holds for the two. The root causes are sorted by severity, and then by `rank`.
#
# An edge may name parts of its condition under `let`. A condition can use `cause.` and `effect.` with rule, culprit,
# stack, growth, wait, own, request and share, and also:
#   shares_stack    either's culprit is on the other's stack     waits_for     the wait graph leads from effect to cause
#   same_request    both are under one handler or job            started_by    one's goroutines were started by the other
#   in_step         their trends move together                   same_onset    they began at about the same time
#   other_onset     they began at different times. A finding with no trend and no ages lasts the whole capture
#   waits_for_effect (the reverse of waits_for), same_culprit, same_site, same_owner (one type), same_handle, same_file
#
# Crashes and exits have no edges. Their only effects are other reports of the same event, which their rules list under
# `explains`.
anchors:
  # The symptoms that users and operators see of any shortage.
  - &service {effects: [commits, requests, backlog, elections, scheduler, pause, log], when: not other_onset}

  # Waiting threads cause more waiters, and use memory and sockets. Other waiters are an effect if they wait for these
  # threads, or if they are related to them and are not what these threads wait for.
  - &more_waits
    effects: [deadlock, lock, hang, queue, dependency, goroutines, lead]
    let:
      effect_is_in_io: surely(effect.wait =~ "file system|disk|cgo|service|network")
      blocked_by_effect: waits_for_effect and effect_is_in_io
      grows_in_step: in_step and (cause.own or not effect.own)
      same_place: same_site or same_handle or started_by
      like_size_in_request: same_request and surely(effect.growth <= 4 * cause.growth)
      like_size_on_stack: shares_stack and not surely(effect.growth > 4 * cause.growth)
      library_goroutines: cause.own and not effect.own and not other_onset
      few_requests: effect.request and same_onset and surely(effect.growth <= cause.growth / 4)
      related: grows_in_step or same_place or like_size_in_request or like_size_on_stack or library_goroutines or few_requests
    when: waits_for or not blocked_by_effect and related
  - &their_memory
    effects: [heap]
    when: shares_stack or same_request or started_by or effect.growth <= cause.growth * if(effect.own, 16KiB, 128KiB)
  - &their_sockets
    effects: [descriptors]
    when: >-
      in_step or (cause.request or not cause.own or surely(cause.wait =~ "network|service|lock"))
      and not other_onset and not surely(effect.growth > 3 * cause.growth + 50)
  - &their_threads
    effects: [threads]
    when: in_step or native or surely(cause.wait =~ "call|disk|child process|running") and cause.wait != "call to another service"
  - &their_stacks {effects: [resident memory], when: not other_onset}
  - &their_scanning {effects: [garbage collector], when: cause.growth >= 10000}
  - &their_users {effects: [requests, backlog, log], when: (cause.request or not cause.own) and not other_onset}

resources:
  - name: deadlock
    rank: 100
    causes:
      - {effects: [lock, lock delay], when: same_owner or shares_stack or waits_for}
      - *more_waits
      - *their_memory
      - *their_sockets
      - *their_threads
      - *their_stacks
      - *service

  - name: sealed
    kinds: [sealed]
    rank: 95
    causes: [{effects: [quorum, elections, audit], when: not other_onset}, *service]

  - name: quorum
    rank: 90
    causes:
      - {effects: [members], when: not other_onset}
      - {effects: [queue, goroutines, dependency], when: 'effect.stack =~ "\.(?:[fF]orward\w*|getLeaderForRPC|[lL]inearizableReadNotify|processInternalRaftRequest\w*)$"'}
      - *service

  - name: audit
    kinds: [audit]
    rank: 85
    causes: [*service]

  - name: lock
    kinds: [lock-contention]
    rank: 80
    causes:
      - {effects: [lock, lock delay], when: same_owner or shares_stack or same_site}
      - {effects: [cpu], when: shares_stack}
      - *more_waits
      - *their_memory
      - *their_sockets
      - *their_threads
      - *their_stacks
      - *service

  - name: thread pool
    rank: 78
    causes:
      - {effects: [lock, lock delay], when: shares_stack}
      - *more_waits
      - *their_memory
      - {effects: [threads, descriptors, resident memory], when: not other_onset}
      - {effects: [heap], when: not effect.own}
      - *service

  - name: hang
    kinds: [hang]
    rank: 76
    causes:
      - *more_waits
      - {effects: [hang, queue, lead], when: same_onset}
      - *their_memory
      - *their_sockets
      - *their_threads
      - *their_stacks
      - *their_users

  - name: exceptions
    kinds: [exception-storm]
    rank: 73
    causes:
      - {effects: [exceptions], when: 'effect.stack =~ "ExceptionDispatchInfo\.Throw$" or not effect.own'}
      - {effects: [cpu, garbage collector, lock delay], when: shares_stack}
      - *service

  - name: garbage collector
    kinds: [gc-pressure]
    rank: 71
    causes:
      - {effects: [garbage collector, scheduler, host cpu], when: not other_onset}
      - {effects: [cpu], when: shares_stack and (dotnet or cpu.gc_share >= 50%) or cpu.gc_share >= 50% and effect.share < 25%}
      - {effects: [lock delay], when: dotnet and not other_onset}
      - {effects: [heap size], when: shares_stack}
      - *service

  # Threads that wait for a disk.
  - name: file I/O
    rank: 68
    causes:
      - {effects: [file I/O, cpu], when: same_culprit or shares_stack}
      - {effects: [queue], when: shares_stack}
      - {effects: [disk], when: effect.culprit == ""}
      - *service

  # Requests that queue behind something.
  - name: queue
    kinds: [thread-pileup]
    rank: 65
    causes:
      - *more_waits
      - {effects: [cpu], when: shares_stack and cause.own and not cause.request and surely(cause.wait != "running")}
      - *their_memory
      - *their_sockets
      - *their_threads
      - *their_stacks
      - *their_scanning
      - *their_users

  - name: dependency
    kinds: [dependency]
    rank: 62
    causes: [*more_waits, *their_memory, *their_sockets, *their_threads, *service]

  - name: cpu
    kinds: [cpu-hot]
    rank: 60
    causes:
      - {effects: [cpu], when: shares_stack or same_request}
      - {effects: [garbage collector], when: shares_stack and not surely(cpu.gc_share >= 50%) and not dotnet or effect.culprit == "" and cause.share >= 50%}
      - {effects: [heap size, churn, lock delay], when: shares_stack}
      # Requests queue in front of the work, or are caught in the middle of it.
      - effects: [queue, goroutines]
        when: waits_for or shares_stack and (effect.request or effect.wait == "running") or not effect.own and effect.wait == "network read"
      - {effects: [throttling, host cpu, outlier], when: not other_onset}
      - *service

  - name: heap
    kinds: [heap-growth]
    rank: 55
    causes:
      # What one request stores is often also retained by whatever applies or indexes it in the background.
      - effects: [heap]
        when: >-
          effect.rule == "heap-creep" or cause.rule != "heap-creep" and (shares_stack or same_request or same_owner
          or not other_onset and (effect.growth <= cause.growth / 3 or not effect.own or not effect.request and effect.growth <= cause.growth))
      - {effects: [resident memory, host memory, oom kill, outlier], when: not other_onset}
      - {effects: [heap size], when: shares_stack}
      - {effects: [garbage collector], when: shares_stack or effect.culprit == ""}
      - {effects: [cpu], when: shares_stack and cause.growth >= 32MiB and effect.share < 70%}
      - {effects: [log], when: not other_onset}

  # Leaked goroutines.
  - name: goroutines
    kinds: [goroutine-pileup]
    rank: 50
    causes: [*more_waits, *their_memory, *their_sockets, *their_threads, *their_stacks, *their_scanning]

  - name: goroutine count
    rank: 49
    causes: [{effects: [goroutines, lead], when: same_culprit}, *their_memory, *their_sockets, *their_stacks, *their_scanning]

  # Time lost on a lock, as a profile sums it. Whatever makes the holder slow is the cause.
  - name: lock delay
    rank: 48
    causes: [{effects: [lock delay], when: same_owner}, *service]

  - name: storage
    kinds: [capacity, storage, disk-full]
    rank: 39
    causes: [*service]

  - name: members
    kinds: [member-down]
    rank: 38
    causes: [{effects: [members], when: not other_onset}, *service]

  - name: configuration
    kinds: [configuration, scheduling]
    rank: 37
    causes: [{effects: [log], when: not other_onset}]

  - name: descriptors
    kinds: [fd-growth]
    rank: 36
    causes: [{effects: [descriptors, resident memory], when: not other_onset}, *service]

  - name: threads
    rank: 35
    causes: [{effects: [resident memory], when: not other_onset}, {effects: [disk], when: effect.rule == "slow-syscall"}]

  - name: disk
    kinds: [disk-io]
    rank: 34
    causes:
      - {effects: [disk], when: not other_onset}
      - {effects: [queue, hang, lead], when: 'effect.wait =~ "disk|file system"'}
      - *service

  # A product's own writes, which are slow when its disk, its peers or its CPU are.
  - name: commits
    kinds: [slow-storage]
    rank: 33
    causes: [{effects: [disk], when: effect.rule == "slow-syscall"}, *service]

  - name: elections
    kinds: [leadership]
    rank: 32
    causes: [{effects: [elections, requests, log], when: not other_onset}]

  - name: resident memory
    kinds: [memory-growth, mapped-files]
    rank: 31
    causes: [{effects: [resident memory, host memory, oom kill], when: not other_onset}]

  - name: backlog
    kinds: [backlog, rate-limit, saturation]
    rank: 29
    causes: [{effects: [requests, log], when: not other_onset}]

  - name: outlier
    kinds: [outlier]
    rank: 28

  - name: churn
    kinds: [goroutine-churn]
    rank: 26
    causes: [{effects: [scheduler], when: not other_onset}, {effects: [garbage collector], when: shares_stack}]

  - name: requests
    kinds: [slow-requests, request-errors]
    rank: 25
    causes: [{effects: [log], when: not other_onset}]

  - name: scheduler
    kinds: [scheduler-delay, runtime-pause]
    rank: 22
    causes: [{effects: [scheduler], when: not other_onset}, {effects: [host cpu], when: effect.rule == "host-saturated"}]

  - name: heap size
    kinds: [heap-large]
    rank: 20
    causes: [{effects: [host memory], when: not other_onset}, {effects: [heap size], when: shares_stack}]

  # The whole process was paused.
  - name: pause
    rank: 19
    causes: [{effects: [elections], when: not other_onset}]

  # This is in the graph only as the effect of a leak.
  - name: oom kill
    kinds: [oom-kill]
    rank: 26

  - name: host memory
    kinds: [host-memory]
    rank: 18
    causes: [{effects: [host memory], when: not other_onset}, *service]

  - name: throttling
    kinds: [cpu-throttled]
    rank: 15
    causes: [{effects: [throttling, host cpu], when: not other_onset}, *service]

  - name: host cpu
    kinds: [host-cpu, host-steal]
    rank: 13
    causes: [{effects: [host cpu], when: not other_onset}, *service]

  - name: log
    kinds: [error-storm]
    rank: 10
    causes: [{effects: [log], when: not other_onset}]

  # What a single profile or dump suggests, but can't prove.
  - name: lead
    rank: 45
