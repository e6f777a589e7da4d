#include "store/manifest.h"

#include "base/timestamp.h"
#include "os/fd.h"
#include "store/manifest_json.h"

static const enum manifest_key remark_keys[REMARK_TYPE_COUNT] = {
    [REMARK_FAILED] = MANIFEST_FAILED,
    [REMARK_ABSENT] = MANIFEST_ABSENT,
    [REMARK_NOTE] = MANIFEST_NOTES,
};

struct manifest *manifest_new(void) {
    struct manifest *manifest = xmalloc(sizeof *manifest);
    *manifest = (struct manifest){
        .arena = arena_new(),
        .target_names = interner_new(),
        .file_paths = interner_new(),
        .dropped_paths = interner_new(),
        .journal_fd = -1,
    };
    return manifest;
}

static void free_file(const struct manifest_file *file) {
    free((char *)file->path);
    free((char *)file->target);
    free((char *)file->kind);
}

static void free_remark(const struct manifest_remark *remark) {
    free((char *)remark->target);
    free((char *)remark->capture);
    free((char *)remark->file);
    free((char *)remark->text);
}

static void close_journal(struct manifest *manifest) {
    if (manifest->journal_fd >= 0)
        close(manifest->journal_fd);
    manifest->journal_fd = -1;
}

void manifest_free(struct manifest *manifest) {
    close_journal(manifest);
    vec_each(file, &manifest->files)
        free_file(file);
    for (enum remark_type type = 0; type < REMARK_TYPE_COUNT; type++) {
        vec_each(remark, &manifest->remarks[type])
            free_remark(remark);
        vec_free(&manifest->remarks[type]);
    }
    vec_free(&manifest->targets);
    vec_free(&manifest->files);
    vec_free(&manifest->events);
    vec_free(&manifest->dropped);
    cJSON_Delete(manifest->redactions);
    interner_free(manifest->target_names);
    interner_free(manifest->file_paths);
    interner_free(manifest->dropped_paths);
    arena_free(manifest->arena);
    free(manifest);
}

/* Frees `json`. A failed write ends the journal, because only its last line may be truncated. */
static void write_journal_line(struct manifest *manifest, cJSON *json) {
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    AUTO_FREE char *line = xasprintf("%s\n", text);
    if (manifest->journal_fd >= 0 && fd_write(manifest->journal_fd, bytes_of(line)) < strlen(line))
        close_journal(manifest);
}

void manifest_start_journal(struct manifest *manifest, int fd) {
    close_journal(manifest);
    manifest->journal_fd = fd;
    write_journal_line(manifest, manifest_json_all(manifest));
}

static void add_key(struct manifest *manifest, enum manifest_key key) {
    for (size_t i = 0; i < manifest->key_count; i++)
        if (manifest->keys[i] == key)
            return;
    manifest->keys[manifest->key_count++] = key;
}

static void value_changed(struct manifest *manifest, enum manifest_key key) {
    add_key(manifest, key);
    write_journal_line(manifest, manifest_json_value_update(manifest, key));
}

static void entry_changed(struct manifest *manifest, enum manifest_key list, size_t index) {
    add_key(manifest, list);
    write_journal_line(manifest, manifest_json_entry_update(manifest, list, index));
}

static const char *copy_string(struct manifest *manifest, const char *text) {
    return arena_copy(manifest->arena, bytes_of(text));
}

/* The JSON has milliseconds. Rounding down here makes times compare as they do for the bundle's reader. */
static int64_t round_time(int64_t time) {
    return time - (time % MILLISECOND + MILLISECOND) % MILLISECOND;
}

void manifest_begin(struct manifest *manifest, const char *ticket, const char *note, int64_t start, int64_t duration,
                    int64_t interval) {
    if (ticket) {
        manifest->ticket = copy_string(manifest, ticket);
        value_changed(manifest, MANIFEST_TICKET);
    }
    if (note) {
        manifest->note = copy_string(manifest, note);
        value_changed(manifest, MANIFEST_NOTE);
    }
    manifest_set_start(manifest, start);
    manifest_set_duration(manifest, duration);
    manifest_set_interval(manifest, interval);
    add_key(manifest, MANIFEST_TARGETS);
    add_key(manifest, MANIFEST_FILES);
    for (enum remark_type type = 0; type < REMARK_TYPE_COUNT; type++)
        add_key(manifest, remark_keys[type]);
}

void manifest_set_start(struct manifest *manifest, int64_t start) {
    manifest->start = start;
    value_changed(manifest, MANIFEST_START);
}

void manifest_set_end(struct manifest *manifest, int64_t end) {
    manifest->end = end;
    value_changed(manifest, MANIFEST_END);
}

void manifest_set_duration(struct manifest *manifest, int64_t duration) {
    manifest->duration = duration;
    value_changed(manifest, MANIFEST_DURATION);
}

void manifest_set_interval(struct manifest *manifest, int64_t interval) {
    manifest->interval = interval;
    value_changed(manifest, MANIFEST_INTERVAL);
}

void manifest_set_outcome(struct manifest *manifest, bool interrupted) {
    manifest->interrupted = interrupted;
    value_changed(manifest, MANIFEST_OUTCOME);
}

void manifest_set_command(struct manifest *manifest, struct manifest_command command) {
    command.program = copy_string(manifest, command.program);
    manifest->command = command;
    value_changed(manifest, MANIFEST_COMMAND);
}

void manifest_set_trigger(struct manifest *manifest, struct manifest_trigger trigger) {
    trigger.cause = copy_string(manifest, trigger.cause);
    trigger.condition = copy_string(manifest, trigger.condition);
    trigger.readings = copy_string(manifest, trigger.readings);
    trigger.target = copy_string(manifest, trigger.target);
    trigger.time = round_time(trigger.time);
    manifest->trigger = trigger;
    value_changed(manifest, MANIFEST_TRIGGER);
}

void manifest_set_redactions(struct manifest *manifest, cJSON *counts) {
    cJSON_Delete(manifest->redactions);
    manifest->redactions = counts;
    value_changed(manifest, MANIFEST_REDACTIONS);
}

void manifest_add_remark(struct manifest *manifest, enum remark_type type, struct manifest_remark remark) {
    remark.target = xstrdup(remark.target);
    remark.capture = xstrdup(remark.capture);
    remark.file = xstrdup(remark.file);
    remark.text = xstrdup(remark.text);
    remark.time = round_time(remark.time);
    vec_push(&manifest->remarks[type], remark);
    entry_changed(manifest, remark_keys[type], manifest->remarks[type].count - 1);
}

void manifest_add_event(struct manifest *manifest, struct manifest_event event) {
    event.target = copy_string(manifest, event.target);
    event.kind = copy_string(manifest, event.kind);
    vec_push(&manifest->events, event);
    entry_changed(manifest, MANIFEST_EVENTS, manifest->events.count - 1);
}

void manifest_put_target(struct manifest *manifest, struct manifest_target target) {
    target.name = copy_string(manifest, target.name);
    target.address = copy_string(manifest, target.address);
    target.service = copy_string(manifest, target.service);
    target.version = copy_string(manifest, target.version);
    target.node = copy_string(manifest, target.node);
    target.group = copy_string(manifest, target.group);
    target.folder = copy_string(manifest, target.folder);
    size_t index = interner_add(manifest->target_names, bytes_of(target.name));
    *vec_at(&manifest->targets, index) = target;
    entry_changed(manifest, MANIFEST_TARGETS, index);
}

void manifest_put_file(struct manifest *manifest, struct manifest_file file) {
    file.path = xstrdup(file.path);
    file.target = xstrdup(file.target);
    file.kind = xstrdup(file.kind);
    file.start = round_time(file.start);
    size_t index = interner_add(manifest->file_paths, bytes_of(file.path));
    struct manifest_file *entry = vec_at(&manifest->files, index);
    free_file(entry);
    *entry = file;
    entry_changed(manifest, MANIFEST_FILES, index);
}

void manifest_put_dropped(struct manifest *manifest, const struct manifest_file *file, bool partly) {
    size_t index = interner_add(manifest->dropped_paths, bytes_of(file->path));
    *vec_at(&manifest->dropped, index) = (struct manifest_dropped){
        .path = copy_string(manifest, file->path),
        .target = copy_string(manifest, file->target),
        .kind = copy_string(manifest, file->kind),
        .partly = partly,
    };
    entry_changed(manifest, MANIFEST_DROPPED, index);
}

void manifest_filter_files(struct manifest *manifest, manifest_file_filter *keep, void *context) {
    __typeof__(manifest->files) old_files = manifest->files;
    manifest->files = (__typeof__(manifest->files)){0};
    interner_free(manifest->file_paths);
    manifest->file_paths = interner_new();
    vec_each(old, &old_files) {
        struct manifest_file file = *old;
        if (!keep(context, &file)) {
            free_file(old);
            continue;
        }
        file.path = xstrdup(file.path);
        free((char *)old->path);
        struct manifest_file *entry = vec_at(&manifest->files, interner_add(manifest->file_paths, bytes_of(file.path)));
        free_file(entry);
        *entry = file;
    }
    vec_free(&old_files);
}

void manifest_remove_remarks_before(struct manifest *manifest, int64_t time) {
    for (enum remark_type type = 0; type < REMARK_TYPE_COUNT; type++) {
        size_t kept = 0;
        vec_each(remark, &manifest->remarks[type]) {
            if (remark->time < time)
                free_remark(remark);
            else
                manifest->remarks[type].items[kept++] = *remark;
        }
        manifest->remarks[type].count = kept;
    }
}
