/* The way to a Kubernetes API server, from a kubeconfig or from inside a pod. */
#pragma once

#include "core/origin.h"
#include "core/reporter.h"

struct error *kube_cluster_open(const struct run_context *ctx, struct reporter *reporter,
                                const struct kube_cluster **opened) MUST_USE;
