#include "core/target_list.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "core/target_report.h"

enum { MAX_NAME_BYTES = 120 };

static struct target *add_target(struct target_list *targets) {
    struct target *target = xmalloc(sizeof *target);
    *target = (struct target){
        .context = targets->context,
        .folder = "",
        .version = "",
        .node = "",
        .reporter = targets->reporter,
        .messages = target_messages_new(target),
    };
    vec_push(targets, target);
    targets->context->target_count = targets->count;
    return target;
}

struct target *target_list_add_address(struct target_list *targets, const struct address *address) {
    struct target *target = add_target(targets);
    target->has_address = true;
    target->access.address = *address;
    return target;
}

struct target *target_list_add_local(struct target_list *targets) {
    struct target *target = add_target(targets);
    target->local = true;
    return target;
}

static void free_target(struct target *target) {
    target_messages_free(target);
    vec_free(&target->processes);
    free(target);
}

void target_list_remove(struct target_list *targets, size_t index) {
    free_target(targets->items[index]);
    targets->count--;
    for (size_t i = index; i < targets->count; i++)
        targets->items[i] = targets->items[i + 1];
    targets->context->target_count = targets->count;
}

void target_list_release(struct target_list *targets) {
    vec_each(target, targets)
        free_target(*target);
    vec_free(targets);
}

/* The host's name. If the run has several targets, a suffix tells them apart. The caller frees it. */
static char *default_name(const struct target *target) {
    const struct address *address = &target->access.address;
    if (target->origin.name)
        return xstrdup(target->origin.name);
    char hostname[HOST_NAME_MAX + 1] = "localhost";
    gethostname(hostname, sizeof hostname - 1);
    const char *host = target->local ? hostname : address->host;
    if (target->context->target_count == 1)
        return xstrdup(host);
    if (target->all_processes)
        return xasprintf("%s-all", host);
    if (!target->has_address)
        return xasprintf("%s-pid%d", host, (int)target->pid);
    if (address->socket_path)
        return xasprintf("%s-%.*s", host, BYTES_ARG(bytes_base_name(bytes_of(address->socket_path))));
    return xasprintf("%s-%u%s", host, address->port, address->prefix);
}

/* Makes `name` safe as a folder name. */
static const char *sanitize_name(struct arena *arena, const char *name) {
    char *safe = arena_copy(arena, bytes_prefix(bytes_of(name), MAX_NAME_BYTES));
    for (size_t i = 0; safe[i]; i++) {
        bool is_allowed = isalnum((unsigned char)safe[i]) || safe[i] == '-' || (safe[i] == '.' && i > 0);
        if (!is_allowed)
            safe[i] = '_';
    }
    return safe;
}

static void assign_name(struct target *target, struct interner *used_names) {
    const struct run_context *ctx = target->context;
    AUTO_FREE char *name = default_name(target);
    AUTO_FREE char *masked = redact_text(ctx->redactor, name);
    const char *base = sanitize_name(ctx->arena, masked);
    target->name = base;
    for (size_t i = 2; interner_find(used_names, bytes_of(target->name)) != INTERNER_NOT_FOUND; i++)
        target->name = arena_printf(ctx->arena, "%s-%zu", base, i);
    interner_add(used_names, bytes_of(target->name));
    if (ctx->target_count > 1)
        target->folder = arena_printf(ctx->arena, "targets/%s", target->name);
}

/* Local files are collected once in a run: for its first local target, or else for its first target. */
static struct target *local_files_owner(const struct target_list *targets) {
    vec_each(target, targets)
        if ((*target)->local)
            return *target;
    return targets->items[0];
}

void target_list_finalize(struct target_list *targets) {
    AUTO(interner) used_names = interner_new();
    vec_each(target, targets)
        assign_name(*target, used_names);
    local_files_owner(targets)->owns_local_files = true;
}
