#include "commands/shell/completion.h"

#include "base/text.h"
#include "commands/pprof_compat.h"
#include "commands/view/view_flags.h"
#include "facts/stacks/function_name.h"

struct completer {
    const struct bundle *bundle;
    struct arena *arena;
    const char *word;
    completion_list *offers;
};

/* Text from a bundle goes into the line being edited only if it is one harmless word. */
static void add(const struct completer *offering, const char *text) {
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text));
    if (*text && strcmp(buffer_text(&visible), text) == 0 && !strpbrk(text, " '\""))
        vec_push(offering->offers, text);
}

static void offer(const struct completer *offering, const char *text) {
    if (bytes_starts_with(bytes_of(text), offering->word))
        add(offering, text);
}

static void offer_flags(const struct completer *offering, struct flag_list flags, const char *dashes) {
    vec_each(flag, &flags) {
        bool valued = !*dashes && flag->type != FLAG_TYPE_SWITCH && flag->type != FLAG_TYPE_PRESET;
        if (flag->name[1])
            offer(offering, arena_printf(offering->arena, "%s%s%s", dashes, flag->name, valued ? "=" : ""));
    }
}

/* Short names up to their arguments: those that start with the word, or else those that hold it. */
static void offer_functions(const struct completer *offering) {
    const struct pool *pool = offering->bundle->pool;
    AUTO_VEC(const char *) holding = {0};
    for (function_id id = 1; id < pool_function_count(pool); id++) {
        if (!strstr(pool_function(pool, id), offering->word))
            continue;
        struct bytes name = bytes_of(function_name_shorten(offering->arena, pool_function(pool, id)));
        if (bytes_contains(name, "…"))
            name.length = (size_t)MAX(bytes_find(name, "…") - 1, 0);
        const char *text = arena_copy(offering->arena, name);
        offer(offering, text);
        if (strstr(text, offering->word))
            vec_push(&holding, text);
    }
    bool none_starts = offering->offers->count == 0;
    for (size_t i = 0; none_starts && i < holding.count; i++)
        add(offering, holding.items[i]);
}

static void offer_from_bundle(const struct completer *offering, size_t setting) {
    vec_each(target, &offering->bundle->targets) {
        if (setting == VIEW_AT(selection.target))
            offer(offering, (*target)->name);
        vec_each(profile, &(*target)->evidence.profiles) {
            if (setting == VIEW_AT(selection.kind))
                offer(offering, profile_kind_name((*profile)->kind));
            for (size_t i = 0; setting == VIEW_AT(selection.sample_index) && i < (*profile)->types.count; i++)
                offer(offering, profile_type_name(*profile, i));
        }
    }
}

static void offer_values(const struct completer *offering, const struct flag *flag) {
    if (flag->type == FLAG_TYPE_CHOICE) {
        for (struct bytes rest = bytes_of(flag->value_name); rest.length;)
            offer(offering, arena_copy(offering->arena, bytes_cut(&rest, '|')));
    } else if (flag->offset >= VIEW_AT(filters.focus) && flag->offset <= VIEW_AT(filters.show_from)) {
        offer_functions(offering);
    } else {
        offer_from_bundle(offering, flag->offset);
    }
}

/* The option whose value comes next, after "NAME=", "--NAME=" or "--NAME ". */
static const struct flag *awaiting_value(struct flag_list flags, struct bytes before) {
    bool joined = bytes_ends_with(before, "=");
    before = bytes_trim(bytes_prefix(before, before.length - joined));
    struct bytes name = bytes_skip(before, (size_t)(bytes_find_last(before, ' ') + 1));
    bool dashed = bytes_consume(&name, "--") || bytes_consume(&name, "-");
    const struct flag *flag = joined || dashed ? flags_find(flags, name) : NULL;
    return flag && flags_takes_value(flag) ? flag : NULL;
}

void completion_suggest(void *context, struct arena *arena, struct bytes before, struct bytes word,
                        completion_list *offers) {
    const struct completion_context *completion = context;
    struct completer offering = {completion->bundle, arena, arena_copy(arena, word), offers};
    struct bytes rest = before;
    struct bytes first = bytes_word(&rest);
    const struct command *command = first.length ? command_find(first) : NULL;
    struct flag_list flags = command ? flags_list(arena, command->flags) : completion->settings;
    const struct flag *flag = awaiting_value(flags, before);
    if (flag) {
        offer_values(&offering, flag);
    } else if (first.length == 0 || bytes_is(first, "help")) {
        for (size_t i = 0; pprof_compat_name(i); i++)
            if (!command_find(bytes_of(pprof_compat_name(i))))
                offer(&offering, pprof_compat_name(i));
        for (size_t i = 0; command_at(i); i++)
            if (command_at(i)->run == view_run)
                offer(&offering, command_at(i)->name);
        if (first.length)
            return;
        offer(&offering, "findings");
        offer(&offering, "help");
        offer(&offering, "options");
        offer(&offering, "quit");
        offer_flags(&offering, flags, "");
    } else if (bytes_starts_with(word, "-")) {
        offer_flags(&offering, flags, bytes_starts_with(word, "--") ? "--" : "-");
    } else if (!command || (command->view && command->view->shapes == SHAPE_PROFILES)) {
        offer_functions(&offering);
    }
}
