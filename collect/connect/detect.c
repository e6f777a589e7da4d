/* All probes of one target go out together, as a round. The first round carries no credentials, so that none are
 * sent in the clear to a port that turns out to speak TLS. */
#include "connect/detect.h"

#include "connect/credentials.h"
#include "sources/system/system.h"

enum { FEW_TARGETS = 16 };

struct probe_request {
    struct detector *meeting;
    const struct service *service;
    const struct probe *probe;
    struct http_access access;
    struct http_call *call;
};

/* What the answers of one round came to. */
struct probe_round {
    bool answered, refused, silent, hung_up;
    bool unavailable; /* HTTP 429, 502, 503 or 504 */
    bool says_tls;    /* in so many words */
    bool hints_tls;   /* its answer was not HTTP */
    bool not_http;    /* nor was it a TLS error */
    bool used_tls;    /* for the probe that was answered */
    const char *trouble;
};

struct detector {
    const struct target_list *targets;
    struct target *target;
    struct detection *result;
    size_t *unfinished;
    VEC(struct probe_request) attempts;
    size_t waiting;
    bool force_tls, with_credentials;
    bool fallback_matches; /* which counts only once no product has */
    struct probe_round round, without_tls;
    struct timer retry; /* `fire` is set once it has been used */
};

static void on_reply(void *context, const struct http_reply *reply);

int64_t detect_timeout(const struct target *target) {
    /* In a fleet, hundreds of connections are made at once, and a pod's are made twice over. */
    bool is_crowded = target->origin.pod || target->context->target_count > FEW_TARGETS;
    return run_context_timeout(target->context, is_crowded ? 10 * SECOND : DETECT_TIMEOUT);
}

static void start_round(struct detector *meeting) {
    meeting->round = (struct probe_round){0};
    meeting->waiting = meeting->attempts.count;
    vec_each(attempt, &meeting->attempts) {
        attempt->access = credentials_route(meeting->target, attempt->service);
        attempt->access.tls |= meeting->force_tls;
        if (meeting->with_credentials)
            credentials_add_given(meeting->targets, meeting->target, &attempt->access);
        struct http_request request = {&attempt->access, attempt->probe->path, detect_timeout(meeting->target),
                                       .done = on_reply, .context = attempt};
        http_client_get(meeting->target->context->client, request, &attempt->call);
    }
}

/* A product that hangs may have left unanswered the very probe that would show it. Then its program's name or its
 * port has to do. */
static const struct service *guess(const struct detector *meeting) {
    const struct target *target = meeting->target;
    const struct catalog *catalog = meeting->targets->catalog;
    struct listener_process listener;
    bool is_local = meeting->round.silent && target_find_listener(target, &listener);
    for (size_t i = 0; is_local && i < catalog->count; i++)
        if (strcmp(listener.executable, catalog->services[i]->name) == 0)
            return catalog->services[i];
    uint16_t port = target->origin.pod ? target->origin.pod->port : target->access.address.port;
    return catalog_guess(catalog, meeting->round.answered ? 0 : port);
}

static void conclude(struct detector *meeting, enum contact contact, const struct service *service) {
    struct target *target = meeting->target;
    vec_each(attempt, &meeting->attempts)
        http_client_cancel(&attempt->call);
    target->detected = !target->service;
    if (target->detected)
        target->service = service ? service : guess(meeting);
    target->access = credentials_route(target, target->service);
    target->access.tls |= meeting->force_tls;
    if (meeting->round.answered)
        target->access.tls = meeting->round.used_tls;
    *meeting->result =
        (struct detection){contact, meeting->round.trouble, meeting->round.not_http, meeting->round.hung_up};
    (*meeting->unfinished)--;
}

/* In TLS 1.3 a server turns a client away only after the handshake, and its reset can overtake its alert.
 * In TLS 1.2 that can happen while we are still sending our part of the handshake. */
static bool wants_certificate(const struct probe_request *attempt, const struct http_reply *reply) {
    bool cut_short = reply->result == CURLE_SSL_CONNECT_ERROR && strstr(reply->detail, "Send failure");
    bool dropped = cut_short || (reply->tls_established && reply->result != CURLE_OPERATION_TIMEDOUT);
    return strstr(reply->detail, " alert ") || (dropped && !attempt->access.settings[SETTING_CLIENT_CERT]);
}

static bool is_untrusted(const struct http_reply *reply) {
    return reply->result == CURLE_PEER_FAILED_VERIFICATION && !strstr(reply->detail, "subject name");
}

static bool is_tls_failure(const struct probe_request *attempt, const struct http_reply *reply) {
    return reply->result == CURLE_PEER_FAILED_VERIFICATION || reply->result == CURLE_SSL_CACERT_BADFILE ||
           reply->result == CURLE_SSL_CERTPROBLEM || reply->result == CURLE_SSL_CONNECT_ERROR ||
           wants_certificate(attempt, reply);
}

static const char *way_out(const struct probe_request *attempt, const struct http_reply *reply) {
    if (reply->result == CURLE_PEER_FAILED_VERIFICATION)
        return is_untrusted(reply) ? "pass its CA with --ca-file"
                                   : "pass the name in its certificate with --tls-server-name";
    if (reply->result == CURLE_SSL_CACERT_BADFILE)
        return "the CA must be a PEM file that can be read";
    if (reply->result == CURLE_SSL_CERTPROBLEM)
        return "the client's certificate and key must be PEM files that match, with no passphrase";
    if (wants_certificate(attempt, reply))
        return "it may want a client certificate: pass --client-cert and --client-key";
    if (reply->result == CURLE_SSL_CONNECT_ERROR)
        return "if it has no TLS, write http:// before the address";
    if (attempt->access.settings[SETTING_PROXY] || reply->result == CURLE_COULDNT_RESOLVE_PROXY)
        return "check the proxy and the address";
    if (attempt->meeting->target->origin.seed && attempt->service->member_advice)
        return attempt->service->member_advice;
    return "check the address, and that the service is running";
}

static void note_trouble(struct probe_request *attempt, const struct http_reply *reply) {
    struct probe_round *round = &attempt->meeting->round;
    /* Each product's probe has its own environment. One that got past the certificate has more to tell. */
    if (!round->trouble || !is_untrusted(reply))
        round->trouble = arena_printf(attempt->meeting->target->context->arena, "can't connect: %s; %s", reply->detail,
                                      way_out(attempt, reply));
}

/* Why the API server did not get through to a pod; NULL if the answer is the pod's own, and of use. */
static const char *pod_trouble(const struct target *target, const struct http_reply *reply) {
    const struct kube_pod *pod = target->origin.pod;
    struct arena *arena = target->context->arena;
    if (reply->status == 400 && !pod->tls && bytes_contains(reply->head, "HTTPS"))
        return arena_printf(arena, "its port %u speaks TLS; pass --port https:%u", pod->port, pod->port);
    AUTO(cJSON) status = reply->status >= 400 ? cJSON_ParseWithLength(reply->head.data, reply->head.length) : NULL;
    const char *about = json_text(status, "details.kind"), *message = json_text(status, "message");
    if (reply->status == 403 && about && strcmp(about, "pods") == 0)
        return "the API server refuses to pass requests on to it (HTTP 403); that takes get on pods/proxy";
    /* A pod that is a part of Kubernetes refuses in the same form. */
    if (!json_text(status, "apiVersion") || !message || reply->status == 401 || reply->status == 403 ||
        reply->status == 429)
        return NULL;
    return arena_printf(
        arena,
        "the API server's proxy can't reach its port %u (%.200s). If the pod is running, name the right "
        "port with --port. One on the pod's loopback, or behind a network policy, takes `kubectl "
        "port-forward -n %s %s %u`, and then `cprof-debug localhost:%u`",
        pod->port, message, target->origin.cluster->namespace, pod->name, pod->port, pod->port);
}

static void note_reply(struct probe_request *attempt, const struct http_reply *reply) {
    struct probe_round *round = &attempt->meeting->round;
    struct target *target = attempt->meeting->target;
    if (reply->connected && !target->peer)
        target->peer = arena_copy(target->context->arena, bytes_of(reply->peer));
    if (reply->status == 400 && !attempt->access.tls && bytes_contains(reply->head, "HTTPS")) {
        round->says_tls = true;
        round->trouble = "it speaks TLS; write https:// before the address";
    } else if (reply->status) {
        round->answered = true;
        round->used_tls = attempt->access.tls;
        round->refused |= reply->status == 401 || reply->status == 403;
        target->refused_probe |= round->refused;
        round->unavailable |= reply->status == 429 || (reply->status >= 502 && reply->status <= 504);
    } else if (!reply->connected || is_tls_failure(attempt, reply)) {
        note_trouble(attempt, reply);
        round->hints_tls |= reply->connected && reply->result != CURLE_SSL_CONNECT_ERROR;
    } else if (reply->result == CURLE_UNSUPPORTED_PROTOCOL || reply->result == CURLE_WEIRD_SERVER_REPLY) {
        round->hints_tls = true;
        round->not_http = true;
        round->trouble = "it does not speak HTTP; name the port of the service's HTTP API";
    } else {
        round->silent = true;
        round->hung_up |= reply->result != CURLE_OPERATION_TIMEDOUT;
    }
}

static void on_retry_due(void *meeting) {
    start_round(meeting);
}

/* The one probe that would show the product may have met an error that passes. False if there is no need to. */
static bool retry_round(struct detector *meeting) {
    if (!meeting->round.unavailable || meeting->retry.fire)
        return false;
    meeting->retry = (struct timer){.fire = on_retry_due, .context = meeting};
    loop_arm(meeting->target->context->loop, &meeting->retry, loop_now() + SECOND);
    return true;
}

static void end_round(struct detector *meeting) {
    struct probe_round *round = &meeting->round;
    const struct target *target = meeting->target;
    struct http_access given = target->access;
    bool could_be_tls =
        !target->access.address.scheme && !round->answered && (round->says_tls || round->hints_tls || round->hung_up);
    if (could_be_tls && !meeting->force_tls) {
        meeting->without_tls = *round;
        meeting->force_tls = true;
        start_round(meeting);
    } else if (round->refused && !meeting->with_credentials && target->named_by_user &&
               credentials_add_given(meeting->targets, target, &given)) {
        meeting->with_credentials = true;
        start_round(meeting);
    } else {
        if (meeting->force_tls && !round->answered && !round->hints_tls && !meeting->without_tls.says_tls) {
            *round = meeting->without_tls;
            meeting->force_tls = false;
        }
        bool silent = round->silent && !round->says_tls && !round->hints_tls;
        conclude(meeting, round->answered ? CONTACT_UNKNOWN : silent ? CONTACT_SILENT : CONTACT_FAILED, NULL);
    }
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct probe_request *attempt = context;
    struct detector *meeting = attempt->meeting;
    const struct target *target = meeting->target;
    const char *unreached = target->origin.pod ? pod_trouble(target, reply) : NULL;
    if (unreached)
        meeting->round.trouble = unreached;
    else
        note_reply(attempt, reply);
    bool matches = !unreached && attempt->probe->match && regex_matches(attempt->probe->match, reply->head);
    if (meeting->round.answered && (target->service || (matches && !attempt->service->is_fallback))) {
        conclude(meeting, CONTACT_KNOWN, attempt->service);
        return;
    }
    meeting->fallback_matches |= matches;
    if (--meeting->waiting > 0 || retry_round(meeting))
        return;
    if (meeting->fallback_matches)
        conclude(meeting, CONTACT_KNOWN, NULL);
    else
        end_round(meeting);
}

static void add_attempts(struct detector *meeting, const struct service *service) {
    for (size_t i = 0; i < service->probe_count; i++)
        vec_push(&meeting->attempts, (struct probe_request){meeting, service, &service->probes[i], .call = NULL});
}

void detect_all(struct target_list *targets, struct detection *detections) {
    AUTO_FREE struct detector *meetings = xcalloc(targets->count, sizeof *meetings);
    size_t unfinished = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];
        detections[i] = (struct detection){.contact = CONTACT_KNOWN};
        if (!target->has_address || target->origin.relayed)
            continue;
        meetings[i] = (struct detector){
            .targets = targets, .target = target, .result = &detections[i], .unfinished = &unfinished};
        for (size_t each = 0; each < targets->catalog->count; each++)
            if (!target->service || target->service == targets->catalog->services[each])
                add_attempts(&meetings[i], targets->catalog->services[each]);
        unfinished++;
        start_round(&meetings[i]);
    }
    while (unfinished)
        loop_run_once(targets->context->loop);
    for (size_t i = 0; i < targets->count; i++)
        vec_free(&meetings[i].attempts);
}
