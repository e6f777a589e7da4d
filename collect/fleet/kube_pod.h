/* What is needed of each pod in one page of the API server's list. The page is untrusted. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "core/origin.h"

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
