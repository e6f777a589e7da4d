#include "formats/legacy/legacy_text.h"

#include "base/limit.h"
#include "formats/goroutine/goroutine_profiles.h"
#include "model/stack_rewrite.h"

bool legacy_text_addresses(struct legacy_profile *legacy, struct bytes text) {
    size_t before = legacy->addresses.count;
    for (struct bytes word = bytes_word(&text); word.length; word = bytes_word(&text)) {
        uint64_t address = 0;
        if (!bytes_to_hex(word, &address)) {
            legacy->addresses.count = before;
            return false;
        }
        vec_push(&legacy->addresses, address - 1); /* back into the call */
    }
    return true;
}

/* "ADDRESS NAME+OFFSET FILE:LINE", or an address alone. A name may hold spaces, and so may a path. */
static void add_named_frame(struct pool *pool, struct bytes text, frame_list *frames) {
    struct bytes word = bytes_word(&text);
    uint64_t address = 0;
    if (!bytes_starts_with(word, "0x") || !bytes_to_hex(word, &address) ||
        !limit_has_room(LIMIT_STACK_DEPTH, frames->count))
        return;
    size_t offset = (size_t)MAX(bytes_find(text, "+0x"), 0);
    struct frame frame = profile_text_frame(pool, address, bytes_trim(bytes_prefix(text, offset)), bytes_of(""));
    struct bytes location = bytes_skip(text, offset);
    bytes_word(&location);
    profile_text_parse_location(pool, bytes_trim(location), &frame);
    vec_push(frames, pool_add_frame(pool, frame));
}

static void read_comment(struct legacy_profile *legacy, struct bytes text, frame_list *named) {
    struct profile *profile = legacy->profile;
    if (!bytes_consume(&text, "labels: ")) {
        add_named_frame(profile->pool, text, named);
        return;
    }
    AUTO_FREE label_list labels = {0};
    goroutine_profiles_parse_labels(profile->pool, text, &labels);
    vec_last(&profile->samples)->labels = pool_add_labels(profile->pool, labels.items, labels.count);
}

/* If Go named the frames of the latest sample, replaces its addresses with those frames. */
static void use_names(struct legacy_profile *legacy, frame_list *named) {
    if (!named->count)
        return;
    vec_last(&legacy->profile->samples)->stack = pool_add_stack(legacy->profile->pool, named->items, named->count);
    legacy->addresses.count = legacy_stack_start(legacy, legacy->sample_ends.count - 1);
    *vec_last(&legacy->sample_ends) = legacy->addresses.count;
    legacy->profile->go_text = true;
    named->count = 0;
}

struct error *legacy_text_read(struct stream *in, struct sink *sink, const struct legacy_text_parser *parser,
                               void *state) {
    struct profile_text text = {.in = in};
    struct legacy_profile legacy = {.profile = profile_new(sink->pool)};
    AUTO_FREE frame_list named = {0};
    bool in_record = false;
    bool in_map = false;
    for (struct bytes line; profile_text_next(&text, &line);) {
        if (in_map) {
            legacy_add_mapping(&legacy, line);
        } else if (bytes_consume(&line, "#")) {
            if (in_record)
                read_comment(&legacy, bytes_trim(line), &named);
        } else if (line.length && !legacy.profile->types.count) {
            parser->header(&legacy, line, state);
        } else if (line.length) {
            use_names(&legacy, &named);
            size_t before = legacy.sample_ends.count;
            in_map = bytes_contains(line, "MAPPED_LIBRARIES:") || bytes_contains(line, "--- Memory map: ---");
            if (!in_map && !parser->line(&legacy, line, state))
                profile_text_reject(&text);
            in_record = legacy.sample_ends.count > before;
        }
    }
    use_names(&legacy, &named);
    if (parser->finish)
        parser->finish(&legacy, state);
    legacy_finish(&legacy, sink);
    return profile_text_error(&text);
}
