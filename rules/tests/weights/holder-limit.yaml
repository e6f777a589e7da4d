# Weights hold for all files that are loaded together, so this one is run by itself.
weights:
  settings: {max_holder_checks: 1}

tests:
  - name: the search for holders reaches its limit
    dump:
      - {stack: "app.show; app.(*Cache).Get:20; sync.(*Mutex).Lock", count: 30, minutes: 5}
      - {stack: "app.list; app.(*Index).Find:8; sync.(*Mutex).Lock", count: 20, minutes: 5}
      - {stack: "app.refresher; app.(*Cache).Refresh:41; time.Sleep", count: 1}
    expect:
      fires: [holders-unsearched, lock-held]
