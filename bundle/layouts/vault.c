/* The layout of `vault debug`, and of OpenBao's `bao debug`. */
#include "layouts/layout.h"

static bool vault_find_root(const struct member *member, struct bytes *root) {
    *root = member_folder(bytes_of(member->path));
    return json_at(member_document(member, "index.json"), "vault_address") ||
           json_at(member_document(member, "config.json"), "config.disable_sealwrap") ||
           json_at(member_document(member, "server_status.json"), "seal");
}

static void vault_arrange(struct bundle_dir *dir) {
    const cJSON *index = bundle_dir_document(dir, "index.json");
    const char *name = json_text(bundle_dir_document(dir, "host_info.json"), "host.hostname");
    const char *address = json_text(index, "vault_address");
    const char *version = json_text(index, "server_version");
    if (!name && address) {
        const char *scheme_end = strstr(address, "://");
        name = scheme_end ? scheme_end + strlen("://") : address;
    }
    if (!version || !*version)
        version = json_text(bundle_dir_document(dir, "server_status.json"), "health.version");
    bundle_dir_assign_remaining(dir, bundle_dir_add_target(dir, name, "vault", version));
    dir->start = json_time(index, "timestamp");
    dir->duration = layout_duration_from_seconds(json_number(index, "duration_seconds"));

    const cJSON *errors = json_at(index, "errors");
    const cJSON *error = NULL;
    cJSON_ArrayForEach(error, errors) {
        const char *capture = json_text(error, "target");
        const char *reason = json_text(error, "error");
        if (capture && reason)
            bundle_dir_add_failure(dir, capture,
                                   (struct failed_request){.target = *vec_last(&dir->bundle->targets),
                                                           .file = capture,
                                                           .reason = reason,
                                                           .time = json_time(error, "timestamp")});
    }
}

const struct layout layout_vault = {
    .name = "vault",
    .find_root = vault_find_root,
    .folder_prefixes = {"vault-debug-", "bao-debug-"},
    .arrange = vault_arrange,
};
