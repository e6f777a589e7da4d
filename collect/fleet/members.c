#include "fleet/members.h"

#include <fnmatch.h>

#include "base/fixed_limits.h"
#include "connect/credentials.h"
#include "connect/detect.h"
#include "fleet/member_list.h"
#include "fleet/sync_request.h"

/* The target that was named, and what it has said. */
struct member_discovery {
    struct target_list *targets;
    struct target *seed;
    VEC(const char *) patterns; /* of --members */
    cJSON *self;                /* what it says of itself */
    const char *port;           /* of those that are reached directly */
    cluster_members entries;
};

static struct error *meet_seed(struct member_discovery *survey) {
    struct detection detection;
    struct target *seed = survey->seed;
    detect_all(survey->targets, &detection);
    if (detection.contact == CONTACT_FAILED)
        return error_new("%s", detection.error);
    if (detection.contact == CONTACT_SILENT)
        return error_new("it gives no answer, so it can't list its members; name another of them");
    if (!seed->service->member_list_count)
        return error_new("%s does not list its members; name them, or pass --targets-file", seed->service->name);
    struct error *err = credentials_add_all(survey->targets, seed);
    credentials_protect(survey->targets, seed);
    return err;
}

static struct error *ask_seed(const struct member_discovery *survey, const struct endpoint *endpoint,
                              struct sync_response *answer) {
    struct error *err = sync_request_get(survey->targets->context, &survey->seed->access, endpoint->path, answer);
    if (!err || !endpoint->needs || (answer->status != 401 && answer->status != 403))
        return error_wrap(err, "its members can't be listed");
    error_free(err);
    return error_new("listing its members is refused (HTTP %ld). Pass a token with %s", answer->status,
                     endpoint->needs);
}

static bool is_group(const struct service *service, const char *word) {
    for (size_t i = 0; i < service->member_list_count; i++)
        if (strcmp(word, service->member_lists[i].group) == 0)
            return true;
    return false;
}

/* Without a name: whether the word could choose anyone on that roster. */
static bool chooses(const struct member_discovery *survey, const char *word, const struct member_list *roster,
                    const char *name) {
    if (is_group(survey->seed->service, word))
        return strcmp(word, roster->group) == 0;
    return strcmp(word, "all") == 0 || !name || fnmatch(word, name, 0) == 0;
}

static bool is_chosen(const struct member_discovery *survey, const struct member_list *roster, const char *name) {
    vec_each(word, &survey->patterns)
        if (chooses(survey, *word, roster, name))
            return true;
    return false;
}

static struct error *read_rosters(struct member_discovery *survey) {
    const struct service *service = survey->seed->service;
    AUTO_FREE struct sync_response self = {0};
    struct error *err = ask_seed(survey, &service->self, &self);
    survey->self = err ? NULL : cJSON_Parse(buffer_text(&self.body));
    for (size_t i = 0; i < service->member_list_count && !err; i++) {
        const struct member_list *roster = &service->member_lists[i];
        AUTO_FREE struct sync_response answer = {0};
        if (is_chosen(survey, roster, NULL) && !(err = ask_seed(survey, &roster->endpoint, &answer)))
            err = member_list_parse(survey->targets->context->arena, roster, buffer_bytes(&answer.body),
                                    &survey->entries);
    }
    return err;
}

/* Where a token may not see members, a product can answer with an empty list in place of a refusal. */
static struct error *check_words(const struct member_discovery *survey) {
    const char *needs = survey->seed->service->member_lists[0].endpoint.needs;
    vec_each(word, &survey->patterns) {
        bool found = survey->entries.count && is_group(survey->seed->service, *word);
        vec_each(entry, &survey->entries)
            found = found || chooses(survey, *word, entry->roster, entry->name);
        if (!found)
            return error_new("\"%s\" matches none of its members; choose %s, all, or names%s%s", *word,
                             survey->seed->service->member_lists[0].group,
                             needs ? ". A token sees those where it has " : "", needs ? needs : "");
    }
    return NULL;
}

static bool is_seed(const struct member_discovery *survey, const struct cluster_member *entry) {
    const char *own = json_text(survey->self, entry->roster->self_at);
    return own && strcmp(own, entry->id) == 0;
}

static struct target *add_relayed(const struct member_discovery *survey, const struct cluster_member *entry) {
    struct address address = survey->seed->access.address;
    address.query = arena_printf(survey->targets->context->arena, "%s%s%s", address.query ? address.query : "",
                                 address.query ? "&" : "", entry->relay);
    struct target *target = target_list_add_address(survey->targets, &address);
    target->origin.relayed = true;
    return target;
}

/* NULL, after a warning, where it has no address of its own. `taken` has the endpoints so far. */
static struct target *add_direct(const struct member_discovery *survey, const struct cluster_member *entry,
                                 struct interner *taken) {
    struct target_list *targets = survey->targets;
    struct address address;
    AUTO_FREE char *url =
        xasprintf("%s://%s:%s", survey->seed->access.tls ? "https" : "http", entry->host, survey->port);
    AUTO(error) err = address_parse(targets->context->arena, url, &address);
    uint32_t known = interner_count(taken);
    if (!err && interner_add(taken, bytes_of(address.endpoint)) == known)
        return target_list_add_address(targets, &address);
    reporter_say(targets->reporter, MESSAGE_WARNING, "%s is left out, as %s; name its address as a target", entry->name,
                 err ? "the list has no usable address for it" : "it shares its host with another member");
    targets->reporter->failure_count++;
    return NULL;
}

static void describe(struct target *target, const struct cluster_member *entry) {
    target->origin.name = target->node = entry->name;
    target->origin.group = entry->roster->group;
}

/* Its own address may be in the list under another member's name, where they share a host. */
static void find_seed(const struct member_discovery *survey, struct interner *taken) {
    interner_add(taken, bytes_of(survey->seed->access.address.endpoint));
    vec_each(entry, &survey->entries) {
        if (!is_seed(survey, entry))
            continue;
        AUTO_FREE char *endpoint = xasprintf("%s:%s", entry->host, survey->port);
        interner_add(taken, bytes_of(endpoint));
        if (!survey->seed->origin.name)
            describe(survey->seed, entry);
    }
}

static struct error *add_chosen(const struct member_discovery *survey) {
    struct target_list *targets = survey->targets;
    AUTO(interner) taken = interner_new();
    find_seed(survey, taken);
    size_t count = 1;
    vec_each(entry, &survey->entries) {
        if (is_seed(survey, entry) || !is_chosen(survey, entry->roster, entry->name))
            continue;
        if (++count > MAX_RUN_TARGETS)
            return error_new("one run takes %d targets at most; choose fewer members, by their names", MAX_RUN_TARGETS);
        bool relayed = *entry->relay && !targets->context->options->fleet.port;
        struct target *target = relayed ? add_relayed(survey, entry) : add_direct(survey, entry, taken);
        if (!target)
            continue;
        describe(target, entry);
        target->origin.seed = survey->seed;
        target->service = survey->seed->service;
        target->version = relayed ? entry->version : "";
    }
    return NULL;
}

/* Gossip does not say where a member's API listens. */
static struct error *choose_port(struct member_discovery *survey) {
    const struct target *seed = survey->seed;
    const char *given = survey->targets->context->options->fleet.port;
    int64_t port = seed->access.address.port;
    if (seed->access.address.socket_path && seed->service->port_count)
        port = seed->service->ports[0];
    if (given && !(bytes_to_int(bytes_of(given), &port) && port > 0 && port <= UINT16_MAX))
        return error_new("the --port of members is a number from 1 to %d", UINT16_MAX);
    survey->port = arena_printf(survey->targets->context->arena, "%d", (int)port);
    return NULL;
}

struct error *members_add_targets(struct target_list *targets) {
    if (targets->count != 1 || !targets->items[0]->has_address)
        return error_new("--members takes one target, the agent to ask; name its address");
    struct member_discovery survey = {.targets = targets, .seed = targets->items[0]};
    for (struct bytes rest = bytes_of(targets->context->options->fleet.members); rest.length;)
        vec_push(&survey.patterns, arena_copy(targets->context->arena, bytes_trim(bytes_cut(&rest, ','))));
    struct error *err = meet_seed(&survey);
    if (!err && !(err = choose_port(&survey)) && !(err = read_rosters(&survey)) && !(err = check_words(&survey)))
        err = add_chosen(&survey);
    cJSON_Delete(survey.self);
    vec_free(&survey.patterns);
    vec_free(&survey.entries);
    return error_wrap(err, "%s", survey.seed->access.address.display);
}
