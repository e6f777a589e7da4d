/* The way to a Kubernetes API server, from a kubeconfig or from inside a pod. */
#pragma once

#include "run/run.h"

/* It lives as long as the run, whose loop keeps its credentials fresh and whose redactor knows them. */
struct cluster {
    struct access access;
    const char *namespace;
};

struct error *cluster_open(struct run *run, const struct cluster **opened) MUST_USE;
