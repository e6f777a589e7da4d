#include "fleet/targets_file.h"

#include "base/fixed_limits.h"
#include "io/encoding.h"

static struct error *read_line(struct arena *arena, struct bytes line, address_list *addresses) {
    if (!encoding_is_text(line))
        return error_new("it is not text; save the file as UTF-8");
    for (struct bytes word; (word = bytes_word(&line)).length && word.data[0] != '#';) {
        if (addresses->count == MAX_RUN_TARGETS)
            return error_new("one run takes %d targets at most; split the list", MAX_RUN_TARGETS);
        struct address address;
        struct error *err = address_parse(arena, arena_copy(arena, word), &address);
        if (err)
            return err;
        vec_push(addresses, address);
    }
    return NULL;
}

struct error *targets_file_read(struct arena *arena, struct stream *in, address_list *addresses) {
    AUTO(stream) decoded = encoding_decode(in);
    AUTO(stream) mended = encoding_normalize_newlines(decoded ? decoded : in);
    struct stream *text = mended ? mended : decoded ? decoded : in;
    struct error *err = NULL;
    size_t number = 0;
    for (struct bytes line; !err && stream_line(text, &line);)
        err = error_wrap(read_line(arena, line, addresses), "line %zu", ++number);
    if (err || (err = stream_error(text)))
        return err;
    return addresses->count ? NULL : error_new("it lists no target; write one on each line, as host:port or a URL");
}
