#include "rewrite/writer_process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "io/stream.h"
#include "os/fd.h"
#include "paths/safe_open.h"

/* Returns an errno. The file is made only once there is something to write: it may lie in the folder being read. */
static int deliver(struct stream *content, int consent, const char *path, bool stream) {
    char yes = 0;
    bool empty = stream_peek(content, 1).length == 0;
    if (empty && read(consent, &yes, 1) != 1)
        return 0;
    AUTO_FREE char *draft = stream ? NULL : xasprintf("%s.XXXXXX", path);
    int file = draft ? mkostemp(draft, O_CLOEXEC) : safe_open_pipe(path);
    if (file < 0)
        return errno;
    int failure = 0;
    for (struct bytes chunk; !failure && (chunk = stream_chunk(content)).length;)
        failure = fd_write(file, chunk) < chunk.length ? errno : 0;
    if (close(file) != 0 && !failure)
        failure = errno;
    bool keep = !failure && (empty || read(consent, &yes, 1) == 1);
    if (draft && keep && rename(draft, path) != 0)
        failure = errno;
    if (draft && (!keep || failure))
        unlink(draft);
    return failure;
}

/* It outlasts Ctrl-C to remove its draft, and takes all that comes so that the writer hears the true reason. */
static _Noreturn void be_courier(int content, int consent, const char *path, bool stream) {
    signal(SIGINT, stream ? SIG_DFL : SIG_IGN);
    struct stream *in = stream_from_fd(content);
    int failure = deliver(in, consent, path, stream);
    stream_drain(in);
    _exit(failure);
}

struct error *writer_process_start(struct writer_process *courier, const char *path, bool stream) {
    signal(SIGCHLD, SIG_DFL); /* where it is ignored, no exit status can be had */
    int content[2];
    int consent[2];
    pid_t pid = pipe2(content, O_CLOEXEC) == 0 && pipe2(consent, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return error_from_errno(errno, "no process can be started to write %s", path);
    close(content[pid == 0]);
    close(consent[pid == 0]);
    if (pid == 0)
        be_courier(content[0], consent[0], path, stream);
    *courier = (struct writer_process){content[1], consent[1], pid};
    return NULL;
}

struct error *writer_process_finish(struct writer_process *courier, bool whole) {
    close(courier->content_fd);
    if (whole)
        fd_write(courier->commit_fd, bytes_of("y"));
    close(courier->commit_fd);
    int status = 0;
    while (waitpid(courier->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status ? error_new("it can't be written: %s",
                              safe_open_strerror(WIFEXITED(status) ? WEXITSTATUS(status) : EINTR))
                  : NULL;
}
