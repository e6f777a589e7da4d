#include "formats/text/sources.h"

#include "base/limits.h"
#include "formats/crash/exception.h"
#include "formats/crash/go_race.h"
#include "formats/crash/kernel.h"
#include "formats/goroutine/goroutine_dump.h"
#include "formats/java/java_dump.h"
#include "formats/text/keywords.h"

/* clang-format off */
static const struct line_parser *const parsers[] = {
    &go_race_parser, /* before the goroutine dump, whose frames look the same */
    &goroutine_dump_parser,
    &java_dump_parser, /* before exceptions, whose frames look the same */
    &exception_parser,
    &kernel_parser,
};
/* clang-format on */
_Static_assert(COUNT_OF(parsers) <= 8, "each has a bit in struct keywords");

struct source {
    char *name;
    struct sink sink;
    void *states[COUNT_OF(parsers)];
};

struct sources {
    struct sink *sink;
    VEC(struct source *) open; /* the most recently used first */
    struct error *err;
    struct keywords keywords; /* a set for each parser */
};

struct sources *sources_new(struct sink *sink) {
    struct sources *sources = xcalloc(1, sizeof *sources);
    sources->sink = sink;
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i]->keywords)
            keywords_add(&sources->keywords, parsers[i]->keywords, i);
    return sources;
}

static struct source *open_source(const struct sources *sources, struct bytes name) {
    struct source *source = xmalloc(sizeof *source);
    *source = (struct source){.name = bytes_dup(name), .sink = *sources->sink};
    source->sink.process = (struct sink_process){.source = source->name};
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        source->states[i] = parsers[i]->open(&source->sink);
    return source;
}

static void close_source(struct sources *sources, struct source *source) {
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        AUTO(error) err = parsers[i]->close(source->states[i]);
        if (!sources->err)
            sources->err = TAKE(err);
    }
    free(source->name);
    free(source);
}

static struct source *find_source(struct sources *sources, struct bytes name) {
    size_t at = 0;
    while (at < sources->open.count && !bytes_is(name, sources->open.items[at]->name))
        at++;
    if (at == LIMIT_TEXT_SOURCES)
        close_source(sources, sources->open.items[at = --sources->open.count]);
    if (at == sources->open.count)
        vec_push(&sources->open, open_source(sources, name));
    struct source *source = sources->open.items[at];
    for (; at > 0; at--)
        sources->open.items[at] = sources->open.items[at - 1];
    sources->open.items[0] = source;
    return source;
}

bool sources_offer(struct sources *sources, struct bytes name, const struct text_line *line) {
    struct source *source = find_source(sources, name);
    unsigned mentioned = keywords_find(&sources->keywords, line->text);
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        const struct line_parser *parser = parsers[i];
        bool is_spared = parser->keywords && !(mentioned >> i & 1) && parser->is_idle(source->states[i]);
        if (!is_spared && parser->offer(source->states[i], line))
            return true;
    }
    return false;
}

void sources_read_plain_dump(struct sources *sources, struct stream *in, int64_t time) {
    struct source *source = find_source(sources, bytes_of(""));
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i] == &goroutine_dump_parser)
            goroutine_dump_read_plain(source->states[i], in, time);
}

struct error *sources_close(struct sources *sources) {
    while (sources->open.count)
        close_source(sources, sources->open.items[--sources->open.count]);
    struct error *err = sources->err;
    vec_free(&sources->open);
    free(sources);
    return err;
}
