/* The second pass. At each position where a name can start, the longest known name is replaced. */
#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"

static bool is_separator(char c) {
    return c == '.' || c == '-' || c == '_';
}

/* Recognizes a Go function such as "example.com/shop/cart.total", even without its parentheses. */
static bool is_import_path(struct bytes text, struct bytes name) {
    struct bytes token = host_syntax_token_around(text, name);
    struct bytes path = token;
    struct bytes domain = bytes_cut(&path, '/');
    ptrdiff_t dot = bytes_find_last(domain, '.');
    if (!path.length || dot < 0 || !host_syntax_is_top_level_domain(bytes_skip(domain, (size_t)dot + 1)))
        return false;
    struct bytes symbol = bytes_base_name(token);
    bytes_cut(&symbol, '.');
    return ascii_is_letter(ascii_at(symbol, 0)) && !bytes_contains(symbol, ":") &&
           !ascii_is_in_word_list(symbol, "json log txt prof prom out gz log.gz yaml ");
}

/* A host called "orders" is not what /api/orders, orders_total or orders.Handler refer to. */
static bool is_word_meant_as_host(struct bytes text, struct bytes name) {
    size_t pos = (size_t)(name.data - text.data);
    struct bytes after = bytes_skip(text, pos + name.length);
    char previous = ascii_at(text, pos - 1);
    char next = ascii_at(after, 0);
    if (previous == '/') {
        if (ascii_at(text, pos - 2) == '/') /* a URL's host */
            return true;
        struct bytes token = host_syntax_token_around(text, name);
        return token.data[0] != '/' && !bytes_contains(token, "://") && !is_import_path(text, name);
    }
    if (is_separator(previous)) /* go-metrics puts the host in the middle of a metric's name */
        return previous != '-' && next == previous;
    if (!is_separator(next) || !ascii_is_alnum(ascii_at(after, 1)))
        return true;
    struct bytes suffix = ascii_span(bytes_skip(after, 1), ascii_is_alnum);
    if (next == '-') /* a target's name: HOST-PORT, HOST-pidN or HOST-all */
        return ascii_is_digit(suffix.data[0]) || bytes_starts_with(suffix, "pid") || bytes_is(suffix, "all");
    bool is_region =
        ascii_is_lower(suffix.data[0]) && ascii_count(suffix, ascii_is_digit) && !bytes_starts_with(suffix, "func");
    return next == '.' && (is_region || host_syntax_is_generic_label(suffix));
}

/* Returns the byte after the first number of an IPv4 address, which may be written with "-" or "_" for ".". */
static char ipv4_separator(struct bytes address) {
    return ascii_at(address, ascii_span(address, ascii_is_digit).length);
}

static bool is_meant_as_host(const struct pseudonym *entry, struct bytes text, struct bytes name) {
    if (entry->form == HOST_IPV4)
        return host_syntax_ipv4(name, ipv4_separator(name)).length == name.length;
    if (host_syntax_is_in_code(text, name))
        return false;
    if (entry->form == HOST_WORD)
        return bytes_is(name, entry->name) && is_word_meant_as_host(text, name);
    return !is_import_path(text, name);
}

static const struct pseudonym *find_longest(const struct pseudonyms *pseudonyms, struct bytes text, size_t pos) {
    struct bytes rest = bytes_prefix(bytes_skip(text, pos), MAX_HOST_NAME + 1);
    if (!host_table_has_first_run(pseudonyms, ascii_span(rest, ascii_is_alnum)))
        return NULL;
    struct bytes groups = host_syntax_hex_groups(rest);
    if (groups.length) {
        const struct pseudonym *entry = host_table_find(pseudonyms, groups);
        if (entry)
            return entry;
    }
    for (size_t length = ascii_span(rest, ascii_is_word).length; length > 0; length--) {
        bool ends_label = ascii_is_alnum(rest.data[length - 1]) && !ascii_is_alnum(ascii_at(rest, length));
        if (!ends_label)
            continue;
        struct bytes name = bytes_prefix(rest, length);
        const struct pseudonym *entry = host_table_find(pseudonyms, name);
        if (entry && is_meant_as_host(entry, text, name))
            return entry;
    }
    return NULL;
}

/* The text keeps its own separators between labels and numbers. A metric's name, for example, has "_" there. */
static void write_stand_in(const struct pseudonym *entry, char *name) {
    size_t length = strlen(entry->stand_in);
    char separator = ipv4_separator((struct bytes){name, length});
    for (size_t i = 0; i < length; i++) {
        if (entry->stand_in[i] == '.' && entry->form == HOST_IPV4)
            name[i] = separator;
        else if (entry->stand_in[i] != '.' || !is_separator(name[i]))
            name[i] = entry->stand_in[i];
    }
}

void pseudonyms_replace(void *pseudonyms, char *data, size_t length, size_t from, size_t limit) {
    struct bytes text = {data, length};
    for (size_t pos = from; pos < limit; pos++) {
        if (!host_syntax_starts_name(text, pos))
            continue;
        const struct pseudonym *entry = find_longest(pseudonyms, text, pos);
        if (!entry || !entry->stand_in)
            continue;
        write_stand_in(entry, data + pos);
        pos += strlen(entry->stand_in) - 1;
    }
}
