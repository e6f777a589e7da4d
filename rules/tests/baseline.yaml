anchors:
  - &http net/http.(*conn).serve; net/http.serverHandler.ServeHTTP; net/http.(*ServeMux).ServeHTTP; net/http.HandlerFunc.ServeHTTP
  - &search [*http, app.search, app.(*Index).scan, regexp.(*Regexp).MatchString]
  - &list {stack: [*http, app.list, encoding/json.Marshal], cores: 0.7}
  - &show {stack: [*http, app.show, text/template.(*Template).Execute], cores: 0.7}
  - &save {stack: [*http, app.save, os.(*File).Write], cores: 0.7}
  - &sessions [*http, app.login, app.(*Sessions).Add]
  - &watch [*http, app.watch, app.(*Hub).await, runtime.selectgo, runtime.gopark]
  - &synced "2026-03-01T10:00:00.000Z [INFO]  agent: synced node info"
  - &refused '2026-03-01T10:00:01.000Z [ERROR] agent: RPC failed: error="connection refused"'
  - &all [version-change, cpu-change, goroutine-change, heap-change, log-new, log-change, metric-change,
          metric-size-change, cpu-regression, goroutine-regression, heap-regression]

tests:
  - name: the same load, captured four times as long
    version: 1.2.0
    interval: 2m
    cpu: [*list, *show, *save, {stack: *search, cores: 0.22}]
    goroutines: [{stack: *watch, count: [790, 820, 800, 830, 810]}]
    heap: [{stack: *sessions, in_use: [200MiB, 230MiB, 190MiB, 210MiB, 220MiB]}]
    logs: [{line: *synced, repeat: 2000}, *refused]
    metrics: {requests_total: 0..48000, queue_length: [3, 9, 0, 4, 12], cache_bytes: 300MiB}
    baseline:
      version: 1.2.0
      cpu: [*list, *show, *save, {stack: *search, cores: 0.2}]
      goroutines: [{stack: *watch, count: [800, 780, 810, 805, 770]}]
      heap: [{stack: *sessions, in_use: [210MiB, 180MiB, 220MiB, 200MiB, 190MiB]}]
      logs: [{line: *synced, repeat: 500}]
      metrics: {requests_total: 0..12000, queue_length: [5, 1, 0, 7, 2], cache_bytes: 280MiB}
    expect: {quiet: *all}

  - name: without a baseline nothing is compared, and nothing is said to be skipped
    cpu: [*list, *show, *save, {stack: *search, cores: 1}]
    expect: {quiet: *all}

  - name: what the baseline lacks is skipped
    cpu: [*list]
    heap: [{stack: *sessions, in_use: 400MiB}]
    baseline: {cpu: [*list]}
    expect: {skipped: [heap-change, heap-regression], quiet: cpu-change}

  - name: an upgrade
    version: 1.3.0
    baseline: {version: 1.2.0}
    expect:
      fires: {rule: version-change, says: 1.2.0 → 1.3.0}

  - name: a function that has become dear, though it is not the largest
    cpu: [*list, *show, *save, {stack: *search, cores: 0.6}]
    baseline:
      cpu: [*list, *show, *save, {stack: *search, cores: 0.1}]
    expect:
      fires:
        - {rule: cpu-change, culprit: app.(*Index).scan, first: true, says: 0.10 → 0.60 cores}
        - {rule: cpu-regression, severity: warning, says: app.(*Index).scan}
      quiet: hot-handler
      alarms: 1

  - name: a hot handler and its rise are one finding
    cpu: [{stack: *search, cores: 6}, *list]
    baseline:
      cpu: [{stack: *search, cores: 0.1}, *list]
    expect:
      fires: [hot-handler, cpu-change]
      alarms: 1

  - name: a recursion does not explain itself away
    cpu: [{stack: [*http, app.parse, app.list, app.item, app.list, app.item], cores: 1}]
    baseline: {cpu: [*list]}
    expect:
      fires: {rule: cpu-change, culprit: app.item, says: under app.parse}

  - name: a function that has become cheap is a change, and no finding
    cpu: [*list, *show, *save, {stack: *search, cores: 0.1}]
    baseline:
      cpu: [*list, *show, *save, {stack: *search, cores: 1}]
    expect: {fires: cpu-change, quiet: cpu-regression, alarms: 0}

  - name: a closure's number and a module's version are not changes
    cpu: [{stack: [*http, example.com/app/v3/db.Scan.func2], cores: 1}]
    baseline:
      cpu: [{stack: [*http, example.com/app/v2/db.Scan.func1], cores: 1}]
    expect: {quiet: [cpu-change, cpu-regression]}

  - name: more goroutines and memory, at a steady level
    goroutines: [{stack: *watch, count: 3000}]
    heap: [{stack: *sessions, in_use: 600MiB}]
    baseline:
      goroutines: [{stack: *watch, count: 100}]
      heap: [{stack: *sessions, in_use: 40MiB}]
    expect:
      fires:
        - {rule: goroutine-change, culprit: app.(*Hub).await, says: "100 → 3,000"}
        - {rule: heap-change, culprit: app.(*Sessions).Add, says: 40.0 MiB → 600 MiB}
        - goroutine-regression
        - heap-regression

  - name: the same leak, watched for longer
    interval: 2m
    goroutines: [{stack: *watch, count: 100..4100}]
    heap: [{stack: *sessions, in_use: 10MiB..810MiB}]
    baseline:
      goroutines: [{stack: *watch, count: 100..1100}]
      heap: [{stack: *sessions, in_use: 10MiB..210MiB}]
    expect: {quiet: [goroutine-change, heap-change, goroutine-regression, heap-regression]}

  - name: a new error, and an old message that comes far more often
    logs: [{line: *synced, repeat: 2000}, {line: *refused, repeat: 30}]
    baseline:
      logs: [{line: *synced, repeat: 100}]
    expect:
      fires:
        - {rule: log-new, says: [30 times, RPC failed]}
        - {rule: log-change, says: synced node info}

  - name: debug lines that the baseline had turned off are not new
    logs: [*synced, {line: "2026-03-01T10:00:00.000Z [DEBUG] agent: check passed", repeat: 500}]
    baseline: {logs: [*synced]}
    expect: {quiet: log-new}

  - name: a counter's rate and a size
    metrics: {errors_total: 0..6000, cache_bytes: 900MiB}
    baseline:
      metrics: {errors_total: 9000..9120, cache_bytes: 100MiB}
    expect:
      fires:
        - {rule: metric-change, says: "errors_total: 1 → 50 a second"}
        - {rule: metric-size-change, says: 100 MiB → 900 MiB}

  - name: ten times as many requests wait for a call, at the same load
    cpu: [*list]
    goroutines: [{stack: &call [*http, app.list, app.(*Rates).Fetch, net/http.(*Client).do, runtime.selectgo], count: 9}]
    baseline: {cpu: [*list], goroutines: [{stack: *call, count: 1}]}
    expect:
      fires: {rule: dependency-regression, culprit: app.(*Rates).Fetch}

  - name: a request takes ten times as long, and the added time is spent in a call
    metrics: {'http_request_seconds_count{handler="/list"}': 0..12000, 'http_request_seconds_sum{handler="/list"}': 0..6000}
    goroutines: [{stack: *call, count: 50}]
    baseline:
      metrics: &fast {'http_request_seconds_count{handler="/list"}': 0..12000, 'http_request_seconds_sum{handler="/list"}': 0..600}
      goroutines: [{stack: *call, count: 5}]
    expect:
      fires: {rule: request-change, says: "Latency of /list: 50ms → 500ms, waiting in app.(*Rates).Fetch"}

  - name: a request comes ten times as often, and takes as long
    metrics: {'http_request_seconds_count{handler="/list"}': 0..120000, 'http_request_seconds_sum{handler="/list"}': 0..6000}
    baseline: {metrics: *fast}
    expect: {quiet: request-change}

  - name: as many more wait, at ten times the load
    cpu: [*list]
    goroutines: [{stack: *call, count: 9}]
    baseline: {cpu: {stack: [*http, app.list, encoding/json.Marshal], cores: 0.07}, goroutines: [{stack: *call, count: 1}]}
    expect: {quiet: dependency-regression}
