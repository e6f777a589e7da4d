#include "commands/diagnose/batch.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "commands/broker/broker_client.h"
#include "commands/core/command.h"
#include "commands/core/command_output.h"
#include "commands/core/sandbox_setup.h"
#include "commands/diagnose/process_pool.h"
#include "os/platform.h"

#define DEFAULT_TIMEOUT (10 * MINUTE)

enum { LONGEST_NAME = 100 };

static bool is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* An earlier run's index may lie among the bundles. An archive there is a bundle, which -o must not destroy. */
static bool is_output(const struct diagnose_settings *settings, const char *path) {
    return is_same_file(path, settings->reports) ||
           (is_same_file(path, settings->output) && !bundle_is_standalone(path));
}

static char *real_folder(const char *path) {
    AUTO_FREE char *real = realpath(path, NULL);
    return xasprintf("%s/", real && real[1] ? real : "");
}

static bool leads_out(const char *folder, const char *path) {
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
    int count = scandir(folder, &entries, is_shown, versionsort);
    if (count < 0)
        string_list_add(arena, paths, folder);
    for (int i = 0; i < count; i++) {
        const char *slash = bytes_ends_with(bytes_of(folder), "/") ? "" : "/";
        const char *path = arena_printf(arena, "%s%s%s", folder, slash, entries[i]->d_name);
        if (leads_out(folder, path))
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
    if (paths.count == 0)
        return arguments.count ? error_new("%s: there are no bundles in it", arguments.items[0])
                               : error_new("--batch needs a folder of bundles, or the bundles themselves");
    *inputs = (struct input_list){arena_array(arena, struct string_list, paths.count), paths.count};
    for (size_t i = 0; i < paths.count; i++)
        inputs->items[i] = (struct string_list){&paths.items[i], 1};
    return command_output_check_path(settings->output, paths);
}

struct batch_state {
    const struct diagnose_job *job;
    const struct terminal *terminal;
    struct batch_index *index; /* NULL where the reports themselves are the output */
    const char *link;          /* the way from the index to the folder of reports, fit for a URL */
    const char *index_link;    /* the way back, to the index's file; NULL where it has none */
    int status;
};

/* The position keeps apart bundles of one name, and what is left of the name is safe in a path and in a link. */
static char *report_name(const struct diagnose_job *job, size_t task) {
    struct bytes path = bytes_of(job->inputs.items[task].items[0]);
    while (bytes_ends_with(path, "/"))
        path.length--;
    struct bytes name = bytes_prefix(bytes_base_name(path), LONGEST_NAME);
    struct bytes extensions = bytes_of(job->format->extensions);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%zu-", task + 1);
    for (size_t i = 0; i < name.length; i++)
        buffer_add_byte(&text, (char)(isalnum((uint8_t)name.data[i]) || name.data[i] == '.' ? name.data[i] : '-'));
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

/* A worker can read no other bundle, and write no file. It gives one line of JSON, then the report for --reports. */
static struct error *triage_one(void *context, size_t task, FILE *out) {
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

static struct error *keep_first_line(void *context, size_t task, struct buffer *written) {
    const struct diagnose_job *job = ((const struct batch_state *)context)->job;
    AUTO_BUFFER whole = *written;
    struct bytes report = buffer_bytes(&whole);
    *written = (struct buffer){0};
    buffer_add(written, bytes_cut(&report, '\n'));
    return job->settings->reports ? write_report(job, task, report) : NULL;
}

static void take_failure(struct batch_state *batch, const char *path, const char *failure, bool lost) {
    command_warn("%s%s%s", lost ? path : "", lost ? ": " : "", failure);
    batch->status = EXIT_UNUSABLE;
    if (batch->index)
        batch_index_add_failure(batch->index, path, failure);
}

static void take_result(void *context, size_t task, struct bytes written, const char *failure, bool lost) {
    struct batch_state *batch = context;
    const struct diagnose_job *job = batch->job;
    AUTO(cJSON) report = failure ? NULL : cJSON_ParseWithLength(written.data, written.length);
    if (!report) {
        take_failure(batch, job->inputs.items[task].items[0], failure ? failure : "its report is cut off",
                     lost || !failure);
        return;
    }
    if ((int)diagnosis_verdict_of(json_text(report, "verdict")) >= job->fail_verdict)
        batch->status = MAX(batch->status, EXIT_FINDING);
    AUTO_FREE char *name = report_name(job, task);
    AUTO_FREE char *link = batch->link ? xasprintf("%s%s", batch->link, name) : NULL;
    if (batch->index) {
        batch_index_add(batch->index, report, link);
    } else {
        fprintf(batch->terminal->out, "%.*s\n", BYTES_ARG(written));
        fflush(batch->terminal->out);
    }
}

/* The URL of `file` in the folder `to_folder`, from `from_folder`. It is relative, so both can be moved together. */
static const char *relative_link(struct arena *arena, const char *from_folder, const char *to_folder,
                                 const char *file) {
    AUTO_FREE char *from = real_folder(from_folder);
    AUTO_FREE char *real_to = real_folder(to_folder);
    AUTO_FREE char *to = xasprintf("%s%s", real_to, file);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    AUTO_BUFFER link = {0};
    for (const char *at = from + shared; *at; at++)
        buffer_add_text(&link, *at == '/' ? "../" : "");
    for (const char *at = to + shared; *at; at++)
        buffer_printf(&link, isalnum((uint8_t)*at) || strchr("/.-", *at) ? "%c" : "%%%02X", (uint8_t)*at);
    return arena_copy(arena, buffer_bytes(&link));
}

static void link_index_and_reports(struct arena *arena, struct batch_state *batch) {
    const struct diagnose_settings *settings = batch->job->settings;
    bool to_file = settings->output && strcmp(settings->output, "-") != 0;
    const char *output = to_file ? settings->output : "";
    size_t length = (size_t)(bytes_find_last(bytes_of(output), '/') + 1);
    const char *folder = length ? arena_copy(arena, (struct bytes){output, length}) : ".";
    batch->link = relative_link(arena, folder, settings->reports, "");
    if (to_file)
        batch->index_link = relative_link(arena, settings->reports, folder, output + length);
}

static struct error *settle(const struct diagnose_settings *settings, struct process_pool *workers) {
    workers->max_running = settings->jobs.value ? settings->jobs.value : platform_cpu_count();
    workers->timeout = DEFAULT_TIMEOUT;
    if (settings->timeout &&
        !(units_parse_duration(bytes_of(settings->timeout), &workers->timeout) && workers->timeout >= 0))
        return error_new("--timeout: \"%s\" is not a duration such as 90s or 5m", settings->timeout);
    return settings->reports ? broker_client_make_reports_dir() : NULL;
}

int batch_run(struct arena *arena, const struct diagnose_job *job) {
    const struct diagnose_settings *settings = job->settings;
    struct batch_state batch = {.job = job};
    struct process_pool workers = {.task_count = job->inputs.count,
                                   .context = &batch,
                                   .run_task = triage_one,
                                   .on_output = keep_first_line,
                                   .on_result = take_result};
    struct error *err = settle(settings, &workers);
    if (err)
        return command_fail(err);
    AUTO(command_output) output = command_output_new(settings->output);
    AUTO(batch_index) index = settings->index || job->format->print != json_report_print ? batch_index_new() : NULL;
    batch.terminal = command_output_terminal(output);
    batch.index = index;
    if (settings->reports)
        link_index_and_reports(arena, &batch);
    process_pool_run(&workers);
    if (index) {
        batch_index_finish(index);
        job->format->print_index(index, batch.terminal);
    }
    err = command_output_finish(output);
    return err ? command_fail(err) : batch.status;
}
