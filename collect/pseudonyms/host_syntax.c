#include "pseudonyms/host_syntax.h"

#include <arpa/inet.h>

#include "base/alloc.h"
#include "base/ascii.h"

enum { MAX_TOKEN_SIDE = 256, MAX_IPV6 = 39 };

static const char top_level_domains[] =
    "com net org io co ai edu gov mil biz cloud tech dev internal local localdomain lan corp intranet home private "
    "example test eu de uk fr nl be at ch se no fi dk es it pt cz ru ua cn jp kr in sg au nz ca us br mx za ";

static const char generic_labels[] =
    "localhost consul vault nomad etcd prometheus kubernetes kubelet kube-system go java dotnet nginx redis postgres "
    "mysql docker linux server servers client clients agent node nodes host hosts master main leader follower primary "
    "replica worker cluster svc pod service services global default dc1 www api app web db cache proxy backend frontend "
    "http https tcp udp rpc grpc dns unix raft serf gossip system runtime cpu heap memory profile trace thread log logs "
    "json txt metrics targets files name address error unknown none null true false self all any compute ec2 ";

static const char public_domains[] =
    "k8s.io kubernetes.io x-k8s.io golang.org go.dev gopkg.in github.com uber.org hashicorp.com consul.io "
    "nomadproject.io vaultproject.io prometheus.io etcd.io opentelemetry.io docker.io w3.org microsoft.com java.com ";

static bool ends_in_color_code(struct bytes text) {
    enum { MAX_PARAMETERS_LENGTH = 16 };
    if (!bytes_ends_with(text, "m"))
        return false;
    size_t pos = text.length - 1;
    size_t min_pos = pos - MIN(pos, MAX_PARAMETERS_LENGTH);
    while (pos > min_pos && (ascii_is_digit(text.data[pos - 1]) || text.data[pos - 1] == ';'))
        pos--;
    return pos > 0 && text.data[pos - 1] == '[';
}

bool host_syntax_starts_name(struct bytes text, size_t pos) {
    if (!ascii_is_alnum(text.data[pos]))
        return false;
    char previous = ascii_at(text, pos - 1);
    if (!ascii_is_alnum(previous))
        return true;
    if (ascii_at(text, pos - 2) == '\\')
        return ascii_is_one_of(previous, "nrt");
    if (ascii_at(text, pos - 3) == '%' || (pos >= 6 && bytes_starts_with(bytes_skip(text, pos - 6), "\\u00")))
        return ascii_is_hex(previous);
    return previous == 'm' && ends_in_color_code(bytes_prefix(text, pos));
}

/* Removes a number from 0 to 255, without leading zeros, from `rest`. */
static bool consume_octet(struct bytes *rest) {
    struct bytes digits = ascii_span(bytes_prefix(*rest, 4), ascii_is_digit);
    int64_t number = 0;
    if (!bytes_to_int(digits, &number) || number > 255 || (digits.length > 1 && digits.data[0] == '0'))
        return false;
    *rest = bytes_skip(*rest, digits.length);
    return true;
}

struct bytes host_syntax_ipv4(struct bytes text, char separator) {
    struct bytes none = {text.data, 0};
    struct bytes rest = text;
    for (int i = 0; i < 4; i++) {
        if (i > 0) {
            if (ascii_at(rest, 0) != separator)
                return none;
            rest = bytes_skip(rest, 1);
        }
        if (!consume_octet(&rest))
            return none;
    }
    if (ascii_is_alnum(ascii_at(rest, 0)))
        return none;
    return bytes_prefix(text, text.length - rest.length);
}

static bool is_colon(char c) {
    return c == ':';
}

static bool is_hex_or_colon(char c) {
    return ascii_is_hex(c) || c == ':';
}

struct bytes host_syntax_hex_groups(struct bytes text) {
    struct bytes none = {text.data, 0};
    struct bytes run = ascii_span(bytes_prefix(text, MAX_IPV6 + strlen(":65535:")), is_hex_or_colon);
    if (ascii_is_alnum(ascii_at(text, run.length)))
        return none;
    if (bytes_ends_with(run, ":") && !bytes_ends_with(run, "::"))
        run.length--;
    size_t colons = ascii_count(run, is_colon);
    if (colons < 2)
        return none;
    /* Java and netstat append a port without brackets. It shows as a ninth group, or as a group that is too long. */
    size_t last_colon = (size_t)bytes_find_last(run, ':');
    if (colons == 8 || (colons > 2 && run.length - last_colon > strlen(":ffff")))
        run.length = last_colon;
    return run;
}

bool host_syntax_is_mac(struct bytes text) {
    if (text.length != strlen("00:11:22:33:44:55"))
        return false;
    for (size_t i = 0; i < text.length; i++) {
        bool is_valid = i % 3 == 2 ? text.data[i] == ':' : ascii_is_hex(text.data[i]);
        if (!is_valid)
            return false;
    }
    return true;
}

bool host_syntax_is_identifying_ipv4(struct bytes address) {
    enum { LOOPBACK = 127, FIRST_MULTICAST = 224 };
    int64_t first = 0;
    bytes_to_int(ascii_span(address, ascii_is_digit), &first);
    return first != 0 && first != LOOPBACK && first < FIRST_MULTICAST && !bytes_is(address, "169.254.169.254");
}

bool host_syntax_is_identifying_ipv6(struct bytes address) {
    if (address.length > MAX_IPV6)
        return false;
    char text[MAX_IPV6 + 1] = {0};
    memcpy(text, address.data, address.length);
    uint8_t binary[16];
    if (inet_pton(AF_INET6, text, binary) != 1)
        return false;
    bool is_global = (binary[0] & 0xe0) == 0x20;
    bool is_local = binary[0] >= 0xfc && binary[0] <= 0xfe; /* unique local or link-local */
    return is_global || is_local;
}

bool host_syntax_is_top_level_domain(struct bytes label) {
    return ascii_all(label, ascii_is_lower) && ascii_is_in_word_list(label, top_level_domains);
}

bool host_syntax_is_generic_label(struct bytes label) {
    return label.length < 2 || ascii_is_in_word_list(label, generic_labels) ||
           ascii_is_in_word_list(label, top_level_domains);
}

bool host_syntax_is_public_domain(struct bytes name) {
    for (; name.length; bytes_cut(&name, '.')) {
        if (ascii_is_in_word_list(name, public_domains))
            return true;
    }
    return false;
}

static bool is_token_byte(char c) {
    return (uint8_t)c > ' ' && c != '"' && c != '\'' && c != '=' && c != '\\';
}

struct bytes host_syntax_token_around(struct bytes text, struct bytes name) {
    size_t start = (size_t)(name.data - text.data);
    size_t end = start + name.length;
    size_t min_start = start - MIN(start, MAX_TOKEN_SIDE);
    while (start > min_start && is_token_byte(text.data[start - 1]))
        start--;
    end += ascii_span(bytes_prefix(bytes_skip(text, end), MAX_TOKEN_SIDE), is_token_byte).length;
    return (struct bytes){text.data + start, end - start};
}

bool host_syntax_is_in_code(struct bytes text, struct bytes name) {
    struct bytes token = host_syntax_token_around(text, name);
    if (bytes_contains(token, "://"))
        return false;
    struct bytes after = bytes_skip(token, (size_t)(name.data - token.data) + name.length);
    if (bytes_ends_with(bytes_prefix(text, (size_t)(token.data - text.data)), "created by "))
        return true;
    /* "db-1(10.0.0.1)" is not a call. */
    bool is_call = bytes_contains(after, "(") && after.data[0] != '(' && after.data[0] != ':';
    return is_call || bytes_contains(after, "+0x") || bytes_contains(after, ".go:") || bytes_ends_with(after, ".go") ||
           bytes_contains(after, ".java:");
}
