anchors:
  - &server {Name: server-1, Status: 1, Tags: {role: consul}}
  - &client {Name: web-1, Status: 1, Tags: {role: node}}

tests:
  - name: a leader just after its start, on a slow disk
    service: consul
    interval: 10s
    records:
      leader: "10.0.0.1:8300"
      members-wan: [{Name: server-1.east, Status: 1}]
      members: [*server, *client, {Name: retired, Status: 3, Tags: {role: consul}}]
    metrics:
      consul.raft.state.candidate: {window: [4, 0, 0, 0, 0]}
      consul.autopilot.healthy: [0, 1, 1, 1, 1]
      consul.raft.commitTime.count: {window: 40}
      consul.raft.commitTime.sum: {window: 3200}
      consul.raft.leader.lastContact.count: {window: 40}
      consul.raft.leader.lastContact.sum: {window: 2400}
      'consul.rpc.rate_limit.exceeded{mode="permissive"}': {window: 500}
    expect:
      quiet: [consul-no-leader, consul-elections, consul-failed-members, consul-unhealthy-server, consul-slow-followers,
              consul-slow-commits, consul-rate-limited, consul-failed-wan-members]

  - name: the majority is gone
    service: consul
    records:
      leader: {each: ["10.0.0.1:8300", "", "", "", ""]}
      members: [*server, {Name: server-2, Status: 4, Tags: {role: consul}}, {Name: server-3, Status: 4, Tags: {role: consul}}]
    metrics: {consul_raft_state_candidate: 1..15}
    expect:
      fires:
        - {rule: consul-no-leader, severity: critical, first: true}
        - {rule: consul-failed-members, under: consul-no-leader, says: "server-2, server-3"}
        - {rule: consul-elections, under: consul-no-leader, says: 14 elections}
      alarms: 1

  - name: a bundle of `consul debug` from a server with no leader
    service: consul
    records:
      agent: {Stats: {consul: {leader_addr: "", server: "true"}}}
      cluster: [*server, {Name: server-2, Status: 4, Tags: {role: consul}}]
    metrics: {consul.raft.state.candidate: {window: [1, 5, 6, 5, 6]}}
    expect: {fires: [consul-no-leader, consul-failed-members, {rule: consul-elections, says: 22 elections}]}

  - name: a client that knows no server
    service: consul
    records: {agent: {Stats: {consul: {known_servers: "0"}}}}
    expect:
      fires: {rule: consul-no-leader, says: knows no server}

  - name: a client that knows its servers, in a pool where one other client has failed
    service: consul
    records:
      agent: {Stats: {consul: {known_servers: "3"}}}
      members: [*server, *client, {Name: web-2, Status: 4, Tags: {role: node}}]
    expect:
      fires: {rule: consul-failed-members, severity: info}
      quiet: consul-no-leader

  - name: a follower lags, by gauges that have the host's name in theirs
    service: consul
    metrics:
      consul_server_1_autopilot_healthy: [1, 0, 0, 0, 0]
      consul_raft_leader_lastContact_count: 100..600
      consul_raft_leader_lastContact_sum: 3000..1003000
    expect:
      fires: [consul-unhealthy-server, {rule: consul-slow-followers, says: 2s ago, under: consul-unhealthy-server}]

  - name: slow commits are an effect of a hot handler
    service: consul
    cpu:
      - {stack: net/http.(*conn).serve; agent.(*HTTPServer).KVSPut; codec.(*Encoder).Encode, cores: 3}
    metrics:
      consul.raft.commitTime.count: {window: 40}
      consul.raft.commitTime.sum: {window: 24000}
    expect:
      fires: {rule: consul-slow-commits, says: 600ms, under: hot-handler}

  - name: a server refuses requests
    service: consul
    metrics: {'consul.rpc.rate_limit.exceeded{mode="enforcing"}': {window: 100}}
    expect:
      fires: {rule: consul-rate-limited, says: [refused 500, request_limits]}

  - name: another product's bundle is not judged as Consul's
    service: nomad
    records: {leader: ""}
    expect: {quiet: consul-no-leader}

  - name: a burst of elections in the only window that has the counter
    service: consul
    metrics:
      consul.runtime.num_goroutines: 90
      consul.raft.state.candidate: {window: [_, _, 5, _, _]}
    expect:
      fires: {rule: consul-elections, says: 5 elections}

  - name: "`consul debug` lists the WAN pool, and only counts the failed LAN members"
    service: consul
    records:
      agent:
        Config: {NodeName: server-1, Datacenter: east}
        Stats: {serf_lan: {members: "7", failed: "3", left: "1"}}
      members: [&wan_server {Name: server-1.east, Status: 1, Tags: {role: consul, dc: east}}]
    expect:
      fires: {rule: consul-failed-members, severity: warning, says: "3 of Consul's 6"}
      quiet: consul-failed-wan-members

  - name: a server of another datacenter has failed
    service: consul
    records:
      agent:
        Config: {NodeName: server-1, Datacenter: east}
        Stats: {serf_lan: {members: "3", failed: "0", left: "0"}}
      members: [*wan_server, {Name: server-9.west, Status: 4, Tags: {role: consul, dc: west}}]
    expect:
      fires: {rule: consul-failed-wan-members, says: [server-9.west, serf_wan]}
      quiet: consul-failed-members

  - name: the WAN pool alone says nothing of the LAN pool
    service: consul
    records: {members: [*wan_server]}
    expect: {skipped: consul-failed-members}

  - name: nodes that are named after their hosts are still the LAN pool
    service: consul
    records:
      agent: {Config: {NodeName: a.example.com}}
      members: [{Name: a.example.com, Status: 1, Tags: {role: consul}}, {Name: b.example.com, Status: 4, Tags: {role: consul}}]
    expect:
      fires: {rule: consul-failed-members, severity: warning, says: b.example.com}

  - name: metrics_prefix replaces the first word of each name
    service: consul
    metrics: {acme.client.rpc.exceeded: {window: 100}}
    expect: {fires: consul-rate-limited}

  - name: a client that declares autopilot's gauge, and never sets it
    service: consul
    metrics: {consul_autopilot_healthy: 0}
    expect: {quiet: consul-unhealthy-server}

  - name: a config entry's limit refuses requests
    service: consul
    metrics: {'consul.rpc.rate_limit.exceeded{mode="enforcing",source="config_entry"}': {window: 100}}
    expect:
      fires: {rule: consul-rate-limited, says: [500 were over the limit in a config entry, raise the limit in that config entry]}

  - name: current Consul's codec is a library, so its time is its caller's
    service: consul
    cpu:
      - stack: [&reply net/rpc.(*Server).ServeRequest; github.com/hashicorp/consul/agent/consul.(*Codec).WriteReply,
                github.com/hashicorp/consul-net-rpc/go-msgpack/codec.(*encFnInfo).kStruct]
        cores: 1
      - {stack: [*reply, github.com/hashicorp/consul-net-rpc/go-msgpack/codec.(*encFnInfo).kSlice], cores: 0.2}
    expect:
      fires: {rule: hot-handler, culprit: "github.com/hashicorp/consul/agent/consul.(*Codec).WriteReply"}

  - name: a follower is far behind in listpeers.json
    service: consul
    records:
      raft:
        Servers:
          - {Node: server-1, Leader: true, Voter: true, TrailsBy: 0}
          - {Node: server-2, Leader: false, Voter: true, TrailsBy: 999}
          - {Node: server-3, Leader: false, Voter: true, TrailsBy: 1000}
    expect:
      fires: [{rule: consul-follower-behind, severity: warning, says: "behind the leader: server-3"}]

  - name: the followers are a little behind in listpeers.json
    service: consul
    records:
      raft: {Servers: [{Node: server-1, TrailsBy: 0}, {Node: server-2, TrailsBy: 999}]}
    expect:
      quiet: [consul-follower-behind]
