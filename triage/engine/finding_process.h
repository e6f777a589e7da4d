/* On a capture of several processes, which of them a finding is about. */
#pragma once

#include "engine/diagnosis.h"

/* Sets the finding's `process`, and makes that its first line of evidence. It does nothing on a capture of one
 * process, or where the finding cites no profile that has its culprit. */
void finding_process_add(struct finding *finding, struct facts *facts);
