#include "system/procfs.h"

#include <fcntl.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"

enum { READ_BYTES = 4096, MAX_FILE_BYTES = 4 << 20 };
enum { PF_FORKNOEXEC = 0x40 }; /* in the flags of /proc/PID/stat */

/* Listeners are opened early, and a process that leaks may have a million fds. */
enum { MAX_FDS_SEARCHED = 16384 };

struct bytes procfs_read(struct arena *arena, const char *path_format, ...) {
    AUTO_FREE char *path = FORMAT_VARARGS(path_format);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return bytes_of("");
    AUTO_BUFFER text = {0};
    while (text.length < MAX_FILE_BYTES) {
        ssize_t length = read(fd, buffer_reserve(&text, READ_BYTES), READ_BYTES);
        if (length <= 0)
            break;
        buffer_set_length(&text, text.length + (size_t)length);
    }
    close(fd);
    return (struct bytes){arena_copy(arena, buffer_bytes(&text)), text.length};
}

double procfs_number(struct bytes text, size_t index) {
    struct bytes word = bytes_word(&text);
    while (index-- > 0)
        word = bytes_word(&text);
    double number = 0;
    return bytes_to_double(word, &number) ? number : NAN;
}

struct bytes procfs_line(struct bytes text, const char *name) {
    while (text.length) {
        struct bytes line = bytes_cut(&text, '\n');
        if (!bytes_consume(&line, name))
            continue;
        if (bytes_starts_with(line, ":") || bytes_starts_with(line, " "))
            return bytes_skip(line, 1);
    }
    return bytes_of("");
}

void procfs_add_number(cJSON *object, const char *key, double number) {
    if (!isfinite(number))
        return;
    if (number != floor(number))
        number = round(number * 1e6) / 1e6;
    cJSON_AddNumberToObject(object, key, number);
}

double procfs_field_value(struct bytes text, const struct procfs_field *field) {
    struct bytes line = field->name ? procfs_line(text, field->name) : text;
    return procfs_number(line, field->word) * field->scale;
}

void procfs_add_fields(cJSON *object, struct bytes text, const struct procfs_field *fields) {
    for (const struct procfs_field *field = fields; field->key; field++)
        procfs_add_number(object, field->key, procfs_field_value(text, field));
}

void procfs_add_nonempty(cJSON *parent, const char *key, cJSON *child) {
    if (child && child->child)
        cJSON_AddItemToObject(parent, key, child);
    else
        cJSON_Delete(child);
}

static double number_after(struct bytes line, const char *label) {
    ptrdiff_t at = bytes_find(line, label);
    if (at < 0)
        return NAN;
    return procfs_number(bytes_skip(line, (size_t)at + strlen(label)), 0);
}

void procfs_add_pressure(cJSON *parent, struct arena *arena, const char *directory, const char *suffix) {
    static const char *const resources[] = {"cpu", "memory", "io"}, *const extents[] = {"some", "full"};
    cJSON *pressure = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct bytes text = procfs_read(arena, "%s/%s%s", directory, resources[i], suffix);
        cJSON *resource = cJSON_CreateObject();
        for (size_t j = 0; j < COUNT_OF(extents); j++) {
            struct bytes line = procfs_line(text, extents[j]);
            procfs_add_number(resource, arena_printf(arena, "%s_s", extents[j]), number_after(line, "total=") / 1e6);
            procfs_add_number(resource, arena_printf(arena, "%s_share_10s", extents[j]),
                              number_after(line, "avg10=") / 100);
        }
        procfs_add_nonempty(pressure, resources[i], resource);
    }
    procfs_add_nonempty(parent, "pressure", pressure);
}

bool procfs_next_id(DIR *directory, int *id) {
    if (!directory)
        return false;
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        int64_t value = 0;
        if (bytes_to_int(bytes_of(entry->d_name), &value)) {
            *id = (int)value;
            return true;
        }
    }
    return false;
}

bool procfs_read_task(pid_t pid, pid_t tid, struct procfs_task *task) {
    char path[64], text[1024];
    snprintf(path, sizeof path, tid ? "/proc/%d/task/%d/stat" : "/proc/%d/stat", pid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text);
    close(fd);

    /* The name may itself contain parentheses and spaces. The fields are numbered as in proc(5). */
    struct bytes rest = {text, (size_t)MAX(length, 0)};
    struct bytes fields[25];
    bytes_cut(&rest, '(');
    ptrdiff_t name_length = bytes_find_last(rest, ')');
    if (name_length < 0)
        return false;
    *task = (struct procfs_task){.id = tid ? tid : pid};
    snprintf(task->name, sizeof task->name, "%.*s", (int)name_length, rest.data);
    rest = bytes_skip(rest, (size_t)name_length + 1);
    for (size_t i = 3; i < COUNT_OF(fields); i++)
        fields[i] = bytes_word(&rest);
    int64_t parent = 0, flags = 0;
    if (!fields[24].length || !bytes_to_int(fields[4], &parent) || !bytes_to_int(fields[9], &flags))
        return false;
    double ticks = (double)sysconf(_SC_CLK_TCK);
    task->state = fields[3].data[0];
    task->parent = (pid_t)parent;
    task->forked_without_exec = flags & PF_FORKNOEXEC;
    task->major_faults = procfs_number(fields[12], 0);
    task->user_s = procfs_number(fields[14], 0) / ticks;
    task->system_s = procfs_number(fields[15], 0) / ticks;
    task->reaped_s = (procfs_number(fields[16], 0) + procfs_number(fields[17], 0)) / ticks;
    task->threads = procfs_number(fields[20], 0);
    task->started_s = procfs_number(fields[22], 0) / ticks;
    task->virtual_bytes = procfs_number(fields[23], 0);
    task->rss_bytes = procfs_number(fields[24], 0) * (double)sysconf(_SC_PAGESIZE);
    return true;
}

void procfs_list_processes(procfs_tasks *tasks) {
    AUTO_DIR directory = opendir("/proc");
    pid_t self = getpid();
    struct procfs_task task;
    for (int pid; procfs_next_id(directory, &pid);)
        if (pid != self && procfs_read_task(pid, 0, &task))
            vec_push(tasks, task);
}

double procfs_fd_limit(pid_t pid) {
    AUTO(arena) arena = arena_new();
    return procfs_number(procfs_line(procfs_read(arena, "/proc/%d/limits", pid), "Max open files"), 0);
}

double procfs_uid(pid_t pid) {
    AUTO(arena) arena = arena_new();
    return procfs_number(procfs_line(procfs_read(arena, "/proc/%d/status", pid), "Uid"), 1);
}

struct procfs_schedstat procfs_read_schedstat(pid_t pid, pid_t tid) {
    AUTO(arena) arena = arena_new();
    struct bytes text = procfs_read(arena, "/proc/%d/task/%d/schedstat", pid, tid);
    return (struct procfs_schedstat){procfs_number(text, 0) / 1e9, procfs_number(text, 1) / 1e9,
                                     procfs_number(text, 2)};
}

pid_t procfs_namespace_pid(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct bytes ids = procfs_line(procfs_read(arena, "/proc/%d/status", pid), "NSpid");
    int64_t inner = pid;
    for (struct bytes word = bytes_word(&ids); word.length; word = bytes_word(&ids))
        bytes_to_int(word, &inner);
    return (pid_t)inner;
}

char *procfs_program_name(pid_t pid, const char *fallback) {
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    if (length <= 0)
        return xstrdup(fallback);
    return bytes_dup(bytes_base_name((struct bytes){path, (size_t)length}));
}

struct bytes procfs_read_fd_link(int directory_fd, int fd, char *buffer, size_t size) {
    char name[16];
    snprintf(name, sizeof name, "%d", fd);
    ssize_t length = readlinkat(directory_fd, name, buffer, size);
    return (struct bytes){buffer, (size_t)MAX(length, 0)};
}

bool procfs_any_fd_matches(pid_t pid, bool (*matches)(void *context, struct bytes link), void *context) {
    AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
    AUTO_DIR directory = opendir(path);
    int fd = 0;
    for (int count = 0; count < MAX_FDS_SEARCHED && procfs_next_id(directory, &fd); count++) {
        char buffer[PATH_MAX];
        if (matches(context, procfs_read_fd_link(dirfd(directory), fd, buffer, sizeof buffer)))
            return true;
    }
    return false;
}

uint64_t procfs_socket_inode(struct bytes link) {
    int64_t inode = 0;
    if (!bytes_consume(&link, "socket:[") || !bytes_to_int(bytes_cut(&link, ']'), &inode))
        return 0;
    return (uint64_t)inode;
}

/* Takes the next field, and decodes its octal escapes, such as \040 for a space. */
static const char *next_mount_word(struct arena *arena, struct bytes *line) {
    char *word = arena_copy(arena, bytes_cut(line, ' '));
    char *out = word;
    for (const char *in = word; *in; in++, out++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        } else {
            *out = *in;
        }
    }
    *out = '\0';
    return word;
}

bool procfs_next_mount(struct arena *arena, struct bytes *mountinfo, struct procfs_mount *mount) {
    struct bytes line = bytes_cut(mountinfo, '\n');
    ptrdiff_t dash = bytes_find(line, " - ");
    if (dash < 0)
        return false;
    struct bytes tail = bytes_skip(line, (size_t)dash + 3);
    bytes_cut(&line, ' ');
    bytes_cut(&line, ' ');
    mount->device = next_mount_word(arena, &line);
    mount->root = next_mount_word(arena, &line);
    mount->point = next_mount_word(arena, &line);
    mount->options = next_mount_word(arena, &line);
    mount->type = next_mount_word(arena, &tail);
    mount->source = next_mount_word(arena, &tail);
    mount->super_options = next_mount_word(arena, &tail);
    return true;
}
