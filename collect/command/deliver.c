#include "command/deliver.h"

#include "base/text.h"
#include "base/units.h"
#include "upload/destination.h"
#include "upload/upload.h"

/* How often the upload's progress is shown, on a terminal and elsewhere. */
#define BAR_PERIOD (100 * MILLISECOND)
#define LINE_PERIOD (10 * SECOND)

struct upload_display {
    struct console *console;
    int64_t last_shown;
};

static void on_progress(void *context, uint64_t sent, uint64_t size) {
    struct upload_display *display = context;
    struct console *console = display->console;
    int64_t period = console->is_terminal ? BAR_PERIOD : LINE_PERIOD;
    if (loop_now() - display->last_shown < period)
        return;
    display->last_shown = loop_now();
    AUTO_FREE char *text = xasprintf("uploaded %s of %s", units_size((double)sent).text, units_size((double)size).text);
    if (console_can_draw(console))
        console_draw_bar(console, size ? (double)sent / (double)size : 1, CONSOLE_WIDE_BAR, text);
    else if (!console->is_terminal)
        console_say(console, MESSAGE_INFO, "%s", text);
}

static void on_retry(void *context, const char *reason, int64_t delay) {
    const struct upload_display *display = context;
    console_say(display->console, MESSAGE_WARNING, "upload: %s; trying again in %s", reason,
                units_duration(timestamp_seconds(delay)).text);
}

bool deliver_upload(const struct upload_options *options, const char *path, struct console *console) {
    AUTO_FREE char *host = destination_host(options->url);
    struct upload_display display = {.console = console, .last_shown = loop_now()};
    console_say(console, MESSAGE_INFO, "uploading to %s", host);
    AUTO(error) err = upload_file(options, path, (struct upload_observer){on_progress, on_retry, &display});
    console_clear_bar(console);
    if (!err) {
        console_say(console, MESSAGE_INFO, "uploaded to %s; the file stays here too", host);
        return true;
    }
    AUTO_BUFFER quoted_path = {0};
    text_add_shell_word(&quoted_path, bytes_of(path));
    console_say(console, MESSAGE_WARNING, "the upload to %s failed: %s. `cprof-debug upload %s` tries again", host,
                error_message(err), quoted_path.data);
    return false;
}

void deliver_check_expiry(const struct options *options, int64_t wait) {
    if (!options->upload.url)
        return;
    int64_t expiry = destination_expiry(options->upload.url);
    if (!expiry || expiry - wait > timestamp_now())
        return;
    AUTO_FREE char *message =
        xasprintf("the upload's URL is valid until %s, which may be before the bundle is ready; it is kept here anyway",
                  timestamp_format(expiry, TIMESTAMP_MINUTE).text);
    console_print(message);
}

bool deliver_bundle(struct run *run, struct console *console) {
    struct reporter *reporter = &run->reporter;
    const char *path = run_finish(run);
    console_clear_bar(console);
    AUTO_FREE char *redacted = redactor_summary(run->context.redactor);
    reporter_say(reporter, MESSAGE_INFO, "redacted %s", redacted ? redacted : "nothing, as no secret was seen");
    if (reporter->failure_count)
        reporter_say(reporter, MESSAGE_WARNING,
                     "the bundle is incomplete; its manifest.json lists what failed, and why");
    if (!output_is_stdout(&run->output))
        console_print_path(path);

    const struct upload_options *upload = &run->context.options->upload;
    if (upload->url) {
        bool is_packed = path == run->output.path;
        if (!is_packed)
            return false;
        if (!deliver_upload(upload, path, console))
            return false;
    }
    return reporter->failure_count == 0;
}
