#include "services/catalog.h"

#include <unistd.h>

#include "base/embedded_file.h"
#include "base/limit.h"
#include "base/vec.h"
#include "io/stream.h"

extern const struct embedded_file built_in_services[];

static int by_rank(const void *a, const void *b) {
    const struct service *first = *(const struct service *const *)a;
    const struct service *second = *(const struct service *const *)b;
    if (first->rank != second->rank)
        return COMPARE(first->rank, second->rank);
    return strcmp(first->name, second->name);
}

static struct error *load_built_in(struct arena *arena, struct catalog *catalog) {
    while (built_in_services[catalog->count].name)
        catalog->count++;
    catalog->services = arena_array(arena, const struct service *, catalog->count);
    for (size_t i = 0; i < catalog->count; i++) {
        struct service *service = NULL;
        struct error *err = service_parse(arena, built_in_services[i].name, built_in_services[i].content, &service);
        if (err)
            return err;
        catalog->services[i] = service;
    }
    qsort(catalog->services, catalog->count, sizeof *catalog->services, by_rank);
    return NULL;
}

static struct error *load_file(struct arena *arena, const char *path, struct catalog *catalog) {
    AUTO(stream) in = NULL;
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    struct bytes source;
    err = stream_read_all_within(LIMIT_YAML_SIZE, in, &source);
    if (err)
        return error_wrap(err, "%s", path);
    struct service *service = NULL;
    err = service_parse(arena, path, (struct bytes){arena_copy(arena, source), source.length}, &service);
    catalog->chosen = service;
    return err;
}

static struct error *choose(struct arena *arena, const char *choice, struct catalog *catalog) {
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < catalog->count; i++) {
        if (strcmp(choice, catalog->services[i]->name) == 0) {
            catalog->chosen = catalog->services[i];
            return NULL;
        }
        buffer_printf(&names, "%s, ", catalog->services[i]->name);
    }
    if (strpbrk(choice, "/.") || access(choice, F_OK) == 0)
        return load_file(arena, choice, catalog);
    return error_new("no product is called \"%s\"; name one of %sor a YAML file", choice, buffer_text(&names));
}

struct error *catalog_load(struct arena *arena, const char *choice, struct catalog *catalog) {
    *catalog = (struct catalog){0};
    struct error *err = load_built_in(arena, catalog);
    if (err || !choice)
        return err;
    err = choose(arena, choice, catalog);
    if (err)
        return err;
    catalog->services[0] = catalog->chosen;
    catalog->count = 1;
    return NULL;
}

const struct service *catalog_find_by_port(const struct catalog *catalog, uint16_t port) {
    for (size_t i = 0; i < catalog->count; i++) {
        const struct service *service = catalog->services[i];
        for (size_t j = 0; j < service->port_count; j++)
            if (service->ports[j] == port)
                return service;
    }
    return NULL;
}

const struct service *catalog_guess(const struct catalog *catalog, uint16_t port) {
    const struct service *by_port = catalog_find_by_port(catalog, port);
    if (by_port)
        return by_port;
    const struct service *fallback = catalog->services[0];
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->services[i]->is_fallback)
            fallback = catalog->services[i];
    return fallback;
}
