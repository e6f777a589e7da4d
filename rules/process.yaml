# The limit on file descriptors is per process, so in a process tree the one that is closest to its limit counts.
let:
  fds_open: otherwise(last(metric("fullest_descriptors")), last(metric("descriptors")))
  fd_limit: otherwise(last(metric("fullest_descriptor_limit")), last(metric("descriptor_limit")))
  fullest_process: record("system", "process_tree.nearest_descriptor_limit.name")
  fullest_pid: record("system", "process_tree.nearest_descriptor_limit.pid")
  has_workers: surely(last(metric("processes")) > 1)

rules:
  - id: fd-growth
    about: Open file descriptors keep growing
    kind: fd-growth
    check: file descriptors
    let:
      open: metric("descriptors")
      time_left: 1s * (fd_limit - fds_open) / otherwise(slope(metric("fullest_descriptors")), slope(open))
      # A new worker brings descriptors of its own.
      of_new_workers: otherwise(max(0, growth(metric("processes"))) * last(open) / last(metric("processes")), 0)
      gained: growth(open) - of_new_workers
    when: gained >= 50 and growing(open) and (gained >= 10% * first(open) or rising(open) == 100%)
    critical: surely(time_left >= 0s and time_left <= 2m and fds_open >= 50% * fd_limit)
    size: 1
    title: "Descriptor leak: {last(open)} open, {slope(open)} more a second"
    evidence:
      - "Open descriptors: {values(open)}"
      - {text: "{fullest_process}, process {fullest_pid}, is nearest to its limit, with {fds_open} open", when: has_workers}
      - {text: "The limit of {fd_limit} is reached in {time_left:duration} at this rate", when: time_left >= 0s}
      - 'Sockets among them: {values(metric("sockets"))}'
      - {text: '{last(metric("sockets_closed_by_peer"))} were closed by the other end, and not by the service', when: 'last(metric("sockets_closed_by_peer")) >= 20'}
    advice:
      - when: last(metric("sockets_closed_by_peer")) >= 50% * gained
        text: The other end has closed these connections. Find the path that drops one without closing it.
      - when: growth(metric("sockets")) >= 80% * gained
        text: >-
          They are connections. See where they lead with `ss -tanp`. If to a backend, check that it still answers; if from
          clients, find who keeps them open, and set an idle timeout.
      - See what they are with `ls -l /proc/PID/fd`, and find the path that opens one without closing it.
    trend: values(open)
    reproduce: [metrics, "fds"]

  - id: fd-limit
    about: The process is about to run out of file descriptors
    kind: fd-growth
    check: file descriptors
    let:
      used: fds_open / fd_limit
    # A sandbox sets a limit of 0 or 1 to forbid opening anything.
    when: fd_limit > 3 and used >= 90%
    critical: used >= 99%
    title: 'Descriptors are nearly used up: {fds_open} of {fd_limit}'
    evidence:
      - {text: "That is in {fullest_process}, process {fullest_pid}", when: has_workers}
      - 'Open descriptors: {values(metric("descriptors"))}'
    advice: New connections will fail. Raise the limit (LimitNOFILE, ulimit -n), and check whether so many should be open.
    reproduce: [metrics, "fds"]

  - id: thread-growth
    about: Threads keep growing, or are near their limit
    kind: thread-pileup
    resource: threads
    check: threads
    let:
      threads: metric("threads")
      # A sandbox sets a limit of 0 or 1 to forbid forking. Go itself stops a program at 10,000.
      set_limit: otherwise(last(metric("thread_limit")), 0)
      thread_limit: if(set_limit > 1, min(10000, set_limit), 10000)
    when: >-
      last(threads) >= 80% * thread_limit
      or growth(threads) >= max(30, 2 * capacity) and growing(threads)
    critical: last(threads) >= 90% * thread_limit
    title: "Threads pile up: {last(threads)}, of at most {thread_limit}"
    evidence: ["Threads: {values(threads)}"]
    advice: Each goroutine that blocks in a system call or in cgo, or is locked to its thread, takes one. Bound how many do.
    trend: values(threads)
    reproduce: [goroutines]
