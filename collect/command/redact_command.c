/* `cprof-debug redact`: masks the secrets in a bundle that exists, before it is sent on. */
#include <getopt.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limit.h"
#include "base/text.h"
#include "command/command.h"
#include "command/console.h"
#include "connect/credentials.h"
#include "pseudonyms/key_file.h"
#include "rewrite/rewrite.h"

#define ARGUMENTS "IN -o OUT [OPTION...]"

struct redact_job {
    struct rewrite_options rewrite;
    const char *service;
    const char *reveal_key; /* or NULL */
    bool force, help, incomplete;
};

static void tell_trouble(void *context, const char *path, const char *message) {
    struct redact_job *job = context;
    AUTO_FREE char *text = xasprintf("%s: %s", path, message);
    AUTO_FREE char *masked = redact_text(job->rewrite.redactor, text);
    console_print(masked);
    job->incomplete = true;
}

static struct error *unknown_option(const struct option *options, const char *word) {
    struct bytes rest = bytes_of(word);
    AUTO_FREE char *typed = bytes_dup(bytes_cut(&rest, '='));
    struct text_suggestion guess = {.typed = typed + strspn(typed, "-")};
    for (; options->name; options++)
        text_suggestion_consider(&guess, options->name);
    return guess.best ? error_new("there is no option %s; did you mean --%s?", typed, guess.best)
                      : error_new("there is no option %s here; --help lists them", typed);
}

static struct error *parse(struct redact_job *job, int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},  {"redact", required_argument, NULL, 'r'},
        {"service", required_argument, NULL, 's'}, {"force", no_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},          {"max", required_argument, NULL, 'm'},
        {"pseudonymize", no_argument, NULL, 'p'},  {"pseudonym-key", required_argument, NULL, 'k'},
        {"reveal", required_argument, NULL, 'v'},  {0},
    };
    struct error *err = NULL;
    bool valid = true;
    for (int code; valid && !err && (code = getopt_long_only(argc, argv, ":o:fh", options, NULL)) != -1;) {
        if (code == 'r')
            err = error_wrap(redactor_add_pattern(job->rewrite.redactor, optarg), "--redact");
        else if (code == 'm')
            err = error_wrap(limit_set(optarg), "--max");
        else if (code == 'o' || code == 's')
            *(code == 'o' ? &job->rewrite.output : &job->service) = optarg;
        else if (code == 'f' || code == 'h')
            *(code == 'f' ? &job->force : &job->help) = true;
        else if (code == 'p')
            job->rewrite.pseudonymize = true;
        else if (code == 'k')
            job->rewrite.key_path = optarg;
        else if (code == 'v')
            job->reveal_key = optarg;
        else if (code == '?')
            err = unknown_option(options, argv[optind - 1]);
        else
            valid = false;
    }
    if (err || job->help)
        return err;
    job->rewrite.pseudonymize |= job->rewrite.key_path != NULL;
    if (job->rewrite.pseudonymize && job->reveal_key)
        return error_new("--reveal undoes --pseudonymize; choose one");
    job->rewrite.input = argv[optind];
    return valid && *job->rewrite.output && optind == argc - 1 ? NULL
                                                               : error_new("usage: cprof-debug redact " ARGUMENTS);
}

static struct error *check_output(const struct redact_job *job) {
    const char *path = job->rewrite.output;
    struct stat status;
    if (strcmp(path, "-") == 0)
        return isatty(STDOUT_FILENO) ? error_new("standard output is a terminal; redirect it, or name a file") : NULL;
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return error_new("%s is a folder; name the file to write", path);
    if (S_ISREG(status.st_mode) && !job->force)
        return error_new("%s exists already; choose another name, or pass --force to replace it", path);
    return NULL;
}

/* The bundle may be from any product, and the tokens in this shell are the likeliest to be in it. */
static struct error *learn_products(const struct redact_job *job) {
    AUTO(arena) arena = arena_new();
    struct redactor *redactor = job->rewrite.redactor;
    struct catalog catalog = {0};
    struct error *err = catalog_load(arena, job->service, &catalog);
    redactor_add_secret(redactor, getenv("CPROF_TOKEN"));
    for (size_t i = 0; !err && i < catalog.count; i++) {
        const struct service *service = catalog.services[i];
        redactor_add_secret(redactor, credentials_variable(service, VARIABLE_TOKEN));
        for (size_t j = 0; !err && j < yaml_count(service->redact); j++)
            err = redactor_add_pattern(redactor, yaml_item(service->redact, j)->text);
    }
    return err;
}

static struct error *reveal(struct redact_job *job) {
    AUTO(pseudonyms) pseudonyms = pseudonyms_new();
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, pseudonyms);
    job->rewrite.redactor = replacer;
    struct error *err = key_file_read_reversed(job->reveal_key, pseudonyms);
    return err ? err : rewrite_run(&job->rewrite);
}

static void tell_result(const struct redact_job *job) {
    AUTO_FREE char *masked = redactor_summary(job->rewrite.redactor);
    AUTO_FREE char *message = xasprintf("redacted %s", masked ? masked : "nothing, as no secret was seen");
    console_print(message);
    if (!job->rewrite.pseudonymize)
        return;
    AUTO_FREE char *key_path = rewrite_key_path(&job->rewrite);
    AUTO_FREE char *advice = xasprintf(KEY_FILE_ADVICE, key_path);
    console_print(advice);
}

static int redact_main(int argc, char **argv) {
    AUTO(redactor) redactor = redactor_new();
    struct redact_job job = {
        .rewrite = {.output = "", .redactor = redactor, .warn = tell_trouble, .context = &job, .sandboxed = true}};
    struct error *err = parse(&job, argc, argv);
    if (!err && job.help) {
        puts("Writes a copy of a bundle, ours or a vendor's, with its secrets masked.\n\n"
             "  cprof-debug redact consul-debug.tar.gz -o clean.tar.gz\n"
             "  cprof-debug redact app.log -o - --redact 'cust-[0-9]+'\n\n"
             "usage: cprof-debug redact " ARGUMENTS "\n"
             "  -o, --output OUT      a .tar.gz for an archive or a folder, else one file\n"
             "  --redact REGEX        mask what matches too; may be repeated\n"
             "  --service NAME|FILE   use that product's patterns too\n"
             "  --pseudonymize        replace addresses and host names with stand-ins\n"
             "  --pseudonym-key FILE  translates them back (cprof-pseudonyms.tsv)\n"
             "  --reveal KEY          put the real names back, as in a vendor's answer\n"
             "  --max NAME=VALUE      move a limit on input, as in redacted-size=64GiB\n"
             "  -f, --force           replace OUT, which may be IN\n\n"
             "Either name may be -.\n"
             "Exit status: 0 complete; 1 something was left out or cut; 2 nothing written.");
        return EXIT_COMPLETE;
    }
    if (err || (err = check_output(&job)) || (err = learn_products(&job)) ||
        (err = job.reveal_key ? reveal(&job) : rewrite_run(&job.rewrite)))
        return command_report_error(err);
    if (!job.reveal_key)
        tell_result(&job);
    if (strcmp(job.rewrite.output, "-") != 0)
        puts(job.rewrite.output);
    return job.incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}

const struct subcommand redact_command = {"redact", ARGUMENTS, "mask the secrets in an existing bundle, a vendor's too",
                                          redact_main};
