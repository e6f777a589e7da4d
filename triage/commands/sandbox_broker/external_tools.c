#include "commands/sandbox_broker/external_tools.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "os/fd.h"
#include "os/platform.h"
#include "os/spawn.h"

/* Returns 0 or an errno. */
static int spawn(const char *const *argv, int in, int out, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    int errnum = spawn_with_default_signals(pid, (char *const *)argv, environ, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    return errnum;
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

/* Quoted text is allowed only as the value of an attribute that merely displays it. */
static bool takes_text(struct bytes before) {
    return bytes_ends_with(before, "label=") || bytes_ends_with(before, "tooltip=") ||
           bytes_ends_with(before, "color=");
}

/* Returns the position after the closing quote of the string that starts at `start`. */
static size_t skip_quoted(struct bytes graph, size_t start) {
    size_t at = start + 1;
    while (at < graph.length && graph.data[at] != '"') {
        if (graph.data[at] == '\\')
            at++;
        at++;
    }
    return at + 1;
}

static bool is_plain_graph(struct bytes graph) {
    if (graph.length == 0 || memchr(graph.data, '\0', graph.length))
        return false;
    size_t at = 0;
    while (at < graph.length) {
        char byte = graph.data[at];
        if (byte == '"' && takes_text(bytes_prefix(graph, at))) {
            at = skip_quoted(graph, at);
        } else if (isalnum((uint8_t)byte)) {
            size_t start = at;
            while (at < graph.length && (isalnum((uint8_t)graph.data[at]) || graph.data[at] == '.'))
                at++;
            if (!is_known_word((struct bytes){graph.data + start, at - start}))
                return false;
        } else if (strchr(" \n{}[]=->", byte)) {
            at++;
        } else {
            return false;
        }
    }
    return true;
}

static void read_whole_file(int fd, struct buffer *content) {
    enum { READ_BYTES = 64 << 10 };
    for (;;) {
        ssize_t length = pread(fd, buffer_reserve(content, READ_BYTES), READ_BYTES, (off_t)content->length);
        if (length <= 0)
            return;
        buffer_set_length(content, content->length + (size_t)length);
    }
}

/* dot's input and output are temporary files, not pipes, so the two processes can't deadlock. */
struct error *external_tools_run_dot(struct bytes graph, const char *type, struct buffer *image) {
    if (!is_plain_graph(graph))
        return error_new("the graph holds more than boxes and arrows, so dot is not run on it");
    AUTO_CLOSE int in = platform_temp_file();
    AUTO_CLOSE int out = platform_temp_file();
    if (in < 0 || out < 0 || fd_write(in, graph) < graph.length || lseek(in, 0, SEEK_SET) < 0)
        return error_from_errno(errno, "can't hand the graph to dot");
    pid_t pid = 0;
    int errnum = spawn((const char *const[]){"dot", "-T", type, NULL}, in, out, &pid);
    if (errnum == ENOENT)
        return error_new("drawing a call graph takes Graphviz's dot, which is not installed; install graphviz, "
                         "or use `flame` or `graph --format dot`, which need nothing");
    if (errnum)
        return error_from_errno(errnum, "can't run dot");
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    read_whole_file(out, image);
    if (status != 0 || image->length == 0)
        return error_new("dot could not draw the graph as %s; try another format, or fewer functions with -n", type);
    return NULL;
}

struct error *external_tools_open_browser(struct bytes svg, struct buffer *path) {
    const char *folder = getenv("TMPDIR");
    if (!folder || *folder != '/')
        folder = "/tmp";
    buffer_printf(path, "%s/cprof-XXXXXX.svg", folder);
    int fd = mkstemps(path->data, (int)strlen(".svg"));
    bool written = fd >= 0 && fd_write(fd, svg) == svg.length;
    fd_cleanup(&fd);
    if (!written)
        return error_from_errno(errno, "can't write to %s", path->data);

    const char *browser = getenv("BROWSER");
    if (!browser || !*browser)
        browser = "xdg-open";
    AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    int errnum = errno;
    pid_t pid = 0;
    if (null_fd >= 0)
        errnum = spawn((const char *const[]){browser, path->data, NULL}, null_fd, null_fd, &pid);
    if (errnum)
        return error_from_errno(errnum, "open %s yourself, or set BROWSER; %s can't be run", path->data, browser);
    return NULL;
}
