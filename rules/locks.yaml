# Locks in every runtime, from the wait graph and from the contention profiles.
anchors:
  - &lock_names
    who: if(request, "requests", if(native, "threads", "goroutines"))
    observed: surely(holder_edge == "observed")
    seen: surely(holder_presence >= 50%)
    # A JVM stops all threads for its dump. Other snapshots are not atomic, and an inferred cycle may be wrong, so there
    # the cycle must persist.
    lasting: surely(stuck > 0 and (cycle_of_locks or holder_gone or holder_waited > 0s)) or cycle_of_locks and cycle_snapshots >= 3 and surely(falling == 0)
    deadlocked: cycle > 0 and (lasting or java and cycle_edge == "observed") or holder_gone and lasting
    # A lock was never released if no goroutine could be holding it, or if a pool's thread holds it and is back to
    # waiting for a task.
    left_behind: java and observed and surely(holder_idle and holder_stack =~ "ThreadPoolExecutor\.getTask$")
    leaked_lock: left_behind or not could_be_held and not native and (surely(stuck > 0) or surely(rising == 100%))
    # A pool's idle workers may hold a lock in turn while they wait for a job or a connection.
    taking_turns: >-
      surely(holder_wait =~ "^(next job|new connection)$" or java and holder_wait == "queue" and holder_culprit == site)
      or native and any(waits, wait == "next job" and last > 0 and (site == row.site or not own and not row.own))
    stalled_log: surely(work == "logging" and holder_wait =~ "disk|system call|network write")
    contended: lock and (own or not native) and not deadlocked and not taking_turns
  # Blame the holder that most snapshots show. Failing that, the one in the mutex profile or the trace, and then the
  # first waiter.
  - &culprit
    - {text: "{function}", when: left_behind}
    - {text: "{holder_culprit}", when: seen and (holder_wait != "running" or not native or java)}
    - "{pick(locks.contention, holds and owner == row.owner and not surely(waiting < 0.3), function)}"
    - {text: "{holder_culprit}", when: holder_certain and not native}
    - {text: "{writer}", when: own and site == function}
    - "{function}"
  - &evidence
    - {text: "Waiting for a lock of {owner}: {counts}, most in {function}", when: owner != function}
    - {text: "Waiting in {function}: {counts}", when: owner == function}
    - {text: "They wait for {locks} or more different locks", when: locks > 1}
    - {text: "{stuck} have waited a minute or more, the longest for {waited}", when: not native and stuck > 1}
    - {text: "The readers queue behind a writer that waits in {writer}: {frames(writer_stack, writer, 4)}", when: readers >= 50%}
    - {text: "Thread {holder_thread} holds it ({holder_wait}): {frames(holder_stack, holder_waits_at, 3)}", when: observed}
    - {text: "The likely holder is in {holder}, running", when: not observed and (seen or holder_certain) and holder_wait == "running"}
    - text: "The likely holder is in {holder}, and waits in {holder_waits_at} ({holder_wait})"
      when: not observed and (seen or holder_certain) and holder_wait != "running" and holder != holder_waits_at
    - text: "The likely holder waits in {holder} ({holder_wait})"
      when: not observed and (seen or holder_certain) and holder_wait != "running" and holder == holder_waits_at
    - {text: "No goroutine could be the holder, so the lock was leaked: taken, and never released", when: leaked_lock and not left_behind}
    - {text: "That thread is idle, so one of its tasks took the lock and never released it", when: left_behind}
    - {text: "No holder was found, so it may be a deadlock", when: not known(holder) and not leaked_lock and stuck > 0}
    - text: 'The {if(any(locks.contention, from_trace), "trace", "mutex profile")} puts {pick(locks.contention, owner == row.owner, delay)} of waiting on {pick(locks.contention, owner == row.owner, function)}'
      file: "{pick(locks.contention, true, file)}"
      when: any(locks.contention, holds and owner == row.owner and delay >= 1s)
    - {text: "Slowest request: {slowest_request}", file: "{request_file}", when: request}
  - &advice
    - {text: "Look for a return or an exception between lock and unlock, and unlock in a finally block.", when: left_behind}
    - {text: "Look for a return or a panic between this type's Lock and Unlock. Only a restart frees the lock.", when: leaked_lock}
    - {text: "Whatever reads the log has stalled. Check the pipe's reader or the log's disk, and log without blocking.", when: stalled_log}
    - {text: "The holder sends while it has the lock. Release the lock first, or let the send give up.", when: 'seen and holder_wait =~ "channel send|full queue"'}
    - {text: "The holder calls out while it has the lock. Make the call outside the lock, and give it a timeout.", when: 'seen and holder_wait =~ "service|network"'}
    - {text: "No live thread owns it. Look for one that ended without unlocking, or for a reader that asks for the write lock.", when: not known(holder) and java}
    - {text: "Find who has the lock, such as an open transaction, and why it keeps it so long.", when: not known(holder) and native}
    - {text: "Look for a way out of a function that skips the Unlock, and for a holder in another package.", when: not known(holder) and stuck > 0}
    - Move the slow work out from under the lock, or split the lock so that requests need not share it.
  - &stack if(seen, holder_stack, otherwise(writer_stack, stack))
  - &view ['{if(native, "traces", "goroutines")}', '{if(native, "--profile=thread", "")}', --focus, "{if(native, otherwise(holder, site), owner):regex}"]
  - &cycle_evidence
    - {text: "Waiting for a lock of {owner}: {counts}, most in {site}", when: owner != site}
    - {text: "Waiting in {site}: {counts}", when: owner == site}
    - {text: "Thread {thread} waits in {frames(stack, site, 3)}", when: holder_gone or observed and thread != holder_thread}
    - {text: "Thread {holder_thread} holds it, and waits ({holder_wait}): {frames(holder_stack, holder_waits_at, 4)}", when: observed}
    - {text: "Its likely holder waits ({holder_wait}): {frames(holder_stack, holder_waits_at, 4)}", when: not observed}
    - {text: "That in turn waits for: {frames(next_stack, next_waits_at, 4)}", when: cycle > 1}
    - {text: "{cycle} threads wait for each other in a cycle", when: cycle > 1 and native}
    - {text: "A second read lock waits behind a writer, which waits for the first", when: holder_wait == "read lock" and known(writer)}
    - {text: "The longest has waited {waited}", when: stuck > 0}
  - &cycle_advice
    - {text: "Only a restart frees them. Look for a way out of a thread that skips the unlock.", when: holder_gone}
    - {text: "Only a restart frees them. Don't call a function that locks while the lock is held, not even to read.", when: cycle == 1}
    - {text: "Only a restart frees them. Make every path take these locks in one order.", when: cycle_of_locks}
    - Only a restart frees them. Release the lock before waiting for anything else.

rules:
  - id: thread-deadlock
    about: The runtime shows that holders of locks wait for each other, or that a holder has ended
    kind: lock-contention
    resource: deadlock
    check: locks
    for: threads.groups
    applies: native
    let: *lock_names
    when: lock and deadlocked and (holder_gone or cycle_edge == "observed")
    severity: critical
    size: last
    culprit: ["{holder_culprit}", "{function}"]
    title:
      - {text: "Deadlock: {function} waits for a lock whose holder has ended", when: holder_gone}
      - {text: "Deadlock: {holder_waits_at} waits for a lock that its own thread holds", when: cycle == 1}
      - "Deadlock: {holder} holds a lock and waits for another"
    evidence: *cycle_evidence
    advice: *cycle_advice
    stack: otherwise(holder_stack, stack)
    trend: counts
    reproduce: *view

  - id: deadlock
    about: The likely holders of locks wait for each other
    kind: lock-contention
    resource: deadlock
    check: locks
    for: waits
    let: *lock_names
    when: lock and deadlocked and not holder_gone and cycle_edge != "observed" and not taking_turns
    severity: critical
    size: last
    culprit: "{holder_culprit}"
    title:
      - {text: "Likely deadlock: {holder} holds a lock, and asks for it again in {holder_waits_at}", when: 'holder_wait =~ "lock$" and holder != holder_waits_at and (cycle == 1 or holder_wait == "read lock")'}
      - {text: "Likely deadlock: {holder} holds a lock while it waits ({holder_wait})", when: holder == holder_waits_at}
      - "Likely deadlock: {holder} holds a lock, and waits in {holder_waits_at} ({holder_wait})"
    evidence: *cycle_evidence
    advice: *cycle_advice
    stack: holder_stack
    trend: counts
    reproduce: *view

  - id: lock-held
    about: A lock is kept for seconds or minutes while others wait for it
    kind: lock-contention
    check: locks
    for: waits
    let: *lock_names
    when: contended and surely(waited >= 2s)
    critical: waited >= 1m and stuck >= 2
    size: 2000000 + last
    culprit: *culprit
    title:
      - {text: "Stalled log: {last} waiting to write to it, for up to {waited}", when: stalled_log}
      - {text: "Leaked lock: {last} waiting in {function}, for up to {waited}", when: leaked_lock}
      - {text: "Possible deadlock: {last} waiting for a lock in {function}, for up to {waited}", when: 'not native and (not seen or surely(holder_wait =~ "lock$"))'}
      - {text: "Lock held for {waited} or more by {holder_culprit}: {last} waiting in {function}", when: seen}
      - "Lock held for {waited} or more: {last} waiting in {function}"
    evidence: *evidence
    advice: *advice
    stack: *stack
    trend: counts
    reproduce: *view

  - id: lock-pileup
    about: The queue for a lock keeps growing
    kind: lock-contention
    check: locks
    for: waits
    let: *lock_names
    when: contended and growing and growth >= 20
    critical: last >= 500
    size: 1000000 + last
    culprit: *culprit
    title:
      - {text: "Stalled log: {last} {who} wait to write to it, in {function}", when: stalled_log}
      - {text: "Lock pileup: {last} {who} wait behind {holder_culprit}", when: seen}
      - "Lock pileup: {last} {who} wait in {function}"
    evidence: *evidence
    advice: *advice
    stack: *stack
    trend: counts
    reproduce: *view

  - id: lock-queue
    about: Goroutines or threads queue for a lock in most snapshots
    kind: lock-contention
    check: locks
    for: waits
    let: *lock_names
    # Threads that wait for many different locks are not one queue.
    when: contended and if(has_trend, median >= 8, least >= if(native, 10, 50)) and not (last >= 8 and last < 2 * locks)
    critical: median >= 500
    size: 1000 + median
    culprit: *culprit
    title:
      - {text: "Stalled log: {median} {who} wait to write to it, in {function}", when: stalled_log}
      - {text: "Lock contention: {median} {who} wait behind {holder_culprit}", when: seen}
      - "Lock contention: {median} {who} wait in {function}"
    evidence: *evidence
    advice: *advice
    stack: *stack
    trend: counts
    reproduce: *view

  - id: lock-churn
    about: Threads spend their CPU spinning on a lock, or handing it to each other
    kind: lock-contention
    check: locks
    for: cpu.sites
    applies: native
    let: {spins: work == "spinning on a lock"}
    when: (spins or work == "locking" and inner_work == "waiting and waking") and share >= 20% and cores >= noticeable
    critical: cores >= max(1, 25% * capacity)
    size: 1000 + share
    culprit: "{function}"
    title: "Lock contention: threads fight over a lock in {function}"
    evidence:
      - {text: "{share} of CPU ({cores} cores) goes to spinning on that lock", when: spins}
      - {text: "{share} of CPU ({cores} cores) goes to waiting for that lock and to waking its waiters", when: not spins}
    advice: Take the lock once for a batch of work, give each thread its own data to merge later, or use an atomic.
    reproduce: [peek, "{function:regex}"]

  - id: lock-contention
    about: The mutex, block or offcpu profile, or a trace, shows much time lost on one lock
    kind: lock-contention
    resource: lock delay
    check: locks
    for: locks.contention
    applies: not java or known(count(locks.contention, true))
    let:
      taking_turns: >-
        native and surely(any(blocked.sites, wait == "next job" and waiting >= 0.5 and (site == row.site or not own and not row.own)))
    when: waiting >= if(native, 0.75, 4) and not taking_turns
    severity: info
    # A trace is too short to tell a lasting queue from a brief one, so the goroutine profiles, if there are any, must
    # show waiters too.
    warning: not from_trace or not has_trend or any(waits, lock and (median >= 1 or owner == row.owner and most >= 4))
    size: waiting
    culprit: "{function}"
    title: 'Lock contention: {function} {if(holds, "makes others wait", "waits for a lock")}'
    evidence:
      - '{delay} lost in {covered}, so {waiting} {if(native, "threads", "goroutines")} wait on average'
      - 'In the last snapshot, its holder is in {pick(threads.groups, owner == row.owner and surely(holder_wait != "running"), holder)}'
      - {text: "It holds the lock of {owner} meanwhile, as the execution trace shows", when: from_trace}
      - {text: "It is reached from {operation}", when: operation != function}
    advice: Shorten what is done under the lock, or split the lock so that requests need not share it.
    reproduce: &delays [top, --profile, '{if(from_trace, "wakeup", if(holds, "mutex", waiter_profile))}', --cum, --focus, "{function:regex}"]

  - id: lock-largest
    about: The lock with the most delay, in a profile that doesn't say over how long
    kind: lock-contention
    resource: lead
    check: locks
    for: locks.contention
    applies: not has_trend
    when: not known(waiting) and share >= 10% and delay >= 100ms
    severity: info
    size: 5 * share
    limit: 1
    culprit: "{function}"
    title: "{share} of the time lost on locks is in {function}"
    evidence: ["{delay} since the process started", {text: "It is reached from {operation}", when: operation != function}]
    advice: Whether that is much depends on how long the process ran. Two profiles a minute apart give the rate.
    reproduce: *delays

  - id: wall-largest
    about: The longest wait in a lone wall or block profile that is not a thread at rest
    kind: hang
    resource: lead
    for: wall.sites
    applies: not has_trend and known(count(wall.sites, true))
    let: {telling: 'request or wait !~ "^(select|channel receive|condition|sleep|network read|new connection|runtime event|unknown)$"'}
    when: own and share >= 1% and wait !~ "lock$"
    severity: info
    size: share + if(telling, 1, 0)
    limit: 1
    culprit: "{function}"
    title: "{share} of the time is in {function} ({wait})"
    evidence: [{text: "It is reached from {operation}", when: operation != function}, {text: "Waiting for work looks the same", when: not telling}]
    advice: Collect for two minutes with cprof-debug to see whether requests gather there.
    reproduce: [peek, "{function:regex}"]

let:
  waiter_profile: if(known(count(blocked.sites, true)), "offcpu", "block")
