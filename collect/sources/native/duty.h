/* Samples a process only a part of the time while it switches threads very often. The kernel starts and stops a
 * sampled thread's timer at each switch, which in a virtual machine can take a tenth of such a process's speed. */
#pragma once

#include "sources/native/recorder.h"

struct duty;

/* It turns the recorder's first event off and on. NULL where the target is always sampled throughout. */
struct duty *duty_new(struct target *target, struct recorder *recorder);

/* Leaves the event as it is. NULL is fine. */
void duty_free(struct duty *duty);

/* How many samples one that arrives now stands for. NULL gives 1. */
int64_t duty_weight(const struct duty *duty);
