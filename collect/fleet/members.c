#include "fleet/members.h"

#include <fnmatch.h>

#include "base/fixed_limits.h"
#include "connect/credentials.h"
#include "connect/detect.h"
#include "fleet/member_list.h"
#include "fleet/sync_request.h"

struct member_discovery {
    struct target_list *targets;
    struct target *seed;        /* the target that the user named */
    VEC(const char *) patterns; /* from --members: a group such as "servers", "all", or a glob for names */
    cJSON *self;                /* the seed's description of itself */
    const char *port;           /* for the members that are connected to directly */
    cluster_members members;
};

static struct error *connect_to_seed(struct member_discovery *discovery) {
    struct detection detection;
    struct target *seed = discovery->seed;
    detect_all(discovery->targets, &detection);
    if (detection.contact == CONTACT_FAILED)
        return error_new("%s", detection.error);
    if (detection.contact == CONTACT_SILENT)
        return error_new("it gives no answer, so it can't list its members; name another of them");
    if (!seed->service->member_list_count)
        return error_new("%s does not list its members; name them, or pass --targets-file", seed->service->name);
    struct error *err = credentials_add_all(discovery->targets, seed);
    credentials_protect(discovery->targets, seed);
    return err;
}

static struct error *get_from_seed(const struct member_discovery *discovery, const struct endpoint *endpoint,
                                   struct sync_response *response) {
    struct error *err =
        sync_request_get(discovery->targets->context, &discovery->seed->access, endpoint->path, response);
    bool is_denied = response->status == 401 || response->status == 403;
    if (err && is_denied && endpoint->needs) {
        error_free(err);
        return error_new("listing its members is refused (HTTP %ld). Pass a token with %s", response->status,
                         endpoint->needs);
    }
    return error_wrap(err, "its members can't be listed");
}

static bool is_group(const struct service *service, const char *pattern) {
    for (size_t i = 0; i < service->member_list_count; i++)
        if (strcmp(pattern, service->member_lists[i].group) == 0)
            return true;
    return false;
}

/* With a NULL `name`, returns whether the pattern could match any member of that list. */
static bool pattern_matches(const struct member_discovery *discovery, const char *pattern,
                            const struct member_list *list_format, const char *name) {
    if (is_group(discovery->seed->service, pattern))
        return strcmp(pattern, list_format->group) == 0;
    return strcmp(pattern, "all") == 0 || !name || fnmatch(pattern, name, 0) == 0;
}

static bool is_selected(const struct member_discovery *discovery, const struct member_list *list_format,
                        const char *name) {
    vec_each(pattern, &discovery->patterns)
        if (pattern_matches(discovery, *pattern, list_format, name))
            return true;
    return false;
}

static struct error *read_member_list(struct member_discovery *discovery, const struct member_list *list_format) {
    AUTO_FREE struct sync_response response = {0};
    struct error *err = get_from_seed(discovery, &list_format->endpoint, &response);
    if (err)
        return err;
    struct arena *arena = discovery->targets->context->arena;
    return member_list_parse(arena, list_format, buffer_bytes(&response.body), &discovery->members);
}

static struct error *read_member_lists(struct member_discovery *discovery) {
    const struct service *service = discovery->seed->service;
    AUTO_FREE struct sync_response self = {0};
    struct error *err = get_from_seed(discovery, &service->self, &self);
    if (err)
        return err;
    discovery->self = cJSON_Parse(buffer_text(&self.body));
    for (size_t i = 0; i < service->member_list_count && !err; i++) {
        if (is_selected(discovery, &service->member_lists[i], NULL))
            err = read_member_list(discovery, &service->member_lists[i]);
    }
    return err;
}

/* A group may be empty, as long as there are members at all. Any other pattern must match one. */
static bool pattern_is_satisfied(const struct member_discovery *discovery, const char *pattern) {
    if (discovery->members.count && is_group(discovery->seed->service, pattern))
        return true;
    vec_each(member, &discovery->members) {
        if (pattern_matches(discovery, pattern, member->list_format, member->name))
            return true;
    }
    return false;
}

/* The message mentions the token, because a product may return an empty list when the token can't see members. */
static struct error *check_patterns(const struct member_discovery *discovery) {
    const struct member_list *first_list = &discovery->seed->service->member_lists[0];
    vec_each(pattern, &discovery->patterns) {
        if (pattern_is_satisfied(discovery, *pattern))
            continue;
        AUTO_BUFFER hint = {0};
        if (first_list->endpoint.needs)
            buffer_printf(&hint, ". A token sees those where it has %s", first_list->endpoint.needs);
        return error_new("\"%s\" matches none of its members; choose %s, all, or names%s", *pattern, first_list->group,
                         buffer_text(&hint));
    }
    return NULL;
}

static bool is_seed(const struct member_discovery *discovery, const struct cluster_member *member) {
    const char *own = json_text(discovery->self, member->list_format->self_at);
    return own && strcmp(own, member->id) == 0;
}

/* Adds a member that is reached through the seed, which forwards the requests. */
static struct target *add_relayed(const struct member_discovery *discovery, const struct cluster_member *member) {
    struct address address = discovery->seed->access.address;
    if (address.query)
        address.query = arena_printf(discovery->targets->context->arena, "%s&%s", address.query, member->relay);
    else
        address.query = member->relay;
    struct target *target = target_list_add_address(discovery->targets, &address);
    target->origin.relayed = true;
    return target;
}

static void warn_left_out(struct target_list *targets, const struct cluster_member *member, const char *reason) {
    reporter_say(targets->reporter, MESSAGE_WARNING, "%s is left out, as %s; name its address as a target",
                 member->name, reason);
    targets->reporter->failure_count++;
}

/* Adds a member at its own address. Returns NULL after a warning if it has none, or if `endpoints` already has it. */
static struct target *add_direct(const struct member_discovery *discovery, const struct cluster_member *member,
                                 struct interner *endpoints) {
    struct target_list *targets = discovery->targets;
    const char *scheme = discovery->seed->access.tls ? "https" : "http";
    AUTO_FREE char *url = xasprintf("%s://%s:%s", scheme, member->host, discovery->port);
    struct address address;
    AUTO(error) err = address_parse(targets->context->arena, url, &address);
    if (err) {
        warn_left_out(targets, member, "the list has no usable address for it");
        return NULL;
    }
    if (interner_find(endpoints, bytes_of(address.endpoint)) != INTERNER_NOT_FOUND) {
        warn_left_out(targets, member, "it shares its host with another member");
        return NULL;
    }
    interner_add(endpoints, bytes_of(address.endpoint));
    return target_list_add_address(targets, &address);
}

static void set_origin(struct target *target, const struct cluster_member *member) {
    target->node = member->name;
    target->origin.name = member->name;
    target->origin.group = member->list_format->group;
}

/* Names the seed after its entry in the list, and reserves its endpoints. Another member on the same host would
 * otherwise be collected from the seed's address. */
static void find_seed(const struct member_discovery *discovery, struct interner *endpoints) {
    interner_add(endpoints, bytes_of(discovery->seed->access.address.endpoint));
    vec_each(member, &discovery->members) {
        if (!is_seed(discovery, member))
            continue;
        AUTO_FREE char *endpoint = xasprintf("%s:%s", member->host, discovery->port);
        interner_add(endpoints, bytes_of(endpoint));
        if (!discovery->seed->origin.name)
            set_origin(discovery->seed, member);
    }
}

static struct error *add_selected(const struct member_discovery *discovery) {
    AUTO(interner) endpoints = interner_new();
    find_seed(discovery, endpoints);
    size_t count = 1;
    vec_each(member, &discovery->members) {
        if (is_seed(discovery, member) || !is_selected(discovery, member->list_format, member->name))
            continue;
        count++;
        if (count > MAX_RUN_TARGETS)
            return error_new("one run takes %d targets at most; choose fewer members, by their names", MAX_RUN_TARGETS);
        bool is_relayed = *member->relay && !discovery->targets->context->options->fleet.port;
        struct target *target = is_relayed ? add_relayed(discovery, member) : add_direct(discovery, member, endpoints);
        if (!target)
            continue;
        set_origin(target, member);
        target->origin.seed = discovery->seed;
        target->service = discovery->seed->service;
        target->version = is_relayed ? member->version : "";
    }
    return NULL;
}

/* A gossip list does not have the members' API port. Without --port, it is assumed to be the seed's. */
static struct error *choose_port(struct member_discovery *discovery) {
    const struct run_context *ctx = discovery->targets->context;
    const struct target *seed = discovery->seed;
    int64_t port = seed->access.address.port;
    if (ctx->options->fleet.port) {
        if (!bytes_to_int(bytes_of(ctx->options->fleet.port), &port) || port < 1 || port > UINT16_MAX)
            return error_new("the --port of members is a number from 1 to %d", UINT16_MAX);
    } else if (seed->access.address.socket_path && seed->service->port_count) {
        port = seed->service->ports[0];
    }
    discovery->port = arena_printf(ctx->arena, "%d", (int)port);
    return NULL;
}

struct error *members_add_targets(struct target_list *targets) {
    if (targets->count != 1 || !targets->items[0]->has_address)
        return error_new("--members takes one target, the agent to ask; name its address");
    struct member_discovery discovery = {.targets = targets, .seed = targets->items[0]};
    struct bytes patterns = bytes_of(targets->context->options->fleet.members);
    while (patterns.length)
        vec_push(&discovery.patterns, arena_copy(targets->context->arena, bytes_trim(bytes_cut(&patterns, ','))));

    struct error *err = connect_to_seed(&discovery);
    if (!err)
        err = choose_port(&discovery);
    if (!err)
        err = read_member_lists(&discovery);
    if (!err)
        err = check_patterns(&discovery);
    if (!err)
        err = add_selected(&discovery);
    cJSON_Delete(discovery.self);
    vec_free(&discovery.patterns);
    vec_free(&discovery.members);
    return error_wrap(err, "%s", discovery.seed->access.address.display);
}
