#include "command/flags.h"

#include <getopt.h>
#include <stdio.h>

#include "base/text.h"
#include "command/flag_values.h"
#include "command/option_checks.h"
#include "command/process_names.h"
#include "connect/credentials.h"
#include "os/fd.h"
#include "pseudonyms/key_file.h"

struct collector_flag {
    const char *name;
    const char *value; /* its name in the help; NULL for a switch, which takes only "=true" or "=false" */
    value_reader *read;
    size_t field;
    const char *help; /* NULL: another spelling, which is not shown */
    char letter;
};

#define AT(field) offsetof(struct options, field)
#define HEADING(text) \
    { .help = (text) }

static const struct collector_flag flags[] = {
    HEADING("What to collect"),
    {"duration", "TIME", flag_values_duration, AT(duration), "how long (2m)", 'd'},
    {"interval", "TIME", flag_values_duration, AT(interval), "between snapshots (30s, or less for five of them)", 'i'},
    {"capture", "LIST", flag_values_captures, AT(captures), "such as cpu,heap; -dump leaves one out (all)", 0},
    {"service", "NAME|FILE", flag_values_text, AT(service), "the product, in place of detecting it", 0},
    {"pid", "PID", flag_values_words, AT(pids), "a local process and its children; may be repeated", 'p'},
    {"name", "PROGRAM", flag_values_words, AT(process_names), "the same, by the program's name", 0},
#ifdef CPROF_NATIVE
    {"all-processes", NULL, flag_values_switch, AT(all_processes), "the CPU use of every process on this machine", 0},
#endif
    {"log-level", "LEVEL", flag_values_log_level, AT(log_level), "of the log stream (debug, or info if that is busy)",
     0},
    {"log-file", "FILE", flag_values_words, AT(log_files), "follow this log, across rotation; may be repeated", 0},
    {"unit", "UNIT", flag_values_words, AT(units), "follow this unit's journal; may be repeated", 0},
    {"since", "TIME", flag_values_duration, AT(since), "also take the logs of this long before the start", 0},
    {"include", "PATH", flag_values_words, AT(includes), "add this file or folder; may be repeated", 0},
    {"redact", "REGEX", flag_values_words, AT(redact), "mask what matches too; may be repeated", 0},

    HEADING("Many targets"),
    {"targets-file", "FILE", flag_values_text, AT(fleet.targets_file), "a target on each line; - is standard input", 0},
    {"members", "LIST", flag_values_text, AT(fleet.members), "of its cluster: servers, clients, all, or names", 0},
    {"selector", "LABELS", flag_values_text, AT(fleet.selector), "the Kubernetes pods that match, as in app=shop", 'l'},
    {"pod", "NAME", flag_values_text, AT(fleet.pod), "one pod, by its name", 0},
    {"namespace", "NAME", flag_values_text, AT(fleet.namespace), "of those pods (the context's)", 0},
    {"container", "NAME", flag_values_text, AT(fleet.container), "in those pods (the one that has the port)", 0},
    {"kubeconfig", "FILE", flag_values_text, AT(fleet.kubeconfig), "(KUBECONFIG, ~/.kube/config, or the pod's account)",
     0},
    {"context", "NAME", flag_values_text, AT(fleet.context), "in the kubeconfig (its current one)", 0},
    {"port", "PORT", flag_values_text, AT(fleet.port), "of each member or pod, as in 6060 or https:metrics", 0},
    {"trust-discovered", NULL, flag_values_switch, AT(fleet.trust_discovered), "send the token to every member and pod",
     0},
    {"connections", "COUNT", flag_values_count, AT(fleet.connections), "the most to one address (by the product)", 0},

    HEADING("What it may cost"),
    {"trace-duration", "TIME", flag_values_duration, AT(trace_duration),
     "of the execution trace (2s; 1s in a short run)", 0},
    {"dump-limit", "COUNT", flag_values_count, AT(dump_limit), "take no dump of more goroutines than this (10000)", 0},
#ifdef CPROF_NATIVE
    {"frequency", "HZ", flag_values_count, AT(frequency), "of a native process's CPU samples (97)", 0},
    {"trace-allocations", NULL, flag_values_switch, AT(trace_allocations), "find leaks in a --pid that is not busy", 0},
#endif
    {"no-gc", NULL, flag_values_switch, AT(no_gc), "never force a garbage collection", 0},
    {"dry-run", NULL, flag_values_switch, AT(dry_run), "list every request and file, and collect nothing", 'n'},

    HEADING("Reaching the target"),
    {"patience", "TIME", flag_values_duration, AT(timeout), "for the first answer (3s), and the last ones (10s)", 0},
    {"http-addr", "TARGET", flag_values_target, AT(targets), NULL, 0},
    {"token-file", "FILE", flag_values_secret_file, AT(settings[SETTING_TOKEN]),
     "or CPROF_TOKEN, or the product's variable", 0},
    {"token", "TOKEN", flag_values_secret, AT(settings[SETTING_TOKEN]), "the same, but your shell's history keeps it",
     0},
    {"basic-auth-file", "FILE", flag_values_secret_file, AT(settings[SETTING_LOGIN]),
     "USER:PASSWORD; or CPROF_BASIC_AUTH", 0},
    {"basic-auth", "USER:PASSWORD", flag_values_secret, AT(settings[SETTING_LOGIN]), "the same, with the same drawback",
     0},
    {"ca-file", "FILE", flag_values_text, AT(settings[SETTING_CA_FILE]), "the CA of the server's certificate", 0},
    {"ca-path", "FOLDER", flag_values_text, AT(settings[SETTING_CA_PATH]), "or a folder of them", 0},
    {"client-cert", "FILE", flag_values_text, AT(settings[SETTING_CLIENT_CERT]), "our certificate", 0},
    {"client-key", "FILE", flag_values_text, AT(settings[SETTING_CLIENT_KEY]), "and its key", 0},
    {"tls-server-name", "NAME", flag_values_text, AT(settings[SETTING_SERVER_NAME]),
     "the name in the server's certificate", 0},
    {"insecure", NULL, flag_values_mark, AT(settings[SETTING_INSECURE]), "don't check that certificate", 'k'},
    {"proxy", "URL", flag_values_url, AT(settings[SETTING_PROXY]), "an HTTP or SOCKS proxy (https_proxy, http_proxy)",
     0},

    HEADING("Waiting for it to happen"),
    {"watch", NULL, flag_values_switch, AT(watch.enabled), "wait for --when, then collect for --duration (30s)", 'w'},
    {"when", "CONDITION", flag_values_words, AT(watch.conditions), "such as 'cpu > 80% for 1m'; may be repeated", 0},
    {"keep", "TIME", flag_values_duration, AT(watch.keep), "of snapshots from before that moment (5m)", 0},
    {"check-every", "TIME", flag_values_duration, AT(watch.check_period), "how often the condition is checked (1s)", 0},
    {"cool-down", "TIME", flag_values_duration, AT(watch.cool_down), "from one bundle to the next, at least (10m)", 0},
    {"max-bundles", "COUNT", flag_values_count, AT(watch.max_bundles), "end after this many; 0 is no limit (5)", 0},
    {"max-disk", "SIZE", flag_values_size, AT(watch.max_disk), "end before the bundles take more than this (1GiB)", 0},

    HEADING("Getting it to the ticket"),
    {"ticket", "ID", flag_values_text, AT(ticket), "goes in the manifest and the report", 0},
    {"note", "TEXT", flag_values_text, AT(note), "likewise", 0},
    {"pseudonymize", NULL, flag_values_switch, AT(output.pseudonymize), "replace addresses and host names", 0},
    {"pseudonym-key", "FILE", flag_values_text, AT(output.key_path), "translates them back (cprof-pseudonyms.tsv)", 0},
    {"max-size", "SIZE", flag_values_size, AT(max_size), "leave out the least useful evidence until it fits", 0},
    {"upload", "URL", flag_values_hidden, AT(upload.url), "PUT the bundle there; or CPROF_UPLOAD_URL", 0},
    {"upload-url-file", "FILE", flag_values_secret_file, AT(upload.url), "the same, but not in your shell's history",
     0},
    {"upload-form", "FIELD", flag_values_text, AT(upload.form_field), "POST it as that field of a form instead", 0},
    {"upload-header", "HEADER", flag_values_header, AT(upload.headers), "'Name: value'; may be repeated", 0},
    {"upload-header-file", "FILE", flag_values_header_file, AT(upload.headers), "one a line; or CPROF_UPLOAD_HEADERS",
     0},
    {"upload-ca-file", "FILE", flag_values_text, AT(upload.ca_file), "the CA of that server's certificate", 0},

    HEADING("Output"),
    {"output", "FILE", flag_values_text, AT(output.path), "- is standard output (cprof-debug-<time>.tar.gz)", 'o'},
    {"archive", NULL, flag_values_opposite, AT(output.as_folder), "--archive=false leaves a folder", 0},
    {"force", NULL, flag_values_switch, AT(output.force), "replace an existing bundle", 'f'},
    {"quiet", NULL, flag_values_switch, AT(quiet), "tell only of trouble", 'q'},
    {"help", NULL, flag_values_switch, AT(help), "show one screen of help", 'h'},
    {"help-all", NULL, flag_values_switch, AT(help_all), "list every option", 0},
    {"version", NULL, flag_values_switch, AT(version), "show the version", 0},
};

enum { FIRST_ROW = 256, NOT_AN_OPTION = 1 };

void flags_print_help(void) {
    for (const struct collector_flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!flag->name) {
            printf("\n%s:\n", flag->help);
        } else if (flag->help) {
            AUTO_FREE char *letter = flag->letter ? xasprintf("-%c, ", flag->letter) : xstrdup("");
            AUTO_FREE char *usage = xasprintf("%s--%s %s", letter, flag->name, flag->value ? flag->value : "");
            printf("  %-28s%s\n", usage, flag->help);
        }
    }
}

/* `table` has room for every flag, and is zeroed. */
static void describe_to_getopt(struct option *table, struct buffer *letters) {
    buffer_add_text(letters, "-:");
    for (size_t row = 0; row < COUNT_OF(flags); row++) {
        const struct collector_flag *flag = &flags[row];
        if (flag->name)
            *table++ = (struct option){flag->name, flag->value ? required_argument : optional_argument, NULL,
                                       FIRST_ROW + (int)row};
        if (flag->letter)
            buffer_printf(letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
}

static const struct collector_flag *flag_for(int code) {
    for (size_t row = 0; row < COUNT_OF(flags); row++)
        if (code == FIRST_ROW + (int)row || (code && code == flags[row].letter))
            return &flags[row];
    return NULL;
}

/* Its value is not repeated: it may be a token. */
static struct error *unknown_flag(const char *argument) {
    struct bytes rest = bytes_of(argument);
    AUTO_FREE char *typed = bytes_dup(bytes_cut(&rest, '='));
    struct text_suggestion guess = {.typed = typed + strspn(typed, "-")};
    for (size_t row = 0; row < COUNT_OF(flags); row++)
        if (flags[row].name)
            text_suggestion_consider(&guess, flags[row].name);
    if (guess.best)
        return error_new("there is no option %s; did you mean --%s?", typed, guess.best);
    return error_new("there is no option %s; --help lists them", typed);
}

static struct error *read_argument(struct options *options, int code, const char *argument, bool *vendor_output) {
    if (code == NOT_AN_OPTION)
        return flag_values_target(options->arena, optarg, &options->targets);
    if (code == ':')
        return error_new("%s needs a value", argument);
    const struct collector_flag *flag = flag_for(code);
    if (!flag)
        return unknown_flag(argument);
    *vendor_output |= bytes_starts_with(bytes_of(argument), "-output");
    return error_wrap(flag->read(options->arena, optarg, (char *)options + flag->field), "--%s", flag->name);
}

static struct error *take_from_environment(struct options *options, enum access_setting setting, const char *variable) {
    if (options->settings[setting])
        return NULL;
    options->settings[setting] = getenv(variable);
    return error_wrap(credentials_check(options->arena, &options->settings[setting]), "%s", variable);
}

/* They are taken out, so that no command that we start sees them. */
static struct error *take_upload_from_environment(struct options *options) {
    struct upload_options *upload = &options->upload;
    char *url = getenv("CPROF_UPLOAD_URL"), *headers = getenv("CPROF_UPLOAD_HEADERS");
    struct error *err = NULL;
    if (!upload->url && url && *url)
        err = error_wrap(flag_values_hidden(options->arena, url, &upload->url), "CPROF_UPLOAD_URL");
    if (!err && upload->url && !upload->headers.count && headers && *headers)
        err = error_wrap(flag_values_header(options->arena, headers, &upload->headers), "CPROF_UPLOAD_HEADERS");
    unsetenv("CPROF_UPLOAD_URL");
    unsetenv("CPROF_UPLOAD_HEADERS");
    return err;
}

/* `consul debug -output=NAME` writes NAME.tar.gz. */
static void complete_output(struct options *options, bool vendor_output) {
    struct bundle_output *output = &options->output;
    struct bytes path = bytes_of(output->path ? output->path : "");
    const char *ending = output->as_folder ? "" : ".tar.gz";
    while (output->as_folder && path.length > 1 && bytes_ends_with(path, "/"))
        path.length--;
    bool is_whole =
        !vendor_output || bytes_is(path, "-") || bytes_ends_with(path, ".gz") || bytes_ends_with(path, ".tgz");
    output->path = path.length ? arena_printf(options->arena, "%.*s%s", BYTES_ARG(path), is_whole ? "" : ending)
                               : arena_printf(options->arena, "cprof-debug-%s%s",
                                              timestamp_format(timestamp_now(), TIMESTAMP_FOLDER).text, ending);
}

/* The key is written at the end of a run, which is too late to hear that it can't be. */
static struct error *check_pseudonym_key(const struct options *options) {
    if (!options->output.key_path || options->dry_run || options->help || options->help_all)
        return NULL;
    AUTO(pseudonyms) pseudonyms = pseudonyms_new();
    AUTO_CLOSE int fd = -1;
    return error_wrap(key_file_open(options->output.key_path, pseudonyms, &fd), "--pseudonym-key");
}

static struct error *check_times(const struct options *options) {
    enum { MAX_SNAPSHOTS = 10000, HIGHEST_FREQUENCY = 10000 };
    if (options->frequency < 1 || options->frequency > HIGHEST_FREQUENCY)
        return error_new("--frequency must be from 1 to %d", HIGHEST_FREQUENCY);
    if (options->duration < SECOND)
        return error_new("--duration must be at least 1s, the shortest CPU profile that Go takes");
    if (options->interval && options->interval < 100 * MILLISECOND)
        return error_new("--interval must be at least 100ms");
    if (schedule_plan(options->duration, options->interval).count > MAX_SNAPSHOTS)
        return error_new("that would be more than %d snapshots; choose a longer --interval", MAX_SNAPSHOTS);
    return NULL;
}

struct error *flags_parse_options(struct arena *arena, int argc, char **argv, struct options *options) {
    *options = (struct options){
        .arena = arena, .dump_limit = DEFAULT_DUMP_LIMIT, .frequency = DEFAULT_FREQUENCY, .watch.max_bundles = -1};
    struct option table[COUNT_OF(flags) + 1] = {{0}};
    AUTO_BUFFER letters = {0};
    describe_to_getopt(table, &letters);

    bool vendor_output = false;
    struct error *err = NULL;
    optind = 0;
    for (int code, at = 1; !err && (code = getopt_long_only(argc, argv, letters.data, table, NULL)) != -1; at = optind)
        err = read_argument(options, code, argv[at], &vendor_output);
    if (err)
        return err;
    options->command = (struct string_list){(const char **)argv + optind, (size_t)(argc - optind)};
    options->output.pseudonymize |= options->output.key_path != NULL;
    if (options->fleet.pod && !options->fleet.selector)
        options->fleet.selector = "";
    if (options->process_names.count && options->fleet.selector)
        return error_new("--name is a local process; for pods, use --pod NAME or --namespace NAME");
    if ((err = process_names_to_pids(arena, options->process_names, &options->pids)))
        return err;
    options->has_duration = options->duration != 0;
    options->watch.enabled |= options->watch.conditions.count > 0;
    options->duration = options->has_duration ? options->duration : options->watch.enabled ? 30 * SECOND : 2 * MINUTE;
    if (!options->watch.enabled) /* a watch names each bundle when it is due */
        complete_output(options, vendor_output);
    if ((err = take_upload_from_environment(options)) || (err = option_checks_watch(options)) ||
        (err = option_checks_delivery(options)) || (err = check_pseudonym_key(options)) ||
        (err = take_from_environment(options, SETTING_TOKEN, "CPROF_TOKEN")) ||
        (err = take_from_environment(options, SETTING_LOGIN, "CPROF_BASIC_AUTH")))
        return err;
    return capture_chosen(options->captures) ? check_times(options) : error_new("--capture leaves nothing to collect");
}
