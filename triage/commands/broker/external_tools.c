#include "commands/broker/external_tools.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "os/fd.h"
#include "os/platform.h"
#include "os/spawn.h"

/* Returns an errno. */
static int spawn(const char *const *words, int in, int out, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    int failure = spawn_with_default_signals(pid, (char *const *)words, environ, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool is_known_word(struct bytes word) {
    static const char known[] =
        "digraph calls graph node edge label tooltip color fillcolor fontname fontsize labelloc "
        "labeljust nodesep ranksep shape style margin weight penwidth Helvetica box filled dashed t l";
    for (struct bytes rest = bytes_of(known); rest.length;)
        if (bytes_equal(bytes_word(&rest), word))
            return true;
    bytes_consume(&word, "n");
    return bytes_to_double(word, &(double){0});
}

/* Quoted text may only be the value of an attribute that does no more than show it. */
static bool takes_text(struct bytes before) {
    return bytes_ends_with(before, "label=") || bytes_ends_with(before, "tooltip=") ||
           bytes_ends_with(before, "color=");
}

static bool is_plain_graph(struct bytes graph) {
    for (size_t at = 0, start = 0; at < graph.length; start = at) {
        char byte = graph.data[at++];
        if (byte == '"' && takes_text(bytes_prefix(graph, start))) {
            while (at < graph.length && graph.data[at] != '"')
                at += graph.data[at] == '\\' ? 2 : 1;
            at++;
        } else if (isalnum((uint8_t)byte)) {
            while (at < graph.length && (isalnum((uint8_t)graph.data[at]) || graph.data[at] == '.'))
                at++;
            if (!is_known_word(bytes_skip(bytes_prefix(graph, at), start)))
                return false;
        } else if (!strchr(" \n{}[]=->", byte)) {
            return false;
        }
    }
    return graph.length && !memchr(graph.data, '\0', graph.length);
}

/* Both ends are files in memory, so neither side can wait on the other. */
struct error *external_tools_run_dot(struct bytes graph, const char *type, struct buffer *picture) {
    enum { CHUNK = 64 << 10 };
    if (!is_plain_graph(graph))
        return error_new("the graph holds more than boxes and arrows, so dot is not run on it");
    AUTO_CLOSE int in = platform_temp_file();
    AUTO_CLOSE int out = platform_temp_file();
    if (in < 0 || out < 0 || fd_write(in, graph) < graph.length || lseek(in, 0, SEEK_SET) < 0)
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

struct error *external_tools_open_browser(struct bytes svg, struct buffer *path) {
    const char *folder = getenv("TMPDIR");
    buffer_printf(path, "%s/cprof-XXXXXX.svg", folder && *folder == '/' ? folder : "/tmp");
    int file = mkstemps(path->data, (int)strlen(".svg"));
    bool written = file >= 0 && fd_write(file, svg) == svg.length;
    fd_cleanup(&file);
    if (!written)
        return error_from_errno(errno, "can't write to %s", path->data);
    const char *browser = getenv("BROWSER");
    browser = browser && *browser ? browser : "xdg-open";
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    pid_t pid = 0;
    int failure = nothing < 0 ? errno : spawn((const char *const[]){browser, path->data, NULL}, nothing, nothing, &pid);
    return failure ? error_from_errno(failure, "open %s yourself, or set BROWSER; %s can't be run", path->data, browser)
                   : NULL;
}
