/* `nomad operator debug`: a folder for each agent, and what the one addressed agent said about the cluster. */
#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/bundle_dir.h"
#include "layouts/capture_time.h"

/* Takes "interval/0003/" off `path`, or the "nomad/03/" of older versions. */
static bool consume_interval(struct bytes *path, int64_t *number) {
    return (bytes_consume(path, "interval/") || bytes_consume(path, "nomad/")) &&
           bytes_to_int(bytes_cut(path, '/'), number) && *number >= 0;
}

/* The last `count` steps of `path`. */
static struct bytes last_steps(struct bytes path, size_t count) {
    struct bytes before = path;
    for (ptrdiff_t slash = 0; count > 0; count--, before = bytes_prefix(before, (size_t)slash))
        if ((slash = bytes_find_last(before, '/')) < 0)
            return path;
    return bytes_skip(path, before.length + 1);
}

static const char *nomad_reason_to_pass_over(struct bytes path) {
    static const char *const lists[] = {"allocations.json", "csi-plugins.json", "csi-volumes.json",
                                        "deployments.json", "evaluations.json", "jobs.json",
                                        "nodes.json",       "plugins.json",     "volumes.json"};
    if (bytes_is(last_steps(path, 2), "cluster/eventstream.json"))
        return "it is Nomad's event stream, which is not read";
    struct bytes name = last_steps(path, 3);
    int64_t number = 0;
    if (consume_interval(&name, &number))
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            if (bytes_is(name, lists[i]))
                return "it is one of Nomad's lists, which are not read";
    return NULL;
}

static bool nomad_find_root(const struct member *member, struct bytes *root) {
    struct bytes path = bytes_of(member->path);
    struct bytes telling = last_steps(path, 2);
    bool found = bytes_is(telling, "cluster/agent-self.json") || bytes_is(telling, "version/agent-self.json");
    if (!found && json_at(member_document(member, "agent-host.json"), "AgentID")) {
        telling = last_steps(path, 3);
        found = bytes_starts_with(telling, "server/") || bytes_starts_with(telling, "client/");
    }
    *root = bytes_prefix(path, path.length - telling.length);
    return found;
}

/* What the cluster's lists say of an agent, and its target once it has one. */
struct nomad_agent {
    const char *name, *version;
    struct bundle_target *target;
};

struct nomad_agents {
    struct bundle_dir *site;
    struct interner *folders;
    VEC(struct nomad_agent) all;
};

static struct nomad_agent *agent_at(struct nomad_agents *agents, const char *role, const char *id) {
    AUTO_FREE char *folder = xasprintf("%s/%s", role, id ? id : "");
    return vec_at(&agents->all, interner_add(agents->folders, bytes_of(folder)));
}

static struct bundle_target *target_of(struct nomad_agents *agents, struct nomad_agent *agent, const char *id) {
    if (!agent->target)
        agent->target = bundle_dir_add_target(agents->site, agent->name ? agent->name : id, "nomad", agent->version);
    return agent->target;
}

static const cJSON *cluster_document(const struct bundle_dir *site, const char *name) {
    AUTO_FREE char *current = xasprintf("cluster/%s", name);
    AUTO_FREE char *older = xasprintf("version/%s", name);
    const cJSON *document = bundle_dir_document(site, current);
    return document ? document : bundle_dir_document(site, older);
}

static void list_agents(struct nomad_agents *agents) {
    const cJSON *servers = json_at(cluster_document(agents->site, "members.json"), "Members");
    const cJSON *clients = cluster_document(agents->site, "nodes.json");
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, servers) {
        agent_at(agents, "server", json_text(entry, "Name"))->version = json_text(entry, "Tags.build");
    }
    cJSON_ArrayForEach(entry, clients) {
        *agent_at(agents, "client", json_text(entry, "ID")) =
            (struct nomad_agent){.name = json_text(entry, "Name"), .version = json_text(entry, "Version")};
    }
}

static void assign_agent_folders(struct nomad_agents *agents) {
    vec_each(member, &agents->site->members) {
        struct bytes rest = bundle_dir_path(agents->site, *member);
        const char *role = bytes_consume(&rest, "server/")   ? "server"
                           : bytes_consume(&rest, "client/") ? "client"
                                                             : NULL;
        if (!role || !bytes_contains(rest, "/"))
            continue;
        AUTO_FREE char *id = bytes_dup(bytes_cut(&rest, '/'));
        (*member)->target = target_of(agents, agent_at(agents, role, id), id);
        (*member)->target->group = strcmp(role, "server") == 0 ? "servers" : "clients";
    }
}

/* The agent whose metrics are in the bundle. It need not be among those that were profiled. */
static struct bundle_target *addressed_target(struct nomad_agents *agents, size_t profiled) {
    const cJSON *self = cluster_document(agents->site, "agent-self.json");
    const char *server = json_text(self, "member.Name");
    const char *client = json_text(self, "stats.client.node_id");
    const char *leader = json_text(self, "stats.nomad.leader");
    struct bundle_target *target = agent_at(agents, "server", server)->target;
    if (!target && leader && strcmp(leader, "true") == 0)
        target = agent_at(agents, "server", "leader")->target;
    if (!target)
        target = agent_at(agents, "client", client)->target;
    if (!target && !self && profiled == 1)
        target = *vec_last(&agents->site->bundle->targets);
    if (!target && server && *server)
        target = target_of(agents, agent_at(agents, "server", server), server);
    if (!target)
        target = target_of(agents, agent_at(agents, "client", client), client ? client : "cluster");
    const char *version = json_text(self, "config.Version.Version");
    if (version && !*target->version)
        target->version = arena_copy(pool_arena(agents->site->bundle->pool), bytes_of(version));
    return target;
}

static int64_t flag_duration(const struct bundle_dir *site, const char *name) {
    const cJSON *flags = cluster_document(site, "cli-flags.json");
    const cJSON *flag = json_at(json_at(flags, "Actual"), name);
    return layout_duration_at(flag ? flag : json_at(json_at(flags, "Effective"), name), "Value");
}

/* The numbered folders follow the interval. Without it, their metrics' window is the nearest time there is. */
static void time_intervals(struct bundle_dir *site) {
    int64_t start = capture_time_of_first_profile(site);
    int64_t interval = flag_duration(site, "interval");
    vec_each(member, &site->members) {
        struct bytes name = bundle_dir_path(site, *member);
        int64_t number = 0;
        if (!consume_interval(&name, &number))
            continue;
        if (start && interval) {
            (*member)->time =
                wrapping_add(start, layout_duration_from_seconds((double)number * timestamp_seconds(interval)));
            continue;
        }
        AUTO_FREE char *path = xasprintf("%.*smetrics.json", BYTES_ARG(member_folder(bundle_dir_path(site, *member))));
        const struct member *metrics = bundle_dir_member(site, path);
        if (metrics && metrics->evidence.series.all.count)
            (*member)->time = metrics->evidence.series.all.items[0].points.items[0].time;
    }
}

static void nomad_arrange(struct bundle_dir *site) {
    AUTO(interner) folders = interner_new();
    struct nomad_agents agents = {.site = site, .folders = folders};
    size_t earlier_targets = site->bundle->targets.count;
    list_agents(&agents);
    assign_agent_folders(&agents);
    bundle_dir_assign_remaining(site, addressed_target(&agents, site->bundle->targets.count - earlier_targets));
    vec_free(&agents.all);
    vec_each(member, &site->members)
        if (bytes_ends_with(bundle_dir_path(site, *member), "/consul-agent-metrics.json"))
            member_ignore(*member, "these are a Consul agent's metrics, not Nomad's");
    time_intervals(site);
    site->duration = flag_duration(site, "duration");
}

const struct layout layout_nomad = {
    .name = "nomad",
    .find_root = nomad_find_root,
    .folder_prefixes = {"nomad-debug-"},
    .arrange = nomad_arrange,
    .skip_reason = nomad_reason_to_pass_over,
};
