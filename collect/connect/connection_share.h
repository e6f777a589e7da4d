/* Divides the connections that one address allows among the targets behind it, such as the pods behind an API server.
 * Half of them are for short requests. The other half go to CPU profiles, log streams and execution traces. If there
 * are too few, the CPU profiles take turns, and only the first targets get a stream or a trace. */
#pragma once

#include "core/target_list.h"

/* Sets each target's `share`. Call it once every target's access is known. */
void connection_share_divide(struct target_list *targets);

/* Raises the soft limit on open files to the hard limit. About a hundred targets reach the usual 1,024. */
void connection_share_raise_fd_limit(void);
