#include "upload/destination.h"

#include <strings.h>

#include "base/timestamp.h"
#include "connect/credentials.h"
#include "io/stream.h"
#include "net/url.h"
#include "parse/regex.h"
#include "services/service.h"

#define NAME_PLACEHOLDER "{name}"

/* A shorter part of a URL, such as a date or a bucket's name, is not a secret, and may occur in the evidence too. */
enum { MIN_SECRET_LENGTH = 20 };

struct error *destination_check(const struct upload_options *options) {
    AUTO_FREE char *url = destination_url(options, "bundle");
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (!url_parse(arena, url, &parts) || (strcmp(parts.scheme, "https") != 0 && strcmp(parts.scheme, "http") != 0))
        return error_new("the upload's URL must be a whole https:// or http:// URL, such as a presigned one");
    if (strstr(url, "&amp;"))
        return error_new("the upload's URL has &amp; in it, as if copied from a page's source; write & instead");
    if (!options->ca_file)
        return NULL;
    AUTO(stream) ca_file = NULL;
    return error_wrap(stream_open(options->ca_file, &ca_file), "--upload-ca-file");
}

static bool is_directory_url(const struct upload_options *options) {
    return !options->form_field && !strchr(options->url, '?') && bytes_ends_with(bytes_of(options->url), "/");
}

bool destination_accepts_many_files(const struct upload_options *options) {
    return options->form_field || is_directory_url(options) || strstr(options->url, NAME_PLACEHOLDER);
}

char *destination_url(const struct upload_options *options, const char *name) {
    AUTO(arena) arena = arena_new();
    const char *escaped = address_escape(arena, name);
    if (is_directory_url(options) && !strstr(options->url, NAME_PLACEHOLDER))
        return xasprintf("%s%s", options->url, escaped);
    return service_fill_path(options->url, NAME_PLACEHOLDER, escaped);
}

char *destination_host(const char *url) {
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (!url_parse(arena, url, &parts))
        return xstrdup("another address");
    if (parts.port < 0)
        return xstrdup(parts.host);
    return xasprintf("%s:%d", parts.host, parts.port);
}

/* Version 4 signatures of S3 and GCS have the time of signing and a duration. */
static int64_t v4_expiry(const char *url) {
    AUTO(regex) date = regex_must_compile("[?&]X-(?:Amz|Goog)-Date=(\\d{4})(\\d\\d)(\\d\\d)T(\\d{6})Z");
    AUTO(regex) duration = regex_must_compile("[?&]X-(?:Amz|Goog)-Expires=(\\d{1,7})\\b");
    if (!regex_matches(date, bytes_of(url)) || !regex_matches(duration, bytes_of(url)))
        return 0;
    AUTO_FREE char *text = xasprintf("%.4s-%.2s-%.2s-%.6sZ", regex_group(date, 1).data, regex_group(date, 2).data,
                                     regex_group(date, 3).data, regex_group(date, 4).data);
    int64_t signed_at = 0;
    int64_t seconds = 0;
    if (!timestamp_parse(bytes_of(text), &signed_at) || !bytes_to_int(regex_group(duration, 1), &seconds))
        return 0;
    if (signed_at >= INT64_MAX - seconds * SECOND)
        return 0;
    return signed_at + seconds * SECOND;
}

/* Version 2 signatures have the expiry as a Unix time. */
static int64_t v2_expiry(const char *url) {
    AUTO(regex) expires = regex_must_compile("[?&]Expires=(\\d{1,10})(?:&|$)");
    int64_t seconds = 0;
    if (!regex_matches(expires, bytes_of(url)) || !bytes_to_int(regex_group(expires, 1), &seconds))
        return 0;
    if (seconds >= INT64_MAX / SECOND)
        return 0;
    return seconds * SECOND;
}

/* An Azure SAS has a date, or a date and a time with optional seconds. */
static int64_t azure_expiry(const char *url) {
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (!url_parse(arena, url, &parts) || !parts.query)
        return 0;
    const char *query = url_decode(arena, bytes_of(parts.query));
    AUTO(regex) expires =
        regex_must_compile("(?:^|&)se=(\\d{4}-\\d\\d-\\d\\d)(?:T(\\d\\d:\\d\\d)(?::[\\d.]+)?Z)?(?:&|$)");
    if (!regex_matches(expires, bytes_of(query)))
        return 0;
    struct bytes clock = regex_group(expires, 2);
    AUTO_FREE char *text =
        xasprintf("%.10sT%.5s:00Z", regex_group(expires, 1).data, clock.length ? clock.data : "00:00");
    int64_t expiry = 0;
    return timestamp_parse(bytes_of(text), &expiry) ? expiry : 0;
}

int64_t destination_expiry(const char *url) {
    int64_t expiry = v4_expiry(url);
    if (!expiry)
        expiry = v2_expiry(url);
    if (!expiry)
        expiry = azure_expiry(url);
    return expiry;
}

const char *destination_required_header(const struct upload_options *options) {
    AUTO(regex) azure_signature = regex_must_compile("^(?=.*[?&]sv=)(?=.*[?&]sig=)");
    if (options->form_field || !regex_matches(azure_signature, bytes_of(options->url)))
        return NULL;
    for (size_t i = 0; i < options->headers.count; i++)
        if (strncasecmp(options->headers.items[i], "x-ms-blob-type:", strlen("x-ms-blob-type:")) == 0)
            return NULL;
    return "x-ms-blob-type: BlockBlob";
}

static void register_secret(struct redactor *redactor, struct bytes secret) {
    AUTO_FREE char *copy = bytes_dup(secret);
    redactor_add_secret(redactor, copy);
}

/* Registers the whole URL, its login, and each long part of its path and query. */
static void register_url(struct redactor *redactor, const char *url) {
    redactor_add_secret(redactor, url);
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (url_parse(arena, url, &parts) && parts.user) {
        const char *login = arena_printf(arena, "%s:%s", parts.user, parts.password ? parts.password : "");
        credentials_protect_login(redactor, login);
    }
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end)
        return;
    const char *delimiter = strpbrk(scheme_end + strlen("://"), "/?");
    while (delimiter && *delimiter) {
        const char *part = delimiter + 1;
        size_t length = strcspn(part, "/?&=");
        if (length >= MIN_SECRET_LENGTH)
            register_secret(redactor, (struct bytes){part, length});
        delimiter = part + length;
    }
}

/* These headers hold ordinary words, such as "private" or the ticket's name. Masking those would damage the evidence.
 */
#define PUBLIC_HEADER \
    "(?i)^(?:Accept|Cache-Control|Content-[\\w-]+|User-Agent|X-Atlassian-Token|X-(?:Amz|Goog|Ms)-" \
    "(?:Acl|Storage-Class|Access-Tier|Blob-Type|Version|Tagging|Tags|Meta-[\\w-]+|Server-Side-Encryption)):"

static void register_header(struct redactor *redactor, const char *header) {
    AUTO(regex) is_public = regex_must_compile(PUBLIC_HEADER);
    if (regex_matches(is_public, bytes_of(header)))
        return;
    struct bytes value = bytes_trim(bytes_of(strchr(header, ':') + 1));
    register_secret(redactor, value);
    bytes_word(&value); /* the token also counts without its scheme, such as Bearer */
    register_secret(redactor, bytes_trim(value));
}

void destination_register_secrets(const struct upload_options *options, struct redactor *redactor) {
    if (options->url)
        register_url(redactor, options->url);
    for (size_t i = 0; i < options->headers.count; i++)
        register_header(redactor, options->headers.items[i]);
}
