#include "views/bundle/file_list.h"

#include <inttypes.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "formats/common/format.h"
#include "views/text/table.h"

static void print_heading(const struct terminal *terminal, const struct bundle *bundle) {
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%s · %s layout · %zu file%s", bundle->path, bundle->layout, bundle->members.count,
                  bundle->members.count == 1 ? "" : "s");
    if (bundle->duration > 0)
        buffer_printf(&line, " · %s", units_duration(timestamp_seconds(bundle->duration)).text);
    if (bundle->start)
        buffer_printf(&line, " %s %s", bundle->duration > 0 ? "from" : "·",
                      timestamp_format(bundle->start, TIMESTAMP_RFC3339).text);
    terminal_wrap(terminal, STYLE_BOLD, "%s", buffer_text(&line));
}

static void add_count(struct buffer *line, double count, const char *what) {
    if (count > 0)
        buffer_printf(line, "%s%s %s", line->length ? ", " : "", units_number(count).text, what);
}

static void add_evidence_summary(struct buffer *summary, const struct evidence *evidence) {
    /* PROFILE_OTHER, which is 0, comes last. */
    for (unsigned i = 1; i <= PROFILE_KIND_COUNT; i++) {
        enum profile_kind kind = i % PROFILE_KIND_COUNT;
        AUTO_FREE profile_list profiles = evidence_profiles(evidence, kind);
        add_count(summary, (double)profiles.count, profile_kind_name(kind));
    }
    add_count(summary, (double)evidence->series.all.count, "series");
    double lines = (double)log_line_count(&evidence->log);
    add_count(summary, lines, lines == 1 ? "log line" : "log lines");
    if (summary->length == 0)
        buffer_add_text(summary, "no profiles, metrics or logs");
}

static void print_target(const struct terminal *terminal, const struct bundle_target *target) {
    AUTO_BUFFER title = {0};
    buffer_add_text(&title, "target");
    if (*target->name)
        buffer_printf(&title, " %s", target->name);
    if (*target->service && *target->version)
        buffer_printf(&title, " (%s %s)", target->service, target->version);
    else if (*target->service || *target->version)
        buffer_printf(&title, " (%s%s)", target->service, target->version);
    AUTO_BUFFER summary = {0};
    add_evidence_summary(&summary, &target->evidence);
    terminal_wrap(terminal, STYLE_PLAIN, "%s: %s", buffer_text(&title), buffer_text(&summary));
    vec_each(missing, &target->absent)
        terminal_wrap(terminal, STYLE_DIM, "  not captured: %s (%s)", missing->capture, missing->reason);
}

static const char *describe_content(const struct member *member) {
    if (!member->format)
        return "not recognised";
    if (member->ignored)
        return "not used";
    return *member->content ? member->content : member->format->name;
}

static enum terminal_style style_of(const struct member *member) {
    if (member->damaged)
        return STYLE_YELLOW;
    return member->format && !member->ignored ? STYLE_PLAIN : STYLE_DIM;
}

static void print_files(const struct terminal *terminal, const struct bundle *bundle) {
    static const struct table_column columns[] = {
        {.title = "size", .drop_order = 2},
        {.title = "time", .drop_order = 3},
        {.title = "file", .align_left = true, .shrinks = true, .truncate = TRUNCATE_START},
        {.title = "target", .align_left = true, .shrinks = true, .drop_order = 4},
        {.title = "content", .align_left = true, .shrinks = true, .preferred_width = 24},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    vec_each(member, &bundle->members) {
        const char *target = member->target && bundle->targets.count > 1 ? member->target->name : "";
        table_add(table, style_of(member), units_size((double)member->size).text,
                  display_time(member->time, TIMESTAMP_CLOCK).text, member->path, target, describe_content(member));
    }
    fputc('\n', terminal->out);
    table_print(table, terminal);
}

/* The files that have the same note. */
struct note_group {
    const struct member *first;
    size_t count;
};

static void print_notes(const struct terminal *terminal, const struct bundle *bundle) {
    AUTO(interner) notes = interner_new();
    AUTO_VEC(struct note_group) groups = {0};
    vec_each(member, &bundle->members) {
        if (!member->note || member->damaged)
            continue;
        struct note_group *group = vec_at(&groups, interner_add(notes, bytes_of(member->note)));
        if (!group->first)
            group->first = member;
        group->count++;
    }
    if (groups.count) {
        fputc('\n', terminal->out);
        terminal_line(terminal, STYLE_BOLD, "Not used, or not in full");
    }
    vec_each(group, &groups) {
        const struct member *first = group->first;
        if (group->count > 1)
            terminal_wrap(terminal, STYLE_PLAIN, "  %s and %zu more: %s", first->path, group->count - 1, first->note);
        else
            terminal_wrap(terminal, STYLE_PLAIN, "  %s: %s", first->path, first->note);
    }
}

void file_list_print(const struct display *display, const struct bundle *bundle) {
    const struct terminal *terminal = display->terminal;
    print_heading(terminal, bundle);
    vec_each(target, &bundle->targets)
        print_target(terminal, *target);
    print_files(terminal, bundle);
    print_notes(terminal, bundle);
    if (bundle->problems.count) {
        fputc('\n', terminal->out);
        terminal_line(terminal, STYLE_BOLD, "Problems");
    }
    vec_each(problem, &bundle->problems)
        terminal_wrap(terminal, STYLE_YELLOW, "  %s%s%s", problem->file, *problem->file ? ": " : "", problem->message);
}

void file_list_print_tsv(const struct display *display, const struct bundle *bundle) {
    vec_each(member, &bundle->members) {
        AUTO_FREE char *size = xasprintf("%" PRIu64, member->size);
        display_fields(display, member->path, size, member->target ? member->target->name : "",
                       display_time(member->time, TIMESTAMP_RFC3339).text, member->format ? member->format->name : "",
                       member->content, member->note ? member->note : "");
    }
}
