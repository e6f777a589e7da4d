#include "net/http_access.h"

#include "net/libcurl.h"
#include "net/proxy.h"

static void free_list(void *list) {
    curl_slist_free_all(list);
}

static struct curl_slist *list_of(struct arena *arena, const char *line) {
    struct curl_slist *list = alloc_check(curl_slist_append(NULL, line));
    arena_defer(arena, free_list, list);
    return list;
}

static void apply_route(const struct http_access *access, const char *path, CURL *easy, struct arena *arena) {
    const struct address *address = &access->address;
    const char *const *settings = (access->gateway ? access->gateway : access)->settings;
    /* libcurl checks the certificate against the URL's host, so that holds the name, and the address is set apart. */
    const char *server_name = access->tls ? settings[SETTING_SERVER_NAME] : NULL;
    if (server_name && !address->socket_path)
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, list_of(arena, arena_printf(arena, "::%s", address->endpoint)));
    const char *joint = strchr(path, '?') ? "&" : "?";
    curl_easy_setopt(easy, CURLOPT_URL,
                     arena_printf(arena, "%s://%s:%u%s%s%s%s", access->tls ? "https" : "http",
                                  server_name ? server_name : address->host, address->port, address->prefix, path,
                                  address->query ? joint : "", address->query ? address->query : ""));
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, address->socket_path);

    const char *proxy = settings[SETTING_PROXY];
    if (!proxy)
        proxy = proxy_from_environment(address, access->tls);
    /* An empty value keeps libcurl from reading the environment itself. */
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
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, ""); /* or OpenSSL would stop to ask for one */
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
    AUTO_FREE char *header = access->token_header ? xasprintf("%s: %s", access->token_header, token)
                                                  : xasprintf("Authorization: Bearer %s", token);
    return alloc_check(curl_slist_append(list, header));
}

static int check_connection(void *context, curl_socket_t fd, curlsocktype purpose) {
    (void)fd, (void)purpose;
    const struct http_access *access = context;
    return access->may_connect(access->may_connect_context) ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

void http_access_apply(const struct http_access *access, const char *path, CURL *easy, struct arena *arena) {
    const struct http_access *first = access->gateway ? access->gateway : access;
    apply_route(access, path, easy, arena);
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
