#include "upload/destination.h"

#include <strings.h>

#include "base/timestamp.h"
#include "connect/credentials.h"
#include "io/stream.h"
#include "net/url.h"
#include "parse/regex.h"
#include "services/service.h"

#define NAME_PLACEHOLDER "{name}"

/* A shorter part of a URL, such as a date or a bucket's name, is no secret, and may stand in the evidence too. */
enum { MIN_SECRET_LENGTH = 20 };

struct error *destination_check(const struct upload_options *options) {
    AUTO_FREE char *url = destination_url(options, "bundle");
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (!url_parse(arena, url, &parts) || (strcmp(parts.scheme, "https") != 0 && strcmp(parts.scheme, "http") != 0))
        return error_new("the upload's URL must be a whole https:// or http:// URL, such as a presigned one");
    if (strstr(url, "&amp;"))
        return error_new("the upload's URL has &amp; in it, as if copied from a page's source; write & instead");
    AUTO(stream) readable = NULL;
    return options->ca_file ? error_wrap(stream_open(options->ca_file, &readable), "--upload-ca-file") : NULL;
}

static bool is_folder(const struct upload_options *options) {
    return !options->form_field && !strchr(options->url, '?') && bytes_ends_with(bytes_of(options->url), "/");
}

bool destination_accepts_many_files(const struct upload_options *options) {
    return options->form_field || is_folder(options) || strstr(options->url, NAME_PLACEHOLDER);
}

char *destination_url(const struct upload_options *options, const char *name) {
    char *escaped = alloc_check(curl_easy_escape(NULL, name, 0));
    bool is_added = is_folder(options) && !strstr(options->url, NAME_PLACEHOLDER);
    char *url = is_added ? xasprintf("%s%s", options->url, escaped)
                         : service_fill_path(options->url, NAME_PLACEHOLDER, escaped);
    curl_free(escaped);
    return url;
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
    AUTO(regex) span = regex_must_compile("[?&]X-(?:Amz|Goog)-Expires=(\\d{1,7})\\b");
    if (!regex_matches(date, bytes_of(url)) || !regex_matches(span, bytes_of(url)))
        return 0;
    AUTO_FREE char *text = xasprintf("%.4s-%.2s-%.2s-%.6sZ", regex_group(date, 1).data, regex_group(date, 2).data,
                                     regex_group(date, 3).data, regex_group(date, 4).data);
    int64_t signed_at = 0, seconds = 0;
    bool is_known = timestamp_parse(bytes_of(text), &signed_at) && bytes_to_int(regex_group(span, 1), &seconds);
    return is_known && signed_at < INT64_MAX - seconds * SECOND ? signed_at + seconds * SECOND : 0;
}

/* Version 2 signatures have seconds since 1970. */
static int64_t v2_expiry(const char *url) {
    AUTO(regex) expires = regex_must_compile("[?&]Expires=(\\d{1,10})(?:&|$)");
    int64_t seconds = 0;
    if (!regex_matches(expires, bytes_of(url)) || !bytes_to_int(regex_group(expires, 1), &seconds))
        return 0;
    return seconds < INT64_MAX / SECOND ? seconds * SECOND : 0;
}

/* Azure's has a date, or a date and a time whose seconds are optional. */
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

static void protect(struct redactor *redactor, struct bytes secret) {
    AUTO_FREE char *copy = bytes_dup(secret);
    redactor_add_secret(redactor, copy);
}

static void protect_url(struct redactor *redactor, const char *url) {
    redactor_add_secret(redactor, url);
    AUTO(arena) arena = arena_new();
    struct url parts;
    if (url_parse(arena, url, &parts) && parts.user) {
        const char *login = arena_printf(arena, "%s:%s", parts.user, parts.password ? parts.password : "");
        credentials_protect_login(redactor, login);
    }
    const char *after_scheme = strstr(url, "://");
    const char *part = after_scheme ? strpbrk(after_scheme + strlen("://"), "/?") : NULL;
    for (size_t length; part && *part; part += length) {
        length = strcspn(++part, "/?&=");
        if (length >= MIN_SECRET_LENGTH)
            protect(redactor, (struct bytes){part, length});
    }
}

/* These hold words such as "private" or the ticket's name, and masking those would spoil the evidence. */
#define PUBLIC_HEADER \
    "(?i)^(?:Accept|Cache-Control|Content-[\\w-]+|User-Agent|X-Atlassian-Token|X-(?:Amz|Goog|Ms)-" \
    "(?:Acl|Storage-Class|Access-Tier|Blob-Type|Version|Tagging|Tags|Meta-[\\w-]+|Server-Side-Encryption)):"

static void protect_header(struct redactor *redactor, const char *header) {
    AUTO(regex) is_public = regex_must_compile(PUBLIC_HEADER);
    if (regex_matches(is_public, bytes_of(header)))
        return;
    struct bytes value = bytes_trim(bytes_of(strchr(header, ':') + 1));
    protect(redactor, value);
    bytes_word(&value); /* a scheme, such as Bearer */
    protect(redactor, bytes_trim(value));
}

void destination_register_secrets(const struct upload_options *options, struct redactor *redactor) {
    if (options->url)
        protect_url(redactor, options->url);
    for (size_t i = 0; i < options->headers.count; i++)
        protect_header(redactor, options->headers.items[i]);
}
