#include "formats/common/sink.h"

#include "base/buffer.h"

/* Returns "web-1", "web-1, run 2" or "run 2". Returns NULL for the first run of an unnamed process. */
static const char *process_name(const struct sink *sink) {
    AUTO_BUFFER name = {0};
    if (sink->process.source)
        buffer_add_text(&name, sink->process.source);
    if (sink->process.restarts)
        buffer_printf(&name, "%srun %u", name.length ? ", " : "", sink->process.restarts + 1);
    if (!name.length)
        return NULL;
    return pool_string(sink->pool, pool_add_string(sink->pool, buffer_bytes(&name)));
}

void sink_add_profile(struct sink *sink, struct profile *profile) {
    profile->file = sink->file;
    profile->process = process_name(sink);
    if (sink->process.exiting) {
        sink->process.restarts++;
        sink->process.exiting = false;
    }
    vec_push(&sink->evidence->profiles, profile);
}
