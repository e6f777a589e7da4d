#include "facts/stacks/function_table.h"

enum { NOT_APP_ROLES = 1U << ROLE_RUNTIME | 1U << ROLE_LIBRARY | 1U << ROLE_FRAMEWORK | 1U << ROLE_ENTRY };

struct function_matches {
    struct bytes name; /* the form that patterns are matched against */
    const struct wait_reason *wait;
    const char *work, *handle_kept;
    bool wait_known, work_known, handle_kept_known;
};

static void parse_name(struct function_table *table, function_id id) {
    const char *name = pool_function(table->pool, id);
    struct function_name parts = function_name_parse(bytes_of(name));
    table->matches[id].name = parts.whole;
    table->functions[id] = (struct function_info){
        .name = name,
        .language = parts.language,
        .is_closure = parts.is_closure,
        .is_method = !bytes_equal(parts.owner, parts.package),
        .module = interner_add(table->name_parts, parts.module),
        .package = interner_add(table->name_parts, parts.package),
        .parent = interner_add(table->name_parts, parts.parent),
        .method = interner_add(table->name_parts, parts.method),
        .owner = interner_add(table->name_parts, parts.owner),
    };
}

/* What is cached about one source file or object file. */
struct file_info {
    unsigned roles;
    bool is_jvm_source;
    bool known;
};

typedef VEC(struct file_info) file_infos;

static bool is_jvm_source(struct bytes path) {
    static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (bytes_ends_with(path, extensions[i]))
            return true;
    return false;
}

/* By its name alone, "shop.Cart.add" could be Go's. Its source file decides. */
static void correct_languages(struct function_table *table) {
    AUTO_FREE file_infos sources = {0};
    for (frame_id id = 1; id < pool_frame_count(table->pool); id++) {
        const struct frame *frame = pool_frame(table->pool, id);
        struct file_info *source = vec_at(&sources, frame->file);
        if (!source->known) {
            source->is_jvm_source = is_jvm_source(bytes_of(pool_string(table->pool, frame->file)));
            source->known = true;
        }
        if (source->is_jvm_source)
            table->functions[frame->function].language = LANGUAGE_JAVA;
    }
}

/* Role patterns match a file as "@" and its name. */
static unsigned file_roles(const struct roles *roles, struct file_info *file, struct bytes name) {
    if (!file->known) {
        AUTO_FREE char *subject = xasprintf("@%.*s", BYTES_ARG(name));
        file->roles = roles_of(roles, LANGUAGE_NATIVE, bytes_of(subject));
        file->known = true;
    }
    return file->roles;
}

/* For each native or unnamed function, the roles that all of its frames get from their object files or source files.
 * The caller frees the array. */
static unsigned *find_file_roles(const struct function_table *table) {
    const struct pool *pool = table->pool;
    unsigned *by_function = xcalloc(table->count, sizeof *by_function);
    AUTO_FREE bool *seen = xcalloc(table->count, sizeof *seen);
    AUTO_FREE file_infos objects = {0};
    AUTO_FREE file_infos sources = {0};
    for (frame_id id = 1; id < pool_frame_count(pool); id++) {
        const struct frame *frame = pool_frame(pool, id);
        if (!frame->mapping)
            continue;
        unsigned *roles = &by_function[frame->function];
        bool is_native = frame->flags & FRAME_UNNAMED || table->functions[frame->function].language == LANGUAGE_NATIVE;
        if (is_native && !seen[frame->function])
            *roles = ~0U;
        seen[frame->function] = true;
        if (*roles == 0)
            continue;
        struct bytes object = bytes_base_name(bytes_of(pool_string(pool, pool_mapping(pool, frame->mapping)->file)));
        struct bytes source = bytes_of(pool_string(pool, frame->file));
        *roles &= file_roles(table->roles, vec_at(&objects, frame->mapping), object) |
                  file_roles(table->roles, vec_at(&sources, frame->file), source);
    }
    return by_function;
}

/* The roles `application` and `handler` override those that exempt a function from blame. */
static unsigned resolve_roles(unsigned roles) {
    if (roles_has(roles, ROLE_APPLICATION) || roles_has(roles, ROLE_HANDLER))
        roles &= ~(unsigned)NOT_APP_ROLES;
    return roles;
}

static void assign_roles(struct function_table *table, function_id id, unsigned roles_from_files) {
    struct function_info *function = &table->functions[id];
    unsigned roles_from_name = roles_of(table->roles, function->language, table->matches[id].name);
    unsigned roles = resolve_roles(roles_from_name | roles_from_files);
    function->roles = roles;
    function->is_app = *function->name && !(roles & NOT_APP_ROLES);
    function->is_system = roles_from_files & NOT_APP_ROLES;
    function->is_wrapper =
        !roles_has(roles, ROLE_HANDLER) && (function->is_closure || roles_has(roles, ROLE_MIDDLEWARE));
}

static void function_table_free(void *object) {
    struct function_table *table = object;
    interner_free(table->name_parts);
    interner_free(table->states);
    vec_free(&table->state_waits);
}

struct function_table *function_table_new(struct arena *arena, const struct pool *pool, const struct roles *roles) {
    size_t count = pool_function_count(pool);
    struct function_table *table = arena_one(arena, struct function_table);
    *table = (struct function_table){
        .pool = pool,
        .roles = roles,
        .functions = arena_array(arena, struct function_info, count),
        .count = count,
        .name_parts = interner_new(),
        .matches = arena_array(arena, struct function_matches, count),
        .states = interner_new(),
    };
    arena_defer(arena, function_table_free, table);
    interner_add(table->name_parts, bytes_of(""));
    table->main_package = interner_add(table->name_parts, bytes_of("main"));

    for (function_id id = 0; id < count; id++)
        parse_name(table, id);
    correct_languages(table);
    AUTO_FREE unsigned *roles_from_files = find_file_roles(table);
    for (function_id id = 0; id < count; id++)
        assign_roles(table, id, roles_from_files[id]);
    return table;
}

bool function_table_name_is_app(const struct function_table *table, const char *name) {
    struct function_name parts = function_name_parse(bytes_of(name));
    return !(resolve_roles(roles_of(table->roles, parts.language, parts.whole)) & NOT_APP_ROLES);
}

const struct wait_reason *function_table_wait(struct function_table *table, frame_id id) {
    const struct frame *frame = pool_frame(table->pool, id);
    struct function_matches *matches = &table->matches[frame->function];
    if (!matches->wait_known) {
        matches->wait = roles_wait(table->roles, table->functions[frame->function].language, matches->name);
        matches->wait_known = true;
    }
    enum wait_kind kind = WAIT_KIND_OTHER;
    if (!matches->wait && wait_marker_kind(frame, &kind))
        return roles_wait_of_kind(table->roles, kind);
    return matches->wait;
}

const struct wait_reason *function_table_state_wait(struct function_table *table, enum language language,
                                                    const char *state) {
    uintptr_t key[] = {(uintptr_t)state, language};
    uint32_t id = interner_add(table->states, KEY_OF(key));
    if (id == table->state_waits.count) {
        AUTO_FREE char *subject = xasprintf("[%s]", state);
        vec_push(&table->state_waits, roles_wait(table->roles, language, bytes_of(subject)));
    }
    return *vec_at(&table->state_waits, id);
}

const char *function_table_work(struct function_table *table, function_id id) {
    struct function_matches *matches = &table->matches[id];
    if (!matches->work_known) {
        matches->work = roles_work(table->roles, table->functions[id].language, matches->name);
        matches->work_known = true;
    }
    return matches->work;
}

const char *function_table_handle_kept(struct function_table *table, function_id id) {
    struct function_matches *matches = &table->matches[id];
    if (!matches->handle_kept_known) {
        matches->handle_kept = roles_handle_kept(table->roles, table->functions[id].language, matches->name);
        matches->handle_kept_known = true;
    }
    return matches->handle_kept;
}

const char *function_table_handle_opened(const struct function_table *table, function_id id) {
    return roles_handle_opened(table->roles, table->functions[id].language, table->matches[id].name);
}
