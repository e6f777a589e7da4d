# Frames that newer versions of Go have added.
tests:
  - name: leaked pull iterators wait for their consumer, and not for the CPU
    goroutines:
      - {stack: "iter.Pull[...].func1; main.rows; iter.Pull[...].func1.1; runtime.coroswitch", count: 100..5000}
    expect:
      fires: {rule: goroutine-pileup, says: (iterator)}

  - name: Go 1.27 calls an allocator for each size class directly
    cpu:
      - {stack: net/http.(*conn).serve; main.render; runtime.mallocgcSmallScanNoHeaderSC3, cores: 2}
    expect:
      fires: {rule: hot-handler, says: allocating and copying}

  - name: uuid is in Go 1.27's standard library
    cpu:
      - {stack: net/http.(*conn).serve; main.tag; uuid.New, cores: 2}
    expect:
      fires: {rule: hot-handler, culprit: main.tag}
