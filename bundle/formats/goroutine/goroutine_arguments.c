#include "formats/goroutine/goroutine_arguments.h"

/* Linux maps nothing below 64 KiB, so a smaller value is a length or a flag. */
enum { MIN_ADDRESS = 1 << 16 };

/* Go prints at most ten words for a frame. */
enum { MAX_ARGUMENTS = 10 };

static void add_frame(struct profile *profile, struct bytes arguments, size_t depth) {
    for (uint8_t position = 0; arguments.length && position < MAX_ARGUMENTS; position++) {
        struct bytes word = bytes_cut(&arguments, ',');
        ptrdiff_t start = bytes_find(word, "0x");
        if (start < 0)
            continue;
        word = bytes_skip(word, (size_t)start);
        struct object_ref ref = {
            .depth = (uint32_t)depth, .position = position, .may_be_stale = bytes_contains(word, "?")};
        while (strchr("?}) ", word.data[word.length - 1]))
            word.length--;
        if (bytes_to_hex(word, &ref.address) && ref.address >= MIN_ADDRESS)
            vec_push(&profile->refs, ref);
    }
}

void goroutine_arguments_add(struct profile *profile, struct bytes lines, size_t depth) {
    for (size_t i = 0; i < depth && lines.length; i++)
        add_frame(profile, bytes_cut(&lines, '\n'), i);
}
