/* The commands that draw: flame, graph, and pprof's -dot, -svg, -png, -gif, -pdf and -web. */
#include "commands/core/command_output.h"
#include "commands/sandbox_broker/broker_client.h"
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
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

static const struct flag pruning_flags[] = {
    FLAG_TEXT("nodefraction", VIEW_AT(node_fraction), "FRACTION", "leave out smaller functions; 0.005 by default"),
    FLAG_TEXT("edgefraction", VIEW_AT(edge_fraction), "FRACTION", "leave out lighter calls; 0.001 by default"),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag graph_flags[] = {
    FLAG_TEXT("format", VIEW_AT(image_format), GRAPH_FORMATS, "else by -o; all but dot need Graphviz"),
    FLAGS_INCLUDE(pruning_flags, 0),
    {0},
};

/* A display that collects what a view prints. */
struct memory_output {
    char *text;
    size_t length;
    struct terminal terminal;
    struct display display;
};

static void open_memory_output(struct memory_output *output, const struct view_request *request) {
    output->terminal.out = alloc_check(open_memstream(&output->text, &output->length));
    output->display = request->display;
    output->display.terminal = &output->terminal;
}

/* Appends what was printed to `out`. */
static void close_memory_output(struct memory_output *output, struct buffer *out) {
    fclose(output->terminal.out);
    buffer_add(out, (struct bytes){output->text, output->length});
    free(output->text);
}

static bool shows_all(const struct view_settings *settings) {
    return settings->limit.given && settings->limit.value == 0;
}

static void draw_flame(const struct view_request *request, struct display display,
                       const struct selected_profile *selected) {
    display.limit = shows_all(request->settings) ? SIZE_MAX : request->settings->limit.value;
    flame_svg_print(&display, selected, request->settings->inverted);
}

/* Leaves `fraction` as it is if `text` is NULL. */
static struct error *parse_fraction(const char *option, const char *text, double *fraction) {
    if (text && !bytes_to_double(bytes_of(text), fraction))
        return error_new("--%s: \"%s\" is not a number such as 0.01", option, text);
    return NULL;
}

static struct error *read_limits(const struct view_settings *settings, const struct selected_profile *selected,
                                 struct pruned_graph_limits *limits) {
    double node_fraction = 0.005;
    double edge_fraction = 0.001;
    struct error *err = parse_fraction("nodefraction", settings->node_fraction, &node_fraction);
    if (!err)
        err = parse_fraction("edgefraction", settings->edge_fraction, &edge_fraction);
    if (err)
        return err;
    if (shows_all(settings)) {
        *limits = (struct pruned_graph_limits){.max_nodes = SIZE_MAX};
        return NULL;
    }
    /* The fractions are of what is left after filters or a base, which may be a small part of `selected->total`. */
    double total = (double)profile_total(selected->profile, selected->type);
    *limits = (struct pruned_graph_limits){.max_nodes = settings->limit.given ? settings->limit.value : DEFAULT_NODES,
                                           .min_node_weight = node_fraction * total,
                                           .min_edge_weight = edge_fraction * total};
    return NULL;
}

static struct error *write_dot(const struct view_request *request, const struct selected_profile *selected,
                               struct buffer *dot) {
    struct pruned_graph_limits limits = {0};
    struct error *err = read_limits(request->settings, selected, &limits);
    if (err)
        return err;
    AUTO(pruned_graph) graph = pruned_graph_new(selected->profile, selected->type, limits);
    struct memory_output output = {0};
    open_memory_output(&output, request);
    graph_dot_print(&output.display, selected, graph);
    close_memory_output(&output, dot);
    return NULL;
}

static bool is_for_terminal(const struct view_request *request) {
    return !request->settings->output && (request->display.terminal->is_tty || request->session->interactive);
}

/* An image that would go to a terminal is saved under the first free numbered name instead, as in pprof. */
static struct error *write_image(const struct view_request *request, struct bytes image, const char *stem,
                                 const char *type) {
    const struct terminal *terminal = request->display.terminal;
    if (!is_for_terminal(request) || strcmp(type, "dot") == 0) {
        fwrite(image.data, 1, image.length, terminal->out);
        return NULL;
    }
    AUTO_BUFFER path = {0};
    AUTO_CLOSE int fd = -1;
    struct error *err = broker_client_create_image(arena_printf(request->arena, "%s.%s", stem, type), &path, &fd);
    if (err)
        return err;
    if (fd_write(fd, image) < image.length)
        return error_from_errno(errno, "can't write to %s", path.data);
    terminal_wrap(terminal, STYLE_PLAIN, "Wrote %s", path.data);
    return NULL;
}

static struct error *show_flame(const struct view_request *request, const struct selected_profile *selected) {
    if (command_output_has_extension(request->settings->output, ".png .gif .pdf .jpg .jpeg"))
        return error_new("a flame graph is written as SVG; name the file *.svg");
    if (!is_for_terminal(request)) {
        draw_flame(request, request->display, selected);
        return NULL;
    }
    AUTO_BUFFER image = {0};
    struct memory_output output = {0};
    open_memory_output(&output, request);
    draw_flame(request, output.display, selected);
    close_memory_output(&output, &image);
    return write_image(request, buffer_bytes(&image), "flame", "svg");
}

static struct error *show_as(const struct view_request *request, const struct selected_profile *selected,
                             const char *type) {
    AUTO_BUFFER dot = {0};
    struct error *err = write_dot(request, selected, &dot);
    if (err)
        return err;
    if (strcmp(type, "dot") == 0)
        return write_image(request, buffer_bytes(&dot), "profile", type);
    AUTO_BUFFER image = {0};
    err = broker_client_draw(buffer_bytes(&dot), type, &image);
    if (err)
        return err;
    return write_image(request, buffer_bytes(&image), "profile", type);
}

/* --format decides, or else the extension of -o. The default is DOT. */
static struct error *show_graph(const struct view_request *request, const struct selected_profile *selected) {
    const char *format = request->settings->image_format;
    for (struct bytes rest = bytes_of(GRAPH_FORMATS); rest.length;) {
        const char *type = arena_copy(request->arena, bytes_cut(&rest, '|'));
        const char *extension = arena_printf(request->arena, ".%s", type);
        bool is_named = format && strcmp(type, format) == 0;
        bool is_implied = !format && command_output_has_extension(request->settings->output, extension);
        if (is_named || is_implied)
            return show_as(request, selected, type);
    }
    if (format)
        return error_new("--format: \"%s\" is not one of " GRAPH_FORMATS, format);
    return show_as(request, selected, "dot");
}

static struct error *show_web(const struct view_request *request, const struct selected_profile *selected) {
    AUTO_BUFFER dot = {0};
    AUTO_BUFFER path = {0};
    struct error *err = write_dot(request, selected, &dot);
    if (!err)
        err = broker_client_browse(buffer_bytes(&dot), &path);
    if (err)
        return err;
    terminal_wrap(request->display.terminal, STYLE_PLAIN, "Opening %s", path.data);
    return NULL;
}

#define IMAGE_COMMAND(table, ...) \
    .usage = "INPUT…", VIEW_COMMAND(table, .shapes = SHAPE_PROFILES, .one_bundle = true, .draws = true, __VA_ARGS__)

const struct command flame_command = {
    .name = "flame",
    .summary = "A flame graph as SVG, which zooms and searches in a browser.",
    .examples = "  cprof-triage flame bundle.tar.gz -o cpu.svg\n"
                "  cprof-triage flame bundle.tar.gz --profile heap --base @first -o growth.svg\n",
    IMAGE_COMMAND(flame_flags, .show_profile = show_flame),
};

const struct command graph_command = {
    .name = "graph",
    .summary = "The call graph, as DOT or as a picture.",
    .examples = "  cprof-triage graph bundle.tar.gz -o calls.svg\n"
                "  cprof-triage graph bundle.tar.gz --focus ServeHTTP -n 30 -o calls.png\n",
    IMAGE_COMMAND(graph_flags, .show_profile = show_graph),
};

const struct command web_command = {
    .name = "-web",
    .summary = "The call graph, in a browser.",
    .examples = "  cprof-triage -web cpu.prof\n",
    IMAGE_COMMAND(pruning_flags, .browses = true, .show_profile = show_web),
};

#define FORMAT_COMMAND(type) \
    static struct error *show_##type(const struct view_request *request, const struct selected_profile *selected) { \
        return show_as(request, selected, #type); \
    } \
    const struct command type##_command = { \
        .name = "-" #type, \
        .summary = "The same as graph --format " #type ".", \
        .examples = "  cprof-triage -" #type " -output calls." #type " cpu.prof\n", \
        IMAGE_COMMAND(pruning_flags, .show_profile = show_##type), \
    }

FORMAT_COMMAND(dot);
FORMAT_COMMAND(svg);
FORMAT_COMMAND(png);
FORMAT_COMMAND(gif);
FORMAT_COMMAND(pdf);
