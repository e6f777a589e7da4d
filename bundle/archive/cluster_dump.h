/* Splits the standard output of `kubectl cluster-info dump` into files, like those of its --output-directory.
 *
 * The output is a sequence of JSON lists, of which the nodes come first, and of container logs between the lines
 * "==== START logs for container C of pod NAMESPACE/POD ====" and "==== END ...". In the folder, each pod's
 * logs.txt has the same lines, and is split into a log for each container. */
#pragma once

#include "io/stream.h"

/* Only peeks at `in`. */
bool cluster_dump_detect(const char *path, struct stream *in);

/* Gets each part, which it need not read to the end. Returns false to stop. */
typedef bool cluster_dump_visitor(void *context, const char *path, struct stream *content);

/* The parts' paths are relative to `dump_path`. The error says why the dump ended early. */
struct error *cluster_dump_split(const char *dump_path, struct stream *in, cluster_dump_visitor *visit, void *context)
    MUST_USE;
