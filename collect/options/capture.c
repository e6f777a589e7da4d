#include "options/capture.h"

#include "base/text.h"

static const char *const names[CAPTURE_COUNT + 1] = {
    [CAPTURE_CPU] = "cpu",
    [CAPTURE_HEAP] = "heap",
    [CAPTURE_GOROUTINE] = "goroutine",
    [CAPTURE_GOROUTINE_LEAK] = "goroutineleak",
    [CAPTURE_MUTEX] = "mutex",
    [CAPTURE_BLOCK] = "block",
    [CAPTURE_DUMP] = "dump",
    [CAPTURE_TRACE] = "trace",
    [CAPTURE_THREAD] = "thread",
    [CAPTURE_OFFCPU] = "offcpu",
    [CAPTURE_IO] = "io",
    [CAPTURE_EXCEPTION] = "exception",
    [CAPTURE_METRICS] = "metrics",
    [CAPTURE_LOGS] = "logs",
    [CAPTURE_HOST] = "host",
    [CAPTURE_AGENT] = "agent",
    [CAPTURE_MEMBERS] = "members",
};

static const struct {
    const char *name;
    capture_set captures;
} groups[] = {
    {"all", CAPTURE_ALL},
    {"pprof", CAPTURE_PROFILES},
    {"cluster", CAPTURE_BIT(CAPTURE_MEMBERS)}, /* as older versions of consul debug call it */
};

const char *capture_name(enum capture capture) {
    return names[capture];
}

struct error *capture_parse(const char *name, enum capture *capture) {
    struct text_suggestion guess = {.typed = name};
    for (*capture = 0; *capture < CAPTURE_COUNT; (*capture)++) {
        if (strcmp(name, names[*capture]) == 0)
            return NULL;
        text_suggestion_consider(&guess, names[*capture]);
    }
    if (guess.best)
        return error_new("no capture is called \"%s\"; did you mean \"%s\"?", name, guess.best);
    AUTO_BUFFER all = {0};
    capture_list(&all, CAPTURE_ALL);
    return error_new("no capture is called \"%s\"; there are %s", name, buffer_text(&all));
}

static struct error *add_named(capture_set *set, const char *name) {
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (strcmp(name, groups[i].name) == 0) {
            *set |= groups[i].captures;
            return NULL;
        }
    }
    enum capture capture;
    struct error *err = capture_parse(name, &capture);
    if (!err)
        *set |= CAPTURE_BIT(capture);
    return err;
}

struct error *capture_choose(struct capture_choice *choice, const char *list) {
    struct bytes rest = bytes_of(list);
    while (rest.length) {
        struct bytes word = bytes_trim(bytes_cut(&rest, ','));
        bool is_excluded = bytes_consume(&word, "-");
        AUTO_FREE char *name = bytes_dup(word);
        struct error *err = add_named(is_excluded ? &choice->excluded : &choice->included, name);
        if (err)
            return err;
    }
    return NULL;
}

capture_set capture_chosen(struct capture_choice choice) {
    capture_set chosen = choice.included ? choice.included : CAPTURE_ALL;
    chosen &= ~choice.excluded;
    /* Only the goroutine profile can say whether a dump is safe. */
    if (chosen & CAPTURE_BIT(CAPTURE_DUMP))
        chosen |= CAPTURE_BIT(CAPTURE_GOROUTINE);
    if (choice.excluded & CAPTURE_BIT(CAPTURE_GOROUTINE))
        chosen &= ~(CAPTURE_BIT(CAPTURE_GOROUTINE) | CAPTURE_BIT(CAPTURE_DUMP));
    return chosen;
}

void capture_list(struct buffer *out, capture_set captures) {
    for (enum capture capture = 0; capture < CAPTURE_COUNT; capture++) {
        if (!(captures & CAPTURE_BIT(capture)))
            continue;
        captures &= ~CAPTURE_BIT(capture);
        buffer_add_text(out, names[capture]);
        int remaining = __builtin_popcount(captures);
        if (remaining == 1)
            buffer_add_text(out, " and ");
        else if (remaining > 1)
            buffer_add_text(out, ", ");
    }
}
