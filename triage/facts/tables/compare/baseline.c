/* The baseline's summary, and the versions and settings of both runs. */
#include "facts/metrics.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/tables.h"

struct baseline_row {
    bool given;
    const char *name, *version;
    double cores, heap_size, goroutine_count;
};

static const char *version_of(struct facts *facts) {
    return *facts->target->version ? facts->target->version : NULL;
}

static struct rows make_baseline(struct facts *facts) {
    struct facts *baseline = facts->baseline;
    if (!baseline)
        return (struct rows){.missing = changes_missing_reason(facts, NULL)};
    struct baseline_row *row = arena_one(facts->arena, struct baseline_row);
    *row = (struct baseline_row){
        .given = true,
        .name = baseline->target->name,
        .version = version_of(baseline),
        .cores = facts_number(baseline, &cpu_table, "cores"),
        .heap_size = facts_number(baseline, &heap_table, "last"),
        .goroutine_count = facts_number(baseline, &goroutines_table, "last"),
    };
    return (struct rows){row, 1, NULL};
}

static const struct schema_column baseline_columns[] = {
    COLUMN(baseline_row, given, TYPE_BOOLEAN, "whether there is a baseline"),
    COLUMN(baseline_row, name, TYPE_TEXT, "the name of the baseline's target"),
    COLUMN(baseline_row, version, TYPE_VERSION, "the product's version in the baseline"),
    COLUMN(baseline_row, cores, TYPE_NUMBER, "how many cores the process used in the baseline"),
    COLUMN(baseline_row, heap_size, TYPE_BYTES, "the heap in the baseline's last snapshot"),
    COLUMN(baseline_row, goroutine_count, TYPE_NUMBER, "the goroutines in the baseline's last snapshot"),
    {0},
};

const struct fact_table baseline_table = {
    .schema = {"baseline", "the run that --baseline names", sizeof(struct baseline_row), baseline_columns},
    .make = make_baseline,
};

struct version_row {
    const char *name, *before, *after;
};

static const char *service_of(struct facts *facts) {
    return *facts->target->service ? facts->target->service : NULL;
}

static const char *go_version_of(struct facts *facts) {
    AUTO_FREE series_list found = metrics_match(facts, "go_info", NULL);
    if (found.count == 0)
        return NULL;
    return pool_label_text(facts->pool, found.items[0]->labels, "version");
}

static const char *setting_of(struct facts *facts, const char *metric) {
    struct numbers values = metrics_read_name(facts, metric).values;
    if (values.count == 0)
        return NULL;
    return arena_printf(facts->arena, "%g", *vec_last(&values));
}

static struct rows make_versions(struct facts *facts) {
    static const struct {
        const char *name;
        const char *(*read)(struct facts *facts);
        const char *metric;
    } parts[] = {
        {"service", service_of, NULL}, {"version", version_of, NULL},      {"Go version", go_version_of, NULL},
        {"cores", NULL, "cores"},      {"GOMAXPROCS", NULL, "gomaxprocs"}, {"CPU quota", NULL, "cpu_quota"},
    };
    if (!facts->baseline)
        return (struct rows){.missing = changes_missing_reason(facts, NULL)};
    AUTO_VEC(struct version_row) rows = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *texts[RUN_COUNT];
        for (enum compared_run run = 0; run < RUN_COUNT; run++) {
            struct facts *of_run = changes_facts_of(facts, run);
            if (parts[i].read)
                texts[run] = parts[i].read(of_run);
            else
                texts[run] = setting_of(of_run, parts[i].metric);
        }
        if (texts[RUN_BEFORE] && texts[RUN_AFTER])
            vec_push(&rows, (struct version_row){parts[i].name, texts[RUN_BEFORE], texts[RUN_AFTER]});
    }
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column version_columns[] = {
    COLUMN(version_row, name, TYPE_TEXT, "service, version, Go version, cores, GOMAXPROCS or CPU quota"),
    COLUMN(version_row, before, TYPE_TEXT, "what it is in the baseline"),
    COLUMN(version_row, after, TYPE_TEXT, "what it is now"),
    {0},
};

const struct fact_table changes_versions_table = {
    .schema = {"changes.versions", "the versions and settings that both runs state", sizeof(struct version_row),
               version_columns},
    .make = make_versions,
};
