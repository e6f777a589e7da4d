anchors:
  - &thread clone3; start_thread; execute_native_thread_routine; mill::Worker::run
  - &grind [*thread, mill::Stone::grind]
  - &sleeping 'std::this_thread::sleep_for; clock_nanosleep; [sleep]'
  - &locking 'std::mutex::lock; pthread_mutex_lock; __lll_lock_wait; [lock]'
  - &debit [*thread, mill::Till::debit, *locking]
  - &credit [*thread, mill::Till::credit, *locking]
  - &idle [*thread, mill::Queue::pop, 'std::condition_variable::wait; pthread_cond_wait; [condition]']
  - &fetch [*thread, mill::Supplier::fetch, 'recv; [network]']
  - &sync [*thread, mill::Journal::append, 'fdatasync; [disk]']
  - &write [*thread, mill::Journal::append, write]
  - &queueing 'start_thread; mill::work; std::sync::poison::mutex::Mutex<T>::lock; [lock]'
  - &receiving 'start_thread; mill::work; std::sync::mpmc::array::Channel<T>::recv; syscall; [condition]'

tests:
  - name: a hot C++ function is named, and not the thread's loop or the library below it
    cpu: [{stack: [*grind, 'std::map<int, int>::find', __memcmp_avx2], cores: 0.9}, {stack: *thread, cores: 0.05}]
    expect:
      fires: {rule: hot-loop, culprit: 'mill::Stone::grind', says: 'called from mill::Worker::run'}
      alarms: 1

  - name: a hot Rust function is named, between the frames of std
    cpu:
      - stack: >-
          start_thread; std::sys::thread::unix::Thread::new::thread_start; mill::main::{{closure}};
          <mill::Stone as mill::Tool>::grind; <alloc::vec::Vec<T> as core::clone::Clone>::clone; malloc
        cores: 1
    expect:
      fires: {rule: hot-loop, culprit: '<mill::Stone as mill::Tool>::grind'}

  - name: a hot C function is named under main
    cpu: [{stack: _start; __libc_start_main; main; serve; grind.isra.0; memcpy, cores: 1}]
    expect:
      fires: {rule: hot-loop, culprit: grind.isra.0}

  - name: a thread whose loop spreads its work over several functions is only busy
    cpu:
      - {stack: [*thread, mill::read], cores: 0.3}
      - {stack: [*thread, mill::weigh], cores: 0.35}
      - {stack: [*thread, mill::pack], cores: 0.3}
    expect:
      fires: {rule: busy-threads, culprit: 'mill::weigh'}
      alarms: 0

  - name: a hot function under the thread's loop keeps its name, though its own work has three parts
    cpu:
      - {stack: [*grind, mill::read], cores: 0.3}
      - {stack: [*grind, mill::weigh], cores: 0.35}
      - {stack: [*grind, mill::pack], cores: 0.3}
    expect:
      fires: {rule: hot-loop, culprit: 'mill::Stone::grind'}
      quiet: busy-threads

  - name: the larger of a loop's two jobs is named with its own share
    cpu: [{stack: *grind, cores: 0.6}, {stack: [*thread, mill::pack], cores: 0.4}]
    expect:
      fires: {rule: hot-loop, culprit: 'mill::Stone::grind', says: 60.0% of CPU}

  - name: an event loop that spends its time on small requests and their replies is only busy
    cpu:
      - {stack: main; start; loop; epoll_wait, cores: 0.1}
      - {stack: 'main; start; loop; on_readable; read; sock_read_iter_[k]', cores: 0.2}
      - {stack: main; start; loop; on_readable; parse, cores: 0.1}
      - {stack: 'main; start; loop; flush; write; sock_write_iter_[k]', cores: 0.55}
    expect:
      fires: {rule: busy-threads, says: sending on sockets}
      alarms: 0

  - name: a recursion is named where it starts
    cpu:
      - {stack: [*grind, mill::walk, mill::step], cores: 0.2}
      - {stack: [*grind, mill::walk, mill::step, mill::walk, mill::step], cores: 0.2}
      - {stack: [*grind, mill::walk, mill::step, mill::walk, mill::step, mill::walk], cores: 0.6}
    expect:
      fires: {rule: hot-loop, says: 100.0% of CPU}

  - name: syncing on a disk that hardly makes it wait is disk I/O, and not a hot function
    cpu: [{stack: [*thread, mill::Journal::append, fdatasync, 'ext4_sync_file_[k]'], cores: 0.7}, {stack: *write, cores: 0.2}]
    expect:
      fires: {rule: disk-sync, culprit: 'mill::Journal::append', first: true}
      alarms: 1

  - name: an occasional sync is nothing
    cpu: [{stack: [*thread, mill::Journal::append, fdatasync], cores: 0.05}, {stack: *write, cores: 0.05}]
    expect: {quiet: disk-sync}

  - name: a thread yields in a loop
    cpu: [{stack: [*thread, mill::Queue::pop, sched_yield], cores: 1}]
    expect:
      fires: {rule: busy-spin, culprit: 'mill::Queue::pop'}

  - name: a thread spins on an atomic that the compiler has inlined
    cpu: [{stack: [*thread, mill::Queue::pop, '[spin]'], cores: 0.95}, {stack: [*thread, mill::Queue::pop], cores: 0.05}]
    expect:
      fires: {rule: busy-spin, culprit: 'mill::Queue::pop'}
      quiet: [hot-loop, symbols-missing]

  - name: a thread waits for a spin lock
    cpu: [{stack: [*thread, mill::Till::debit, __pthread_spin_lock], cores: 1}]
    expect:
      fires: {rule: lock-churn, culprit: 'mill::Till::debit', says: spinning}
      alarms: 1

  - name: an event loop asks for events without ever waiting
    cpu: [{stack: main; loop; epoll_wait, cores: 0.95}, {stack: main; loop, cores: 0.05}]
    expect:
      fires: {rule: busy-spin, culprit: loop}

  - name: allocations whose callers are lost are not work outside any handler
    cpu: [{stack: _int_malloc, cores: 0.6}, {stack: *grind, cores: 0.1}]
    expect: {quiet: hot-library, alarms: 0}

  - name: a stripped program is busy
    cpu: [{stack: 'start_thread; [mill]', cores: 0.9}, {stack: *grind, cores: 0.05}]
    expect:
      fires: {rule: symbols-missing, culprit: '[mill]'}

  - name: a few unnamed frames hide nothing
    cpu: [{stack: [*grind, '[mill]'], cores: 0.1}, {stack: *grind, cores: 0.9}]
    expect: {quiet: symbols-missing}

  - name: threads burn CPU in a contended mutex
    cpu:
      - {stack: [*thread, mill::Till::debit, pthread_mutex_lock, __lll_lock_wait], cores: 0.7}
      - {stack: [*thread, mill::Till::debit, pthread_mutex_unlock, __lll_lock_wake], cores: 0.8}
    expect:
      fires: {rule: lock-churn, culprit: 'mill::Till::debit', first: true}
      alarms: 1

  - name: a mutex that is taken often and never waited for is not contended
    cpu: [{stack: [*thread, mill::Till::debit, pthread_mutex_lock], cores: 0.9}]
    expect: {quiet: lock-churn}

  - name: threads are blocked on a mutex
    offcpu: [{stack: *debit, threads: 5}, {stack: *idle, threads: 20}]
    expect:
      fires: {rule: lock-contention, culprit: 'mill::Till::debit', first: true}
      alarms: 1

  - name: idle workers and brief waits are at rest
    offcpu: [{stack: *debit, threads: 0.05}, {stack: *idle, threads: 20}, {stack: *sync, threads: 0.02}]
    threads: [{stack: *idle, count: 200}]
    io: [{stack: *write, bytes: 30MiB}]
    expect: {quiet: [lock-contention, disk-wait, disk-heavy, thread-pileup, thread-deadlock, lock-held], alarms: 0}

  - name: idle workers queue for the receiver that they share
    offcpu: [{stack: *queueing, threads: 7}, {stack: *receiving, threads: 0.9}]
    threads: [{stack: *queueing, count: 1, id: 11}, {stack: *queueing, count: 1, id: 12}, {stack: *receiving, count: 1, id: 13}]
    expect: {quiet: [lock-contention, lock-held], alarms: 0}

  - name: the same, where their own code is all inlined
    offcpu:
      - {stack: &bare_queueing '__clone3; start_thread; <std::sys::sync::mutex::futex::Mutex>::lock_contended; [lock]', threads: 7}
      - {stack: &bare_receiving '__clone3; start_thread; std::sync::mpmc::array::Channel<T>::recv; [condition]', threads: 0.9}
    threads: [{stack: *bare_queueing, count: 1, id: 11}, {stack: *bare_receiving, count: 1, id: 13}]
    expect: {quiet: [lock-contention, lock-held], alarms: 0}

  - name: workers queue for a receiver that has work for them
    offcpu: [{stack: *queueing, threads: 7}, {stack: *receiving, threads: 0.01}]
    expect:
      fires: {rule: lock-contention, culprit: 'mill::work'}

  - name: two threads hold what the other waits for, and a third waits behind them
    threads:
      - {stack: [*thread, mill::Till::audit, *locking], count: 1, id: 10, owner: 11}
      - {stack: *debit, count: 1, id: 11, owner: 12}
      - {stack: *credit, count: 1, id: 12, owner: 11}
    offcpu: [{stack: *debit, threads: 1}, {stack: *credit, threads: 1}]
    expect:
      fires: {rule: thread-deadlock, severity: critical, says: [Thread 11 holds it, 2 threads wait for each other]}
      alarms: 1

  - name: a thread waits for a lock that it holds
    threads: [{stack: *debit, count: 1, id: 11, owner: 11}]
    expect:
      fires: {rule: thread-deadlock, culprit: 'mill::Till::debit', says: its own thread}

  - name: a lock's holder has ended
    threads: [{stack: *debit, count: 1, id: 11, owner: 99}]
    expect:
      fires: {rule: thread-deadlock, says: has ended}

  - name: a ring that is seen once may be a torn look
    threads:
      - {stack: *debit, count: [0, 0, 0, 0, 1], id: 11, owner: 12}
      - {stack: *credit, count: [0, 0, 0, 0, 1], id: 12, owner: 11}
    expect: {quiet: [thread-deadlock, lock-held], alarms: 0}

  - name: a lock is held across a call that does not return
    threads: [{stack: *debit, count: 1, id: 11, owner: 12}, {stack: *fetch, count: 1, id: 12}]
    expect:
      fires: {rule: lock-held, culprit: 'mill::Supplier::fetch', says: network}
      quiet: thread-deadlock

  - name: threads stand at a lock that records no holder
    threads: [{stack: *debit, count: 1, id: 11}, {stack: *debit, count: 1, id: 12}]
    expect:
      fires: {rule: lock-held, culprit: 'mill::Till::debit', says: [2 waiting, may be a deadlock]}
      quiet: thread-deadlock

  - name: threads gather in a call to another service
    threads: [{stack: *fetch, count: 10..200}, {stack: *idle, count: 300}]
    expect:
      fires: {rule: thread-pileup, culprit: 'mill::Supplier::fetch', says: network}
      alarms: 1

  - name: a pool that fills up and stays level is no pileup
    threads: [{stack: *idle, count: [4, 40, 64, 64, 64]}, {stack: [*thread, *sleeping], count: 1}]
    expect: {quiet: thread-pileup}

  - name: a thread syncs after every write
    offcpu: [{stack: *sync, threads: 0.9}]
    io: [{stack: *write, bytes: 30MiB}]
    expect:
      fires: {rule: disk-wait, culprit: 'mill::Journal::append'}
      quiet: disk-heavy

  - name: a function writes 100 MiB a second
    io: [{stack: *write, bytes: 3000MiB}]
    expect:
      fires: {rule: disk-heavy, culprit: 'mill::Journal::append', says: 100 MiB/s}

  - name: most threads of a pool wait to send
    threads:
      - {stack: [start_thread, worker, handle_order, publish, __libc_send], count: 30}
      - {stack: [main, epoll_wait], count: 1}
    expect:
      fires: {rule: thread-backlog, culprit: publish}

  - name: two of them do
    threads:
      - {stack: [start_thread, worker, handle_order, publish, __libc_send], count: 2}
      - {stack: [start_thread, worker, pthread_cond_wait], count: 28}
    expect: {quiet: thread-backlog}

  - name: a thread has been writing to a pipe all through the capture
    threads: [{stack: [main, serve, finish_request, log_access, __libc_write, "anon_pipe_write_[k]", "[other]"], count: 1, id: 7}]
    expect:
      fires: {rule: stuck, culprit: log_access, says: reads that pipe}

  - name: the only thread leaves its loop, and sleeps in a request
    threads:
      - {stack: [main, event_loop, epoll_wait, "[network]"], count: [1, 0, 0, 0, 0], id: 7}
      - {stack: [main, event_loop, on_read, handle, run_hook, wait_for_hook, __libc_pause, "[other]"], count: [0, 1, 1, 1, 1], id: 7}
    expect:
      fires: {rule: stuck, culprit: wait_for_hook}

  - name: a C function is not taken for one of Go's runtime by its name
    cpu: {stack: [_start, __libc_start_main, main, serve, parse_body], cores: 0.95}
    threads: {stack: [_start, __libc_start_main, main, serve], count: 1}
    expect:
      fires: {rule: hot-loop, culprit: parse_body}

  - name: nor for one of the C library's
    cpu: {stack: [_start, __libc_start_main, main, serve, clock_sweep], cores: 0.95}
    threads: {stack: [_start, __libc_start_main, main, serve], count: 1}
    expect:
      fires: {rule: hot-loop, culprit: clock_sweep}
