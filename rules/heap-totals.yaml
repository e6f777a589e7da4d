# If forcing a garbage collection was too costly, or --no-gc was given, a Go heap may have too few profiles for a trend.
# Its totals still bound how much it can have leaked.
let:
  heap_has_only_totals: known(metric("own_allocated")) and known(growth(metric("go_heap"))) and surely(heap.observations < 3)
  heap_total_growth: 0B + growth(metric("go_heap")) - growth(metric("own_allocated"))
  # The capture counts a request's allocations when it sends it, so they may happen after the snapshot that lists them.
  heap_total_is_flat: growth(metric("go_heap")) - last(metric("own_allocated")) < 24MiB

checks:
  - name: heap's total
    covers: memory
    applies: heap_has_only_totals
    requires:
      - {that: heap_total_is_flat, else: no collection showed how much of its growth is alive}
    kinds: [heap-growth, oom-kill]
    fine: '{last(metric("go_heap")):bytes}'

rules:
  - id: heap-uncollected
    about: The heap's total keeps growing, and no collection has shown whether that is a leak
    kind: heap-growth
    check: heap's total
    applies: heap_has_only_totals
    let:
      rate: heap_total_growth / capture.span
    when: not heap_total_is_flat and rising(metric("go_heap")) >= 75%
    severity: info
    resource: heap size
    size: 2
    title: 'The heap grows by {rate}, to {last(metric("go_heap")):bytes}: a leak, or garbage that is not collected yet'
    evidence:
      - 'Allocated: {values(metric("go_heap")):sizes}'
      - "The heap profiles are as of earlier collections, so they don't show where"
      - "If it is a leak, the {headroom} that is left lasts {headroom / rate:duration}"
    advice: Collect for five minutes. Go collects at least every two, so the profiles then show what stays.
    trend: values(metric("go_heap"))
