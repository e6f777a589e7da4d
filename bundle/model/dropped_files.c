#include "model/dropped_files.h"

#include "base/interner.h"
#include "base/vec.h"

enum { MAX_NAMES = 20 };

void dropped_files_format(struct buffer *out, const struct dropped_file *files, size_t count) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(size_t) counts = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER name = {0};
        if (files[i].partly)
            buffer_add_text(&name, "the start of ");
        buffer_add(&name, bytes_base_name(bytes_of(files[i].path)));
        *vec_at(&counts, interner_add(names, buffer_bytes(&name))) += 1;
    }
    for (uint32_t id = 0; id < MIN(counts.count, MAX_NAMES); id++) {
        if (id > 0)
            buffer_add_text(out, ", ");
        buffer_add(out, interner_key(names, id));
        if (counts.items[id] > 1)
            buffer_printf(out, " (%zu of them)", counts.items[id]);
    }
    if (counts.count > MAX_NAMES)
        buffer_add_text(out, " and more, which the manifest lists");
}
