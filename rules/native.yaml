# C, C++ and Rust: what their functions are, and the rules that need a native capture. docs/native-waits.md describes
# the evidence. A role's pattern also matches "@" and then the name of a function's object, or its source file's path.
frames:
  roles:
    runtime:
      - '^@(?:\[(?:kernel|vdso|vsyscall).*|vmlinux.*|.*\.ko(?:\.\w+)?)$'
      - '^@(?:ld(?:-linux|-musl)?|lib(?:c|m|dl|rt|pthread|stdc\+\+|c\+\+(?:abi)?|gcc_s|std|(?:je|tc|mi)malloc\w*))(?:-[\w.-]+)?\.so'
      - '^@.*(?:/include/c\+\+/|/rustc/\w+/library/)'
      - '(?:_\[k\]|@plt)$'
      # The same by name, for static programs and for stacks that name no files.
      - '^(?:__\w+|_(?:int|IO|dl|Unwind)_\w+|lll_\w+|futex_\w+|pthread_\w+|sem_\w+|sched_yield|clock_\w+|syscall)$'
      - '^(?:(?:m|c|re)alloc|c?free|mem(?:cpy|move|set|cmp|chr)|str(?:len|n?cmp|chr)|operator (?:new|delete).*)$'
      - '^(?:p?(?:read|write)v?(?:64)?|f(?:data)?sync|(?:recv|send)(?:from|to|msg)?|epoll_p?wait|p?poll|(?:nano|u)sleep)$'
      - '^(?:\w+ )?(?:std|__gnu_cxx|__cxxabiv1)::'
      - '^execute_native_thread_routine$'
      - '^<*(?:&(?:mut )?|dyn )?(?:std|core|alloc|hashbrown)::'
      - '^<[^:]* as (?:std|core|alloc)::'
      - '^rust_(?:begin_unwind|panic)$'
    library:
      - '^@lib(?:ssl|crypto|z|zstd|lz4|lzma|protobuf|sqlite3|pcre2?|curl|systemd)(?:-[\w.-]+)?\.so'
      - '^<?(?:boost|absl|fmt|spdlog|google::protobuf|nlohmann|re2|serde\w*|regex\w*|parking_lot\w*|lock_api|mio)::'
    framework:
      - '^@lib(?:uv|event\w*|ev|gomp|tbb|grpc(?:\+\+)?)(?:-[\w.-]+)?\.so'
      - '^<?(?:grpc(?:_core)?|tokio|hyper|axum|tower\w*|actix\w*|rayon\w*|futures\w*)::'
    middleware: ['^main$', '^\w+::main$']

  # The collector ends each blocked stack in one of these frames.
  waits:
    lock: {frames: ['^\[lock\]$']}
    disk: {frames: ['^\[disk\]$']}
    network: {class: peer, frames: ['^\[network\]$', '^_*(?:GI_+)?(?:libc_)?(?:epoll_p?wait|recv(?:from|msg)?)$', '^sock_(?:recvmsg|read_iter)(?:_\[k\])?$']}
    condition: {frames: ['^\[condition\]$']}
    sleep: {frames: ['^\[sleep\]$']}
    system call: {frames: ['^\[other\]$']}
    # A pool's workers may take turns at this under a lock, so that all but one of the idle ones wait for the lock.
    next job: {class: rest, frames: ['^<?(?:std::sync::mp[sm]c|crossbeam_channel|flume)::.*::recv\w*$', '^_*(?:GI_+)?(?:libc_)?accept4?$']}

  work:
    locking:
      - '^(?:_*(?:GI_+)?pthread_(?:mutex|rwlock)_\w*lock\w*$|std::(?:recursive_|shared_)?mutex::)'
      - '^(?:std::(?:sync|sys)::.*(?:Mutex|RwLock)|parking_lot::raw_)'
    waiting and waking: ['^_*(?:GI_+)?lll_lock_wa(?:it|ke)', '^(?:_*(?:do|se_sys|x64_sys|arm64_sys)_)?futex(?:_\w+)?(?:_\[k\])?$',
                         '::futex_wa(?:it|ke)$']
    yielding: ['^_*(?:GI_+)?sched_yield$', '^std::(?:this_thread::yield|thread::yield_now)$']
    polling: ['^_*(?:GI_+|vdso_)?(?:clock_gettime|gettimeofday)$', '^std::chrono::.*::now$', '^std::(?:__)?atomic\w*<.*>::load$',
              '^core::(?:sync::atomic::|hint::spin_loop)', '^_*pthread_(?:mutex_trylock|spin_(?:try)?lock)$', '^\[spin\]$',
              '^_*(?:GI_+)?(?:libc_)?(?:epoll_p?wait2?|p?poll|p?select)$']
    sending on sockets: ['^_*(?:GI_+)?(?:libc_)?send(?:to|m?msg|file(?:64)?)?$', '^(?:_*sock_(?:sendmsg|write_iter)|tcp_sendmsg)(?:_\[k\])?$']
    syncing files: ['^_*(?:GI_+)?(?:libc_)?(?:f(?:data)?sync|msync|sync_file_range)$', '^(?:vfs_fsync(?:_range)?|\w+_(?:sync_file|file_fsync))(?:_\[k\])?$']
    regular expressions: ['^std::(?:regex_|__detail::_(?:Executor|Compiler))', '^<?(?:re2|regex\w*)::', '^(?:pcre2?_|regexec$)']
    sorting: ['^std::(?:stable_sort|sort|__introsort_loop)\b', '^core::slice::sort::', '^qsort(?:_r)?$']
    allocating and copying: ['^_*(?:GI_+)?(?:libc_|int_)?(?:(?:m|c|re)alloc|c?free)$', '^operator (?:new|delete)', '^_*mem(?:cpy|move|set)']

checks:
  - {name: disk I/O, rule: disk-wait}

rules:
  - id: lock-churn
    about: Threads spend their CPU handing a lock to each other
    kind: lock-contention
    check: locks
    for: cpu.sites
    applies: native
    when: work == "locking" and inner_work == "waiting and waking" and share >= 20% and cores >= noticeable
    critical: cores >= max(1, 25% * capacity)
    score: 75 + 10 * share
    explains:
      - {kind: cpu-hot, when: same_culprit or shares_stack}
      - {kind: lock-contention, when: shares_stack}
    culprit: "{function}"
    title: "Lock contention: threads fight over a lock in {function}"
    evidence: ["{share} of CPU ({cores} cores) goes to waiting for that lock and to waking its waiters"]
    advice: Take the lock once for a batch of work, give each thread its own data to merge later, or use an atomic.
    reproduce: [peek, "{function:regex}"]

  - id: busy-threads
    about: Threads are busy all the time, and no function stands out
    kind: saturation
    check: CPU
    for: cpu.operations
    applies: native
    let: {thread_cores: 'sum(cpu.operations, root == row.root, cores)'}
    when: >-
      thread_cores >= max(0.8, noticeable)
      and not any(cpu.operations, share >= 40% and otherwise(work != "sending on sockets", true))
    severity: info
    score: share
    limit: 1
    culprit: "{function}"
    title: "Busy, with the work spread out: {thread_cores} cores under {root}"
    evidence:
      - "The largest part is {function}, with {share} of CPU"
      - {text: "{work_part} of that goes to {work}", when: work_part >= 30%}
    advice: If this is more than the load explains, compare it with a good run, with --baseline. A single thread can't pass one core.
    reproduce: [top, --cum]

  - id: symbols-missing
    about: The CPU goes to code that has no symbols, so no function can be blamed
    kind: profile-incomplete
    check: CPU
    for: cpu.functions
    applies: native
    when: function =~ "^\[(?!kernel|outside managed|spin).*\]$" and flat_share >= 50% and cores >= noticeable
    severity: info
    culprit: "{function}"
    title: "{flat_share} of the CPU is in {function}, whose functions have no names"
    evidence: ["{cores} cores could not be judged"]
    advice: Run this again with --binary and an unstripped copy of that file, or its debug file.
    reproduce: [top]

  - id: thread-deadlock
    about: Threads wait for each other's locks, or for one whose holder has ended
    kind: lock-contention
    check: locks
    for: threads.locks
    applies: native
    when: (cycle > 0 or holder_gone) and stuck > 0s
    severity: critical
    score: 100 + waiters / 1000
    limit: 1
    explains: &stuck_explains [{kind: lock-contention}, {kind: thread-pileup}, {rule: rss-growth}, {kind: fd-growth},
                               {rule: managed-heap-growth}]
    culprit: "{function}"
    title: >-
      Deadlock: {function} waits for a lock {if(holder_gone, "whose holder has ended",
      if(cycle == 1, "that its own thread holds", "whose holder waits too"))}
    evidence:
      - "Thread {thread} waits in {frames(stack, function, 3)}"
      - {text: "Thread {holder_thread} holds that lock, and waits for one in {frames(holder_stack, holder, 3)}", when: cycle > 1}
      - {text: "{cycle} threads wait for each other in a ring", when: cycle > 1}
      - "It has not run in the last {stuck} of the capture"
      - {text: "{waiters} threads wait for the same holder", when: waiters > 1}
    advice: >-
      Only a restart frees them. {if(holder_gone, "Look for a way out of a thread that skips the unlock.",
      "Make every path take these locks in one order, and none take a lock that it holds.")}
    reproduce: &locked [traces, --profile, thread, --focus, '\[lock\]']

  - id: lock-held
    about: A thread keeps a lock for seconds while others wait for it
    kind: lock-contention
    check: locks
    for: threads.locks
    applies: native
    # Where a thread's own code is all inlined into a library's, its root stands in for the function.
    when: >-
      cycle == 0 and not holder_gone and stuck >= 2s and otherwise(holder_wait != "lock", true)
      and not any(threads.groups, wait == "next job" and last > 0 and (site == row.function or not own and row.function =~ "clone3?$"))
    critical: stuck >= 1m and waiters >= 2
    score: 85 + waiters / 1000
    explains: *stuck_explains
    let: {seen: 'otherwise(holder_wait != "running", false)'}
    culprit: "{if(seen, holder, function)}"
    title: "Lock held for {stuck} or more: {waiters} waiting in {function}"
    evidence:
      - "Thread {holder_thread} holds it ({holder_wait})"
      - {text: "The holder is in {frames(holder_stack, holder, 3)}", when: seen}
      - {text: "This kind of lock does not record its holder, so it may be a deadlock", when: not known(holder_thread)}
    advice: Move the slow work out from under the lock, and make every path take locks in one order.
    stack: if(seen, holder_stack, stack)
    reproduce: *locked

  - id: thread-pileup
    about: Threads keep gathering in one place
    kind: thread-pileup
    check: threads
    for: threads.groups
    applies: native
    when: growth >= max(20, 20% * first) and rising >= 75% and recent >= 25% and last >= 80% * most
    critical: last >= 5000
    score: 65 + 5 * share
    explains: [{rule: thread-growth}, {rule: rss-growth}, {kind: fd-growth}, {kind: heap-growth, when: shares_stack}]
    culprit: "{function}"
    title: "Thread pileup: {last} threads in {function}, {rate:number} more a second"
    evidence:
      - "{counts} threads wait in {site} ({wait})"
      - {text: "They start in {root}", when: root != function}
    advice: >-
      Threads are started faster than they end. Find why what they wait for does not come, give the wait a timeout, and
      bound their number with a pool.
    trend: counts
    reproduce: [traces, --profile, thread, --focus, "{site:regex}"]

  - id: disk-wait
    about: Threads spend their time waiting for a disk
    kind: disk-io
    check: disk I/O
    for: blocked.sites
    applies: native
    let: {least_waiting: 0.3}  # threads, on average
    when: wait == "disk" and waiting >= least_waiting
    critical: waiting >= 8
    score: 60 + min(waiting, 10)
    explains: &disk_explains
      - {kind: disk-io, when: effect_culprit == ""}
      - {rule: disk-sync, when: same_culprit}
      - {kind: cpu-hot, when: same_culprit or shares_stack}
    culprit: "{function}"
    title: "Synchronous disk I/O: {function} waits for the disk"
    evidence:
      - "{time} blocked in {covered}, so {waiting} threads wait on average"
      - "Its busiest file is {otherwise(pick(io.sites, function == row.function, path), path)}"
      - text: >-
          It makes {pick(io.sites, function == row.function, call_rate):number} calls a second, for
          {pick(io.sites, function == row.function, byte_rate)}
        file: "{pick(io.sites, true, file)}"
      - &reached {text: "It is reached from {operation}", when: operation != function}
    advice: Write or read more in each call, sync once for many writes, or move the I/O to a thread that nobody waits for.
    reproduce: [top, --profile, offcpu, --cum, --focus, '\[disk\]']

  - id: disk-sync
    about: A function syncs files so often that this takes the CPU, even where the disk hardly makes it wait
    kind: disk-io
    check: disk I/O
    for: cpu.sites
    applies: native
    when: work == "syncing files" and share >= 30% and cores >= noticeable
    score: 59 + share
    explains: *disk_explains
    culprit: "{function}"
    title: "Synchronous disk I/O: {function} syncs all the time"
    evidence:
      - "{share} of CPU ({cores} cores) goes to syncing files"
      - {text: "Its busiest file is {pick(io.sites, function == row.function, path)}", file: "{pick(io.sites, true, file)}"}
    advice: Sync once for many writes, or move the I/O to a thread that nobody waits for.
    reproduce: [peek, "{function:regex}"]

  - id: disk-heavy
    about: One function reads or writes files at a great rate
    kind: disk-io
    check: disk I/O
    for: io.sites
    applies: native
    let: {heavy: 50MiB}  # a second
    when: byte_rate * 1s >= heavy
    score: 58 + min(waiting, 10)
    explains: *disk_explains
    culprit: "{function}"
    title: "Heavy disk I/O: {function} moves {byte_rate}"
    evidence:
      - "{bytes} in {covered}, in {call_rate:number} calls a second"
      - "Its busiest file is {path}"
      - *reached
    advice: Check whether it has to read or write this much. Look for data that is rewritten whole, or for verbose logging.
    reproduce: [top, --profile, io, --cum]
