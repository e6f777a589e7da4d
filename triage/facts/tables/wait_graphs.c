/* Builds the wait graphs of a history's snapshots. A snapshot is far larger than its graph, so only a batch of them is
 * in memory at a time. A batch is read in order, and its graphs are then built in parallel. */
#include "facts/tables/wait_row.h"
#include "os/parallel.h"

struct graph_batch {
    const struct callgraph *callgraph;
    const bool *unlockers;
    double max_checks;                        /* for one snapshot */
    struct arena *arenas[PARALLEL_MAX_PARTS]; /* for the graphs, which outlive the batch */
    struct thread_snapshot *snapshots[PARALLEL_MAX_PARTS];
    struct wait_graph graphs[PARALLEL_MAX_PARTS];
};

/* By function: whether the mutex profile saw it release a lock. The caller frees the array. */
static bool *find_unlockers(struct facts *facts) {
    bool *unlockers = xcalloc(pool_function_count(facts->pool), sizeof *unlockers);
    vec_each(profile, &facts->evidence->profiles) {
        if ((*profile)->kind != PROFILE_MUTEX)
            continue;
        for (size_t i = 0; i < (*profile)->samples.count; i++) {
            struct stack stack = pool_stack(facts->pool, (*profile)->samples.items[i].stack);
            size_t depth = frames_runtime_depth(facts->frames, stack);
            if (depth < stack.depth)
                unlockers[frames_id_at(facts->frames, stack, depth)] = true;
        }
    }
    return unlockers;
}

/* The history's profiles, followed by the latest dump if the history has no dumps. The caller frees the list. */
static profile_list profiles_to_graph(struct facts *facts, const struct stack_history *history) {
    profile_list profiles = {0};
    for (size_t snapshot_index = 0; snapshot_index < history->profile_count; snapshot_index++)
        vec_push(&profiles, history->profiles[snapshot_index]);
    const struct profile *dump = NULL;
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->dump && (*profile)->time >= facts->restart_time)
            dump = *profile;
    if (dump && history->profiles[0]->kind != PROFILE_THREAD && !history->profiles[0]->dump)
        vec_push(&profiles, dump);
    return profiles;
}

static void build_graphs(void *context, struct parallel_part part) {
    struct graph_batch *batch = context;
    for (size_t i = part.begin; i < part.end; i++) {
        double checks_left = batch->max_checks;
        batch->graphs[i] =
            wait_graph_build(batch->arenas[i], batch->callgraph, batch->snapshots[i], batch->unlockers, &checks_left);
    }
}

/* A small snapshot's graph takes less time than starting a thread. */
static size_t choose_batch_size(const struct stack_history *history) {
    enum { MIN_SAMPLES_PER_THREAD = 1000 };
    if (history->profiles[history->profile_count - 1]->samples.count < MIN_SAMPLES_PER_THREAD)
        return 1;
    return parallel_part_count(history->profile_count, 1);
}

void wait_graphs_add(struct facts *facts, const struct stack_history *history, const struct wait_rows *rows) {
    AUTO_FREE bool *unlockers = find_unlockers(facts);
    AUTO_FREE profile_list profiles = profiles_to_graph(facts, history);
    AUTO_FREE const struct wait_queue **worst = xcalloc(profiles.count * rows->count, sizeof *worst);
    struct graph_batch batch = {.callgraph = facts->callgraph,
                                .unlockers = unlockers,
                                .max_checks = facts->weights->max_holder_checks / (double)profiles.count};
    size_t batch_size = choose_batch_size(history);
    for (size_t i = 0; i < batch_size; i++)
        batch.arenas[i] = arena_new();

    struct thread_snapshot *latest = NULL;
    for (size_t first = 0; first < profiles.count; first += batch_size) {
        size_t count = MIN(batch_size, profiles.count - first);
        for (size_t i = 0; i < count; i++) {
            latest = thread_snapshot_read(facts->callgraph, profiles.items[first + i], latest);
            thread_snapshot_free(batch.snapshots[i]);
            batch.snapshots[i] = latest;
        }
        parallel_for(count, 1, build_graphs, &batch);
        for (size_t i = 0; i < count; i++) {
            wait_holders_find_worst(rows, &batch.graphs[i], &worst[(first + i) * rows->count]);
            wait_graph_detach(batch.arenas[i], &batch.graphs[i]);
        }
    }
    wait_ages_add(facts, rows, latest);
    wait_holders_add(facts, rows, worst, profiles.count);
    for (size_t i = 0; i < batch_size; i++) {
        thread_snapshot_free(batch.snapshots[i]);
        arena_free(batch.arenas[i]);
    }
}
