/* The way to a Kubernetes API server, from a kubeconfig or from inside a pod. */
#pragma once

#include "run/run.h"

/* It lives as long as the run, whose loop keeps its credentials fresh and whose redactor knows them. */
struct kube_cluster {
    struct http_access access;
    const char *namespace;
};

struct error *kube_cluster_open(struct run *run, const struct kube_cluster **opened) MUST_USE;
