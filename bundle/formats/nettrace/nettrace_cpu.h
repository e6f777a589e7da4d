/* Estimates which of the sampled time was CPU time. The .NET profiler samples every thread, whether it is running,
 * runnable or waiting, and several runtimes flag running managed code the same as a sleeping thread.
 *
 * So known waits are first excluded by their frames. The CPU time that the process's own counter reports is then
 * handed out to the remaining samples by run class, starting with the class that is most likely to have been running.
 * What is left over becomes the frame "[outside managed code]". */
#pragma once

#include "formats/nettrace/nettrace_stacks.h"
#include "formats/nettrace/nettrace_window.h"

/* Adds the window's CPU and wall-clock profiles to the sink. */
void nettrace_cpu_publish(const struct nettrace *process, struct nettrace_stacks *stacks,
                          const struct nettrace_window *window, struct sink *sink);
