#include "views/text/xml_escape.h"

#include "base/text.h"

void xml_escape_put(FILE *out, const char *text) {
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text));
    const char *plain = buffer_text(&visible);
    for (struct bytes rest = buffer_bytes(&visible); rest.length;) {
        rest = bytes_skip(rest, strcspn(rest.data, "&<>\"'\xef"));
        const char *start = rest.data;
        uint32_t character = rest.length ? text_next_char(&rest) : 0;
        if (!character || (character >= 0x80 && character != 0xfffe && character != 0xffff))
            continue;
        fwrite(plain, 1, (size_t)(start - plain), out);
        fprintf(out, character < 0x80 ? "&#%u;" : "\\u%04x", character); /* XML has no way to hold those two */
        plain = rest.data;
    }
    fputs(plain, out);
}
