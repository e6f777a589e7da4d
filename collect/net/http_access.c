#include "net/http_access.h"

#include "base/buffer.h"
#include "net/libcurl.h"
#include "net/proxy.h"

static void free_list(void *list) {
    curl_slist_free_all(list);
}

/* Returns the access whose settings the connection uses. */
static const struct http_access *first_hop(const struct http_access *access) {
    return access->gateway ? access->gateway : access;
}

static void apply_url(const struct http_access *access, const char *path, CURL *easy, struct arena *arena) {
    const struct address *address = &access->address;
    const char *host = address->host;
    const char *server_name = first_hop(access)->settings[SETTING_SERVER_NAME];
    if (access->tls && server_name) {
        /* libcurl checks the certificate against the URL's host. So the URL gets the name, and the real address is
         * given separately. */
        host = server_name;
        if (!address->socket_path) {
            const char *rule = arena_printf(arena, "::%s", address->endpoint);
            struct curl_slist *connect_to = alloc_check(curl_slist_append(NULL, rule));
            arena_defer(arena, free_list, connect_to);
            curl_easy_setopt(easy, CURLOPT_CONNECT_TO, connect_to);
        }
    }
    AUTO_BUFFER url = {0};
    buffer_printf(&url, "%s://%s:%u%s%s", access->tls ? "https" : "http", host, address->port, address->prefix, path);
    if (address->query)
        buffer_printf(&url, "%c%s", strchr(path, '?') ? '&' : '?', address->query);
    curl_easy_setopt(easy, CURLOPT_URL, url.data);
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, address->socket_path);
}

static void apply_proxy(const struct http_access *access, CURL *easy) {
    const char *proxy = first_hop(access)->settings[SETTING_PROXY];
    if (!proxy)
        proxy = proxy_from_environment(&access->address, access->tls);
    /* Empty values stop libcurl from reading the environment itself. */
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
}

static void apply_tls(const char *const *settings, CURL *easy) {
    if (settings[SETTING_CA_FILE] || settings[SETTING_CA_PATH] || settings[SETTING_CA_PEM]) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings[SETTING_CA_FILE]);
        curl_easy_setopt(easy, CURLOPT_CAPATH, settings[SETTING_CA_PATH]);
    }
    libcurl_set_pem(easy, CURLOPT_CAINFO, settings[SETTING_CA_PEM]);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, settings[SETTING_CLIENT_CERT]);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, settings[SETTING_CLIENT_KEY]);
    libcurl_set_pem(easy, CURLOPT_SSLCERT, settings[SETTING_CLIENT_CERT_PEM]);
    libcurl_set_pem(easy, CURLOPT_SSLKEY, settings[SETTING_CLIENT_KEY_PEM]);
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, ""); /* otherwise OpenSSL would prompt for one */
    if (settings[SETTING_INSECURE]) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static struct curl_slist *add_headers(struct curl_slist *list, const struct http_access *access) {
    for (const char *const *header = access->headers; header && *header; header++)
        list = alloc_check(curl_slist_append(list, *header));
    const char *token = access->settings[SETTING_TOKEN];
    if (!token)
        return list;
    AUTO_FREE char *header = NULL;
    if (access->token_header)
        header = xasprintf("%s: %s", access->token_header, token);
    else
        header = xasprintf("Authorization: Bearer %s", token);
    return alloc_check(curl_slist_append(list, header));
}

static int check_connection(void *context, curl_socket_t fd, curlsocktype purpose) {
    (void)fd;
    (void)purpose;
    const struct http_access *access = context;
    if (!access->may_connect(access->may_connect_context))
        return CURL_SOCKOPT_ERROR;
    return CURL_SOCKOPT_OK;
}

void http_access_apply(const struct http_access *access, const char *path, CURL *easy, struct arena *arena) {
    const struct http_access *first = first_hop(access);
    apply_url(access, path, easy, arena);
    apply_proxy(access, easy);
    apply_tls(first->settings, easy);
    if (access->may_connect) {
        curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, check_connection);
        curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, access);
    }
    curl_easy_setopt(easy, CURLOPT_USERPWD, first->settings[SETTING_LOGIN]);
    struct curl_slist *headers = add_headers(NULL, first);
    if (access->gateway && access->token_header)
        headers = add_headers(headers, access);
    arena_defer(arena, free_list, headers);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
}
