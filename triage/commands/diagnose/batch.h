/* Many bundles in one call. */
#pragma once

#include "commands/diagnose/diagnose_job.h"

/* Takes each argument as one bundle, and each entry of a folder. What the settings name as output is passed over. */
struct error *batch_list(struct arena *arena, const struct diagnose_settings *settings, struct string_list arguments,
                         struct input_list *inputs) MUST_USE;

/* Triages each input in a process of its own, writes the reports or their index, and returns the exit status. */
int batch_run(struct arena *arena, const struct diagnose_job *job);
