/* The first pass. Addresses and full domain names are known by their form, and short names by where they stand. */
#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"
#include "redact/classify/randomness.h"

enum { MAX_NEARBY = 200, MIN_SERVICE_PORT = 80 };

/* The ends of names of settings, in lower case and without "_" or "-". After the first kind, even a plain word is a
 * host's name. After the second it could be anything, as in "server=true". */
static const char host_keys[] = "hostname nodename servername fqdn host ";
static const char likely_host_keys[] = "node server instance peer member leader addr address endpoint remote ";

/* Words that stand before a host's name in the logs of Go's resolver, Serf and memberlist. */
static const char host_verbs[] = "lookup eventmemberjoin eventmemberleave eventmemberfailed eventmemberupdate "
                                 "eventmemberreap suspect marking ";

enum host_likelihood { UNLIKELY_HOST, LIKELY_HOST, CERTAIN_HOST };

static bool is_name_byte(char c) {
    return ascii_is_alnum(c) || c == '-' || c == '.';
}

static void add(struct pseudonyms *pseudonyms, struct bytes name) {
    if (interner_find(pseudonyms->stand_ins, name) == INTERNER_NOT_FOUND)
        host_table_add(pseudonyms, name);
}

static bool is_all_generic(struct bytes name) {
    while (name.length) {
        if (!host_syntax_is_generic_label(bytes_cut(&name, '.')))
            return false;
    }
    return true;
}

static struct bytes last_label(struct bytes name) {
    return bytes_skip(name, (size_t)(bytes_find_last(name, '.') + 1));
}

static bool could_be_host(struct bytes name) {
    bool is_id = randomness_is_uuid(name) || (name.length >= 8 && ascii_all(name, ascii_is_hex) && name.length != 12);
    return name.length && name.length <= MAX_HOST_NAME && ascii_all(name, is_name_byte) && !is_id &&
           ascii_is_alnum(name.data[0]) && ascii_count(name, ascii_is_letter) && !bytes_contains(name, "..") &&
           !host_syntax_is_public_domain(name);
}

/* A target is named "HOST-PORT" or "HOST-pidN", and only the first part needs a stand-in. */
static bool is_target_of_known_host(const struct pseudonyms *pseudonyms, struct bytes name) {
    ptrdiff_t hyphen = bytes_find_last(name, '-');
    struct bytes suffix = bytes_skip(name, (size_t)(hyphen + 1));
    bool is_long_enough = bytes_consume(&suffix, "pid") || suffix.length >= strlen("8500");
    return hyphen > 0 && is_long_enough && ascii_all(suffix, ascii_is_digit) &&
           host_table_find(pseudonyms, bytes_prefix(name, (size_t)hyphen));
}

/* A full name teaches its first label too, since that is what the machine calls itself. */
static void add_host(struct pseudonyms *pseudonyms, struct bytes name, bool with_plain_word) {
    if (!could_be_host(name) || is_all_generic(name) || is_target_of_known_host(pseudonyms, name))
        return;
    struct bytes rest = name, first = bytes_cut(&rest, '.');
    if (rest.length)
        add(pseudonyms, name);
    if (!host_syntax_is_generic_label(first) && ascii_count(first, ascii_is_letter) &&
        (with_plain_word || !ascii_all(first, ascii_is_letter)))
        add(pseudonyms, first);
}

void pseudonyms_add_host(struct pseudonyms *pseudonyms, struct bytes name) {
    add_host(pseudonyms, name, true);
}

/* What stands before a value: `key=`, `"key": "` or a word and a space. */
struct preceding_key {
    struct bytes key;
    bool is_setting; /* with "=", or with quotes: not a sentence */
};

static struct preceding_key read_preceding_key(struct bytes before) {
    struct bytes text = ascii_trim_end(before, " \t\"'\\=:[");
    struct bytes joint = bytes_skip(before, text.length);
    size_t start = text.length;
    while (start && ascii_is_word(text.data[start - 1]))
        start--;
    bool is_setting = bytes_contains(joint, "=") || (bytes_contains(joint, ":") && bytes_contains(joint, "\""));
    /* In YAML, the key is the first word of its line. */
    struct bytes indent = ascii_trim_end(bytes_prefix(text, start), " \t-");
    is_setting |= bytes_is(joint, ": ") && (!indent.length || bytes_ends_with(indent, "\n"));
    return (struct preceding_key){joint.length ? bytes_skip(text, start) : joint, is_setting};
}

static bool key_ends_in(struct bytes key, const char *endings) {
    char letters[32];
    size_t length = 0;
    key = bytes_skip(key, key.length - MIN(key.length, sizeof letters));
    for (size_t i = 0; i < key.length; i++) {
        if (ascii_is_letter(key.data[i]))
            letters[length++] = (char)(key.data[i] | 0x20);
    }
    for (struct bytes rest = bytes_of(endings); rest.length;) {
        struct bytes ending = bytes_cut(&rest, ' ');
        if (length >= ending.length && memcmp(letters + length - ending.length, ending.data, ending.length) == 0)
            return true;
    }
    return false;
}

/* "Name" is a host's in an object that has an address too, as in a list of members. */
static enum host_likelihood likelihood_of_name_key(struct bytes before, struct bytes after) {
    struct bytes next_key = after;
    while (ascii_is_one_of(ascii_at(next_key, 0), "\"\\, \t\r\n") && next_key.length)
        next_key = bytes_skip(next_key, 1);
    if (ascii_is_in_word_list(ascii_span(next_key, ascii_is_letter), "addr address nodeclass "))
        return CERTAIN_HOST;
    struct bytes earlier = bytes_skip(before, (size_t)(bytes_find_last(before, '{') + 1));
    return bytes_contains(earlier, "\"Address\"") || bytes_contains(earlier, "\"HTTPAddr\"") ? LIKELY_HOST
                                                                                             : UNLIKELY_HOST;
}

static bool has_port(struct bytes after) {
    int64_t port = 0;
    struct bytes digits = ascii_span(bytes_skip(after, 1), ascii_is_digit);
    struct bytes rest = bytes_skip(after, digits.length + 1);
    bool goes_on =
        ascii_is_alnum(ascii_at(rest, 0)) || (rest.length > 1 && ascii_is_digit(rest.data[1]) && *rest.data != ' ');
    return ascii_at(after, 0) == ':' && bytes_to_int(digits, &port) && port >= MIN_SERVICE_PORT && port <= UINT16_MAX &&
           !goes_on;
}

/* "10:00:00 web-1 sshd[7]: ", as syslog and the journal write it. */
static bool is_syslog_host(struct bytes before, struct bytes after) {
    if (!bytes_consume(&after, " ") || !bytes_ends_with(before, " "))
        return false;
    struct bytes time = ascii_trim_end(before, " "), tag = ascii_span(after, ascii_is_word);
    size_t digits = ascii_trim_end(time, "0123456789:.+-Z").length;
    struct bytes rest = bytes_skip(after, tag.length);
    bool has_tag = tag.length && ((bytes_starts_with(rest, "[") && ascii_is_digit(ascii_at(rest, 1))) ||
                                  bytes_starts_with(after, "kernel: "));
    return has_tag && time.length - digits >= strlen("10:00:00") && bytes_contains(bytes_skip(time, digits), ":");
}

static enum host_likelihood likelihood_of(struct bytes before, struct bytes name, struct bytes after) {
    if (bytes_ends_with(before, "://") || bytes_ends_with(before, ":\\/\\/") || bytes_ends_with(before, "%2F%2F"))
        return ascii_at(after, 0) != ':' || ascii_is_digit(ascii_at(after, 1)) ? CERTAIN_HOST : UNLIKELY_HOST;
    bool is_level =
        ascii_all(name, ascii_is_upper) || ascii_is_in_word_list(name, "trace debug info notice warn warning fatal ");
    if (!is_level && is_syslog_host(before, after))
        return CERTAIN_HOST;
    bool is_dotted = bytes_contains(name, ".");
    bool is_domain = is_dotted && host_syntax_is_top_level_domain(last_label(name));
    if (bytes_ends_with(before, "@") && (is_domain || has_port(after)))
        return is_domain ? LIKELY_HOST : CERTAIN_HOST;
    if (!ascii_is_one_of(ascii_at(before, before.length - 1), " \t\"'=:[("))
        return UNLIKELY_HOST;
    if (has_port(after) && ascii_is_letter(name.data[0]) && (is_domain || !is_dotted))
        return LIKELY_HOST;

    struct preceding_key lead_in = read_preceding_key(before);
    if (!lead_in.key.length || ascii_at(after, 0) == '_' || ascii_at(after, 0) == '=')
        return UNLIKELY_HOST;
    if (!lead_in.is_setting)
        return ascii_is_in_word_list(lead_in.key, host_verbs) && ascii_is_letter(name.data[0]) ? LIKELY_HOST
                                                                                               : UNLIKELY_HOST;
    if (ascii_is_in_word_list(lead_in.key, "name "))
        return likelihood_of_name_key(before, after);
    if (key_ends_in(lead_in.key, host_keys))
        return bytes_starts_with(after, "://") ? UNLIKELY_HOST : CERTAIN_HOST;
    if (ascii_is_in_word_list(lead_in.key, "node ") && ascii_at(after, 0) != ':')
        return CERTAIN_HOST;
    return key_ends_in(lead_in.key, likely_host_keys) && ascii_is_letter(name.data[0]) ? LIKELY_HOST : UNLIKELY_HOST;
}

/* With nothing around it to go by, a name must not be a package's, a metric's or a path's. */
static bool is_bare_domain(struct bytes text, struct bytes before, struct bytes name) {
    struct bytes rest = name, first = bytes_cut(&rest, '.'), last = last_label(name);
    if (!rest.length || ascii_count(name, ascii_is_upper) || bytes_ends_with(before, "/"))
        return false;
    bool is_consul = bytes_is(last, "consul") && (bytes_contains(name, ".service.") || bytes_contains(name, ".node."));
    bool is_short = rest.length == last.length;
    if (!is_consul && !(is_short ? ascii_is_in_word_list(last, "com net org internal local lan corp ")
                                 : host_syntax_is_top_level_domain(last)))
        return false;
    return !ascii_is_in_word_list(first, "java javax jdk sun com org io net runtime system ") &&
           !bytes_is(read_preceding_key(before).key, "Name") && !host_syntax_is_in_code(text, name);
}

static bool is_version(struct bytes before, struct bytes address) {
    struct bytes key = read_preceding_key(before).key;
    bool follows_product = bytes_ends_with(before, "/") && bytes_ends_with(address, ".0.0"); /* Chrome/120.0.0.0 */
    bool follows_digits = bytes_ends_with(before, ".") && ascii_is_digit(ascii_at(before, before.length - 2));
    return follows_product || follows_digits || key_ends_in(key, "version ");
}

/* Returns its length, or 0 if `rest` starts with none. */
static size_t find_address(struct pseudonyms *pseudonyms, struct bytes before, struct bytes rest) {
    struct bytes address = host_syntax_ipv4(rest, '.');
    if (address.length) {
        if (host_syntax_is_identifying_ipv4(address) && !is_version(before, address))
            add(pseudonyms, address);
        return address.length;
    }
    address = host_syntax_hex_groups(rest);
    bool is_mac = host_syntax_is_mac(address) && !bytes_starts_with(address, "00:00:00");
    if (!address.length || !(is_mac || host_syntax_is_identifying_ipv6(address)))
        return 0;
    add(pseudonyms, address);
    return address.length;
}

/* EC2 names a machine after its address: ip-10-0-0-1. */
static bool find_dashed_address(struct pseudonyms *pseudonyms, struct bytes name) {
    if (!bytes_consume(&name, "ip-") && !bytes_consume(&name, "ec2-"))
        return false;
    AUTO_FREE char *address = bytes_dup(host_syntax_ipv4(name, '-'));
    for (char *dash = address; (dash = strchr(dash, '-'));)
        *dash = '.';
    if (*address && host_syntax_is_identifying_ipv4(bytes_of(address)))
        add(pseudonyms, bytes_of(address));
    return *address;
}

static void find_name(struct pseudonyms *pseudonyms, struct bytes text, struct bytes before, struct bytes name) {
    if (name.length < 2 || !ascii_count(name, ascii_is_letter) || find_dashed_address(pseudonyms, name))
        return;
    struct bytes after = bytes_skip(text, (size_t)(name.data - text.data) + name.length);
    enum host_likelihood context = likelihood_of(before, name, bytes_prefix(after, MAX_NEARBY));
    struct bytes rest = name, first = bytes_cut(&rest, '.');
    bool is_domain = rest.length && host_syntax_is_top_level_domain(last_label(name));
    if (context == UNLIKELY_HOST) {
        if (is_domain || bytes_ends_with(name, ".consul"))
            add_host(pseudonyms, is_bare_domain(text, before, name) ? name : (struct bytes){0}, false);
    } else if (is_domain || bytes_ends_with(before, "/") || bytes_ends_with(before, "@")) {
        add_host(pseudonyms, name, !rest.length);
    } else {
        /* What follows a member's name is its region or datacenter. */
        add_host(pseudonyms, first, context == CERTAIN_HOST);
    }
}

void pseudonyms_find(void *pseudonyms, char *data, size_t length, size_t from, size_t limit) {
    struct bytes text = {data, length};
    size_t name_end = 0;
    for (size_t at = from; at < limit; at++) {
        if (!host_syntax_starts_name(text, at))
            continue;
        struct bytes rest = bytes_skip(text, at);
        struct bytes before = bytes_skip(bytes_prefix(text, at), at - MIN(at, MAX_NEARBY));
        size_t address = ascii_is_hex(data[at]) ? find_address(pseudonyms, before, rest) : 0;
        if (address) {
            at += address - 1;
            continue;
        }
        /* An address is looked for in each part of a name, but a name only at its start. */
        bool is_inside = at < name_end && !ascii_is_alnum(data[at - 1]);
        if (is_inside || ascii_at(text, at - 1) == '_')
            continue;
        struct bytes name = ascii_trim_end(ascii_span(bytes_prefix(rest, MAX_HOST_NAME + 1), is_name_byte), ".-");
        name_end = at + name.length;
        find_name(pseudonyms, text, before, name);
    }
}
