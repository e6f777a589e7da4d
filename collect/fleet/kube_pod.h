/* What is needed of each pod in one page of the API server's list. The page is untrusted. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct kube_pod {
    const char *name, *node;
    const char *container; /* "" where the pod has none by the name that was asked for */
    const char *summary;   /* JSON: its state and resources, and nothing of its environment, arguments or annotations */
    uint16_t port;         /* 0: it has none by the name that was asked for */
    double memory_limit;   /* the container's, in bytes; 0: it has none */
    bool tls, restarted;
    const char *path; /* under the API server; left to the caller */
};

typedef VEC(struct kube_pod) kube_pod_list;

struct kube_pod_options {
    const char *port, *container;  /* as the options say, or NULL */
    const uint16_t *product_ports; /* the products' */
    size_t product_port_count;
};

/* Appends the page's pods, but for those that have finished their work. `*next` is what continues the list, or NULL.
 * Strings live in `arena`. */
struct error *kube_pod_read_page(struct arena *arena, struct bytes page, const struct kube_pod_options *choice,
                                 kube_pod_list *pods, const char **next) MUST_USE;
