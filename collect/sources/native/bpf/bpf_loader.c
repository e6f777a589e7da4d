#include "sources/native/bpf/bpf_loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/alloc.h"
#include "base/embedded_file.h"

extern const struct embedded_file built_in_pid_filter[], built_in_uprobe[];

/* Returns NULL and sets errno on failure. */
static struct bpf_object *open_object(enum bpf_loader_object which) {
    static const struct embedded_file *const files[] = {
        [BPF_LOADER_PID_FILTER] = built_in_pid_filter,
        [BPF_LOADER_UPROBE] = built_in_uprobe,
    };
    libbpf_set_print(NULL); /* the callers report a failure, or do without BPF */
    struct bytes content = files[which]->content;
    struct bpf_object *object = bpf_object__open_mem(content.data, content.length, NULL);
    long result = libbpf_get_error(object); /* before libbpf 1.0, the pointer holds the error */
    if (result < 0) {
        errno = (int)-result;
        return NULL;
    }
    return object;
}

/* `result` is one of the object's fds, or a negative errno. Returns a duplicate of it, or -1 and sets errno. */
static int close_object_keeping(struct bpf_object *object, int result) {
    int fd = -1;
    int errnum = -result;
    if (result >= 0) {
        fd = fcntl(result, F_DUPFD_CLOEXEC, 0);
        errnum = errno;
    }
    bpf_object__close(object);
    errno = errnum;
    return fd;
}

static struct bpf_program *program_of(const struct bpf_object *object) {
    return bpf_object__find_program_by_name(object, "cprof_program");
}

/* Returns the program's fd, or a negative errno. */
static int load_program(struct bpf_object *object, const void *config, const struct bpf_loader_map *maps,
                        size_t map_count) {
    for (size_t i = 0; i < map_count; i++) {
        int result = bpf_map__reuse_fd(bpf_object__find_map_by_name(object, maps[i].name), maps[i].fd);
        if (result < 0)
            return result;
    }
    int result = bpf_object__load(object);
    if (result < 0)
        return result;
    uint32_t key = 0;
    if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, "config"), &key, config, BPF_ANY) != 0)
        return -errno;
    return bpf_program__fd(program_of(object));
}

int bpf_loader_load(enum bpf_loader_object which, const void *config, const struct bpf_loader_map *maps,
                    size_t map_count) {
    struct bpf_object *object = open_object(which);
    if (!object)
        return -1;
    return close_object_keeping(object, load_program(object, config, maps, map_count));
}

/* It goes through the object because libbpf 0.5 and 1.0 have no function in common that creates a single map. */
int bpf_loader_create_map(enum bpf_loader_object which, const char *name) {
    struct bpf_object *object = open_object(which);
    if (!object)
        return -1;
    bpf_program__set_autoload(program_of(object), false);
    int result = bpf_object__load(object);
    if (result == 0)
        result = bpf_object__find_map_fd_by_name(object, name);
    return close_object_keeping(object, result);
}
