#include "formats/nettrace/nettrace_process.h"

/* A name is examined for every frame that has it, so its length multiplies the work. */
enum { MAX_TEXT_LENGTH = 1024, ENTRY_BYTES = 48 };

uint32_t nettrace_process_intern(struct nettrace *process, struct bytes text) {
    text = bytes_prefix(text, MAX_TEXT_LENGTH);
    uint32_t next_id = interner_count(process->texts);
    uint32_t id = interner_add(process->texts, text);
    if (id == next_id)
        process->memory_used += text.length + ENTRY_BYTES;
    return id;
}

struct nettrace_thread *nettrace_process_thread(struct nettrace *process, uint64_t id) {
    uint32_t position = interner_add(process->thread_ids, KEY_OF(id));
    if (position == process->threads.count)
        process->memory_used += sizeof(struct nettrace_thread) + ENTRY_BYTES;
    return vec_at(&process->threads, position);
}

uint32_t nettrace_process_second(const struct nettrace *process, int64_t time) {
    return (uint32_t)((time - vec_last(&process->traces)->start) / SECOND);
}

void nettrace_process_add_sum(struct nettrace *process, struct nettrace_sum sum) {
    struct nettrace_trace *trace = vec_last(&process->traces);
    struct nettrace_sum *total = vec_at(&trace->sums, interner_add(trace->keys, KEY_OF(sum.key)));
    if (total->count == 0)
        process->memory_used += sizeof *total + ENTRY_BYTES;
    *total = (struct nettrace_sum){sum.key, total->count + sum.count, wrapping_add(total->amount, sum.amount)};
    trace->has[sum.key.kind] = true;
}
