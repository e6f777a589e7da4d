/* What a dump shows about a group besides its size: how long its members have waited, whether they arrived one by one
 * or all at once, and who started them. A leak's ages and ids are spread evenly, while a pool's ids are consecutive. */
#include <math.h>

#include "base/compare.h"
#include "base/interner.h"
#include "facts/tables/wait_row.h"

/* The two longest waits of idle threads in different groups. They estimate the age of the process. */
struct oldest_idle {
    double waited[2];
    const struct wait_row *first_row;
};

static void note_idle(struct oldest_idle *oldest, const struct wait_row *row, double waited) {
    if (row == oldest->first_row) {
        oldest->waited[0] = fmax(oldest->waited[0], waited);
    } else if (!(waited <= oldest->waited[0])) {
        *oldest = (struct oldest_idle){{waited, oldest->waited[0]}, row};
    } else {
        oldest->waited[1] = fmax(oldest->waited[1], waited);
    }
}

static void add_waits(const struct wait_rows *rows, const struct thread_snapshot *snapshot) {
    struct oldest_idle oldest = {{NAN, NAN}, NULL};
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        struct wait_row *row = wait_row_of(rows, thread);
        if (isnan(thread->waited))
            continue;
        if (thread->is_idle)
            note_idle(&oldest, row, thread->waited);
        if (!row)
            continue;
        row->waited = fmax(row->waited, thread->waited);
        row->minutes = floor(row->waited / 60);
        if (isnan(row->stuck))
            row->stuck = 0;
        if (thread->waited > 0)
            row->stuck += thread->count;
        if (thread->is_leaked)
            row->leaked = fmin(row->leaked + thread->count, row->site.amount);
    }
    for (size_t i = 0; i < rows->count; i++) {
        bool is_the_oldest = oldest.first_row && oldest.first_row == &rows->items[i];
        rows->items[i].process_age = is_the_oldest ? oldest.waited[1] : oldest.waited[0];
    }
}

static void add_stuck_functions(struct facts *facts, const struct wait_rows *rows,
                                const struct thread_snapshot *snapshot) {
    AUTO(interner) seen = interner_new();
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        struct wait_row *row = wait_row_of(rows, thread);
        if (!row || !(thread->waited > 0))
            continue;
        uint64_t key[] = {thread->site.group, thread->site.function};
        uint32_t known = interner_count(seen);
        bool is_new = interner_add(seen, KEY_OF(key)) == known;
        if (!is_new || row->stuck_in.count == row->site.member_count)
            continue;
        if (!row->stuck_in.items)
            row->stuck_in.items = arena_array(facts->arena, const char *, row->site.member_count);
        const char **names = (const char **)row->stuck_in.items;
        names[row->stuck_in.count++] = frames_function(facts->frames, thread->site.function)->name;
    }
    for (struct wait_row *row = rows->items; row < rows->items + rows->count; row++)
        if (row->stuck_in.count > 1)
            qsort((void *)row->stuck_in.items, row->stuck_in.count, sizeof(const char *), compare_strings);
}

/* How evenly a histogram is filled: the share of its bins that have at least `min_bin_share` of the mean. */
static double spread_of(const struct weights *weights, const double *bins, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += bins[i];
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        if (bins[i] >= weights->min_bin_share * total / (double)count)
            filled++;
    return total > 0 ? (double)filled / (double)count : NAN;
}

/* Ages are whole minutes, so a short range has fewer bins. */
static size_t age_bin_count(const struct wait_row *row, size_t max) {
    return row->minutes < (double)max ? (size_t)row->minutes + 1 : max;
}

static size_t bin_of(double value, double end, size_t count) {
    return (size_t)fmin(fmax(value / end, 0) * (double)count, (double)count - 1);
}

static void add_spreads(const struct weights *weights, const struct wait_rows *rows,
                        const struct thread_snapshot *snapshot) {
    size_t bins = (size_t)ceil(fmin(weights->spread_bins, (double)snapshot->count + 1));
    AUTO_FREE double *ages = xcalloc(rows->count * bins, sizeof *ages);
    AUTO_FREE double *ids = xcalloc(rows->count * bins, sizeof *ids);
    double max_id = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        max_id = fmax(max_id, (double)snapshot->threads[i].id);
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        const struct wait_row *row = wait_row_of(rows, thread);
        if (!row)
            continue;
        size_t start = (size_t)(row - rows->items) * bins;
        if (row->minutes > 0)
            ages[start + bin_of(thread->waited, row->waited + 60, age_bin_count(row, bins))] += thread->count;
        if (thread->id)
            ids[start + bin_of((double)thread->id, max_id + 1, bins)] += thread->count;
    }
    for (size_t i = 0; i < rows->count; i++) {
        struct wait_row *row = &rows->items[i];
        if (row->minutes > 0)
            row->age_spread = spread_of(weights, &ages[i * bins], age_bin_count(row, bins));
        row->id_spread = spread_of(weights, &ids[i * bins], bins);
    }
}

/* The application function behind a goroutine: its creator or, if that is a library's, where its parent is now. */
static const char *starter_of(struct facts *facts, const struct thread_snapshot *snapshot,
                              const struct snapshot_thread *thread, const char *creator) {
    if (function_table_name_is_app(facts->frames->functions, creator))
        return creator;
    const struct snapshot_thread *parent = thread_snapshot_find(snapshot, thread->parent);
    if (!parent || frames_app_stack(facts->frames, parent->sample.stack)->count == 0)
        return NULL;
    return facts_function_name(facts, frames_site(facts->frames, parent->sample.stack));
}

static bool descends_from_request(struct facts *facts, const struct thread_snapshot *snapshot,
                                  const struct snapshot_thread *thread) {
    for (size_t steps = 0; thread && (double)steps <= facts->weights->max_chain; steps++) {
        if (callgraph_is_request(facts->callgraph, frames_app_stack(facts->frames, thread->sample.stack)))
            return true;
        thread = thread_snapshot_find(snapshot, thread->parent);
    }
    return false;
}

/* Finds the commonest creator in each group. */
static void add_creators(struct facts *facts, const struct wait_rows *rows, const struct thread_snapshot *snapshot) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(double) counts = {0};
    AUTO_FREE double *max_counts = xcalloc(rows->count, sizeof *max_counts);
    AUTO_FREE const struct snapshot_thread **examples = xcalloc(rows->count, sizeof *examples);
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        struct wait_row *row = wait_row_of(rows, thread);
        const char *creator = pool_label_text(facts->pool, thread->sample.labels, LABEL_CREATOR);
        if (!row || !creator)
            continue;
        size_t index = (size_t)(row - rows->items);
        uintptr_t key[] = {index, (uintptr_t)creator};
        double *count = vec_at(&counts, interner_add(keys, KEY_OF(key)));
        *count += thread->count;
        if (*count > max_counts[index] || (*count == max_counts[index] && strcmp(creator, row->creator) < 0)) {
            max_counts[index] = *count;
            examples[index] = thread;
            row->creator = creator;
        }
    }
    for (size_t i = 0; i < rows->count; i++) {
        if (!examples[i])
            continue;
        rows->items[i].starter = starter_of(facts, snapshot, examples[i], rows->items[i].creator);
        rows->items[i].for_request = descends_from_request(facts, snapshot, examples[i]);
    }
}

void wait_ages_add(struct facts *facts, const struct wait_rows *rows, const struct thread_snapshot *snapshot) {
    add_waits(rows, snapshot);
    add_stuck_functions(facts, rows, snapshot);
    if (!snapshot->profile->dump)
        return;
    add_spreads(facts->weights, rows, snapshot);
    add_creators(facts, rows, snapshot);
}
