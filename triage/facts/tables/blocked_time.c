/* The time that threads spend blocked or in disk I/O, grouped by the innermost application function. */
#include "facts/tables/tables.h"
#include "facts/tables/timed_sites.h"

static struct rows make_blocked(struct facts *facts) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, PROFILE_OFFCPU, PROFILE_WINDOW, "off_cpu");
    if (profiles.count == 0)
        return facts_absent(facts, "offcpu", "blocked time");
    return sites_rows(timed_sites_find(facts, (struct timed_query){.profiles = &profiles,
                                                                   .amount_type = "off_cpu",
                                                                   .time_type = "off_cpu",
                                                                   .label = LABEL_FILE,
                                                                   .key_of = timed_sites_by_wait,
                                                                   .purpose = PURPOSE_WAIT,
                                                                   .schema = &blocked_sites_table.schema}));
}

static struct rows make_wall(struct facts *facts) {
    static const struct {
        enum profile_kind kind;
        enum profile_span span;
    } sources[] = {
        {PROFILE_WALL, PROFILE_WINDOW}, {PROFILE_BLOCK, PROFILE_WINDOW}, {PROFILE_BLOCK, PROFILE_CUMULATIVE}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        AUTO_FREE profile_list profiles = stack_history_profiles(facts, sources[i].kind, sources[i].span, NULL);
        if (profiles.count)
            return sites_rows(timed_sites_find(facts, (struct timed_query){.profiles = &profiles,
                                                                           .key_of = timed_sites_by_wait,
                                                                           .purpose = PURPOSE_WAIT,
                                                                           .schema = &wall_sites_table.schema}));
    }
    return facts_absent(facts, "block", "wall or block profile");
}

static struct rows make_io(struct facts *facts) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, PROFILE_IO, PROFILE_WINDOW, "io_bytes");
    if (profiles.count == 0)
        return facts_absent(facts, "io", "disk I/O profile");
    return sites_rows(timed_sites_find(facts, (struct timed_query){.profiles = &profiles,
                                                                   .amount_type = "io_bytes",
                                                                   .time_type = "io_time",
                                                                   .count_type = "calls",
                                                                   .label = LABEL_FILE,
                                                                   .key_of = timed_sites_by_function,
                                                                   .purpose = PURPOSE_WAIT,
                                                                   .schema = &io_sites_table.schema}));
}

#define BLOCKED_COLUMNS \
    SITE_COLUMN("function", name, TYPE_FUNCTION, "the application's innermost function"), TIMED_COLUMNS, \
        COLUMN(timed_site, time, TYPE_SECONDS, "the time that threads spend there"), \
        TIMED_COLUMN("waiting", average, TYPE_NUMBER, "how many threads are there on average"), \
        SITE_COLUMN("path", label, TYPE_TEXT, "the file that it uses most")

static const struct schema_column blocked_columns[] = {
    BLOCKED_COLUMNS,
    SITE_COLUMN("wait", detail, TYPE_TEXT, "what they wait for, as `frames.waits` names it"),
    {0},
};

static const struct schema_column wall_columns[] = {
    SITE_FUNCTION_COLUMN,
    TIMED_COLUMNS,
    SITE_COLUMN("wait", detail, TYPE_TEXT, "what they wait for, as `frames.waits` names it; or running"),
    {0},
};

static const struct schema_column io_columns[] = {
    BLOCKED_COLUMNS,
    SITE_COLUMN("bytes", amount, TYPE_BYTES, "what it reads and writes"),
    TIMED_COLUMN("byte_rate", rate, TYPE_BYTE_RATE, "the same each second"),
    TIMED_COLUMN("call_rate", count_rate, TYPE_RATE, "its reads, writes and syncs each second"),
    {0},
};

const struct fact_table blocked_sites_table =
    TIMED_TABLE("blocked.sites", "threads' blocked time, by function and wait", blocked_columns, make_blocked);
const struct fact_table io_sites_table =
    TIMED_TABLE("io.sites", "disk I/O by function, most bytes first", io_columns, make_io);
const struct fact_table wall_sites_table =
    TIMED_TABLE("wall.sites", "a wall or block profile's time, by function and wait", wall_columns, make_wall);
