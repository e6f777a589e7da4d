/* A folder of pods: `kubectl cluster-info dump`, OpenShift's must-gather, Istio's bug-report, Cilium's sysdump,
 * troubleshoot's support bundle, or a script's.
 *
 * It is known by content. The pods are those that its JSON and YAML files list, and each is a target. A pod gets its
 * own object, the events about it, and every file whose path names it (layouts/pod_index.h). */
#pragma once

#include "layouts/layout.h"

extern const struct layout layout_kubernetes;

/* Takes the lists of pods and events, and the pods' files, from `rest` into a new bundle_dir. The caller frees its
 * member list, which is empty unless some file is named after a listed pod. */
struct bundle_dir layout_kubernetes_take_files(struct bundle_dir *rest);
