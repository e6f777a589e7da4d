#include "system/proc_maps.h"

#include "io/stream.h"

struct proc_maps {
    struct stream *lines; /* NULL if the file cannot be opened */
};

struct proc_maps *proc_maps_open(pid_t pid, pid_t tid) {
    AUTO_FREE char *path = tid ? xasprintf("/proc/%d/task/%d/maps", pid, tid) : xasprintf("/proc/%d/maps", pid);
    struct proc_maps *maps = xcalloc(1, sizeof *maps);
    error_free(stream_open(path, &maps->lines));
    return maps;
}

void proc_maps_free(struct proc_maps *maps) {
    if (maps->lines)
        stream_free(maps->lines);
    free(maps);
}

/* "55d0c8a00000-55d0c8a21000 r-xp 00002000 08:01 1234    /usr/bin/name" */
static bool parse_line(struct bytes line, struct proc_mapping *mapping) {
    struct bytes limit = bytes_word(&line);
    struct bytes start = bytes_cut(&limit, '-');
    struct bytes permissions = bytes_word(&line);
    struct bytes offset = bytes_word(&line);
    bytes_word(&line); /* the device */
    AUTO_FREE char *inode = bytes_dup(bytes_word(&line));
    *mapping = (struct proc_mapping){.inode = strtoull(inode, NULL, 10), /* overlayfs may set the top bit */
                                     .is_writable = bytes_contains(permissions, "w"),
                                     .is_executable = bytes_contains(permissions, "x"),
                                     .is_shared = bytes_contains(permissions, "s"),
                                     .path = bytes_trim(line)};
    return bytes_to_hex(start, &mapping->start) && bytes_to_hex(limit, &mapping->limit) &&
           bytes_to_hex(offset, &mapping->offset);
}

bool proc_maps_next(struct proc_maps *maps, struct proc_mapping *mapping) {
    if (!maps->lines)
        return false;
    for (struct bytes line; stream_line(maps->lines, &line);)
        if (parse_line(line, mapping))
            return true;
    return false;
}
