#include "layouts/process_dumps.h"

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "layouts/bundle_dir.h"

struct dumped_process {
    struct bundle_target *owner;
    const char *name;
    int64_t largest; /* dump's goroutines or threads */
    size_t position;
    struct member *member; /* the first that has a dump of it */
};

typedef VEC(struct dumped_process) process_list;

static bool has_thread_dump(const struct bundle_dir *site) {
    vec_each(member, &site->members)
        vec_each(profile, &(*member)->evidence.profiles)
            if ((*profile)->process && (*profile)->kind == PROFILE_THREAD)
                return true;
    return false;
}

static process_list find_processes(const struct bundle_dir *site) {
    /* One stack alone is a panic's, and the event has it. But beside a JVM it would make that look like Go. */
    int64_t min_total = has_thread_dump(site) ? 1 : 2;
    AUTO(interner) keys = interner_new();
    process_list processes = {0};
    vec_each(member, &site->members) {
        vec_each(profile, &(*member)->evidence.profiles) {
            int64_t total = evidence_is_text_dump(*profile) && (*member)->target ? profile_total(*profile, 0) : 0;
            if (total < min_total)
                continue;
            const void *key[] = {(*member)->target, (*profile)->process};
            uint32_t id = interner_add(keys, KEY_OF(key));
            struct dumped_process *process = vec_at(&processes, id);
            if (!process->member)
                *process = (struct dumped_process){(*member)->target, (*profile)->process, 0, id, *member};
            process->largest = MAX(process->largest, total);
        }
    }
    return processes;
}

static int largest_then_latest_first(const void *left, const void *right) {
    const struct dumped_process *a = left;
    const struct dumped_process *b = right;
    return a->largest != b->largest ? COMPARE(b->largest, a->largest) : COMPARE(b->position, a->position);
}

static void move_dumps(struct bundle_dir *site, const struct dumped_process *process) {
    struct bundle_target *target = bundle_dir_add_target(site, process->name ? process->name : "run 1", NULL, NULL);
    vec_each(member, &site->members) {
        struct evidence *evidence = &(*member)->evidence;
        size_t kept = 0;
        vec_each(profile, &evidence->profiles) {
            if ((*member)->target == process->owner && evidence_is_text_dump(*profile) &&
                (*profile)->process == process->name)
                vec_push(&target->evidence.profiles, *profile);
            else
                evidence->profiles.items[kept++] = *profile;
        }
        evidence->profiles.count = kept;
    }
}

void process_dumps_split(struct bundle_dir *site) {
    AUTO_FREE process_list processes = find_processes(site);
    vec_sort(&processes, largest_then_latest_first);
    AUTO(interner) owners = interner_new();
    AUTO_VEC(const struct dumped_process *) staying = {0};
    size_t added = 0;
    vec_each(process, &processes) {
        const void *key[] = {process->owner};
        const struct dumped_process **largest = vec_at(&staying, interner_add(owners, KEY_OF(key)));
        if (!*largest) {
            *largest = process;
        } else if (added++ < MAX_LOG_PROCESSES) {
            move_dumps(site, process);
            if (!*process->owner->name)
                process->owner->name = (*largest)->name ? (*largest)->name : "run 1";
        } else {
            bundle_add_problem(site->bundle, PROBLEM_OTHER, process->member->path,
                               "it has the dumps of too many processes, and only the %d largest were judged",
                               MAX_LOG_PROCESSES + 1);
        }
    }
}
