/* The first pass. Addresses and full domain names are recognized by their form, and short names by their context. */
#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"
#include "redact/classify/randomness.h"

enum { MAX_NEARBY = 200, MIN_SERVICE_PORT = 80 };

/* The endings of keys whose value is a host, in lower case and without "_" or "-". After these, even a plain word is a
 * host's name. */
static const char host_keys[] = "hostname nodename servername fqdn host ";

/* After these it could be anything, as in "server=true". */
static const char likely_host_keys[] = "node server instance peer member leader addr address endpoint remote ";

/* Words that come before a host's name in the logs of Go's resolver, Serf and memberlist. */
static const char host_verbs[] = "lookup eventmemberjoin eventmemberleave eventmemberfailed eventmemberupdate "
                                 "eventmemberreap suspect marking ";

/* What the surrounding text says about a word. */
enum host_likelihood {
    UNLIKELY_HOST, /* only a full domain name counts */
    LIKELY_HOST,   /* a name with a digit or a hyphen counts too */
    CERTAIN_HOST,  /* so does a plain word */
};

static bool is_name_byte(char c) {
    return ascii_is_alnum(c) || c == '-' || c == '.';
}

/* A stand-in from an earlier run is not added as a name, so a bundle can be pseudonymized twice. */
static void add_name(struct pseudonyms *pseudonyms, struct bytes name) {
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
    enum { MIN_HEX_ID = 8, CONTAINER_ID_LENGTH = 12 }; /* Docker uses a container's short id as its host name */
    if (name.length == 0 || name.length > MAX_HOST_NAME || !ascii_all(name, is_name_byte))
        return false;
    bool is_hex_id = name.length >= MIN_HEX_ID && name.length != CONTAINER_ID_LENGTH && ascii_all(name, ascii_is_hex);
    if (is_hex_id || randomness_is_uuid(name))
        return false;
    return ascii_is_alnum(name.data[0]) && ascii_count(name, ascii_is_letter) && !bytes_contains(name, "..") &&
           !host_syntax_is_public_domain(name);
}

/* A target is named "HOST-PORT" or "HOST-pidN", and only HOST needs a stand-in. */
static bool is_target_of_known_host(const struct pseudonyms *pseudonyms, struct bytes name) {
    ptrdiff_t hyphen = bytes_find_last(name, '-');
    if (hyphen <= 0)
        return false;
    struct bytes number = bytes_skip(name, (size_t)hyphen + 1);
    bool is_pid = bytes_consume(&number, "pid");
    if (!ascii_all(number, ascii_is_digit) || (!is_pid && number.length < strlen("8500")))
        return false;
    return host_table_find(pseudonyms, bytes_prefix(name, (size_t)hyphen)) != NULL;
}

/* Adds a full name, and also its first label, since that is what the machine calls itself. */
static void add_host(struct pseudonyms *pseudonyms, struct bytes name, bool allow_plain_word) {
    if (!could_be_host(name) || is_all_generic(name) || is_target_of_known_host(pseudonyms, name))
        return;
    struct bytes domain = name;
    struct bytes first = bytes_cut(&domain, '.');
    if (domain.length)
        add_name(pseudonyms, name);
    if (host_syntax_is_generic_label(first) || !ascii_count(first, ascii_is_letter))
        return;
    if (allow_plain_word || !ascii_all(first, ascii_is_letter))
        add_name(pseudonyms, first);
}

void pseudonyms_add_host(struct pseudonyms *pseudonyms, struct bytes name) {
    add_host(pseudonyms, name, true);
}

/* The word before a value: `key=`, `"key": "`, or a word and a space. */
struct preceding_key {
    struct bytes key; /* empty if nothing separates it from the value */
    bool is_setting;  /* the syntax is logfmt, JSON or YAML, and not a sentence */
};

static struct preceding_key read_preceding_key(struct bytes before) {
    struct bytes text = ascii_trim_end(before, " \t\"'\\=:[");
    struct bytes separator = bytes_skip(before, text.length);
    if (separator.length == 0)
        return (struct preceding_key){separator, false};
    size_t start = text.length;
    while (start > 0 && ascii_is_word(text.data[start - 1]))
        start--;
    struct bytes before_indent = ascii_trim_end(bytes_prefix(text, start), " \t-");
    bool starts_line = before_indent.length == 0 || bytes_ends_with(before_indent, "\n");
    bool is_yaml = starts_line && bytes_is(separator, ": ");
    bool is_json = bytes_contains(separator, ":") && bytes_contains(separator, "\"");
    return (struct preceding_key){bytes_skip(text, start), is_yaml || is_json || bytes_contains(separator, "=")};
}

/* Whether the letters of `key`, in lower case, end in one of the space-separated `endings`. */
static bool key_ends_in(struct bytes key, const char *endings) {
    char letters[32];
    size_t length = 0;
    key = bytes_skip(key, key.length - MIN(key.length, sizeof letters));
    for (size_t i = 0; i < key.length; i++) {
        if (ascii_is_letter(key.data[i]))
            letters[length++] = (char)(key.data[i] | 0x20);
    }
    struct bytes rest = bytes_of(endings);
    while (rest.length) {
        struct bytes ending = bytes_cut(&rest, ' ');
        if (length >= ending.length && memcmp(letters + length - ending.length, ending.data, ending.length) == 0)
            return true;
    }
    return false;
}

static bool is_between_json_members(char c) {
    return ascii_is_one_of(c, "\"\\, \t\r\n");
}

/* "Name" is a host's name in an object that also has an address, as in a list of members. */
static enum host_likelihood likelihood_of_name_key(struct bytes before, struct bytes after) {
    struct bytes next_key = ascii_span(ascii_skip(after, is_between_json_members), ascii_is_letter);
    if (ascii_is_in_word_list(next_key, "addr address nodeclass "))
        return CERTAIN_HOST;
    struct bytes object = bytes_skip(before, (size_t)(bytes_find_last(before, '{') + 1));
    if (bytes_contains(object, "\"Address\"") || bytes_contains(object, "\"HTTPAddr\""))
        return LIKELY_HOST;
    return UNLIKELY_HOST;
}

/* Whether `after` starts with ":PORT". A number that goes on, as in a time or a source position, is not a port. */
static bool has_port(struct bytes after) {
    if (!bytes_consume(&after, ":"))
        return false;
    struct bytes digits = ascii_span(after, ascii_is_digit);
    int64_t port = 0;
    if (!bytes_to_int(digits, &port) || port < MIN_SERVICE_PORT || port > UINT16_MAX)
        return false;
    char next = ascii_at(after, digits.length);
    bool continues = ascii_is_alnum(next) || (next != ' ' && ascii_is_digit(ascii_at(after, digits.length + 1)));
    return !continues;
}

/* Recognizes the position of "web-1" in "10:00:00 web-1 sshd[7]: ", as syslog and the journal write it. */
static bool is_syslog_host(struct bytes before, struct bytes after) {
    if (!bytes_ends_with(before, " ") || !bytes_consume(&after, " "))
        return false;
    struct bytes tag = ascii_span(after, ascii_is_word);
    bool has_pid = ascii_at(after, tag.length) == '[' && ascii_is_digit(ascii_at(after, tag.length + 1));
    if (!tag.length || !(has_pid || bytes_starts_with(after, "kernel: ")))
        return false;
    before = ascii_trim_end(before, " ");
    struct bytes time = bytes_skip(before, ascii_trim_end(before, "0123456789:.+-Z").length);
    return time.length >= strlen("10:00:00") && bytes_contains(time, ":");
}

static enum host_likelihood likelihood_from_key(struct bytes before, struct bytes name, struct bytes after) {
    struct preceding_key preceding = read_preceding_key(before);
    struct bytes key = preceding.key;
    char next = ascii_at(after, 0);
    if (!key.length || next == '_' || next == '=')
        return UNLIKELY_HOST;
    bool is_likely;
    if (preceding.is_setting) {
        if (ascii_is_in_word_list(key, "name "))
            return likelihood_of_name_key(before, after);
        if (key_ends_in(key, host_keys))
            return bytes_starts_with(after, "://") ? UNLIKELY_HOST : CERTAIN_HOST;
        if (ascii_is_in_word_list(key, "node ") && next != ':')
            return CERTAIN_HOST;
        is_likely = key_ends_in(key, likely_host_keys);
    } else {
        is_likely = ascii_is_in_word_list(key, host_verbs);
    }
    return is_likely && ascii_is_letter(name.data[0]) ? LIKELY_HOST : UNLIKELY_HOST;
}

static enum host_likelihood likelihood_of(struct bytes before, struct bytes name, struct bytes after) {
    if (bytes_ends_with(before, "://") || bytes_ends_with(before, ":\\/\\/") || bytes_ends_with(before, "%2F%2F")) {
        bool is_user = ascii_at(after, 0) == ':' && !ascii_is_digit(ascii_at(after, 1));
        return is_user ? UNLIKELY_HOST : CERTAIN_HOST;
    }
    bool is_log_level =
        ascii_all(name, ascii_is_upper) || ascii_is_in_word_list(name, "trace debug info notice warn warning fatal ");
    if (!is_log_level && is_syslog_host(before, after))
        return CERTAIN_HOST;

    bool is_dotted = bytes_contains(name, ".");
    bool is_domain = is_dotted && host_syntax_is_top_level_domain(last_label(name));
    if (bytes_ends_with(before, "@")) {
        if (is_domain)
            return LIKELY_HOST;
        if (has_port(after))
            return CERTAIN_HOST;
    }
    if (!ascii_is_one_of(ascii_at(before, before.length - 1), " \t\"'=:[("))
        return UNLIKELY_HOST;
    if (has_port(after) && ascii_is_letter(name.data[0]) && (is_domain || !is_dotted))
        return LIKELY_HOST;
    return likelihood_from_key(before, name, after);
}

/* Decides for a dotted name with no helpful context. It must not be a package, a metric or part of a path. */
static bool is_bare_domain(struct bytes text, struct bytes before, struct bytes name) {
    struct bytes rest = name;
    struct bytes first = bytes_cut(&rest, '.');
    struct bytes last = last_label(name);
    if (!rest.length || ascii_count(name, ascii_is_upper) || bytes_ends_with(before, "/"))
        return false;
    bool has_known_suffix;
    if (bytes_is(last, "consul"))
        has_known_suffix = bytes_contains(name, ".service.") || bytes_contains(name, ".node.");
    else if (rest.length == last.length) /* with only two labels, a country code may be a file's extension */
        has_known_suffix = ascii_is_in_word_list(last, "com net org internal local lan corp ");
    else
        has_known_suffix = host_syntax_is_top_level_domain(last);
    if (!has_known_suffix || ascii_is_in_word_list(first, "java javax jdk sun com org io net runtime system "))
        return false;
    return !bytes_is(read_preceding_key(before).key, "Name") && !host_syntax_is_in_code(text, name);
}

static bool is_version(struct bytes before, struct bytes address) {
    struct bytes key = read_preceding_key(before).key;
    bool follows_product = bytes_ends_with(before, "/") && bytes_ends_with(address, ".0.0"); /* Chrome/120.0.0.0 */
    bool follows_digits = bytes_ends_with(before, ".") && ascii_is_digit(ascii_at(before, before.length - 2));
    return follows_product || follows_digits || key_ends_in(key, "version ");
}

/* Adds the IP or MAC address at the start of `rest`. Returns how many bytes to skip, or 0 if there is none. */
static size_t find_address(struct pseudonyms *pseudonyms, struct bytes before, struct bytes rest) {
    struct bytes address = host_syntax_ipv4(rest, '.');
    if (address.length) {
        if (host_syntax_is_identifying_ipv4(address) && !is_version(before, address))
            add_name(pseudonyms, address);
        return address.length;
    }
    address = host_syntax_hex_groups(rest);
    bool is_mac = host_syntax_is_mac(address) && !bytes_starts_with(address, "00:00:00");
    if (!address.length || !(is_mac || host_syntax_is_identifying_ipv6(address)))
        return 0;
    add_name(pseudonyms, address);
    return address.length;
}

/* EC2 names a machine after its address: ip-10-0-0-1. Returns whether `name` has that form. */
static bool find_dashed_address(struct pseudonyms *pseudonyms, struct bytes name) {
    if (!bytes_starts_with(name, "ip-") && !bytes_starts_with(name, "ec2-"))
        return false;
    bytes_cut(&name, '-');
    AUTO_FREE char *address = bytes_dup(host_syntax_ipv4(name, '-'));
    if (!*address)
        return false;
    for (char *c = address; *c; c++) {
        if (*c == '-')
            *c = '.';
    }
    if (host_syntax_is_identifying_ipv4(bytes_of(address)))
        add_name(pseudonyms, bytes_of(address));
    return true;
}

static void find_name(struct pseudonyms *pseudonyms, struct bytes text, struct bytes before, struct bytes name) {
    if (name.length < 2 || !ascii_count(name, ascii_is_letter))
        return;
    if (find_dashed_address(pseudonyms, name))
        return;
    struct bytes after = bytes_skip(text, (size_t)(name.data - text.data) + name.length);
    enum host_likelihood likelihood = likelihood_of(before, name, bytes_prefix(after, MAX_NEARBY));
    struct bytes rest = name;
    struct bytes first = bytes_cut(&rest, '.');
    bool is_domain = rest.length && host_syntax_is_top_level_domain(last_label(name));
    if (likelihood == UNLIKELY_HOST) {
        if ((is_domain || bytes_ends_with(name, ".consul")) && is_bare_domain(text, before, name))
            add_host(pseudonyms, name, false);
    } else if (is_domain || bytes_ends_with(before, "/") || bytes_ends_with(before, "@")) {
        add_host(pseudonyms, name, rest.length == 0);
    } else {
        /* After a cluster member's name and a dot comes its region or datacenter. */
        add_host(pseudonyms, first, likelihood == CERTAIN_HOST);
    }
}

void pseudonyms_find(void *pseudonyms, char *data, size_t length, size_t from, size_t limit) {
    struct bytes text = {data, length};
    size_t name_end = 0;
    for (size_t pos = from; pos < limit; pos++) {
        if (!host_syntax_starts_name(text, pos))
            continue;
        struct bytes rest = bytes_skip(text, pos);
        struct bytes before = bytes_skip(bytes_prefix(text, pos), pos - MIN(pos, MAX_NEARBY));
        size_t address_length = ascii_is_hex(data[pos]) ? find_address(pseudonyms, before, rest) : 0;
        if (address_length) {
            pos += address_length - 1;
            continue;
        }
        /* An address may start at any label of a name, but another name may not. */
        bool is_inside_name = pos < name_end && !ascii_is_alnum(data[pos - 1]);
        if (is_inside_name || ascii_at(text, pos - 1) == '_')
            continue;
        struct bytes name = ascii_trim_end(ascii_span(bytes_prefix(rest, MAX_HOST_NAME + 1), is_name_byte), ".-");
        name_end = pos + name.length;
        find_name(pseudonyms, text, before, name);
    }
}
