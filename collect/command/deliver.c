#include "command/deliver.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "command/command.h"
#include "command/flags.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "upload/destination.h"
#include "upload/upload.h"

/* How often progress is told, on a terminal and elsewhere. */
#define BAR_PERIOD (100 * MILLISECOND)
#define LINE_PERIOD (10 * SECOND)

struct sending {
    struct console *console;
    int64_t told;
};

static void tell(struct console *console, enum message_level tone, char *message) {
    console_observer(console).say(console, tone, message);
    free(message);
}

static void on_progress(void *context, uint64_t sent, uint64_t size) {
    struct sending *sending = context;
    struct console *console = sending->console;
    if (loop_now() - sending->told < (console->terminal ? BAR_PERIOD : LINE_PERIOD))
        return;
    sending->told = loop_now();
    AUTO_FREE char *words =
        xasprintf("uploaded %s of %s", units_size((double)sent).text, units_size((double)size).text);
    if (console_can_draw(console))
        console_draw_bar(console, size ? (double)sent / (double)size : 1, CONSOLE_WIDE_BAR, words);
    else if (!console->terminal)
        tell(console, MESSAGE_INFO, TAKE(words));
}

static void on_retry(void *context, const char *reason, int64_t pause) {
    tell(((struct sending *)context)->console, MESSAGE_WARNING,
         xasprintf("upload: %s; trying again in %s", reason, units_duration(timestamp_seconds(pause)).text));
}

static bool send_file(const struct options *options, const char *path, struct console *console) {
    AUTO_FREE char *host = destination_host(options->upload.url);
    struct sending sending = {console, loop_now()};
    tell(console, MESSAGE_INFO, xasprintf("uploading to %s", host));
    AUTO(error) err = upload_file(&options->upload, path, (struct upload_observer){on_progress, on_retry, &sending});
    console_clear_bar(console);
    AUTO_BUFFER word = {0};
    text_add_shell_word(&word, bytes_of(path));
    if (err)
        tell(console, MESSAGE_WARNING,
             xasprintf("the upload to %s failed: %s. `cprof-debug upload %s` tries again", host, error_message(err),
                       word.data));
    else
        tell(console, MESSAGE_INFO, xasprintf("uploaded to %s; the file stays here too", host));
    return !err;
}

void deliver_check_expiry(const struct options *options, int64_t wait) {
    int64_t expiry = options->upload.url ? destination_expiry(options->upload.url) : 0;
    if (!expiry || expiry - wait > timestamp_now())
        return;
    AUTO_FREE char *message =
        xasprintf("the upload's URL is valid until %s, which may be before the bundle is ready; it is kept here anyway",
                  timestamp_format(expiry, TIMESTAMP_MINUTE).text);
    console_print(message);
}

bool deliver_bundle(struct run *run, struct console *console) {
    const char *path = run_finish(run);
    console_clear_bar(console);
    AUTO_FREE char *masked = redactor_summary(run->context.redactor);
    reporter_say(&run->reporter, MESSAGE_INFO, "redacted %s", masked ? masked : "nothing, as no secret was seen");
    if (run->reporter.failure_count)
        reporter_say(&run->reporter, MESSAGE_WARNING,
                     "the bundle is incomplete; its manifest.json lists what failed, and why");
    if (!output_is_stdout(&run->output))
        console_print_path(path);
    bool is_packed = path == run->output.path;
    bool is_sent = !run->context.options->upload.url || (is_packed && send_file(run->context.options, path, console));
    return is_sent && !run->reporter.failure_count;
}

static int upload_main(int argc, char **argv) {
    AUTO(arena) arena = arena_new();
    struct options options;
    struct error *err = flags_parse_options(arena, argc, argv, &options);
    if (err)
        return command_report_error(err);
    if (options.help || options.help_all) {
        puts("Sends a file as --upload does after a collection.\n\n"
             "  cprof-debug upload bundle.tar.gz --upload-url-file url.txt\n\n"
             "usage: cprof-debug upload FILE --upload URL [OPTION...]\n\n"
             "It takes the --upload options and variables that `cprof-debug --help-all` lists.\n"
             "Exit status: 0 sent; 1 not sent; 2 wrong usage.");
        return EXIT_COMPLETE;
    }
    if (options.targets.count != 1 || !options.upload.url || strstr(options.targets.items[0], "://"))
        return command_report_error(
            error_new("upload takes one file, and --upload, --upload-url-file or CPROF_UPLOAD_URL"));
    if (options.max_size || options.ticket || options.note || options.dry_run)
        return command_report_error(error_new("upload sends the file as it is, and takes only the --upload options"));
    AUTO_CLOSE int readable = safe_open_file((struct safe_open_options){0}, options.targets.items[0]);
    if (readable < 0)
        return command_report_error(error_new("%s: %s", options.targets.items[0], safe_open_strerror(errno)));
    struct console console = console_new(options.quiet);
    bool is_sent = send_file(&options, options.targets.items[0], &console);
    console_finish(false);
    return is_sent ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

const struct subcommand upload_command = {"upload", "FILE --upload URL", "send a bundle that was written before",
                                          upload_main};
