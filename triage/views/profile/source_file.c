#include "views/profile/source_file.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "io/encoding.h"

static struct bytes expand_tabs(struct arena *arena, struct bytes line) {
    AUTO_BUFFER expanded = {0};
    for (size_t i = 0; i < line.length; i++) {
        if (line.data[i] == '\t')
            buffer_add_text(&expanded, "    ");
        else
            buffer_add_byte(&expanded, line.data[i]);
    }
    return (struct bytes){arena_copy(arena, buffer_bytes(&expanded)), expanded.length};
}

static struct source_file read_source(struct arena *arena, const char *path) {
    struct stat status;
    AUTO(stream) in = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct source_file){0};
    AUTO(error) err = stream_open(path, &in);
    if (err)
        return (struct source_file){0};
    AUTO(stream) decoded = encoding_decode(in);
    VEC(struct bytes) lines = {0};
    for (struct bytes line; stream_line(decoded ? decoded : in, &line);)
        vec_push(&lines, expand_tabs(arena, line));
    arena_defer(arena, free, lines.items);
    return (struct source_file){lines.items, lines.count};
}

struct source_file source_file_find(struct arena *arena, const char *const *folders, size_t count, const char *path) {
    if (strlen(path) >= PATH_MAX)
        return (struct source_file){0};
    /* Only what follows the last "../" is used, so the path can't leave the folder. */
    for (const char *up = strstr(path, "../"); up; up = strstr(path, "../"))
        path = up + strlen("../");
    for (struct bytes rest = bytes_of(path); rest.length; bytes_cut(&rest, '/')) {
        for (size_t i = 0; i < count; i++) {
            AUTO_FREE char *candidate = xasprintf("%s/%.*s", folders[i], BYTES_ARG(rest));
            struct source_file source = read_source(arena, candidate);
            if (source.count)
                return source;
        }
    }
    return (struct source_file){0};
}
