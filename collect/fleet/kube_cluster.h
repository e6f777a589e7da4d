/* Finds the Kubernetes API server and its credentials, in a kubeconfig or in the pod's service account. */
#pragma once

#include "core/origin.h"
#include "core/reporter.h"

/* The cluster lives in the run's arena. Its credentials are renewed on the event loop, and given to the redactor. */
struct error *kube_cluster_open(const struct run_context *ctx, struct reporter *reporter,
                                const struct kube_cluster **opened) MUST_USE;
