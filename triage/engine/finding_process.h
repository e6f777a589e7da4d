/* In a capture of several processes, says which of them a finding is about. */
#pragma once

#include "engine/finding.h"

/* Sets the finding's `process`, and adds it as the first line of evidence. Does nothing in a capture of one process, or
 * if the finding cites no profile that has its culprit. */
void finding_process_add(struct finding *finding, struct facts *facts);
