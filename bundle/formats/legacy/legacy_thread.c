/* The `threadz` listing of C++ servers: a heading for each thread, then lines that hold its addresses. */
#include "formats/legacy/legacy_text.h"

struct legacy_thread_state {
    bool in_thread, same_as_previous;
};

static void end_thread(struct legacy_profile *legacy, void *state) {
    struct legacy_thread_state *listing = state;
    if (listing->same_as_previous && legacy->sample_ends.count)
        ++*profile_values(legacy->profile, legacy->sample_ends.count - 1);
    else if (listing->in_thread)
        legacy_add_sample(legacy, 0, &(int64_t){1});
    *listing = (struct legacy_thread_state){0};
}

static bool thread_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_thread_state *listing = state;
    if (bytes_starts_with(line, "---")) {
        end_thread(legacy, listing);
        listing->in_thread = bytes_starts_with(line, "--- Thread ");
    }
    if (!listing->in_thread)
        return true;
    if (bytes_contains(line, "same as previous thread"))
        listing->same_as_previous = true;
    size_t leaf_index = legacy_stack_start(legacy, legacy->sample_ends.count);
    for (struct bytes word = bytes_word(&line); word.length; word = bytes_word(&line)) {
        uint64_t address = 0;
        if (!bytes_starts_with(word, "0x") || !bytes_to_hex(bytes_cut(&word, ':'), &address))
            continue;
        if (legacy->addresses.count > leaf_index)
            address--; /* from the return address back into the call */
        vec_push(&legacy->addresses, address);
    }
    return true;
}

static void thread_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    profile_add_type(legacy->profile, "thread", "count");
    legacy->profile->kind = PROFILE_THREAD;
    thread_line(legacy, line, state);
}

static int thread_bid(struct bytes head) {
    struct bytes line = profile_text_next_in_head(&head);
    bool known = bytes_starts_with(line, "--- threadz ") ||
                 (bytes_starts_with(line, "--- Thread ") && bytes_ends_with(line, " stack: ---"));
    return known ? BID_CERTAIN : BID_NO;
}

static struct error *thread_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {thread_header, thread_line, end_thread};
    return legacy_text_read(in, sink, &parser, &(struct legacy_thread_state){0});
}

const struct format legacy_thread_format = {.name = "legacy thread profile", .bid = thread_bid, .read = thread_read};
