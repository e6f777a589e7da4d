/* `cprof-debug upload`: sends a bundle that was written earlier. */
#include <stdio.h>

#include "command/command.h"
#include "command/deliver.h"
#include "command/flags.h"
#include "os/fd.h"
#include "paths/safe_open.h"

static struct error *check_options(const struct options *options) {
    if (options->targets.count != 1 || !options->upload.url || strstr(options->targets.items[0], "://"))
        return error_new("upload takes one file, and --upload, --upload-url-file or CPROF_UPLOAD_URL");
    if (options->max_size || options->ticket || options->note || options->dry_run)
        return error_new("upload sends the file as it is, and takes only the --upload options");
    const char *path = options->targets.items[0];
    AUTO_CLOSE int fd = safe_open_file((struct safe_open_options){0}, path);
    if (fd < 0)
        return error_new("%s: %s", path, safe_open_strerror(errno));
    return NULL;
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
    err = check_options(&options);
    if (err)
        return command_report_error(err);
    struct console console = console_new(options.quiet);
    bool is_sent = deliver_upload(&options.upload, options.targets.items[0], &console);
    console_finish(false);
    return is_sent ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

const struct subcommand upload_command = {
    .name = "upload",
    .arguments = "FILE --upload URL",
    .summary = "send a bundle that was written before",
    .main = upload_main,
};
