/* Where a discovered target came from: a cluster's member list, or a Kubernetes API server. fleet/ fills these in. */
#pragma once

#include "net/http_access.h"

/* It lives as long as the run, whose loop renews its credentials and whose redactor knows them. */
struct kube_cluster {
    struct http_access access;
    const char *namespace;
};

struct kube_pod {
    const char *name, *node;
    const char *container; /* "" if the pod has none with the requested name */
    const char *summary;   /* JSON: its state and resources, without its environment, arguments or annotations */
    uint16_t port;         /* 0 if the pod has none with the requested name */
    double memory_limit;   /* the container's, in bytes; 0: no limit */
    bool tls, restarted;
    const char *path; /* on the API server */
};

/* All zero for a target that belongs to no cluster. */
struct origin {
    const char *name;          /* the cluster's name for the target */
    const char *group;         /* such as "servers"; may be NULL */
    const struct target *seed; /* the member whose list named the target */
    bool relayed;              /* the seed forwards the target's requests */
    const struct kube_pod *pod;
    const struct kube_cluster *cluster; /* the pod's */
};
