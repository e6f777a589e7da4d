#include "core/message_dedup.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/vec.h"
#include "parse/regex.h"

#define MERGE_DELAY (500 * MILLISECOND)

/* IPv4 and IPv6 addresses with an optional port, durations, and "port N". */
#define VARIABLE_PARTS \
    "(?:\\d++\\.\\d++\\.\\d++\\.\\d++|\\[[\\da-f:]++\\])(?::\\d++)?|\\b\\d[\\d.]*+ ?m?s\\b|\\bport \\d++"

enum { MAX_NAMES_SHOWN = 3 };

struct dedup_entry {
    char *text; /* the first queued sender's wording */
    enum message_level level;
    const char *senders[MAX_NAMES_SHOWN];
    size_t sender_count; /* since it was last printed; may exceed MAX_NAMES_SHOWN */
    bool was_printed;
};

struct message_dedup {
    struct loop *loop;
    message_printer *print;
    void *context;
    struct regex *variable_parts; /* compiled on first use */
    struct interner *keys;
    VEC(struct dedup_entry) entries; /* indexed by the key's id */
    struct timer timer;
};

static void print_entry(const struct message_dedup *dedup, struct dedup_entry *entry) {
    AUTO_BUFFER line = {0};
    for (size_t i = 0; i < MIN(entry->sender_count, MAX_NAMES_SHOWN); i++) {
        if (i > 0)
            buffer_add_text(&line, i + 1 < entry->sender_count ? ", " : " and ");
        buffer_add_text(&line, entry->senders[i]);
    }
    if (entry->sender_count > MAX_NAMES_SHOWN)
        buffer_printf(&line, " and %zu more", entry->sender_count - MAX_NAMES_SHOWN);
    buffer_printf(&line, ": %s", entry->text);
    dedup->print(dedup->context, entry->level, buffer_text(&line));
    entry->sender_count = 0;
    entry->was_printed = true;
}

static void print_new_entries(void *context) {
    struct message_dedup *dedup = context;
    vec_each(entry, &dedup->entries)
        if (entry->sender_count > 0 && !entry->was_printed)
            print_entry(dedup, entry);
}

struct message_dedup *message_dedup_new(struct loop *loop, message_printer *print, void *context) {
    struct message_dedup *dedup = xmalloc(sizeof *dedup);
    *dedup = (struct message_dedup){
        .loop = loop,
        .print = print,
        .context = context,
        .keys = interner_new(),
        .timer = {.fire = print_new_entries, .context = dedup},
    };
    return dedup;
}

void message_dedup_free(struct message_dedup *dedup) {
    loop_disarm(dedup->loop, &dedup->timer);
    vec_each(entry, &dedup->entries)
        free(entry->text);
    vec_free(&dedup->entries);
    interner_free(dedup->keys);
    regex_cleanup(&dedup->variable_parts);
    free(dedup);
}

static void add_without_name(struct buffer *out, struct bytes text, const char *name) {
    while (name) {
        ptrdiff_t position = bytes_find(text, name);
        if (position < 0)
            break;
        buffer_add(out, bytes_prefix(text, (size_t)position));
        text = bytes_skip(text, (size_t)position + strlen(name));
    }
    buffer_add(out, text);
}

static void add_without_matches(struct buffer *out, struct bytes text, struct regex *regex) {
    while (regex_matches(regex, text)) {
        struct bytes match = regex_group(regex, 0);
        size_t position = (size_t)(match.data - text.data);
        buffer_add(out, bytes_prefix(text, position));
        text = bytes_skip(text, position + match.length);
    }
    buffer_add(out, text);
}

uint32_t message_dedup_id(struct message_dedup *dedup, const char *text, const char *target_name) {
    if (!dedup->variable_parts)
        dedup->variable_parts = regex_must_compile(VARIABLE_PARTS);
    AUTO_BUFFER nameless = {0};
    add_without_name(&nameless, bytes_of(text), target_name);
    AUTO_BUFFER key = {0};
    add_without_matches(&key, buffer_bytes(&nameless), dedup->variable_parts);
    return interner_add(dedup->keys, buffer_bytes(&key));
}

void message_dedup_add(struct message_dedup *dedup, uint32_t id, const char *sender, enum message_level level,
                       const char *text) {
    struct dedup_entry *entry = vec_at(&dedup->entries, id);
    if (entry->sender_count == 0) {
        free(entry->text);
        entry->text = xstrdup(text);
        entry->level = level;
    }
    if (entry->sender_count < MAX_NAMES_SHOWN)
        entry->senders[entry->sender_count] = sender;
    entry->sender_count++;
    if (!dedup->timer.armed)
        loop_arm(dedup->loop, &dedup->timer, loop_now() + MERGE_DELAY);
}

void message_dedup_flush(struct message_dedup *dedup) {
    vec_each(entry, &dedup->entries)
        if (entry->sender_count > 0)
            print_entry(dedup, entry);
}
