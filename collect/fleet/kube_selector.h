/* --selector: makes a target of each Kubernetes pod that matches, reached through the API server's proxy. */
#pragma once

#include "run/run.h"

struct error *kube_selector_add_targets(struct run *run) MUST_USE;
