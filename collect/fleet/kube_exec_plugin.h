/* Runs a kubeconfig's `exec` command, and reads the ExecCredential that it prints. */
#pragma once

#include "fleet/kubeconfig.h"

/* A token, or a certificate and its key in PEM, or both. What is missing is NULL. */
struct kube_exec_credential {
    const char *token, *certificate, *key;
    int64_t expires; /* 0: never */
};

/* Waits for the command. With `may_prompt`, it gets our terminal if there is one. Strings live in `arena`. */
struct error *kube_exec_plugin_run(struct arena *arena, const struct kubeconfig *config, bool may_prompt,
                                   struct kube_exec_credential *credential) MUST_USE;

/* The error never repeats `output`. */
struct error *kube_exec_plugin_parse(struct arena *arena, struct bytes output, struct kube_exec_credential *credential)
    MUST_USE;
