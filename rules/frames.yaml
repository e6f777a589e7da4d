# Classifies functions, by regular expressions on their full names (a vendor/ folder is dropped first). The patterns are in
# languages/, and each applies to its `language` alone. A user's file adds patterns under the same keys, for one language
# or, without that key, for all. A pattern that starts with "!" excludes functions.
#
# Only code that is the same in every program is listed. A program's own routers, middleware and job runners are told
# from its handlers by the shape of the stacks: see weights.yaml.
#
# roles:
#   runtime       never to blame, and skipped when stacks are read
#   library       never to blame: whoever calls it is
#   framework     never to blame, and calls the code that it was given
#   application   to blame, whatever those three say
#   entry         where a framework starts on a request, so that all below is serving one
#   serving       found only in stacks that serve a request, also after a middleware has moved it to another thread
#   middleware    passes work on, and is to blame only for what it does itself
#   handler       certainly a handler
#   gc            the garbage collector's work
#   network       reads or writes a socket, which is the normal cost of serving
#   interpreter   runs Python, JavaScript or Java, so a stack through it that names no such function has lost them
#   echo          a goroutine that only accompanies others: one for each request or connection
#   long_poll     a watch, a stream or a blocking read, under which a long wait is by design
#   cleanup       closes or stops something, which should be brief whatever it waits for
#   test          runs a test
#   collector     what a capture itself causes. Stacks through it are left out of every finding
#
# handles: what a library keeps goroutines for. `kept_by` has those goroutines' functions, and `opened_by` the library's
# functions that the application calls to open one.
frames:
  roles:
    runtime: ['^dynamicClass\.']   # .NET's generated methods, whose names don't look like .NET's

  # What a stack waits for, by the outermost of a wait's frames below the application's, or by a dump's [state].
  # A pool may also be the innermost application frame, and a native lock any frame. The classes are:
  #   busy    in the middle of something               rest   waits for work
  #   pause   idle in its main loop, otherwise busy    peer   like pause, reading from a connection
  # and those that should be brief:
  #   call    for something outside the process        send   for another thread to take what it has
  #   pool    for one of a few resources               lock, read-lock, write-lock
  # `kind` is what the collector and the .NET reader call that wait, where they have classified a blocked thread.
  waits:
    read lock: {class: read-lock}
    write lock: {class: write-lock}
    lock: {class: lock, kind: lock}
    connection pool: {class: pool}
    limiter: {class: pool}
    pool: {class: pool}
    request body: {class: peer}
    response body: {class: peer}
    flow control: {class: call}
    call to another service: {class: call}
    child process: {class: busy}
    new connection: {class: rest}
    next job: {class: rest}
    network write: {class: call}
    pipe write: {class: call}
    network read: {class: peer}
    network: {class: peer, kind: network}
    disk: {class: call, kind: disk}
    file system call: {class: call}
    file read: {class: peer}
    cgo call: {class: call}
    system call: {class: busy, kind: other}
    nil channel: {class: busy}
    channel send: {class: send}
    full queue: {class: send}
    channel receive: {class: rest}
    select: {class: rest}
    task: {class: busy}
    semaphore: {class: rest}
    queue: {class: rest}
    wait group: {class: rest}
    condition: {class: rest, kind: condition}
    iterator: {class: rest}
    sleep: {class: pause, kind: sleep}
    yield: {class: busy}
    runtime event: {class: rest}
    unknown: {class: pause}

  # What CPU time goes to, by the outermost of these frames below the application's. The first name that fits is taken.
  work:
    throwing exceptions: []
    compiling regular expressions: []
    regular expressions: []
    JSON: []
    encoding: []
    connecting: []
    TLS: []
    password hashing: []
    cryptography: []
    compression: []
    logging: []
    stack traces: []
    reflection: []
    sorting: []
    formatting: []
    calls to another service: []
    sending on sockets: []
    syncing files: []
    system calls: []
    locking: []
    spinning on a lock: []
    waiting and waking: []
    yielding: []
    polling: []
    allocating and copying: []
