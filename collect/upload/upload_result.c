#include "upload/upload_result.h"

#include "base/timestamp.h"
#include "parse/regex.h"
#include "upload/destination.h"

static const struct {
    long status;
    const char *advice;
} advice[] = {
    {401, "give the credentials with --upload-header-file"},
    {403, "the URL may have expired or be signed for other headers, or the credentials don't allow it"},
    {404, "check the URL's bucket or ticket"},
    {405, "a server that takes attachments needs --upload-form, and object storage doesn't"},
    {413, "collect again with --max-size"},
    {415, "a server that takes attachments needs --upload-form"},
};

/* An S3 error repeats the whole request, with its signature. So only the known message fields are shown. */
static void add_server_message(struct buffer *out, struct bytes reply) {
    static const char *const patterns[] = {
        "<Code>(\\w{1,60})</Code>", "<Message>([^<]{1,200}?)\\.?</Message>", "<HeaderName>([\\w-]{1,60})</HeaderName>",
        "\"(?:errorMessages|message|error)\"\\s*:\\s*\\[?\\s*\"([^\"]{1,200}?)\\.?\"",
        "^\\s*([\\w ,']{1,100})\\.?\\s*$"};
    for (size_t i = 0; i < COUNT_OF(patterns) && reply.length; i++) {
        AUTO(regex) pattern = regex_must_compile(patterns[i]);
        if (regex_matches(pattern, reply))
            buffer_printf(out, ": %.*s", BYTES_ARG(regex_group(pattern, 1)));
    }
}

static void add_http_error(struct buffer *out, CURL *easy, long status, struct bytes reply) {
    buffer_printf(out, "HTTP %ld", status);
    add_server_message(out, reply);
    char *location = NULL;
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    if (location) {
        AUTO_FREE char *host = destination_host(location);
        buffer_printf(out, "; it leads to %s, and no redirect is followed", host);
    }
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        if (advice[i].status == status)
            buffer_printf(out, "; %s", advice[i].advice);
    }
}

static bool is_retryable_status(long status, struct bytes reply) {
    switch (status) {
    case 400: /* how S3 reports a stalled upload */
        return bytes_contains(reply, "<Code>RequestTimeout<");
    case 408: /* Request Timeout */
    case 429: /* Too Many Requests */
        return true;
    case 501: /* Not Implemented */
    case 505: /* HTTP Version Not Supported */
    case 507: /* Insufficient Storage */
        return false;
    default:
        return status / 100 == 5;
    }
}

static bool is_retryable_code(CURLcode code) {
    return code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE && code != CURLE_URL_MALFORMAT &&
           code != CURLE_ABORTED_BY_CALLBACK && code != CURLE_READ_ERROR;
}

struct upload_result upload_result_from_curl(const struct upload_options *options, CURL *easy, CURLcode code,
                                             const char *detail, struct bytes reply, bool is_all_sent) {
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    /* Once the server has accepted the whole file, an error in the rest of its reply does not matter. */
    if (status / 100 == 2 && is_all_sent)
        return (struct upload_result){0};
    AUTO_BUFFER reason = {0};
    if (status >= 300)
        add_http_error(&reason, easy, status, reply);
    else if (status >= 200)
        buffer_printf(&reason, "HTTP %ld came before the file was sent; check that the URL takes uploads", status);
    else
        buffer_add_text(&reason, *detail ? detail : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        buffer_add_text(&reason, "; name its CA with --upload-ca-file");

    AUTO(redactor) redactor = redactor_new();
    destination_register_secrets(options, redactor);
    struct upload_result result = {.reason = redact_text(redactor, reason.data)};
    if (status >= 200)
        result.retryable = is_retryable_status(status, reply);
    else
        result.retryable = is_retryable_code(code);
    return result;
}
