#include "upload/upload.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "net/libcurl.h"
#include "paths/safe_open.h"
#include "upload/destination.h"
#include "upload/upload_result.h"

/* The pause doubles from a second, so the attempts span about a minute. */
enum { MAX_ATTEMPTS = 7, CONNECT_SECONDS = 20, STALLED_SECONDS = 60, MAX_REPLY_BYTES = 16 << 10 };

struct upload_transfer {
    const struct upload_options *options;
    struct upload_observer observer;
    const char *name;
    int fd;
    curl_off_t size;
    struct buffer reply;
};

static bool is_interrupted(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

static size_t on_read(char *into, size_t size, size_t count, void *context) {
    ssize_t length = read(((struct upload_transfer *)context)->fd, into, size * count);
    return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
}

static int on_seek(void *context, curl_off_t offset, int origin) {
    return lseek(((struct upload_transfer *)context)->fd, offset, origin) < 0 ? CURL_SEEKFUNC_FAIL : CURL_SEEKFUNC_OK;
}

static size_t on_reply(const char *data, size_t size, size_t count, void *context) {
    struct buffer *reply = context;
    struct bytes kept = bytes_prefix((struct bytes){data, size * count}, MAX_REPLY_BYTES - reply->length);
    buffer_add(reply, kept);
    return kept.length;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send;
    const struct upload_transfer *attempt = context;
    attempt->observer.progress(attempt->observer.context, (uint64_t)MIN(sent, attempt->size), (uint64_t)attempt->size);
    return is_interrupted();
}

/* Both state the length at the start, since S3 takes no chunked body. The caller frees the form, which may be NULL. */
static curl_mime *set_body(CURL *easy, struct upload_transfer *attempt) {
    on_seek(attempt, 0, SEEK_SET);
    if (!attempt->options->form_field) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, attempt->size);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(easy, CURLOPT_READDATA, attempt);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, attempt);
        return NULL;
    }
    curl_mime *form = alloc_check(curl_mime_init(easy));
    curl_mimepart *part = alloc_check(curl_mime_addpart(form));
    curl_mime_name(part, attempt->options->form_field);
    curl_mime_filename(part, attempt->name);
    curl_mime_type(part, "application/octet-stream");
    curl_mime_data_cb(part, attempt->size, on_read, on_seek, NULL, attempt);
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, form);
    return form;
}

/* The URL is sent as it was signed. No redirect is followed, as the headers would go along. */
static void set_route(CURL *easy, const struct upload_transfer *attempt) {
    AUTO_FREE char *url = destination_url(attempt->options, attempt->name);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "cprof-debug/" CPROF_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS);
    if (attempt->options->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, attempt->options->ca_file);
    AUTO(arena) arena = arena_new();
    AUTO_FREE char *host = destination_host(url);
    struct address address;
    AUTO(error) unread = address_parse(arena, arena_printf(arena, "http://%s", host), &address);
    if (!unread && address_is_loopback(&address))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

static size_t on_header(const char *data, size_t size, size_t count, void *retry_after_seconds) {
    libcurl_parse_retry_after((struct bytes){data, size * count}, retry_after_seconds);
    return size * count;
}

static struct upload_result try_once(struct upload_transfer *attempt) {
    CURL *easy = alloc_check(curl_easy_init());
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < attempt->options->headers.count; i++)
        headers = alloc_check(curl_slist_append(headers, attempt->options->headers.items[i]));
    const char *required = destination_required_header(attempt->options);
    if (required)
        headers = alloc_check(curl_slist_append(headers, required));
    char detail[CURL_ERROR_SIZE] = "";
    set_route(easy, attempt);
    curl_mime *form = set_body(easy, attempt);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &attempt->reply);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, attempt);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    int64_t retry_after_seconds = 0;
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &retry_after_seconds);
    CURLcode result = libcurl_result(curl_easy_perform(easy));
    bool is_all_sent = lseek(attempt->fd, 0, SEEK_CUR) >= attempt->size;
    struct upload_result outcome =
        upload_result_from_curl(attempt->options, easy, result, detail, buffer_bytes(&attempt->reply), is_all_sent);
    outcome.retry_after = MIN(retry_after_seconds, 5 * MINUTE / SECOND) * SECOND;
    curl_easy_cleanup(easy);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    buffer_free(&attempt->reply);
    return outcome;
}

/* False if it was interrupted. */
static bool rest(int64_t pause) {
    enum { STEP = 100 * MILLISECOND };
    for (; pause > 0 && !is_interrupted(); pause -= STEP)
        nanosleep(&(struct timespec){.tv_nsec = STEP}, NULL);
    return !is_interrupted();
}

static struct error *keep_trying(struct upload_transfer *attempt) {
    for (int tried = 1;; tried++) {
        struct upload_result outcome = try_once(attempt);
        AUTO_FREE char *reason = outcome.reason;
        if (!reason)
            return NULL;
        if (is_interrupted())
            break;
        if (!outcome.retryable)
            return error_new("%s", reason);
        if (tried == MAX_ATTEMPTS)
            return error_new("%s, at the last of %d attempts", reason, MAX_ATTEMPTS);
        int64_t pause = MAX(SECOND << (tried - 1), outcome.retry_after);
        attempt->observer.retry(attempt->observer.context, reason, pause);
        if (!rest(pause))
            break;
    }
    return error_new("it was interrupted");
}

struct error *upload_file(const struct upload_options *options, const char *path, struct upload_observer observer) {
    struct upload_transfer attempt = {.options = options,
                                      .observer = observer,
                                      .name = bytes_base_name(bytes_of(path)).data,
                                      .fd = safe_open_file((struct safe_open_options){0}, path)};
    if (attempt.fd < 0)
        return errno == SAFE_OPEN_NOT_REGULAR ? error_new("%s is not a regular file", path)
                                              : error_new("%s: %s", path, safe_open_strerror(errno));
    struct stat status;
    attempt.size = fstat(attempt.fd, &status) == 0 ? status.st_size : 0;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct error *err = keep_trying(&attempt);
    curl_global_cleanup();
    close(attempt.fd);
    return err;
}
