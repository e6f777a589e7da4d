/* The second pass: wherever a name can start, the longest one that is known is replaced. */
#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"

static bool is_separator(char c) {
    return c == '.' || c == '-' || c == '_';
}

/* "example.com/shop/cart.total" is a function even without its brackets. */
static bool is_import_path(struct bytes text, struct bytes name) {
    struct bytes token = host_syntax_token_around(text, name), rest = token;
    struct bytes first = bytes_cut(&rest, '/');
    if (!rest.length || !host_syntax_is_top_level_domain(bytes_skip(first, (size_t)(bytes_find_last(first, '.') + 1))))
        return false;
    struct bytes symbol = bytes_base_name(token);
    bytes_cut(&symbol, '.');
    return bytes_contains(first, ".") && ascii_is_letter(ascii_at(symbol, 0)) && !bytes_contains(symbol, ":") &&
           !ascii_is_in_word_list(symbol, "json log txt prof prom out gz log.gz yaml ");
}

/* A host called "orders" is not what is meant in /api/orders, orders_total or orders.Handler. */
static bool is_word_meant_as_host(struct bytes text, struct bytes name) {
    size_t at = (size_t)(name.data - text.data);
    struct bytes after = bytes_skip(text, at + name.length);
    char before = ascii_at(text, at - 1), next = ascii_at(after, 0);
    if (before == '/') {
        struct bytes token = host_syntax_token_around(text, name);
        bool is_authority = ascii_at(text, at - 2) == '/';
        return is_authority || (token.data[0] != '/' && !bytes_contains(token, "://") && !is_import_path(text, name));
    }
    if (is_separator(before)) /* go-metrics puts it in the middle of a metric's name */
        return before != '-' && next == before;
    if (!is_separator(next) || !ascii_is_alnum(ascii_at(after, 1)))
        return true;
    struct bytes suffix = ascii_span(bytes_skip(after, 1), ascii_is_alnum);
    if (next == '-') /* a target's name */
        return ascii_is_digit(suffix.data[0]) || bytes_starts_with(suffix, "pid") || bytes_is(suffix, "all");
    bool is_region =
        ascii_is_lower(suffix.data[0]) && ascii_count(suffix, ascii_is_digit) && !bytes_starts_with(suffix, "func");
    return next == '.' && (is_region || host_syntax_is_generic_label(suffix));
}

static bool is_meant_as_host(const struct pseudonym *entry, struct bytes text, struct bytes name) {
    if (entry->form == HOST_IPV4)
        return host_syntax_ipv4(name, name.data[ascii_span(name, ascii_is_digit).length]).length == name.length;
    if (host_syntax_is_in_code(text, name))
        return false;
    if (entry->form == HOST_WORD)
        return bytes_is(name, entry->name) && is_word_meant_as_host(text, name);
    return !is_import_path(text, name);
}

static const struct pseudonym *find_longest(const struct pseudonyms *pseudonyms, struct bytes text, size_t at) {
    struct bytes rest = bytes_prefix(bytes_skip(text, at), MAX_HOST_NAME + 1);
    if (!host_table_has_first_run(pseudonyms, ascii_span(rest, ascii_is_alnum)))
        return NULL;
    struct bytes groups = host_syntax_hex_groups(rest);
    const struct pseudonym *entry = groups.length ? host_table_find(pseudonyms, groups) : NULL;
    if (entry)
        return entry;
    for (size_t length = ascii_span(rest, ascii_is_word).length; length; length--) {
        if (ascii_is_alnum(ascii_at(rest, length)) || !ascii_is_alnum(rest.data[length - 1]))
            continue;
        entry = host_table_find(pseudonyms, bytes_prefix(rest, length));
        if (entry && is_meant_as_host(entry, text, bytes_prefix(rest, length)))
            return entry;
    }
    return NULL;
}

/* The text keeps its own joint between labels and between an address's numbers: a metric's name has "_" there. */
static void write_stand_in(const struct pseudonym *entry, char *name) {
    size_t length = strlen(entry->stand_in);
    char address_joint = name[ascii_span((struct bytes){name, length - 1}, ascii_is_digit).length];
    for (size_t i = 0; i < length; i++) {
        if (entry->stand_in[i] == '.' && entry->form == HOST_IPV4)
            name[i] = address_joint;
        else if (entry->stand_in[i] != '.' || !is_separator(name[i]))
            name[i] = entry->stand_in[i];
    }
}

void pseudonyms_replace(void *pseudonyms, char *data, size_t length, size_t from, size_t limit) {
    struct bytes text = {data, length};
    for (size_t at = from; at < limit; at++) {
        const struct pseudonym *entry = host_syntax_starts_name(text, at) ? find_longest(pseudonyms, text, at) : NULL;
        if (!entry || !entry->stand_in)
            continue;
        write_stand_in(entry, data + at);
        at += strlen(entry->stand_in) - 1;
    }
}
