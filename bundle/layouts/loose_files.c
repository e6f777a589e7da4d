/* Loose files, and any other tree. Folders named after a moment or a kind of file are of one process. Other folders
 * are a process each, but only if they repeat a kind of profile: else they are just somebody's filing. */
#include <ctype.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "layouts/bundle_dir.h"
#include "layouts/capture_time.h"
#include "layouts/process_dumps.h"

static bool is_filing(struct bytes folder) {
    static const char *const words[] = {
        "",          "t",        "before", "after",  "snap",  "snapshot", "sample",     "capture", "interval",
        "iteration", "round",    "run",    "dump",   "dumps", "log",      "logs",       "metrics", "pprof",
        "profile",   "profiles", "mem",    "memory", "trace", "traces",   "goroutines",
    };
    enum profile_kind kind = PROFILE_OTHER;
    if (capture_time_in_name(folder) || profile_kind_parse(folder, &kind))
        return true;
    struct bytes word = folder;
    while (word.length &&
           (isdigit((unsigned char)word.data[word.length - 1]) || strchr("-_: ", word.data[word.length - 1])))
        word.length--;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (word.length == strlen(words[i]) && strncasecmp(word.data, words[i], word.length) == 0)
            return true;
    return false;
}

static uint32_t process_of(struct interner *processes, const struct member *member, size_t shared) {
    AUTO_BUFFER name = {0};
    for (struct bytes rest = bytes_skip(member_folder(bytes_of(member->path)), shared);
         rest.length && !member->loose;) {
        struct bytes folder = bytes_cut(&rest, '/');
        if (!is_filing(folder))
            buffer_printf(&name, "%s%.*s", name.length ? "/" : "", BYTES_ARG(folder));
    }
    return interner_add(processes, buffer_bytes(&name));
}

static bool repeats_a_kind(const struct bundle_dir *site, struct interner *processes, size_t shared) {
    uint32_t owners[PROFILE_KIND_COUNT] = {0}; /* the process's id, plus one */
    vec_each(member, &site->members) {
        vec_each(profile, &(*member)->evidence.profiles) {
            uint32_t process = process_of(processes, *member, shared) + 1;
            uint32_t *owner = &owners[(*profile)->kind];
            if (*owner && *owner != process)
                return true;
            *owner = process;
        }
    }
    return false;
}

static void assign_targets(struct bundle_dir *site) {
    AUTO(interner) processes = interner_new();
    size_t shared = 0;
    if (site->members.count)
        shared = member_shared_folder(site->members.items[0], *vec_last(&site->members)).length;
    if (!repeats_a_kind(site, processes, shared)) {
        bundle_dir_assign_remaining(site, bundle_dir_add_target(site, NULL, NULL, NULL));
        return;
    }
    AUTO_VEC(struct bundle_target *) targets = {0};
    for (unsigned pass = 0; pass < 2; pass++) {
        vec_each(member, &site->members) {
            uint32_t process = process_of(processes, *member, shared);
            struct bundle_target **target = vec_at(&targets, process);
            if (!*target && (*member)->shapes & ~(unsigned)SHAPE_RECORDS)
                *target = bundle_dir_add_target(site, interner_key(processes, process).data, NULL, NULL);
            (*member)->target = *target; /* records join in the second pass */
        }
    }
}

static void files_arrange(struct bundle_dir *site) {
    assign_targets(site);
    process_dumps_split(site);
}

const struct layout layout_loose_files = {.name = "files", .arrange = files_arrange};
