#include "net/client.h"

#include <strings.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/vec.h"

#define CONNECT_PATIENCE (10 * SECOND)

/* The brief or the lasting calls to one address; or the brief ones of one access, which pass through this first. */
struct lane {
    size_t running, width;
    TAILQ_HEAD(, call) waiting;
};

struct client {
    struct loop *loop;
    struct interner *lane_names;
    VEC(struct lane *) lanes;
};

struct call {
    struct client *client;
    struct arena *arena; /* holds the call itself */
    struct request request;
    struct call **handle;
    struct lane *lane, *own_lane; /* the second may be NULL */
    struct lane *waits_in;        /* NULL once it is sent */
    TAILQ_ENTRY(call) line;
    struct transfer transfer; /* `easy` is NULL while it waits */
    int64_t sent;
    bool has_enough, is_chunked;
    size_t head_length;
    char head[CLIENT_HEAD_BYTES];
    char detail[CURL_ERROR_SIZE];
};

struct client *client_new(struct loop *loop) {
    struct client *client = xmalloc(sizeof *client);
    *client = (struct client){.loop = loop, .lane_names = interner_new()};
    return client;
}

void client_free(struct client *client) {
    vec_each(lane, &client->lanes)
        free(*lane);
    vec_free(&client->lanes);
    interner_free(client->lane_names);
    free(client);
}

static long info_number(const struct call *call, CURLINFO which) {
    long number = 0;
    curl_easy_getinfo(call->transfer.easy, which, &number);
    return number;
}

static int64_t info_amount(const struct call *call, CURLINFO which) {
    curl_off_t amount = 0;
    curl_easy_getinfo(call->transfer.easy, which, &amount);
    return amount;
}

static size_t on_body(const char *data, size_t size, size_t count, void *context) {
    struct call *call = context;
    struct bytes chunk = {data, size * count};
    struct bytes kept = bytes_prefix(chunk, sizeof call->head - call->head_length);
    memcpy(call->head + call->head_length, kept.data, kept.length);
    call->head_length += kept.length;
    if (call->request.receive && info_number(call, CURLINFO_RESPONSE_CODE) / 100 == 2)
        return call->request.receive(call->request.context, chunk) ? chunk.length : 0;
    call->has_enough = kept.length < chunk.length;
    return kept.length;
}

static size_t on_header(const char *data, size_t size, size_t count, void *context) {
    static const char name[] = "Transfer-Encoding:";
    struct call *call = context;
    if (size * count >= strlen(name) && strncasecmp(data, name, strlen(name)) == 0)
        call->is_chunked = true;
    return size * count;
}

static enum framing framing_of(const struct call *call) {
    if (call->is_chunked)
        return FRAMING_CHUNKED;
    return info_amount(call, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) >= 0 ? FRAMING_LENGTH : FRAMING_CLOSE;
}

static void send_request(struct call *call) {
    CURL *easy = call->transfer.easy = alloc_check(curl_easy_init());
    access_apply(call->request.access, call->request.path, easy, call->arena);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "cprof-debug/" CPROF_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Compressing is work for a sick server. Naming an encoding still has libcurl undo any that comes unasked. */
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    /* client_hurry needs a connection that is the call's own. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)call->request.lasting);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)call->request.lasting);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(CONNECT_PATIENCE / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(call->request.patience / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    call->sent = loop_now();
    loop_add_transfer(call->client->loop, &call->transfer);
}

static void advance_lane(struct lane *lane);

static void join_lane(struct call *call, struct lane *lane) {
    call->waits_in = lane;
    TAILQ_INSERT_TAIL(&lane->waiting, call, line);
    advance_lane(lane);
}

static void advance_lane(struct lane *lane) {
    for (struct call *call; lane->running < lane->width && (call = TAILQ_FIRST(&lane->waiting)); lane->running++) {
        TAILQ_REMOVE(&lane->waiting, call, line);
        call->waits_in = NULL;
        if (lane == call->own_lane)
            join_lane(call, call->lane);
        else
            send_request(call);
    }
}

static void leave_lane(struct lane *lane) {
    lane->running--;
    advance_lane(lane);
}

static void release(struct call *call) {
    if (call->waits_in) {
        TAILQ_REMOVE(&call->waits_in->waiting, call, line);
    } else {
        curl_easy_cleanup(call->transfer.easy);
        leave_lane(call->lane);
    }
    if (call->own_lane && call->waits_in != call->own_lane)
        leave_lane(call->own_lane);
    arena_free(call->arena);
}

static const char *detail_of(const struct call *call, CURLcode result) {
    if (result == CURLE_ABORTED_BY_CALLBACK && call->request.access->may_connect)
        return "the service no longer listens there";
    long number = info_number(call, CURLINFO_OS_ERRNO);
    if (result == CURLE_COULDNT_CONNECT && number)
        return strerror((int)number);
    return *call->detail ? call->detail : curl_easy_strerror(result);
}

static bool was_connected(const struct call *call, CURLcode result) {
    /* A request may have gone out on a kept connection that proved dead, before a new one failed. */
    return result != CURLE_COULDNT_CONNECT &&
           (info_number(call, CURLINFO_NUM_CONNECTS) > 0 || info_number(call, CURLINFO_REQUEST_SIZE) > 0 ||
            info_amount(call, CURLINFO_CONNECT_TIME_T) > 0);
}

static void on_done(void *context, CURLcode result) {
    struct call *call = context;
    char *peer = NULL, *location = NULL;
    curl_easy_getinfo(call->transfer.easy, CURLINFO_REDIRECT_URL, &location);
    curl_easy_getinfo(call->transfer.easy, CURLINFO_PRIMARY_IP, &peer);
    struct reply reply = {
        .result = call->has_enough ? CURLE_OK : result,
        .detail = detail_of(call, result),
        .connected = was_connected(call, result),
        .secured = info_amount(call, CURLINFO_APPCONNECT_TIME_T) > 0,
        .status = info_number(call, CURLINFO_RESPONSE_CODE),
        .framing = framing_of(call),
        .head = {call->head, call->head_length},
        .retry_after = MIN(info_amount(call, CURLINFO_RETRY_AFTER), HOUR / SECOND) * SECOND,
        .sent = call->sent,
        .location = location ? location : "",
        .peer = peer ? peer : "",
    };
    *call->handle = NULL;
    call->request.done(call->request.context, &reply);
    release(call);
}

static struct lane *lane_named(struct client *client, struct bytes name, size_t width) {
    struct lane **lane = vec_at(&client->lanes, interner_add(client->lane_names, name));
    if (!*lane) {
        *lane = xcalloc(1, sizeof **lane);
        TAILQ_INIT(&(*lane)->waiting);
    }
    (*lane)->width = MAX(width, 1);
    return *lane;
}

void client_get(struct client *client, struct request request, struct call **handle) {
    struct arena *arena = arena_new();
    struct call *call = *handle = arena_one(arena, struct call);
    call->client = client;
    call->arena = arena;
    call->request = request;
    call->request.path = arena_copy(arena, bytes_of(request.path));
    call->handle = handle;
    call->transfer = (struct transfer){.done = on_done, .context = call};
    const struct access *access = request.access;
    call->lane = lane_named(client, bytes_of(arena_printf(arena, "%d %s", request.lasting, access->address.endpoint)),
                            request.lasting ? access->connections / 2 : client_brief_width(access->connections));
    if (access->requests && !request.lasting)
        call->own_lane =
            lane_named(client, bytes_of(arena_printf(arena, "%p", (const void *)access)), access->requests);
    join_lane(call, call->own_lane ? call->own_lane : call->lane);
}

void client_cancel(struct call **handle) {
    struct call *call = TAKE(*handle);
    if (!call)
        return;
    if (call->transfer.easy)
        loop_remove_transfer(call->client->loop, &call->transfer);
    release(call);
}

int64_t client_sent(const struct call *call) {
    return call->sent;
}

long client_status(const struct call *call) {
    return call->transfer.easy ? info_number(call, CURLINFO_RESPONSE_CODE) : 0;
}

bool client_hurry(struct call *call) {
    bool sent = call->transfer.easy && info_amount(call, CURLINFO_PRETRANSFER_TIME_T) > 0;
    return sent && shutdown(call->transfer.socket, SHUT_WR) == 0;
}
