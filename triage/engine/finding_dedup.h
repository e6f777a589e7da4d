/* Merges the findings of one fault that several targets have. */
#pragma once

#include "engine/finding.h"

/* Leaves the most important finding of each fault in the list, and links the others as its `duplicates`. */
void finding_dedup(finding_list *findings);
