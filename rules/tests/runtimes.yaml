# Java, Python and Node, under the rules that all runtimes share.
anchors:
  - &python '_start; Py_RunMain; _PyEval_Vector; _PyEval_EvalFrameDefault'
  - &node '_start; node::Start; v8::Function::Call; Builtins_JSEntry'
  - &request >-
    java.lang.Thread.run; org.eclipse.jetty.server.Server.handle; javax.servlet.http.HttpServlet.service;
    com.example.shop.Orders.doGet
  - &call [*request, com.example.shop.Orders.quote, sun.net.www.protocol.http.HttpURLConnection.getInputStream, sun.nio.ch.Net.poll]

tests:
  - name: Python's interpreter is not blamed for code with no names
    cpu: [{stack: [*python, PyNumber_Add], cores: 1}]
    expect:
      fires: {rule: unnamed-code, says: '100.0% of CPU is in Python code'}
      alarms: 0

  - name: nor is V8
    cpu: [{stack: [*node, Builtins_ArrayPrototypeSort], cores: 1}]
    expect:
      fires: {rule: unnamed-code, says: Node code}
      alarms: 0

  - name: a Python function with a name is blamed for its time in the interpreter and the standard library
    cpu: [{stack: [*python, 'total (/srv/cart.py)', _PyEval_EvalFrameDefault, 'copy (/usr/lib/python3.12/copy.py)'], cores: 1}]
    expect:
      fires: {rule: hot-loop, culprit: 'total (/srv/cart.py)'}
      quiet: [unnamed-code]

  - name: Java requests that stand in a call and use hardly any CPU have a slow dependency
    threads: [{stack: *call, count: 40}]
    cpu: [{stack: *call, cores: 0.001}]
    expect:
      fires: {rule: slow-dependency, culprit: com.example.shop.Orders.quote}
      alarms: 1

  - name: a few Java requests in calls that end quickly are a busy service
    threads: [{stack: *call, count: 12}]
    cpu: [{stack: *call, cores: 0.1}]
    expect: {alarms: 0}

  - name: long pauses with a full old generation are a full heap
    cpu: [{stack: *request, cores: 0.01}]
    metrics: {jvm_collection_pause_seconds_total: 0..100, jvm_heap_old_bytes: 950000000, jvm_heap_old_max_bytes: 1000000000}
    expect: {fires: {rule: gc-pauses, says: The heap is full}}

  - name: long pauses with room in it are not
    cpu: [{stack: *request, cores: 0.01}]
    metrics: {jvm_collection_pause_seconds_total: 0..100, jvm_heap_old_bytes: 100000000, jvm_heap_old_max_bytes: 1000000000}
    expect: {fires: {rule: gc-pauses, says: GC pressure}}
