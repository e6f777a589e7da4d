/* Runs a kubeconfig's `exec` credential plugin, and parses the ExecCredential that it prints. */
#pragma once

#include "fleet/kubeconfig.h"

/* A token, or a PEM certificate and its key, or both. A missing one is NULL. */
struct kube_exec_credential {
    const char *token, *certificate, *key;
    int64_t expires; /* 0 if it never does */
};

/* Blocks until the command ends. With `may_prompt`, the command gets our terminal if there is one. The strings are
 * allocated in `arena`. */
struct error *kube_exec_plugin_run(struct arena *arena, const struct kubeconfig *config, bool may_prompt,
                                   struct kube_exec_credential *credential) MUST_USE;

/* An error never quotes `output`. */
struct error *kube_exec_plugin_parse(struct arena *arena, struct bytes output, struct kube_exec_credential *credential)
    MUST_USE;
