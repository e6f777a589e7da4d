#include "layouts/process_dumps.h"

#include "base/fixed_limits.h"
#include "base/interner.h"

struct dumped_process {
    struct bundle_target *owner;
    const char *name;
    int64_t largest; /* the number of goroutines or threads in its largest dump */
    size_t position;
    struct member *member; /* the first file that has a dump of it */
};

typedef VEC(struct dumped_process) process_list;

static bool has_thread_dump(const struct bundle_dir *dir) {
    vec_each(member, &dir->members)
        vec_each(profile, &(*member)->evidence.profiles)
            if ((*profile)->process && (*profile)->kind == PROFILE_THREAD)
                return true;
    return false;
}

static process_list find_processes(const struct bundle_dir *dir) {
    /* A dump of one stack comes from a panic, which is already an event, so it needs no target. The exception is when
     * there are thread dumps too: left with a JVM's, it would make that process look like Go. */
    int64_t min_total = has_thread_dump(dir) ? 1 : 2;
    AUTO(interner) keys = interner_new();
    process_list processes = {0};
    vec_each(member, &dir->members) {
        vec_each(profile, &(*member)->evidence.profiles) {
            if (!evidence_is_text_dump(*profile) || !(*member)->target)
                continue;
            int64_t total = profile_total(*profile, 0);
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
    if (a->largest != b->largest)
        return COMPARE(b->largest, a->largest);
    return COMPARE(b->position, a->position);
}

static const char *target_name(const struct dumped_process *process) {
    return process->name ? process->name : "run 1";
}

static void move_dumps(struct bundle_dir *dir, const struct dumped_process *process) {
    struct bundle_target *target = bundle_dir_add_target(dir, target_name(process), NULL, NULL);
    vec_each(member, &dir->members) {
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

void process_dumps_split(struct bundle_dir *dir) {
    AUTO_FREE process_list processes = find_processes(dir);
    vec_sort(&processes, largest_then_latest_first);
    AUTO(interner) owners = interner_new();
    AUTO_VEC(const struct dumped_process *) largest_by_owner = {0};
    size_t added = 0;
    vec_each(process, &processes) {
        const void *key[] = {process->owner};
        const struct dumped_process **largest = vec_at(&largest_by_owner, interner_add(owners, KEY_OF(key)));
        if (!*largest) {
            *largest = process;
        } else if (added < MAX_LOG_PROCESSES) {
            added++;
            move_dumps(dir, process);
            if (!*process->owner->name)
                process->owner->name = target_name(*largest);
        } else {
            bundle_add_problem(dir->bundle, PROBLEM_OTHER, process->member->path,
                               "it has the dumps of too many processes, and only the %d largest were judged",
                               MAX_LOG_PROCESSES + 1);
        }
    }
}
