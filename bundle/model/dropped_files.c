#include "model/dropped_files.h"

#include "base/interner.h"
#include "base/vec.h"

enum { MAX_NAMES = 20 };

void dropped_files_format(struct buffer *out, const struct dropped_file *files, size_t count) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(size_t) counts = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = xasprintf("%s%.*s", files[i].partly ? "the start of " : "",
                                         BYTES_ARG(bytes_base_name(bytes_of(files[i].path))));
        ++*vec_at(&counts, interner_add(names, bytes_of(name)));
    }
    for (uint32_t id = 0; id < MIN(counts.count, MAX_NAMES); id++) {
        buffer_printf(out, "%s%s", id ? ", " : "", interner_key(names, id).data);
        if (counts.items[id] > 1)
            buffer_printf(out, " (%zu of them)", counts.items[id]);
    }
    if (counts.count > MAX_NAMES)
        buffer_add_text(out, " and more, which the manifest lists");
}
