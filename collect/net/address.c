#include "net/address.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

#include "base/ascii.h"
#include "net/url.h"

static void set_prefix_and_query(struct arena *arena, const struct url *url, struct address *address) {
    struct bytes path = bytes_of(url->path);
    /* People paste the URL of a pprof page, or the one they give to `go tool pprof`. Only its prefix is used. */
    ptrdiff_t pprof = bytes_find(path, "/debug/pprof");
    if (pprof >= 0)
        path = bytes_prefix(path, (size_t)pprof);
    else
        address->query = url->query;
    address->prefix = arena_copy(arena, ascii_trim_end(path, "/"));
}

static struct error *parse_url(struct arena *arena, const char *text, struct address *address) {
    bool has_scheme = strstr(text, "://") != NULL;
    if (!has_scheme)
        text = arena_printf(arena, "http://%s%s", *text == ':' ? "127.0.0.1" : "", text);
    struct url url;
    if (!url_parse(arena, text, &url))
        return error_new("it is not an address; write host:port, [::1]:port, a URL or unix:///path");
    bool is_https = strcmp(url.scheme, "https") == 0;
    if (!is_https && strcmp(url.scheme, "http") != 0)
        return error_new("%s:// is not spoken here; use http://, https:// or unix://", url.scheme);
    if (url.port < 0 && !has_scheme)
        return error_new("it has no port; write host:port, a URL or unix:///path");
    if (url.port < 0)
        url.port = is_https ? 443 : 80;

    if (url.user)
        address->login = arena_printf(arena, "%s:%s", url.user, url.password ? url.password : "");
    if (has_scheme)
        address->scheme = url.scheme;
    address->host = url.host;
    address->port = (uint16_t)url.port;
    set_prefix_and_query(arena, &url, address);
    address->endpoint = arena_printf(arena, "%s:%d", url.host, url.port);
    address->display = arena_printf(arena, "%s%s%s", is_https ? "https://" : "", address->endpoint, address->prefix);
    return NULL;
}

struct error *address_parse(struct arena *arena, const char *text, struct address *address) {
    struct bytes rest = bytes_trim(bytes_of(text));
    *address = (struct address){.host = "localhost", .port = 80, .prefix = ""};
    if (!bytes_consume(&rest, "unix://"))
        return parse_url(arena, arena_copy(arena, rest), address);
    address->socket_path = arena_copy(arena, rest);
    address->endpoint = arena_printf(arena, "unix://%s", address->socket_path);
    address->display = address->endpoint;
    if (rest.length == 0)
        return error_new("it has no path; write unix:///path");
    return NULL;
}

const char *address_escape(struct arena *arena, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    arena_defer(arena, curl_free, escaped);
    return escaped ? escaped : ""; /* libcurl refuses a string of several megabytes */
}

bool address_is_loopback(const struct address *address) {
    struct in_addr ip;
    if (inet_pton(AF_INET, address->host, &ip) == 1)
        return ntohl(ip.s_addr) >> 24 == 127 || ip.s_addr == 0;
    return strcasecmp(address->host, "localhost") == 0 || strcmp(address->host, "[::1]") == 0;
}

bool address_is_behind_kubernetes(const struct address *address) {
    const char *api = strstr(address->prefix, "/api/v1/");
    return api && strstr(api, "/proxy");
}

bool address_equal(const struct address *a, const struct address *b) {
    if (a->socket_path || b->socket_path)
        return strcmp(a->endpoint, b->endpoint) == 0;
    return a->port == b->port &&
           (strcasecmp(a->host, b->host) == 0 || (address_is_loopback(a) && address_is_loopback(b)));
}
