#include "commands/shell/completion.h"

#include "base/text.h"
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
#include "facts/stacks/function_name.h"

struct completer {
    const struct bundle *bundle;
    struct arena *arena;
    const char *word;
    completion_list *completions;
};

/* Text from a bundle is inserted into the line only if it is a single word with no quotes or control characters. */
static void add(const struct completer *completer, const char *text) {
    AUTO_BUFFER escaped = {0};
    text_add_escaped(&escaped, bytes_of(text));
    if (*text && strcmp(buffer_text(&escaped), text) == 0 && !strpbrk(text, " '\""))
        vec_push(completer->completions, text);
}

static void add_if_prefix(const struct completer *completer, const char *text) {
    if (bytes_starts_with(bytes_of(text), completer->word))
        add(completer, text);
}

static void add_flags(const struct completer *completer, struct flag_list flags, const char *dashes) {
    vec_each(flag, &flags) {
        bool needs_equals = !*dashes && flags_takes_value(flag);
        if (flag->name[1])
            add_if_prefix(completer,
                          arena_printf(completer->arena, "%s%s%s", dashes, flag->name, needs_equals ? "=" : ""));
    }
}

/* Adds the short names, without their arguments, that start with the word. If none does, it adds those that contain it.
 */
static void add_functions(const struct completer *completer) {
    const struct pool *pool = completer->bundle->pool;
    AUTO_VEC(const char *) containing = {0};
    for (function_id id = 1; id < pool_function_count(pool); id++) {
        if (!strstr(pool_function(pool, id), completer->word))
            continue;
        struct bytes name = bytes_of(function_name_shorten(completer->arena, pool_function(pool, id)));
        if (bytes_contains(name, "…"))
            name.length = (size_t)MAX(bytes_find(name, "…") - 1, 0);
        const char *text = arena_copy(completer->arena, name);
        add_if_prefix(completer, text);
        if (strstr(text, completer->word))
            vec_push(&containing, text);
    }
    bool no_prefix_match = completer->completions->count == 0;
    for (size_t i = 0; no_prefix_match && i < containing.count; i++)
        add(completer, containing.items[i]);
}

static void add_bundle_values(const struct completer *completer, size_t setting) {
    vec_each(target, &completer->bundle->targets) {
        if (setting == VIEW_AT(selection.target))
            add_if_prefix(completer, (*target)->name);
        vec_each(profile, &(*target)->evidence.profiles) {
            if (setting == VIEW_AT(selection.kind))
                add_if_prefix(completer, profile_kind_name((*profile)->kind));
            for (size_t i = 0; setting == VIEW_AT(selection.sample_index) && i < (*profile)->types.count; i++)
                add_if_prefix(completer, profile_type_name(*profile, i));
        }
    }
}

static void add_values(const struct completer *completer, const struct flag *flag) {
    if (flag->type == FLAG_TYPE_CHOICE) {
        for (struct bytes rest = bytes_of(flag->value_name); rest.length;)
            add_if_prefix(completer, arena_copy(completer->arena, bytes_cut(&rest, '|')));
    } else if (flag->offset >= VIEW_AT(filters.focus) && flag->offset <= VIEW_AT(filters.show_from)) {
        add_functions(completer);
    } else {
        add_bundle_values(completer, flag->offset);
    }
}

/* Returns the option whose value is being typed, after "NAME=", "--NAME=" or "--NAME ". */
static const struct flag *flag_awaiting_value(struct flag_list flags, struct bytes before) {
    bool has_equals = bytes_ends_with(before, "=");
    if (has_equals)
        before.length--;
    before = bytes_trim(before);
    struct bytes name = bytes_skip(before, (size_t)(bytes_find_last(before, ' ') + 1));
    bool has_dash = bytes_consume(&name, "-");
    bytes_consume(&name, "-");
    if (!has_equals && !has_dash)
        return NULL;
    const struct flag *flag = flags_find(flags, name);
    return flag && flags_takes_value(flag) ? flag : NULL;
}

static void add_view_names(const struct completer *completer) {
    for (size_t i = 0; view_table_pprof_report_name(i); i++) {
        const char *name = view_table_pprof_report_name(i);
        if (!view_table_find(bytes_of(name)))
            add_if_prefix(completer, name);
    }
    struct command_list views = view_table_commands();
    for (size_t i = 0; i < views.count; i++)
        add_if_prefix(completer, views.items[i]->name);
}

void completion_suggest(void *context, struct arena *arena, struct bytes before, struct bytes word,
                        completion_list *completions) {
    static const char *const builtins[] = {"findings", "help", "options", "quit"};
    const struct completion_context *shell = context;
    struct completer completer = {shell->bundle, arena, arena_copy(arena, word), completions};
    struct bytes rest = before;
    struct bytes first = bytes_word(&rest);
    const struct command *command = view_table_find(first);
    struct flag_list flags = command ? flags_list(arena, command->flags) : shell->settings;
    const struct flag *flag = flag_awaiting_value(flags, before);
    if (flag) {
        add_values(&completer, flag);
    } else if (bytes_is(first, "help")) {
        add_view_names(&completer);
    } else if (first.length == 0) {
        add_view_names(&completer);
        for (size_t i = 0; i < COUNT_OF(builtins); i++)
            add_if_prefix(&completer, builtins[i]);
        add_flags(&completer, flags, "");
    } else if (bytes_starts_with(word, "-")) {
        add_flags(&completer, flags, bytes_starts_with(word, "--") ? "--" : "-");
    } else if (!command || command->view->shapes == SHAPE_PROFILES) {
        add_functions(&completer);
    }
}
