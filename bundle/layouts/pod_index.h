/* The pods that a bundle lists, and which of them a file's path names.
 *
 * Each tool arranges its files differently, but all put the pod's name in the path: as a folder, which usually follows
 * the namespace's, or inside a file's name. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

#define POD_INDEX_NONE UINT32_MAX

struct pod_index;

struct pod_index *pod_index_new(void);
void pod_index_free(struct pod_index *index);
DEFINE_AUTO(pod_index, pod_index_free)

/* Returns the pod's id. Ids count from 0, in the order in which pods were first added. */
uint32_t pod_index_add(struct pod_index *index, struct bytes namespace, struct bytes name);

/* Each of these returns a pod's id, or POD_INDEX_NONE. */
uint32_t pod_index_find(const struct pod_index *index, struct bytes namespace, struct bytes name);

/* The first `shared_length` bytes of the path are those of every file. A ticket's folder may be named after the pod
 * that it is about, so a pod's name counts there only after its namespace. */
uint32_t pod_index_match_path(const struct pod_index *index, struct bytes path, size_t shared_length);
