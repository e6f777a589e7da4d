/* The commands that draw: flame and graph, and pprof's names for graph's formats. */
#include "commands/broker/broker_client.h"
#include "commands/core/command_output.h"
#include "commands/view/view_flags.h"
#include "os/fd.h"
#include "views/profile/flame_svg.h"
#include "views/profile/graph_dot.h"

#define GRAPH_FORMATS "dot|svg|png|gif|pdf"

enum { DEFAULT_NODES = 80 };

static const struct flag flame_flags[] = {
    FLAG_SWITCH("inverted", VIEW_AT(inverted), "start from the leaves"),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag drawn_flags[] = {
    FLAG_TEXT("nodefraction", VIEW_AT(node_fraction), "FRACTION", "leave out smaller functions; 0.005 by default"),
    FLAG_TEXT("edgefraction", VIEW_AT(edge_fraction), "FRACTION", "leave out lighter calls; 0.001 by default"),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag graph_flags[] = {
    FLAG_TEXT("format", VIEW_AT(image_format), GRAPH_FORMATS, "else by -o; all but dot need Graphviz"),
    FLAGS_INCLUDE(drawn_flags, 0),
    {0},
};

/* Collects what a view prints. */
struct memory_output {
    char *text;
    size_t length;
    struct terminal terminal;
    struct display display;
};

static void open_draft(struct memory_output *draft, const struct view_request *request) {
    draft->terminal.out = alloc_check(open_memstream(&draft->text, &draft->length));
    draft->display = request->display;
    draft->display.terminal = &draft->terminal;
}

static void close_draft(struct memory_output *draft, struct buffer *out) {
    fclose(draft->terminal.out);
    buffer_add(out, (struct bytes){draft->text, draft->length});
    free(draft->text);
}

static void draw_flame(const struct view_request *request, const struct selected_profile *subject,
                       struct buffer *picture) {
    struct flag_count limit = request->settings->limit;
    struct memory_output draft = {0};
    open_draft(&draft, request);
    draft.display.limit = limit.given && limit.value == 0 ? SIZE_MAX : limit.value;
    flame_svg_print(&draft.display, subject, request->settings->inverted);
    close_draft(&draft, picture);
}

static struct error *weight_from(const char *option, const char *text, double fraction, int64_t total, double *weight) {
    if (text && !bytes_to_double(bytes_of(text), &fraction))
        return error_new("--%s: \"%s\" is not a number such as 0.01", option, text);
    *weight = fraction * (double)total;
    return NULL;
}

static struct error *draw_graph(const struct view_request *request, const struct selected_profile *subject,
                                const char *type, struct buffer *picture) {
    const struct view_settings *settings = request->settings;
    bool all = settings->limit.given && settings->limit.value == 0;
    struct pruned_graph_limits limits = {.max_nodes = all                     ? SIZE_MAX
                                                      : settings->limit.given ? settings->limit.value
                                                                              : DEFAULT_NODES};
    /* What filters keep, or what differs, may be a small part of the total, and is still to be seen. */
    int64_t whole = all ? 0 : profile_total(subject->profile, subject->type);
    struct error *err = weight_from("nodefraction", settings->node_fraction, 0.005, whole, &limits.min_node_weight);
    if (err || (err = weight_from("edgefraction", settings->edge_fraction, 0.001, whole, &limits.min_edge_weight)))
        return err;
    AUTO(pruned_graph) graph = pruned_graph_new(subject->profile, subject->type, limits);
    AUTO_BUFFER source = {0};
    bool plain = strcmp(type, "dot") == 0;
    struct memory_output draft = {0};
    open_draft(&draft, request);
    graph_dot_print(&draft.display, subject, graph);
    close_draft(&draft, plain ? picture : &source);
    return plain ? NULL : broker_client_draw(buffer_bytes(&source), type, picture);
}

/* A picture is of no use on a screen, so there it goes to the first free name, as in pprof. */
static struct error *deliver(const struct view_request *request, struct bytes picture, const char *stem,
                             const char *type) {
    const struct terminal *terminal = request->display.terminal;
    if (request->settings->output || strcmp(type, "dot") == 0 || !(terminal->is_tty || request->session->interactive)) {
        fwrite(picture.data, 1, picture.length, terminal->out);
        return NULL;
    }
    AUTO_BUFFER path = {0};
    AUTO_CLOSE int file = -1;
    struct error *err = broker_client_create_image(arena_printf(request->arena, "%s.%s", stem, type), &path, &file);
    if (!err && fd_write(file, picture) < picture.length)
        err = error_from_errno(errno, "can't write to %s", path.data);
    if (!err)
        terminal_wrap(terminal, STYLE_PLAIN, "Wrote %s", path.data);
    return err;
}

static struct error *show_flame(const struct view_request *request, const struct selected_profile *subject) {
    if (command_output_has_extension(request->settings->output, ".png .gif .pdf .jpg .jpeg"))
        return error_new("a flame graph is written as SVG; name the file *.svg");
    AUTO_BUFFER picture = {0};
    draw_flame(request, subject, &picture);
    return deliver(request, buffer_bytes(&picture), "flame", "svg");
}

static struct error *show_as(const struct view_request *request, const struct selected_profile *subject,
                             const char *type) {
    AUTO_BUFFER picture = {0};
    struct error *err = draw_graph(request, subject, type, &picture);
    return err ? err : deliver(request, buffer_bytes(&picture), "profile", type);
}

static struct error *show_graph(const struct view_request *request, const struct selected_profile *subject) {
    const char *asked = request->settings->image_format;
    for (struct bytes rest = bytes_of(GRAPH_FORMATS); rest.length;) {
        struct bytes name = bytes_cut(&rest, '|');
        const char *extension = arena_printf(request->arena, ".%.*s", BYTES_ARG(name));
        if (asked ? bytes_is(name, asked) : command_output_has_extension(request->settings->output, extension))
            return show_as(request, subject, extension + 1);
    }
    return asked ? error_new("--format: \"%s\" is not one of " GRAPH_FORMATS, asked) : show_as(request, subject, "dot");
}

static struct error *show_web(const struct view_request *request, const struct selected_profile *subject) {
    AUTO_BUFFER graph = {0};
    AUTO_BUFFER path = {0};
    struct error *err = draw_graph(request, subject, "dot", &graph);
    if (err || (err = broker_client_browse(buffer_bytes(&graph), &path)))
        return err;
    terminal_wrap(request->display.terminal, STYLE_PLAIN, "Opening %s", path.data);
    return NULL;
}

#define PICTURE_COMMAND(table, show) \
    .usage = "INPUT…", \
    VIEW_COMMAND(table, .shapes = SHAPE_PROFILES, .one_bundle = true, .draws = true, .show_profile = (show))

const struct command flame_command = {
    .name = "flame",
    .summary = "A flame graph as SVG, which zooms and searches in a browser.",
    .examples = "  cprof-triage flame bundle.tar.gz -o cpu.svg\n"
                "  cprof-triage flame bundle.tar.gz --profile heap --base @first -o growth.svg\n",
    PICTURE_COMMAND(flame_flags, show_flame),
};

const struct command graph_command = {
    .name = "graph",
    .summary = "The call graph, as DOT or as a picture.",
    .examples = "  cprof-triage graph bundle.tar.gz -o calls.svg\n"
                "  cprof-triage graph bundle.tar.gz --focus ServeHTTP -n 30 -o calls.png\n",
    PICTURE_COMMAND(graph_flags, show_graph),
};

const struct command web_command = {
    .name = "-web",
    .summary = "The call graph, in a browser.",
    .examples = "  cprof-triage -web cpu.prof\n",
    PICTURE_COMMAND(drawn_flags, show_web),
};

#define FORMAT_COMMAND(type) \
    static struct error *show_##type(const struct view_request *request, const struct selected_profile *subject) { \
        return show_as(request, subject, #type); \
    } \
    const struct command type##_command = { \
        .name = "-" #type, \
        .summary = "The same as graph --format " #type ".", \
        .examples = "  cprof-triage -" #type " -output calls." #type " cpu.prof\n", \
        PICTURE_COMMAND(drawn_flags, show_##type), \
    }

FORMAT_COMMAND(dot);
FORMAT_COMMAND(svg);
FORMAT_COMMAND(png);
FORMAT_COMMAND(gif);
FORMAT_COMMAND(pdf);
