/* The profiles that came before pprof's protobuf: gperftools', jemalloc's, Java's and Go's `debug=1`. Their records
 * are bare addresses, and the memory map or the list of names that places them comes last. */
#pragma once

#include "base/address_ranges.h"
#include "base/interner.h"
#include "formats/common/format.h"
#include "model/stack_rewrite.h"

extern const struct format legacy_cpu_format, legacy_heap_format, legacy_jemalloc_format, legacy_contention_format,
    legacy_count_format, legacy_java_format, legacy_thread_format;

struct legacy_variable {
    string_id name, value;
};

/* A profile whose stacks wait for the memory map. Zero it and set `profile`. */
struct legacy_profile {
    struct profile *profile;
    VEC(uint64_t) addresses; /* of all samples, each leaf first */
    VEC(size_t) sample_ends; /* of each sample's addresses */
    address_range_list mappings;
    VEC(struct legacy_variable) variables;
    struct interner *frame_addresses; /* the addresses that have a frame */
    frame_list frames;                /* by their id */
};

/* Adds a sample, whose stack is the addresses that were pushed since the one before. */
void legacy_add_sample(struct legacy_profile *legacy, labels_id labels, const int64_t *values);

/* Takes a line of /proc/PID/maps or of gperftools' shorter form, and passes over any other. */
void legacy_add_mapping(struct legacy_profile *legacy, struct bytes line);

/* Takes one of Java's "0xADDRESS NAME [(FILE[:LINE])]" lines, for the address one less. False for any other. */
bool legacy_add_name(struct legacy_profile *legacy, struct bytes line);

/* From the objects and bytes that were sampled, one in every `rate` bytes on average, to the real ones. */
void legacy_unsample(int64_t rate, const int64_t *sampled, int64_t *real);

/* Gives a stack to each sample that has addresses, hands the profile to the sink and frees the rest. */
void legacy_finish(struct legacy_profile *legacy, struct sink *sink);
