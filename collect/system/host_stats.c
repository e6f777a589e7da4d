#include "system/host_stats.h"

#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/interner.h"
#include "system/procfs.h"

/* A container host has thousands of mounts and interfaces. */
enum { MAX_ROWS = 64, KIB = 1024, SECTOR = 512 };

static void add_cpu(cJSON *snapshot, struct arena *arena) {
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    const struct procfs_field times[] = {
        {"user_s", "cpu", 0, tick},
        {"nice_s", "cpu", 1, tick},
        {"system_s", "cpu", 2, tick},
        {"idle_s", "cpu", 3, tick},
        {"iowait_s", "cpu", 4, tick},
        {"irq_s", "cpu", 5, tick},
        {"softirq_s", "cpu", 6, tick},
        {"steal_s", "cpu", 7, tick},
        {"context_switches", "ctxt", 0, 1},
        {"forks", "processes", 0, 1},
        {"running", "procs_running", 0, 1},
        {"blocked", "procs_blocked", 0, 1},
        {0},
    };
    static const struct procfs_field loads[] = {
        {"load_1m", NULL, 0, 1}, {"load_5m", NULL, 1, 1}, {"load_15m", NULL, 2, 1}, {0}};
    cJSON *cpu = cJSON_AddObjectToObject(snapshot, "cpu");
    procfs_add_number(cpu, "cores", (double)sysconf(_SC_NPROCESSORS_ONLN));
    procfs_add_fields(cpu, procfs_read(arena, "/proc/stat"), times);
    procfs_add_fields(cpu, procfs_read(arena, "/proc/loadavg"), loads);
}

static void add_memory(cJSON *snapshot, struct arena *arena) {
    static const struct procfs_field sizes[] = {
        {"total_bytes", "MemTotal", 0, KIB},
        {"available_bytes", "MemAvailable", 0, KIB},
        {"free_bytes", "MemFree", 0, KIB},
        {"cached_bytes", "Cached", 0, KIB},
        {"dirty_bytes", "Dirty", 0, KIB},
        {"slab_bytes", "Slab", 0, KIB},
        {"swap_total_bytes", "SwapTotal", 0, KIB},
        {"swap_free_bytes", "SwapFree", 0, KIB},
        {0},
    };
    double page = (double)sysconf(_SC_PAGESIZE);
    const struct procfs_field events[] = {
        {"swap_in_bytes", "pswpin", 0, page},
        {"swap_out_bytes", "pswpout", 0, page},
        {"major_faults", "pgmajfault", 0, 1},
        {"oom_kills", "oom_kill", 0, 1},
        {0},
    };
    cJSON *memory = cJSON_CreateObject();
    procfs_add_fields(memory, procfs_read(arena, "/proc/meminfo"), sizes);
    procfs_add_fields(memory, procfs_read(arena, "/proc/vmstat"), events);
    procfs_add_nonempty(snapshot, "memory", memory);
}

static cJSON *add_row(cJSON *rows, const char *key, struct bytes name) {
    cJSON *row = json_add_object(rows);
    cJSON_AddItemToObject(row, key, json_new_text(name));
    return row;
}

static void add_disks(cJSON *snapshot, struct arena *arena) {
    static const struct procfs_field fields[] = {
        {"reads", NULL, 0, 1},     {"read_bytes", NULL, 2, SECTOR},  {"read_s", NULL, 3, 1e-3},
        {"writes", NULL, 4, 1},    {"write_bytes", NULL, 6, SECTOR}, {"write_s", NULL, 7, 1e-3},
        {"in_flight", NULL, 8, 1}, {"busy_s", NULL, 9, 1e-3},        {"queue_s", NULL, 10, 1e-3},
        {"flushes", NULL, 15, 1},  {"flush_s", NULL, 16, 1e-3},      {0},
    };
    cJSON *disks = cJSON_CreateArray();
    size_t count = 0;
    for (struct bytes rest = procfs_read(arena, "/proc/diskstats"); rest.length && count < MAX_ROWS;) {
        struct bytes line = bytes_cut(&rest, '\n');
        bytes_word(&line);
        bytes_word(&line);
        struct bytes name = bytes_word(&line);
        bool is_used = procfs_number(line, 0) + procfs_number(line, 4) > 0 && !bytes_starts_with(name, "loop");
        if (!is_used || access(arena_printf(arena, "/sys/class/block/%.*s/partition", BYTES_ARG(name)), F_OK) == 0)
            continue;
        procfs_add_fields(add_row(disks, "name", name), line, fields);
        count++;
    }
    procfs_add_nonempty(snapshot, "disks", disks);
}

static void add_interfaces(cJSON *network, struct arena *arena) {
    static const struct procfs_field fields[] = {
        {"received_bytes", NULL, 0, 1}, {"received_packets", NULL, 1, 1}, {"receive_errors", NULL, 2, 1},
        {"receive_drops", NULL, 3, 1},  {"sent_bytes", NULL, 8, 1},       {"sent_packets", NULL, 9, 1},
        {"send_errors", NULL, 10, 1},   {"send_drops", NULL, 11, 1},      {0},
    };
    cJSON *interfaces = cJSON_CreateArray();
    size_t count = 0;
    for (struct bytes rest = procfs_read(arena, "/proc/net/dev"); rest.length && count < MAX_ROWS;) {
        struct bytes line = bytes_cut(&rest, '\n'), name = bytes_trim(bytes_cut(&line, ':'));
        if (procfs_number(line, 0) + procfs_number(line, 8) > 0) {
            procfs_add_fields(add_row(interfaces, "name", name), line, fields);
            count++;
        }
    }
    procfs_add_nonempty(network, "interfaces", interfaces);
}

/* /proc/net/snmp and netstat have two lines for each group: one of names, and one of numbers. */
static void add_named_column(cJSON *object, const char *key, struct bytes text, const char *group, const char *name) {
    struct bytes names = procfs_line(text, group);
    if (!names.length)
        return;
    struct bytes numbers = procfs_line(bytes_skip(text, (size_t)(names.data - text.data) + names.length), group);
    for (size_t i = 0; names.length; i++) {
        if (bytes_is(bytes_word(&names), name))
            procfs_add_number(object, key, procfs_number(numbers, i));
    }
}

static void add_network(cJSON *snapshot, struct arena *arena) {
    static const struct {
        const char *key, *group, *name;
    } columns[] = {
        {"established", "Tcp", "CurrEstab"},   {"connects", "Tcp", "ActiveOpens"},
        {"accepts", "Tcp", "PassiveOpens"},    {"failed_connects", "Tcp", "AttemptFails"},
        {"resets", "Tcp", "EstabResets"},      {"sent_segments", "Tcp", "OutSegs"},
        {"retransmits", "Tcp", "RetransSegs"}, {"listen_overflows", "TcpExt", "ListenOverflows"},
    };
    struct bytes snmp = procfs_read(arena, "/proc/net/snmp"), netstat = procfs_read(arena, "/proc/net/netstat");
    cJSON *network = cJSON_CreateObject(), *tcp = cJSON_CreateObject();
    add_interfaces(network, arena);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct bytes text = strcmp(columns[i].group, "Tcp") == 0 ? snmp : netstat;
        add_named_column(tcp, columns[i].key, text, columns[i].group, columns[i].name);
    }
    procfs_add_number(tcp, "time_wait", procfs_number(procfs_line(procfs_read(arena, "/proc/net/sockstat"), "TCP"), 5));
    procfs_add_nonempty(network, "tcp", tcp);
    procfs_add_nonempty(snapshot, "network", network);
}

void host_stats_add_counters(cJSON *snapshot, struct arena *arena) {
    struct utsname names;
    if (uname(&names) == 0) {
        json_add_text(snapshot, "hostname", names.nodename);
        json_add_text(snapshot, "kernel", names.release);
        json_add_text(snapshot, "architecture", names.machine);
    }
    add_cpu(snapshot, arena);
    add_memory(snapshot, arena);
    procfs_add_pressure(snapshot, arena, "/proc/pressure", "");
    add_disks(snapshot, arena);
    add_network(snapshot, arena);
}

/* Excludes file systems that hold no data or are always full, and autofs, where statfs would trigger a mount. */
static bool holds_data(const struct procfs_mount *mount) {
    static const char *const types[] = {"autofs", "binfmt_misc", "bpf",  "cgroup", "cgroup2",    "devpts",  "devtmpfs",
                                        "erofs",  "iso9660",     "nsfs", "proc",   "rpc_pipefs", "squashfs"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(mount->type, types[i]) == 0)
            return false;
    }
    struct bytes point = bytes_of(mount->point);
    return !bytes_starts_with(point, "/proc/") && !bytes_starts_with(point, "/sys/");
}

static bool is_on_disk(const struct procfs_mount *mount) {
    return bytes_starts_with(bytes_of(mount->source), "/dev/") || strcmp(mount->point, "/") == 0 ||
           strcmp(mount->type, "zfs") == 0;
}

struct mount_list {
    struct procfs_mount *mounts; /* with room for MAX_ROWS */
    size_t count;
    struct interner *devices, *points;
};

/* Appends the mounts that are, or are not, on a disk. Each device and each mount point is listed once. */
static void add_mounts(struct mount_list *list, struct arena *arena, struct bytes mountinfo, bool on_disk) {
    struct procfs_mount mount;
    while (list->count < MAX_ROWS && procfs_next_mount(arena, &mountinfo, &mount)) {
        if (!holds_data(&mount) || is_on_disk(&mount) != on_disk)
            continue;
        if (interner_find(list->points, bytes_of(mount.point)) != INTERNER_NOT_FOUND ||
            interner_find(list->devices, bytes_of(mount.device)) != INTERNER_NOT_FOUND)
            continue;
        interner_add(list->points, bytes_of(mount.point));
        interner_add(list->devices, bytes_of(mount.device));
        list->mounts[list->count++] = mount;
    }
}

/* Disks come first, so that they are not lost to many container mounts or to a dead server. */
static size_t list_mounts(struct arena *arena, struct procfs_mount mounts[MAX_ROWS]) {
    AUTO(interner) devices = interner_new();
    AUTO(interner) points = interner_new();
    struct mount_list list = {.mounts = mounts, .devices = devices, .points = points};
    struct bytes mountinfo = procfs_read(arena, "/proc/self/mountinfo");
    add_mounts(&list, arena, mountinfo, true);
    add_mounts(&list, arena, mountinfo, false);
    return list.count;
}

static size_t call_statfs(const char *path, char *result) {
    if (statfs(path, (struct statfs *)result) != 0)
        return 0;
    return sizeof(struct statfs);
}

static void add_space(cJSON *row, const struct statfs *space) {
    double block = (double)space->f_frsize;
    cJSON_AddBoolToObject(row, "read_only", (space->f_flags & ST_RDONLY) != 0);
    procfs_add_number(row, "total_bytes", (double)space->f_blocks * block);
    procfs_add_number(row, "used_bytes", (double)(space->f_blocks - space->f_bfree) * block);
    procfs_add_number(row, "available_bytes", (double)space->f_bavail * block);
    if (space->f_files) {
        procfs_add_number(row, "inodes", (double)space->f_files);
        procfs_add_number(row, "free_inodes", (double)space->f_ffree);
    }
}

void host_stats_add_filesystems(cJSON *snapshot, struct arena *arena, struct blocking_call_runner *runner) {
    struct procfs_mount mounts[MAX_ROWS];
    size_t count = list_mounts(arena, mounts);
    struct blocking_call *calls = arena_array(arena, struct blocking_call, count);
    for (size_t i = 0; i < count; i++)
        calls[i].path = mounts[i].point;
    blocking_call_run_all(runner, call_statfs, calls, count);

    cJSON *rows = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        const struct statfs *space = (const void *)calls[i].result;
        bool is_stuck = calls[i].outcome == BLOCKING_CALL_STUCK;
        if (!is_stuck && (!calls[i].length || !space->f_blocks))
            continue;
        cJSON *row = add_row(rows, "mount", bytes_of(mounts[i].point));
        json_add_text(row, "device", mounts[i].source);
        json_add_text(row, "type", mounts[i].type);
        if (is_stuck)
            cJSON_AddTrueToObject(row, "unresponsive");
        else
            add_space(row, space);
    }
    procfs_add_nonempty(snapshot, "filesystems", rows);
}
