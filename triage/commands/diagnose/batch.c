#include "commands/diagnose/batch.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "commands/core/command.h"
#include "commands/core/command_output.h"
#include "commands/core/sandbox_setup.h"
#include "commands/diagnose/process_pool.h"
#include "commands/sandbox_broker/broker_client.h"
#include "os/platform.h"

#define DEFAULT_TIMEOUT (10 * MINUTE)

enum { MAX_NAME_LENGTH = 100 };

static bool is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int is_not_hidden(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* An earlier run's index may be among the bundles. An archive at that path is a bundle, and must not be skipped: the
 * check of -o then refuses to overwrite it. */
static bool is_output(const struct diagnose_settings *settings, const char *path) {
    return is_same_file(path, settings->reports) ||
           (is_same_file(path, settings->output) && !bundle_is_standalone(path));
}

/* Returns the folder's resolved path, ending in a slash. The caller frees it. */
static char *real_folder(const char *path) {
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || strcmp(real, "/") == 0)
        return xstrdup("/");
    return xasprintf("%s/", real);
}

static bool is_link_out_of(const char *folder, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return false;
    AUTO_FREE char *inside = real_folder(folder);
    AUTO_FREE char *real = realpath(path, NULL);
    return real && !bytes_starts_with(bytes_of(real), inside);
}

static void add_entries(struct arena *arena, const struct diagnose_settings *settings, const char *folder,
                        struct string_list *paths) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_not_hidden, versionsort);
    if (count < 0)
        string_list_add(arena, paths, folder);
    for (int i = 0; i < count; i++) {
        const char *slash = bytes_ends_with(bytes_of(folder), "/") ? "" : "/";
        const char *path = arena_printf(arena, "%s%s%s", folder, slash, entries[i]->d_name);
        if (is_link_out_of(folder, path))
            command_warn("%s: it is a link out of the folder, and is not followed; name it to have it read", path);
        else if (!is_output(settings, path))
            string_list_add(arena, paths, path);
        free(entries[i]);
    }
}

struct error *batch_list(struct arena *arena, const struct diagnose_settings *settings, struct string_list arguments,
                         struct input_list *inputs) {
    struct string_list paths = {0};
    vec_each(argument, &arguments)
        add_entries(arena, settings, *argument, &paths);
    if (arguments.count == 0)
        return error_new("--batch needs a folder of bundles, or the bundles themselves");
    if (paths.count == 0)
        return error_new("%s: there are no bundles in it", arguments.items[0]);
    *inputs = (struct input_list){arena_array(arena, struct string_list, paths.count), paths.count};
    for (size_t i = 0; i < paths.count; i++)
        inputs->items[i] = (struct string_list){&paths.items[i], 1};
    return command_output_check_path(settings->output, paths);
}

struct batch_state {
    const struct diagnose_job *job;
    const struct terminal *terminal;
    struct batch_index *index; /* NULL if the JSON reports themselves are the output */
    const char *reports_link;  /* the relative URL of the reports folder, from the index; or NULL */
    const char *index_link;    /* the relative URL of the index, from the reports folder; or NULL */
    int status;
};

/* The number tells apart bundles with the same name. Characters that are unsafe in a path or a URL become dashes. */
static char *report_name(const struct diagnose_job *job, size_t task) {
    struct bytes path = bytes_of(job->inputs.items[task].items[0]);
    while (bytes_ends_with(path, "/"))
        path.length--;
    struct bytes name = bytes_prefix(bytes_base_name(path), MAX_NAME_LENGTH);
    struct bytes extensions = bytes_of(job->format->extensions);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%zu-", task + 1);
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.data[i];
        if (!isalnum((uint8_t)byte) && byte != '.')
            byte = '-';
        buffer_add_byte(&text, byte);
    }
    buffer_add(&text, bytes_word(&extensions));
    return buffer_take(&text);
}

static struct error *write_report(const struct diagnose_job *job, size_t task, struct bytes report) {
    AUTO_FREE char *name = report_name(job, task);
    AUTO_FREE char *path = xasprintf("%s/%s", job->settings->reports, name);
    AUTO(command_output) output = command_output_new(path);
    fwrite(report.data, 1, report.length, command_output_terminal(output)->out);
    return command_output_finish(output);
}

/* A worker can't read other bundles or write files. It outputs one line of JSON, and then the report for --reports. */
static struct error *diagnose_in_worker(void *context, size_t task, FILE *out) {
    const struct batch_state *batch = context;
    const struct diagnose_job *job = batch->job;
    struct string_list paths = job->inputs.items[task];
    broker_client_restrict_to_reads();
    sandbox_setup_narrow(&job->settings->input, paths);
    AUTO(bundle) bundle = NULL;
    struct error *err = input_load_for_diagnosis(&job->settings->input, paths, &bundle);
    if (err)
        return err;
    AUTO(diagnosis) diagnosis = diagnosis_compare(job->book, bundle, job->baseline, report_add_short_name);
    struct report report = {diagnosis, {paths.items, paths.count}, batch->index_link};
    json_report_print(&report, &(struct terminal){.out = out});
    struct terminal file = terminal_detect(out, -1);
    if (job->settings->reports)
        job->format->print(&report, &file);
    command_warn_truncated(paths.items[0]);
    return NULL;
}

/* Keeps the JSON line in `output`, and writes what follows it to the reports folder. */
static struct error *split_worker_output(void *context, size_t task, struct buffer *output) {
    const struct diagnose_job *job = ((const struct batch_state *)context)->job;
    AUTO_BUFFER whole = *output;
    struct bytes report = buffer_bytes(&whole);
    *output = (struct buffer){0};
    buffer_add(output, bytes_cut(&report, '\n'));
    if (job->settings->reports)
        return write_report(job, task, report);
    return NULL;
}

/* A worker's own error message starts with the bundle's path. Any other gets it here. */
static void handle_failure(struct batch_state *batch, const char *path, const char *message, bool needs_path) {
    if (needs_path)
        command_warn("%s: %s", path, message);
    else
        command_warn("%s", message);
    batch->status = EXIT_UNUSABLE;
    if (batch->index)
        batch_index_add_failure(batch->index, path, message);
}

static void handle_result(void *context, size_t task, struct bytes output, const char *failure, bool crashed) {
    struct batch_state *batch = context;
    const struct diagnose_job *job = batch->job;
    const char *path = job->inputs.items[task].items[0];
    if (failure) {
        handle_failure(batch, path, failure, crashed);
        return;
    }
    AUTO(cJSON) report = cJSON_ParseWithLength(output.data, output.length);
    if (!report) {
        handle_failure(batch, path, "its report is cut off", true);
        return;
    }
    if ((int)diagnosis_verdict_of(json_text(report, "verdict")) >= job->fail_verdict)
        batch->status = MAX(batch->status, EXIT_FINDING);
    if (!batch->index) {
        fprintf(batch->terminal->out, "%.*s\n", BYTES_ARG(output));
        fflush(batch->terminal->out);
        return;
    }
    AUTO_FREE char *name = report_name(job, task);
    AUTO_FREE char *link = batch->reports_link ? xasprintf("%s%s", batch->reports_link, name) : NULL;
    batch_index_add(batch->index, report, link);
}

/* Returns the URL of `file` in `to_folder`, relative to `from_folder`, so that the two can be moved together. */
static const char *relative_link(struct arena *arena, const char *from_folder, const char *to_folder,
                                 const char *file) {
    AUTO_FREE char *from = real_folder(from_folder);
    AUTO_FREE char *real_to = real_folder(to_folder);
    AUTO_FREE char *to = xasprintf("%s%s", real_to, file);
    size_t common = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            common = i + 1;
    AUTO_BUFFER link = {0};
    for (const char *at = from + common; *at; at++)
        if (*at == '/')
            buffer_add_text(&link, "../");
    for (const char *at = to + common; *at; at++) {
        if (isalnum((uint8_t)*at) || strchr("/.-", *at))
            buffer_add_byte(&link, *at);
        else
            buffer_printf(&link, "%%%02X", (uint8_t)*at);
    }
    return arena_copy(arena, buffer_bytes(&link));
}

static void link_index_and_reports(struct arena *arena, struct batch_state *batch) {
    const struct diagnose_settings *settings = batch->job->settings;
    bool to_file = settings->output && strcmp(settings->output, "-") != 0;
    const char *output = to_file ? settings->output : "";
    size_t length = (size_t)(bytes_find_last(bytes_of(output), '/') + 1);
    const char *folder = length ? arena_copy(arena, (struct bytes){output, length}) : ".";
    batch->reports_link = relative_link(arena, folder, settings->reports, "");
    if (to_file)
        batch->index_link = relative_link(arena, settings->reports, folder, output + length);
}

static struct error *configure_pool(const struct diagnose_settings *settings, struct process_pool *pool) {
    pool->max_running = settings->jobs.value ? settings->jobs.value : platform_cpu_count();
    pool->timeout = DEFAULT_TIMEOUT;
    if (!settings->timeout)
        return NULL;
    if (!units_parse_duration(bytes_of(settings->timeout), &pool->timeout) || pool->timeout < 0)
        return error_new("--timeout: \"%s\" is not a duration such as 90s or 5m", settings->timeout);
    return NULL;
}

int batch_run(struct arena *arena, const struct diagnose_job *job) {
    const struct diagnose_settings *settings = job->settings;
    struct batch_state batch = {.job = job};
    struct process_pool pool = {.task_count = job->inputs.count,
                                .context = &batch,
                                .run_task = diagnose_in_worker,
                                .on_output = split_worker_output,
                                .on_result = handle_result};
    struct error *err = configure_pool(settings, &pool);
    if (!err && settings->reports)
        err = broker_client_make_reports_dir();
    if (err)
        return command_fail(err);
    AUTO(command_output) output = command_output_new(settings->output);
    AUTO(batch_index) index = NULL;
    if (settings->index || job->format->print != json_report_print)
        index = batch_index_new();
    batch.terminal = command_output_terminal(output);
    batch.index = index;
    if (settings->reports)
        link_index_and_reports(arena, &batch);
    process_pool_run(&pool);
    if (index) {
        batch_index_finish(index);
        job->format->print_index(index, batch.terminal);
    }
    err = command_output_finish(output);
    return err ? command_fail(err) : batch.status;
}
