/* Diagnoses many bundles in one run. */
#pragma once

#include "commands/diagnose/diagnose_job.h"

/* Lists the bundles: each entry of an argument that is a folder, and each other argument. The run's own output file and
 * reports folder are skipped. */
struct error *batch_list(struct arena *arena, const struct diagnose_settings *settings, struct string_list arguments,
                         struct input_list *inputs) MUST_USE;

/* Diagnoses each input in its own process, writes the reports or their index, and returns the exit status. */
int batch_run(struct arena *arena, const struct diagnose_job *job);
