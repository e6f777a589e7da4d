/* Many bundles' reports, grouped by cause: by the fingerprints of their warnings and critical findings.
 * It is built from JSON reports, and keeps a few lines of each. */
#pragma once

#include "engine/diagnosis.h"
#include "parse/json.h"
#include "views/text/terminal.h"

struct batch_index_bundle {
    const char *path;
    const char *report;      /* its own report's file, from where the index is; or NULL */
    const char *description; /* as in "consul 1.15.3, ticket SUP-1, damaged"; or, where it failed, why */
    const char *ticket;      /* or NULL */
    const char *lead;        /* the title of its first finding, where the verdict is insufficient; or NULL */
    enum verdict verdict;
    bool damaged; /* it is cut off, or has a file that is unreadable or altered */
    bool failed;
};

/* A cause as one bundle has it. */
struct batch_index_member {
    size_t bundle; /* its position in the index */
    enum severity severity;
    const char *title;
};

struct batch_index_cause {
    const char *fingerprint, *kind, *culprit, *title, *advice; /* as in the first bundle where it is at its worst */
    enum severity severity;
    VEC(struct batch_index_member) bundles; /* in the order given */
    bool titles_differ;
    size_t critical; /* in how many of them it is critical */
    size_t leading;  /* in how many of them it is the first finding */
};

struct batch_index {
    struct arena *arena;
    struct interner *fingerprints;
    VEC(struct batch_index_bundle) bundles;
    VEC(struct batch_index_cause) causes; /* the most widespread first, after batch_index_finish */
};

struct batch_index *batch_index_new(void);
void batch_index_free(struct batch_index *index);
DEFINE_AUTO(batch_index, batch_index_free)

/* Each copies what it keeps. `file` may be NULL. */
void batch_index_add(struct batch_index *index, const cJSON *report, const char *file);
void batch_index_add_failure(struct batch_index *index, const char *path, const char *reason);
void batch_index_finish(struct batch_index *index);

/* The bundles that have no cause fall in these groups. */
enum batch_index_group { BATCH_INDEX_HEALTHY, BATCH_INDEX_INSUFFICIENT, BATCH_INDEX_FAILED, BATCH_INDEX_GROUP_COUNT };
bool batch_index_is_in(const struct batch_index_bundle *bundle, enum batch_index_group rest);
size_t batch_index_count(const struct batch_index *index, enum batch_index_group rest);

/* "Healthy" and so on. */
const char *batch_index_group_name(enum batch_index_group rest);

/* As in "40 bundles, 3 causes: 14 critical, 6 warning, 20 healthy". */
void batch_index_add_summary(struct buffer *out, const struct batch_index *index);

/* As in "14 bundles, critical" or "14 bundles, 2 critical and 12 warning". Among many bundles that are mostly alike, a
 * cause that only one has is an outlier. */
void batch_index_add_cause_counts(struct buffer *out, const struct batch_index *index,
                                  const struct batch_index_cause *cause);

/* The bundle's own severity and title, each only where the cause's bundles differ in it; then its `about`. */
void batch_index_add_member(struct buffer *out, const struct batch_index *index, const struct batch_index_cause *cause,
                            const struct batch_index_member *member);

typedef void batch_index_printer(const struct batch_index *index, const struct terminal *terminal);
batch_index_printer batch_index_text_print, batch_index_markdown_print, batch_index_html_print, batch_index_json_print;
