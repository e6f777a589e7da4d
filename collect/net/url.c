#include "net/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>

#include "parse/regex.h"

/* The host may hold no delimiter, so that libcurl finds the same host in a URL that is built from these parts. */
#define URL_PATTERN \
    "(?!.*[\\x00-\\x20\\x7f])^([A-Za-z][A-Za-z0-9+.-]*+)://" \
    "(?:([^:@/?#]*+)(?::([^@/?#]*+))?@)?" \
    "(?:\\[([0-9A-Fa-f:.]++)(?:%(?:25)?([\\w.-]++))?\\]|([\\w.~|\\x80-\\xff-]++))" \
    "(?::(\\d*+))?" \
    "(/[^?#]*+)?(?:\\?([^#]*+))?(?:#.*+)?\\z"

enum { SCHEME = 1, USER, PASSWORD, IPV6, ZONE, NAME, PORT, PATH, QUERY };

const char *url_decode(struct arena *arena, struct bytes text) {
    char *decoded = curl_easy_unescape(NULL, arena_copy(arena, text), 0, NULL);
    if (!decoded)
        return "";
    arena_defer(arena, curl_free, decoded);
    return decoded;
}

static const char *lower_case(struct arena *arena, struct bytes text) {
    char *copy = arena_copy(arena, text);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

/* Returns NULL if `text` is not an IPv6 address. */
static const char *ipv6_host(struct arena *arena, struct bytes text, struct bytes zone) {
    struct in6_addr ip;
    char standard[INET6_ADDRSTRLEN];
    if (inet_pton(AF_INET6, arena_copy(arena, text), &ip) != 1)
        return NULL;
    inet_ntop(AF_INET6, &ip, standard, sizeof standard);
    if (zone.length)
        return arena_printf(arena, "[%s%%25%.*s]", standard, BYTES_ARG(zone));
    return arena_printf(arena, "[%s]", standard);
}

/* The resolver reads 127.1 and 0x7f000001 as 127.0.0.1, so they are written that way. */
static const char *name_or_ipv4_host(struct arena *arena, struct bytes text) {
    const char *name = arena_copy(arena, text);
    struct in_addr ip;
    char standard[INET_ADDRSTRLEN];
    if (!inet_aton(name, &ip))
        return name;
    inet_ntop(AF_INET, &ip, standard, sizeof standard);
    return arena_copy(arena, bytes_of(standard));
}

static bool parse_port(struct bytes text, int *port) {
    int64_t number = -1;
    if (text.length && (!bytes_to_int(text, &number) || number > UINT16_MAX))
        return false;
    *port = (int)number;
    return true;
}

bool url_parse(struct arena *arena, const char *text, struct url *url) {
    AUTO(regex) regex = regex_must_compile(URL_PATTERN);
    *url = (struct url){.path = ""};
    if (!regex_matches(regex, bytes_of(text)))
        return false;

    url->scheme = lower_case(arena, regex_group(regex, SCHEME));
    if (regex_group(regex, USER).data)
        url->user = url_decode(arena, regex_group(regex, USER));
    if (regex_group(regex, PASSWORD).data)
        url->password = url_decode(arena, regex_group(regex, PASSWORD));
    if (regex_group(regex, IPV6).data)
        url->host = ipv6_host(arena, regex_group(regex, IPV6), regex_group(regex, ZONE));
    else
        url->host = name_or_ipv4_host(arena, regex_group(regex, NAME));
    if (regex_group(regex, PATH).data)
        url->path = arena_copy(arena, regex_group(regex, PATH));
    if (regex_group(regex, QUERY).length)
        url->query = arena_copy(arena, regex_group(regex, QUERY));
    return url->host && parse_port(regex_group(regex, PORT), &url->port);
}
