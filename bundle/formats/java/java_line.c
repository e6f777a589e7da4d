#include "formats/java/java_line.h"

#include "formats/common/text_scan.h"

#include <math.h>

struct bytes java_line_quoted(struct bytes line) {
    ptrdiff_t first = bytes_find(line, "\"");
    ptrdiff_t last = bytes_find_last(line, '"');
    if (first < 0 || last == first)
        return (struct bytes){NULL, 0};
    return bytes_skip(bytes_prefix(line, (size_t)last), (size_t)first + 1);
}

static bool is_state(struct bytes word) {
    return bytes_is(word, "RUNNABLE") || bytes_is(word, "BLOCKED") || bytes_ends_with(word, "WAITING");
}

/* Since Java 19 the kernel's id is decimal. */
static bool read_id(struct bytes text, int64_t *id) {
    uint64_t hex = 0;
    if (!bytes_starts_with(text, "0x"))
        return bytes_to_int(text, id);
    if (!bytes_to_hex(text, &hex))
        return false;
    *id = (int64_t)hex;
    return true;
}

bool java_line_header(struct bytes line, struct java_header *header) {
    if (!bytes_starts_with(line, "\""))
        return false;
    ptrdiff_t owner = bytes_find(line, " owned by \"");
    if (owner >= 0)
        line.length = (size_t)owner;
    *header = (struct java_header){.name = java_line_quoted(line), .cpu_ms = NAN};
    if (!header->name.data)
        return false;
    bool has_id = false;
    struct bytes rest = bytes_skip(line, header->name.length + 2);
    for (struct bytes word = bytes_word(&rest); word.length; word = bytes_word(&rest)) {
        if (bytes_consume(&word, "nid=") || bytes_consume(&word, "Id=") || bytes_consume(&word, "t@"))
            has_id = read_id(word, &header->id) || has_id;
        else if (bytes_consume(&word, "cpu=") && bytes_ends_with(word, "ms"))
            bytes_to_double(bytes_prefix(word, word.length - strlen("ms")), &header->cpu_ms);
        else if (is_state(word))
            header->state = word;
    }
    return has_id;
}

bool java_line_lock(struct bytes line, struct object_ref *ref) {
    if (!bytes_consume(&line, "- "))
        return false;
    line = bytes_trim(line);
    bool waits = bytes_starts_with(line, "waiting ") || bytes_starts_with(line, "parking ") ||
                 bytes_starts_with(line, "blocked ");
    if (bytes_starts_with(line, "eliminated "))
        return false;
    ref->use = waits ? OBJECT_AWAITED : OBJECT_HELD;
    struct bytes address = line;
    if (bytes_contains(line, "<")) {
        bytes_cut(&address, '<');
        address = bytes_cut(&address, '>');
    } else {
        bytes_cut(&address, '@');
        address = bytes_word(&address);
    }
    return bytes_to_hex(address, &ref->address) && ref->address;
}

struct bytes java_line_function(struct bytes call) {
    /* A lambda's name has a slash too, before its address. */
    ptrdiff_t slash = bytes_find_last(text_scan_before(call, "$$Lambda"), '/');
    return bytes_skip(call, (size_t)(slash + 1));
}
