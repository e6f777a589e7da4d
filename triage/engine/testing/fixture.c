#include "engine/testing/fixture.h"

#include <math.h>

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "base/units.h"

enum { DEFAULT_SNAPSHOTS = 5, MAX_PEERS = 9 };
#define DEFAULT_INTERVAL (30 * SECOND)
#define FIXTURE_START (1772359200 * SECOND) /* 2026-03-01 10:00 UTC */

static bool parse_whole_amount(struct bytes text, double *number, enum value_kind *type) {
    text = bytes_trim(text);
    bool negative = bytes_consume(&text, "-");
    if (!bytes_to_double(text, number) && !(value_consume(&text, number, type) && text.length == 0))
        return false;
    *number = negative ? -*number : *number;
    return isfinite(*number);
}

bool fixture_parse_amount(const struct rule_fixture *sketch, const char *text, size_t snapshot, double *number,
                          enum value_kind *type) {
    struct bytes whole = bytes_of(text);
    ptrdiff_t dots = bytes_find(whole, "..");
    *type = TYPE_NUMBER;
    if (dots < 0)
        return parse_whole_amount(whole, number, type);
    double last = 0;
    if (!parse_whole_amount(bytes_prefix(whole, (size_t)dots), number, type) ||
        !parse_whole_amount(bytes_skip(whole, (size_t)dots + 2), &last, type))
        return false;
    *number += (last - *number) * (double)snapshot / (double)MAX(sketch->snapshots - 1, 1);
    return isfinite(*number);
}

struct error *fixture_snapshot_item(const struct rule_fixture *sketch, const struct yaml_node *list, size_t snapshot,
                                    const struct yaml_node **item) {
    if (list->type != YAML_LIST || list->count != sketch->snapshots)
        return yaml_error(list, "expected a list with a value for each of the %zu snapshots; `snapshots` sets how many",
                          sketch->snapshots);
    *item = list->items[snapshot];
    return NULL;
}

struct error *fixture_read_amount(const struct rule_fixture *sketch, const struct yaml_node *node, size_t snapshot,
                                  enum value_kind wanted, double *number) {
    struct error *err = node->type == YAML_LIST ? fixture_snapshot_item(sketch, node, snapshot, &node) : NULL;
    enum value_kind type = TYPE_NUMBER;
    *number = NAN;
    if (err || strcmp(node->text, "_") == 0)
        return err;
    if (fixture_parse_amount(sketch, node->text, snapshot, number, &type) &&
        (*number == 0 || value_units_agree(type, wanted)))
        return NULL;
    const char *example = wanted == TYPE_BYTES ? "64MiB" : wanted == TYPE_SECONDS ? "90s" : "25";
    return yaml_error(node, "expected an amount such as %s, a range such as 0..%s, or a list of amounts", example,
                      example);
}

struct error *fixture_read_count(const struct yaml_node *node, size_t most, size_t *count) {
    int64_t number = 0;
    if (node && !(bytes_to_int(bytes_of(node->text), &number) && number > 0 && (uint64_t)number <= most))
        return yaml_error(node, "expected a number from 1 to %zu", most);
    *count = node ? (size_t)number : *count;
    return NULL;
}

static struct error *describe_target(const struct yaml_node *test, struct arena *arena, struct bundle_target *target) {
    const struct yaml_node *service = yaml_get(test, "service");
    const struct yaml_node *version = yaml_get(test, "version");
    const struct yaml_node *local = yaml_get(test, "local");
    target->service = service ? arena_copy(arena, bytes_of(service->text)) : "";
    target->version = version ? arena_copy(arena, bytes_of(version->text)) : "";
    target->local = true;
    struct error *err = service ? yaml_expect(service, YAML_SCALAR) : NULL;
    if (err || (version && (err = yaml_expect(version, YAML_SCALAR))))
        return err;
    return local ? yaml_boolean(local, &target->local) : NULL;
}

static size_t count_values(const struct yaml_node *node) {
    size_t count = 1 + strlen(node->text) / YAML_BYTES_PER_VALUE;
    for (size_t i = 0; i < node->count; i++)
        count += count_values(node->items[i]) + (node->keys ? count_values(node->keys[i]) - 1 : 0);
    return count;
}

static struct error *read_schedule(const struct yaml_node *test, struct rule_fixture *sketch) {
    const struct yaml_node *interval = yaml_get(test, "interval");
    if (interval && !(units_parse_duration(bytes_of(interval->text), &sketch->interval) && sketch->interval >= SECOND &&
                      sketch->interval <= 24 * HOUR))
        return yaml_error(interval, "expected a duration from 1s to 24h");
    struct error *err = fixture_read_count(yaml_get(test, "snapshots"), MAX_CASE_SNAPSHOTS, &sketch->snapshots);
    if (err || count_values(test) * sketch->snapshots <= MAX_CASE_VALUES)
        return err;
    return yaml_error(test, "over all its snapshots, this case is past the limit of %d values", MAX_CASE_VALUES);
}

static struct error *fill(const struct yaml_node *test, const char *name, struct bundle *bundle) {
    struct bundle_target *target = bundle_add_target(bundle, name);
    struct rule_fixture sketch = {bundle->pool, &target->evidence, FIXTURE_START, DEFAULT_INTERVAL, DEFAULT_SNAPSHOTS};
    struct error *err = describe_target(test, pool_arena(bundle->pool), target);
    if (err || (err = read_schedule(test, &sketch)) || (err = fixture_add_profiles(&sketch, test)) ||
        (err = fixture_add_metrics(&sketch, yaml_get(test, "metrics"))) ||
        (err = fixture_add_logs(&sketch, yaml_get(test, "logs"))) ||
        (err = fixture_add_events(&sketch, yaml_get(test, "events"), target)) ||
        (err = fixture_add_records(&sketch, yaml_get(test, "records"))))
        return err;
    evidence_finish(&target->evidence);
    bundle->start = target->start = sketch.start;
    bundle->duration = fixture_time(&sketch, sketch.snapshots - 1) - sketch.start;
    return NULL;
}

static struct error *add_peers(const struct yaml_node *peers, const char *const *keys, struct bundle *bundle) {
    if (yaml_count(peers) > MAX_PEERS)
        return yaml_error(peers, "a case has %d peers at most", MAX_PEERS);
    struct error *err = NULL;
    for (size_t i = 0; i < yaml_count(peers) && !err; i++) {
        AUTO_FREE char *name = xasprintf("peer-%zu", i + 1);
        if (!(err = yaml_check_keys(yaml_item(peers, i), keys)))
            err = fill(yaml_item(peers, i), name, bundle);
    }
    return err;
}

/* A path is taken from the folder of the file that has it. */
static struct error *load(const struct yaml_node *test, const struct yaml_node *named, struct bundle **bundle) {
    struct error *err = yaml_check_keys(test, (const char *const[]){"name", "bundle", "baseline", "expect", NULL});
    if (err || (err = yaml_expect(named, YAML_SCALAR)))
        return err;
    int folder = named->text[0] == '/' ? 0 : (int)bytes_find_last(bytes_of(named->file), '/') + 1;
    AUTO_FREE char *path =
        xasprintf("%s%.*s%s", folder || named->text[0] != '-' ? "" : "./", folder, named->file, named->text);
    AUTO(error) failure = bundle_load((const char *const[]){path}, 1, bundle);
    return failure ? yaml_error(named, "%s", error_message(failure)) : NULL;
}

struct error *fixture_build_bundle(const struct yaml_node *test, struct bundle **bundle) {
    static const char *const keys[] = {"name",     "expect",    "bundle", "service", "version",     "local",
                                       "interval", "snapshots", "cpu",    "samples", "goroutines",  "dump",
                                       "leaked",   "heap",      "mutex",  "block",   "metrics",     "logs",
                                       "records",  "threads",   "offcpu", "io",      "allocations", "exceptions",
                                       "trace",    "baseline",  "peers",  "events",  "heap_delta",  NULL};
    if (yaml_get(test, "bundle"))
        return load(test, yaml_get(test, "bundle"), bundle);
    AUTO(bundle) made = xmalloc(sizeof *made);
    *made = (struct bundle){.pool = pool_new(), .path = "test", .layout = "files"};
    struct error *err = yaml_check_keys(test, keys);
    if (!err && !(err = add_peers(yaml_get(test, "peers"), keys, made)) && !(err = fill(test, "test", made)))
        *bundle = TAKE(made);
    return err;
}
