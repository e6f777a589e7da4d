/* Small scanning helpers that several text parsers share. */
#pragma once

#include "base/bytes.h"

/* Returns what comes before the first `needle`, or all of `text` if there is none. */
static inline struct bytes text_scan_before(struct bytes text, const char *needle) {
    ptrdiff_t offset = bytes_find(text, needle);
    return offset < 0 ? text : bytes_prefix(text, (size_t)offset);
}

/* Returns what comes before the first double quote that no backslash escapes, or all of `text` if there is none. */
static inline struct bytes text_scan_to_quote(struct bytes text) {
    size_t length = 0;
    while (length < text.length && text.data[length] != '"')
        length += text.data[length] == '\\' ? 2 : 1;
    return bytes_prefix(text, length);
}
