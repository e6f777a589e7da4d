/* --selector: makes a target of each Kubernetes pod that matches, reached through the API server's proxy. */
#pragma once

#include "run/run.h"

struct error *selector_add(struct run *run) MUST_USE;
