/* Parses one page of the API server's pod list, and chooses each pod's container and port. The page is untrusted. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "core/origin.h"

typedef VEC(struct kube_pod) kube_pod_list;

struct kube_pod_options {
    const char *port, *container;  /* --port and --container, or NULL */
    const uint16_t *product_ports; /* the default ports of the known products */
    size_t product_port_count;
};

/* Appends the page's pods, except those that have succeeded. Sets `*next` to the token for the next page, or to NULL.
 * The strings are allocated in `arena`. */
struct error *kube_pod_read_page(struct arena *arena, struct bytes page, const struct kube_pod_options *options,
                                 kube_pod_list *pods, const char **next) MUST_USE;
