#include "rewrite/writer_process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "io/stream.h"
#include "os/fd.h"
#include "paths/safe_open.h"

static bool wait_for_commit(int commit_fd) {
    char byte;
    return read(commit_fd, &byte, 1) == 1;
}

/* Copies `content` to `fd` and closes that. Returns an errno, or 0. */
static int copy_and_close(struct stream *content, int fd) {
    int errnum = 0;
    for (struct bytes chunk = stream_chunk(content); chunk.length; chunk = stream_chunk(content)) {
        if (fd_write(fd, chunk) < chunk.length) {
            errnum = errno;
            break;
        }
    }
    if (close(fd) != 0 && !errnum)
        errnum = errno;
    return errnum;
}

/* Returns an errno, or 0. */
static int write_output(struct stream *content, int commit_fd, const char *path, bool is_pipe) {
    /* Nothing is created until the content starts, since the output may be in the directory that is being read. */
    bool is_empty = stream_peek(content, 1).length == 0;
    if (is_empty && !wait_for_commit(commit_fd))
        return 0;
    if (is_pipe) {
        int fd = safe_open_pipe(path);
        if (fd < 0)
            return errno;
        int errnum = copy_and_close(content, fd);
        if (!errnum && !is_empty)
            wait_for_commit(commit_fd); /* the parent's write must find a reader */
        return errnum;
    }

    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int errnum = copy_and_close(content, fd);
    if (!errnum && (is_empty || wait_for_commit(commit_fd))) {
        if (rename(temporary, path) == 0)
            return 0;
        errnum = errno;
    }
    unlink(temporary);
    return errnum;
}

/* The exit status is an errno. */
static _Noreturn void run_child(int content_fd, int commit_fd, const char *path, bool is_pipe) {
    signal(SIGINT, is_pipe ? SIG_DFL : SIG_IGN); /* survive Ctrl-C to remove the temporary file */
    struct stream *content = stream_from_fd(content_fd);
    int errnum = write_output(content, commit_fd, path, is_pipe);
    stream_drain(content); /* so that the parent reports our error, and not a broken pipe */
    _exit(errnum);
}

struct error *writer_process_start(struct writer_process *writer, const char *path, bool is_pipe) {
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, waitpid could not return the exit status */
    int content[2];
    int commit[2];
    pid_t pid = -1;
    if (pipe2(content, O_CLOEXEC) == 0 && pipe2(commit, O_CLOEXEC) == 0)
        pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "no process can be started to write %s", path);
    if (pid == 0) {
        close(content[1]);
        close(commit[1]);
        run_child(content[0], commit[0], path, is_pipe);
    }
    close(content[0]);
    close(commit[0]);
    *writer = (struct writer_process){.content_fd = content[1], .commit_fd = commit[1], .pid = pid};
    return NULL;
}

struct error *writer_process_finish(struct writer_process *writer, bool commit) {
    close(writer->content_fd);
    if (commit)
        fd_write(writer->commit_fd, bytes_of("y"));
    close(writer->commit_fd);
    int status = 0;
    while (waitpid(writer->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return NULL;
    int errnum = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    return error_new("it can't be written: %s", safe_open_strerror(errnum));
}
