#include "formats/text/line_dispatch.h"

#include "base/fixed_limits.h"
#include "formats/crash/exception.h"
#include "formats/crash/kernel_log.h"
#include "formats/goroutine/go_race.h"
#include "formats/goroutine/goroutine_dump.h"
#include "formats/java/java_dump.h"
#include "formats/text/keyword_filter.h"

/* clang-format off */
static const struct line_parser *const parsers[] = {
    &go_race_parser, /* before the goroutine dump, whose frames look the same */
    &goroutine_dump_parser,
    &java_dump_parser, /* before exceptions, whose frames look the same */
    &exception_parser,
    &kernel_log_parser,
};
/* clang-format on */
_Static_assert(COUNT_OF(parsers) <= 8, "each has a bit in struct keywords");

struct line_source {
    char *name;
    struct sink sink;
    void *states[COUNT_OF(parsers)];
};

struct line_dispatch {
    struct sink *sink;
    VEC(struct line_source *) sources; /* the most recently used first */
    struct error *err;
    struct keyword_filter keywords; /* a set for each parser */
};

struct line_dispatch *line_dispatch_new(struct sink *sink) {
    struct line_dispatch *dispatch = xcalloc(1, sizeof *dispatch);
    dispatch->sink = sink;
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i]->keywords)
            keyword_filter_add(&dispatch->keywords, parsers[i]->keywords, i);
    return dispatch;
}

static struct line_source *open_source(const struct line_dispatch *dispatch, struct bytes name) {
    struct line_source *source = xmalloc(sizeof *source);
    *source = (struct line_source){.name = bytes_dup(name), .sink = *dispatch->sink};
    source->sink.process = (struct sink_process){.source = source->name};
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        source->states[i] = parsers[i]->open(&source->sink);
    return source;
}

static void close_source(struct line_dispatch *dispatch, struct line_source *source) {
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        AUTO(error) err = parsers[i]->close(source->states[i]);
        if (!dispatch->err)
            dispatch->err = TAKE(err);
    }
    free(source->name);
    free(source);
}

/* Finds or opens a source, and moves it to the front. At the limit, the least recently used one is closed. */
static struct line_source *find_source(struct line_dispatch *dispatch, struct bytes name) {
    size_t i = 0;
    while (i < dispatch->sources.count && !bytes_is(name, dispatch->sources.items[i]->name))
        i++;
    if (i == MAX_TEXT_SOURCES) {
        i--;
        close_source(dispatch, dispatch->sources.items[i]);
        dispatch->sources.count = i;
    }
    if (i == dispatch->sources.count)
        vec_push(&dispatch->sources, open_source(dispatch, name));
    struct line_source *source = dispatch->sources.items[i];
    for (; i > 0; i--)
        dispatch->sources.items[i] = dispatch->sources.items[i - 1];
    dispatch->sources.items[0] = source;
    return source;
}

bool line_dispatch_parse_line(struct line_dispatch *dispatch, struct bytes name, const struct text_line *line) {
    struct line_source *source = find_source(dispatch, name);
    unsigned mentioned = keyword_filter_find(&dispatch->keywords, line->text);
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        const struct line_parser *parser = parsers[i];
        bool can_skip = parser->keywords && !(mentioned >> i & 1) && parser->is_idle(source->states[i]);
        if (!can_skip && parser->parse_line(source->states[i], line))
            return true;
    }
    return false;
}

void line_dispatch_read_plain_dump(struct line_dispatch *dispatch, struct stream *in, int64_t time) {
    struct line_source *source = find_source(dispatch, bytes_of(""));
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i] == &goroutine_dump_parser)
            goroutine_dump_read_plain(source->states[i], in, time);
}

struct error *line_dispatch_close(struct line_dispatch *dispatch) {
    for (size_t i = dispatch->sources.count; i-- > 0;)
        close_source(dispatch, dispatch->sources.items[i]);
    struct error *err = dispatch->err;
    vec_free(&dispatch->sources);
    free(dispatch);
    return err;
}
