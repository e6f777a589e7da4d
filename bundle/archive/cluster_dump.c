#include "archive/cluster_dump.h"

#include "base/ascii.h"
#include "base/buffer.h"
#include "io/encoding.h"

#define LOG_START "==== START logs for container "
#define LOG_END "==== END logs for container "

/* The source of a stream that holds one part of the dump. */
struct dump_part {
    struct stream *in;
    const char *log_end; /* the line that ends a log; NULL for a JSON list, which ends with "}" */
    struct buffer line;  /* the current one */
    size_t offset;       /* how much of `line` has been read */
    bool is_complete;
};

bool cluster_dump_detect(const char *path, struct stream *in) {
    enum { HEAD_BYTES = 256 };
    /* In the folder form of a dump, this file starts in the same way as a whole dump. */
    if (bytes_is(bytes_base_name(bytes_of(path)), "nodes.json"))
        return false;
    AUTO(stream) head = stream_from_bytes(bytes_prefix(stream_peek(in, HEAD_BYTES), HEAD_BYTES));
    AUTO(stream) decoded = encoding_decode(head);
    struct bytes text = stream_peek(decoded ? decoded : head, HEAD_BYTES);
    if (bytes_starts_with(text, LOG_START))
        return true;
    if (!bytes_is(bytes_word(&text), "{"))
        return false;
    if (!bytes_is(bytes_word(&text), "\"kind\":"))
        return false;
    return bytes_is(bytes_word(&text), "\"NodeList\",");
}

static struct bytes without_trailing_blanks(struct bytes line) {
    return ascii_trim_end(line, " \t");
}

/* Leaves `part->line` empty at the end of the part. */
static void read_line(struct dump_part *part) {
    buffer_set_length(&part->line, 0);
    part->offset = 0;
    /* The next log also ends a part whose last line is missing. */
    if (!part->is_complete && bytes_starts_with(stream_peek(part->in, strlen(LOG_START)), LOG_START))
        part->is_complete = true;
    struct bytes line;
    if (part->is_complete || !stream_line(part->in, &line))
        return;
    struct bytes trimmed = without_trailing_blanks(line);
    if (!part->log_end) {
        part->is_complete = bytes_is(trimmed, "}");
    } else if (bytes_ends_with(trimmed, part->log_end)) {
        /* If the log has no final newline, its last line comes before the marker. */
        part->is_complete = true;
        line.length = trimmed.length - strlen(part->log_end);
        if (line.length == 0)
            return;
    }
    buffer_add(&part->line, line);
    buffer_add_byte(&part->line, '\n');
}

static struct error *read_part(void *state, char *dest, size_t size, size_t *length) {
    struct dump_part *part = state;
    for (*length = 0; *length < size;) {
        if (part->offset == part->line.length)
            read_line(part);
        size_t count = MIN(size - *length, part->line.length - part->offset);
        if (count == 0)
            break;
        memcpy(dest + *length, part->line.data + part->offset, count);
        part->offset += count;
        *length += count;
    }
    return NULL;
}

/* `container` is what follows LOG_START: "C of pod NAMESPACE/POD ====". */
static char *log_path(const char *dump_path, struct bytes container) {
    struct bytes name = bytes_word(&container);
    bytes_consume(&container, " of pod ");
    struct bytes pod = bytes_word(&container);
    /* In the folder form of a dump, the path has the pod in it already. */
    AUTO_FREE char *pod_file = xasprintf("%.*s/logs.txt", BYTES_ARG(pod));
    if (bytes_ends_with(bytes_of(dump_path), pod_file))
        return xasprintf("%.*s.log", BYTES_ARG(name));
    return xasprintf("%.*s/%.*s.log", BYTES_ARG(pod), BYTES_ARG(name));
}

/* `in` is at the line that has the list's kind. */
static char *list_path(struct stream *in, size_t number) {
    enum { KIND_LINE_BYTES = 64 };
    struct bytes rest = bytes_prefix(stream_peek(in, KIND_LINE_BYTES), KIND_LINE_BYTES);
    rest = bytes_trim(rest);
    struct bytes kind = bytes_of("List");
    if (bytes_consume(&rest, "\"kind\": \""))
        kind = bytes_cut(&rest, '"');
    return xasprintf("%.*s-%zu.json", BYTES_ARG(kind), number);
}

struct error *cluster_dump_split(const char *dump_path, struct stream *in, cluster_dump_visitor *visit, void *context) {
    static const struct stream_source part_source = {.read = read_part};
    AUTO(text_input) input = encoding_open_text(in);
    in = input->stream;
    size_t lists = 0;
    for (struct bytes line; stream_line(in, &line);) {
        struct dump_part part = {.in = in};
        AUTO_FREE char *path = NULL;
        AUTO_FREE char *log_end = NULL;
        if (bytes_consume(&line, LOG_START)) {
            line = without_trailing_blanks(line);
            path = log_path(dump_path, line);
            log_end = xasprintf(LOG_END "%.*s", BYTES_ARG(line));
            part.log_end = log_end;
        } else if (bytes_is(bytes_trim(line), "{")) {
            lists++;
            path = list_path(in, lists);
            buffer_add_text(&part.line, "{\n");
        } else {
            continue; /* kubectl's own messages */
        }
        AUTO(stream) content = stream_new(&part_source, &part);
        bool wants_more = visit(context, path, content);
        if (wants_more)
            stream_drain(content);
        buffer_free(&part.line);
        if (!wants_more)
            return NULL;
        if (!part.is_complete)
            return error_new("the dump ends inside %s; run kubectl cluster-info dump again for the rest", path);
    }
    return stream_error(in);
}
