#include "loader/input.h"

#include <sys/stat.h>

bool bundle_input_is_pipe(const struct bundle_input *input) {
    if (strcmp(input->path, "-") == 0)
        return true;
    struct stat status;
    return stat(input->path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

struct error *bundle_input_keep(struct bundle_input *input, struct arena *arena) {
    AUTO(stream) in = NULL;
    struct error *err = walk_open(input->path, &in);
    if (err)
        return err;
    struct bytes content;
    err = stream_read_all_within(LIMIT_PIPE_SIZE, in, &content);
    if (err)
        return error_wrap(err, "%s: save it as a file, because it has to be read twice", walk_input_name(input->path));
    input->content = (struct bytes){arena_copy(arena, content), content.length};
    return NULL;
}

struct error *bundle_input_walk(const struct bundle_input *input, const struct walk_options *options) {
    if (!input->content.data)
        return walk_input(options, input->path);
    AUTO(stream) in = stream_from_bytes(input->content);
    walk_opened(options, input->path, in);
    return NULL;
}

void bundle_input_walk_again(const struct bundle_input *input, const struct walk_options *options) {
    if (input->content.data || !bundle_input_is_pipe(input))
        error_free(bundle_input_walk(input, options));
}
