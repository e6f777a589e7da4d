#include "net/address.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

/* NULL where the URL has no such part. */
static char *url_part(struct arena *arena, CURLU *url, CURLUPart which, unsigned flags) {
    char *part = NULL;
    if (curl_url_get(url, which, &part, flags) != CURLUE_OK)
        return NULL;
    arena_defer(arena, curl_free, part);
    return part;
}

static void take_path(struct arena *arena, CURLU *url, struct address *address) {
    char *path = url_part(arena, url, CURLUPART_PATH, 0);
    /* People paste the address of the page that they were looking at, or that they give to `go tool pprof`. */
    char *pprof = strstr(path, "/debug/pprof");
    size_t length = pprof ? (size_t)(pprof - path) : strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    path[length] = '\0';
    address->prefix = path;
    address->query = pprof ? NULL : url_part(arena, url, CURLUPART_QUERY, 0);
}

static struct error *parse_url(struct arena *arena, CURLU *url, const char *text, struct address *address) {
    bool has_scheme = strstr(text, "://") != NULL;
    const char *whole = has_scheme ? text : arena_printf(arena, "http://%s%s", *text == ':' ? "127.0.0.1" : "", text);
    if (curl_url_set(url, CURLUPART_URL, whole, CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
        return error_new("it is not an address; write host:port, [::1]:port, a URL or unix:///path");
    const char *scheme = url_part(arena, url, CURLUPART_SCHEME, 0);
    if (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
        return error_new("%s:// is not spoken here; use http://, https:// or unix://", scheme);
    const char *port = url_part(arena, url, CURLUPART_PORT, has_scheme ? CURLU_DEFAULT_PORT : 0);
    if (!port)
        return error_new("it has no port; write host:port, a URL or unix:///path");

    const char *user = url_part(arena, url, CURLUPART_USER, CURLU_URLDECODE);
    const char *password = url_part(arena, url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    address->login = user ? arena_printf(arena, "%s:%s", user, password ? password : "") : NULL;
    address->scheme = has_scheme ? scheme : NULL;
    address->host = url_part(arena, url, CURLUPART_HOST, 0);
    address->port = (uint16_t)strtoul(port, NULL, 10);
    take_path(arena, url, address);
    address->endpoint = arena_printf(arena, "%s:%s", address->host, port);
    address->display = arena_printf(arena, "%s%s%s", strcmp(scheme, "https") == 0 ? "https://" : "", address->endpoint,
                                    address->prefix);
    return NULL;
}

struct error *address_parse(struct arena *arena, const char *text, struct address *address) {
    struct bytes rest = bytes_trim(bytes_of(text));
    *address = (struct address){.host = "localhost", .port = 80, .prefix = ""};
    if (bytes_consume(&rest, "unix://")) {
        address->socket_path = arena_copy(arena, rest);
        address->display = address->endpoint = arena_printf(arena, "unix://%s", address->socket_path);
        return rest.length ? NULL : error_new("it has no path; write unix:///path");
    }
    CURLU *url = alloc_check(curl_url());
    struct error *err = parse_url(arena, url, arena_copy(arena, rest), address);
    curl_url_cleanup(url);
    return err;
}

const char *address_escape(struct arena *arena, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    arena_defer(arena, curl_free, escaped);
    return escaped ? escaped : ""; /* libcurl refuses megabytes */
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
