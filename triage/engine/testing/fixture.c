#include "engine/testing/fixture.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "engine/testing/fixture_evidence.h"
#include "loader/bundle_load.h"

enum { DEFAULT_SNAPSHOTS = 5, MAX_PEERS = 9 };
#define DEFAULT_INTERVAL (30 * SECOND)
#define FIXTURE_START (1772359200 * SECOND) /* 2026-03-01 10:00 UTC */

/* A missing key gives "". */
static struct error *read_text(const struct yaml_node *test, const char *key, struct arena *arena, const char **text) {
    const struct yaml_node *node = yaml_get(test, key);
    *text = "";
    if (!node)
        return NULL;
    *text = arena_copy(arena, bytes_of(node->text));
    return yaml_expect(node, YAML_SCALAR);
}

static struct error *describe_target(const struct yaml_node *test, struct arena *arena, struct bundle_target *target) {
    const struct yaml_node *local = yaml_get(test, "local");
    target->local = true;
    struct error *err = read_text(test, "service", arena, &target->service);
    if (!err)
        err = read_text(test, "version", arena, &target->version);
    if (!err && local)
        err = yaml_boolean(local, &target->local);
    return err;
}

/* The size of a node with its aliases expanded. Long texts count as several values. */
static size_t count_values(const struct yaml_node *node) {
    size_t count = 1 + strlen(node->text) / YAML_BYTES_PER_VALUE;
    for (size_t i = 0; i < node->count; i++) {
        count += count_values(node->items[i]);
        if (node->keys)
            count += count_values(node->keys[i]) - 1;
    }
    return count;
}

static struct error *read_schedule(const struct yaml_node *test, struct rule_fixture *fixture) {
    const struct yaml_node *interval = yaml_get(test, "interval");
    if (interval) {
        bool parsed = units_parse_duration(bytes_of(interval->text), &fixture->interval);
        if (!parsed || fixture->interval < SECOND || fixture->interval > 24 * HOUR)
            return yaml_error(interval, "expected a duration from 1s to 24h");
    }
    struct error *err = fixture_read_count(yaml_get(test, "snapshots"), MAX_CASE_SNAPSHOTS, &fixture->snapshots);
    if (err)
        return err;
    if (count_values(test) * fixture->snapshots > MAX_CASE_VALUES)
        return yaml_error(test, "over all its snapshots, this case is past the limit of %d values", MAX_CASE_VALUES);
    return NULL;
}

static struct error *add_target(const struct yaml_node *test, const char *name, struct bundle *bundle) {
    struct bundle_target *target = bundle_add_target(bundle, name);
    struct rule_fixture fixture = {bundle->pool, &target->evidence, FIXTURE_START, DEFAULT_INTERVAL, DEFAULT_SNAPSHOTS};
    struct error *err = describe_target(test, pool_arena(bundle->pool), target);
    if (!err)
        err = read_schedule(test, &fixture);
    if (!err)
        err = fixture_add_profiles(&fixture, test);
    if (!err)
        err = fixture_add_trace(&fixture, yaml_get(test, "trace"));
    if (!err)
        err = fixture_add_metrics(&fixture, yaml_get(test, "metrics"));
    if (!err)
        err = fixture_add_logs(&fixture, yaml_get(test, "logs"));
    if (!err)
        err = fixture_add_events(&fixture, yaml_get(test, "events"), target);
    if (!err)
        err = fixture_add_records(&fixture, yaml_get(test, "records"));
    if (err)
        return err;
    evidence_finish(&target->evidence);
    target->start = fixture.start;
    bundle->start = fixture.start;
    bundle->duration = fixture_time(&fixture, fixture.snapshots - 1) - fixture.start;
    return NULL;
}

static struct error *add_peers(const struct yaml_node *peers, const char *const *keys, struct bundle *bundle) {
    if (yaml_count(peers) > MAX_PEERS)
        return yaml_error(peers, "a case has %d peers at most", MAX_PEERS);
    struct error *err = NULL;
    for (size_t i = 0; i < yaml_count(peers) && !err; i++) {
        AUTO_FREE char *name = xasprintf("peer-%zu", i + 1);
        err = yaml_check_keys(yaml_item(peers, i), keys);
        if (!err)
            err = add_target(yaml_item(peers, i), name, bundle);
    }
    return err;
}

/* A relative path starts at the folder of the file that has it. The caller frees the result. */
static char *resolve_path(const struct yaml_node *path) {
    if (path->text[0] == '/')
        return xstrdup(path->text);
    int folder_length = (int)bytes_find_last(bytes_of(path->file), '/') + 1;
    if (folder_length == 0 && path->text[0] == '-')
        return xasprintf("./%s", path->text); /* "-" would mean standard input */
    return xasprintf("%.*s%s", folder_length, path->file, path->text);
}

static struct error *load(const struct yaml_node *test, const struct yaml_node *named, struct bundle **bundle) {
    struct error *err = yaml_check_keys(test, (const char *const[]){"name", "bundle", "baseline", "expect", NULL});
    if (!err)
        err = yaml_expect(named, YAML_SCALAR);
    if (err)
        return err;
    AUTO_FREE char *path = resolve_path(named);
    AUTO(error) failure = bundle_load((const char *const[]){path}, 1, bundle);
    if (failure)
        return yaml_error(named, "%s", error_message(failure));
    return NULL;
}

struct error *fixture_build_bundle(const struct yaml_node *test, struct bundle **bundle) {
    static const char *const keys[] = {"name",     "expect",    "bundle", "service", "version",     "local",
                                       "interval", "snapshots", "cpu",    "samples", "goroutines",  "dump",
                                       "leaked",   "heap",      "mutex",  "block",   "metrics",     "logs",
                                       "records",  "threads",   "offcpu", "io",      "allocations", "exceptions",
                                       "trace",    "baseline",  "peers",  "events",  "heap_delta",  NULL};
    if (yaml_get(test, "bundle"))
        return load(test, yaml_get(test, "bundle"), bundle);
    AUTO(bundle) built = xmalloc(sizeof *built);
    *built = (struct bundle){.pool = pool_new(), .path = "test", .layout = "files"};
    struct error *err = yaml_check_keys(test, keys);
    if (!err)
        err = add_peers(yaml_get(test, "peers"), keys, built);
    if (!err)
        err = add_target(test, "test", built);
    if (!err)
        *bundle = TAKE(built);
    return err;
}
