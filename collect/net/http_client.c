#include "net/http_client.h"

#include <strings.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/vec.h"
#include "net/libcurl.h"

#define CONNECT_TIMEOUT (10 * SECOND)

/* The brief or the lasting calls to one address; or the brief ones of one access, which pass through this first. */
struct request_queue {
    size_t running, max_running;
    TAILQ_HEAD(, http_call) waiting;
};

struct http_client {
    struct loop *loop;
    struct interner *queue_names;
    VEC(struct request_queue *) queues;
};

struct http_call {
    struct http_client *client;
    struct arena *arena; /* holds the call itself */
    struct http_request request;
    struct http_call **handle;
    struct request_queue *address_queue, *access_queue; /* the second may be NULL */
    struct request_queue *waiting_in;                   /* NULL once it is sent */
    TAILQ_ENTRY(http_call) link;
    struct loop_transfer transfer; /* `easy` is NULL while it waits */
    int64_t sent;
    int64_t retry_after_seconds;
    bool head_is_full, is_chunked;
    size_t head_length;
    char head[HTTP_CLIENT_HEAD_BYTES];
    char detail[CURL_ERROR_SIZE];
};

struct http_client *http_client_new(struct loop *loop) {
    struct http_client *client = xmalloc(sizeof *client);
    *client = (struct http_client){.loop = loop, .queue_names = interner_new()};
    return client;
}

void http_client_free(struct http_client *client) {
    vec_each(lane, &client->queues)
        free(*lane);
    vec_free(&client->queues);
    interner_free(client->queue_names);
    free(client);
}

static long info_number(const struct http_call *call, CURLINFO which) {
    long number = 0;
    curl_easy_getinfo(call->transfer.easy, which, &number);
    return number;
}

static int64_t info_amount(const struct http_call *call, CURLINFO which) {
    curl_off_t amount = 0;
    curl_easy_getinfo(call->transfer.easy, which, &amount);
    return amount;
}

static size_t on_body(const char *data, size_t size, size_t count, void *context) {
    struct http_call *call = context;
    struct bytes chunk = {data, size * count};
    struct bytes kept = bytes_prefix(chunk, sizeof call->head - call->head_length);
    memcpy(call->head + call->head_length, kept.data, kept.length);
    call->head_length += kept.length;
    if (call->request.receive && info_number(call, CURLINFO_RESPONSE_CODE) / 100 == 2)
        return call->request.receive(call->request.context, chunk) ? chunk.length : 0;
    call->head_is_full = kept.length < chunk.length;
    return kept.length;
}

static size_t on_header(const char *data, size_t size, size_t count, void *context) {
    static const char name[] = "Transfer-Encoding:";
    struct http_call *call = context;
    if (size * count >= strlen(name) && strncasecmp(data, name, strlen(name)) == 0)
        call->is_chunked = true;
    libcurl_parse_retry_after((struct bytes){data, size * count}, &call->retry_after_seconds);
    return size * count;
}

static enum http_framing framing_of(const struct http_call *call) {
    if (call->is_chunked)
        return FRAMING_CHUNKED;
    return info_amount(call, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) >= 0 ? FRAMING_LENGTH : FRAMING_CLOSE;
}

static void send_request(struct http_call *call) {
    CURL *easy = call->transfer.easy = alloc_check(curl_easy_init());
    http_access_apply(call->request.access, call->request.path, easy, call->arena);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "cprof-debug/" CPROF_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Compressing is work for a sick server. Naming an encoding still has libcurl undo any that comes unasked. */
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    /* http_client_half_close needs a connection that is the call's own. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)call->request.long_running);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)call->request.long_running);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(CONNECT_TIMEOUT / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(call->request.timeout / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    call->sent = loop_now();
    loop_add_transfer(call->client->loop, &call->transfer);
}

static void advance_queue(struct request_queue *lane);

static void enqueue(struct http_call *call, struct request_queue *lane) {
    call->waiting_in = lane;
    TAILQ_INSERT_TAIL(&lane->waiting, call, link);
    advance_queue(lane);
}

static void advance_queue(struct request_queue *lane) {
    for (struct http_call *call; lane->running < lane->max_running && (call = TAILQ_FIRST(&lane->waiting));
         lane->running++) {
        TAILQ_REMOVE(&lane->waiting, call, link);
        call->waiting_in = NULL;
        if (lane == call->access_queue)
            enqueue(call, call->address_queue);
        else
            send_request(call);
    }
}

static void release_slot(struct request_queue *lane) {
    lane->running--;
    advance_queue(lane);
}

static void release(struct http_call *call) {
    if (call->waiting_in) {
        TAILQ_REMOVE(&call->waiting_in->waiting, call, link);
    } else {
        curl_easy_cleanup(call->transfer.easy);
        release_slot(call->address_queue);
    }
    if (call->access_queue && call->waiting_in != call->access_queue)
        release_slot(call->access_queue);
    arena_free(call->arena);
}

static const char *detail_of(const struct http_call *call, CURLcode result) {
    if (result == CURLE_ABORTED_BY_CALLBACK && call->request.access->may_connect)
        return "the service no longer listens there";
    long number = info_number(call, CURLINFO_OS_ERRNO);
    if (result == CURLE_COULDNT_CONNECT && number)
        return strerror((int)number);
    return *call->detail ? call->detail : curl_easy_strerror(result);
}

static bool was_connected(const struct http_call *call, CURLcode result) {
    /* A request may have gone out on a kept connection that proved dead, before a new one failed. */
    return result != CURLE_COULDNT_CONNECT &&
           (info_number(call, CURLINFO_NUM_CONNECTS) > 0 || info_number(call, CURLINFO_REQUEST_SIZE) > 0 ||
            info_amount(call, CURLINFO_CONNECT_TIME_T) > 0);
}

static void on_done(void *context, CURLcode result) {
    struct http_call *call = context;
    char *peer = NULL, *location = NULL;
    curl_easy_getinfo(call->transfer.easy, CURLINFO_REDIRECT_URL, &location);
    curl_easy_getinfo(call->transfer.easy, CURLINFO_PRIMARY_IP, &peer);
    struct http_reply reply = {
        .result = call->head_is_full ? CURLE_OK : result,
        .detail = detail_of(call, result),
        .connected = was_connected(call, result),
        .tls_established = info_amount(call, CURLINFO_APPCONNECT_TIME_T) > 0,
        .status = info_number(call, CURLINFO_RESPONSE_CODE),
        .framing = framing_of(call),
        .head = {call->head, call->head_length},
        .retry_after = MIN(call->retry_after_seconds, HOUR / SECOND) * SECOND,
        .sent = call->sent,
        .location = location ? location : "",
        .peer = peer ? peer : "",
    };
    *call->handle = NULL;
    call->request.done(call->request.context, &reply);
    release(call);
}

static struct request_queue *get_queue(struct http_client *client, struct bytes name, size_t width) {
    struct request_queue **lane = vec_at(&client->queues, interner_add(client->queue_names, name));
    if (!*lane) {
        *lane = xcalloc(1, sizeof **lane);
        TAILQ_INIT(&(*lane)->waiting);
    }
    (*lane)->max_running = MAX(width, 1);
    return *lane;
}

void http_client_get(struct http_client *client, struct http_request request, struct http_call **handle) {
    struct arena *arena = arena_new();
    struct http_call *call = *handle = arena_one(arena, struct http_call);
    call->client = client;
    call->arena = arena;
    call->request = request;
    call->request.path = arena_copy(arena, bytes_of(request.path));
    call->handle = handle;
    call->transfer = (struct loop_transfer){.done = on_done, .context = call};
    const struct http_access *access = request.access;
    call->address_queue = get_queue(
        client, bytes_of(arena_printf(arena, "%d %s", request.long_running, access->address.endpoint)),
        request.long_running ? access->max_connections / 2 : http_client_max_short_requests(access->max_connections));
    if (access->max_short_requests && !request.long_running)
        call->access_queue =
            get_queue(client, bytes_of(arena_printf(arena, "%p", (const void *)access)), access->max_short_requests);
    enqueue(call, call->access_queue ? call->access_queue : call->address_queue);
}

void http_client_cancel(struct http_call **handle) {
    struct http_call *call = TAKE(*handle);
    if (!call)
        return;
    if (call->transfer.easy)
        loop_remove_transfer(call->client->loop, &call->transfer);
    release(call);
}

int64_t http_client_sent_time(const struct http_call *call) {
    return call->sent;
}

long http_client_status(const struct http_call *call) {
    return call->transfer.easy ? info_number(call, CURLINFO_RESPONSE_CODE) : 0;
}

bool http_client_half_close(struct http_call *call) {
    bool sent = call->transfer.easy && info_amount(call, CURLINFO_PRETRANSFER_TIME_T) > 0;
    return sent && shutdown(call->transfer.socket, SHUT_WR) == 0;
}
