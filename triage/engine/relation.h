/* The evidence that two findings of one target share. */
#pragma once

#include "engine/cause_graph.h"
#include "engine/diagnosis.h"

struct relation relation_between(const struct finding *cause, const struct finding *effect,
                                 const struct weights *weights);

struct finding_facts relation_facts_of(const struct finding *finding);
