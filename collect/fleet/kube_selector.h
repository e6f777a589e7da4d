/* --selector: adds a target for each matching Kubernetes pod. The pods are reached through the API server's proxy. */
#pragma once

#include "core/target_list.h"

struct error *kube_selector_add_targets(struct target_list *targets) MUST_USE;
