#include "views/profile/flame_svg.h"

#include <math.h>

#include "base/embedded_file.h"
#include "facts/stacks/function_name.h"
#include "views/profile/flame_layout.h"
#include "views/text/quantity.h"
#include "views/text/xml_escape.h"

extern const struct embedded_file flame_script[];

enum { DEFAULT_FRAMES = 10000 };

/* Sizes in pixels. flame.js reads those that it needs from the SVG's attributes. */
enum { WIDTH = 1200, MARGIN = 10, TOP = 84, ROW_HEIGHT = 18, PADDING = 3 };
#define CHARACTER_WIDTH 7.25

static const char style[] = "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1b1b1b;white-space:pre}"
                            "#heading{font-size:15px;font-weight:bold}#hint,#note{fill:#666}"
                            "#frames g{cursor:pointer}#frames text{pointer-events:none}"
                            "#frames rect{stroke:#fff;stroke-width:.5}#frames g:hover rect{stroke:#000}"
                            "#frames .match rect{fill:#e879f9}#frames .above{opacity:.55}#frames .away{display:none}";

/* Red is an increase, and blue a decrease. The color is stronger the more of the frame's width is net change. */
static void put_diff_color(FILE *out, const struct flame_frame *frame) {
    enum { GREY = 232 };
    double net = frame->width > 0 ? (double)frame->value / frame->width : 0;
    int pale = GREY - (int)(100 * fmin(1, fabs(net)));
    if (net > 0)
        fprintf(out, "#%02x%02x%02x", 245, pale, pale);
    else if (net < 0)
        fprintf(out, "#%02x%02x%02x", pale, (pale + GREY) / 2, 250);
    else
        fprintf(out, "#%02x%02x%02x", GREY, GREY, GREY);
}

/* The color is a hash of the package's name, so it is the same in every flame graph. */
static void put_package_color(FILE *out, const char *function) {
    static const char *const colors[] = {"#f9c98b", "#f6b0a0", "#f3e08a", "#bfe3a0", "#a5dcd0", "#a9d0f5",
                                         "#f7d9b5", "#dccaa4", "#d3e8c4", "#c5c9f2", "#f5c4cf", "#c8dde6"};
    struct bytes package = function_name_parse(bytes_of(function)).package;
    size_t hash = 0;
    for (size_t i = 0; i < package.length; i++)
        hash = (hash * 31 + (uint8_t)package.data[i]) % 1000003;
    fputs(colors[hash % COUNT_OF(colors)], out);
}

/* A long name is truncated at its start, because its end is more specific. If even the part after the last dot does not
 * fit, that part is shown, truncated at its end. flame.js does the same. */
static void put_label(FILE *out, const char *name, double width) {
    double columns = (width - 2 * PADDING) / CHARACTER_WIDTH;
    if (columns < 3)
        return;
    const char *dot = strrchr(name, '.');
    const char *last_part = dot ? dot + 1 : name;
    AUTO_BUFFER label = {0};
    if ((double)strlen(last_part) + 2 > columns)
        terminal_add_truncated(&label, bytes_of(last_part), (size_t)columns, TRUNCATE_END);
    else
        terminal_add_truncated(&label, bytes_of(name), (size_t)columns, TRUNCATE_START);
    xml_escape_put(out, buffer_text(&label));
}

/* A width is a sum of integers, and printf formats an integer much faster than a double. */
static void put_width(FILE *out, const char *before, double width) {
    if (width < 1e17)
        fprintf(out, "%s%lld", before, (long long)width);
    else
        fprintf(out, "%s%.17g", before, width);
}

static void put_frame(const struct display *display, const struct selected_profile *selected,
                      const struct flame_frame *frame, double root_width) {
    FILE *out = display->terminal->out;
    AUTO(arena) scratch = arena_new();
    const char *function = frame->depth ? pool_function(selected->profile->pool, frame->function) : "all";
    if (!*function)
        function = "<unknown>";
    const char *name = display_name(display, scratch, function);
    double x = MARGIN + frame->start / root_width * (WIDTH - 2 * MARGIN);
    double width = frame->width / root_width * (WIDTH - 2 * MARGIN);
    unsigned y = TOP + frame->depth * ROW_HEIGHT;
    fprintf(out, "<g data-parent=\"%u", frame->parent);
    put_width(out, "\" data-start=\"", frame->start);
    put_width(out, "\" data-width=\"", frame->width);
    fputs("\" data-label=\"", out);
    xml_escape_put(out, name);
    fputs("\"><title>", out);
    xml_escape_put(out, function);
    fprintf(out, "\n%s%s (%s)</title><rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%d\" fill=\"",
            selected->base && frame->value > 0 ? "+" : "",
            quantity_format(frame->value, profile_type_unit(selected->profile, selected->type)).text,
            quantity_percent(frame->value, selected->total).text, units_fixed(x, 2, "").text, y,
            units_fixed(width, 2, "").text, ROW_HEIGHT);
    if (selected->base)
        put_diff_color(out, frame);
    else if (frame->depth)
        put_package_color(out, function);
    else
        fputs("#ddd", out);
    fprintf(out, "\"/><text x=\"%s\" y=\"%u\">", units_fixed(x + PADDING, 2, "").text, y + ROW_HEIGHT - 5);
    put_label(out, name, width);
    fputs("</text></g>\n", out);
}

static void put_text(FILE *out, const char *id, unsigned y, const char *text, double max_width) {
    fprintf(out, "<text id=\"%s\" x=\"%d\" y=\"%u\">", id, MARGIN, y);
    AUTO_BUFFER truncated = {0};
    terminal_add_truncated(&truncated, bytes_of(text), (size_t)(max_width / CHARACTER_WIDTH), TRUNCATE_END);
    xml_escape_put(out, buffer_text(&truncated));
    fputs("</text>\n", out);
}

static void put_captions(FILE *out, const struct selected_profile *selected, const struct flame_layout *layout,
                         bool inverted) {
    AUTO_BUFFER line = {0};
    display_add_title(&line, selected);
    fputs("<title>", out);
    xml_escape_put(out, buffer_text(&line));
    fputs("</title>\n", out);
    put_text(out, "heading", 24, buffer_text(&line), WIDTH * 0.6);
    buffer_set_length(&line, 0);
    display_add_total(&line, selected);
    if (inverted)
        buffer_add_text(&line, " · leaves first");
    if (selected->base)
        buffer_add_text(&line, " · red is more, blue is less");
    put_text(out, "total", 46, buffer_text(&line), WIDTH - 2 * MARGIN);
    put_text(out, "hint", 72, "", WIDTH);
    buffer_set_length(&line, 0);
    if (layout->omitted)
        buffer_printf(&line, "%s narrow or deep frames are left out; --focus or -n shows more.",
                      units_number((double)layout->omitted).text);
    if (layout->depth == 0)
        buffer_add_text(&line, "There are no stacks to show.");
    put_text(out, "note", TOP + (layout->depth + 2) * ROW_HEIGHT, buffer_text(&line), WIDTH);
}

void flame_svg_print(const struct display *display, const struct selected_profile *selected, bool inverted) {
    FILE *out = display->terminal->out;
    struct flame_layout layout =
        flame_layout_of(selected->profile, selected->type, inverted, display->limit ? display->limit : DEFAULT_FRAMES);
    unsigned height = TOP + (layout.depth + 3) * ROW_HEIGHT;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" data-margin=\"%d\" "
            "data-padding=\"%d\" data-character=\"%g\" data-total=\"%.17g\">\n"
            "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, MARGIN, PADDING, CHARACTER_WIDTH,
            selected->base ? layout.frames.items[0].width : (double)selected->total, style);
    put_captions(out, selected, &layout, inverted);
    fputs("<g id=\"frames\">\n", out);
    vec_each(frame, &layout.frames)
        put_frame(display, selected, frame, fmax(1, layout.frames.items[0].width));
    fprintf(out, "</g>\n<script><![CDATA[\n%.*s]]></script>\n</svg>\n", BYTES_ARG(flame_script[0].content));
    vec_free(&layout.frames);
}
