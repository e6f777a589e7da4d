#include "command/flags.h"

#include <stdio.h>

#include "cli/flags.h"
#include "command/flag_values.h"
#include "command/option_checks.h"
#include "command/process_names.h"
#include "connect/credentials.h"
#include "os/fd.h"
#include "pseudonyms/mapping_file.h"

#define AT(field) offsetof(struct options, field)

static const struct flag flags[] = {
    FLAGS_HEADING("What to collect"),
    FLAG_CUSTOM("d,duration", flag_values_duration, AT(duration), "TIME", "how long (2m)"),
    FLAG_CUSTOM("i,interval", flag_values_duration, AT(interval), "TIME",
                "between snapshots (30s, or less for five of them)"),
    FLAG_CUSTOM("capture", flag_values_captures, AT(captures), "LIST", "such as cpu,heap; -dump leaves one out (all)"),
    FLAG_CUSTOM("service", flag_values_text, AT(service), "NAME|FILE", "the product, in place of detecting it"),
    FLAG_CUSTOM("p,pid", flag_values_words, AT(pids), "PID", "a local process and its children; may be repeated"),
    FLAG_CUSTOM("name", flag_values_words, AT(process_names), "PROGRAM", "the same, by the program's name"),
#ifdef CPROF_NATIVE
    FLAG_CUSTOM("all-processes", flag_values_switch, AT(all_processes), NULL,
                "the CPU use of every process on this machine"),
#endif
    FLAG_CUSTOM("log-level", flag_values_log_level, AT(log_level), "LEVEL",
                "of the log stream (debug, or info if that is busy)"),
    FLAG_CUSTOM("log-file", flag_values_words, AT(log_files), "FILE",
                "follow this log, across rotation; may be repeated"),
    FLAG_CUSTOM("unit", flag_values_words, AT(units), "UNIT", "follow this unit's journal; may be repeated"),
    FLAG_CUSTOM("since", flag_values_duration, AT(since), "TIME", "also take the logs of this long before the start"),
    FLAG_CUSTOM("include", flag_values_words, AT(includes), "PATH", "add this file or folder; may be repeated"),
    FLAG_CUSTOM("redact", flag_values_words, AT(redact), "REGEX", "mask what matches too; may be repeated"),

    FLAGS_HEADING("Many targets"),
    FLAG_CUSTOM("targets-file", flag_values_text, AT(fleet.targets_file), "FILE",
                "a target on each line; - is standard input"),
    FLAG_CUSTOM("members", flag_values_text, AT(fleet.members), "LIST",
                "of its cluster: servers, clients, all, or names"),
    FLAG_CUSTOM("l,selector", flag_values_text, AT(fleet.selector), "LABELS",
                "the Kubernetes pods that match, as in app=shop"),
    FLAG_CUSTOM("pod", flag_values_text, AT(fleet.pod), "NAME", "one pod, by its name"),
    FLAG_CUSTOM("namespace", flag_values_text, AT(fleet.namespace), "NAME", "of those pods (the context's)"),
    FLAG_CUSTOM("container", flag_values_text, AT(fleet.container), "NAME",
                "in those pods (the one that has the port)"),
    FLAG_CUSTOM("kubeconfig", flag_values_text, AT(fleet.kubeconfig), "FILE",
                "(KUBECONFIG, ~/.kube/config, or the pod's account)"),
    FLAG_CUSTOM("context", flag_values_text, AT(fleet.context), "NAME", "in the kubeconfig (its current one)"),
    FLAG_CUSTOM("port", flag_values_text, AT(fleet.port), "PORT", "of each member or pod, as in 6060 or https:metrics"),
    FLAG_CUSTOM("trust-discovered", flag_values_switch, AT(fleet.trust_discovered), NULL,
                "send the token to every member and pod"),
    FLAG_CUSTOM("connections", flag_values_count, AT(fleet.connections), "COUNT",
                "the most to one address (by the product)"),

    FLAGS_HEADING("What it may cost"),
    FLAG_CUSTOM("trace-duration", flag_values_duration, AT(trace_duration), "TIME",
                "of the execution trace (2s; 1s in a short run)"),
    FLAG_CUSTOM("dump-limit", flag_values_count, AT(dump_limit), "COUNT",
                "take no dump of more goroutines than this (10000)"),
#ifdef CPROF_NATIVE
    FLAG_CUSTOM("frequency", flag_values_count, AT(frequency), "HZ", "of a native process's CPU samples (97)"),
    FLAG_CUSTOM("trace-allocations", flag_values_switch, AT(trace_allocations), NULL,
                "find leaks in a --pid that is not busy"),
#endif
    FLAG_CUSTOM("no-gc", flag_values_switch, AT(no_gc), NULL, "never force a garbage collection"),
    FLAG_CUSTOM("n,dry-run", flag_values_switch, AT(dry_run), NULL, "list every request and file, and collect nothing"),

    FLAGS_HEADING("Reaching the target"),
    FLAG_CUSTOM("patience", flag_values_duration, AT(timeout), "TIME",
                "for the first answer (3s), and the last ones (10s)"),
    FLAG_CUSTOM("http-addr", flag_values_target, AT(targets), "TARGET", NULL),
    FLAG_CUSTOM("token-file", flag_values_secret_file, AT(settings[SETTING_TOKEN]), "FILE",
                "or CPROF_TOKEN, or the product's variable"),
    FLAG_CUSTOM("token", flag_values_secret, AT(settings[SETTING_TOKEN]), "TOKEN",
                "the same, but your shell's history keeps it"),
    FLAG_CUSTOM("basic-auth-file", flag_values_secret_file, AT(settings[SETTING_LOGIN]), "FILE",
                "USER:PASSWORD; or CPROF_BASIC_AUTH"),
    FLAG_CUSTOM("basic-auth", flag_values_secret, AT(settings[SETTING_LOGIN]), "USER:PASSWORD",
                "the same, with the same drawback"),
    FLAG_CUSTOM("ca-file", flag_values_text, AT(settings[SETTING_CA_FILE]), "FILE",
                "the CA of the server's certificate"),
    FLAG_CUSTOM("ca-path", flag_values_text, AT(settings[SETTING_CA_PATH]), "FOLDER", "or a folder of them"),
    FLAG_CUSTOM("client-cert", flag_values_text, AT(settings[SETTING_CLIENT_CERT]), "FILE", "our certificate"),
    FLAG_CUSTOM("client-key", flag_values_text, AT(settings[SETTING_CLIENT_KEY]), "FILE", "and its key"),
    FLAG_CUSTOM("tls-server-name", flag_values_text, AT(settings[SETTING_SERVER_NAME]), "NAME",
                "the name in the server's certificate"),
    FLAG_CUSTOM("k,insecure", flag_values_presence, AT(settings[SETTING_INSECURE]), NULL,
                "don't check that certificate"),
    FLAG_CUSTOM("proxy", flag_values_url, AT(settings[SETTING_PROXY]), "URL",
                "an HTTP or SOCKS proxy (https_proxy, http_proxy)"),

    FLAGS_HEADING("Waiting for it to happen"),
    FLAG_CUSTOM("w,watch", flag_values_switch, AT(watch.enabled), NULL,
                "wait for --when, then collect for --duration (30s)"),
    FLAG_CUSTOM("when", flag_values_words, AT(watch.conditions), "CONDITION",
                "such as 'cpu > 80% for 1m'; may be repeated"),
    FLAG_CUSTOM("keep", flag_values_duration, AT(watch.keep), "TIME", "of snapshots from before that moment (5m)"),
    FLAG_CUSTOM("check-every", flag_values_duration, AT(watch.check_period), "TIME",
                "how often the condition is checked (1s)"),
    FLAG_CUSTOM("cool-down", flag_values_duration, AT(watch.cool_down), "TIME",
                "from one bundle to the next, at least (10m)"),
    FLAG_CUSTOM("max-bundles", flag_values_count, AT(watch.max_bundles), "COUNT",
                "end after this many; 0 is no limit (5)"),
    FLAG_CUSTOM("max-disk", flag_values_size, AT(watch.max_disk), "SIZE",
                "end before the bundles take more than this (1GiB)"),

    FLAGS_HEADING("Getting it to the ticket"),
    FLAG_CUSTOM("ticket", flag_values_text, AT(ticket), "ID", "goes in the manifest and the report"),
    FLAG_CUSTOM("note", flag_values_text, AT(note), "TEXT", "likewise"),
    FLAG_CUSTOM("pseudonymize", flag_values_switch, AT(output.pseudonymize), NULL, "replace addresses and host names"),
    FLAG_CUSTOM("pseudonym-key", flag_values_text, AT(output.key_path), "FILE",
                "translates them back (cprof-pseudonyms.tsv)"),
    FLAG_CUSTOM("max-size", flag_values_size, AT(max_size), "SIZE",
                "leave out the least useful evidence until it fits"),
    FLAG_CUSTOM("upload", flag_values_required_secret, AT(upload.url), "URL",
                "PUT the bundle there; or CPROF_UPLOAD_URL"),
    FLAG_CUSTOM("upload-url-file", flag_values_secret_file, AT(upload.url), "FILE",
                "the same, but not in your shell's history"),
    FLAG_CUSTOM("upload-form", flag_values_text, AT(upload.form_field), "FIELD",
                "POST it as that field of a form instead"),
    FLAG_CUSTOM("upload-header", flag_values_header, AT(upload.headers), "HEADER", "'Name: value'; may be repeated"),
    FLAG_CUSTOM("upload-header-file", flag_values_header_file, AT(upload.headers), "FILE",
                "one a line; or CPROF_UPLOAD_HEADERS"),
    FLAG_CUSTOM("upload-ca-file", flag_values_text, AT(upload.ca_file), "FILE", "the CA of that server's certificate"),

    FLAGS_HEADING("Output"),
    FLAG_CUSTOM("o,output", flag_values_text, AT(output.path), "FILE",
                "- is standard output (cprof-debug-<time>.tar.gz)"),
    FLAG_CUSTOM("archive", flag_values_negated, AT(output.as_folder), NULL, "--archive=false leaves a folder"),
    FLAG_CUSTOM("f,force", flag_values_switch, AT(output.force), NULL, "replace an existing bundle"),
    FLAG_CUSTOM("q,quiet", flag_values_switch, AT(quiet), NULL, "tell only of trouble"),
    FLAG_CUSTOM("h,help", flag_values_switch, AT(help), NULL, "show one screen of help"),
    FLAG_CUSTOM("help-all", flag_values_switch, AT(help_all), NULL, "list every option"),
    FLAG_CUSTOM("version", flag_values_switch, AT(version), NULL, "show the version"),
    {0},
};

void flags_print_help(void) {
    enum { USAGE_WIDTH = 26 };
    flags_print(stdout, flags, USAGE_WIDTH, true);
}

/* The message leaves out the option's value, which may be a token. */
static struct error *unknown_flag(struct flag_list list, const char *word) {
    struct bytes rest = bytes_of(word);
    AUTO_FREE char *typed = bytes_dup(bytes_cut(&rest, '='));
    const char *suggestion = flags_suggest(list, typed + strspn(typed, "-"));
    if (suggestion)
        return error_new("there is no option %s; did you mean --%s?", typed, suggestion);
    return error_new("there is no option %s; --help lists them", typed);
}

static struct error *apply_token(struct options *options, struct flag_list list, const struct flag_token *token) {
    switch (token->type) {
    case FLAG_TOKEN_OPTION:
        return flags_set(options->arena, list, token->flag->name, token->value, options);
    case FLAG_TOKEN_ARGUMENT:
        return flag_values_target(options->arena, token->word, &options->targets);
    case FLAG_TOKEN_MISSING_VALUE:
        return error_new("%s needs a value", token->word);
    default:
        return unknown_flag(list, token->word);
    }
}

/* `vendor_output` is set if the output was given as `consul debug` takes it, with one dash. */
static struct error *read_command_line(struct options *options, int argc, char **argv, bool *vendor_output) {
    struct flag_list list = flags_list(options->arena, flags);
    struct string_list words = {(const char **)argv + 1, (size_t)argc - 1};
    struct flag_scanner *scanner = flags_scan(options->arena, list, words, FLAG_SYNTAX_GNU);
    for (struct flag_token token; flags_scan_next(scanner, &token);) {
        if (bytes_starts_with(bytes_of(token.word), "-output"))
            *vendor_output = true;
        struct error *err = apply_token(options, list, &token);
        if (err)
            return err;
    }
    options->command = flags_scan_rest(scanner);
    return NULL;
}

static struct error *take_from_environment(struct options *options, enum access_setting setting, const char *variable) {
    if (options->settings[setting])
        return NULL;
    options->settings[setting] = getenv(variable);
    return error_wrap(credentials_check(options->arena, &options->settings[setting]), "%s", variable);
}

/* The variables are removed, so that a command after `--` does not inherit them. */
static struct error *take_upload_from_environment(struct options *options) {
    struct upload_options *upload = &options->upload;
    char *url = getenv("CPROF_UPLOAD_URL");
    char *headers = getenv("CPROF_UPLOAD_HEADERS");
    struct error *err = NULL;
    if (!upload->url && url && *url)
        err = error_wrap(flag_values_required_secret(options->arena, url, &upload->url), "CPROF_UPLOAD_URL");
    if (!err && upload->url && !upload->headers.count && headers && *headers)
        err = error_wrap(flag_values_header(options->arena, headers, &upload->headers), "CPROF_UPLOAD_HEADERS");
    unsetenv("CPROF_UPLOAD_URL");
    unsetenv("CPROF_UPLOAD_HEADERS");
    return err;
}

static struct error *read_environment_credentials(struct options *options) {
    struct error *err = take_from_environment(options, SETTING_TOKEN, "CPROF_TOKEN");
    if (err)
        return err;
    return take_from_environment(options, SETTING_LOGIN, "CPROF_BASIC_AUTH");
}

static void set_output_path(struct options *options, bool vendor_output) {
    struct bundle_output *output = &options->output;
    const char *extension = output->as_folder ? "" : ".tar.gz";
    if (!output->path) {
        output->path = arena_printf(options->arena, "cprof-debug-%s%s",
                                    timestamp_format(timestamp_now(), TIMESTAMP_FOLDER).text, extension);
        return;
    }
    struct bytes path = bytes_of(output->path);
    while (output->as_folder && path.length > 1 && bytes_ends_with(path, "/"))
        path.length--;
    /* `consul debug -output=NAME` writes NAME.tar.gz. */
    bool is_complete = bytes_is(path, "-") || bytes_ends_with(path, ".gz") || bytes_ends_with(path, ".tgz");
    if (!vendor_output || is_complete)
        extension = "";
    output->path = arena_printf(options->arena, "%.*s%s", BYTES_ARG(path), extension);
}

/* The key is written at the end of a run, which would be too late to find out that it can't be. */
static struct error *check_pseudonym_key(const struct options *options) {
    if (!options->output.key_path || options->dry_run || options->help || options->help_all)
        return NULL;
    AUTO(pseudonyms) pseudonyms = pseudonyms_new();
    AUTO_CLOSE int fd = -1;
    return error_wrap(mapping_file_open(options->output.key_path, pseudonyms, &fd), "--pseudonym-key");
}

/* Sets the options that others imply, and the defaults that depend on others. */
static void apply_defaults(struct options *options, bool vendor_output) {
    if (options->output.key_path)
        options->output.pseudonymize = true;
    if (options->fleet.pod && !options->fleet.selector)
        options->fleet.selector = "";
    if (options->watch.conditions.count)
        options->watch.enabled = true;
    options->has_duration = options->duration != 0;
    if (!options->has_duration)
        options->duration = options->watch.enabled ? 30 * SECOND : 2 * MINUTE;
    if (!options->watch.enabled) /* a watch names each bundle when it is due */
        set_output_path(options, vendor_output);
}

static struct error *resolve_process_names(struct options *options) {
    if (options->process_names.count && options->fleet.selector)
        return error_new("--name is a local process; for pods, use --pod NAME or --namespace NAME");
    return process_names_to_pids(options->arena, options->process_names, &options->pids);
}

struct error *flags_parse_options(struct arena *arena, int argc, char **argv, struct options *options) {
    *options = (struct options){
        .arena = arena,
        .dump_limit = DEFAULT_DUMP_LIMIT,
        .frequency = DEFAULT_FREQUENCY,
        .watch.max_bundles = -1,
    };
    bool vendor_output = false;
    struct error *err = read_command_line(options, argc, argv, &vendor_output);
    if (err)
        return err;
    apply_defaults(options, vendor_output);
    err = resolve_process_names(options);
    if (!err)
        err = take_upload_from_environment(options);
    if (!err)
        err = option_checks_watch(options);
    if (!err)
        err = option_checks_delivery(options);
    if (!err)
        err = check_pseudonym_key(options);
    if (!err)
        err = read_environment_credentials(options);
    if (!err)
        err = option_checks_collection(options);
    return err;
}
