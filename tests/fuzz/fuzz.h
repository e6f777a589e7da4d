/* What a fuzz target is, and what targets share. CONTRIBUTING.md says how to add one. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct fuzz_target {
    const char *name;    /* also that of its seeds */
    const char *sources; /* the files that it answers for, as patterns: they give its coverage and its dictionary */
    void (*run)(struct bytes input);
};

/* Each file in targets/ has one table, which ends with a NULL name. */
extern const struct fuzz_target format_targets[], bundle_targets[], language_targets[], symbol_targets[],
    collector_targets[], system_targets[], native_targets[], fleet_targets[], watch_targets[];

/* A broken promise is a finding, as a crash is. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Input may be refused, but only with a reason. Takes `err` over, and says whether there was none. */
bool fuzz_accepted(struct error *err);

/* Whether nothing in it can steer a terminal. */
bool fuzz_is_plain(const char *text);

/* Every mutation of a tar file would break a checksum, so several files come as "NAME\nCONTENT\n--8<--NAME\n…". */
struct fuzz_part {
    struct bytes name, content;
};
bool fuzz_next_part(struct bytes *rest, struct fuzz_part *part);

/* Appends the parts as a tar file. */
void fuzz_add_tar(struct buffer *tar, struct bytes parts);

/* A file in memory, for what takes a path or a descriptor. */
struct fuzz_file {
    int descriptor;
    char path[32];
};
struct fuzz_file *fuzz_file_new(struct bytes content);
void fuzz_file_free(struct fuzz_file *file);
DEFINE_AUTO(fuzz_file, fuzz_file_free)

/* Until fuzz_restore_files, opening a path gives the first part whose name it ends in, or fails. */
void fuzz_replace_files(struct bytes parts);
void fuzz_restore_files(void);

/* The built-in products. */
const struct catalog *fuzz_catalog(void);

/* Judges the bundle by the built-in rules, and writes every kind of report. `test` may be NULL. */
struct bundle;
struct yaml_node;
void fuzz_triage(const struct bundle *bundle, const struct bundle *baseline, const struct yaml_node *test);
