/* Runs a kubeconfig's `exec` credential plugin, and parses the ExecCredential that it prints. */
#pragma once

#include "fleet/kubeconfig.h"

/* A token, or a PEM certificate and its key, or both. A missing one is NULL. */
struct kube_exec_credential {
    const char *token, *certificate, *key;
    int64_t expires; /* 0 if it never does */
};

/* One run of the plugin's command. */
struct kube_exec_plugin;

/* With `may_prompt`, the command gets our terminal if there is one. */
struct error *kube_exec_plugin_start(const struct kubeconfig *config, bool may_prompt, struct kube_exec_plugin **plugin)
    MUST_USE;

#define KUBE_EXEC_PLUGIN_POLL_PERIOD (20 * MILLISECOND)

/* Reads what the command has printed, without waiting, and kills it if it has timed out. Returns whether it has ended.
 */
bool kube_exec_plugin_poll(struct kube_exec_plugin *plugin);

/* Blocks until the command has ended, and frees `plugin`. The credential's strings are allocated in `arena`. */
struct error *kube_exec_plugin_finish(struct kube_exec_plugin *plugin, struct arena *arena,
                                      struct kube_exec_credential *credential) MUST_USE;

/* An error never quotes `output`. */
struct error *kube_exec_plugin_parse(struct arena *arena, struct bytes output, struct kube_exec_credential *credential)
    MUST_USE;
