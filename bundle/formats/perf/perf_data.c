#include "formats/perf/perf_data.h"

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/fixed_limits.h"
#include "base/limit.h"
#include "base/units.h"
#include "formats/perf/perf_file.h"
#include "formats/perf/perf_tasks.h"
#include "formats/perf/perf_totals.h"
#include "symbols/symbolizer.h"

#define PERF_SCRIPT_ADVICE "run `perf script >perf.txt` on the host where it was recorded, and give that file"

struct perf_data_reader {
    struct sink *sink;
    const struct perf_file *file;
    struct perf_totals *totals;
    struct perf_tasks *tasks;
    struct kallsyms *kernel; /* this machine's kernel symbols, if it runs the kernel that was recorded */
    bool kernel_wanted;
    uint64_t kernel_start, kernel_length;
    int64_t first_time, last_time;
    uint64_t lost;
    bool too_many_events;
};

/* Opens the file only if it is the recorded one: by its build id, or by its inode if none was recorded. */
static struct binary *open_if_same(const char *path, const char *build_id, uint64_t inode) {
    struct stat status;
    if (!path || (!*build_id && (stat(path, &status) != 0 || status.st_ino != inode)))
        return NULL;
    AUTO(binary) binary = NULL;
    AUTO(error) err = binary_open(path, &binary);
    if (err || (*build_id && !binary_has_build_id(binary, build_id)))
        return NULL;
    return TAKE(binary);
}

/* Tries the user's binaries, the recorded path, and the cache that `perf record` and `perf archive` fill. */
static struct binary *open_module(void *context, pid_t pid, const struct code_region *region) {
    (void)pid;
    const struct sink *sink = ((struct perf_data_reader *)context)->sink;
    const char *path = pool_string(sink->pool, region->file);
    const char *id = pool_string(sink->pool, region->build_id);
    const char *home = getenv("HOME");
    AUTO_FREE char *cached = NULL;
    if (*id && home)
        cached = xasprintf("%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, *path == '[' ? "vdso" : "elf");
    const char *const paths[] = {symbolizer_claim(sink->symbolizer, id), path, cached};
    struct binary *binary = NULL;
    for (size_t i = 0; i < COUNT_OF(paths) && !binary; i++)
        binary = open_if_same(paths[i], id, region->inode);
    return binary;
}

static bool is_running_kernel(struct bytes build_id) {
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open("/sys/kernel/notes", &in);
    struct bytes notes = err ? bytes_of("") : stream_peek(in, FORMAT_HEAD_BYTES);
    return build_id.length && memmem(notes.data, notes.length, build_id.data, build_id.length);
}

/* After a reboot, KASLR has moved the kernel's own code by one offset. Each module has moved separately, and stays
 * unnamed. */
static const char *kernel_name(void *context, uint64_t address) {
    struct perf_data_reader *reader = context;
    if (!reader->kernel_wanted && is_running_kernel(perf_file_build_id(reader->file, bytes_of(PERF_TASKS_KERNEL))))
        reader->kernel = kallsyms_read();
    reader->kernel_wanted = true;
    if (!reader->kernel || !reader->kernel_start)
        return NULL;
    uint64_t shift = kallsyms_kernel_start(reader->kernel) - reader->kernel_start;
    bool is_in_module = address - reader->kernel_start >= reader->kernel_length;
    if (shift && is_in_module)
        return NULL;
    return kallsyms_find(reader->kernel, address + shift);
}

/* A truncated file has lost the names of its events, so the common ones are recognized by their attributes. */
static struct bytes event_name(const struct perf_file_event *event) {
    static const struct {
        uint32_t type;
        uint64_t config;
        const char *name;
    } well_known[] = {
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock"},
    };
    for (size_t i = 0; i < COUNT_OF(well_known) && !event->name.length; i++)
        if (well_known[i].type == event->attributes.type && well_known[i].config == event->attributes.config)
            return bytes_of(well_known[i].name);
    return bytes_prefix(event->name, MAX_PERF_NAME_BYTES);
}

static void handle_entry(struct perf_data_reader *reader, const struct perf_file_entry *entry) {
    const struct perf_file_event *event = &reader->file->events.items[entry->event];
    struct perf_record record;
    perf_record_parse(entry->record, &event->attributes, &record);
    if (record.type == PERF_RECORD_LOST)
        reader->lost += record.lost;
    if (record.executable && bytes_is(record.name, PERF_TASKS_KERNEL "_text")) {
        reader->kernel_start = record.offset;
        reader->kernel_length = record.length;
    }
    if (record.executable && !record.build_id.length)
        record.build_id = perf_file_build_id(reader->file, record.name);
    perf_tasks_update(reader->tasks, &record);
    if (record.type != PERF_RECORD_SAMPLE)
        return;
    if (!reader->first_time)
        reader->first_time = record.time;
    reader->last_time = record.time;
    struct sample sample = perf_tasks_sample(reader->tasks, &record);
    string_id name = pool_add_string(reader->sink->pool, event_name(event));
    if (!perf_totals_add(reader->totals, name, sample, (int64_t)MIN(record.period, INT64_MAX)))
        reader->too_many_events = true;
}

static void describe_missing_binaries(const struct perf_data_reader *reader, const struct modules *modules,
                                      struct buffer *out) {
    enum { MAX_LISTED = 5 };
    AUTO_FREE module_names files = {0};
    modules_list_missing(modules, &files);
    if (reader->kernel_wanted && !(reader->kernel && kallsyms_kernel_start(reader->kernel)))
        vec_push(&files, "the kernel");
    if (!files.count)
        return;
    buffer_printf(
        out, "%sthe recorded builds of these are not at hand, so their code has no names: ", out->length ? "; " : "");
    for (size_t i = 0; i < MIN(files.count, MAX_LISTED); i++)
        buffer_printf(out, "%s%.*s", i ? ", " : "", MAX_PERF_NAME_BYTES, files.items[i]);
    if (files.count > MAX_LISTED)
        buffer_printf(out, " and %zu more", files.count - MAX_LISTED);
    buffer_add_text(out, ". Name them with --binary, or " PERF_SCRIPT_ADVICE);
}

static struct error *describe_problems(const struct perf_data_reader *reader, const struct modules *modules) {
    AUTO_BUFFER text = {0};
    if (reader->file->truncated)
        buffer_add_text(&text, "it is cut off or damaged, as when perf is killed, and its whole samples were used");
    else if (reader->too_many_events)
        buffer_printf(&text, "it has more than %d events, and the later ones were left out", MAX_SAMPLE_TYPES / 2);
    describe_missing_binaries(reader, modules, &text);
    return text.length ? error_new("%s", text.data) : NULL;
}

static struct error *read_samples(struct perf_data_reader *reader, const struct modules *modules) {
    vec_each(entry, &reader->file->entries)
        handle_entry(reader, entry);
    struct profile *profile = perf_totals_profile(reader->totals);
    if (!profile && reader->file->truncated)
        return error_new("it is cut off or damaged before its first sample; copy it again");
    if (!profile)
        return error_new("it holds no samples; check that the process ran while `perf record` did");
    profile->duration = reader->first_time > 0 ? reader->last_time - reader->first_time : 0;
    profile_classify(profile);
    sink_add_profile(reader->sink, profile);
    if (reader->lost)
        reader->sink->note = arena_printf(pool_arena(profile->pool), "perf lost %s records as it recorded",
                                          units_number((double)reader->lost).text);
    return describe_problems(reader, modules);
}

static struct error *read_file(const struct perf_file *file, struct sink *sink) {
    struct perf_data_reader reader = {.sink = sink, .file = file, .totals = perf_totals_new(sink->pool)};
    AUTO(modules) modules = modules_new(sink->pool, (struct module_finder){.open = open_module, .context = &reader});
    reader.tasks = perf_tasks_new(modules, (struct perf_tasks_host){.kernel_name = kernel_name, .context = &reader});
    struct error *err = read_samples(&reader, modules);
    perf_tasks_free(reader.tasks);
    perf_totals_free(reader.totals);
    kallsyms_free(reader.kernel);
    return err;
}

static int perf_data_bid(struct bytes head) {
    return bytes_starts_with(head, "PERFILE2") ? BID_CERTAIN : BID_NO;
}

static struct error *perf_data_read(struct stream *in, struct sink *sink) {
    struct bytes content;
    AUTO(error) err = stream_read_all_within(LIMIT_PROFILE_SIZE, in, &content);
    if (!content.length)
        return error_new("%s; " PERF_SCRIPT_ADVICE, error_message(err));
    AUTO(perf_file) file = perf_file_read(content);
    if (err)
        file->truncated = true;
    if (file->compressed)
        return error_new("it was recorded with `perf record -z`, whose compression is not read; " PERF_SCRIPT_ADVICE);
    return read_file(file, sink);
}

const struct format perf_data_format = {
    .name = "perf.data", .bid = perf_data_bid, .read = perf_data_read, .uses_symbolizer = true};
