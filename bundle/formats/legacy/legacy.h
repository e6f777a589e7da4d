/* The profile formats that came before pprof's protobuf: those of gperftools, jemalloc and Java agents, and Go's
 * `debug=1`. All have the same outline:
 *
 *     heap profile: 2: 4096 [9: 8192] @ heap/1048576      a header
 *     1: 1024 [4: 2048] @ 0x4011d6 0x401230               records: some numbers, and a stack of addresses
 *     MAPPED_LIBRARIES:                                   a memory map, or a list of names
 *     00400000-00402000 r-xp 00000000 08:01 42 /bin/shop
 *
 * Addresses can be resolved only at the end, so `struct legacy_profile` holds them until legacy_finish.
 * legacy_cpu.c reads the one binary format. legacy_text.h has the line loop for the others, and each remaining file
 * supplies the header and record parsers of one format. */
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

/* A profile whose addresses are not resolved yet. Zero it and set `profile`. */
struct legacy_profile {
    struct profile *profile;
    VEC(uint64_t) addresses; /* of all samples, each leaf first */
    VEC(size_t) sample_ends; /* for each sample, where its addresses end */
    address_range_list mappings;
    VEC(struct legacy_variable) variables;
    struct interner *frame_addresses; /* the addresses that have a frame */
    frame_list frames;                /* indexed by the id in `frame_addresses` */
};

/* The index in `addresses` where a sample's stack starts. `sample` may also be the one that will be added next. */
size_t legacy_stack_start(const struct legacy_profile *legacy, size_t sample);

/* Adds a sample. Its stack is the addresses that were pushed since the previous sample. */
void legacy_add_sample(struct legacy_profile *legacy, labels_id labels, const int64_t *values);

/* Parses a line of /proc/PID/maps, or of gperftools' shorter form. Other lines are ignored. */
void legacy_add_mapping(struct legacy_profile *legacy, struct bytes line);

/* Parses Java's "0xADDRESS NAME [(FILE[:LINE])]", which names the frame at ADDRESS - 1. Returns false for
 * other lines. */
bool legacy_add_name(struct legacy_profile *legacy, struct bytes line);

/* Estimates the real objects and bytes from the sampled ones, where one sample is taken every `rate` bytes
 * on average. */
void legacy_unsample(int64_t rate, const int64_t *sampled, int64_t *real);

/* Resolves the addresses to stacks, adds the profile to the sink, and frees everything else. */
void legacy_finish(struct legacy_profile *legacy, struct sink *sink);
