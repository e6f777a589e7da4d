#include "formats/nettrace/nettrace_process.h"

/* A name is looked at for each frame that has it, so its length multiplies the work. */
enum { MAX_TEXT_LENGTH = 1024, ENTRY_BYTES = 48 };

uint32_t nettrace_process_intern(struct nettrace *process, struct bytes text) {
    text = bytes_prefix(text, MAX_TEXT_LENGTH);
    uint32_t known = interner_count(process->texts);
    uint32_t id = interner_add(process->texts, text);
    process->memory_used += id == known ? text.length + ENTRY_BYTES : 0;
    return id;
}

struct nettrace_thread *nettrace_process_thread(struct nettrace *process, uint64_t id) {
    uint32_t position = interner_add(process->thread_ids, KEY_OF(id));
    process->memory_used += position == process->threads.count ? sizeof(struct nettrace_thread) + ENTRY_BYTES : 0;
    return vec_at(&process->threads, position);
}

uint32_t nettrace_process_second(const struct nettrace *process, int64_t time) {
    return (uint32_t)((time - vec_last(&process->traces)->start) / SECOND);
}

void nettrace_process_add_sum(struct nettrace *process, struct nettrace_sum sum) {
    struct nettrace_trace *trace = vec_last(&process->traces);
    struct nettrace_sum *held = vec_at(&trace->sums, interner_add(trace->keys, KEY_OF(sum.key)));
    process->memory_used += held->count ? 0 : sizeof *held + ENTRY_BYTES;
    *held = (struct nettrace_sum){sum.key, held->count + sum.count, wrapping_add(held->amount, sum.amount)};
    trace->has[sum.key.kind] = true;
}
