anchors:
  # What stuck goroutines bring with them: others that they started or that serve their connections, their memory,
  # their sockets and their threads.
  - &pileup_explains
    - kind: goroutine-pileup
      for: goroutines.groups
      when: >-
        in_step or otherwise(effect.follows == site, false) or not effect.own and own or otherwise(operation == effect.operation, false)
        or otherwise(request and entry == effect.entry and effect.most <= most / 4, false)
        or shares_stack and effect.most <= 4 * most or otherwise(holder_waits_at == effect.site and effect.most < most, false)
    - kind: heap-growth
      for: heap.sites
      when: >-
        shares_stack or otherwise(operation == effect.operation, false) or otherwise(has(effect_stack, creator), false)
        or effect.growth <= (most - least) * if(effect.own, 16KiB, 128KiB)
    - {rule: heap-creep, when: heap.growth <= (most - least) * 128KiB}
    - kind: fd-growth
      when: >-
        in_step or (request or not own or wait =~ "network|service")
        and growth(metric("descriptors")) <= 3 * (most - least) + 50
    - {kind: thread-pileup, when: 'in_step or wait =~ "system call|disk|child process|running"'}
    - {rule: rss-growth}
    - {kind: gc-pressure, when: most >= 10000}
    - {kind: cpu-hot, when: shares_stack and not request and wait != "running"}
  - &counts_line "Goroutines: {counts}, of {goroutines.total} in all"
  - &operation_line {text: "They come from {operation}", when: operation != function}
  - &creator_line "Started by {creator}"
  - &minutes_line {text: "{stuck} have waited a minute or more, the longest {minutes} minutes", when: stuck > 0}
  - &request_line {text: "Slowest request: {slowest_request}", file: "{request_file}", when: request}
  - &cut_line {text: "Their stacks were cut short, so where they start is unknown", when: cut}
  - &group [goroutines, --focus, "{site:regex}"]
  - &lock_names
    # The holder that is seen most of the time; else whom the mutex profile or trace shows; else the first in the queue.
    # Where others have waited for minutes, a mere suspect must have been as long in its own wait, or really be running.
    plausible: >-
      holder_certain or not otherwise(stuck > 0, false) or if(holder_wait == "running", otherwise(cpu.cores >= 0.1, true),
      pick(goroutines.groups, site == row.holder_waits_at and wait == row.holder_wait, minutes) >= minutes / 2)
    seen: otherwise(holder_presence >= 50% and plausible, false)
    culprit: >-
      if(seen, holder,
      otherwise(pick(locks.contention, holds and owner == row.owner and otherwise(waiting >= 0.3, true), function),
      if(holder_certain, holder, otherwise(writer, function))))
    abandoned: not (seen or holder_certain) and (otherwise(stuck > 0, false) or otherwise(rising == 100%, false))
  - &lock_evidence
    - "Waiting for the lock of {owner}: {counts}, most in {function}"
    - *minutes_line
    - {text: "The readers queue behind a writer that waits in {writer}: {frames(writer_stack, writer, 4)}", when: readers >= 50%}
    - text: '{if(holder_certain, "The holder is", "The likely holder is")} in {holder}, running'
      when: (seen or holder_certain) and holder_wait == "running"
    - text: '{if(holder_certain, "The holder is", "The likely holder is")} in {holder}, and waits in {holder_waits_at} ({holder_wait})'
      when: (seen or holder_certain) and holder_wait != "running"
    - {text: "No holder was found, so the lock may have been leaked: taken, and never released", when: abandoned}
    - text: 'The {if(any(locks.contention, from_trace), "trace", "mutex profile")} puts {pick(locks.contention, owner == row.owner, delay)} of waiting on {pick(locks.contention, owner == row.owner, function)}'
      file: "{pick(locks.contention, true, file)}"
      when: any(locks.contention, holds and owner == row.owner and delay >= 1s)
    - *request_line
  - &lock_advice >-
    {if(abandoned, "Look for a return or a panic between this type's Lock and Unlock. Only a restart frees the lock.",
    "Move the slow work out from under the lock, or split the lock so that requests need not share it.")}
  - &lock_explains
    - {kind: cpu-hot, when: 'otherwise(holder_wait == "running", true) and (shares_stack or has(effect_stack, culprit))'}
    - {kind: lock-contention, for: locks.contention, when: owner == effect.owner}
    - {for: goroutines.groups, when: effect.holder_waits_for == owner}
    - kind: goroutine-pileup
      for: goroutines.groups
      when: in_step or otherwise(effect.follows == site, false) or not effect.own or not effect.lock and (shares_stack or otherwise(operation == effect.operation, false))
    - {kind: heap-growth, for: heap.sites, when: 'shares_stack or effect.growth <= (most - least) * if(effect.own, 16KiB, 128KiB)'}
    - {rule: heap-creep, when: heap.growth <= (most - least) * 128KiB}
    - {kind: fd-growth, when: 'growth(metric("descriptors")) <= 3 * (most - least) + 50'}
    - {rule: rss-growth}

rules:
  - id: goroutine-pileup
    about: Goroutines keep gathering in one place
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.growth
    applies: not native
    let:
      least_growth: 50
      # A few at a time is a leak too, if it never once falls back and is already large or grows by half.
      steady: rising == 100% and growth >= 25 and goroutines.snapshots >= 4 and (first >= 500 or growth >= 50% * first)
      growing: (steady or growth >= max(least_growth, 20% * first) and rising >= 60%) and recent >= 25% and last >= 80% * most
      # Where several operations queue for one pool, whoever occupies it is the cause.
      behind_holder: otherwise(not known(operation) and operations > 1 and holder_presence >= 75% and holder_count <= most / 3, false)
      unread_bodies: wait == "select" and site == "net/http.(*persistConn).readLoop"
      idle_connections: not own and wait == "network read"
    when: not lock and not echo and growing
    critical: request and last >= 5000 or last >= 50000
    score: if(own, 58, 40) + if(application, 2, 0) + if(request, 5, 0) + 5 * share
    limit: 8
    explains: *pileup_explains
    culprit: "{if(behind_holder, holder_operation, function)}"
    title: >-
      Goroutine {if(request or behind_holder, "pileup", "leak")}: {last} {if(request, "requests", "goroutines")} in
      {function}, {rate:number} more a second
    evidence:
      - *counts_line
      - {text: "They wait in {site} ({wait})", when: wait != "running"}
      - {text: "They are all ready to run, so they wait for the CPU", when: wait == "running"}
      - {text: "Each waits for a response body that is never read to its end or closed", when: unread_bodies}
      - *operation_line
      - {text: "Meanwhile {holder_count} are busy in {holder} ({holder_wait}), under {holder_operation}", when: holder_presence >= 75% and holder_count <= most / 3}
      - {text: "Started by {creator}", when: not request}
      - *minutes_line
      - *request_line
      - *cut_line
    advice: >-
      {if(unread_bodies, "Find the HTTP client call that returns without closing resp.Body, often on an error status.",
      if(idle_connections, "Connections are opened and never closed. Find the client, or the http.Transport made for each call, and set an idle timeout.",
      if(behind_holder or pool, "Find why the pool is occupied so long and make that faster, before you enlarge the pool.",
      if(wait =~ "service|network|child", "What they call is slow or gone. Check that service, and give the call a timeout.",
      if(wait == "channel send", "Nothing takes what they send. Find the receiver that left or fell behind, and let the send give up with the context.",
      if(request, "Requests arrive faster than they end. Find the client, and check what they wait for and its timeout.",
      "Nothing ends these goroutines. Find where they are started, and stop or cancel them on every way out."))))))}
    trend: counts
    reproduce: *group

  - id: goroutine-surge
    about: Goroutines multiply by the ten thousand, even if they fall back
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.growth
    applies: not native
    when: not lock and not echo and most - least >= 10000 and most >= 3 * least
    critical: most >= 200000
    score: if(own, 55, 35) + most / goroutines.most
    explains: *pileup_explains
    culprit: "{function}"
    title: "Goroutine pileup: up to {most} goroutines in {function}"
    evidence: [*counts_line, "They wait in {site} ({wait})", *operation_line, *creator_line, *cut_line]
    advice: Each request starts far more goroutines than usual. Find what makes them fan out, such as a watch on many items.
    trend: counts
    reproduce: *group

  - id: goroutines-at-trigger
    about: Goroutines gathered in one place around a watch's trigger, however briefly
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.growth
    applies: known(trigger) and not native
    when: >-
      not echo and most - first >= if(trigger =~ "goroutines", 50, 500) and most >= 2 * first
      and most - first >= 25% * (goroutines.most - goroutines.first)
    score: if(own, 52, 34) + most / goroutines.most
    limit: 2
    explains: *pileup_explains
    culprit: "{function}"
    title: "Goroutine spike at the trigger: from {first} to {most} in {function}"
    evidence:
      - *counts_line
      - "They wait in {site} ({wait})"
      - {text: "The likely holder is in {holder} ({holder_wait})", when: lock and holder_presence >= 50%}
      - *operation_line
      - *creator_line
      - *cut_line
    advice: Find what started them, or held up what they wait for, at that time, in the log or among scheduled jobs and clients.
    trend: counts
    reproduce: *group

  - id: goroutine-backlog
    about: Many goroutines stand at something that should be brief
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.groups
    applies: not native
    let:
      # A queue of our own making: others of its type are in the middle of a call, while these wait their turn.
      occupied: otherwise(resting and request and holder_presence == 100% and holder_count <= most / 3 and holder_wait != "running" and goroutines.snapshots >= 3, false)
      brief: pool or wait =~ "^(channel send|disk|network write)$" or request and wait == "call to another service"
      behind_holder: otherwise(not known(operation) and operations > 1 and holder_presence >= 75% and holder_count <= most / 3, false)
      crowded: if(goroutines.snapshots >= 3, median >= if(pool or occupied, 30, 100) and last >= 50% * median, least >= 500)
    when: own and not lock and (brief or occupied) and (crowded or otherwise(stuck >= 20, false))
    critical: request and otherwise(stuck >= 100, false)
    score: 55 + 5 * share
    explains: *pileup_explains
    culprit: "{if(behind_holder, holder_operation, function)}"
    title: 'Goroutine pileup: {last} {if(request, "requests", "goroutines")} stand in {function}'
    evidence:
      - *counts_line
      - "They wait in {site} ({wait}), which should be brief"
      - *operation_line
      - {text: "Meanwhile {holder_count} are busy in {holder} ({holder_wait}), under {holder_operation}", when: holder_presence >= 75% and holder_count <= most / 3}
      - {text: "Started by {creator}", when: not request}
      - *minutes_line
      - *request_line
      - *cut_line
    advice: Find why what they wait for is slow or gone, and give the wait a timeout.
    trend: counts
    reproduce: *group

  - id: goroutine-leak
    about: Go's goroutineleak profile proves that goroutines can never wake
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.leaked
    applies: known(count(goroutines.leaked, true))
    when: last > 0
    severity: info
    warning: last >= 100 or last >= 10 and last > first
    score: 75
    explains: *pileup_explains
    culprit: "{function}"
    title: "Goroutine leak: {last} in {function} can never wake"
    evidence:
      - "Go's leak detector found that nothing can reach what they wait for in {site} ({wait})"
      - {text: "{counts} have leaked", when: last != first}
      - *creator_line
    advice: Find where they are started, and give them a way out on every path, such as a buffered channel or a context.
    trend: counts
    reproduce: [traces, --profile, goroutineleak, --focus, "{site:regex}"]

  - id: goroutine-crowd
    about: The largest group of goroutines, where there is no trend to judge it by
    kind: goroutine-pileup
    check: goroutines
    for: goroutines.groups
    applies: not native
    when: goroutines.snapshots < 3 and not echo and last >= 100 and share >= 20%
    severity: info
    score: share + if(own, 1, 0)
    limit: 1
    culprit: "{function}"
    title: "{last} of {goroutines.total} goroutines are in {function}"
    evidence:
      - "{entry_count} of {goroutines.total} are under {entry}"
      - "{last} wait in {site} ({wait})"
      - *operation_line
      - *minutes_line
      - "Without a trend, long polls and idle workers look the same as a pileup"
    advice: Collect for two minutes with cprof-debug to see whether they grow.
    reproduce: *group

  - id: deadlock
    about: Holders of locks wait for each other
    kind: lock-contention
    check: locks
    for: goroutines.groups
    applies: not native
    when: deadlock and last >= most and (goroutines.snapshots >= 2 or holder_certain or otherwise(stuck > 0, false))
    severity: critical
    score: 100 + share
    let: {culprit: holder}
    explains: *lock_explains
    culprit: "{holder}"
    title: "Deadlock: {holder} holds a lock and waits for one in {holder_waits_at}"
    evidence:
      - "Waiting for the lock of {owner}: {counts}, most in {function}"
      - "Its holder waits: {frames(holder_stack, holder_waits_at, 3)}"
      - "And the holder of that lock waits for the first: {pick(goroutines.groups, owner == row.holder_waits_for and owner != row.owner, frames(holder_stack, holder_waits_at, 3))}"
      - *minutes_line
    advice: Only a restart frees them. Make every path take these locks in one order, and none take a lock that it holds.
    stack: holder_stack
    trend: counts
    reproduce: [goroutines, --focus, 'Mutex\)\.R?Lock']

  - id: lock-pileup
    about: The queue for a lock keeps growing, or has stood for minutes
    kind: goroutine-pileup
    check: locks
    for: goroutines.groups
    applies: not native
    let: *lock_names
    when: >-
      lock and not deadlock and (otherwise(stuck > 0, false)
      or otherwise(growth >= 20 and rising >= 75% and recent >= 25% and last >= 80% * most, false))
    critical: otherwise(stuck >= 2, false) or last >= 500
    score: 80 + share
    explains: *lock_explains
    culprit: "{culprit}"
    title: 'Lock pileup: {last} {if(request, "requests", "goroutines")} wait {if(culprit != function or seen, "behind", "in")} {culprit}'
    evidence: *lock_evidence
    advice: *lock_advice
    stack: if(seen, holder_stack, otherwise(writer_stack, stack))
    trend: counts
    reproduce: &type [goroutines, --focus, "{owner:regex}"]

  - id: lock-queue
    about: Goroutines queue for a lock in most snapshots
    kind: lock-contention
    check: locks
    for: goroutines.groups
    applies: not native
    let: *lock_names
    when: lock and not deadlock and if(goroutines.snapshots >= 3, median >= 8, least >= 50)
    critical: median >= 500
    score: 75 + share
    explains: *lock_explains
    culprit: "{culprit}"
    title: 'Lock contention: {median} {if(request, "requests", "goroutines")} wait behind {culprit}'
    evidence: *lock_evidence
    advice: *lock_advice
    stack: if(seen, holder_stack, otherwise(writer_stack, stack))
    trend: counts
    reproduce: *type

  - id: lock-contention
    about: The mutex, block or offcpu profile, or a trace, shows much time lost on one lock
    kind: lock-contention
    check: locks
    for: locks.contention
    when: >-
      waiting >= if(native, 0.75, 4)
      and not (native and otherwise(any(blocked.sites, wait == "next job" and waiting >= 0.5
      and (function == row.function or function == "[condition]" and row.function =~ "clone3?$")), false))
    severity: info
    # A trace is too short to tell a queue from a hiccup, so goroutine profiles must show waiters too, if there are any.
    warning: >-
      not from_trace or otherwise(goroutines.snapshots < 3
      or any(goroutines.groups, lock and (median >= 1 or owner == row.owner and most >= 4)), true)
    score: if(native, 70, 40) + min(waiting, 100) / 10
    explains: [{kind: lock-contention, for: locks.contention, when: owner == effect.owner}]
    culprit: "{function}"
    title: 'Lock contention: {function} {if(holds, "makes others wait", "waits for a lock")}'
    evidence:
      - '{delay} lost in {covered}, so {waiting} {if(native, "threads", "goroutines")} wait on average'
      - 'In the last snapshot, its holder is in {pick(threads.locks, function == row.function and holder_wait != "running", holder)}'
      - {text: "It holds the lock of {owner} meanwhile, as the execution trace shows", when: from_trace}
      - {text: "It is reached from {operation}", when: operation != function}
    advice: Shorten what is done under the lock, or split the lock so that requests need not share it.
    reproduce: [top, --profile, '{if(native and known(count(blocked.sites, true)), "offcpu", if(from_trace, "wakeup", if(holds, "mutex", "block")))}', --cum, --focus, "{function:regex}"]
