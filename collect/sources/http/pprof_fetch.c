#include "sources/http/pprof_fetch.h"

bool pprof_fetch_is_offered(const struct target *target, enum capture capture) {
    return target_has_pprof(target) && target_wants(target, capture) &&
           !(target->service->missing_profiles & CAPTURE_BIT(capture));
}

static enum body_type body_type_of(enum capture capture) {
    switch (capture) {
    case CAPTURE_TRACE:
        return BODY_TRACE;
    case CAPTURE_DUMP:
        return BODY_DUMP;
    default:
        return BODY_PPROF;
    }
}

struct fetch pprof_fetch_new(struct target *target, enum capture capture, void (*done)(struct fetch *), void *owner) {
    bool is_offered = pprof_fetch_is_offered(target, capture);
    if (!is_offered && target_wants(target, capture))
        target_absent(target, capture, NULL, "%s does not offer it", target->service->name);
    return (struct fetch){
        .target = target,
        .endpoint = &target->service->profiles,
        .capture = capture,
        .body = body_type_of(capture),
        .kind = capture_name(capture),
        .done = done,
        .owner = owner,
        .disabled = !is_offered,
    };
}

void pprof_fetch_set_endpoint(struct fetch *fetch, const char *endpoint, const char *name) {
    const struct target *target = fetch->target;
    if (!fetch->disabled)
        fetch->path = arena_printf(target->context->arena, "%s%s", target->service->profiles.path, endpoint);
    fetch->name = name;
    fetch->retries = FETCH_DEFAULT_RETRIES;
}

void pprof_fetch_describe(const struct target *target, struct dry_run_plan *plan, enum capture capture,
                          const char *endpoint, const char *name, const char *when) {
    if (!pprof_fetch_is_offered(target, capture))
        return;
    AUTO_FREE char *action = xasprintf("GET %s%s", target->service->profiles.path, endpoint);
    AUTO_FREE char *file = xasprintf("<snapshot>/%s", name);
    plan->add(plan, action, file, when);
}
