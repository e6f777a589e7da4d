/* Masks secrets before they reach the disk or a report. A mask is as long as what it hides, so binary formats stay
 * valid, and clean content comes out as it went in. docs/secrets.md says what counts as a secret. For one thread. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "io/stream.h"
#include "parse/json.h"

/* What to look for, and how much was found. One serves a whole run, and outlives its filters. */
struct redactor;

struct redactor *redactor_new(void);
void redactor_free(struct redactor *redactor);
DEFINE_AUTO(redactor, redactor_free)

/* Sees each stretch of text once its secrets are masked, and may change bytes in place. It is to deal with what starts
 * from `from` to `limit`; the rest of `text` is there to look at. */
typedef void redact_hook(void *context, char *text, size_t length, size_t from, size_t limit);

void redactor_set_hook(struct redactor *redactor, redact_hook *hook, void *context);

/* One that masks nothing, and only takes the hook through every format. */
struct redactor *redactor_new_for_hook(redact_hook *hook, void *context);

/* A regular expression, matched within each line. Its first group is masked, or all of it where it has none. */
struct error *redactor_add_pattern(struct redactor *redactor, const char *pattern) MUST_USE;

/* A value that is masked wherever it stands, such as our own token. It is copied. NULL is ignored, and so is one of
 * under six bytes, which would be found in every file. */
void redactor_add_secret(struct redactor *redactor, const char *secret);

/* {"password": 2, "token": 1}: the kinds that were found so far. The caller owns it. */
cJSON *redactor_counts(const struct redactor *redactor);

void redactor_reset_counts(struct redactor *redactor);

/* "3 secrets (2 password, 1 token)", or NULL if there were none. The caller frees it. */
char *redactor_summary(const struct redactor *redactor);

/* A masked copy of a message, an address or a command line, which the caller frees. It adds nothing to the counts. */
char *redact_text(struct redactor *redactor, const char *text);

/* Masks a label's value in place, and returns whether it has changed. Values that differ still do afterwards. */
bool redact_label(struct redactor *redactor, struct bytes key, char *value, size_t length);

/* Takes redacted bytes, which are borrowed. Its error comes back from the call that fed the filter. */
typedef struct error *redact_sink(void *context, struct bytes chunk);

/* One file on its way to the disk. Its first bytes say whether it is text, UTF-16, gzip, pprof or a trace.
 * How the input is cut into chunks makes no difference to the output. Text is passed on as each line ends. */
struct redact_filter;

struct redact_filter *redact_filter_new(struct redactor *redactor, redact_sink *sink, void *context);

/* The same for what is known to be text. */
struct redact_filter *redact_text_filter_new(struct redactor *redactor, redact_sink *sink, void *context);

/* Beside the sink's errors: damaged gzip, and archives, whose content can't be checked. After one, only free it. */
struct error *redact_filter_write(struct redact_filter *filter, struct bytes chunk) MUST_USE;

/* Passes on what was held back. Call it once, also for a file that was cut short. */
struct error *redact_filter_finish(struct redact_filter *filter) MUST_USE;

void redact_filter_free(struct redact_filter *filter);
DEFINE_AUTO(redact_filter, redact_filter_free)

/* Runs all of `in` through a filter. What came before an error has reached the sink. */
struct error *redact_stream(struct redactor *redactor, struct stream *in, redact_sink *sink, void *context) MUST_USE;
