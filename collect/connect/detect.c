#include "connect/detect.h"

#include "connect/credentials.h"
#include "system/system.h"

#define FLEET_TIMEOUT (10 * SECOND)
enum { MAX_SMALL_FLEET = 16 };

struct probe_request {
    struct detector *detector;
    const struct service *service;
    const struct probe *probe;
    struct http_access access;
    struct http_call *call;
};

/* What the replies of one round showed. */
struct probe_round {
    bool answered;    /* with any HTTP status */
    bool used_tls;    /* for the probe that was answered */
    bool refused;     /* HTTP 401 or 403 */
    bool unavailable; /* HTTP 429, 502, 503 or 504 */
    bool silent, hung_up;
    bool says_tls;  /* an HTTP 400 that asks for HTTPS */
    bool hints_tls; /* the reply was not HTTP, or was a TLS error */
    bool not_http;  /* the reply was not HTTP */
    const char *error;
};

/* The detection of one target. */
struct detector {
    const struct target_list *targets;
    struct target *target;
    struct detection *result;
    size_t *unfinished; /* the number of detectors that have no result yet */
    VEC(struct probe_request) requests;
    size_t pending; /* requests of this round */
    bool force_tls, with_credentials;
    bool fallback_matches; /* this counts only if no specific product matches */
    struct probe_round round;
    struct probe_round plain_round; /* the one before `force_tls` */
    bool has_retried;
    struct timer retry_timer;
};

static void on_reply(void *context, const struct http_reply *reply);

int64_t detect_timeout(const struct target *target) {
    /* In a fleet, hundreds of connections are made at once, and a connection to a pod has two hops. */
    bool is_slow = target->origin.pod || target->context->target_count > MAX_SMALL_FLEET;
    return run_context_timeout(target->context, is_slow ? FLEET_TIMEOUT : DETECT_TIMEOUT);
}

static void start_round(struct detector *detector) {
    const struct target *target = detector->target;
    detector->round = (struct probe_round){0};
    detector->pending = detector->requests.count;
    vec_each(request, &detector->requests) {
        request->access = credentials_route(target, request->service);
        if (detector->force_tls)
            request->access.tls = true;
        if (detector->with_credentials)
            credentials_add_given(detector->targets, target, &request->access);
        struct http_request http_request = {
            .access = &request->access,
            .path = request->probe->path,
            .timeout = detect_timeout(target),
            .done = on_reply,
            .context = request,
        };
        http_client_get(target->context->client, http_request, &request->call);
    }
}

/* A product that hangs may not have answered the probe that identifies it. So the guess goes by the name of its
 * executable, or else by its port. */
static const struct service *guess_service(const struct detector *detector) {
    const struct target *target = detector->target;
    const struct catalog *catalog = detector->targets->catalog;
    struct listener_process listener;
    if (detector->round.silent && target_find_listener(target, &listener)) {
        for (size_t i = 0; i < catalog->count; i++)
            if (strcmp(listener.executable, catalog->services[i]->name) == 0)
                return catalog->services[i];
    }
    if (detector->round.answered)
        return catalog_guess(catalog, 0);
    if (target->origin.pod)
        return catalog_guess(catalog, target->origin.pod->port);
    return catalog_guess(catalog, target->access.address.port);
}

/* `service` is the one that matched, or NULL. */
static void finish(struct detector *detector, enum contact contact, const struct service *service) {
    struct target *target = detector->target;
    const struct probe_round *round = &detector->round;
    vec_each(request, &detector->requests)
        http_client_cancel(&request->call);
    target->detected = !target->service;
    if (target->detected)
        target->service = service ? service : guess_service(detector);
    target->access = credentials_route(target, target->service);
    if (round->answered)
        target->access.tls = round->used_tls;
    else if (detector->force_tls)
        target->access.tls = true;
    *detector->result = (struct detection){
        .contact = contact,
        .error = round->error,
        .is_not_http = round->not_http,
        .has_hung_up = round->hung_up,
    };
    (*detector->unfinished)--;
}

/* In TLS 1.3 a server rejects a client only after the handshake, and its reset can overtake its alert. In TLS 1.2 the
 * reset can arrive while the client is still sending its part of the handshake. */
static bool wants_client_certificate(const struct probe_request *request, const struct http_reply *reply) {
    if (strstr(reply->detail, " alert "))
        return true;
    bool reset_in_handshake = reply->result == CURLE_SSL_CONNECT_ERROR && strstr(reply->detail, "Send failure");
    bool reset_after_handshake = reply->tls_established && reply->result != CURLE_OPERATION_TIMEDOUT;
    return (reset_in_handshake || reset_after_handshake) && !request->access.settings[SETTING_CLIENT_CERT];
}

static bool is_unknown_ca(const struct http_reply *reply) {
    return reply->result == CURLE_PEER_FAILED_VERIFICATION && !strstr(reply->detail, "subject name");
}

static bool is_tls_failure(const struct probe_request *request, const struct http_reply *reply) {
    return reply->result == CURLE_PEER_FAILED_VERIFICATION || reply->result == CURLE_SSL_CACERT_BADFILE ||
           reply->result == CURLE_SSL_CERTPROBLEM || reply->result == CURLE_SSL_CONNECT_ERROR ||
           wants_client_certificate(request, reply);
}

static const char *connection_advice(const struct probe_request *request, const struct http_reply *reply) {
    if (is_unknown_ca(reply))
        return "pass its CA with --ca-file";
    if (reply->result == CURLE_PEER_FAILED_VERIFICATION)
        return "pass the name in its certificate with --tls-server-name";
    if (reply->result == CURLE_SSL_CACERT_BADFILE)
        return "the CA must be a PEM file that can be read";
    if (reply->result == CURLE_SSL_CERTPROBLEM)
        return "the client's certificate and key must be PEM files that match, with no passphrase";
    if (wants_client_certificate(request, reply))
        return "it may want a client certificate: pass --client-cert and --client-key";
    if (reply->result == CURLE_SSL_CONNECT_ERROR)
        return "if it has no TLS, write http:// before the address";
    if (request->access.settings[SETTING_PROXY] || reply->result == CURLE_COULDNT_RESOLVE_PROXY)
        return "check the proxy and the address";
    if (request->detector->target->origin.seed && request->service->member_advice)
        return request->service->member_advice;
    return "check the address, and that the service is running";
}

static void record_connection_error(const struct probe_request *request, const struct http_reply *reply) {
    struct probe_round *round = &request->detector->round;
    /* Each product's probe uses that product's CA. The error of one that got past the certificate is more useful. */
    if (!round->error || !is_unknown_ca(reply))
        round->error = arena_printf(request->detector->target->context->arena, "can't connect: %s; %s", reply->detail,
                                    connection_advice(request, reply));
    if (reply->connected && reply->result != CURLE_SSL_CONNECT_ERROR)
        round->hints_tls = true;
}

static void record_status(const struct probe_request *request, long status) {
    struct probe_round *round = &request->detector->round;
    round->answered = true;
    round->used_tls = request->access.tls;
    if (status == 401 || status == 403) {
        round->refused = true;
        request->detector->target->refused_probe = true;
    }
    if (status == 429 || (status >= 502 && status <= 504))
        round->unavailable = true;
}

static bool asks_for_https(const struct http_reply *reply) {
    return reply->status == 400 && bytes_contains(reply->head, "HTTPS");
}

static void record_reply(const struct probe_request *request, const struct http_reply *reply) {
    struct probe_round *round = &request->detector->round;
    struct target *target = request->detector->target;
    if (reply->connected && !target->peer)
        target->peer = arena_copy(target->context->arena, bytes_of(reply->peer));
    if (!request->access.tls && asks_for_https(reply)) {
        round->says_tls = true;
        round->error = "it speaks TLS; write https:// before the address";
    } else if (reply->status) {
        record_status(request, reply->status);
    } else if (!reply->connected || is_tls_failure(request, reply)) {
        record_connection_error(request, reply);
    } else if (reply->result == CURLE_UNSUPPORTED_PROTOCOL || reply->result == CURLE_WEIRD_SERVER_REPLY) {
        round->hints_tls = true;
        round->not_http = true;
        round->error = "it does not speak HTTP; name the port of the service's HTTP API";
    } else {
        round->silent = true;
        if (reply->result != CURLE_OPERATION_TIMEDOUT)
            round->hung_up = true;
    }
}

/* Returns why the API server did not reach a pod, or NULL if the reply is the pod's own. */
static const char *pod_proxy_error(const struct target *target, const struct http_reply *reply) {
    const struct kube_pod *pod = target->origin.pod;
    struct arena *arena = target->context->arena;
    if (!pod || reply->status < 400)
        return NULL;
    if (!pod->tls && asks_for_https(reply))
        return arena_printf(arena, "its port %u speaks TLS; pass --port https:%u", pod->port, pod->port);
    AUTO(cJSON) status = cJSON_ParseWithLength(reply->head.data, reply->head.length);
    const char *kind = json_text(status, "details.kind");
    if (reply->status == 403 && kind && strcmp(kind, "pods") == 0)
        return "the API server refuses to pass requests on to it (HTTP 403); that takes get on pods/proxy";
    /* A pod that is part of Kubernetes refuses requests with the same Status object as the API server. */
    bool is_refusal = reply->status == 401 || reply->status == 403 || reply->status == 429;
    const char *message = json_text(status, "message");
    if (is_refusal || !message || !json_text(status, "apiVersion"))
        return NULL;
    return arena_printf(
        arena,
        "the API server's proxy can't reach its port %u (%.200s). If the pod is running, name the right "
        "port with --port. One on the pod's loopback, or behind a network policy, takes `kubectl "
        "port-forward -n %s %s %u`, and then `cprof-debug localhost:%u`",
        pod->port, message, target->origin.cluster->namespace, pod->name, pod->port, pod->port);
}

static bool should_try_tls(const struct detector *detector) {
    const struct probe_round *round = &detector->round;
    if (detector->force_tls || detector->target->access.address.scheme || round->answered)
        return false;
    return round->says_tls || round->hints_tls || round->hung_up;
}

static bool should_try_credentials(const struct detector *detector) {
    const struct target *target = detector->target;
    if (!detector->round.refused || detector->with_credentials || !target->named_by_user)
        return false;
    struct http_access scratch = target->access;
    return credentials_add_given(detector->targets, target, &scratch);
}

static void finish_unidentified(struct detector *detector) {
    struct probe_round *round = &detector->round;
    /* If TLS did no better, the plain round has the more useful error. */
    if (detector->force_tls && !round->answered && !round->hints_tls && !detector->plain_round.says_tls) {
        *round = detector->plain_round;
        detector->force_tls = false;
    }
    if (round->answered)
        finish(detector, CONTACT_UNKNOWN, NULL);
    else if (round->silent && !round->says_tls && !round->hints_tls)
        finish(detector, CONTACT_SILENT, NULL);
    else
        finish(detector, CONTACT_FAILED, NULL);
}

static void on_retry_due(void *detector) {
    start_round(detector);
}

/* Called when every probe of a round has its reply, and no specific product has matched. */
static void end_round(struct detector *detector) {
    if (detector->round.unavailable && !detector->has_retried) {
        /* The one probe that identifies the product may have met a transient error. */
        detector->has_retried = true;
        detector->retry_timer = (struct timer){.fire = on_retry_due, .context = detector};
        loop_arm(detector->target->context->loop, &detector->retry_timer, loop_now() + SECOND);
    } else if (detector->fallback_matches) {
        finish(detector, CONTACT_KNOWN, NULL);
    } else if (should_try_tls(detector)) {
        detector->plain_round = detector->round;
        detector->force_tls = true;
        start_round(detector);
    } else if (should_try_credentials(detector)) {
        detector->with_credentials = true;
        start_round(detector);
    } else {
        finish_unidentified(detector);
    }
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct probe_request *request = context;
    struct detector *detector = request->detector;
    const struct target *target = detector->target;
    bool matches = false;
    const char *proxy_error = pod_proxy_error(target, reply);
    if (proxy_error) {
        detector->round.error = proxy_error;
    } else {
        record_reply(request, reply);
        matches = request->probe->match && regex_matches(request->probe->match, reply->head);
    }
    bool is_identified = target->service || (matches && !request->service->is_fallback);
    if (detector->round.answered && is_identified) {
        finish(detector, CONTACT_KNOWN, request->service);
        return;
    }
    if (matches)
        detector->fallback_matches = true;
    detector->pending--;
    if (detector->pending == 0)
        end_round(detector);
}

/* A target whose product is known gets only that product's probes. */
static void add_requests(struct detector *detector) {
    const struct catalog *catalog = detector->targets->catalog;
    const struct service *known = detector->target->service;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct service *service = catalog->services[i];
        if (known && service != known)
            continue;
        for (size_t j = 0; j < service->probe_count; j++) {
            struct probe_request request = {.detector = detector, .service = service, .probe = &service->probes[j]};
            vec_push(&detector->requests, request);
        }
    }
}

void detect_all(struct target_list *targets, struct detection *detections) {
    AUTO_FREE struct detector *detectors = xcalloc(targets->count, sizeof *detectors);
    size_t unfinished = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];
        detections[i] = (struct detection){.contact = CONTACT_KNOWN};
        if (!target->has_address || target->origin.relayed)
            continue;
        detectors[i] = (struct detector){
            .targets = targets,
            .target = target,
            .result = &detections[i],
            .unfinished = &unfinished,
        };
        add_requests(&detectors[i]);
        unfinished++;
        start_round(&detectors[i]);
    }
    while (unfinished > 0)
        loop_run_once(targets->context->loop);
    for (size_t i = 0; i < targets->count; i++)
        vec_free(&detectors[i].requests);
}
