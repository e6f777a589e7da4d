/* --members: asks the run's one target for the other members of its cluster, and adds them as targets.
 *
 * This folder has the three ways to name many targets at once:
 *
 *     --targets-file   targets_file.h
 *     --members        this file, with member_list.h to parse the product's reply
 *     --selector       kube_selector.h lists Kubernetes pods, which kube_pod.h parses. kube_cluster.h connects to the
 *                      API server, with kubeconfig.h and kube_exec_plugin.h for the credentials
 *
 * All run before the collection starts, so their requests block (sync_request.h). */
#pragma once

#include "core/target_list.h"

struct error *members_add_targets(struct target_list *targets) MUST_USE;
