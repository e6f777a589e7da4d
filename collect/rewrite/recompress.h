/* The walk over the input undoes all compression. A file that was compressed is written as gzip, which is the one
 * compression that a later redaction can look into. */
#pragma once

#include "archive/walk.h"

/* Whether the file's name says that it was compressed, or it is a profile that was gzipped. */
bool recompress_is_needed(const struct walk_file *file);

/* Returns the file's path, with ".gz" in place of any other compression's extension. The caller frees it. */
char *recompress_name(const struct walk_file *file);

/* Returns the file's content as gzip, or NULL unless recompress_is_needed. An error in the content leaves the gzip
 * truncated. This is for a caller that has its own filter; redact_stream_to_gzip does the same with less work. */
struct stream *recompress_stream(const struct walk_file *file);
