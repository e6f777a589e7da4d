/* Many bundles' reports, grouped by cause: by the fingerprints of their warnings and critical findings.
 * It is built from JSON reports, and keeps a few lines of each. */
#pragma once

#include "base/json.h"
#include "engine/diagnosis.h"
#include "views/terminal.h"

struct index_bundle {
    const char *path;
    const char *report; /* its own report's file, from where the index is; or NULL */
    const char *about;  /* as in "consul 1.15.3, ticket SUP-1, damaged"; or, where it failed, why */
    const char *ticket; /* or NULL */
    const char *lead;   /* the title of its first finding, where the verdict is insufficient; or NULL */
    enum verdict verdict;
    bool damaged; /* it is cut off, or has a file that is unreadable or altered */
    bool failed;
};

/* A cause as one bundle has it. */
struct index_member {
    size_t bundle; /* its position in the index */
    enum severity severity;
    const char *title;
};

struct index_cause {
    const char *fingerprint, *kind, *culprit, *title, *advice; /* as in the first bundle where it is at its worst */
    enum severity severity;
    VEC(struct index_member) bundles; /* in the order given */
    bool titles_differ;
    size_t critical; /* in how many of them it is critical */
    size_t leading;  /* in how many of them it is the first finding */
};

struct index {
    struct arena *arena;
    struct interner *fingerprints;
    VEC(struct index_bundle) bundles;
    VEC(struct index_cause) causes; /* the most widespread first, after index_finish */
};

struct index *index_new(void);
void index_free(struct index *index);
DEFINE_AUTO(index, index_free)

/* Each copies what it keeps. `file` may be NULL. */
void index_add(struct index *index, const cJSON *report, const char *file);
void index_add_failure(struct index *index, const char *path, const char *reason);
void index_finish(struct index *index);

/* The bundles that have no cause fall in these groups. */
enum index_rest { INDEX_HEALTHY, INDEX_INSUFFICIENT, INDEX_FAILED, INDEX_REST_COUNT };
bool index_is_in(const struct index_bundle *bundle, enum index_rest rest);
size_t index_count(const struct index *index, enum index_rest rest);

/* "Healthy" and so on. */
const char *index_rest_name(enum index_rest rest);

/* As in "40 bundles, 3 causes: 14 critical, 6 warning, 20 healthy". */
void index_add_summary(struct buffer *out, const struct index *index);

/* As in "14 bundles, critical" or "14 bundles, 2 critical and 12 warning". Among many bundles that are mostly alike, a
 * cause that only one has is an outlier. */
void index_add_extent(struct buffer *out, const struct index *index, const struct index_cause *cause);

/* The bundle's own severity and title, each only where the cause's bundles differ in it; then its `about`. */
void index_add_member(struct buffer *out, const struct index *index, const struct index_cause *cause,
                      const struct index_member *member);

typedef void index_printer(const struct index *index, const struct terminal *terminal);
index_printer index_text_print, index_markdown_print, index_html_print, index_json_print;
