#include "sources/system/process.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "sources/system/sockets.h"

/* Beyond these, looking would cost the machine more than the answer is worth. */
enum { DESCRIPTORS_EXAMINED = 20000, SOCKETS_EXAMINED = 20000, KIB = 1024 };

static const struct {
    const char *key, *prefix;
} descriptor_types[] = {
    {"sockets", "socket:"}, {"pipes", "pipe:"}, {"events", "anon_inode:"},
    {"devices", "/dev/"},   {"files", "/"},     {"others", ""},
};

static const char *const tcp_states[SOCKETS_STATES] = {
    NULL,        "established", "syn_sent",   "syn_received", "fin_wait_1", "fin_wait_2",
    "time_wait", "closed",      "close_wait", "last_ack",     "listening",  "closing",
};

struct socket_census {
    struct interner *inodes;
    size_t seen;
    double states[SOCKETS_STATES], unaccepted;
};

static bool count_socket(void *context, const struct tcp_socket *socket) {
    struct socket_census *census = context;
    if (interner_find(census->inodes, KEY_OF(socket->inode)) != INTERNER_ABSENT) {
        census->states[socket->state]++;
        census->unaccepted += socket->state == SOCKETS_LISTENING ? (double)socket->receive_queue : 0;
    }
    return ++census->seen < SOCKETS_EXAMINED;
}

static void add_tcp(cJSON *process, pid_t pid, struct interner *inodes) {
    struct socket_census census = {.inodes = inodes};
    sockets_each(pid, count_socket, &census);
    cJSON *tcp = cJSON_AddObjectToObject(process, "tcp");
    for (size_t state = 1; state < SOCKETS_STATES; state++) {
        if (census.states[state] > 0)
            procfs_add(tcp, tcp_states[state], census.states[state]);
    }
    procfs_add(tcp, "unaccepted", census.unaccepted);
    if (census.seen >= SOCKETS_EXAMINED)
        cJSON_AddTrueToObject(tcp, "partial");
}

static void add_descriptors(cJSON *process, struct arena *arena, pid_t pid) {
    AUTO_DIR folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    if (!folder)
        return;
    AUTO(interner) inodes = interner_new();
    double open = 0, counts[COUNT_OF(descriptor_types)] = {0};
    for (int descriptor; procfs_next_number(folder, &descriptor);) {
        if (++open > DESCRIPTORS_EXAMINED)
            continue;
        char room[64];
        struct bytes description = sockets_describe(dirfd(folder), descriptor, room, sizeof room);
        size_t type = 0;
        while (!bytes_starts_with(description, descriptor_types[type].prefix))
            type++;
        counts[type]++;
        uint64_t inode = sockets_inode(description);
        if (inode)
            interner_add(inodes, KEY_OF(inode));
    }
    cJSON *descriptors = cJSON_AddObjectToObject(process, "descriptors");
    procfs_add(descriptors, "open", open);
    for (size_t type = 0; type < COUNT_OF(descriptor_types); type++)
        procfs_add(descriptors, descriptor_types[type].key, counts[type]);
    if (open > DESCRIPTORS_EXAMINED)
        cJSON_AddTrueToObject(descriptors, "partial");
    if (interner_count(inodes))
        add_tcp(process, pid, inodes);
}

static void add_identity(cJSON *process, struct arena *arena, const struct procfs_task *task) {
    procfs_add(process, "pid", task->id);
    json_add_text(process, "name", task->name);
    json_add_text(process, "state", (char[]){task->state, '\0'});
    double started = procfs_word(procfs_line(procfs_read(arena, "/proc/stat"), "btime"), 0) + task->started_s;
    if (started >= 0 && started < timestamp_seconds(INT64_MAX) - 1)
        json_add_text(process, "start_time", timestamp_format((int64_t)started * SECOND, TIMESTAMP_RFC3339).text);
    procfs_add(process, "started_after_boot_s", task->started_s);
}

/* The kernel keeps this for each thread, and not for the process. */
static double run_queue_seconds(pid_t pid) {
    enum { MOST_THREADS = 1000 };
    AUTO(arena) scratch = arena_new();
    AUTO_DIR folder = opendir(arena_printf(scratch, "/proc/%d/task", pid));
    double seconds = NAN;
    size_t count = 0;
    for (int thread; procfs_next_number(folder, &thread);) {
        if (++count > MOST_THREADS)
            return NAN;
        double waited = procfs_read_schedule(pid, thread).waiting_s;
        seconds = isnan(seconds) ? waited : seconds + fmax(waited, 0);
    }
    return seconds;
}

cJSON *process_describe(struct arena *arena, pid_t pid) {
    static const struct procfs_field status[] = {
        {"rss_bytes", "VmRSS", 0, KIB},        {"rss_anonymous_bytes", "RssAnon", 0, KIB},
        {"rss_file_bytes", "RssFile", 0, KIB}, {"rss_shared_bytes", "RssShmem", 0, KIB},
        {"rss_peak_bytes", "VmHWM", 0, KIB},   {"swap_bytes", "VmSwap", 0, KIB},
        {"virtual_bytes", "VmSize", 0, KIB},   {0},
    };
    static const struct procfs_field io[] = {
        {"read_bytes", "read_bytes", 0, 1}, {"write_bytes", "write_bytes", 0, 1}, {0}};
    static const struct procfs_field limits[] = {
        {"descriptors", "Max open files", 0, 1},
        {"descriptors_hard", "Max open files", 1, 1},
        {"processes", "Max processes", 0, 1},
        {"address_space_bytes", "Max address space", 0, 1},
        {"locked_bytes", "Max locked memory", 0, 1},
        {"file_size_bytes", "Max file size", 0, 1},
        {0},
    };
    cJSON *process = cJSON_CreateObject();
    struct procfs_task task;
    if (!procfs_read_task(pid, 0, &task))
        return process;
    add_identity(process, arena, &task);
    procfs_add(process, "cpu_s", task.user_s + task.system_s);
    procfs_add(process, "user_s", task.user_s);
    procfs_add(process, "system_s", task.system_s);
    procfs_add(process, "run_queue_s", run_queue_seconds(pid));
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) == 0)
        procfs_add(process, "allowed_cores", CPU_COUNT(&allowed));
    procfs_add(process, "threads", task.threads);
    procfs_add(process, "major_faults", task.major_faults);
    procfs_add_fields(process, procfs_read(arena, "/proc/%d/status", pid), status);
    procfs_add_fields(process, procfs_read(arena, "/proc/%d/io", pid), io);
    procfs_add_fields(cJSON_AddObjectToObject(process, "limits"), procfs_read(arena, "/proc/%d/limits", pid), limits);
    add_descriptors(process, arena, pid);
    return process;
}

static size_t ask_content(const char *path, char *answer) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, answer, PROBE_ANSWER_SIZE);
    close(file);
    return (size_t)MAX(length, 0);
}

static cJSON *split_command(struct bytes command) {
    /* Half a secret is no longer recognised as one, so a long command is cut between words. */
    if (command.length == PROBE_ANSWER_SIZE)
        command.length = (size_t)MAX(0, MAX(bytes_find_last(command, '\0'), bytes_find_last(command, ' ')));
    while (command.length && command.data[command.length - 1] == '\0')
        command.length--;
    cJSON *words = cJSON_CreateArray();
    while (command.length)
        cJSON_AddItemToArray(words, json_new_text(bytes_cut(&command, '\0')));
    return words;
}

void process_add_commands(struct arena *arena, struct prober *prober, cJSON *const *rows, size_t count) {
    struct probe_call *probes = arena_array(arena, struct probe_call, count);
    for (size_t i = 0; i < count; i++)
        probes[i].path = arena_printf(arena, "/proc/%.0f/cmdline", json_number(rows[i], "pid"));
    probe_all(prober, ask_content, probes, count);
    for (size_t i = 0; i < count; i++) {
        if (probes[i].outcome == PROBE_STUCK)
            cJSON_AddTrueToObject(rows[i], "unresponsive");
        procfs_attach(rows[i], "command", split_command((struct bytes){probes[i].answer, probes[i].length}));
    }
}
