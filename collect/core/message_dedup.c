#include "core/message_dedup.h"

#define GATHERING (500 * MILLISECOND)
enum { NAMES_SHOWN = 3 };

struct dedup_entry {
    const char *text; /* as the first of those who wait has it */
    enum message_level tone;
    const char *names[NAMES_SHOWN];
    size_t count;
    bool told;
};

struct message_dedup {
    struct run *run;
    struct interner *keys;
    struct regex *particular;
    VEC(struct dedup_entry) verses;
    struct timer timer;
};

static void tell(struct run *run, struct dedup_entry *verse) {
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < MIN(verse->count, NAMES_SHOWN); i++)
        buffer_printf(&names, "%s%s", i == 0 ? "" : i + 1 < verse->count ? ", " : " and ", verse->names[i]);
    if (verse->count > NAMES_SHOWN)
        buffer_printf(&names, " and %zu more", verse->count - NAMES_SHOWN);
    run_say(run, verse->tone, "%s: %s", buffer_text(&names), verse->text);
    verse->count = 0;
    verse->told = true;
}

static void on_gathered(void *context) {
    struct message_dedup *chorus = context;
    vec_each(verse, &chorus->verses)
        if (verse->count && !verse->told)
            tell(chorus->run, verse);
}

static void free_chorus(void *object) {
    struct message_dedup *chorus = object;
    interner_free(chorus->keys);
    regex_free(chorus->particular);
    vec_free(&chorus->verses);
}

static struct message_dedup *message_dedup_of(struct run *run) {
    if (run->chorus)
        return run->chorus;
    struct message_dedup *chorus = run->chorus = arena_one(run->arena, struct message_dedup);
    *chorus = (struct message_dedup){
        .run = run,
        .keys = interner_new(),
        .particular = regex_must_compile("(?:\\d++\\.\\d++\\.\\d++\\.\\d++|\\[[\\da-f:]++\\])(?::\\d++)?"
                                         "|\\b\\d[\\d.]*+ ?m?s\\b|\\bport \\d++"),
        .timer = {.fire = on_gathered, .context = chorus}};
    arena_defer(run->arena, free_chorus, chorus);
    return chorus;
}

/* The text without the target's own name, and without addresses and times. */
static void add_key(struct buffer *key, const struct message_dedup *chorus, const struct target *target,
                    const char *text) {
    AUTO_BUFFER plain = {0};
    struct bytes rest = bytes_of(text);
    const char *name = target->origin.name;
    for (ptrdiff_t at; name && (at = bytes_find(rest, name)) >= 0; rest = bytes_skip(rest, (size_t)at + strlen(name)))
        buffer_add(&plain, bytes_prefix(rest, (size_t)at));
    buffer_add(&plain, rest);
    for (rest = buffer_bytes(&plain); regex_matches(chorus->particular, rest);) {
        struct bytes found = regex_group(chorus->particular, 0);
        buffer_add(key, bytes_prefix(rest, (size_t)(found.data - rest.data)));
        rest = bytes_skip(rest, (size_t)(found.data - rest.data) + found.length);
    }
    buffer_add(key, rest);
}

void message_dedup_add(struct target *target, enum message_level tone, const char *format, ...) {
    struct run *run = target->run;
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    if (run->targets.count == 1) {
        run_say(run, tone, "%s: %s", target_display_name(target), text);
        return;
    }
    struct message_dedup *chorus = message_dedup_of(run);
    AUTO_BUFFER key = {0};
    add_key(&key, chorus, target, text);
    uint32_t id = interner_add(chorus->keys, buffer_bytes(&key));
    if (interner_find(target->printed_messages, KEY_OF(id)) != INTERNER_NOT_FOUND)
        return;
    interner_add(target->printed_messages, KEY_OF(id));
    struct dedup_entry *verse = vec_at(&chorus->verses, id);
    if (verse->count == 0)
        *verse = (struct dedup_entry){arena_copy(run->arena, bytes_of(text)), tone, .told = verse->told};
    if (verse->count < NAMES_SHOWN)
        verse->names[verse->count] = target_display_name(target);
    verse->count++;
    if (!chorus->timer.armed)
        loop_arm(run->loop, &chorus->timer, loop_now() + GATHERING);
}

void message_dedup_flush(struct run *run) {
    if (!run->chorus)
        return;
    vec_each(verse, &run->chorus->verses)
        if (verse->count)
            tell(run, verse);
}
