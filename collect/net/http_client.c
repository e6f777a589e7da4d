#include "net/http_client.h"

#include <strings.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/vec.h"
#include "net/libcurl.h"

#define CONNECT_TIMEOUT (10 * SECOND)

/* Limits how many calls run at once. Each address has one queue for short calls and one for long-running calls. An
 * access with `max_short_requests` has a queue too, and its calls need a slot there before they join the address's. */
struct request_queue {
    size_t running, max_running;
    bool is_paused;
    TAILQ_HEAD(, http_call) waiting;
};

struct http_client {
    struct loop *loop;
    struct interner *queue_names;
    VEC(struct request_queue *) queues;
    LIST_HEAD(, http_call) calls;
};

struct http_call {
    struct http_client *client;
    struct arena *arena; /* holds the call itself */
    struct http_request request;
    struct http_call **handle;
    struct request_queue *address_queue, *access_queue; /* the second may be NULL */
    struct request_queue *waiting_in;                   /* NULL once the request is sent */
    TAILQ_ENTRY(http_call) link;
    LIST_ENTRY(http_call) client_link;
    struct loop_transfer transfer; /* `easy` is NULL while it waits */
    int64_t sent;
    int64_t retry_after_seconds;
    bool head_is_full; /* the transfer was aborted because only the head was wanted */
    bool is_not_http;  /* it was aborted because the answer had no status line */
    bool is_chunked;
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
    vec_each(queue, &client->queues)
        free(*queue);
    vec_free(&client->queues);
    interner_free(client->queue_names);
    free(client);
}

static long get_long_info(const struct http_call *call, CURLINFO which) {
    long number = 0;
    curl_easy_getinfo(call->transfer.easy, which, &number);
    return number;
}

static int64_t get_offset_info(const struct http_call *call, CURLINFO which) {
    curl_off_t amount = 0;
    curl_easy_getinfo(call->transfer.easy, which, &amount);
    return amount;
}

static size_t on_body(const char *data, size_t size, size_t count, void *context) {
    struct http_call *call = context;
    /* Before 7.66, libcurl takes any other protocol for a body in HTTP/0.9. */
    if (!get_long_info(call, CURLINFO_RESPONSE_CODE)) {
        call->is_not_http = true;
        return 0;
    }
    struct bytes chunk = {data, size * count};
    struct bytes kept = bytes_prefix(chunk, sizeof call->head - call->head_length);
    memcpy(call->head + call->head_length, kept.data, kept.length);
    call->head_length += kept.length;
    /* Returning less than the chunk's length aborts the transfer. */
    if (call->request.receive && get_long_info(call, CURLINFO_RESPONSE_CODE) / 100 == 2) {
        bool wants_more = call->request.receive(call->request.context, chunk);
        return wants_more ? chunk.length : 0;
    }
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
    if (get_offset_info(call, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) >= 0)
        return FRAMING_LENGTH;
    return FRAMING_CLOSE;
}

static void send_request(struct http_call *call) {
    CURL *easy = alloc_check(curl_easy_init());
    call->transfer.easy = easy;
    http_access_apply(call->request.access, call->request.path, easy, call->arena);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "cprof-debug/" CPROF_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Compression would load a sick server. With this option set, libcurl still decodes any that is sent anyway. */
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    /* http_client_half_close needs a connection that no other call shares. */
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

static void advance_queue(struct request_queue *queue);

static void enqueue(struct http_call *call, struct request_queue *queue) {
    call->waiting_in = queue;
    TAILQ_INSERT_TAIL(&queue->waiting, call, link);
    advance_queue(queue);
}

/* Gives the queue's free slots to waiting calls. */
static void advance_queue(struct request_queue *queue) {
    while (!queue->is_paused && queue->running < queue->max_running && !TAILQ_EMPTY(&queue->waiting)) {
        struct http_call *call = TAILQ_FIRST(&queue->waiting);
        TAILQ_REMOVE(&queue->waiting, call, link);
        call->waiting_in = NULL;
        queue->running++;
        if (queue == call->access_queue)
            enqueue(call, call->address_queue);
        else
            send_request(call);
    }
}

static void release_slot(struct request_queue *queue) {
    queue->running--;
    advance_queue(queue);
}

static void free_call(struct http_call *call) {
    if (call->waiting_in) {
        TAILQ_REMOVE(&call->waiting_in->waiting, call, link);
    } else {
        curl_easy_cleanup(call->transfer.easy);
        release_slot(call->address_queue);
    }
    if (call->access_queue && call->waiting_in != call->access_queue)
        release_slot(call->access_queue);
    LIST_REMOVE(call, client_link);
    arena_free(call->arena);
}

static const char *describe_result(const struct http_call *call, CURLcode result) {
    if (result == CURLE_ABORTED_BY_CALLBACK && call->request.access->may_connect)
        return "the service no longer listens there";
    long errnum = get_long_info(call, CURLINFO_OS_ERRNO);
    if (result == CURLE_COULDNT_CONNECT && errnum)
        return strerror((int)errnum);
    if (*call->detail)
        return call->detail;
    return curl_easy_strerror(result);
}

static bool was_connected(const struct http_call *call, CURLcode result) {
    /* The request may have been sent on a reused connection that was dead, before a new connection failed. */
    if (result == CURLE_COULDNT_CONNECT)
        return false;
    return get_long_info(call, CURLINFO_NUM_CONNECTS) > 0 || get_long_info(call, CURLINFO_REQUEST_SIZE) > 0 ||
           get_offset_info(call, CURLINFO_CONNECT_TIME_T) > 0;
}

/* Returns "" if libcurl has no such string. */
static const char *get_string_info(const struct http_call *call, CURLINFO which) {
    char *text = NULL;
    curl_easy_getinfo(call->transfer.easy, which, &text);
    return text ? text : "";
}

static void on_done(void *context, CURLcode result) {
    struct http_call *call = context;
    if (call->is_not_http) {
        result = CURLE_UNSUPPORTED_PROTOCOL;
        call->detail[0] = '\0';
    }
    struct http_reply reply = {
        .result = result,
        .detail = describe_result(call, result),
        .connected = was_connected(call, result),
        .tls_established = get_offset_info(call, CURLINFO_APPCONNECT_TIME_T) > 0,
        .status = get_long_info(call, CURLINFO_RESPONSE_CODE),
        .framing = framing_of(call),
        .head = {call->head, call->head_length},
        .retry_after = MIN(call->retry_after_seconds, HOUR / SECOND) * SECOND,
        .sent = call->sent,
        .location = get_string_info(call, CURLINFO_REDIRECT_URL),
        .peer = get_string_info(call, CURLINFO_PRIMARY_IP),
    };
    if (call->head_is_full) /* we aborted it ourselves */
        reply.result = CURLE_OK;
    *call->handle = NULL;
    call->request.done(call->request.context, &reply);
    free_call(call);
}

static struct request_queue *get_queue(struct http_client *client, const char *name, size_t max_running) {
    struct request_queue **slot = vec_at(&client->queues, interner_add(client->queue_names, bytes_of(name)));
    if (!*slot) {
        *slot = xcalloc(1, sizeof **slot);
        TAILQ_INIT(&(*slot)->waiting);
    }
    (*slot)->max_running = MAX(max_running, 1);
    return *slot;
}

static struct request_queue *get_address_queue(struct http_client *client, const struct http_access *access,
                                               bool long_running) {
    if (long_running) {
        AUTO_FREE char *name = xasprintf("long %s", access->address.endpoint);
        return get_queue(client, name, access->max_connections / 2);
    }
    AUTO_FREE char *name = xasprintf("short %s", access->address.endpoint);
    return get_queue(client, name, http_client_max_short_requests(access->max_connections));
}

static void choose_queues(struct http_call *call) {
    const struct http_access *access = call->request.access;
    call->address_queue = get_address_queue(call->client, access, call->request.long_running);
    if (!call->request.long_running && access->max_short_requests) {
        const char *name = arena_printf(call->arena, "access %p", (const void *)access);
        call->access_queue = get_queue(call->client, name, access->max_short_requests);
    }
}

void http_client_set_paused(struct http_client *client, const struct http_access *access, bool is_paused) {
    struct request_queue *queues[] = {get_address_queue(client, access, true),
                                      get_address_queue(client, access, false)};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        queues[i]->is_paused = is_paused;
        advance_queue(queues[i]);
    }
}

void http_client_get(struct http_client *client, struct http_request request, struct http_call **handle) {
    struct arena *arena = arena_new();
    struct http_call *call = arena_one(arena, struct http_call);
    call->client = client;
    call->arena = arena;
    call->request = request;
    call->request.path = arena_copy(arena, bytes_of(request.path));
    call->handle = handle;
    call->transfer = (struct loop_transfer){.done = on_done, .context = call};
    *handle = call;
    LIST_INSERT_HEAD(&client->calls, call, client_link);
    choose_queues(call);
    enqueue(call, call->access_queue ? call->access_queue : call->address_queue);
}

void http_client_cancel(struct http_call **handle) {
    struct http_call *call = TAKE(*handle);
    if (!call)
        return;
    if (call->transfer.easy)
        loop_remove_transfer(call->client->loop, &call->transfer);
    free_call(call);
}

int64_t http_client_sent_time(const struct http_call *call) {
    return call->sent;
}

long http_client_status(const struct http_call *call) {
    if (!call->transfer.easy)
        return 0;
    return get_long_info(call, CURLINFO_RESPONSE_CODE);
}

bool http_client_half_close(struct http_call *call) {
    if (!call->transfer.easy || get_offset_info(call, CURLINFO_PRETRANSFER_TIME_T) <= 0)
        return false;
    return shutdown(call->transfer.socket, SHUT_WR) == 0;
}

void http_client_end_long_requests(struct http_client *client, const struct http_access *access) {
    struct http_call *call = NULL;
    LIST_FOREACH(call, &client->calls, client_link) {
        if (call->request.long_running && call->request.access == access)
            http_client_half_close(call);
    }
}
