#include "views/bundle/file_list.h"

#include <inttypes.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "base/units.h"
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

static void add_amount(struct buffer *line, double count, const char *what) {
    if (count > 0)
        buffer_printf(line, "%s%s %s", line->length ? ", " : "", units_number(count).text, what);
}

static void print_target(const struct terminal *terminal, const struct bundle_target *target) {
    AUTO_BUFFER holdings = {0};
    for (unsigned i = 1; i <= PROFILE_KIND_COUNT; i++) {
        AUTO_FREE profile_list profiles = evidence_profiles(&target->evidence, i % PROFILE_KIND_COUNT);
        add_amount(&holdings, (double)profiles.count, profile_kind_name(i % PROFILE_KIND_COUNT));
    }
    double lines = 0;
    for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
        lines += (double)target->evidence.log.counts[level];
    add_amount(&holdings, (double)target->evidence.series.all.count, "series");
    add_amount(&holdings, lines, lines == 1 ? "log line" : "log lines");
    AUTO_FREE char *product =
        xasprintf(" (%s%s%s)", target->service, *target->service && *target->version ? " " : "", target->version);
    terminal_wrap(terminal, STYLE_PLAIN, "target%s%s%s: %s", *target->name ? " " : "", target->name,
                  *target->service || *target->version ? product : "",
                  holdings.length ? holdings.data : "no profiles, metrics or logs");
    vec_each(absence, &target->absent)
        terminal_wrap(terminal, STYLE_DIM, "  not captured: %s (%s)", absence->capture, absence->reason);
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
        const char *content = *member->content ? member->content : member->format ? member->format->name : "";
        bool used = member->format && !member->ignored;
        table_add(table,
                  member->damaged ? STYLE_YELLOW
                  : used          ? STYLE_PLAIN
                                  : STYLE_DIM,
                  units_size((double)member->size).text,
                  member->time ? timestamp_format(member->time, TIMESTAMP_CLOCK).text : "", member->path,
                  member->target && bundle->targets.count > 1 ? member->target->name : "",
                  used             ? content
                  : member->format ? "not used"
                                   : "not recognised");
    }
    fputc('\n', terminal->out);
    table_print(table, terminal);
}

/* The files that have one note. */
struct note_group {
    const struct member *first;
    size_t count;
};

static void print_notes(const struct terminal *terminal, const struct bundle *bundle) {
    AUTO(interner) notes = interner_new();
    AUTO_VEC(struct note_group) remarks = {0};
    vec_each(member, &bundle->members) {
        if (!member->note || member->damaged)
            continue;
        struct note_group *remark = vec_at(&remarks, interner_add(notes, bytes_of(member->note)));
        *remark = (struct note_group){remark->first ? remark->first : member, remark->count + 1};
    }
    if (remarks.count) {
        fputc('\n', terminal->out);
        terminal_line(terminal, STYLE_BOLD, "Not used, or not in full");
    }
    vec_each(remark, &remarks) {
        AUTO_FREE char *others = xasprintf(" and %zu more", remark->count - 1);
        terminal_wrap(terminal, STYLE_PLAIN, "  %s%s: %s", remark->first->path, remark->count > 1 ? others : "",
                      remark->first->note);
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
                       member->time ? timestamp_format(member->time, TIMESTAMP_RFC3339).text : "",
                       member->format ? member->format->name : "", member->content, member->note ? member->note : "");
    }
}
