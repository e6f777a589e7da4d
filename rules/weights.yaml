# Every number that the measuring code uses. A user's `weights` change them one by one.
# `cprof-triage rules explain TABLE BUNDLE` shows, under `why` and `holder_why`, what each feature added to a choice.
#
# A frame's features range from 0 to 1, except for the two logarithms. "Many" is (1 - 1/n)²: 0 for one, 0.25 for two,
# 0.44 for three and 0.81 for ten.
#   coverage         the share of the stacks' weight that passes through it
#   depth, height    log2 of its place among the application's frames, from the root and from the leaf
#   handler          it has the role `handler`
#   routed           the line that calls it, or calls a wrapper of it alone, calls many differently named functions
#   interface        that line calls one method of many types
#   framework        a framework calls it, or it is a closure
#   switch_case      in a request or a pool of workers, its caller has many callees that nothing else calls
#   after_wrapper    its caller is a closure or middleware
#   in_handler       the highest `handler` or `routed` of a frame above that is no wrapper
#   routes           the share of its weight that goes through a router further down
#   wrapper          it is a closure or middleware, or was seen to hand a request on; and it calls another application function
#   passes_request   on this stack, it hands a request on to another handler
#   forwards         it calls a library's function of the same name, as a thin wrapper of a client does
#   loop             it starts its thread, or polls connections, and calls another application function
#   layer            it passes `min_layer_share` of its weight to one callee
#   spreads          its share of its thread, if it divides its weight among `min_spread_callees` or more
#   shared           many functions call it
#   shared_package   many functions call the one through which its package was entered
#   dependency       it is outside the program's main module
#   inlined          it is native code, and inlined everywhere
weights:
  # The handler, job or loop that a stack belongs to.
  operation: {handler: 6, routed: 4, interface: 0.5, framework: 1.5, switch_case: 2, after_wrapper: 0.5, in_handler: -1.5,
              routes: -2, wrapper: -3, passes_request: -4, loop: -1.5, layer: -1, spreads: -1.5,
              depth: -0.25, shared: -1, dependency: -1, inlined: -1}
  # The function to blame for a wait.
  wait: {coverage: 4, height: -1, wrapper: -2, forwards: -1.5, shared: -5, shared_package: -2, dependency: -3, inlined: -1}
  # The function to blame for memory, exceptions or a kind of work. Here the innermost frame is more useful than for a wait.
  allocation: {coverage: 4, height: -1, wrapper: -0.5, shared: -2, shared_package: -1, dependency: -1.2, inlined: -1}

  # A candidate holder's features are 0 or 1, except for `crowd`.
  #   past_wait       others wait on an earlier line of this function
  #   unlocks         the mutex profile saw this function release a lock
  #   same_object     its receiver is the waiter's, or has the lock as a field
  #   other_object    its receiver is another object of that type
  #   same_type       it is a method of the waiter's type; or, outside any type, the same function or a closure of it
  #   same_package    it is in the waiter's package
  #   keeps_handle    it started a goroutine that keeps one of the pool's connections, such as a transaction's
  #   child, parent   the waiter started it, or it started the waiter
  #   waiter          it waits in the same queue
  #   busy            it runs, or waits in the middle of something
  #   idle            it waits for work in its own loop
  #   handler         the function is a request's handler
  #   same_age        it has waited as long as the oldest waiter
  #   younger         it began to wait later
  #   crowd           0 if its stack has one thread, and towards 1 for many, of which one at most can hold a mutex
  lock_holder: {past_wait: 4, unlocks: 3, same_object: 2, other_object: -8, same_type: 2, same_package: 0.5, child: 0.5,
                parent: 0.5, waiter: -2, busy: 1, idle: -3, handler: -1, same_age: 1.5, younger: -2, crowd: -1.5}
  queue_holder: {past_wait: 2, same_object: 0.5, other_object: -4, same_type: 1, same_package: 0.5, keeps_handle: 1.5,
                 child: 2, parent: 1.5, busy: 1, idle: -2, handler: -2, same_age: 1.5, younger: -0.5}

  settings:
    runner_up_margin: 0.3      # a second choice this close to the first is shown
    min_dispatch: 0.4          # `routed` from which a line counts as a router
    majority: 75%              # of a site's weight, for one operation to be named
    min_layer_share: 70%
    min_spread_callees: 3.5    # the inverse Simpson index, so a callee with a small share adds little
    max_loop_depth: 2          # an idle wait at most this many named frames deep is in the thread's main loop
    min_truncated_depth: 27    # Go truncates at 32 frames or more, and may then drop a few of its own

    min_holder_score: 2.5
    min_queue: 8               # this many idle waiters in one place get a holder search, however short their wait
    max_object_bytes: 4KiB     # how far into an object its lock may be
    same_age_seconds: 2m       # Go notes when a wait began at the next collection, which is at most this much later
    max_chain: 8               # how many parents are followed for `for_request`, and holders for `blockers`
    max_holder_checks: 50000000  # frames, over all snapshots. The rule holders-unsearched says when they ran out

    # "Keeps growing", for every table's `growing` and for growing(metric).
    min_rising: 70%            # of the steps go up
    min_leaping: 50%           # or this many, where none goes down: a slice or a map grows in leaps
    min_recent: 25%            # the slope in the last third, as a share of the whole
    min_of_peak: 80%           # the last value, as a share of the highest
    max_snapshots: 64          # of more snapshots, an even sample is used for trends and holders

    # Two counts are in step if their changes differ by at most step_error of the largest, plus step_slack.
    step_error: 5%
    step_slack: 2
    max_step_ratio: 3          # one may be this many times the other
    onset_share: 10%           # a trend has begun once it has made this much of its rise

    spread_bins: 10            # for `age_spread` and `id_spread`: the share of the bins that have
    min_bin_share: 30%         # this share of the mean bin
    active_window_share: 33%   # of an operation's peak, for an interval to count in `hot_windows`

    # A stale heap profile is replaced by an estimate only if the service allocates about as fast as it did,
    min_rate_ratio: 70%        # the lower rate as a share of the higher,
    min_kept_share: 50%        # and the heap has gone on keeping this much of it,
    min_line_share: 10%        # and the trend was seen for this share of the time that it is extended by

    max_similar_lines: 200     # against a baseline, a log template is matched with this many of its level and length
