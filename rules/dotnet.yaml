# .NET: what its methods are, and the rules that need its events and counters. Hot methods, deadlocks and lock contention
# are found by the rules for all threads. docs/dotnet.md describes the evidence, and how methods are named.
frames:
  roles:
    runtime:
      - '^(?:Interop[+.]|dynamicClass\.|ILStubClass\.|Internal\.Runtime\.)'
      - '^System\.Runtime\.(?:CompilerServices\.|ExceptionServices\.|EH\.)'
      - '^System\.Threading\.(?!ThreadPoolWorkQueue\.Dispatch|TimerQueueTimer\.(?:Fire|CallCallback)|Channels\.|RateLimiting\.|Tasks\.Dataflow\.)'
      - '^System\.(?:Reflection\.(?:Method(?:Base)?Invoker|RuntimeMethodInfo\.Invoke|MethodBase\.Invoke)|RuntimeMethodHandle\.InvokeMethod)'
    library:
      - '^(?:System|Microsoft\.(?:Win32|Extensions|EntityFrameworkCore|Data|IdentityModel|Identity|Net|IO|Azure|CSharp|FSharp|VisualBasic|ApplicationInsights))[.+]'
      - '^(?:Newtonsoft|Npgsql|MySql\w*|Oracle|Dapper|NHibernate|MongoDB|StackExchange|Pipelines\.Sockets|Serilog|NLog|log4net|Google\.Protobuf|ProtoBuf|MessagePack|YamlDotNet|CsvHelper)\.'
      - '^(?:AutoMapper|Mapster|FluentValidation|Polly|Autofac|Castle|RestSharp|Refit|Azure|Amazon|Confluent\.Kafka|Elastic\w*|SixLabors|SkiaSharp|SQLitePCL|Org\.BouncyCastle|Prometheus|OpenTelemetry|Datadog|NewRelic|Sentry)\.'
    framework:
      - '^System\.Threading\.(?:ThreadPoolWorkQueue\.Dispatch|TimerQueueTimer\.(?:Fire|CallCallback)|Tasks\.Dataflow\.)'
      - '^Microsoft\.(?:AspNetCore|Extensions\.(?:Hosting|Internal\.ObjectMethodExecutor)|Azure\.(?:Functions|WebJobs))'
      - '^(?:Grpc|MediatR|MassTransit|NServiceBus|Rebus|Wolverine|RabbitMQ|Hangfire|Quartz|Orleans|Akka|HotChocolate|GraphQL|FastEndpoints|ServiceStack|Yarp|Swashbuckle|Serilog\.AspNetCore)\.'
    entry:
      - '^Microsoft\.AspNetCore\.Server\.(?:Kestrel\.Core\.Internal\.Http\.HttpProtocol\.ProcessRequests|IIS\.Core\.IISHttpContextOfT\.ProcessRequestAsync|HttpSys\.RequestContext\.ExecuteAsync)$'
    serving:
      - '^(?:Microsoft\.AspNetCore\.(?:Routing\.EndpointMiddleware|Mvc\.Infrastructure\.\w+Invoker|Http\.RequestDelegateFactory|SignalR\.Internal\.DefaultHubDispatcher)|Grpc\.AspNetCore\.Server)\.'
    middleware:
      - '^[A-Z][\w.+]*(?:Interceptor\.\w+ServerHandler|Behaviou?r\.Handle|\.(?:Invoke(?:Async)?|ExecuteAsync|On(?:Action|Resource|Result)ExecutionAsync|Main))$'
    collector:
      - '^System\.Diagnostics\.Tracing\.(?:CounterGroup\.|EventPipeEventDispatcher\.)'

  waits:
    task: {class: busy, frames: ['^System\.Threading\.Tasks\.Task\.(?:InternalWait|SpinThenBlockingWait|WaitAll|WaitAny)']}
    semaphore: {class: rest, frames: ['^System\.Threading\.SemaphoreSlim\.Wait(?:Core|UntilCountOrTimeout)?$']}
    queue: {class: rest, frames: ['^System\.Collections\.Concurrent\.BlockingCollection\.TryTake']}
    call to another service:
      frames:
        - '^System\.Net\.(?:Http\.HttpClient\.Send|HttpWebRequest\.GetResponse|Sockets\.Socket\.(?:Receive|Connect))$'
        - '^(?:Npgsql|MySql\w*|(?:Microsoft|System)\.Data\.SqlClient)\.[\w.]*(?:Command\.Execute(?:Reader|Scalar|NonQuery)|Connection\.Open)$'

  work:
    throwing exceptions: ['^System\.(?:Runtime\.(?:EH\.|ExceptionServices\.)|Exception\.|Diagnostics\.StackTrace\.|[\w.]+\.Throw\w+$)']
    compiling regular expressions: ['^System\.Text\.RegularExpressions\.(?:Regex\.(?:ctor|Init)|RegexParser|RegexCompiler)']
    regular expressions: ['^System\.Text\.RegularExpressions\.']
    JSON: ['^(?:System\.Text|Newtonsoft)\.Json\.']
    encoding: ['^(?:System\.Xml|Google\.Protobuf|ProtoBuf|MessagePack)\.']
    TLS: ['^System\.Net\.Security\.SslStream\.(?:ForceAuthentication|ProcessAuthentication)']
    cryptography: ['^System\.Security\.Cryptography\.']
    compression: ['^System\.IO\.Compression\.']
    logging: ['^(?:Microsoft\.Extensions\.Logging|Serilog(?!\.AspNetCore)|NLog|log4net)\.']
    sorting: ['^System\.(?:Array\.Sort|Collections\.Generic\.(?:List\.Sort|\w*ArraySortHelper)|Linq\.[\w+]*(?:Sorter|Ordered))']
    formatting: ['^System\.(?:String\.(?:Format|Concat|Join)|Text\.StringBuilder\.)']
    polling: ['^System\.(?:Threading\.(?:SpinWait\.|Thread\.SpinWait)|DateTime\.get_(?:Utc)?Now|Diagnostics\.Stopwatch\.)']
    yielding: ['^System\.Threading\.Thread\.Yield']
    sending on sockets: ['^System\.Net\.Sockets\.Socket\.Send']

checks:
  - {name: thread pool, covers: goroutines or threads, kinds: [thread-pileup], rule: pool-starvation, fine: '{last(metric("pool_threads"))} threads'}
  - {name: managed heap, covers: memory, kinds: [heap-growth, oom-kill], rule: managed-heap-unexplained, fine: '{last(metric("live_heap")):bytes}'}
  - {name: collections, rule: gc-pauses, fine: '{rate(metric("gc_pause_seconds")):share} of the time'}
  - {name: exceptions, rule: exception-storm}

rules:
  - id: pool-starvation
    about: The thread pool's workers are blocked, so that work queues up behind them
    kind: thread-pileup
    check: thread pool
    for: threads.groups
    applies: dotnet
    let:
      working: stack =~ '^System\.Threading\.ThreadPoolWorkQueue\.Dispatch'
      queued: median(metric("pool_queue"))
      added: increase(metric("pool_starved"))
      most_of_pool: otherwise(last >= 50% * last(metric("pool_threads")), false)
      # The pool adds threads until the queue is gone, and stalls again at the next burst.
      many_on_tasks: wait == "task" and median >= max(8, 2 * capacity)
    when: >-
      working and not lock and wait != "running" and last >= 4 and median >= 2
      and (many_on_tasks or most_of_pool and (otherwise(queued >= 10, false) or otherwise(added >= 4, false)))
    critical: otherwise(queued >= 100, false)
    score: 80 + 5 * share
    limit: 2
    explains:
      - {rule: thread-pileup}
      - {rule: thread-growth}
      - {rule: lock-contention, when: shares_stack}
      - {rule: threads-queued, when: same_culprit}
      - {kind: fd-growth}
      - {kind: memory-growth}
      - {kind: heap-growth, when: shares_stack or not (effect_stack =~ '^(?!System\.|Microsoft\.|dynamicClass\.)')}
    culprit: "{function}"
    title: 'Thread-pool starvation: {last} threads are blocked {if(wait == "task", "on tasks ", "")}in {function}'
    evidence:
      - "{counts} threads wait in {site} ({wait})"
      - {text: 'The pool has {last(metric("pool_threads"))} threads, and {last(metric("pool_queue"))} items wait for one'}
      - {text: "It added threads {added} times because its workers were blocked", when: added > 0}
      - &reached {text: "It is reached from {operation}", when: operation != function}
    advice: >-
      {if(wait == "task", "Await the task instead of calling Result, Wait or GetResult, all the way up to the endpoint.",
      "Use the asynchronous form of that call, or give the work threads of its own.")}
      Until then, ThreadPool.SetMinThreads shortens the stalls.
    trend: counts
    reproduce: [traces, --profile, thread, --focus, "{site:regex}"]

  - id: pool-backlog
    about: Work keeps queueing for the thread pool
    kind: saturation
    check: thread pool
    applies: dotnet
    let: {queue: metric("pool_queue")}
    when: median(queue) >= 100 and growth(queue) >= max(100, 50% * median(queue))
    symptom: true
    score: 25
    title: "Work queues for the thread pool: {last(queue)} items, {slope(queue)} more a second"
    evidence: ["Queued: {values(queue)}", 'Its threads: {values(metric("pool_threads"))}']
    advice: Work arrives faster than it is done. See what the pool's threads do, and limit how many requests are let in.
    trend: values(queue)
    reproduce: [metrics, threadpool]

  - id: threads-queued
    about: Threads queue for a reader-writer lock or a semaphore, for which the runtime has no contention events
    kind: lock-contention
    check: locks
    for: threads.groups
    applies: dotnet
    when: (lock or wait == "semaphore" and request) and median >= if(lock, 2, 3) and last >= 2
    score: 68
    explains: [{rule: thread-pileup, when: shares_stack}]
    culprit: "{function}"
    title: "Lock contention: {median} threads queue in {function}"
    evidence: ["{counts} threads wait in {site} ({wait})", *reached]
    advice: Shorten what is done under the lock, split it, or wait for it with SemaphoreSlim.WaitAsync.
    trend: counts
    reproduce: [traces, --profile, thread, --focus, "{site:regex}"]

  - id: standing-deadlock
    about: Threads have waited for locks since before the capture, so that no event names the holders
    kind: lock-contention
    check: locks
    for: threads.locks
    applies: dotnet
    let:
      other: pick(threads.locks, not known(holder_thread) and function != row.function and stuck >= 2s, function)
      holds: any(threads.locks, otherwise(holder == row.function and holder_wait == "lock", false))
    when: not known(holder_thread) and stuck >= 2s and (holds or known(other))
    severity: critical
    score: 95 + waiters / 1000
    limit: 1
    explains:
      - {kind: lock-contention}
      - {kind: thread-pileup}
      - {kind: heap-growth}
      - {kind: fd-growth}
      - {kind: memory-growth}
    culprit: "{function}"
    title: "Likely deadlock: {function} has waited {stuck} or more for a lock"
    evidence:
      - "Thread {thread} waits in {frames(stack, function, 3)}"
      - {text: "A thread that waits there holds another lock, which {sum(threads.locks, otherwise(holder == row.function, false), waiters)} threads wait for", when: holds}
      - "Other threads are stuck on a lock in {other}"
      - The runtime names a lock's holder only when a wait begins, and these began before the capture
    advice: Only a restart frees them. Make every path take these locks in one order; a dump's `syncblk` shows the holders.
    reproduce: [traces, --profile, thread, --focus, '\[lock\]']

  - id: managed-heap-growth
    about: More and more survives each collection, and one method allocates at about that rate
    kind: heap-growth
    check: managed heap
    for: allocations.sites
    applies: dotnet
    let:
      live: metric("live_heap")
      # What the heap held at the start, garbage and all, is the most that was alive then.
      gained: 0B + last(live) - min(first(live), otherwise(first(metric("managed_heap")), first(live)))
      pace: 1B/s * otherwise(slope(live), otherwise(rate(live), slope(metric("managed_heap"))))
      steady: otherwise(rising(live) >= 60% and recent(live) >= 25% and growth(live) >= 50% * (last(live) - first(live)), true)
      grows: gained >= max(32MiB, 10% * (0B + last(live))) and last(live) >= 90% * most(live) and steady
      time_left: headroom / pace
    when: grows and rate >= 20% * pace
    critical: otherwise(time_left <= 10m, false)
    # A method can't keep more than it allocates. Of those that could keep all, the one that would waste least is likeliest.
    score: 52 + if(own, 4, 0) + if(rate >= 70% * pace, 1 + 2 * min(1, pace / rate), rate / pace)
    limit: 1
    explains:
      - {rule: managed-heap-unexplained}
      - {kind: memory-growth}
      - {kind: gc-pressure, when: shares_stack or effect_culprit == ""}
      - {kind: cpu-hot, for: cpu.operations, when: shares_stack and effect.share < 70%}
    culprit: "{function}"
    title: "Heap growth: {pace:bytes/s} is kept, most likely {otherwise(type, 'objects')} from {function}"
    evidence:
      - "Alive after each collection: {values(live):sizes}"
      - "{function} allocates {rate}, {share} of all; {type_share} of that is {type}"
      - {text: "A trace does not say which objects stay: this method's rate fits the growth best", when: share < 80%}
      - {text: "No full collection ran, so some of it may be garbage", when: 'increase(metric("full_collections")) == 0'}
      - *reached
      - "At this rate, the {headroom} that is left lasts {time_left:duration}"
    advice: >-
      Find the collection, cache or event handler that keeps these objects, and bound it. `dotnet-gcdump` shows what
      refers to them.
    trend: values(live)
    reproduce: &allocations [top, --profile, allocs, --cum]

  - id: managed-heap-unexplained
    about: More and more survives each collection, and no allocation events say from where
    kind: heap-growth
    check: managed heap
    applies: dotnet
    let:
      live: metric("live_heap")
      gained: 0B + last(live) - min(first(live), otherwise(first(metric("managed_heap")), first(live)))
      steady: otherwise(rising(live) >= 60% and recent(live) >= 25% and growth(live) >= 50% * (last(live) - first(live)), true)
    when: gained >= max(32MiB, 10% * (0B + last(live))) and last(live) >= 90% * most(live) and steady
    symptom: true
    score: 40
    explains: [{kind: memory-growth}]
    title: "The managed heap grew by {gained}"
    evidence: ["Alive after each collection: {values(live):sizes}"]
    advice: Collect with cprof-debug, or trace the runtime's GC events at the verbose level, to see which method allocates.
    trend: values(live)
    reproduce: [metrics, heap]

  - id: allocation-pressure
    about: One method's allocations keep the garbage collector stopping the process
    kind: gc-pressure
    check: collections
    for: allocations.sites
    applies: dotnet
    let: &pauses
      paused: rate(metric("gc_pause_seconds")) * 1s
    when: share >= 20% and (paused >= 10% and rate >= 20MiB/s or paused >= 3% and rate >= 1GiB/s)
    critical: paused >= 30% or otherwise(rate >= 1GiB/s and cpu.cores >= max(1, 25% * capacity), false)
    score: 71 + share
    limit: 1
    explains:
      - {rule: gc-pauses}
      - {kind: cpu-hot, when: shares_stack or paused >= 30%}
      - {rule: lock-contention, when: paused >= 30%}
    culprit: "{function}"
    title: "GC pressure: {function} allocates {rate}"
    evidence:
      - &pause_line >-
        Collections stop the process for {paused:share} of the time: {rate(metric("collections")):number} a second,
        {rate(metric("full_collections")):number} of them full
      - "{share} of what is allocated comes from there; {type_share} of that is {type}"
      - *reached
    advice: >-
      Reuse buffers there (ArrayPool, Span), or build the result in one piece. An object of 85,000 bytes or more is freed
      only by a full collection.
    reproduce: *allocations

  - id: gc-pauses
    about: The garbage collector stops the process for much of the time
    kind: gc-pressure
    check: collections
    applies: dotnet
    let: *pauses
    when: paused >= 15%
    critical: paused >= 50%
    symptom: true
    score: 38
    title: "GC pressure: collections stop the process for {paused:share} of the time"
    evidence: [*pause_line, 'The largest allocator is {pick(allocations.sites, true, function)}, with {pick(allocations.sites, true, share)}']
    advice: >-
      {if(known(count(allocations.sites, true)), "No one method allocates most. Check the heap against its memory limit, and look for calls of GC.Collect.",
      "Collect with cprof-debug, or trace the runtime's GC events at the verbose level, to see which method allocates.")}
    reproduce: [metrics, gc_]

  - id: exception-storm
    about: One method throws exceptions at a great rate, caught or not
    kind: exception-storm
    check: exceptions
    for: exceptions.sites
    applies: dotnet
    let:
      storm: 100/s
      rethrown: stack =~ 'ExceptionDispatchInfo\.Throw$'  # as each await does on an exception's way up
      costly: rate >= 30 * storm
    when: rate >= storm
    critical: rate >= 100 * storm
    score: if(costly, 73, 45) + if(own, 2, 0) + if(rethrown, 0, 1) + share / 2
    limit: 8
    explains:
      - kind: exception-storm
        for: exceptions.sites
        when: otherwise(effect.type == type, true) and (effect_stack =~ 'ExceptionDispatchInfo\.Throw$' or not effect.own)
      - {kind: cpu-hot, for: cpu.operations, when: 'shares_stack and (costly or otherwise(effect.work == "throwing exceptions", false))'}
      - {kind: gc-pressure, when: shares_stack and costly}
      - {rule: lock-contention, when: shares_stack}
    culprit: "{function}"
    title: "Exception storm: {rate:number} a second in {function}"
    evidence:
      - "{amount} in {covered}, {share} of all; {type_share} of them are {type}"
      - {text: "They are thrown in {site}", when: site != function}
      - *reached
    advice: >-
      Each costs tens of microseconds, even when it is caught. Find the input or the dependency that fails, and test for
      it instead (TryParse, TryGetValue).
    reproduce: [traces, --profile, exception, --focus, "{site:regex}"]
