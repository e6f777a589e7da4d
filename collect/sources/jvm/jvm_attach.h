/* HotSpot's attach socket, /tmp/.java_pidPID in the process's own root and PID namespace.
 *
 * A JVM opens it only when it gets SIGQUIT while the file /tmp/.attach_pidPID exists. SIGQUIT kills a process that does
 * not handle it, and means "shut down" to some that do, so `jvm_attach_check` has to pass first. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Zero it and set `pid`. */
struct jvm_attach {
    pid_t pid;
    char *trigger; /* the name of the file that we created, or NULL */
    int tmp_fd;    /* with `trigger`: its directory */
};

bool jvm_attach_is_listening(pid_t pid);

/* Succeeds if the socket exists, or if HotSpot's own handler is certain to get SIGQUIT. It changes nothing. */
struct error *jvm_attach_check(pid_t pid) MUST_USE;

/* Checks again, creates the trigger file and sends the signal. The socket appears a little later. */
struct error *jvm_attach_request(struct jvm_attach *attach) MUST_USE;

/* Removes the trigger file, if there is one. */
void jvm_attach_remove_trigger(struct jvm_attach *attach);

/* Opens a non-blocking connection, as the JVM's own user. */
struct error *jvm_attach_connect(pid_t pid, int *fd) MUST_USE;
