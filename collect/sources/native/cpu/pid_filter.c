#include "sources/native/cpu/pid_filter.h"

#include <sys/stat.h>

#include "base/vec.h"
#include "sources/native/bpf.h"
#include "sources/system/procfs.h"

/* Each is a test at every tick of every CPU. */
enum { MAX_PROCESSES = 256 };

enum { IDS_BYTES = sizeof(struct bpf_pidns_info), TGID = -IDS_BYTES + (int)offsetof(struct bpf_pidns_info, tgid) };

typedef VEC(struct bpf_insn) step_list;

/* A program sees no pids as we do, so a process is known by its own namespace and its pid in there. */
static bool add_process(step_list *program, pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/pid", (int)pid);
    struct stat space;
    if (stat(path, &space) != 0)
        return false;
    /* NOLINTBEGIN(misc-redundant-expression): several parts of an opcode are zero */
    const struct bpf_insn steps[] = {
        SET_WIDE(BPF_REG_1, (uint64_t)space.st_dev),
        SET_WIDE(BPF_REG_2, (uint64_t)space.st_ino),
        SET_LOCAL(BPF_REG_3, -IDS_BYTES),
        SET(BPF_REG_4, IDS_BYTES),
        CALL(get_ns_current_pid_tgid), /* gives zeros in any other namespace */
        STEP(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_FRAME, TGID, 0),
        STEP(BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, 2, procfs_namespace_pid(pid)),
        RETURN(1),
    };
    /* NOLINTEND(misc-redundant-expression) */
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        vec_push(program, steps[i]);
    return true;
}

int pid_filter_load(const pid_t *pids, size_t count) {
    if (count > MAX_PROCESSES)
        return -1;
    AUTO_FREE step_list program = {0};
    for (size_t i = 0; i < count; i++)
        if (!add_process(&program, pids[i]))
            return -1;
    const struct bpf_insn otherwise[] = {RETURN(0)};
    for (size_t i = 0; i < COUNT_OF(otherwise); i++)
        vec_push(&program, otherwise[i]);
    return bpf_load(BPF_PROG_TYPE_PERF_EVENT, program.items, program.count);
}
