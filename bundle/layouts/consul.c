/* The layout of `consul debug`, old and current. Scripts imitate it for other services, so it does not imply Consul. */
#include "layouts/layout.h"

static bool is_agent(const cJSON *document) {
    return json_at(document, "Config.NodeName") && json_at(document, "Config.Datacenter");
}

static bool consul_find_root(const struct member *member, struct bytes *root) {
    *root = member_folder(bytes_of(member->path));
    return json_at(member_document(member, "index.json"), "AgentVersion") ||
           is_agent(member_document(member, "agent.json"));
}

/* Returns the service's name, which the caller frees, or NULL. Imitations name their log after the service. */
static char *service_of(const struct bundle_dir *dir) {
    if (is_agent(bundle_dir_document(dir, "agent.json")))
        return xstrdup("consul");
    vec_each(member, &dir->members) {
        struct bytes name = bytes_base_name(bundle_dir_path(dir, *member));
        if (bytes_ends_with(name, ".log"))
            return bytes_dup(bytes_prefix(name, name.length - strlen(".log")));
    }
    return NULL;
}

static void consul_arrange(struct bundle_dir *dir) {
    const cJSON *index = bundle_dir_document(dir, "index.json");
    const cJSON *agent = bundle_dir_document(dir, "agent.json");
    const char *name = json_text(agent, "Config.NodeName");
    const char *version = json_text(agent, "Config.Version");
    AUTO_FREE char *service = service_of(dir);
    if (!name)
        name = json_text(bundle_dir_document(dir, "host.json"), "Host.hostname");
    if (!version)
        version = json_text(index, "AgentVersion");
    bundle_dir_assign_remaining(dir, bundle_dir_add_target(dir, name, service, version));
    dir->duration = layout_duration_at(index, "Duration");
}

const struct layout layout_consul = {
    .name = "consul",
    .find_root = consul_find_root,
    .folder_prefixes = {"consul-debug-"},
    .arrange = consul_arrange,
};
