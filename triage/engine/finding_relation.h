/* The evidence that two findings of one target share. */
#pragma once

#include "engine/cause_graph.h"
#include "engine/finding.h"

struct relation finding_relation_between(const struct finding *cause, const struct finding *effect,
                                         const struct weights *weights);

struct finding_facts finding_relation_facts(const struct finding *finding);
