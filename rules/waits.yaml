# Goroutines and threads that pile up or are stuck. Those that wait for a lock are in locks.yaml.
anchors:
  - &wait_names
    who: if(request, "requests", if(native, "threads", "goroutines"))
    # If several operations queue for one pool, whoever occupies the pool is the cause.
    occupied: surely(holder_presence >= 75% and holder_count <= most / 3 and not holder_idle)
    behind_holder: occupied and (pool or operations > 1 and not known(operation))
    leaked_transactions: pool and not occupied and any(waits, surely(handle =~ "^database (transaction|result)$") and last >= 2)
    # Slow growth is a leak too, if the count never falls, and is already large or grows by half.
    creeping: rising == 100% and growth >= 25 and goroutines.snapshots >= 4 and (first >= 500 or growth >= 50% * first)
    # A pool's queue stays empty until the pool is used up.
    gathering: >-
      not lock and not echo and (growing and (growth >= max(50, 20% * first) or creeping)
      or pool and falling == 0 and last - first >= 50 and recent >= 25%)
    # By Little's law, the number of waiters is the rate of calls times their duration.
    calls: &calls sum(trace.waits, site == row.site and wait == row.wait, rate)
    # The calls' CPU time bounds their rate: at 100 µs of CPU a call, 5,000 waiters per core means 0.5 s a call.
    slow_java_call: &slow_java_call >-
      java and has_trend and request and wait == "call to another service" and not mostly_unnamed
      and surely(median >= 5000 * sum(cpu.functions, function == row.function, cores))
    # A pool is recognised by its type's name, so it may also be the queue that a worker's loop gets its jobs from.
    takes_jobs: &takes_jobs wait == "pool" and not request and not for_request and depth <= 2
    unread_bodies: wait == "select" and site == "net/http.(*persistConn).readLoop"
  - &culprit
    - {text: "{holder_culprit}", when: behind_holder}
    - {text: '{pick(waits, surely(handle =~ "^database (transaction|result)$") and surely(opener_share >= 80%), opener)}', when: leaked_transactions}
    - {text: "{site}", when: pool and operations > 1}
    - {text: "{opener}", when: opener_share >= 80%}
    - {text: "{starter}", when: not own and starter == creator}
    - "{function}"
  - &counts_line {text: '{if(native, "Threads", "Goroutines")}: {counts}', when: known(rate) or known(rising)}
  - &evidence
    - *counts_line
    - {text: "They wait in {site} ({wait})", when: wait != "running"}
    - {text: "They are all ready to run, so they wait for the CPU", when: wait == "running"}
    - {text: "{stuck} of them for a minute or more, the longest for {waited}", when: not native and stuck > 0 and last > 1}
    - {text: "Each waits for a response body that is never read to its end or closed", when: unread_bodies}
    - {text: "{opener_share} of what opens those is under {opener}", when: known(handle)}
    - {text: "They come from {operation}", when: operation != function}
    - {text: "{runner_up} is about as likely to be the cause", when: not pool}
    - {text: "The pool is held by {holder_count} in {holder_waits_at} ({holder_wait}): {frames(holder_stack, holder_waits_at, 4)}", when: pool and known(holder)}
    - {text: "Meanwhile {holder_count} are busy in {holder} ({holder_wait}), under {holder_culprit}", when: occupied and not pool}
    - {text: "They likely wait for {holder_waits_at}, which has waited {holder_waited} ({holder_wait})", when: not pool and not occupied and holder_waited > 0s}
    - text: '{sum(waits, surely(handle =~ "^database (transaction|result)$"), last)} transactions or results are open, and no goroutine is seen to use them'
      when: leaked_transactions
    - {text: "Started by {creator}", when: not request}
    - {text: "Their parent is in {starter}", when: not request and starter != creator}
    - {text: "Slowest request: {slowest_request}", file: "{request_file}", when: request}
    - {text: "Their stacks were truncated, so where they start is unknown", when: cut}
  - &advice
    - {text: "Find the HTTP client call that returns without closing resp.Body, often on an error status.", when: unread_bodies}
    - {text: "Find the path that returns without Commit, Rollback or rows.Close. Defer it right after the call that opens one.", when: leaked_transactions}
    - {text: "Something opens a new {handle} each time and never closes it. Share one, or close each after use.", when: known(handle)}
    - {text: "Connections are opened and never closed. Find the client, and set an idle timeout.", when: not own and wait == "network read"}
    - {text: "The pool is exhausted. Find why its users keep it so long, or take a second while they have one, before you enlarge it.", when: pool or behind_holder}
    - {text: "Whatever reads the log has stalled. Check the pipe's reader or the log's disk, and log without blocking.", when: work == "logging"}
    - {text: "Whatever reads that pipe or terminal has stalled. Find the reader, often a log shipper.", when: wait == "pipe write"}
    - {text: "Check the mount, the device or the pipe behind that path. The call can't be cancelled, so bound how many may make it.", when: 'wait =~ "file system|disk"'}
    - {text: "The C call has not returned, and can't be cancelled. Look at its thread with `cprof-debug --pid`.", when: wait == "cgo call"}
    - {text: "The other end has stopped reading. Find that peer, and set a write deadline.", when: 'wait =~ "network write|flow control"'}
    - {text: "What they call is slow or gone. Check that service, and give the call a timeout.", when: 'wait =~ "service|network|response|child"'}
    - {text: "Nothing takes what they send. Find the receiver that left or fell behind, and let the send give up.", when: 'wait =~ "channel send|full queue"'}
    - {text: "Find what it waits for, and why that never ends. Give the wait a timeout.", when: cleanup or test}
    - {text: "Requests arrive faster than they end. Find the client, and check what they wait for and its timeout.", when: request}
    - Nothing ends them. Find where they are started, and stop or cancel them on every way out.
  - &goroutines [goroutines, --focus, "{site:regex}"]
  - &threads [traces, --profile, thread, --focus, "{site:regex}"]
  - &either ['{if(native, "traces", "goroutines")}', '{if(native, "--profile=thread", "")}', --focus, "{site:regex}"]
  # Rank the application's goroutines before a library's, and requests before background work. Of two similar groups,
  # the one in a wait that should be brief is probably blocking the other.
  - &app_first share + if(own, 2, 0) + if(application, 0.2, 0) + if(request or for_request, 1, 0) + if(brief, 0.05, 0)

let:
  # Each connection may have a few goroutines of its own, which are not a leak.
  connections: sum(waits, surely(wait == "network read" and not echo), last)

rules:
  - id: goroutine-pileup
    about: Goroutines keep gathering in one place
    kind: goroutine-pileup
    resource: queue
    check: goroutines
    for: goroutines.growth
    applies: not native
    let: *wait_names
    when: gathering and own
    critical: &very_many request and last >= 5000 or last >= 50000
    size: *app_first
    limit: 8
    culprit: *culprit
    title:
      - {text: "Pool exhausted: {last} {who} wait in {site}, {rate:number} more a second", when: pool}
      - {text: "Goroutine pileup: {last} {who} in {function}, {rate:number} more a second", when: request or behind_holder or brief and wait !~ "channel send|full queue"}
      - "Goroutine leak: {last} {who} in {function}, {rate:number} more a second"
    evidence: *evidence
    advice: *advice
    trend: counts
    reproduce: *goroutines

  - id: library-pileup
    about: A library's goroutines keep gathering, as they do for connections that are never closed
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.growth
    applies: not native
    let: *wait_names
    when: gathering and not own
    critical: *very_many
    size: share
    limit: 8
    culprit: *culprit
    title:
      - "Goroutine leak: {last} goroutines each keep one {handle} open, {rate:number} more a second"
      - "Goroutine leak: {last} goroutines in {function}, {rate:number} more a second"
    evidence: *evidence
    advice: *advice
    trend: counts
    reproduce: *goroutines

  - id: thread-pileup
    about: Threads keep gathering in one place
    kind: thread-pileup
    check: threads
    for: threads.groups
    applies: native
    let: *wait_names
    when: not lock and growing and growth >= max(20, 20% * first)
    critical: last >= 5000
    size: *app_first
    culprit: *culprit
    title: "Thread pileup: {last} threads in {function}, {rate:number} more a second"
    evidence: *evidence
    advice: *advice
    trend: counts
    reproduce: *threads

  - id: goroutine-surge
    about: Goroutines multiply by the ten thousand, even if they fall back
    kind: goroutine-pileup
    resource: queue
    check: goroutines
    for: goroutines.growth
    applies: not native
    let: *wait_names
    when: not lock and not echo and most - least >= 10000 and most >= 3 * least
    critical: most >= 200000
    size: most / goroutines.most + if(own, 2, 0)
    culprit: *culprit
    title: "Goroutine pileup: up to {most} goroutines in {function}"
    evidence: *evidence
    advice: Each request starts far more goroutines than usual. Find what makes them fan out, such as a watch on many items.
    trend: counts
    reproduce: *goroutines

  - id: goroutines-at-trigger
    about: Goroutines gathered in one place around a watch's trigger, however briefly
    kind: goroutine-pileup
    resource: queue
    check: goroutines
    for: goroutines.growth
    applies: known(trigger) and not native
    let: *wait_names
    when: >-
      not echo and most - first >= if(trigger =~ "goroutines", 50, 500) and most >= 2 * first
      and most - first >= 25% * (goroutines.most - goroutines.first)
    size: most / goroutines.most + if(own, 1, 0)
    limit: 2
    culprit: *culprit
    title: "Goroutine spike at the trigger: from {first} to {most} in {function}"
    evidence: *evidence
    advice: Find what started them, or held up what they wait for, at that time, in the log or among scheduled jobs and clients.
    trend: counts
    reproduce: *goroutines

  - id: goroutine-backlog
    about: Many goroutines stand at something that should be brief
    kind: goroutine-pileup
    resource: queue
    check: goroutines
    for: goroutines.groups
    applies: not native
    let: *wait_names
    # The last case is the program's own semaphore: others are past the same point, and these wait their turn.
    when: >-
      own and not lock and not takes_jobs and if(has_trend, median >= if(pool or occupied, 30, 100) and last >= 50% * median, least >= 500)
      and (brief and (wait != "call to another service" or request and not long_poll and not surely(median < calls * 500ms))
      or resting and request and has_trend and occupied and holder_presence == 100% and holder_wait != "running")
    critical: request and (last >= 10000 or surely(stuck >= 100))
    size: *app_first
    culprit: *culprit
    title:
      - {text: "Pool exhausted: {last} {who} wait in {site}", when: pool}
      - "Goroutine pileup: {last} {who} stand in {function}"
    evidence: *evidence
    advice: *advice
    trend: counts
    reproduce: *goroutines

  - id: thread-backlog
    about: Many threads stand at something that should be brief
    kind: thread-pileup
    check: threads
    for: threads.groups
    applies: native
    let: *wait_names
    # A thread pool is bounded, so the share matters more than the count.
    when: >-
      own and not lock and not long_poll and not slow_java_call
      and (brief and wait != "disk" or request and wait =~ "^(semaphore|network read)$")
      and median >= if(pool, 10, 20) and last >= 50% * median and (pool or share >= 40%)
    size: *app_first
    culprit: *culprit
    title:
      - {text: "Pool exhausted: {last} {who} wait in {site}", when: pool}
      - "Thread pileup: {last} {who} stand in {function}"
    evidence: *evidence
    advice: *advice
    trend: counts
    reproduce: *threads

  - id: slow-dependency
    about: Requests spend their time in one call to another service
    kind: dependency
    check: goroutines
    for: waits
    applies: has_trend and (java or not native)
    let:
      calls: *calls
      cores_used: sum(cpu.functions, function == row.function, cores)
      slow_call: 500ms
      slow_java_call: *slow_java_call
      # Without a trace, the calls' CPU time bounds their rate: at 17 µs of CPU a call, 30,000 waiters per core means
      # 0.5 s a call.
      slow: if(java, slow_java_call, if(known(calls), median >= calls * slow_call, median >= 30000 * cores_used))
      # net/http reads each request's own connection in a background goroutine, unless the handler has hijacked it. If
      # those goroutines exist, this read is from another connection.
      reads_reply: wait == "network read" and sum(waits, echo and wait == "network read", median) >= 80% * median
    when: own and (request or for_request) and (wait == "call to another service" or reads_reply) and not long_poll and median >= 10 and last >= 50% * median and slow
    size: median
    culprit: "{function}"
    title: 'Slow dependency: {median} {if(request, "requests", "goroutines of requests")} wait for a call in {function}'
    evidence:
      - *counts_line
      - "The call: {frames(stack, function, 3)}"
      - {text: "{calls:number} calls end each second, so each takes about {median / calls:seconds}", file: "{pick(trace.totals, true, file)}"}
      - {text: "It uses hardly any CPU, so few calls end and each takes long", file: "{cpu.file}", when: not surely(calls > 0/s)}
      - {text: "They come from {operation}", when: operation != function}
      - {text: "Slowest request: {slowest_request}", file: "{request_file}"}
    advice: Check the service that it calls, and the network to it. A shorter timeout frees the requests meanwhile.
    trend: counts
    reproduce: *either

  - id: stuck
    about: A few have waited minutes for something that should be brief
    kind: hang
    check: goroutines
    for: waits
    let:
      who: if(request, "requests", if(native, "threads", "goroutines"))
      occupied: surely(holder_presence >= 75% and holder_count <= most / 3 and not holder_idle)
      behind_holder: pool and known(holder)
      leaked_transactions: pool and not known(holder) and any(waits, surely(handle =~ "^database (transaction|result)$"))
      unread_bodies: false
      takes_jobs: *takes_jobs
      # A generator or an event loop has waited since the process started.
      since_start: not request and not surely(waited < process_age - 2m)
      # A client's long poll may take ten minutes.
      in_call: wait == "call to another service" and not long_poll and (request or waited >= 15m)
      # Without the kernel's frames, only the C library's function says what kind of call it is.
      in_file_call: native and wait == "system call" and stack =~ "^_*(GI_+)?(libc_)?(writev?|open(at)?(64)?|[fl]?stat(64|x)?|connect)$"
      # A single-threaded process has left its event loop during the capture, and serves nothing meanwhile.
      left_loop: native and has_trend and share == 100% and first == 0 and not idle and not long_poll and any(waits, idle and first > 0)
      # It is normal for a generator to wait to send in its own loop, and for a batch to wait at its semaphore while
      # others make progress.
      mid_work: request or for_request or depth >= 2
      others_go_on: surely(holder_waited == 0s) or any(waits, surely(root == row.root and wait != row.wait and stuck == 0))
      sends: wait =~ "^(channel send|full queue)$" and (mid_work or not others_go_on)
      enough_senders: if(since_start, stuck >= 10 and (mid_work or surely(age_spread >= 50%)), mid_work or stuck >= 3)
      in_send: sends and enough_senders
      in_pool: pool and not takes_jobs
      in_class_init: java and stack =~ "\.<clinit>$"
      in_file_io: wait =~ "^(file system call|disk|pipe write)$"
      in_cgo_or_stream: wait =~ "^(cgo call|flow control)$" and not long_poll
      in_cleanup: cleanup and depth >= if(wait == "wait group", 2, 3)
      # Any long wait of the first kinds is a fault. One of the second may be by design, if it began with the process.
      never_long: in_pool or in_send or in_file_call or left_loop or in_class_init or in_file_io
      rarely_long: wait == "network write" or in_call or in_cgo_or_stream or in_cleanup
      should_be_brief: never_long or not since_start and rarely_long
    when: own and not lock and surely(waited >= if(native, 30s, 2m)) and should_be_brief
    critical: request and stuck >= 20 or pool and stuck >= 5
    size: minutes + if(pool, 2, 0) + if(cleanup, 1, 0) + stuck / (stuck + 1)
    culprit: *culprit
    title:
      - {text: "Pool exhausted: {last} {who} have waited up to {waited} in {site}", when: pool}
      - {text: "Stuck for {waited}: {function} ({wait})", when: last == 1}
      - "Stuck for up to {waited}: {stuck} {who} in {function} ({wait})"
    evidence: *evidence
    advice: *advice
    reproduce: *either

  - id: goroutine-leak
    about: Go's leak detector proves that goroutines can never wake
    kind: goroutine-pileup
    resource: queue
    check: goroutines
    for: goroutines.leaked
    applies: known(count(goroutines.leaked, true))
    when: leaked > 0
    severity: info
    warning: leaked >= 100 or leaked >= 10 and last > first or not known(rate)
    size: 10 + leaked / (leaked + 1) + if(own, 1, 0)
    culprit: "{function}"
    title: "Goroutine leak: {leaked} in {function} can never wake"
    evidence:
      - "Go's leak detector found that nothing can reach what they wait for in {site} ({wait})"
      - {text: "{counts} have leaked", when: last != first}
      - "Started by {creator}"
    advice: Find where they are started, and give them a way out on every path, such as a buffered channel or a context.
    trend: counts
    reproduce: *goroutines

  - id: goroutine-buildup
    about: A dump shows goroutines that came one by one and never left
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.groups
    applies: not native
    let: *wait_names
    when: >-
      not known(rate) and not lock and not echo and last >= 200 and (known(handle) or last >= 2 * connections)
      and surely(minutes >= 5 and age_spread >= 70% or id_spread >= 70% and age_spread >= 70% and minutes >= 2)
    severity: info
    warning: (last >= 1000 or surely(rising == 100% and last >= 1.5 * first) and not request) and not long_poll or unread_bodies
    size: *app_first
    culprit: *culprit
    title:
      - {text: "{last} in {function} came one by one over {waited}: a leak, or long-lived requests", when: (request or long_poll) and last < 1000}
      - "Goroutine leak: {last} in {function}, about {last / minutes} more a minute for {waited}"
    evidence: *evidence
    advice: *advice
    reproduce: *goroutines

  - id: goroutine-extreme
    about: Far more goroutines are in one place than any load explains
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.groups
    applies: not native
    let: *wait_names
    when: >-
      not lock and not echo and (last >= 100000 and last >= 2 * connections
      or not known(rate) and (last >= 10000 and share >= 30% and last >= 4 * connections and not long_poll
      or known(handle) and last >= if(unread_bodies, 200, 5000)))
    critical: last >= 500000
    size: *app_first
    culprit: *culprit
    title:
      - "Goroutine leak: {last} goroutines each keep one {handle} open, most likely from {opener}"
      - "Goroutine pileup: {last} of {goroutines.total} are in {function}"
    evidence: *evidence
    advice: *advice
    reproduce: *goroutines

  - id: goroutine-count-growth
    about: The number of goroutines keeps growing, and there are too few profiles to say where
    kind: goroutine-pileup
    resource: goroutine count
    check: goroutines
    applies: not native and not surely(goroutines.snapshots >= 3) and known(metric("goroutine_count"))
    let: {total: 'metric("goroutine_count")'}
    when: growing(total) and growth(total) >= max(500, 5% * first(total))
    title: "Goroutines keep growing: {last(total)}, {slope(total)} more a second"
    culprit: "{pick(goroutines.groups, share >= 50%, function)}"
    evidence:
      - "Goroutines: {values(total)}"
      - "Most of them are in {pick(goroutines.groups, share >= 50%, function)}"
    advice: Find the largest group in a goroutine profile, and what starts its goroutines.
    trend: values(total)
    reproduce: [metrics, goroutine]

  - id: goroutine-crowd
    about: The largest group of goroutines, where there is no trend to judge it by
    kind: goroutine-pileup
    resource: lead
    check: goroutines
    for: goroutines.groups
    applies: not native
    let: *wait_names
    when: not known(rate) and not echo and last >= 100 and share >= 20%
    severity: info
    size: 6 * share + if(own, 1, 0) + if(last >= 2 * connections, 1, 0)
    limit: 1
    culprit: *culprit
    title: "{last} of {goroutines.total} goroutines are in {function}"
    evidence:
      - "{entry_count} of {goroutines.total} are under {entry}"
      - "{last} wait in {site} ({wait})"
      - {text: "They come from {operation}", when: operation != function}
      - {text: "The longest has waited {waited}", when: stuck > 0}
      - "Started by {creator}"
      - "Without a trend, long polls and idle workers look the same as a pileup"
    advice: Collect for two minutes with cprof-debug to see whether they grow.
    reproduce: *goroutines

  - id: suspicious-wait
    about: The wait that is likeliest to be a hang, where dumps alone can't say
    kind: hang
    resource: lead
    check: goroutines
    for: waits
    let:
      old: surely(stuck > 0)
      # A pool's task waits for another task, which may need a thread of the same pool.
      in_task: java and wait == "wait group" and stack =~ "ThreadPoolExecutor\.runWorker$"
      since_start: surely(waited >= process_age - 2m)
      suspicion: >-
        if(brief, 2, 0) + if(old, 2, 0) + if(idle, 0, 1) + if(cleanup or test or request, 1, 0) + if(cycle > 0, 2, 0)
        - if(long_poll, 2, 0) - if(since_start, 1, 0) + 3 * share + depth / (depth + 20) + last / (last + 20)
    when: >-
      (not has_trend or not known(cpu.cores)) and last > 0 and own and not echo and wait !~ "^(running|new connection|runtime event|unknown)$"
      and (brief or in_task or old and not (idle and (since_start or known(process_age) and last < 10)) or native and not idle)
    severity: info
    size: suspicion
    limit: 2
    culprit: [{text: "{holder_culprit}", when: lock}, "{function}"]
    title:
      - {text: "{last} waiting in {function} ({wait}), for up to {waited}", when: old}
      - "{last} waiting in {function} ({wait})"
    evidence:
      - "{frames(stack, function, 4)}"
      - {text: "The holder is in {holder} ({holder_wait})", when: holder_edge == "observed"}
      - {text: "The likely holder is in {holder} ({holder_wait})", when: holder_edge != "observed"}
      - "Started by {creator}"
    advice:
      - {text: "A receive from a nil channel never ends. Find why the channel was not made.", when: wait == "nil channel"}
      - {text: "Check whether this wait is meant to be long, as a long poll's is. If not, find what should end it.", when: has_trend}
      - {text: "That is long for such a wait. Find the goroutine that should end it, and whether that one has left.", when: brief and old}
      - One dump can't show whether it ever ends. Take two more, a minute apart, and see whether it is still there.
    reproduce: *either

  - id: holders-unsearched
    about: The search for holders reached its limit
    kind: profile-incomplete
    check: locks
    for: waits
    applies: known(count(waits, true))
    when: unsearched
    severity: info
    limit: 1
    title: "No holder was sought for {count(waits, unsearched)} groups of waiters"
    advice: The dump has very many different stacks. Raise `max_holder_checks` under `weights.settings` in a rule file.
