#include "views/text/xml_escape.h"

#include "base/text.h"

void xml_escape_put(FILE *out, const char *text) {
    AUTO_BUFFER escaped = {0};
    text_add_escaped(&escaped, bytes_of(text));
    struct bytes rest = buffer_bytes(&escaped);
    while (rest.length) {
        /* XML can't represent U+FFFE and U+FFFF, which start with the byte 0xef. */
        size_t plain = strcspn(rest.data, "&<>\"'\xef");
        fwrite(rest.data, 1, plain, out);
        rest = bytes_skip(rest, plain);
        if (rest.length == 0)
            break;
        const char *start = rest.data;
        uint32_t character = text_next_char(&rest);
        if (character < 0x80)
            fprintf(out, "&#%u;", character);
        else if (character == 0xfffe || character == 0xffff)
            fprintf(out, "\\u%04x", character);
        else
            fwrite(start, 1, (size_t)(rest.data - start), out);
    }
}
