# Rules that need a native capture. docs/native.md describes the evidence.
checks:
  - {name: disk I/O, rule: disk-wait}

rules:
  - id: busy-threads
    about: Threads are busy all the time, and no function stands out
    kind: saturation
    check: CPU
    for: cpu.roots
    applies: native
    when: cores >= max(0.8, noticeable) and not any(cpu.operations, share * (100% - network_part) >= 40%)
    severity: info
    size: share
    limit: 1
    culprit: "{pick(cpu.operations, true, function)}"
    title: "Busy, with the work spread out: {cores} cores under {root}"
    evidence:
      - "The largest part is {pick(cpu.operations, true, function)}, with {pick(cpu.operations, true, share)} of CPU"
      - "{pick(cpu.work, share >= 30%, share)} of CPU goes to {pick(cpu.work, share >= 30%, name)}"
    advice: If this is more than the load explains, compare it with a good run, with --baseline. A single thread can't pass one core.
    reproduce: [top, --cum]

  - id: symbols-missing
    about: The CPU goes to code that has no symbols, so no function can be blamed
    kind: profile-incomplete
    check: CPU
    for: cpu.functions
    applies: native and not (known(capture.interpreter) and mostly_unnamed)
    when: function =~ "^\[(?!kernel|outside managed|spin).*\]$" and flat_share >= 50% and cores >= noticeable
    severity: info
    culprit: "{function}"
    title: "{flat_share} of the CPU is in {function}, whose functions have no names"
    evidence: ["{cores} cores could not be judged"]
    advice: Run this again with --binary and an unstripped copy of that file, or its debug file.
    reproduce: [top]

  - id: disk-wait
    about: Threads spend their time waiting for a disk
    kind: disk-io
    resource: file I/O
    check: disk I/O
    for: blocked.sites
    applies: native
    let: {least_waiting: 0.3}  # threads, on average
    when: wait == "disk" and waiting >= least_waiting
    critical: waiting >= 8
    size: 2 + waiting
    culprit: "{function}"
    title: "Synchronous disk I/O: {function} waits for the disk"
    evidence:
      - "{time} blocked in {covered}, so {waiting} threads wait on average"
      - "Its busiest file is {otherwise(pick(io.sites, function == row.function, path), path)}"
      - text: >-
          It makes {pick(io.sites, function == row.function, call_rate):number} calls a second, for
          {pick(io.sites, function == row.function, byte_rate)}
        file: "{pick(io.sites, true, file)}"
      - &reached {text: "It is reached from {operation}", when: operation != function}
    advice: Write or read more in each call, sync once for many writes, or move the I/O to a thread that nobody waits for.
    reproduce: [top, --profile, offcpu, --cum, --focus, '\[disk\]']

  - id: disk-sync
    about: A function syncs files so often that this takes the CPU, even where the disk hardly makes it wait
    kind: disk-io
    resource: file I/O
    check: disk I/O
    for: cpu.sites
    applies: native
    when: work == "syncing files" and share >= 30% and cores >= noticeable
    size: 1 + share
    culprit: "{function}"
    title: "Synchronous disk I/O: {function} syncs all the time"
    evidence:
      - "{share} of CPU ({cores} cores) goes to syncing files"
      - {text: "Its busiest file is {pick(io.sites, function == row.function, path)}", file: "{pick(io.sites, true, file)}"}
    advice: Sync once for many writes, or move the I/O to a thread that nobody waits for.
    reproduce: [peek, "{function:regex}"]

  - id: disk-heavy
    about: One function reads or writes files at a great rate
    kind: disk-io
    resource: file I/O
    check: disk I/O
    for: io.sites
    applies: native
    let: {heavy: 50MiB}  # a second
    when: byte_rate * 1s >= heavy
    size: share
    culprit: "{function}"
    title: "Heavy disk I/O: {function} moves {byte_rate}"
    evidence:
      - "{bytes} in {covered}, in {call_rate:number} calls a second"
      - "Its busiest file is {path}"
      - *reached
    advice: Check whether it has to read or write this much. Look for data that is rewritten whole, or for verbose logging.
    reproduce: [top, --profile, io, --cum]
