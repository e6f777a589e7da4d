/* `consul debug`, old and current. Scripts imitate it for other services, so the layout does not prove the product. */
#include "layouts/bundle_dir.h"

static bool is_agent(const cJSON *document) {
    return json_at(document, "Config.NodeName") && json_at(document, "Config.Datacenter");
}

static bool consul_find_root(const struct member *member, struct bytes *root) {
    *root = member_folder(bytes_of(member->path));
    return json_at(member_document(member, "index.json"), "AgentVersion") ||
           is_agent(member_document(member, "agent.json"));
}

/* The log is named after the service. */
static char *service_of(const struct bundle_dir *site) {
    if (is_agent(bundle_dir_document(site, "agent.json")))
        return xstrdup("consul");
    vec_each(member, &site->members) {
        struct bytes name = bytes_base_name(bundle_dir_path(site, *member));
        if (bytes_ends_with(name, ".log"))
            return bytes_dup(bytes_prefix(name, name.length - strlen(".log")));
    }
    return NULL;
}

static void consul_arrange(struct bundle_dir *site) {
    const cJSON *index = bundle_dir_document(site, "index.json");
    const cJSON *agent = bundle_dir_document(site, "agent.json");
    const char *name = json_text(agent, "Config.NodeName");
    const char *version = json_text(agent, "Config.Version");
    AUTO_FREE char *service = service_of(site);
    name = name ? name : json_text(bundle_dir_document(site, "host.json"), "Host.hostname");
    version = version ? version : json_text(index, "AgentVersion");
    bundle_dir_assign_remaining(site, bundle_dir_add_target(site, name, service, version));
    site->duration = layout_duration_at(index, "Duration");
}

const struct layout layout_consul = {
    .name = "consul",
    .find_root = consul_find_root,
    .folder_prefixes = {"consul-debug-"},
    .arrange = consul_arrange,
};
