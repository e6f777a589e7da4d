anchors:
  - &pool >-
    System.Threading.Thread.StartCallback; System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart;
    System.Threading.ThreadPoolWorkQueue.Dispatch
  - &request
    - *pool
    - Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Http.HttpProtocol.ProcessRequests
    - Acme.Web.Timing.InvokeAsync
    - Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke
  - &action [*request, Microsoft.AspNetCore.Mvc.Infrastructure.ControllerActionInvoker.Next, dynamicClass.lambda_method3]
  - &list [*action, Acme.Web.Invoices.List]
  - &show [*action, Acme.Web.Invoices.Show]
  - &result 'System.Threading.Tasks.Task.get_Result; System.Threading.Tasks.Task.InternalWait; System.Threading.Monitor.Wait; [condition]'
  - &locking 'System.Threading.Monitor.Enter; System.Threading.Monitor.Enter_Slowpath; [lock]'
  - &consumer [*pool, Acme.Mail.Sender.Run, 'System.Collections.Concurrent.BlockingCollection.TryTakeWithNoTimeValidation; [condition]']
  - &thrown 'System.Number.ThrowFormatException; System.Runtime.EH.DispatchEx'
  - &rethrown System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw

tests:
  - name: a hot action is named, and not the middleware above it or the library below it
    cpu:
      - {stack: [*list, Newtonsoft.Json.JsonConvert.SerializeObject], cores: 0.9}
      - {stack: *show, cores: 0.05}
    expect:
      fires: {rule: hot-handler, culprit: Acme.Web.Invoices.List, says: JSON}
      alarms: 1

  - name: one of a program's lambdas is told from the others
    cpu:
      - {stack: [*request, Program.Main.lambda2], cores: 0.9}
      - {stack: [*request, Program.Main.lambda1], cores: 0.1}
    expect:
      fires: {rule: hot-handler, culprit: Program.Main.lambda2}

  - name: a gRPC method is named below its interceptor
    cpu:
      - stack: [*request, Grpc.AspNetCore.Server.Internal.CallHandlers.UnaryServerCallHandler.HandleCallAsyncCore,
                Acme.Rpc.AuthInterceptor.UnaryServerHandler, Grpc.Shared.Server.UnaryServerMethodInvoker.ResolvedInterceptorInvoker,
                Acme.Rpc.Ledger.Balance]
        cores: 1
    expect:
      fires: {rule: hot-handler, culprit: Acme.Rpc.Ledger.Balance}

  - name: a worker service's job is named, and not its loop
    cpu: [{stack: [*pool, Acme.Jobs.Indexer.ExecuteAsync, Acme.Jobs.Indexer.Rebuild, System.Array.Sort], cores: 1}]
    expect:
      fires: {rule: hot-loop, culprit: Acme.Jobs.Indexer.Rebuild}

  - name: workers that gather on tasks starve the pool, which explains its queue
    threads: [{stack: [*list, Acme.Tax.Rates.For, *result], count: 10..70}]
    metrics: {dotnet_processors: 2, dotnet_threadpool_thread_count: 12..72, dotnet_threadpool_queue_length: 50..900}
    expect:
      fires:
        - {rule: pool-starvation, culprit: Acme.Tax.Rates.For, says: Await the task}
        - {rule: pool-backlog, under: pool-starvation}
      alarms: 1

  - name: workers that sleep starve the pool too, once work queues behind them
    threads: [{stack: [*list, 'System.Threading.Thread.Sleep; [sleep]'], count: 12}]
    metrics: {dotnet_processors: 2, dotnet_threadpool_thread_count: 13, dotnet_threadpool_queue_length: 40}
    expect:
      fires: {rule: pool-starvation, culprit: Acme.Web.Invoices.List, says: asynchronous form}
      quiet: pool-backlog

  - name: the main thread on its task, and consumers at rest in the pool, are no starvation
    threads:
      - {stack: [Program.Main, Microsoft.Extensions.Hosting.HostingAbstractionsHostExtensions.Run, *result], count: 1}
      - {stack: *consumer, count: 16}
    metrics: {dotnet_processors: 2, dotnet_threadpool_thread_count: 20, dotnet_threadpool_queue_length: [0, 0, 300, 0, 1]}
    expect: {quiet: [pool-starvation, pool-backlog, threads-queued], alarms: 0}

  - name: requests that queue for a semaphore are contention
    threads: [{stack: [*list, 'System.Threading.SemaphoreSlim.WaitCore; [condition]'], count: [4, 6, 5, 3, 5]}]
    metrics: {dotnet_processors: 2}
    expect:
      fires: {rule: threads-queued, culprit: Acme.Web.Invoices.List}

  - name: a deadlock that began before the capture has no owners to follow
    threads:
      - {stack: [*list, Acme.Stock.Reserve, *locking], count: 1, id: 7}
      - {stack: [*show, Acme.Stock.Restock, *locking], count: 1, id: 8}
    metrics: {dotnet_processors: 2}
    expect:
      fires: {rule: standing-deadlock, culprit: Acme.Stock.Reserve, says: Acme.Stock.Restock}
      alarms: 1

  - name: a wait for a lock whose holder sleeps is no deadlock
    threads:
      - {stack: [*list, Acme.Stock.Reserve, *locking], count: 1, id: 7, owner: 8}
      - {stack: [*show, Acme.Stock.Restock, 'System.Threading.Thread.Sleep; [sleep]'], count: 1, id: 8}
    metrics: {dotnet_processors: 2}
    expect: {quiet: standing-deadlock, fires: {rule: lock-held, culprit: Acme.Stock.Restock}}

  - name: the method whose rate fits the growth is named, and not the largest allocator
    allocations:
      - {stack: *list, bytes: 3GiB, type: System.String}
      - {stack: [*show, Acme.Previews.Render], bytes: 105MiB, type: 'System.Byte[]'}
      - {stack: *show, bytes: 30MiB, type: System.String}
    metrics: {dotnet_heap_after_gc_bytes: 100MiB..500MiB}
    expect:
      fires:
        - {rule: managed-heap-growth, culprit: Acme.Previews.Render, says: 'System.Byte[]'}
        - {rule: managed-heap-unexplained, under: managed-heap-growth}
      alarms: 1

  - name: one collection is enough where more survives it than the heap held at the start
    allocations: [{stack: *list, bytes: 100MiB}]
    metrics: {dotnet_gc_heap_size: 60..460, dotnet_heap_after_gc_bytes: [_, _, _, 330MiB, _]}
    expect:
      fires: {rule: managed-heap-growth, culprit: Acme.Web.Invoices.List}

  - name: garbage that piles up between collections is no leak
    allocations: [{stack: *list, bytes: 100MiB}]
    metrics: {dotnet_gc_heap_size: 60..460, dotnet_heap_after_gc_bytes: [20MiB, _, _, _, 22MiB]}
    expect: {quiet: [managed-heap-growth, managed-heap-unexplained]}

  - name: a cache that has filled is no leak
    allocations: [{stack: *list, bytes: 100MiB}]
    metrics: {dotnet_heap_after_gc_bytes: [50MiB, 200MiB, 300MiB, 301MiB, 302MiB]}
    expect: {quiet: [managed-heap-growth, managed-heap-unexplained]}

  - name: a handler that is hot because it allocates is GC pressure
    cpu: [{stack: *list, cores: 0.9}]
    allocations: [{stack: *list, bytes: 20GiB, type: System.String}]
    metrics: {dotnet_gc_pause_seconds_total: 0..30, dotnet_gc_collections_total: 0..9000, dotnet_gc_full_collections_total: 0..90}
    expect:
      fires:
        - {rule: allocation-pressure, culprit: Acme.Web.Invoices.List, says: 25.0% of the time}
        - {rule: hot-handler, under: allocation-pressure}
        - {rule: gc-pauses, under: allocation-pressure}
      alarms: 1

  - name: much allocation that costs few pauses is fine
    allocations: [{stack: *list, bytes: 6GiB}]
    metrics: {dotnet_gc_pause_seconds_total: 0..3}
    expect: {quiet: [allocation-pressure, gc-pauses]}

  - name: long pauses are not blamed on a method that allocates little
    allocations: [{stack: *list, bytes: 400MiB}]
    metrics: {dotnet_gc_pause_seconds_total: 0..30}
    expect: {fires: {rule: gc-pauses}, quiet: [allocation-pressure]}

  - name: a storm is named where it starts, and not at each await on its way up
    exceptions:
      - {stack: [*pool, Acme.Web.Invoices.List, *rethrown], count: 30000, type: System.FormatException}
      - {stack: [*pool, Acme.Coupons.Parse, *thrown], count: 30000, type: System.FormatException}
    expect:
      fires: {rule: exception-storm, culprit: Acme.Coupons.Parse, says: System.FormatException}
      alarms: 1

  - name: a method of another namespace is named where only a middleware is above it
    cpu: [{stack: *list, cores: 0.01}, {stack: *show, cores: 0.01}]
    exceptions: [{stack: [*request, Shared.Vouchers.Redeem, *thrown], count: 30000}]
    expect:
      fires: {rule: exception-storm, culprit: Shared.Vouchers.Redeem}

  - name: a few exceptions a second are no storm
    exceptions: [{stack: [*list, *thrown], count: 300}]
    expect: {quiet: exception-storm}

  - name: the method that ASP.NET Core generates for an endpoint is not its name
    exceptions: {stack: [*action, Acme.Web.Coupons.Apply, Acme.Coupons.Parse], count: 30000, type: System.FormatException}
    expect:
      fires: {rule: exception-storm, says: reached from Acme.Web.Coupons.Apply}
