/* Finds who opens the handles that a library's goroutines keep, such as connections and transactions. Those goroutines'
 * stacks don't say. The heap profile shows whose calls allocated the live handles. Failing that, goroutine and CPU
 * profiles show who makes such calls. */
#include "base/interner.h"
#include "facts/tables/wait_row.h"

enum { OPENS_UNKNOWN, OPENS_NOT, OPENS };

struct opener_search {
    struct facts *facts;
    const char *handle;
    uint8_t *opens; /* by function */
};

static bool opens_handle(const struct opener_search *search, stack_id id) {
    struct frames *frames = search->facts->frames;
    struct stack stack = pool_stack(search->facts->pool, id);
    for (size_t depth = 0; depth < stack.depth; depth++) {
        function_id function = frames_id_at(frames, stack, depth);
        if (search->opens[function] == OPENS_UNKNOWN) {
            const char *opened = function_table_handle_opened(frames->functions, function);
            bool matches = opened && strcmp(opened, search->handle) == 0;
            search->opens[function] = matches ? OPENS : OPENS_NOT;
        }
        if (search->opens[function] == OPENS)
            return true;
    }
    return false;
}

/* The stacks that open the handle, from the latest profile of that kind that has any. The caller frees the list. */
static weighted_stacks opening_stacks(const struct opener_search *search, enum profile_kind kind,
                                      const char *sample_type) {
    AUTO_FREE profile_list profiles = evidence_profiles(search->facts->evidence, kind);
    weighted_stacks stacks = {0};
    for (size_t index = profiles.count; index-- > 0 && stacks.count == 0;) {
        const struct profile *profile = profiles.items[index];
        size_t type = profile->default_type;
        if (sample_type && !profile_find_type(profile, sample_type, &type))
            continue;
        for (size_t i = 0; i < profile->samples.count; i++) {
            struct weighted_stack stack = {profile->samples.items[i].stack, (double)profile_values(profile, i)[type]};
            if (stack.weight > 0 && frames_app_stack(search->facts->frames, stack.stack)->count &&
                opens_handle(search, stack.stack))
                vec_push(&stacks, stack);
        }
    }
    return stacks;
}

static struct culprit find_opener(struct facts *facts, const char *handle) {
    static const struct {
        enum profile_kind kind;
        const char *sample_type;
    } sources[] = {{PROFILE_HEAP, "inuse_space"}, {PROFILE_GOROUTINE, NULL}, {PROFILE_CPU, NULL}};
    AUTO_FREE uint8_t *opens = xcalloc(pool_function_count(facts->pool), sizeof *opens);
    struct opener_search search = {facts, handle, opens};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        AUTO_FREE weighted_stacks stacks = opening_stacks(&search, sources[i].kind, sources[i].sample_type);
        if (stacks.count)
            return sites_culprit(facts, &stacks, PURPOSE_WAIT, 0);
    }
    return (struct culprit){0};
}

void wait_handles_add(struct facts *facts, const struct wait_rows *rows) {
    AUTO(interner) handles = interner_new();
    AUTO_VEC(struct culprit) openers = {0};
    for (struct wait_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (row->site.culprit.has_app_frames)
            continue;
        row->handle = function_table_handle_kept(facts->frames->functions, row->site.function);
        if (!row->handle)
            continue;
        uint32_t id = interner_add(handles, bytes_of(row->handle));
        if (id == openers.count)
            vec_push(&openers, find_opener(facts, row->handle));
        const struct culprit *opener = vec_at(&openers, id);
        row->opener = opener->function;
        if (opener->function)
            row->opener_share = opener->coverage;
    }
}
