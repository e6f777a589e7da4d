#include "report/rules/rule_catalog.h"

#include "facts/facts.h"
#include "parse/regex.h"
#include "views/text/table.h"

static const struct table_column two_columns[] = {{.align_left = true}, {.align_left = true}};

/* Whether a condition can raise the rule's severity. */
static bool may_escalate(const struct rule *rule) {
    if (rule->critical)
        return rule->severity < SEVERITY_CRITICAL;
    return rule->warning && rule->severity < SEVERITY_WARNING;
}

void rule_catalog_print_rules(const struct rulebook *book, const struct terminal *terminal) {
    static const struct table_column columns[] = {
        {.title = "rule", .align_left = true},
        {.title = "severity", .align_left = true},
        {.title = "kind", .align_left = true, .drop_order = 2},
        {.title = "table", .align_left = true, .drop_order = 3},
        {.title = "from", .align_left = true, .drop_order = 1},
        {.title = "about", .align_left = true, .shrinks = true, .preferred_width = 50},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (const struct rule *rule = book->rules; rule < book->rules + book->rule_count; rule++) {
        const char *severity =
            arena_printf(table_arena(table), "%s%s", rule_severity_name(rule->severity), may_escalate(rule) ? "+" : "");
        enum terminal_style style = STYLE_PLAIN;
        if (!rule->enabled) {
            style = STYLE_DIM;
            severity = "disabled";
        }
        const char *file = rulebook_is_user_node(book, rule->source) ? rule->source->file : "";
        table_add(table, style, rule->id, severity, rule->kind, rule->table->name, file, rule->about);
    }
    table_print(table, terminal);
}

static void print_heading(const struct terminal *terminal, const char *heading) {
    fputc('\n', terminal->out);
    terminal_wrap(terminal, STYLE_BOLD, "%s", heading);
}

static void print_keys(const struct terminal *terminal, const struct yaml_node *map) {
    AUTO_BUFFER keys = {0};
    for (size_t i = 0; i < map->count; i++)
        buffer_printf(&keys, "%s%s", i ? ", " : "", map->keys[i]->text);
    struct terminal wrapped = *terminal;
    if (!wrapped.width)
        wrapped.width = 100;
    terminal_wrap(&wrapped, STYLE_PLAIN, "%s", buffer_text(&keys));
}

void rule_catalog_print_vocabulary(const struct rulebook *book, const struct terminal *terminal) {
    terminal_wrap(terminal, STYLE_BOLD, "Tables, for `for:`. `rules explain TABLE` lists the columns of one.");
    AUTO(table) tables = table_new(two_columns, COUNT_OF(two_columns));
    for (const struct schema *const *schema = table_registry_schemas; *schema; schema++)
        table_add(tables, STYLE_PLAIN, (*schema)->name, (*schema)->description);
    table_print(tables, terminal);

    print_heading(terminal, "Names that every rule can use");
    print_keys(terminal, book->let);
    print_heading(terminal, "Common names, for metric(\"NAME\"). `cprof-triage metrics BUNDLE` lists a product's own.");
    print_keys(terminal, book->metrics);

    print_heading(terminal, "Functions");
    AUTO(table) functions = table_new(two_columns, COUNT_OF(two_columns));
    for (size_t i = 0; expr_function_at(i); i++) {
        const struct expr_function *function = expr_function_at(i);
        const char *signature = arena_printf(table_arena(functions), "%s(%s)", function->name, function->arguments);
        table_add(functions, STYLE_PLAIN, signature, function->description);
    }
    table_print(functions, terminal);
}

void rule_catalog_print_columns(const struct schema *schema, const struct terminal *terminal) {
    static const struct table_column columns[] = {{.title = "column", .align_left = true},
                                                  {.title = "unit", .align_left = true},
                                                  {.title = "meaning", .align_left = true}};
    terminal_wrap(terminal, STYLE_BOLD, "%s: %s", schema->name, schema->description);
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (const struct schema_column *column = schema->columns; column->name; column++)
        table_add(table, STYLE_PLAIN, column->name, value_kind_name(column->type), column->description);
    table_print(table, terminal);
}

/* Appends a YAML scalar on one line, in single quotes unless it is safe without. */
static void add_scalar(struct buffer *out, const char *text) {
    AUTO(regex) plain = regex_must_compile("^[\\w(](?!.*(?:: | #|:$| $)).*\\z");
    bool quoted = !regex_matches(plain, bytes_of(text));
    if (quoted)
        buffer_add_byte(out, '\'');
    for (; *text; text++) {
        if (*text == '\n')
            buffer_add_byte(out, ' ');
        else if (*text == '\'' && quoted)
            buffer_add_text(out, "''");
        else
            buffer_add_byte(out, *text);
    }
    if (quoted)
        buffer_add_byte(out, '\'');
}

static void end_line(const struct terminal *terminal, struct buffer *line) {
    terminal_line(terminal, STYLE_PLAIN, "%s", buffer_text(line));
    buffer_set_length(line, 0);
}

/* Prints a node in YAML's block style. `line` has the text before it on its first line. Its other lines start at
 * `indent`. */
static void print_node(const struct terminal *terminal, const struct yaml_node *node, struct buffer *line, int indent) {
    if (node->count == 0) {
        if (node->type == YAML_SCALAR)
            add_scalar(line, node->text);
        else
            buffer_add_text(line, node->type == YAML_MAP ? "{}" : "[]");
        end_line(terminal, line);
        return;
    }
    /* A collection under a key starts on the next line. */
    if (bytes_ends_with(buffer_bytes(line), ": ")) {
        buffer_set_length(line, line->length - 1);
        end_line(terminal, line);
    }
    for (size_t i = 0; i < node->count; i++) {
        if (line->length == 0)
            buffer_printf(line, "%*s", indent, "");
        if (node->type == YAML_MAP) {
            add_scalar(line, node->keys[i]->text);
            buffer_add_text(line, ": ");
        } else {
            buffer_add_text(line, "- ");
        }
        print_node(terminal, node->items[i], line, indent + 2);
    }
}

void rule_catalog_print_rule(const struct rule *rule, const struct terminal *terminal) {
    struct terminal unwrapped = *terminal;
    unwrapped.width = 0;
    terminal_line(&unwrapped, STYLE_DIM, "# %s:%u", rule->source->file, rule->source->line);
    fputs("rules:\n", terminal->out);
    AUTO_BUFFER line = {0};
    buffer_add_text(&line, "  - ");
    print_node(&unwrapped, rule->source, &line, 4);
}
