#include "redact/detect/table_column.h"

#include "base/ascii.h"
#include "io/encoding.h"
#include "redact/classify/randomness.h"

enum { MAX_COLUMN_NAME = 48 };

static struct bytes unquote(struct bytes cell) {
    if (cell.length >= 2 && value_is_quote(cell.data[0]) && cell.data[cell.length - 1] == cell.data[0])
        return (struct bytes){cell.data + 1, cell.length - 2};
    return cell;
}

/* Removes the first cell and its delimiter from `rest`, and returns the cell. After the last, `rest->data` is NULL. */
static struct bytes next_cell(struct bytes *rest, char delimiter) {
    struct bytes text = *rest;
    bool quoted = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '"' && ascii_is_one_of(delimiter, ",;"))
            quoted = !quoted;
        if (quoted || c != delimiter || (delimiter == ' ' && ascii_at(text, i + 1) != ' '))
            continue;
        *rest = bytes_skip(text, i + 1);
        if (delimiter == ' ')
            *rest = ascii_skip(*rest, ascii_is_blank);
        return unquote(bytes_trim(bytes_prefix(text, i)));
    }
    *rest = (struct bytes){0};
    return unquote(bytes_trim(text));
}

static bool is_header_byte(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, " \t,;|\"");
}

/* Fills `table` and returns true if `line` is a list of names, of which at least one names a secret. */
static bool read_header(struct secret_scan *scan, struct bytes line, char delimiter, struct secret_columns *table) {
    struct secret_columns header = {.delimiter = delimiter};
    bool has_secret = false;
    for (struct bytes rest = line; rest.data; header.count++) {
        struct bytes name = next_cell(&rest, delimiter);
        if (header.count == MAX_SECRET_COLUMNS || name.length > MAX_COLUMN_NAME || ascii_is_digit(ascii_at(name, 0)))
            return false;
        if (!name.length)
            continue;
        struct name_meaning meaning = scan_name_meaning(scan, name);
        if (meaning.role == NAME_SECRET) {
            header.kinds[header.count] = (uint8_t)meaning.kind;
            has_secret = true;
        }
    }
    if (has_secret)
        *table = header;
    return has_secret;
}

static char find_delimiter(struct bytes line) {
    for (const char *delimiter = "|\t,;"; *delimiter; delimiter++) {
        if (memchr(line.data, *delimiter, line.length))
            return *delimiter;
    }
    return bytes_contains(line, "  ") ? ' ' : '\0';
}

static void mask_cell(struct secret_scan *scan, struct bytes cell, enum secret_kind kind, bool is_certain) {
    if (kind == SECRET_NONE || value_is_harmless(cell, kind))
        return;
    bool is_secret = false;
    if (kind == SECRET_PASSWORD)
        is_secret = is_certain || value_is_credential(cell, kind);
    else if (bytes_contains(cell, "-")) /* kubectl lists the names of secrets, such as "default-token-x7k2p" */
        is_secret = randomness_is_key(cell) || randomness_is_uuid(cell);
    else
        is_secret = value_is_credential(cell, kind);
    if (is_secret)
        scan_mask(scan, cell, kind);
}

/* Returns false if `line` is not a row of the table. */
static bool mask_row(struct secret_scan *scan, struct bytes line) {
    const struct secret_columns *table = &scan->table;
    struct bytes cells[MAX_SECRET_COLUMNS];
    size_t count = 0;
    while (line.data && count < table->count)
        cells[count++] = next_cell(&line, table->delimiter);
    if (line.data || count < table->count)
        return false;
    for (size_t i = 0; i < count; i++)
        mask_cell(scan, cells[i], table->kinds[i], table->is_certain);
    return true;
}

static bool is_border_byte(char c) {
    return ascii_is_one_of(c, "-=+|: \t");
}

/* A quick test that rejects most lines of logs, metrics and stack dumps by their first and last bytes. */
static bool may_be_header(struct bytes line) {
    if (!line.length || ascii_is_digit(line.data[0]))
        return false;
    char last = line.data[line.length - 1];
    if (ascii_is_digit(last)) /* "address2" */
        return ascii_is_letter(ascii_at(line, line.length - 2));
    return ascii_is_letter(last) || last == '"' || last == '|';
}

void table_column_scan_line(struct secret_scan *scan, struct bytes line) {
    struct secret_columns *table = &scan->table;
    /* Tabs are not trimmed, since a row's first or last cell may be empty. */
    while (line.length && ascii_is_one_of(line.data[line.length - 1], "\n\r "))
        line.length--;
    line = encoding_skip_bom(line);
    while (bytes_consume(&line, " "))
        continue;
    if (table->count) {
        if (line.length && ascii_all(line, is_border_byte)) {
            table->is_certain = true;
            return;
        }
        if (mask_row(scan, line))
            return;
        table->count = 0;
    }
    if (bytes_ends_with(line, ") FROM stdin;")) { /* pg_dump's COPY, whose rows have tabs */
        bytes_cut(&line, '(');
        read_header(scan, bytes_cut(&line, ')'), ',', table);
        table->delimiter = '\t';
        return;
    }
    if (!may_be_header(line))
        return;
    char delimiter = find_delimiter(line);
    if (delimiter && ascii_all(line, is_header_byte) && read_header(scan, line, delimiter, table))
        table->is_certain = ascii_is_one_of(delimiter, ",;") && !bytes_contains(line, " ");
}

/* Removes one SQL expression from `rest`, up to the comma or parenthesis that ends it. */
static struct bytes next_sql_value(struct bytes *rest) {
    size_t length = 0, depth = 0;
    bool quoted = false;
    for (; length < rest->length; length++) {
        char c = rest->data[length];
        if (c == '\'')
            quoted = !quoted;
        else if (quoted && c == '\\')
            length++;
        else if (quoted)
            continue;
        else if (depth == 0 && (c == ',' || c == ')'))
            break;
        else if (c == '(')
            depth++;
        else if (c == ')')
            depth--;
    }
    struct bytes value = bytes_trim(bytes_prefix(*rest, length));
    *rest = bytes_skip(*rest, length);
    return value;
}

/* Returns the text between the outer quotes of an expression. It is empty for a placeholder, a number or NULL. */
static struct bytes sql_literal(struct bytes value) {
    bytes_cut(&value, '\'');
    ptrdiff_t end = bytes_find_last(value, '\'');
    if (end < 0)
        return value;
    return bytes_prefix(value, (size_t)end);
}

void table_column_scan_sql_values(struct secret_scan *scan, struct bytes keyword, struct bytes rest) {
    struct bytes names = bytes_trim(scan_lookbehind(scan, keyword.data));
    if (!bytes_ends_with(names, ")"))
        return;
    names.length--;
    names = bytes_skip(names, (size_t)(bytes_find_last(names, '(') + 1));
    struct secret_columns table;
    if (!read_header(scan, names, ',', &table))
        return;
    /* One iteration for each row of values. */
    do {
        rest = ascii_skip(rest, ascii_is_blank);
        if (!bytes_consume(&rest, "("))
            return;
        for (size_t i = 0; i < table.count; i++) {
            mask_cell(scan, sql_literal(next_sql_value(&rest)), table.kinds[i], true);
            bytes_consume(&rest, ",");
        }
    } while (bytes_consume(&rest, "),"));
}
