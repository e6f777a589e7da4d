/* What a fuzz target is, and what targets share. docs/fuzzing.md says how to add one. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct fuzz_target {
    const char *name;    /* also that of its folder of seeds */
    const char *sources; /* the files that it answers for, as patterns: they give its coverage and its dictionary */
    void (*run)(struct bytes input);
};

/* Each file in targets/ has one table, which ends with a NULL name. */
extern const struct fuzz_target format_targets[];

/* A broken promise is a finding, as a crash is. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Input may be refused, but only with a reason. Takes `err` over, and says whether there was none. */
bool fuzz_accepted(struct error *err);
