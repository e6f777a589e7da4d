#include "views/profile/flame_svg.h"

#include <math.h>

#include "base/embedded_file.h"
#include "facts/stacks/function_name.h"
#include "views/profile/flame_layout.h"
#include "views/text/quantity.h"
#include "views/text/xml_escape.h"

extern const struct embedded_file flame_script[];

/* In pixels. flame.js reads those that it needs from the picture. */
enum { WIDTH = 1200, MARGIN = 10, TOP = 84, ROW = 18, PADDING = 3, DEFAULT_FRAMES = 10000 };
#define CHARACTER_WIDTH 7.25

static const char style[] = "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1b1b1b;white-space:pre}"
                            "#heading{font-size:15px;font-weight:bold}#hint,#note{fill:#666}"
                            "#frames g{cursor:pointer}#frames text{pointer-events:none}"
                            "#frames rect{stroke:#fff;stroke-width:.5}#frames g:hover rect{stroke:#000}"
                            "#frames .match rect{fill:#e879f9}#frames .above{opacity:.55}#frames .away{display:none}";

/* A package keeps its colour from picture to picture. In a difference, red is more and blue is less. */
static void put_colour(FILE *out, const struct flame_frame *frame, const char *function, bool difference) {
    if (difference) {
        double net = frame->width > 0 ? (double)frame->value / frame->width : 0;
        int pale = 232 - (int)(100 * fmin(1, fabs(net)));
        fprintf(out, "#%02x%02x%02x", net > 0 ? 245 : pale, net > 0 ? pale : (pale + 232) / 2, net < 0 ? 250 : pale);
        return;
    }
    static const char *const colours[] = {"#f9c98b", "#f6b0a0", "#f3e08a", "#bfe3a0", "#a5dcd0", "#a9d0f5",
                                          "#f7d9b5", "#dccaa4", "#d3e8c4", "#c5c9f2", "#f5c4cf", "#c8dde6"};
    struct bytes package = function_name_parse(bytes_of(function)).package;
    size_t hash = 0;
    for (size_t i = 0; i < package.length; i++)
        hash = (hash * 31 + (uint8_t)package.data[i]) % 1000003;
    fputs(frame->depth ? colours[hash % COUNT_OF(colours)] : "#ddd", out);
}

/* A name loses its start, because its end says most; but not the start of its last part. flame.js does the same. */
static void put_label(FILE *out, const char *name, double width) {
    double columns = (width - 2 * PADDING) / CHARACTER_WIDTH;
    AUTO_BUFFER label = {0};
    const char *last_part = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    bool tight = (double)strlen(last_part) + 2 > columns;
    if (columns >= 3)
        terminal_add_truncated(&label, bytes_of(tight ? last_part : name), (size_t)columns,
                               tight ? TRUNCATE_END : TRUNCATE_START);
    xml_escape_put(out, buffer_text(&label));
}

/* A width is a sum of whole numbers, and printf is slow with a double. */
static void put_exact(FILE *out, const char *before, double width) {
    if (width < 1e17)
        fprintf(out, "%s%lld", before, (long long)width);
    else
        fprintf(out, "%s%.17g", before, width);
}

static void put_frame(const struct display *display, const struct selected_profile *subject,
                      const struct flame_frame *frame, double whole) {
    FILE *out = display->terminal->out;
    AUTO(arena) scratch = arena_new();
    const char *function = frame->depth ? pool_function(subject->profile->pool, frame->function) : "all";
    function = *function ? function : "<unknown>";
    const char *name = display_name(display, scratch, function);
    double x = MARGIN + frame->start / whole * (WIDTH - 2 * MARGIN);
    double width = frame->width / whole * (WIDTH - 2 * MARGIN);
    unsigned y = TOP + frame->depth * ROW;
    fprintf(out, "<g data-parent=\"%u", frame->parent);
    put_exact(out, "\" data-start=\"", frame->start);
    put_exact(out, "\" data-width=\"", frame->width);
    fputs("\" data-label=\"", out);
    xml_escape_put(out, name);
    fputs("\"><title>", out);
    xml_escape_put(out, function);
    fprintf(out, "\n%s%s (%s)</title><rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%d\" fill=\"",
            subject->base && frame->value > 0 ? "+" : "",
            quantity_format(frame->value, profile_type_unit(subject->profile, subject->type)).text,
            quantity_percent(frame->value, subject->total).text, units_fixed(x, 2, "").text, y,
            units_fixed(width, 2, "").text, ROW);
    put_colour(out, frame, function, subject->base != NULL);
    fprintf(out, "\"/><text x=\"%s\" y=\"%u\">", units_fixed(x + PADDING, 2, "").text, y + ROW - 5);
    put_label(out, name, width);
    fputs("</text></g>\n", out);
}

static void put_text(FILE *out, const char *id, unsigned y, const char *text, double room) {
    fprintf(out, "<text id=\"%s\" x=\"%d\" y=\"%u\">", id, MARGIN, y);
    AUTO_BUFFER fitted = {0};
    terminal_add_truncated(&fitted, bytes_of(text), (size_t)(room / CHARACTER_WIDTH), TRUNCATE_END);
    xml_escape_put(out, buffer_text(&fitted));
    fputs("</text>\n", out);
}

static void put_captions(FILE *out, const struct selected_profile *subject, const struct flame_layout *tree,
                         bool inverted) {
    AUTO_BUFFER line = {0};
    display_add_title(&line, subject);
    fputs("<title>", out);
    xml_escape_put(out, buffer_text(&line));
    fputs("</title>\n", out);
    put_text(out, "heading", 24, buffer_text(&line), WIDTH * 0.6);
    buffer_set_length(&line, 0);
    display_add_total(&line, subject);
    buffer_printf(&line, "%s%s", inverted ? " · leaves first" : "",
                  subject->base ? " · red is more, blue is less" : "");
    put_text(out, "total", 46, buffer_text(&line), WIDTH - 2 * MARGIN);
    put_text(out, "hint", 72, "", WIDTH);
    buffer_set_length(&line, 0);
    if (tree->omitted)
        buffer_printf(&line, "%s narrow or deep frames are left out; --focus or -n shows more.",
                      units_number((double)tree->omitted).text);
    if (tree->depth == 0)
        buffer_add_text(&line, "There are no stacks to show.");
    put_text(out, "note", TOP + (tree->depth + 2) * ROW, buffer_text(&line), WIDTH);
}

void flame_svg_print(const struct display *display, const struct selected_profile *subject, bool inverted) {
    FILE *out = display->terminal->out;
    struct flame_layout tree =
        flame_layout_of(subject->profile, subject->type, inverted, display->limit ? display->limit : DEFAULT_FRAMES);
    unsigned height = TOP + (tree.depth + 3) * ROW;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" data-margin=\"%d\" "
            "data-padding=\"%d\" data-character=\"%g\" data-total=\"%.17g\">\n"
            "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, MARGIN, PADDING, CHARACTER_WIDTH,
            subject->base ? tree.frames.items[0].width : (double)subject->total, style);
    put_captions(out, subject, &tree, inverted);
    fputs("<g id=\"frames\">\n", out);
    vec_each(frame, &tree.frames)
        put_frame(display, subject, frame, fmax(1, tree.frames.items[0].width));
    fprintf(out, "</g>\n<script><![CDATA[\n%.*s]]></script>\n</svg>\n", BYTES_ARG(flame_script[0].content));
    vec_free(&tree.frames);
}
