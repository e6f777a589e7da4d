#include "commands/outside.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/descriptor.h"
#include "base/platform.h"

/* Returns an errno. We ignore SIGPIPE, and the other program should not. */
static int spawn(const char *const *words, int in, int out, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t usual;
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    int failure = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void close_held(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}
#define AUTO_CLOSE __attribute__((cleanup(close_held)))

/* Both ends are files in memory, so neither side can wait on the other. */
struct error *outside_draw(struct bytes graph, const char *type, struct buffer *picture) {
    enum { CHUNK = 64 << 10 };
    AUTO_CLOSE int in = platform_scratch_file();
    AUTO_CLOSE int out = platform_scratch_file();
    if (in < 0 || out < 0 || descriptor_write(in, graph) < graph.length || lseek(in, 0, SEEK_SET) < 0)
        return error_from_errno(errno, "can't hand the graph to dot");
    pid_t pid = 0;
    int failure = spawn((const char *const[]){"dot", "-T", type, NULL}, in, out, &pid);
    if (failure == ENOENT)
        return error_new("drawing a call graph takes Graphviz's dot, which is not installed; install graphviz, "
                         "or use `flame` or `graph --format dot`, which need nothing");
    if (failure)
        return error_from_errno(failure, "can't run dot");
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    for (ssize_t length; (length = pread(out, buffer_reserve(picture, CHUNK), CHUNK, (off_t)picture->length)) > 0;)
        buffer_set_length(picture, picture->length + (size_t)length);
    if (status != 0 || picture->length == 0)
        return error_new("dot could not draw the graph as %s; try another format, or fewer functions with -n", type);
    return NULL;
}

struct error *outside_browse(const char *path) {
    const char *browser = getenv("BROWSER");
    browser = browser && *browser ? browser : "xdg-open";
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    pid_t pid = 0;
    int failure = nothing < 0 ? errno : spawn((const char *const[]){browser, path, NULL}, nothing, nothing, &pid);
    return failure ? error_from_errno(failure, "open %s yourself, or set BROWSER; %s can't be run", path, browser)
                   : NULL;
}
