#include "formats/legacy/legacy.h"

#include <math.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "formats/common/profile_text.h"

enum { MAX_VARIABLES = 16, MAX_MAP_LINE_LENGTH = 8 << 10 };

/* The profilers' own frames, which these formats leave in for the reader to drop. */
static const char allocator_frames[] =
    "(::|__libc_|__|tc_|je_|_rjem_|do_|malloc_zone_)?"
    "([cmv]alloc|realloc|pvalloc|c?free|(posix_)?memalign|aligned_alloc|[mr]allocx)(_no_errno|_pages|_default)?"
    "|::do_malloc.*|operator new(\\[\\])?|tc_(new|delete).*|__builtin_(vec_)?(new|delete)|tcmalloc::.*|BaseArena::.*"
    "|DoSampledAllocation|MallocedMemBlock::MallocedMemBlock|cpp_alloc|(je_|_rjem_je_)?prof_(backtrace|tctx_create).*"
    "|(_M_|simple_alloc::|__gnu_cxx::new_allocator::|__malloc_alloc_template::)?allocate|runtime\\..*";
static const char allocator_callers[] = "runtime\\.(panic|reflectcall|call[0-9]*)";
static const char lock_frames[] =
    "(base::)?(RecordLock|SubmitMutex|SubmitSpinLock)ProfileData.*"
    "|((base::)?Mutex::)?(AwaitCommon|(Reader)?Unlock).*|((base::)?MutexLock::)?~MutexLock.*"
    "|(SpinLock::)?(Slow)?Unlock.*|(SpinLockHolder::)?~SpinLockHolder.*";
static const char signal_frames[] =
    "ProfileData::Add|(ProfileData|CpuProfiler)::prof_handler|__pthread_sighandler|__restore";

size_t legacy_stack_start(const struct legacy_profile *legacy, size_t sample) {
    return sample == 0 ? 0 : legacy->sample_ends.items[sample - 1];
}

void legacy_add_sample(struct legacy_profile *legacy, labels_id labels, const int64_t *values) {
    profile_add_sample(legacy->profile, 0, labels, values);
    vec_push(&legacy->sample_ends, legacy->addresses.count);
}

/* A line such as "build=/src" lets later paths start with "$build". */
static void add_variable(struct legacy_profile *legacy, struct bytes line) {
    struct pool *pool = legacy->profile->pool;
    struct bytes name = bytes_trim(bytes_cut(&line, '='));
    if (line.length && legacy->variables.count < MAX_VARIABLES)
        vec_push(&legacy->variables,
                 (struct legacy_variable){pool_add_string(pool, name), pool_add_string(pool, bytes_trim(line))});
}

static string_id expand_path(const struct legacy_profile *legacy, struct bytes path) {
    struct pool *pool = legacy->profile->pool;
    vec_each(variable, &legacy->variables) {
        struct bytes rest = path;
        if (!bytes_consume(&rest, "$") || !bytes_consume(&rest, pool_string(pool, variable->name)))
            continue;
        AUTO_FREE char *expanded = xasprintf("%s%.*s", pool_string(pool, variable->value), BYTES_ARG(rest));
        return pool_add_string(pool, bytes_of(expanded));
    }
    return pool_add_string(pool, path);
}

static bool is_permissions(struct bytes word) {
    return word.length == 4 && strchr("r-", word.data[0]) && strchr("w-", word.data[1]) && strchr("ps-", word.data[3]);
}

/* "OFFSET DEVICE INODE PATH", or else "PATH [(@OFFSET)] [BUILD-ID]". */
static void read_object(const struct legacy_profile *legacy, struct bytes rest, struct mapping *mapping) {
    struct bytes first = bytes_word(&rest);
    struct bytes second = bytes_word(&rest);
    if (bytes_contains(second, ":") && bytes_to_hex(first, &mapping->offset)) {
        bytes_word(&rest);
        mapping->file = expand_path(legacy, bytes_trim(rest));
        return;
    }
    mapping->file = expand_path(legacy, first);
    if (bytes_consume(&second, "(@")) {
        bytes_to_hex(bytes_cut(&second, ')'), &mapping->offset);
        second = bytes_word(&rest);
    }
    if (!bytes_starts_with(second, "("))
        mapping->build_id = pool_add_string(legacy->profile->pool, second);
}

void legacy_add_mapping(struct legacy_profile *legacy, struct bytes line) {
    if (line.length > MAX_MAP_LINE_LENGTH)
        return;
    struct bytes rest = line;
    struct bytes range = bytes_word(&rest);
    struct mapping mapping = {0};
    if (!bytes_to_hex(bytes_cut(&range, '-'), &mapping.start) ||
        !bytes_to_hex(bytes_cut(&range, ':'), &mapping.limit)) {
        add_variable(legacy, line);
        return;
    }
    struct bytes after = rest;
    struct bytes permissions = bytes_word(&after);
    if (is_permissions(permissions) && permissions.data[2] != 'x')
        return;
    read_object(legacy, is_permissions(permissions) ? after : rest, &mapping);
    vec_push(&legacy->mappings,
             (struct address_range){mapping.start, mapping.limit, pool_add_mapping(legacy->profile->pool, mapping)});
}

/* Returns where the frame for this address is stored. It is 0 until it has been set. */
static frame_id *frame_slot(struct legacy_profile *legacy, uint64_t address) {
    if (!legacy->frame_addresses)
        legacy->frame_addresses = interner_new();
    return vec_at(&legacy->frames, interner_add(legacy->frame_addresses, KEY_OF(address)));
}

bool legacy_add_name(struct legacy_profile *legacy, struct bytes line) {
    struct pool *pool = legacy->profile->pool;
    uint64_t address = 0;
    line = bytes_trim(line);
    if (!bytes_starts_with(line, "0x") || !bytes_to_hex(bytes_word(&line), &address) || !line.length)
        return false;
    struct frame frame = {0};
    ptrdiff_t open = bytes_find_last(line, '(');
    if (bytes_ends_with(line, ")") && open > 1 && line.data[open - 1] == ' ') {
        struct bytes location = bytes_skip(bytes_prefix(line, line.length - 1), (size_t)open + 1);
        if (!profile_text_parse_location(pool, location, &frame))
            frame.file = pool_add_string(pool, bytes_base_name(location));
        if (frame.line > INT32_MAX) /* a native method has a negative line */
            frame.line = 0;
        line.length = (size_t)open;
    } else if (bytes_contains(line, "generated stub/JIT")) {
        line = bytes_of("STUB");
    }
    frame.function = pool_add_function(pool, bytes_trim(line));
    *frame_slot(legacy, address - 1) = pool_add_frame(pool, frame);
    return true;
}

/* Sampling is a Poisson process: an object of `size` bytes is sampled with the probability 1 - e^(-size/rate). */
void legacy_unsample(int64_t rate, const int64_t *sampled, int64_t *real) {
    double scale = 0;
    if (sampled[0] && sampled[1])
        scale = 1 / (1 - exp(-(double)sampled[1] / (double)sampled[0] / (double)MAX(rate, 1)));
    for (size_t i = 0; i < 2; i++)
        real[i] = rate > 1 ? profile_text_to_int64((double)sampled[i] * scale) : sampled[i];
}

/* Distributions strip these libraries, so their frames never get names that `allocator_frames` could match. */
static bool is_in_allocator(const struct pool *pool, frame_id id) {
    struct bytes module = bytes_of(pool_function(pool, pool_frame(pool, id)->function));
    return bytes_starts_with(module, "[libjemalloc.") || bytes_starts_with(module, "[libtcmalloc");
}

static void resolve_stacks(struct legacy_profile *legacy) {
    struct profile *profile = legacy->profile;
    AUTO_FREE frame_list frames = {0};
    bool is_heap = profile->kind == PROFILE_HEAP;
    address_ranges_sort(&legacy->mappings);
    for (size_t sample = 0, position = 0; sample < legacy->sample_ends.count; sample++) {
        for (frames.count = 0; position < legacy->sample_ends.items[sample]; position++) {
            uint64_t address = legacy->addresses.items[position];
            frame_id *frame = frame_slot(legacy, address);
            if (!*frame) {
                const struct address_range *range = address_ranges_find(&legacy->mappings, address);
                *frame = pool_add_unnamed_frame(profile->pool, address, range ? (mapping_id)range->value : 0);
            }
            if (frames.count || !is_heap || !is_in_allocator(profile->pool, *frame))
                vec_push(&frames, *frame);
        }
        if (frames.count)
            profile->samples.items[sample].stack =
                pool_add_stack(profile->pool, frames.items, MIN(frames.count, limit_value(LIMIT_STACK_DEPTH)));
    }
}

/* Names the profiler's own frames, so that they are pruned once the profile is symbolized. */
static void set_drop_frames(struct profile *profile) {
    const char *drop = signal_frames;
    const char *keep = "";
    if (profile->kind == PROFILE_HEAP) {
        drop = allocator_frames;
        keep = allocator_callers;
    } else if (profile->kind == PROFILE_MUTEX || profile->kind == PROFILE_BLOCK) {
        drop = lock_frames;
    }
    profile->drop_frames = pool_add_string(profile->pool, bytes_of(drop));
    profile->keep_frames = pool_add_string(profile->pool, bytes_of(keep));
}

void legacy_finish(struct legacy_profile *legacy, struct sink *sink) {
    struct profile *profile = legacy->profile;
    resolve_stacks(legacy);
    if (profile->kind == PROFILE_OTHER)
        profile_classify(profile);
    else
        profile_set_kind(profile, profile->kind);
    if (legacy->addresses.count)
        set_drop_frames(profile);
    sink_add_profile(sink, profile);
    vec_free(&legacy->addresses);
    vec_free(&legacy->sample_ends);
    vec_free(&legacy->mappings);
    vec_free(&legacy->variables);
    interner_free(legacy->frame_addresses);
    vec_free(&legacy->frames);
}
