/* The layout of loose files, and of any tree that no other layout recognises.
 *
 * Folders that are named after a time or a kind of file all belong to one process. Other folders are one process each,
 * but only if several of them have the same kind of profile. Otherwise they are just how someone sorted the files. */
#include "base/ascii.h"
#include "base/buffer.h"
#include "base/interner.h"
#include "layouts/capture_time.h"
#include "layouts/layout.h"
#include "layouts/process_dumps.h"

/* Whether a folder is named like "2026-03-01T10-00-00Z", "heap", "snapshot_3" or "logs", and not after a process. */
static bool is_generic_name(struct bytes folder) {
    static const char words[] = "t before after snap snapshot sample capture interval iteration round run dump dumps "
                                "log logs metrics pprof profile profiles mem memory trace traces goroutines ";
    enum profile_kind kind = PROFILE_OTHER;
    if (capture_time_in_name(folder) || profile_kind_parse(folder, &kind))
        return true;
    struct bytes word = ascii_trim_end(folder, "0123456789-_: ");
    return word.length == 0 || ascii_is_in_word_list(word, words);
}

/* A process is named by the folders in the member's path that are not generic, after the prefix that all share. */
static uint32_t process_of(struct interner *processes, const struct member *member, size_t prefix_length) {
    AUTO_BUFFER name = {0};
    struct bytes rest = bytes_skip(member_folder(bytes_of(member->path)), prefix_length);
    while (rest.length && !member->loose) {
        struct bytes folder = bytes_cut(&rest, '/');
        if (is_generic_name(folder))
            continue;
        buffer_add_separator(&name, "/");
        buffer_add(&name, folder);
    }
    return interner_add(processes, buffer_bytes(&name));
}

static bool processes_share_a_profile_kind(const struct bundle_dir *dir, struct interner *processes,
                                           size_t prefix_length) {
    uint32_t owners[PROFILE_KIND_COUNT] = {0}; /* the process's id, plus one */
    vec_each(member, &dir->members) {
        vec_each(profile, &(*member)->evidence.profiles) {
            uint32_t process = process_of(processes, *member, prefix_length) + 1;
            uint32_t *owner = &owners[(*profile)->kind];
            if (*owner && *owner != process)
                return true;
            *owner = process;
        }
    }
    return false;
}

static void assign_targets(struct bundle_dir *dir) {
    AUTO(interner) processes = interner_new();
    size_t prefix_length = 0;
    if (dir->members.count)
        prefix_length = member_shared_folder(dir->members.items[0], *vec_last(&dir->members)).length;
    if (!processes_share_a_profile_kind(dir, processes, prefix_length)) {
        bundle_dir_assign_remaining(dir, bundle_dir_add_target(dir, NULL, NULL, NULL));
        return;
    }
    /* A folder that has only records gets no target. */
    AUTO_VEC(struct bundle_target *) targets = {0};
    vec_each(member, &dir->members) {
        uint32_t process = process_of(processes, *member, prefix_length);
        struct bundle_target **target = vec_at(&targets, process);
        if (!*target && ((*member)->shapes & ~(unsigned)SHAPE_RECORDS))
            *target = bundle_dir_add_target(dir, interner_key(processes, process).data, NULL, NULL);
    }
    vec_each(member, &dir->members)
        (*member)->target = *vec_at(&targets, process_of(processes, *member, prefix_length));
}

static void loose_files_arrange(struct bundle_dir *dir) {
    assign_targets(dir);
    process_dumps_split(dir);
}

const struct layout layout_loose_files = {.name = "files", .arrange = loose_files_arrange};
