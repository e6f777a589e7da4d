#include "system/process_list.h"

#include <sys/stat.h>
#include <unistd.h>

#include "net/loop.h"
#include "system/proc_cmdline.h"
#include "system/runtime_detect.h"

enum { MEASURE_MICROSECONDS = 500000 };

/* Kernel threads and zombies have no memory. */
static void list_processes(process_list *all) {
    AUTO_FREE procfs_tasks tasks = {0};
    procfs_list_processes(&tasks);
    vec_each(task, &tasks)
        if (task->rss_bytes > 0)
            vec_push(all, (struct process_list_row){.task = *task});
}

/* Processes that exit during the measurement are dropped. */
static void measure(process_list *all) {
    int64_t start = loop_now();
    usleep(MEASURE_MICROSECONDS);
    double seconds = timestamp_seconds(loop_now() - start);
    size_t kept = 0;
    vec_each(row, all) {
        struct procfs_task before = row->task, now;
        if (procfs_read_task(before.id, 0, &now) && now.started_s == before.started_s)
            all->items[kept++] = (struct process_list_row){
                .task = now, .cores = ((now.user_s - before.user_s) + (now.system_s - before.system_s)) / seconds};
    }
    all->count = kept;
}

static int compare_cpu_descending(const void *left, const void *right) {
    const struct process_list_row *a = left, *b = right;
    if (a->cores != b->cores)
        return COMPARE(b->cores, a->cores);
    return COMPARE(b->task.rss_bytes, a->task.rss_bytes);
}

/* `dotnet Shop.dll` is named after its assembly, which is the first argument that ends in ".dll". */
static const char *program_of(struct arena *arena, struct blocking_call_runner *runner,
                              const struct procfs_task *task) {
    AUTO(cJSON) process = cJSON_CreateObject();
    procfs_add_number(process, "pid", task->id);
    if (strcmp(task->name, "dotnet") == 0)
        proc_cmdline_add(runner, &process, 1);
    const cJSON *words = json_at(process, "command"), *word;
    cJSON_ArrayForEach(word, words) {
        struct bytes text = bytes_of(word->valuestring);
        if (bytes_ends_with(text, ".dll") && !strpbrk(text.data, "= "))
            return arena_copy(arena, bytes_base_name(text));
    }
    return arena_copy(arena, bytes_of(task->name));
}

static const char *kind_of(const struct process_list_row *row, bool is_go) {
    if (runtime_detect_dotnet(row->task.id))
        return ".NET";
    if (is_go)
        return "Go";
    if (runtime_detect_jvm(row->task.id))
        return "Java";
    const char *script = runtime_detect_interpreter(row->task.id, row->task.name);
    if (script)
        return script;
    return row->is_accessible ? "native" : "?";
}

static void identify(struct arena *arena, process_list *all) {
    struct blocking_call_runner runner = {0};
    struct blocking_call *is_go = arena_array(arena, struct blocking_call, all->count);
    for (size_t i = 0; i < all->count; i++)
        is_go[i].path = arena_printf(arena, "/proc/%d/exe", all->items[i].task.id);
    blocking_call_run_all(&runner, runtime_detect_go, is_go, all->count);
    for (size_t i = 0; i < all->count; i++) {
        struct process_list_row *row = &all->items[i];
        struct stat owner;
        row->is_accessible = geteuid() == 0 || (lstat(is_go[i].path, &owner) == 0 && owner.st_uid == geteuid());
        row->kind = kind_of(row, is_go[i].length > 0);
        row->program = program_of(arena, &runner, &row->task);
    }
    blocking_call_runner_release(&runner);
}

void process_list_read(struct arena *arena, process_list *all) {
    list_processes(all);
    measure(all);
    vec_sort(all, compare_cpu_descending);
    identify(arena, all);
}
