/* The overview as lines of text, for the text, Markdown and HTML reports. */
#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "report/overview.h"
#include "report/report_phrases.h"

/* More sites are added to a line only while it stays within this length. */
enum { MAX_LINE_LENGTH = 86 };

struct overview_writer {
    struct arena *arena;
    const struct overview *overview;
    size_t max_rows;
    overview_lines lines;
    struct buffer line;
};

static void start_line(struct overview_writer *writer, const char *target) {
    if (writer->overview->diagnosis->bundle->targets.count > 1)
        buffer_printf(&writer->line, "%s: ", target);
}

static void end_line(struct overview_writer *writer, const char *label) {
    vec_push(&writer->lines, (struct overview_line){label, arena_copy(writer->arena, buffer_bytes(&writer->line))});
    buffer_set_length(&writer->line, 0);
}

static void write_request(struct overview_writer *writer, const char *label, const struct served_request *request) {
    start_line(writer, request->target);
    requests_view_describe(&writer->line, request->row);
    end_line(writer, label);
}

/* Each request is shown once, under the first label that applies to it. */
static void write_requests(struct overview_writer *writer) {
    const served_requests *requests = &writer->overview->requests;
    if (requests->count == 0)
        return;
    const struct served_request *busiest = requests->items;
    const struct served_request *most_frequent = busiest;
    const struct served_request *slowest = busiest;
    const struct served_request *failing = NULL;
    double max_errors = 0;
    vec_each(request, requests) {
        const struct request_row *row = request->row;
        if (row->rate > most_frequent->row->rate)
            most_frequent = request;
        if (row->latency > slowest->row->latency)
            slowest = request;
        if (row->error_share * row->rate > max_errors) {
            max_errors = row->error_share * row->rate;
            failing = request;
        }
    }
    write_request(writer, "Busiest", busiest);
    if (most_frequent != busiest && writer->max_rows > 1)
        write_request(writer, "Busiest", most_frequent);
    else
        most_frequent = busiest;
    if (slowest != busiest && slowest != most_frequent)
        write_request(writer, "Slowest", slowest);
    if (failing && failing != busiest && failing != most_frequent && failing != slowest)
        write_request(writer, "Failing", failing);
}

static void add_function(struct buffer *out, const struct overview_site *site) {
    report_add_short_name(out, site->function);
    if (site->operation) {
        buffer_add_text(out, " under ");
        report_add_short_name(out, site->operation);
    }
}

static void add_cpu_site(struct buffer *out, const struct overview_site *site) {
    buffer_printf(out, "%s ", units_percent(site->share).text);
    add_function(out, site);
}

static void add_memory_site(struct buffer *out, const struct overview_site *site) {
    buffer_printf(out, "%s ", units_size(site->amount).text);
    add_function(out, site);
}

static void add_wait_site(struct buffer *out, const struct overview_site *site) {
    buffer_printf(out, "%s in ", units_number(site->amount).text);
    add_function(out, site);
    buffer_printf(out, " (%s)", site->wait);
}

/* Writes one line, about the target that has the largest site. */
static void write_sites(struct overview_writer *writer, const char *label, const overview_sites *sites,
                        void (*add)(struct buffer *, const struct overview_site *)) {
    if (sites->count == 0)
        return;
    start_line(writer, sites->items[0].target);
    add(&writer->line, &sites->items[0]);
    for (size_t i = 1; i < sites->count; i++) {
        if (sites->items[i].target != sites->items[0].target)
            continue;
        size_t length = writer->line.length;
        buffer_add_text(&writer->line, "; ");
        add(&writer->line, &sites->items[i]);
        if (writer->line.length > MAX_LINE_LENGTH) {
            buffer_set_length(&writer->line, length);
            break;
        }
    }
    end_line(writer, label);
}

static void add_number(struct buffer *out, size_t start, double number, const char *noun) {
    if (!isfinite(number))
        return;
    report_add_part(out, start, ", ", units_number(number).text);
    buffer_printf(out, " %s%s", noun, number == 1 ? "" : "s");
}

static void add_size(struct buffer *out, size_t start, double bytes, const char *noun) {
    if (!isfinite(bytes))
        return;
    report_add_part(out, start, ", ", units_size(bytes).text);
    buffer_printf(out, " %s", noun);
}

static void write_process(struct overview_writer *writer, const struct overview_process *process) {
    struct buffer *line = &writer->line;
    if (process->name != process->target)
        start_line(writer, process->target);
    size_t start = line->length;
    report_add_part(line, start, "", process->name);
    if (process->role)
        report_add_part(line, start, ", ", process->role);
    if (isfinite(process->pid)) {
        report_add_part(line, start, ", ", "pid");
        buffer_printf(line, " %.0f", process->pid);
        if (process->process_count > 1)
            buffer_printf(line, " and %.0f more", process->process_count - 1);
    }
    AUTO_BUFFER figures = {0};
    add_number(&figures, 0, process->cores, "core");
    add_size(&figures, 0, process->rss, "RSS");
    add_size(&figures, 0, process->heap, "heap");
    add_number(&figures, 0, process->goroutines, "goroutine");
    add_number(&figures, 0, process->threads, "thread");
    report_add_part(line, start, ": ", buffer_text(&figures));
}

static void write_processes(struct overview_writer *writer) {
    size_t count = writer->overview->processes.count;
    size_t shown = MIN(count, writer->max_rows);
    for (size_t i = 0; i < shown; i++) {
        write_process(writer, &writer->overview->processes.items[i]);
        if (i + 1 == shown && shown < count)
            buffer_printf(&writer->line, " (and %zu more)", count - shown);
        end_line(writer, count == 1 ? "Process" : "Processes");
    }
}

/* Writes the latest events. Those without a time are skipped. */
static void write_timeline(struct overview_writer *writer) {
    const timeline_entries *entries = &writer->overview->timeline;
    const int64_t day = 24 * HOUR;
    size_t first = entries->count - MIN(entries->count, writer->max_rows);
    for (size_t i = first; i < entries->count; i++) {
        const struct timeline_entry *entry = &entries->items[i];
        if (!entry->time)
            continue;
        bool is_capture_day = entry->time / day == writer->overview->diagnosis->bundle->start / day;
        buffer_printf(&writer->line, "%s ",
                      timestamp_format(entry->time, is_capture_day ? TIMESTAMP_CLOCK : TIMESTAMP_RFC3339).text);
        if (i == first && first > 0)
            buffer_printf(&writer->line, "(after %zu more) ", first);
        start_line(writer, entry->target);
        buffer_add_text(&writer->line, entry->text);
        end_line(writer, "Timeline");
    }
}

overview_lines overview_describe(struct arena *arena, const struct overview *overview, size_t max_rows) {
    struct overview_writer writer = {.arena = arena, .overview = overview, .max_rows = max_rows};
    write_requests(&writer);
    write_sites(&writer, "CPU", &overview->cpu, add_cpu_site);
    write_sites(&writer, "Memory", &overview->memory, add_memory_site);
    write_sites(&writer, "Waiting", &overview->waits, add_wait_site);
    write_processes(&writer);
    write_timeline(&writer);
    buffer_free(&writer.line);
    return writer.lines;
}
