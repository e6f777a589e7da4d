/* `cprof-debug redact`: masks the secrets in a bundle that exists, before it is sent on. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/flags.h"
#include "command/command.h"
#include "command/console.h"
#include "connect/credentials.h"
#include "pseudonyms/mapping_file.h"
#include "rewrite/rewrite.h"

#define ARGUMENTS "IN -o OUT [OPTION...]"

struct redact_job {
    struct rewrite_options rewrite;
    const char *service;
    const char *reveal_key; /* or NULL */
    bool force, help, incomplete;
};

static void print_warning(void *context, const char *path, const char *message) {
    struct redact_job *job = context;
    AUTO_FREE char *text = xasprintf("%s: %s", path, message);
    AUTO_FREE char *masked = redact_text(job->rewrite.redactor, text);
    console_print(masked);
    job->incomplete = true;
}

static struct error *read_text(struct arena *arena, char *text, void *field) {
    (void)arena;
    *(char **)field = text;
    return NULL;
}

static struct error *read_pattern(struct arena *arena, char *text, void *redactor) {
    (void)arena;
    return redactor_add_pattern(*(struct redactor **)redactor, text);
}

#define AT(field) offsetof(struct redact_job, field)

static const struct flag flags[] = {
    FLAG_CUSTOM("o,output", read_text, AT(rewrite.output), "OUT", NULL),
    FLAG_CUSTOM("redact", read_pattern, AT(rewrite.redactor), "REGEX", NULL),
    FLAG_CUSTOM("service", read_text, AT(service), "NAME|FILE", NULL),
    FLAG_SWITCH("f,force", AT(force), NULL),
    FLAG_SWITCH("h,help", AT(help), NULL),
    FLAG_LIMIT("max", NULL),
    FLAG_SWITCH("pseudonymize", AT(rewrite.pseudonymize), NULL),
    FLAG_CUSTOM("pseudonym-key", read_text, AT(rewrite.key_path), "FILE", NULL),
    FLAG_CUSTOM("reveal", read_text, AT(reveal_key), "KEY", NULL),
    {0},
};

static struct error *unknown_option(struct flag_list list, const char *word) {
    struct bytes rest = bytes_of(word);
    AUTO_FREE char *typed = bytes_dup(bytes_cut(&rest, '='));
    const char *suggestion = flags_suggest(list, typed + strspn(typed, "-"));
    if (suggestion)
        return error_new("there is no option %s; did you mean --%s?", typed, suggestion);
    return error_new("there is no option %s here; --help lists them", typed);
}

static struct error *parse(struct redact_job *job, int argc, char **argv) {
    AUTO(arena) arena = arena_new();
    struct flag_list list = flags_list(arena, flags);
    struct string_list words = {(const char **)argv + 1, (size_t)argc - 1};
    struct flag_scanner *scanner = flags_scan(arena, list, words, FLAG_SYNTAX_GNU);
    struct string_list inputs = {0};
    bool lacks_value = false;
    for (struct flag_token token; flags_scan_next(scanner, &token);) {
        struct error *err = NULL;
        if (token.type == FLAG_TOKEN_ARGUMENT)
            string_list_add(arena, &inputs, token.word);
        else if (token.type == FLAG_TOKEN_MISSING_VALUE)
            lacks_value = true;
        else if (token.type == FLAG_TOKEN_UNKNOWN || (token.value && !flags_takes_value(token.flag)))
            err = unknown_option(list, token.word);
        else
            err = flags_set(arena, list, token.flag->name, token.value, job);
        if (err)
            return err;
    }
    struct string_list rest = flags_scan_rest(scanner);
    for (size_t i = 0; i < rest.count; i++)
        string_list_add(arena, &inputs, rest.items[i]);

    if (job->help)
        return NULL;
    if (job->rewrite.key_path)
        job->rewrite.pseudonymize = true;
    if (job->rewrite.pseudonymize && job->reveal_key)
        return error_new("--reveal undoes --pseudonymize; choose one");
    if (lacks_value || !*job->rewrite.output || inputs.count != 1)
        return error_new("usage: cprof-debug redact " ARGUMENTS);
    job->rewrite.input = inputs.items[0];
    return NULL;
}

static struct error *check_output(const struct redact_job *job) {
    const char *path = job->rewrite.output;
    struct stat status;
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return error_new("standard output is a terminal; redirect it, or name a file");
        return NULL;
    }
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return error_new("%s is a folder; name the file to write", path);
    if (S_ISREG(status.st_mode) && !job->force)
        return error_new("%s exists already; choose another name, or pass --force to replace it", path);
    return NULL;
}

/* Adds every product's patterns, since the bundle may be from any of them, and the tokens in the environment, which are
 * the likeliest to be in it. */
static struct error *add_product_secrets(const struct redact_job *job) {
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
    struct error *err = mapping_file_read_reversed(job->reveal_key, pseudonyms);
    if (err)
        return err;
    return rewrite_run(&job->rewrite);
}

static void print_summary(const struct redact_job *job) {
    AUTO_FREE char *masked = redactor_summary(job->rewrite.redactor);
    AUTO_FREE char *message = xasprintf("redacted %s", masked ? masked : "nothing, as no secret was seen");
    console_print(message);
    if (!job->rewrite.pseudonymize)
        return;
    AUTO_FREE char *key_path = rewrite_key_path(&job->rewrite);
    AUTO_FREE char *advice = xasprintf(MAPPING_FILE_ADVICE, key_path);
    console_print(advice);
}

static struct error *run_job(struct redact_job *job) {
    struct error *err = check_output(job);
    if (!err)
        err = add_product_secrets(job);
    if (err)
        return err;
    if (job->reveal_key)
        return reveal(job);
    err = rewrite_run(&job->rewrite);
    if (!err)
        print_summary(job);
    return err;
}

static int redact_main(int argc, char **argv) {
    AUTO(redactor) redactor = redactor_new();
    struct redact_job job = {
        .rewrite = {.output = "", .redactor = redactor, .warn = print_warning, .context = &job, .sandboxed = true}};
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
    if (!err)
        err = run_job(&job);
    if (err)
        return command_report_error(err);
    if (strcmp(job.rewrite.output, "-") != 0)
        puts(job.rewrite.output);
    return job.incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}

const struct subcommand redact_command = {
    .name = "redact",
    .arguments = ARGUMENTS,
    .summary = "mask the secrets in an existing bundle, a vendor's too",
    .main = redact_main,
};
