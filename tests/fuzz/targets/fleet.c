/* Where more targets come from: kubeconfig files, and lists of members, pods and addresses. */
#include "connect/json_headers.h"
#include "fleet/kube_exec_plugin.h"
#include "fleet/kube_pod.h"
#include "fleet/member_list.h"
#include "fleet/targets_file.h"
#include "fuzz.h"
#include "net/url.h"
#include "services/catalog.h"

/* A plugin's answer is parsed, and the plugin is never run. */
static void read_kubeconfig(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct kubeconfig config;
    fuzz_accepted(kube_exec_plugin_parse(arena, input, &(struct kube_exec_credential){0}));
    struct yaml_node *root = NULL;
    if (!fuzz_accepted(yaml_parse(arena, "folder/config", input, &root)))
        return;
    if (!fuzz_accepted(kubeconfig_read(arena, (const struct yaml_node *const[]){root}, 1, NULL, &config)))
        return;
    fuzz_require(config.server && (!config.exec || config.exec->arguments[0]));
    for (const char **header = config.headers; *header; header++)
        fuzz_require(!strpbrk(*header, "\r\n"));
    fuzz_require(!config.settings[SETTING_TOKEN] || !strpbrk(config.settings[SETTING_TOKEN], "\r\n"));
}

/* What a list says must not reach into another part of a URL. */
static void read_member_lists(struct arena *arena, const struct service *service, struct bytes input) {
    AUTO_FREE cluster_members entries = {0};
    for (size_t i = 0; i < service->member_list_count; i++)
        fuzz_accepted(member_list_parse(arena, &service->member_lists[i], input, &entries));
    vec_each(entry, &entries)
        fuzz_require(!strpbrk(entry->host, "/@?# \r\n") && !strpbrk(entry->relay, "# \r\n"));
}

static void read_pods(struct arena *arena, struct bytes input) {
    const struct kube_pod_options choices[] = {
        {.product_ports = (const uint16_t[]){6060}, .product_port_count = 1},
        {.port = "https:debug", .container = "app"},
    };
    AUTO_FREE kube_pod_list pods = {0};
    const char *next = NULL;
    fuzz_accepted(kube_pod_read_page(arena, input, &choices[input.length % 2], &pods, &next));
    vec_each(pod, &pods)
        fuzz_require(!strpbrk(pod->name, "/?#% \r\n"));
}

static void read_members(struct bytes input) {
    AUTO(arena) arena = arena_new();
    const struct catalog *catalog = fuzz_catalog();
    for (size_t i = 0; i < catalog->count; i++)
        read_member_lists(arena, catalog->services[i], input);
    read_pods(arena, input);
    AUTO(stream) in = stream_from_bytes(input);
    AUTO_FREE address_list addresses = {0};
    fuzz_accepted(targets_file_read(arena, in, &addresses));
}

/* A URL that is built from the parts must have the same host. */
static void read_url(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct url url, again;
    if (!url_parse(arena, arena_copy(arena, input), &url))
        return;
    fuzz_require(!strpbrk(url.host, "/\\@?# \r\n") && !strpbrk(url.path, "?# \r\n"));
    fuzz_require(url_parse(arena, arena_printf(arena, "http://%s:80%s", url.host, url.path), &again));
    fuzz_require(strcmp(url.host, again.host) == 0);
}

static void read_json_headers(struct bytes input) {
    AUTO(arena) arena = arena_new();
    const char *const *headers = NULL;
    if (!fuzz_accepted(json_headers_parse(arena, arena_copy(arena, input), &headers)))
        return;
    for (; *headers; headers++)
        fuzz_require(!strpbrk(*headers, "\r\n"));
}

const struct fuzz_target fleet_targets[] = {
    {"kubeconfig", "collect/fleet/kubeconfig.c", read_kubeconfig},
    {"members", "collect/fleet/{member_list,kube_pod,targets_file}.c", read_members},
    {"json-headers", "collect/connect/json_headers.c", read_json_headers},
    {"url", "collect/net/url.c", read_url},
    {0},
};
