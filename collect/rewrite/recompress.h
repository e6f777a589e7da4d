/* A walk undoes all compression. What was compressed is stored as gzip, which redaction can see into. */
#pragma once

#include "archive/walk.h"

/* The file's path, with ".gz" in place of another compression's ending. The caller frees it. */
char *recompress_name(const struct walk_file *file);

/* Its content as gzip, if it is named as compressed or is a gzipped profile; else NULL. An error in the content leaves
 * the gzip cut off. */
struct stream *recompress_stream(const struct walk_file *file);
