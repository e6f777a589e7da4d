#include "formats/crash/go_race.h"

#include "formats/crash/event_draft.h"
#include "formats/goroutine/goroutine_line.h"

struct go_race {
    struct sink *sink;
    struct event_draft draft;
    size_t accesses;   /* whose headings have been read */
    bool in_creations; /* the stacks that follow say where the goroutines were started */
    struct buffer function;
};

static void *go_race_open(struct sink *sink) {
    struct go_race *race = xcalloc(1, sizeof *race);
    race->sink = sink;
    return race;
}

static void end_report(struct go_race *race) {
    stack_id stack = event_draft_take_stack(&race->draft, race->sink->pool);
    if (race->accesses > 1)
        race->draft.event.other_stack = stack;
    else
        race->draft.event.stack = stack;
    event_draft_commit(&race->draft, race->sink);
}

/* "Previous write at 0x00c00012a018 by goroutine 58:" */
static bool take_access(struct go_race *race, struct bytes text) {
    ptrdiff_t at = bytes_find(text, " at 0x");
    if (at < 0 || !bytes_ends_with(text, ":") || !bytes_contains(text, "goroutine") || race->accesses == 2)
        return false;
    if (race->accesses++)
        race->draft.event.stack = event_draft_take_stack(&race->draft, race->sink->pool);
    event_draft_add_detail(&race->draft, bytes_prefix(text, (size_t)at));
    return true;
}

static bool take_frame(struct go_race *race, struct bytes text) {
    struct bytes part;
    if (goroutine_line_call(text, &part)) {
        buffer_set_length(&race->function, 0);
        buffer_add(&race->function, part);
        return true;
    }
    if (!goroutine_line_place(text, &part))
        return false;
    if (race->function.length && !race->in_creations)
        event_draft_add_frame(&race->draft, race->sink->pool, buffer_bytes(&race->function), part);
    buffer_set_length(&race->function, 0);
    return true;
}

static bool go_race_offer(void *state, const struct text_line *line) {
    struct go_race *race = state;
    if (bytes_ends_with(line->text, "WARNING: DATA RACE")) {
        end_report(race);
        event_draft_start(&race->draft, EVENT_DATA_RACE, "go", bytes_of("WARNING: DATA RACE"), line->time);
        race->accesses = 0;
        race->in_creations = false;
        return false;
    }
    if (!race->draft.open)
        return false;
    if (bytes_is(line->text, "==================") ||
        goroutine_line_header(line->text, &(struct goroutine_header){0})) {
        end_report(race);
        return false;
    }
    if (bytes_starts_with(line->text, "Goroutine ") && bytes_ends_with(line->text, " created at:")) {
        race->in_creations = true;
        return true;
    }
    return take_access(race, line->text) || take_frame(race, line->text);
}

static struct error *go_race_close(void *state) {
    struct go_race *race = state;
    end_report(race);
    event_draft_free(&race->draft);
    buffer_free(&race->function);
    free(race);
    return NULL;
}

static bool go_race_is_idle(const void *state) {
    const struct go_race *race = state;
    return !race->draft.open;
}

static const char *const keywords[] = {"A RACE", NULL};

const struct line_parser go_race_parser = {
    .open = go_race_open,
    .offer = go_race_offer,
    .close = go_race_close,
    .keywords = keywords,
    .is_idle = go_race_is_idle,
};
