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

/* --format decides, or else the extension of -o. The default is the first format. */
static struct error *choose_format(const struct diagnose_settings *settings, const struct report_format **chosen) {
    *chosen = &formats[0];
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        bool is_named = settings->format && strcmp(settings->format, formats[i].name) == 0;
        bool is_implied = !settings->format && command_output_has_extension(settings->output, formats[i].extensions);
        if (is_named || is_implied) {
            *chosen = &formats[i];
            return NULL;
        }
    }
    if (settings->format)
        return error_new("--format: \"%s\" is not one of " FORMAT_NAMES, settings->format);
    return NULL;
}

/* Without --fail-on, `verdict` is set above the worst one, so that no diagnosis fails. */
static struct error *parse_fail_on(const char *fail_on, int *verdict) {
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
    struct rules_loader *loader = context;
    loader->err = rulebook_load(NULL, 0, &loader->book);
    return NULL;
}

/* Freeing a bundle takes 5% of the run, so it is left to the exit. These pointers keep a leak checker quiet. */
static void *volatile left_at_exit[3];

/* Compiling the built-in rules takes half as long as loading a typical bundle. So if the job has no rules yet, they are
 * compiled on a second thread while the bundle loads. */
static int diagnose_one(const struct diagnose_job *job) {
    struct string_list paths = job->inputs.items[0];
    struct rules_loader loader = {0};
    struct worker_thread thread = {0};
    if (!job->book)
        thread_start(&thread, load_built_in, &loader);
    AUTO(bundle) bundle = NULL;
    struct error *err = input_load_for_diagnosis(&job->settings->input, paths, &bundle);
    thread_join(&thread);
    AUTO(rulebook) book = loader.book;
    AUTO(error) rules_error = loader.err;
    if (err)
        return command_fail(err);
    if (rules_error)
        return command_fail(TAKE(rules_error));
    AUTO(diagnosis) diagnosis =
        diagnosis_compare(book ? book : job->book, bundle, job->baseline, report_add_short_name);
    AUTO(command_output) output = command_output_new(job->settings->output);
    struct report report = {.diagnosis = diagnosis, .inputs = {paths.items, paths.count}};
    job->format->print(&report, command_output_terminal(output));
    err = command_output_finish(output);
    if (err)
        return command_fail(err);
    int status = (int)diagnosis->verdict >= job->fail_verdict ? EXIT_FINDING : EXIT_TRIAGED;
    left_at_exit[0] = TAKE(diagnosis);
    left_at_exit[1] = TAKE(bundle);
    left_at_exit[2] = TAKE(book);
    return status;
}

static struct error *enter_sandbox(const struct invocation *invocation, bool forks) {
    const struct diagnose_settings *settings = invocation->settings;
    const char *baseline = settings->baseline;
    struct sandbox_setup setup = {.settings = &settings->input,
                                  .inputs = invocation->arguments,
                                  .other_paths = {&baseline, 1},
                                  .policy = {.output = settings->output, .reports_dir = settings->reports},
                                  .forks = forks};
    return sandbox_setup_enter(&setup);
}

/* Lists the bundles, and checks that -o would overwrite none of the inputs. */
static struct error *list_inputs(const struct invocation *invocation, struct input_list *inputs) {
    const struct diagnose_settings *settings = invocation->settings;
    const char *baseline = settings->baseline;
    struct error *err = NULL;
    if (settings->batch)
        err = batch_list(invocation->arena, settings, invocation->arguments, inputs);
    else
        err = input_split(invocation->arena, invocation->arguments, inputs);
    if (!err)
        err = command_output_check_path(settings->output, invocation->arguments);
    if (!err && baseline)
        err = command_output_check_path(settings->output, (struct string_list){&baseline, 1});
    return err;
}

static int run(const struct invocation *invocation) {
    const struct diagnose_settings *settings = invocation->settings;
    struct diagnose_job job = {.settings = settings};
    AUTO(rulebook) book = NULL;
    AUTO(bundle) baseline = NULL;
    bool as_batch = settings->batch || settings->index || settings->reports;
    bool forks = as_batch || invocation->arguments.count > 1;
    struct string_list rules = rule_paths_list(invocation->arena, settings->rules);

    struct error *err = choose_format(settings, &job.format);
    if (!err)
        err = parse_fail_on(settings->fail_on, &job.fail_verdict);
    /* The user's rules must be read before the sandbox is entered, and workers share one compiled copy. */
    if (!err && (forks || rules.count))
        err = rulebook_load(rules.items, rules.count, &book);
    if (!err)
        err = enter_sandbox(invocation, forks);
    if (!err)
        err = list_inputs(invocation, &job.inputs);
    if (!err)
        err = input_load_baseline(&settings->input, settings->baseline, &baseline);
    if (err)
        return command_fail(err);

    job.book = book;
    job.baseline = baseline;
    if (as_batch || job.inputs.count > 1)
        return batch_run(invocation->arena, &job);
    if (forks)
        sandbox_setup_narrow(&settings->input, job.inputs.items[0]);
    return diagnose_one(&job);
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
