#include "formats/goroutine/go_race.h"

#include "formats/common/event_builder.h"
#include "formats/goroutine/goroutine_line.h"

struct go_race_state {
    struct sink *sink;
    struct event_builder builder;
    size_t access_count;     /* how many access headers have been read */
    bool in_creation_stacks; /* the stacks that follow say where the goroutines were started */
    struct buffer function;
};

static void *go_race_open(struct sink *sink) {
    struct go_race_state *race = xcalloc(1, sizeof *race);
    race->sink = sink;
    return race;
}

static void end_report(struct go_race_state *race) {
    stack_id stack = event_builder_take_stack(&race->builder, race->sink->pool);
    if (race->access_count > 1)
        race->builder.event.other_stack = stack;
    else
        race->builder.event.stack = stack;
    event_builder_commit(&race->builder, race->sink);
}

/* "Previous write at 0x00c00012a018 by goroutine 58:" */
static bool read_access_header(struct go_race_state *race, struct bytes text) {
    ptrdiff_t at = bytes_find(text, " at 0x");
    if (at < 0 || !bytes_ends_with(text, ":") || !bytes_contains(text, "goroutine") || race->access_count == 2)
        return false;
    if (race->access_count > 0)
        race->builder.event.stack = event_builder_take_stack(&race->builder, race->sink->pool);
    race->access_count++;
    event_builder_add_detail(&race->builder, bytes_prefix(text, (size_t)at));
    return true;
}

static bool read_frame(struct go_race_state *race, struct bytes text) {
    struct bytes part;
    if (goroutine_line_call(text, &part)) {
        buffer_set_length(&race->function, 0);
        buffer_add(&race->function, part);
        return true;
    }
    if (!goroutine_line_location(text, &part))
        return false;
    if (race->function.length && !race->in_creation_stacks)
        event_builder_add_frame(&race->builder, race->sink->pool, buffer_bytes(&race->function), part);
    buffer_set_length(&race->function, 0);
    return true;
}

static bool go_race_parse_line(void *state, const struct text_line *line) {
    struct go_race_state *race = state;
    if (bytes_ends_with(line->text, "WARNING: DATA RACE")) {
        end_report(race);
        event_builder_start(&race->builder, EVENT_DATA_RACE, "go", bytes_of("WARNING: DATA RACE"), line->time);
        race->access_count = 0;
        race->in_creation_stacks = false;
        return false;
    }
    if (!race->builder.is_open)
        return false;
    if (bytes_is(line->text, "==================") ||
        goroutine_line_header(line->text, &(struct goroutine_header){0})) {
        end_report(race);
        return false;
    }
    if (bytes_starts_with(line->text, "Goroutine ") && bytes_ends_with(line->text, " created at:")) {
        race->in_creation_stacks = true;
        return true;
    }
    if (read_access_header(race, line->text))
        return true;
    return read_frame(race, line->text);
}

static struct error *go_race_close(void *state) {
    struct go_race_state *race = state;
    end_report(race);
    event_builder_free(&race->builder);
    buffer_free(&race->function);
    free(race);
    return NULL;
}

static bool go_race_is_idle(const void *state) {
    const struct go_race_state *race = state;
    return !race->builder.is_open;
}

static const char *const keywords[] = {"A RACE", NULL};

const struct line_parser go_race_parser = {
    .open = go_race_open,
    .parse_line = go_race_parse_line,
    .close = go_race_close,
    .keywords = keywords,
    .is_idle = go_race_is_idle,
};
