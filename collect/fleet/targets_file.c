#include "fleet/targets_file.h"

#include "base/fixed_limits.h"
#include "io/encoding.h"

static struct error *read_line(struct arena *arena, struct bytes line, address_list *addresses) {
    if (!encoding_is_text(line))
        return error_new("it is not text; save the file as UTF-8");
    for (struct bytes word = bytes_word(&line); word.length && word.data[0] != '#'; word = bytes_word(&line)) {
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
    AUTO(text_input) input = encoding_open_text(in);
    in = input->stream;

    struct bytes line;
    for (size_t line_number = 1; stream_line(in, &line); line_number++) {
        struct error *err = read_line(arena, line, addresses);
        if (err)
            return error_wrap(err, "line %zu", line_number);
    }
    struct error *err = stream_error(in);
    if (!err && addresses->count == 0)
        return error_new("it lists no target; write one on each line, as host:port or a URL");
    return err;
}
