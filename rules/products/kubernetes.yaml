# The API server. The scheduler, the controller manager and the kubelet are the same service to the collector, and
# lack these metrics. Health checks have no `resource`, and fail while the server starts.
metrics:
  kubernetes_requests: [apiserver_request_total]
  kubernetes_request_seconds: [apiserver_request_sli_duration_seconds, apiserver_request_duration_seconds]
  kubernetes_refusals: [{name: apiserver_flowcontrol_rejected_requests_total, sparse: true}]
  kubernetes_etcd_seconds: [etcd_request_duration_seconds]
  kubernetes_etcd_requests: [etcd_request_duration_seconds_count]
  kubernetes_webhook_rejections: [{name: apiserver_admission_webhook_rejection_count, counter: true, sparse: true}]

checks:
  - {name: API requests, rule: kubernetes-errors, needs_all_rules: true}

rules:
  - id: kubernetes-errors
    about: The Kubernetes API server fails requests
    kind: request-errors
    check: &check API requests
    applies: &api_server service == "kubernetes" and known(metric("kubernetes_requests"))
    let:
      failed: otherwise(increase(metric("kubernetes_requests", 'code=~"5..", resource!=""')), 0)
      all: increase(metric("kubernetes_requests", 'resource!=""'))
    when: all > 0 and failed >= max(20, 5% * all)
    critical: failed >= 50% * all
    title: "The API server failed {failed / all:share} of its requests"
    evidence: ["{failed} of {all} requests for resources got a status of 500 or more"]
    advice: >-
      The labels say which resources. Check etcd (--etcd-servers), admission webhooks and aggregated APIs; a 504 is a
      request that ran past --request-timeout.
    link: &reference https://kubernetes.io/docs/reference/instrumentation/metrics/
    reproduce: [metrics, 'apiserver_request_total.*code="5']

  - id: kubernetes-rate-limited
    about: API Priority and Fairness refuses requests
    kind: rate-limit
    check: *check
    applies: *api_server
    let:
      refused: increase(metric("kubernetes_refusals"))
    when: refused >= 10
    title: "The API server refused {refused} requests for want of seats"
    evidence:
      - "Each got the status 429; the labels `flow_schema` and `priority_level` say whose"
      - {text: "Busiest request: {busiest_request}", file: "{request_file}"}
    advice: >-
      Find the client behind that flow schema. If its load is as meant, raise its priority level's
      nominalConcurrencyShares, or --max-requests-inflight and --max-mutating-requests-inflight.
    link: https://kubernetes.io/docs/concepts/cluster-administration/flow-control/
    reproduce: [metrics, flowcontrol_rejected]

  - id: kubernetes-slow-requests
    about: The Kubernetes API server is slow to answer for single objects
    kind: slow-requests
    check: *check
    applies: *api_server
    let:
      requests: increase(metric("kubernetes_requests", 'verb=~"GET|POST|PUT|PATCH|APPLY|DELETE", resource!="", subresource!~"log|exec|attach|portforward|proxy"'))
      took: metric("kubernetes_request_seconds", 'verb=~"GET|POST|PUT|PATCH|APPLY|DELETE", resource!="", subresource!~"log|exec|attach|portforward|proxy"')
    when: requests >= 50 and quantile(took, 90%) >= 1s
    title: "The API server takes {quantile(took, 90%):seconds} or more for one request in ten"
    evidence: ["The median of {requests} requests for single objects is {quantile(took, 50%):seconds}"]
    advice: Check etcd's latency and the server's CPU, and whether large LISTs take the seats that --max-requests-inflight allows.
    link: *reference
    reproduce: [metrics, "apiserver_request_(sli_)?duration_seconds_sum"]

  - id: kubernetes-slow-etcd
    about: etcd is slow to answer the Kubernetes API server
    kind: slow-storage
    check: *check
    applies: *api_server
    let:
      requests: increase(metric("kubernetes_etcd_requests", 'operation!~"list.*"'))
      took: metric("kubernetes_etcd_seconds", 'operation!~"list.*"')
    when: requests >= 50 and quantile(took, 90%) >= 1s
    title: "etcd takes {quantile(took, 90%):seconds} or more for one of the API server's requests in ten"
    evidence: ["The median of {requests} requests, lists aside, is {quantile(took, 50%):seconds}"]
    advice: Collect from the members in --etcd-servers too. --etcd-servers-overrides can move events to an etcd of their own.
    link: *reference
    reproduce: [metrics, etcd_request_duration_seconds_sum]

  - id: kubernetes-webhook-failing
    about: The Kubernetes API server can't call an admission webhook
    kind: dependency
    check: *check
    applies: *api_server
    let:
      failed: increase(metric("kubernetes_webhook_rejections", 'error_type="calling_webhook_error"'))
    when: failed >= 5
    title: "{failed} requests were rejected because an admission webhook could not be called"
    evidence: ["The label `name` says which webhook"]
    advice: >-
      Check the webhook's pods, its service and its caBundle. Its timeoutSeconds sets how long a request waits, and
      failurePolicy: Ignore lets requests through meanwhile.
    link: *reference
    reproduce: [metrics, webhook_rejection]
