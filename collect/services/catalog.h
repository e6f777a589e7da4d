/* services/ describes the products that the collector knows. Each is one YAML file in this folder, which is built into
 * the program. service.h parses one such file, and the catalog is the set of them that a run uses: all that are built
 * in, or only the one that --service names. */
#pragma once

#include "services/service.h"

struct catalog {
    const struct service **services; /* sorted by rank */
    size_t count;
    const struct service *chosen; /* by --service, or NULL */
};

/* `choice` is a product's name, a file, or NULL. */
struct error *catalog_load(struct arena *arena, const char *choice, struct catalog *catalog) MUST_USE;

/* Returns the first product that has `port` as a default port, or NULL. */
const struct service *catalog_find_by_port(const struct catalog *catalog, uint16_t port);

/* The same, but it returns the fallback product in place of NULL. */
const struct service *catalog_guess(const struct catalog *catalog, uint16_t port);
