/* The layout of `nomad operator debug`. It has a folder for each agent that was profiled. The other files are the
 * answers of the one agent that the command addressed. */
#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/capture_time.h"
#include "layouts/layout.h"

/* Consumes "interval/0003/", or the "nomad/03/" of older versions. */
static bool consume_interval(struct bytes *path, int64_t *number) {
    struct bytes folder = bytes_cut(path, '/');
    if (!bytes_is(folder, "interval") && !bytes_is(folder, "nomad"))
        return false;
    return bytes_to_int(bytes_cut(path, '/'), number) && *number >= 0;
}

/* The last `count` components of `path`, or all of it if it has fewer. */
static struct bytes last_components(struct bytes path, size_t count) {
    struct bytes parent = path;
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t slash = bytes_find_last(parent, '/');
        if (slash < 0)
            return path;
        parent.length = (size_t)slash;
    }
    return bytes_skip(path, parent.length + 1);
}

static const char *nomad_skip_reason(struct bytes path) {
    static const char *const lists[] = {"allocations.json", "csi-plugins.json", "csi-volumes.json",
                                        "deployments.json", "evaluations.json", "jobs.json",
                                        "nodes.json",       "plugins.json",     "volumes.json"};
    if (bytes_is(last_components(path, 2), "cluster/eventstream.json"))
        return "it is Nomad's event stream, which is not read";
    struct bytes name = last_components(path, 3);
    int64_t number = 0;
    if (consume_interval(&name, &number))
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            if (bytes_is(name, lists[i]))
                return "it is one of Nomad's lists, which are not read";
    return NULL;
}

static bool nomad_find_root(const struct member *member, struct bytes *root) {
    struct bytes path = bytes_of(member->path);
    struct bytes relative_path = last_components(path, 2);
    bool found =
        bytes_is(relative_path, "cluster/agent-self.json") || bytes_is(relative_path, "version/agent-self.json");
    if (!found && json_at(member_document(member, "agent-host.json"), "AgentID")) {
        relative_path = last_components(path, 3);
        found = bytes_starts_with(relative_path, "server/") || bytes_starts_with(relative_path, "client/");
    }
    *root = bytes_prefix(path, path.length - relative_path.length);
    return found;
}

/* An agent as the lists of servers and clients describe it. `target` is NULL until one is created. */
struct nomad_agent {
    const char *name, *version;
    struct bundle_target *target;
};

struct nomad_agents {
    struct bundle_dir *dir;
    struct interner *folders;
    VEC(struct nomad_agent) all; /* by the id of the folder, such as "server/NAME" or "client/ID" */
};

static struct nomad_agent *agent_at(struct nomad_agents *agents, const char *role, const char *id) {
    AUTO_FREE char *folder = xasprintf("%s/%s", role, id ? id : "");
    return vec_at(&agents->all, interner_add(agents->folders, bytes_of(folder)));
}

static struct bundle_target *target_of(struct nomad_agents *agents, struct nomad_agent *agent, const char *id) {
    if (!agent->target)
        agent->target = bundle_dir_add_target(agents->dir, agent->name ? agent->name : id, "nomad", agent->version);
    return agent->target;
}

/* The folder "cluster" was called "version" in older releases. */
static const cJSON *cluster_document(const struct bundle_dir *dir, const char *name) {
    AUTO_FREE char *current = xasprintf("cluster/%s", name);
    AUTO_FREE char *older = xasprintf("version/%s", name);
    const cJSON *document = bundle_dir_document(dir, current);
    return document ? document : bundle_dir_document(dir, older);
}

static void list_agents(struct nomad_agents *agents) {
    const cJSON *servers = json_at(cluster_document(agents->dir, "members.json"), "Members");
    const cJSON *clients = cluster_document(agents->dir, "nodes.json");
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
    vec_each(member, &agents->dir->members) {
        struct bytes rest = bundle_dir_path(agents->dir, *member);
        struct bytes role = bytes_cut(&rest, '/');
        bool is_server = bytes_is(role, "server");
        if ((!is_server && !bytes_is(role, "client")) || !bytes_contains(rest, "/"))
            continue;
        AUTO_FREE char *id = bytes_dup(bytes_cut(&rest, '/'));
        (*member)->target = target_of(agents, agent_at(agents, is_server ? "server" : "client", id), id);
        (*member)->target->group = is_server ? "servers" : "clients";
    }
}

/* The agent whose metrics are in the bundle. It need not be among those that were profiled. */
static struct bundle_target *addressed_target(struct nomad_agents *agents, size_t profiled) {
    const cJSON *self = cluster_document(agents->dir, "agent-self.json");
    const char *server = json_text(self, "member.Name");
    const char *client = json_text(self, "stats.client.node_id");
    const char *leader = json_text(self, "stats.nomad.leader");
    struct bundle_target *target = agent_at(agents, "server", server)->target;
    if (!target && leader && strcmp(leader, "true") == 0)
        target = agent_at(agents, "server", "leader")->target;
    if (!target)
        target = agent_at(agents, "client", client)->target;
    if (!target && !self && profiled == 1)
        target = *vec_last(&agents->dir->bundle->targets);
    if (!target && server && *server)
        target = target_of(agents, agent_at(agents, "server", server), server);
    if (!target)
        target = target_of(agents, agent_at(agents, "client", client), client ? client : "cluster");
    const char *version = json_text(self, "config.Version.Version");
    if (version && !*target->version)
        target->version = arena_copy(pool_arena(agents->dir->bundle->pool), bytes_of(version));
    return target;
}

static int64_t flag_duration(const struct bundle_dir *dir, const char *name) {
    const cJSON *flags = cluster_document(dir, "cli-flags.json");
    const cJSON *flag = json_at(json_at(flags, "Actual"), name);
    if (!flag)
        flag = json_at(json_at(flags, "Effective"), name);
    return layout_duration_at(flag, "Value");
}

/* The numbered folders are one interval apart. If the interval is unknown, the time of a folder's metrics is used. */
static void set_interval_times(struct bundle_dir *dir) {
    int64_t start = capture_time_of_first_profile(dir);
    int64_t interval = flag_duration(dir, "interval");
    vec_each(member, &dir->members) {
        struct bytes name = bundle_dir_path(dir, *member);
        int64_t number = 0;
        if (!consume_interval(&name, &number))
            continue;
        if (start && interval) {
            (*member)->time =
                wrapping_add(start, layout_duration_from_seconds((double)number * timestamp_seconds(interval)));
            continue;
        }
        AUTO_FREE char *path = xasprintf("%.*smetrics.json", BYTES_ARG(member_folder(bundle_dir_path(dir, *member))));
        const struct member *metrics = bundle_dir_member(dir, path);
        if (metrics && metrics->evidence.series.all.count)
            (*member)->time = metrics->evidence.series.all.items[0].points.items[0].time;
    }
}

static void nomad_arrange(struct bundle_dir *dir) {
    AUTO(interner) folders = interner_new();
    struct nomad_agents agents = {.dir = dir, .folders = folders};
    size_t earlier_targets = dir->bundle->targets.count;
    list_agents(&agents);
    assign_agent_folders(&agents);
    bundle_dir_assign_remaining(dir, addressed_target(&agents, dir->bundle->targets.count - earlier_targets));
    vec_free(&agents.all);
    vec_each(member, &dir->members)
        if (bytes_ends_with(bundle_dir_path(dir, *member), "/consul-agent-metrics.json"))
            member_ignore(*member, "these are a Consul agent's metrics, not Nomad's");
    set_interval_times(dir);
    dir->duration = flag_duration(dir, "duration");
}

const struct layout layout_nomad = {
    .name = "nomad",
    .find_root = nomad_find_root,
    .folder_prefixes = {"nomad-debug-"},
    .arrange = nomad_arrange,
    .skip_reason = nomad_skip_reason,
};
