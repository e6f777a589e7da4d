/* The index of a batch: its bundles, grouped by cause. A cause is the fingerprint of a warning or a critical finding.
 *
 * The index is built from the bundles' JSON reports, and keeps only a few strings of each. The other files in this
 * folder each print it in one format. */
#pragma once

#include "engine/diagnosis.h"
#include "parse/json.h"
#include "views/text/terminal.h"

struct batch_index_bundle {
    const char *path;
    const char *report;      /* the URL of its own report, relative to the index; or NULL */
    const char *description; /* as in "consul 1.15.3, ticket SUP-1, damaged"; or the error, if it failed */
    const char *ticket;      /* or NULL */
    const char *lead;        /* for an insufficient verdict, the title of its first finding; or NULL */
    enum verdict verdict;
    bool damaged; /* it is truncated, or has a file that is unreadable or altered */
    bool failed;
};

/* One bundle's finding for a cause. */
struct batch_index_member {
    size_t bundle; /* an index into `bundles` */
    enum severity severity;
    const char *title;
};

struct batch_index_cause {
    const char *fingerprint, *kind, *culprit, *title, *advice; /* from the first bundle with the highest severity */
    enum severity severity;
    VEC(struct batch_index_member) bundles; /* in the order of the inputs */
    bool titles_differ;
    size_t critical; /* in how many bundles it is critical */
    size_t leading;  /* in how many it is the first finding */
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

/* These copy what they keep. `file` may be NULL. */
void batch_index_add(struct batch_index *index, const cJSON *report, const char *file);
void batch_index_add_failure(struct batch_index *index, const char *path, const char *reason);
void batch_index_finish(struct batch_index *index);

/* The groups of the bundles that have no cause. */
enum batch_index_group { BATCH_INDEX_HEALTHY, BATCH_INDEX_INSUFFICIENT, BATCH_INDEX_FAILED, BATCH_INDEX_GROUP_COUNT };
bool batch_index_is_in(const struct batch_index_bundle *bundle, enum batch_index_group group);
size_t batch_index_count(const struct batch_index *index, enum batch_index_group group);

/* Returns a heading, such as "Healthy". */
const char *batch_index_group_name(enum batch_index_group group);

/* As in "40 bundles, 3 causes: 14 critical, 6 warning, 20 healthy". */
void batch_index_add_summary(struct buffer *out, const struct batch_index *index);

/* As in "14 bundles, critical" or "14 bundles, 2 critical and 12 warning". If many bundles share few causes, a cause
 * that only one has is marked as an outlier. */
void batch_index_add_cause_counts(struct buffer *out, const struct batch_index *index,
                                  const struct batch_index_cause *cause);

/* Appends the bundle's description, after its severity and its title if those differ among the cause's bundles. */
void batch_index_add_member(struct buffer *out, const struct batch_index *index, const struct batch_index_cause *cause,
                            const struct batch_index_member *member);

typedef void batch_index_printer(const struct batch_index *index, const struct terminal *terminal);
batch_index_printer batch_index_text_print, batch_index_markdown_print, batch_index_html_print, batch_index_json_print;
