/* A test case's `trace`, as the profiles that a one-second Go execution trace would have given. */
#include <math.h>

#include "base/timestamp.h"
#include "engine/testing/fixture_evidence.h"
#include "formats/go_trace/trace_totals.h"

static const char *const label_keys[] = {LABEL_REASON, LABEL_WAITER, LABEL_WAIT, LABEL_STARTS};

static labels_id labels_of(struct pool *pool, const struct yaml_node *entry) {
    struct label labels[COUNT_OF(label_keys)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(label_keys); i++)
        if (yaml_text(entry, label_keys[i]))
            labels[count++] = (struct label){.key = pool_add_string(pool, bytes_of(label_keys[i])),
                                             .text = pool_add_string(pool, bytes_of(yaml_text(entry, label_keys[i])))};
    return count ? pool_add_labels(pool, labels, count) : 0;
}

/* Does nothing if `node` is NULL. */
static struct error *read_value(const struct rule_fixture *fixture, const struct yaml_node *node, bool is_time,
                                int64_t *value) {
    if (!node)
        return NULL;
    double number = 0;
    struct error *err = fixture_read_amount(fixture, node, 0, is_time ? TYPE_SECONDS : TYPE_NUMBER, &number);
    if (err)
        return err;
    if (is_time)
        number *= SECOND;
    if (!(number >= 0 && number < 0x1p62))
        return yaml_error(node, "this is negative, or too large for a profile");
    *value = llround(number);
    return NULL;
}

/* An entry's keys are the profile's own sample types and labels. */
static struct error *add_sample(const struct rule_fixture *fixture, const struct yaml_node *entry,
                                struct profile *profile) {
    const char *keys[1 + COUNT_OF(label_keys) + ACTIVITY_COUNT + 1] = {"stack"};
    memcpy(keys + 1, label_keys, sizeof label_keys);
    for (size_t i = 0; i < profile->types.count; i++)
        keys[1 + COUNT_OF(label_keys) + i] = profile_type_name(profile, i);
    stack_id stack = 0;
    int64_t values[ACTIVITY_COUNT] = {0};
    struct error *err = yaml_check_keys(entry, keys);
    if (!err)
        err = fixture_read_stack(fixture->pool, entry, &stack);
    for (size_t i = 0; !err && i < profile->types.count; i++)
        err = read_value(fixture, yaml_get(entry, profile_type_name(profile, i)),
                         strcmp(profile_type_unit(profile, i), "nanoseconds") == 0, &values[i]);
    if (!err)
        profile_add_sample(profile, stack, labels_of(fixture->pool, entry), values);
    return err;
}

struct error *fixture_add_trace(const struct rule_fixture *fixture, const struct yaml_node *trace) {
    if (!trace)
        return NULL;
    const char *keys[PROFILE_KIND_COUNT] = {0};
    for (enum profile_kind kind = PROFILE_SYNC; kind <= PROFILE_ACTIVITY; kind++)
        keys[kind - PROFILE_SYNC] = profile_kind_name(kind);
    struct error *err = yaml_check_keys(trace, keys);
    for (enum profile_kind kind = PROFILE_SYNC; !err && kind <= PROFILE_ACTIVITY; kind++) {
        struct profile *profile = trace_totals_new_profile(fixture->pool, kind, fixture_time(fixture, 0), SECOND);
        profile->file = "trace";
        vec_push(&fixture->evidence->profiles, profile);
        const struct yaml_node *entries = yaml_get(trace, profile_kind_name(kind));
        for (size_t i = 0; !err && i < yaml_count(entries); i++)
            err = add_sample(fixture, yaml_item(entries, i), profile);
    }
    return err;
}
