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
    struct line_dispatch *sources = xcalloc(1, sizeof *sources);
    sources->sink = sink;
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i]->keywords)
            keyword_filter_add(&sources->keywords, parsers[i]->keywords, i);
    return sources;
}

static struct line_source *open_source(const struct line_dispatch *sources, struct bytes name) {
    struct line_source *source = xmalloc(sizeof *source);
    *source = (struct line_source){.name = bytes_dup(name), .sink = *sources->sink};
    source->sink.process = (struct sink_process){.source = source->name};
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        source->states[i] = parsers[i]->open(&source->sink);
    return source;
}

static void close_source(struct line_dispatch *sources, struct line_source *source) {
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        AUTO(error) err = parsers[i]->close(source->states[i]);
        if (!sources->err)
            sources->err = TAKE(err);
    }
    free(source->name);
    free(source);
}

static struct line_source *find_source(struct line_dispatch *sources, struct bytes name) {
    size_t at = 0;
    while (at < sources->sources.count && !bytes_is(name, sources->sources.items[at]->name))
        at++;
    if (at == MAX_TEXT_SOURCES)
        close_source(sources, sources->sources.items[at = --sources->sources.count]);
    if (at == sources->sources.count)
        vec_push(&sources->sources, open_source(sources, name));
    struct line_source *source = sources->sources.items[at];
    for (; at > 0; at--)
        sources->sources.items[at] = sources->sources.items[at - 1];
    sources->sources.items[0] = source;
    return source;
}

bool line_dispatch_parse_line(struct line_dispatch *sources, struct bytes name, const struct text_line *line) {
    struct line_source *source = find_source(sources, name);
    unsigned mentioned = keyword_filter_find(&sources->keywords, line->text);
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        const struct line_parser *parser = parsers[i];
        bool is_spared = parser->keywords && !(mentioned >> i & 1) && parser->is_idle(source->states[i]);
        if (!is_spared && parser->parse_line(source->states[i], line))
            return true;
    }
    return false;
}

void line_dispatch_read_plain_dump(struct line_dispatch *sources, struct stream *in, int64_t time) {
    struct line_source *source = find_source(sources, bytes_of(""));
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i] == &goroutine_dump_parser)
            goroutine_dump_read_plain(source->states[i], in, time);
}

struct error *line_dispatch_close(struct line_dispatch *sources) {
    while (sources->sources.count)
        close_source(sources, sources->sources.items[--sources->sources.count]);
    struct error *err = sources->err;
    vec_free(&sources->sources);
    free(sources);
    return err;
}
