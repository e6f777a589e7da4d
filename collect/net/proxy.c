#include "net/proxy.h"

#include <arpa/inet.h>
#include <strings.h>

struct ip {
    uint8_t bytes[16];
    int64_t bits; /* 32 or 128; 0 if the text is not an IP address */
};

/* Returns the first of the two variables that is set and not empty, or NULL. */
static const char *getenv_either(const char *upper, const char *lower) {
    const char *value = getenv(upper);
    if (!value || !*value)
        value = getenv(lower);
    if (!value || !*value)
        return NULL;
    return value;
}

static struct ip parse_ip(struct bytes text) {
    if (bytes_ends_with(text, "]") && bytes_consume(&text, "["))
        text.length--;
    AUTO_FREE char *copy = bytes_dup(text);
    struct ip ip = {0};
    if (inet_pton(AF_INET, copy, ip.bytes) == 1)
        ip.bits = 32;
    else if (inet_pton(AF_INET6, copy, ip.bytes) == 1)
        ip.bits = 128;
    return ip;
}

static bool is_in_network(struct ip ip, struct ip network, int64_t prefix_bits) {
    if (!ip.bits || ip.bits != network.bits || prefix_bits < 0 || prefix_bits > ip.bits)
        return false;
    for (int64_t bit = 0; bit < prefix_bits; bit++)
        if ((ip.bytes[bit / 8] ^ network.bytes[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

/* "example.com" matches that name and its subdomains. ".example.com" and "*.example.com" match only the subdomains. */
static bool is_in_domain(const char *host, struct bytes domain) {
    bool only_subdomains = bytes_starts_with(domain, "*.") || bytes_starts_with(domain, ".");
    if (only_subdomains)
        bytes_cut(&domain, '.');
    if (domain.length == 0 || strlen(host) < domain.length)
        return false;
    const char *suffix = host + strlen(host) - domain.length;
    if (strncasecmp(suffix, domain.data, domain.length) != 0)
        return false;
    if (suffix == host)
        return !only_subdomains;
    return suffix[-1] == '.';
}

/* An entry of NO_PROXY is "*", a network in CIDR form, or an IP address or domain with an optional port. */
static bool matches_entry(const struct address *address, struct bytes entry) {
    if (bytes_is(entry, "*"))
        return true;
    struct ip ip = parse_ip(bytes_of(address->host));
    if (bytes_contains(entry, "/")) {
        struct ip network = parse_ip(bytes_cut(&entry, '/'));
        int64_t prefix_bits = 0;
        return bytes_to_int(entry, &prefix_bits) && is_in_network(ip, network, prefix_bits);
    }
    ptrdiff_t colon = bytes_find_last(entry, ':');
    if (colon >= 0 && !parse_ip(entry).bits) {
        int64_t port = 0;
        if (!bytes_to_int(bytes_skip(entry, (size_t)colon + 1), &port) || port != address->port)
            return false;
        entry = bytes_prefix(entry, (size_t)colon);
    }
    if (ip.bits)
        return is_in_network(ip, parse_ip(entry), ip.bits);
    return is_in_domain(address->host, entry);
}

static bool is_in_no_proxy(const struct address *address) {
    const char *no_proxy = getenv_either("NO_PROXY", "no_proxy");
    if (!no_proxy)
        return false;
    struct bytes entries = bytes_of(no_proxy);
    while (entries.length) {
        if (matches_entry(address, bytes_trim(bytes_cut(&entries, ','))))
            return true;
    }
    return false;
}

const char *proxy_from_environment(const struct address *address, bool tls) {
    if (address->socket_path || address_is_loopback(address) || is_in_no_proxy(address))
        return NULL;
    if (tls)
        return getenv_either("HTTPS_PROXY", "https_proxy");
    return getenv_either("HTTP_PROXY", "http_proxy");
}
