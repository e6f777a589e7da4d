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

/* The delay starts at a second and doubles, so the attempts span about a minute. */
enum { MAX_ATTEMPTS = 7 };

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

enum { CONNECT_SECONDS = 20, STALLED_SECONDS = 60, MAX_REPLY_BYTES = 16 << 10 };

static size_t on_read(char *buffer, size_t size, size_t count, void *context) {
    const struct upload_transfer *transfer = context;
    ssize_t length = read(transfer->fd, buffer, size * count);
    if (length < 0)
        return CURL_READFUNC_ABORT;
    return (size_t)length;
}

static int on_seek(void *context, curl_off_t offset, int origin) {
    const struct upload_transfer *transfer = context;
    if (lseek(transfer->fd, offset, origin) < 0)
        return CURL_SEEKFUNC_FAIL;
    return CURL_SEEKFUNC_OK;
}

static size_t on_reply(const char *data, size_t size, size_t count, void *context) {
    struct buffer *reply = context;
    struct bytes kept = bytes_prefix((struct bytes){data, size * count}, MAX_REPLY_BYTES - reply->length);
    buffer_add(reply, kept);
    return kept.length;
}

/* Returning nonzero aborts the transfer. */
static int on_progress(void *context, curl_off_t download_size, curl_off_t downloaded, curl_off_t upload_size,
                       curl_off_t uploaded) {
    (void)download_size;
    (void)downloaded;
    (void)upload_size; /* this includes the form's overhead */
    const struct upload_transfer *transfer = context;
    uint64_t sent = (uint64_t)MIN(uploaded, transfer->size);
    transfer->observer.progress(transfer->observer.context, sent, (uint64_t)transfer->size);
    return is_interrupted();
}

/* Both kinds of body have a Content-Length, since S3 refuses chunked encoding. The caller frees the form, if any. */
static curl_mime *set_body(CURL *easy, struct upload_transfer *transfer) {
    on_seek(transfer, 0, SEEK_SET);
    if (!transfer->options->form_field) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, transfer->size);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, transfer);
        return NULL;
    }
    curl_mime *form = alloc_check(curl_mime_init(easy));
    curl_mimepart *part = alloc_check(curl_mime_addpart(form));
    curl_mime_name(part, transfer->options->form_field);
    curl_mime_filename(part, transfer->name);
    curl_mime_type(part, "application/octet-stream");
    curl_mime_data_cb(part, transfer->size, on_read, on_seek, NULL, transfer);
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, form);
    return form;
}

/* The URL is sent exactly as it was signed. No redirect is followed, since that would forward the headers. */
static void set_connection_options(CURL *easy, const struct upload_transfer *transfer) {
    AUTO_FREE char *url = destination_url(transfer->options, transfer->name);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "cprof-debug/" CPROF_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS);
    if (transfer->options->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, transfer->options->ca_file);
    AUTO(arena) arena = arena_new();
    AUTO_FREE char *host = destination_host(url);
    struct address address;
    AUTO(error) parse_err = address_parse(arena, arena_printf(arena, "http://%s", host), &address);
    if (!parse_err && address_is_loopback(&address))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

static size_t on_header(const char *data, size_t size, size_t count, void *retry_after_seconds) {
    libcurl_parse_retry_after((struct bytes){data, size * count}, retry_after_seconds);
    return size * count;
}

/* The caller frees the list. */
static struct curl_slist *make_headers(const struct upload_options *options) {
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < options->headers.count; i++)
        headers = alloc_check(curl_slist_append(headers, options->headers.items[i]));
    const char *required = destination_required_header(options);
    if (required)
        headers = alloc_check(curl_slist_append(headers, required));
    return headers;
}

static struct upload_result try_once(struct upload_transfer *transfer) {
    CURL *easy = alloc_check(curl_easy_init());
    struct curl_slist *headers = make_headers(transfer->options);
    char detail[CURL_ERROR_SIZE] = "";
    int64_t retry_after_seconds = 0;
    set_connection_options(easy, transfer);
    curl_mime *form = set_body(easy, transfer);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer->reply);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &retry_after_seconds);

    CURLcode code = libcurl_result(curl_easy_perform(easy));
    bool is_all_sent = lseek(transfer->fd, 0, SEEK_CUR) >= transfer->size;
    struct upload_result result =
        upload_result_from_curl(transfer->options, easy, code, detail, buffer_bytes(&transfer->reply), is_all_sent);
    result.retry_after = MIN(retry_after_seconds, 5 * MINUTE / SECOND) * SECOND;

    curl_easy_cleanup(easy);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    buffer_free(&transfer->reply);
    return result;
}

/* Returns false if a signal is pending. */
static bool sleep_interruptibly(int64_t delay) {
    enum { POLL_INTERVAL = 100 * MILLISECOND };
    for (; delay > 0 && !is_interrupted(); delay -= POLL_INTERVAL)
        nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL}, NULL);
    return !is_interrupted();
}

static struct error *upload_with_retries(struct upload_transfer *transfer) {
    for (int attempt = 1;; attempt++) {
        struct upload_result result = try_once(transfer);
        AUTO_FREE char *reason = result.reason;
        if (!reason)
            return NULL;
        if (is_interrupted())
            break;
        if (!result.retryable)
            return error_new("%s", reason);
        if (attempt == MAX_ATTEMPTS)
            return error_new("%s, at the last of %d attempts", reason, MAX_ATTEMPTS);
        int64_t delay = MAX(SECOND << (attempt - 1), result.retry_after);
        transfer->observer.retry(transfer->observer.context, reason, delay);
        if (!sleep_interruptibly(delay))
            break;
    }
    return error_new("it was interrupted");
}

struct error *upload_file(const struct upload_options *options, const char *path, struct upload_observer observer) {
    int fd = safe_open_file((struct safe_open_options){0}, path);
    if (fd < 0 && errno == SAFE_OPEN_NOT_REGULAR)
        return error_new("%s is not a regular file", path);
    if (fd < 0)
        return error_new("%s: %s", path, safe_open_strerror(errno));
    struct upload_transfer transfer = {
        .options = options, .observer = observer, .name = bytes_base_name(bytes_of(path)).data, .fd = fd};
    struct stat status;
    if (fstat(fd, &status) == 0)
        transfer.size = status.st_size;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct error *err = upload_with_retries(&transfer);
    curl_global_cleanup();
    close(fd);
    return err;
}
