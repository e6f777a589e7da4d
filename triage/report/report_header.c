#include "report/report_header.h"

#include "base/timestamp.h"
#include "base/units.h"

/* Appends `text`, which may be NULL, with all whitespace collapsed. A note may have several lines. */
static void add_words(struct buffer *out, const char *text) {
    if (!text)
        return;
    struct bytes rest = bytes_of(text);
    const char *separator = "";
    for (struct bytes word = bytes_word(&rest); word.length; word = bytes_word(&rest)) {
        buffer_printf(out, "%s%.*s", separator, BYTES_ARG(word));
        separator = " ";
    }
}

static const char *describe_cause(const struct bundle_trigger *trigger) {
    if (*trigger->condition)
        return trigger->condition;
    if (strcmp(trigger->cause, "signal") == 0)
        return "SIGUSR1";
    if (strcmp(trigger->cause, "exit") == 0)
        return "the process ended";
    return trigger->cause;
}

static void add_ticket(struct buffer *out, const struct diagnosis *diagnosis) {
    add_words(out, diagnosis->bundle->ticket);
}

static void add_note(struct buffer *out, const struct diagnosis *diagnosis) {
    add_words(out, diagnosis->bundle->note);
}

static void add_trigger(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct bundle *bundle = diagnosis->bundle;
    const struct bundle_trigger *trigger = &bundle->trigger;
    if (!trigger->cause)
        return;
    buffer_add_text(out, describe_cause(trigger));
    if (bundle->targets.count > 1 && *trigger->target)
        buffer_printf(out, " on %s", trigger->target);
    if (trigger->time)
        buffer_printf(out, ", at %s UTC", timestamp_format(trigger->time, TIMESTAMP_CLOCK).text);
    if (*trigger->readings)
        buffer_printf(out, " (%s)", trigger->readings);
    if (bundle->start > 0 && trigger->time > bundle->start)
        buffer_printf(out, "; the bundle has %s from before",
                      units_duration(timestamp_seconds(trigger->time - bundle->start)).text);
}

static void add_dropped(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct bundle *bundle = diagnosis->bundle;
    if (!bundle->dropped.count)
        return;
    buffer_add_text(out, "for --max-size, ");
    dropped_files_format(out, bundle->dropped.items, bundle->dropped.count);
}

const struct report_header_line report_header_lines[] = {
    {"Ticket", add_ticket}, {"Note", add_note}, {"Trigger", add_trigger}, {"Left out", add_dropped}, {0},
};
