# C, C++ and Rust. A role's pattern is also matched against "@" followed by the name of the function's object file, and
# by the path of its source file.
frames:
  language: native
  roles:
    runtime:
      - '^(?:\[.*\]|<unknown>)$'
      - '^(?:_start|__libc_start_\w+|start_thread|_*clone3?|thread_start)$'
      - '^@libcprof-heap-'
      # Go's assembly routines have no package.
      - '^(?:(?:memeq|cmp|index|indexbyte|count|aeshash)body|gcWriteBarrier|gosave_systemstack_switch|gogo|setg_gcc|callRet|p256\w+)$'
      # A JVM's own code, and its interpreter's and compilers' stubs.
      - '^@lib(?:jvm|jli|java|nio|net|zip)\.so'
      - '^(?:Interpreter|StubRoutines\b.*|.* (?:stub|blob)|(?:I2C/C2I|[iv]table) .*|call_stub|JavaCalls::.*|JavaThread::.*|Thread::call_run|thread_(?:native_)?entry)$'
      # CPython, and Node with V8.
      - '^@(?:(?:lib)?python\d[\d.]*[dmt]*(?:\.so.*)?|python|node(?:js)?|libnode\.so.*)(?: \(deleted\))?$'
      - '^(?:_?Py[A-Z_]\w+|Builtins_\w+|(?:\w+ )?(?:v8|node)::.*)$'
      - '^@(?:\[(?:kernel|vdso|vsyscall).*|vmlinux.*|.*\.ko(?:\.\w+)?)$'
      - '^@(?:ld(?:-linux|-musl)?|lib(?:c|m|dl|rt|pthread|stdc\+\+|c\+\+(?:abi)?|gcc_s|std|(?:je|tc|mi)malloc\w*))(?:-[\w.-]+)?\.so'
      - '^@.*(?:/include/c\+\+/|/rustc/\w+/library/)'
      - '(?:_\[k\]|@plt)$'
      # The same by name, for static programs and for stacks that name no files.
      - '^(?:__\w+|_(?:int|IO|dl|Unwind)_\w+|lll_\w+|futex_\w+|pthread_\w+|sem_\w+|sched_yield|clock_(?:gettime|getres|nanosleep)|syscall)$'
      - '^(?:(?:m|c|re)alloc|c?free|mem(?:cpy|move|set|cmp|chr)|str(?:len|n?cmp|chr)|operator (?:new|delete).*)$'
      - '^(?:p?(?:read|write)v?(?:64)?|f(?:data)?sync|(?:recv|send)(?:from|to|msg)?|epoll_p?wait|p?poll|(?:nano|u)sleep)$'
      - '^(?:\w+ )?(?:std|__gnu_cxx|__cxxabiv1)::'
      - '^execute_native_thread_routine$'
      - '^<*(?:&(?:mut )?|dyn )?(?:std|core|alloc|hashbrown)::'
      - '^<[^:]* as (?:std|core|alloc)::'
      - '^rust_(?:begin_unwind|panic)$'
    library:
      - '^@.*\.(?:cpython-[\w-]+|abi3)\.so'
      # Spin locks that programs implement themselves. The caller is to blame.
      - '^(?:s_lock|perform_spin_delay|ut_delay|ngx_spinlock)(?:\(.*)?$'
      - '^(?:\w+::)*(?:\w*Spin_?[lL]ock|spin::\w+)(?:<.*>)?::'
      - '^@lib(?:ssl|crypto|z|zstd|lz4|lzma|protobuf|sqlite3|pcre2?|curl|systemd)(?:-[\w.-]+)?\.so'
      - '^<?(?:boost|absl|fmt|spdlog|google::protobuf|nlohmann|re2|serde\w*|regex\w*|parking_lot\w*|lock_api|mio)::'
    framework:
      - '^@lib(?:uv|event\w*|ev|gomp|tbb|grpc(?:\+\+)?)(?:-[\w.-]+)?\.so'
      - '^<?(?:grpc(?:_core)?|tokio|hyper|axum|tower\w*|actix\w*|rayon\w*|futures\w*)::'
    interpreter: ['^(?:_?PyEval_EvalFrame\w*|Builtins_JS(?:RunMicrotasks)?Entry\w*|v8::Function::Call\b.*|JavaCalls::call_helper\b.*)$']
    gc: ['^(?:G1[A-Z]|Z(?:Driver|Mark|Relocat|Worker)|Shenandoah|PS(?:Scavenge|ParallelCompact|Promotion)|ParCompactionManager|(?:Gen|Serial)(?:CollectedHeap|Heap|MarkSweep|FullGC)|DefNewGeneration|VM_(?:G1|Gen|ParallelGC|Serial|Z))\w*(?:<.*>)?::']
    network:
      - '^_*(?:GI_+)?(?:libc_)?(?:send|recv)(?:to|from|m?msg|file(?:64)?)?$'
      - '^(?:_*sock_(?:sendmsg|recvmsg|(?:write|read)_iter)|tcp_(?:send|recv)msg)(?:_\[k\])?$'
    middleware: ['^main$', '^\w+::main$']

  waits:
    lock:
      frames:
        # A program's own locks sleep in a latch, a semaphore or a condition variable, so only their names identify them
        # as locks.
        - '^(?:ProcSleep|LockAcquire\w*|LWLock(?:Acquire\w*|WaitForVar)|LockBufferForCleanup)(?:\(.*)?$'
        - '^(?:lock_wait(?:_suspend_thread)?|(?:\w+_)?wait_for_lock|thr_(?:multi_)?lock|MDL_(?:wait::timed_wait|context::acquire_lock)|sync_array_wait_event)(?:\(.*)?$'
        - '^(?:srw_mutex\w*|ssux_lock\w*|srw_lock\w*)(?:<.*>)?::\w*wait'
        - '^(?:ObjectMonitor::(?:enter\w*|EnterI|ReenterI)|ObjectSynchronizer::enter)\b'
        - '^(?:\w+::)*(?:\w*Mutex|\w*R[wW]Lock|\w*SpinLock)(?:<.*>)?::(?:[lL]ock|[aA]cquire)\w*(?:\(.*)?$'
        - '^\w+_(?:mutex_lock|rwlock_(?:rd|wr)lock|lock_acquire|acquire_lock)$'
    network write: {frames: ['^_*(?:GI_+)?(?:libc_)?send(?:to|msg|file|file64)?$', '^(?:sk_stream_wait_memory|sock_alloc_send_pskb)(?:_\[k\])?$']}
    pipe write: {frames: ['^(?:(?:anon_|fifo_)?pipe|n_tty|tty)_write(?:_\[k\])?$']}
    network: {frames: ['^_*(?:GI_+)?(?:libc_)?(?:epoll_p?wait|recv(?:from|msg)?)$', '^sock_(?:recvmsg|read_iter)(?:_\[k\])?$']}
    # A pool's workers may do this in turn under a lock, so that all but one of the idle workers wait for the lock.
    next job: {frames: ['^<?(?:std::sync::mp[sm]c|crossbeam_channel|flume)::.*::recv\w*$', '^_*(?:GI_+)?(?:libc_)?accept4?$']}

  work:
    locking:
      - '^(?:_*(?:GI_+)?pthread_(?:mutex|rwlock)_\w*lock\w*$|std::(?:recursive_|shared_)?mutex::)'
      - '^(?:std::(?:sync|sys)::.*(?:Mutex|RwLock)|parking_lot::raw_)'
    spinning on a lock:
      - '^_*(?:GI_+)?pthread_spin_(?:try)?lock$'
      - '^(?:s_lock|perform_spin_delay|ut_delay|ngx_spinlock|ObjectMonitor::TrySpin)(?:\(.*)?$'
      - '^(?:\w+::)*(?:\w*Spin_?[lL]ock|spin::\w+)(?:<.*>)?::(?:[lL]ock|SlowLock|SpinLoop|[aA]cquire)\w*(?:\(.*)?$'
    waiting and waking: ['^_*(?:GI_+)?lll_lock_wa(?:it|ke)', '^(?:_*(?:do|se_sys|x64_sys|arm64_sys)_)?futex(?:_\w+)?(?:_\[k\])?$',
                         '::futex_wa(?:it|ke)$']
    yielding: ['^_*(?:GI_+)?sched_yield$', '^std::(?:this_thread::yield|thread::yield_now)$']
    polling: ['^_*(?:GI_+|vdso_)?(?:clock_gettime|gettimeofday)$', '^std::chrono::.*::now$', '^std::(?:__)?atomic\w*<.*>::load$',
              '^core::(?:sync::atomic::|hint::spin_loop)', '^_*pthread_mutex_trylock$', '^\[spin\]$',
              '^_*(?:GI_+)?(?:libc_)?(?:epoll_p?wait2?|p?poll|p?select)$']
    sending on sockets: ['^_*(?:GI_+)?(?:libc_)?send(?:to|m?msg|file(?:64)?)?$', '^(?:_*sock_(?:sendmsg|write_iter)|tcp_sendmsg)(?:_\[k\])?$']
    syncing files: ['^_*(?:GI_+)?(?:libc_)?(?:f(?:data)?sync|msync|sync_file_range)$', '^(?:vfs_fsync(?:_range)?|\w+_(?:sync_file|file_fsync))(?:_\[k\])?$']
    regular expressions: ['^std::(?:regex_|__detail::_(?:Executor|Compiler))', '^<?(?:re2|regex\w*)::', '^(?:pcre2?_|regexec$)']
    TLS: ['^(?:SSL_(?:do_handshake|accept|connect)|ossl_statem_(?:accept|connect))$']
    password hashing: ['^(?:_*crypt(?:_r|_rn)?|crypt_\w+_rn|BF_crypt|PKCS5_PBKDF2_HMAC|EVP_PBE_scrypt|argon2\w*_hash\w*)$']
    sorting: ['^std::(?:stable_sort|sort|__introsort_loop)\b', '^core::slice::sort::', '^qsort(?:_r)?$']
    allocating and copying: ['^_*(?:GI_+)?(?:libc_|int_)?(?:(?:m|c|re)alloc|c?free)$', '^operator (?:new|delete)', '^_*mem(?:cpy|move|set)']
