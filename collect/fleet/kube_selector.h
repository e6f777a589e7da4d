/* --selector: makes a target of each Kubernetes pod that matches, reached through the API server's proxy. */
#pragma once

#include "core/target_list.h"

struct error *kube_selector_add_targets(struct target_list *targets) MUST_USE;
