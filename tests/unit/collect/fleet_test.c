#include "fleet/kube_exec_plugin.h"
#include "fleet/kube_pod.h"
#include "fleet/kubeconfig.h"
#include "fleet/member_list.h"
#include "fleet/targets_file.h"
#include "services/catalog.h"
#include "support/test.h"

#define PEM_IN_BASE64 "LS0tLS1CRUdJTiBYLS0tLS0="

static const char managed[] = "current-context: prod\n"
                              "contexts: [{name: prod, context: {cluster: c, user: u, namespace: shop}}]\n"
                              "clusters:\n"
                              "- name: c\n"
                              "  cluster: {server: 'https://c.test', certificate-authority-data: " PEM_IN_BASE64 "}\n"
                              "users:\n"
                              "- name: u\n"
                              "  user:\n"
                              "    client-key: keys/u.pem\n"
                              "    exec: {apiVersion: v1, command: bin/login, args: [a, ''], env: null}\n";

static struct error *parse_kubeconfig(struct arena *arena, const char *file, struct bytes content,
                                      struct kubeconfig *config) {
    struct yaml_node *root = NULL;
    assert_ok(yaml_parse(arena, file, content, &root));
    return kubeconfig_read(arena, (const struct yaml_node *const[]){root}, 1, NULL, config);
}

static void a_kubeconfigs_paths_start_at_its_folder(void **state) {
    (void)state;
    AUTO(arena) arena = arena_new();
    struct kubeconfig config;
    assert_ok(parse_kubeconfig(arena, "home/config", bytes_of(managed), &config));
    assert_string_equal(config.settings[SETTING_CA_PEM], "-----BEGIN X-----");
    assert_string_equal(config.settings[SETTING_CLIENT_KEY], "home/keys/u.pem");
    assert_string_equal(config.exec->arguments[0], "home/bin/login");
    assert_string_equal(config.exec->arguments[2], "");
    assert_null(config.exec->environment[0]);
}

static void the_first_kubeconfig_that_has_a_name_wins(void **state) {
    (void)state;
    AUTO(arena) arena = arena_new();
    struct yaml_node *first = NULL, *second = NULL;
    assert_ok(yaml_parse(arena, "a",
                         bytes_of("{current-context: '', contexts: null, users: [{name: u, user: "
                                  "{token: mine}}]}"),
                         &first));
    assert_ok(yaml_parse(arena, "b", bytes_of(managed), &second));
    struct kubeconfig config;
    assert_ok(kubeconfig_read(arena, (const struct yaml_node *const[]){first, second}, 2, NULL, &config));
    assert_string_equal(config.settings[SETTING_TOKEN], "mine");
    assert_string_equal(config.namespace, "shop");
    assert_null(config.exec);
}

static void a_kubeconfig_cut_anywhere_is_refused_or_has_a_server(void **state) {
    (void)state;
    for (size_t length = 0; length < sizeof managed; length++) {
        AUTO(arena) arena = arena_new();
        struct kubeconfig config;
        struct yaml_node *root = NULL;
        AUTO(error) err = yaml_parse(arena, "config", (struct bytes){managed, length}, &root);
        if (!err)
            err = kubeconfig_read(arena, (const struct yaml_node *const[]){root}, 1, NULL, &config);
        assert_true(err || config.server);
    }
}

static void a_plugin_gets_the_clusters_extension_and_the_users_extra_is_sent(void **state) {
    static const char text[] =
        "current-context: x\n"
        "contexts: [{name: x, context: {cluster: c, user: u}}]\n"
        "clusters:\n"
        "- name: c\n"
        "  cluster:\n"
        "    server: https://c.test\n"
        "    extensions:\n"
        "    - {name: client.authentication.k8s.io/exec, extension: {aud: [a, '1', 2, true]}}\n"
        "users:\n"
        "- name: u\n"
        "  user:\n"
        "    as-user-extra: {example.com/team: [ops]}\n"
        "    exec:\n"
        "      apiVersion: v1\n"
        "      provideClusterInfo: true\n"
        "      command: sh\n"
        "      args:\n"
        "      - -c\n"
        "      - |\n"
        "        echo \"$KUBERNETES_EXEC_INFO\" | grep -qF '\"config\":{\"aud\":[\"a\",\"1\",2,true]}' &&\n"
        "        echo '{\"status\": {\"token\": \"granted\"}}'\n";
    AUTO(arena) arena = arena_new();
    struct kubeconfig config;
    assert_ok(parse_kubeconfig(arena, "config", bytes_of(text), &config));
    assert_string_equal(config.headers[0], "Impersonate-Extra-example.com%2Fteam: ops");
    struct kube_exec_credential credential;
    struct kube_exec_plugin *plugin = NULL;
    assert_ok(kube_exec_plugin_start(&config, false, &plugin));
    assert_ok(kube_exec_plugin_finish(plugin, arena, &credential));
    assert_string_equal(credential.token, "granted");
}

static void a_plugins_token_cannot_add_a_header(void **state) {
    (void)state;
    AUTO(arena) arena = arena_new();
    struct kube_exec_credential credential;
    AUTO(error) err =
        kube_exec_plugin_parse(arena, bytes_of("{\"status\": {\"token\": \"a\\r\\nB: c\"}}"), &credential);
    assert_non_null(err);
}

static void a_list_names_the_line_that_is_wrong(void **state) {
    (void)state;
    AUTO(arena) arena = arena_new();
    AUTO(stream) in = stream_from_bytes(bytes_of("a:1 b:2 # c\n\nuser:secret@host\n"));
    AUTO_FREE address_list addresses = {0};
    AUTO(error) err = targets_file_read(arena, in, &addresses);
    assert_int_equal(addresses.count, 2);
    assert_string_equal(error_message(err), "line 3: it has no port; write host:port, a URL or unix:///path");
}

static void a_member_list_has_only_the_members_of_this_region_that_have_not_left(void **state) {
    (void)state;
    AUTO(arena) arena = arena_new();
    struct catalog catalog;
    assert_ok(catalog_load(arena, "nomad", &catalog));
    static const char answer[] =
        "{\"ServerRegion\": \"eu\", \"Members\": [7, {\"Name\": \"a&b\", \"Addr\": \"::1\", \"Tags\": {\"region\": "
        "\"eu\"}}, {\"Name\": \"far\", \"Tags\": {\"region\": \"us\"}}, {\"Name\": \"gone\", \"Status\": \"left\", "
        "\"Tags\": {\"region\": \"eu\"}}]}";
    AUTO_FREE cluster_members entries = {0};
    assert_ok(member_list_parse(arena, &catalog.chosen->member_lists[0], bytes_of(answer), &entries));
    assert_int_equal(entries.count, 1);
    assert_string_equal(entries.items[0].host, "[::1]");
    assert_string_equal(entries.items[0].relay, "server_id=a%26b");
}

static void a_pods_port_is_the_one_asked_for_or_the_likeliest(void **state) {
    (void)state;
    static const char page[] =
        "{\"kind\": \"PodList\", \"items\": [{\"metadata\": {\"name\": \"../x\"}}, {\"metadata\": {\"name\": \"p\"}, "
        "\"spec\": {\"containers\": [{\"name\": \"mesh\", \"ports\": [{\"name\": \"https-metrics\", \"containerPort\": "
        "15020}]}, {\"name\": \"app\", \"ports\": [{\"name\": \"debug\", \"containerPort\": 53, \"protocol\": \"UDP\"},"
        " {\"containerPort\": 8500}]}], \"initContainers\": [{\"name\": \"setup\"}, {\"name\": \"agent\", "
        "\"restartPolicy\": \"Always\", \"ports\": [{\"name\": \"pprof\", \"containerPort\": 9000}]}]}}]}";
    static const struct {
        const char *port, *container, *owner;
        uint16_t number;
        bool tls;
    } cases[] = {
        {NULL, NULL, "app", 8500, false},        {NULL, "mesh", "mesh", 15020, true},
        {"https:8500", NULL, "app", 8500, true}, {"7000", NULL, "mesh", 7000, false},
        {"admin", NULL, "mesh", 0, false},       {"pprof", NULL, "agent", 9000, false},
        {NULL, "agent", "agent", 9000, false},   {NULL, "setup", "", 6060, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(arena) arena = arena_new();
        struct kube_pod_options choice = {cases[i].port, cases[i].container, (const uint16_t[]){8500}, 1};
        AUTO_FREE kube_pod_list pods = {0};
        const char *next = NULL;
        assert_ok(kube_pod_read_page(arena, bytes_of(page), &choice, &pods, &next));
        assert_int_equal(pods.count, 1);
        assert_string_equal(pods.items[0].container, cases[i].owner);
        assert_int_equal(pods.items[0].port, cases[i].number);
        assert_int_equal(pods.items[0].tls, cases[i].tls);
    }
}

static void a_pods_memory_limit_is_read_in_each_form_of_quantity(void **state) {
    static const struct {
        const char *quantity;
        double bytes;
    } cases[] = {{"512Mi", 512 << 20}, {"1.5Gi", 3 << 29}, {"1G", 1e9},  {"64k", 64e3},
                 {"129e6", 129e6},     {"4096", 4096},     {"2000m", 2}, {"much", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(arena) arena = arena_new();
        const char *page =
            arena_printf(arena,
                         "{\"kind\": \"PodList\", \"items\": [{\"metadata\": {\"name\": \"p\"}, \"spec\": "
                         "{\"containers\": [{\"resources\": {\"limits\": {\"memory\": \"%s\"}}}]}}]}",
                         cases[i].quantity);
        AUTO_FREE kube_pod_list pods = {0};
        const char *next = NULL;
        assert_ok(kube_pod_read_page(arena, bytes_of(page), &(struct kube_pod_options){0}, &pods, &next));
        if (pods.items[0].memory_limit != cases[i].bytes)
            fail_msg("wrong for: %s", cases[i].quantity);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kubeconfigs_paths_start_at_its_folder),
        cmocka_unit_test(the_first_kubeconfig_that_has_a_name_wins),
        cmocka_unit_test(a_kubeconfig_cut_anywhere_is_refused_or_has_a_server),
        cmocka_unit_test(a_plugin_gets_the_clusters_extension_and_the_users_extra_is_sent),
        cmocka_unit_test(a_plugins_token_cannot_add_a_header),
        cmocka_unit_test(a_list_names_the_line_that_is_wrong),
        cmocka_unit_test(a_member_list_has_only_the_members_of_this_region_that_have_not_left),
        cmocka_unit_test(a_pods_port_is_the_one_asked_for_or_the_likeliest),
        cmocka_unit_test(a_pods_memory_limit_is_read_in_each_form_of_quantity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
