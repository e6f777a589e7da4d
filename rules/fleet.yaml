# Compares a target with its peers. A leader does several times the work of its followers, so a difference alone is only
# information. It is a warning if the target also uses much of the machine.
rules:
  - id: peer-cpu
    about: One target uses far more CPU than its peers
    kind: outlier
    for: peers
    applies: any(peers, count >= 2 and known(usual_cores))
    let:
      busiest: pick(cpu.operations, share >= 20%, function)
    when: own_cores >= 3 * usual_cores and own_cores - usual_cores >= min(noticeable, 0.2)
    severity: info
    warning: own_cores >= 5 * usual_cores and own_cores >= 75% * capacity
    title: "Busier than its peers: {own_cores} cores, where they use {usual_cores}"
    evidence:
      - {text: "The busiest of the {count} others uses {most_cores} cores", file: "{cpu.file}"}
      - {text: "Its largest share goes to {busiest}", file: "{cpu.file}"}
      - {text: "Busiest request: {busiest_request}", file: "{request_file}"}
    advice: >-
      If it is not the leader, see why the work goes to this one: a client that knows only its address, long-lived
      connections behind a load balancer, or a hot key or shard.
    reproduce: [top]

  - id: peer-goroutines
    about: One target has far more goroutines than its peers
    kind: outlier
    for: peers
    applies: any(peers, count >= 2 and known(usual_goroutines))
    when: own_goroutines >= 3 * usual_goroutines and own_goroutines - usual_goroutines >= 1000
    severity: info
    title: "More goroutines than its peers: {own_goroutines}, where they have {usual_goroutines}"
    evidence:
      - {text: "The most among the {count} others is {most_goroutines}", file: "{goroutines.file}"}
      - {text: "The largest group is in {pick(goroutines.groups, share >= 20% and not echo, function)}", file: "{goroutines.file}"}
    advice: See whether it holds more of the clients' connections than the others, or has been up for longer and leaks.
    reproduce: [goroutines]

  - id: peer-heap
    about: One target holds a far larger heap than its peers
    kind: outlier
    for: peers
    applies: any(peers, count >= 2 and known(usual_heap))
    when: own_heap >= 3 * usual_heap and own_heap - usual_heap >= 128MiB
    severity: info
    title: "A larger heap than its peers: {own_heap}, where they hold {usual_heap}"
    evidence:
      - {text: "The largest among the {count} others is {most_heap}", file: "{heap.file}"}
      - {text: "Its largest part is from {pick(heap.sites, share >= 20%, function)}", file: "{heap.file}"}
    advice: See whether it holds more data than the others, or has been up for longer and leaks too slowly to show here.
    reproduce: [top, --profile, heap]

  - id: peer-version
    about: One target runs another version than most of its peers
    kind: outlier
    for: peers
    applies: known(version) and any(peers, count >= 2)
    when: version != usual_version and version_share > 50%
    severity: info
    title: "Runs {version}, where most of its peers run {usual_version}"
    advice: Unless an upgrade is under way, bring it to the same version.

  - id: peer-silent
    about: One target gave no profile, while its peers did
    kind: outlier
    for: peers
    when: silent and profiled >= 1
    severity: info
    title: "It gave no profile, while {profiled} of its peers did"
    advice: It may be down, hung or out of the collector's reach. The problems below say which.
