#include "formats/text/csv_export.h"

#include "base/ascii.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_parser.h"
#include "parse/json.h"

static bool is_space(char c) {
    return c == ' ';
}

/* The length of the first cell, with its quotes. It is that of `text` if the cell does not end. */
static size_t cell_length(struct bytes text, char separator) {
    size_t length = ascii_span(text, is_space).length;
    while (ascii_at(text, length) == '"') { /* a doubled quote closes and opens again */
        const char *close = memchr(text.data + length + 1, '"', text.length - length - 1);
        if (!close)
            return text.length;
        length = (size_t)(close - text.data) + 1;
    }
    while (length < text.length && text.data[length] != separator && text.data[length] != '\n')
        length++;
    return length;
}

/* Consumes the first cell of `row`, and stores it unquoted in `cell`. Some exports quote a value again, as JSON. */
static void consume_cell(struct bytes *row, char separator, struct buffer *cell) {
    struct bytes text = bytes_prefix(*row, cell_length(*row, separator));
    *row = bytes_skip(*row, text.length + 1);
    buffer_set_length(cell, 0);
    if (!bytes_starts_with(ascii_skip(text, is_space), "\"")) {
        buffer_add(cell, text);
        return;
    }
    bytes_cut(&text, '"');
    while (text.length) {
        buffer_add(cell, bytes_cut(&text, '"'));
        if (bytes_consume(&text, "\""))
            buffer_add_byte(cell, '"');
    }
    AUTO(cJSON) string = NULL;
    if (bytes_starts_with(buffer_bytes(cell), "\""))
        string = cJSON_ParseWithOpts(buffer_text(cell), NULL, true);
    if (string) {
        buffer_set_length(cell, 0);
        buffer_add_text(cell, string->valuestring);
    }
}

static bool is_name_char(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, "@/ []()\"");
}

/* It is a header if a column has a well-known name for log text, or if one is a time and the next row has a
 * log line. */
static bool is_header(struct bytes line, struct bytes next, char separator) {
    AUTO_BUFFER cell = {0};
    size_t columns = 0;
    bool has_text = false;
    bool has_time = false;
    for (; line.length; columns++) {
        consume_cell(&line, separator, &cell);
        struct bytes name = bytes_trim(buffer_bytes(&cell));
        if (!ascii_all(name, is_name_char) || ascii_is_digit(ascii_at(name, 0)))
            return false;
        has_text = has_text || log_envelope_is_text_key(name);
        has_time = has_time || log_fields_role(name) == ROLE_TIME;
    }
    while (columns > 1 && has_time && !has_text && next.length) {
        consume_cell(&next, separator, &cell);
        has_text = log_parser_recognizes(buffer_text(&cell));
    }
    return has_text && columns > 1;
}

bool csv_export_detect(struct bytes head, struct csv_export *csv) {
    enum { MAX_TITLE_LINES = 5 };
    struct bytes rest = head;
    for (int i = 0; i <= MAX_TITLE_LINES && rest.length; i++) {
        struct bytes line = bytes_cut(&rest, '\n');
        struct bytes after = rest;
        struct bytes next = bytes_cut(&after, '\n');
        for (const char *separator = ",;\t"; *separator; separator++) {
            if (memchr(next.data, *separator, next.length) && is_header(line, next, *separator)) {
                *csv = (struct csv_export){*separator, (size_t)(line.data - head.data), line.length};
                return true;
            }
        }
    }
    return false;
}

ptrdiff_t csv_export_row_length(const struct csv_export *csv, struct bytes text) {
    for (size_t length = 0; length < text.length; length++) {
        length += cell_length(bytes_skip(text, length), csv->separator);
        if (length < text.length && text.data[length] == '\n')
            return (ptrdiff_t)length;
    }
    return -1;
}

void csv_export_add_entry(const struct csv_export *csv, struct bytes header, struct bytes row, struct buffer *lines) {
    AUTO(cJSON) object = alloc_check(cJSON_CreateObject());
    AUTO_BUFFER name = {0};
    AUTO_BUFFER cell = {0};
    bool has_text = false;
    bool has_text_column = false;
    while (header.length) {
        consume_cell(&header, csv->separator, &name);
        consume_cell(&row, csv->separator, &cell);
        AUTO_FREE char *key = bytes_dup(bytes_trim(buffer_bytes(&name)));
        bool is_text = log_envelope_is_text_key(bytes_of(key));
        if (is_text) {
            has_text_column = true;
            has_text = has_text || cell.length > 0;
        }
        if (cell.length)
            cJSON_AddStringToObject(object, key, buffer_text(&cell));
    }
    if (has_text_column && !has_text)
        cJSON_AddStringToObject(object, "line", "");
    AUTO_FREE char *printed = alloc_check(cJSON_PrintUnformatted(object));
    buffer_add_text(lines, printed);
    buffer_add_byte(lines, '\n');
}
