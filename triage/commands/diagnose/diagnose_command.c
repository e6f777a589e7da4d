#include "commands/diagnose/diagnose_command.h"

#include "commands/core/command_output.h"
#include "commands/core/rule_paths.h"
#include "commands/core/sandbox_setup.h"
#include "commands/diagnose/batch.h"
#include "os/thread.h"

#define FORMAT_NAMES "text|json|markdown|html"

static const struct report_format formats[] = {
    {"text", ".txt", text_report_print, batch_index_text_print},
    {"json", ".json .jsonl .ndjson", json_report_print, batch_index_json_print},
    {"markdown", ".md .markdown", markdown_report_print, batch_index_markdown_print},
    {"html", ".html .htm", html_report_print, batch_index_html_print},
};

#define AT(field) offsetof(struct diagnose_settings, field)

static const struct flag flags[] = {
    FLAG_TEXT("format", AT(format), FORMAT_NAMES, "else the extension of -o decides"),
    FLAG_LIST("rules", AT(rules), "PATH", "your own rule file, or a folder of them"),
    FLAG_TEXT("fail-on", AT(fail_on), "insufficient|warning|critical", "exit with 1 on that verdict or worse"),
    FLAG_TEXT("baseline", AT(baseline), "INPUT", "say what has changed since that run"),
    FLAG_SWITCH("batch", AT(batch), "a folder holds many bundles; group them by cause"),
    FLAG_TEXT("reports", AT(reports), "DIR", "of many bundles, write each one's report there too"),
    FLAGS_INCLUDE(input_flags, AT(input)),
    FLAGS_INCLUDE(command_output_flags, AT(output)),
    FLAGS_RARE,
    FLAG_SWITCH("index", AT(index), "in JSON, a line for each cause, not each bundle"),
    FLAG_COUNT("j,jobs", AT(jobs), "N", "triage that many at once; by default one a core"),
    FLAG_TEXT("timeout", AT(timeout), "DURATION", "give up on one of many after that; 10m by default"),
    {0},
};

static struct error *choose_format(const struct diagnose_settings *settings, const struct report_format **chosen) {
    for (*chosen = formats; *chosen < formats + COUNT_OF(formats); ++*chosen)
        if (settings->format ? strcmp(settings->format, (*chosen)->name) == 0
                             : command_output_has_extension(settings->output, (*chosen)->extensions))
            return NULL;
    *chosen = formats;
    return settings->format ? error_new("--format: \"%s\" is not one of " FORMAT_NAMES, settings->format) : NULL;
}

/* The verdict from which the exit status is EXIT_FINDING; one past the worst where there is none. */
static struct error *failing_verdict(const char *fail_on, int *verdict) {
    *verdict = VERDICT_CRITICAL + 1;
    if (!fail_on)
        return NULL;
    enum verdict named = diagnosis_verdict_of(fail_on);
    if (named == VERDICT_HEALTHY || strcmp(fail_on, diagnosis_verdict_name(named)) != 0)
        return error_new("--fail-on takes insufficient, warning or critical, not \"%s\"", fail_on);
    *verdict = (int)named;
    return NULL;
}

struct rules_loader {
    struct rulebook *book;
    struct error *err;
};

static void *load_built_in(void *context) {
    struct rules_loader *loaded = context;
    loaded->err = rulebook_load(NULL, 0, &loaded->book);
    return NULL;
}

/* Freeing a bundle piece by piece takes a twentieth of the run. Here a leak checker still sees what is left. */
static void *volatile left_at_exit[3];

/* Compiling the built-in rules takes as long as reading half of a usual bundle, so where the job has no rules yet, the
 * two are done side by side. */
static int run_one(const struct diagnose_job *job) {
    struct string_list paths = job->inputs.items[0];
    struct rules_loader built_in = {0};
    struct worker_thread errand = {0};
    if (!job->book)
        thread_start(&errand, load_built_in, &built_in);
    AUTO(bundle) bundle = NULL;
    struct error *err = input_load_for_diagnosis(&job->settings->input, paths, &bundle);
    thread_join(&errand);
    AUTO(rulebook) book = built_in.book;
    AUTO(error) unloaded = built_in.err;
    if (err || (err = TAKE(unloaded)))
        return command_fail(err);
    AUTO(diagnosis) diagnosis =
        diagnosis_compare(book ? book : job->book, bundle, job->baseline, report_add_short_name);
    AUTO(command_output) output = command_output_new(job->settings->output);
    struct report report = {.diagnosis = diagnosis, .inputs = {paths.items, paths.count}};
    job->format->print(&report, command_output_terminal(output));
    if ((err = command_output_finish(output)))
        return command_fail(err);
    int status = (int)diagnosis->verdict >= job->fail_verdict ? EXIT_FINDING : EXIT_TRIAGED;
    left_at_exit[0] = TAKE(diagnosis);
    left_at_exit[1] = TAKE(bundle);
    left_at_exit[2] = TAKE(book);
    return status;
}

static struct error *confine(const struct invocation *call, bool forks) {
    const struct diagnose_settings *settings = call->settings;
    return sandbox_setup_enter(
        &(struct sandbox_setup){.settings = &settings->input,
                                .inputs = call->arguments,
                                .other_paths = {(const char *[]){settings->baseline}, 1},
                                .policy = {.output = settings->output, .reports_dir = settings->reports},
                                .forks = forks});
}

static int run(const struct invocation *call) {
    const struct diagnose_settings *settings = call->settings;
    struct diagnose_job job = {.settings = settings};
    AUTO(rulebook) book = NULL;
    AUTO(bundle) baseline = NULL;
    bool as_batch = settings->batch || settings->index || settings->reports;
    bool forks = as_batch || call->arguments.count > 1;
    struct string_list rules = rule_paths_list(call->arena, settings->rules);
    struct error *err = choose_format(settings, &job.format);
    if (err || (err = failing_verdict(settings->fail_on, &job.fail_verdict)) ||
        ((forks || rules.count) && (err = rulebook_load(rules.items, rules.count, &book))) ||
        (err = confine(call, forks)) ||
        (err = settings->batch ? batch_list(call->arena, settings, call->arguments, &job.inputs)
                               : input_split(call->arena, call->arguments, &job.inputs)) ||
        (err = command_output_check_path(settings->output, call->arguments)) ||
        (err = command_output_check_path(settings->output, (struct string_list){(const char *[]){settings->baseline},
                                                                                settings->baseline != NULL})) ||
        (err = input_load_baseline(&settings->input, settings->baseline, &baseline)))
        return command_fail(err);
    job.book = book;
    job.baseline = baseline;
    if (as_batch || job.inputs.count > 1)
        return batch_run(call->arena, &job);
    if (forks)
        sandbox_setup_narrow(&settings->input, job.inputs.items[0]);
    return run_one(&job);
}

const struct command diagnose_command = {
    .name = "",
    .usage = "INPUT…",
    .summary = "Says what is wrong with a service, what is to blame, and what to do next.",
    .examples = "  cprof-triage bundle.tar.gz\n"
                "  cprof-triage bundle.tar.gz --format json --fail-on critical\n"
                "  cprof-triage --baseline good.tar.gz bad.tar.gz -o ticket.md\n"
                "  cprof-triage --batch tickets/\n"
                "  cprof-triage heap-1.prof heap-2.prof heap-3.prof\n",
    .flags = flags,
    .settings_size = sizeof(struct diagnose_settings),
    .run = run,
};
