#include "commands/sandbox_broker/broker_client.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "commands/sandbox_broker/channel.h"
#include "os/fd.h"
#include "os/file_open.h"
#include "os/platform.h"

/* This is global because the sandbox applies to the whole process. */
static struct {
    pid_t pid;
    int main_socket, read_only_socket;
} broker = {0, -1, -1};

/* Returns the socket on which the reply will come, or -1. */
static int send_request(enum broker_message kind, struct bytes text) {
    int ends[2];
    if (!channel_pair(ends))
        return -1;
    AUTO_CLOSE int channel = ends[0];
    int broker_socket = broker.main_socket >= 0 ? broker.main_socket : broker.read_only_socket;
    bool connected = channel_send(broker_socket, 0, bytes_of(""), ends[1]);
    close(ends[1]);
    if (!connected || !channel_send(channel, kind, text, -1))
        return -1;
    return fd_take(&channel);
}

/* `answer` and `fd` may be NULL. */
static struct error *call_broker(enum broker_message kind, struct bytes text, struct buffer *answer, int *fd) {
    AUTO_CLOSE int channel = send_request(kind, text);
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    if (channel < 0 || !channel_receive(channel, &reply))
        return error_new("the process that opens files for the sandbox does not answer");
    if (reply.kind != BROKER_DONE)
        return error_new("%s", buffer_text(&reply.text));
    if (answer)
        buffer_add(answer, buffer_bytes(&reply.text));
    if (fd)
        *fd = fd_take(&reply.fd);
    return NULL;
}

static int open_for_reading(const char *path) {
    int fd = -1;
    error_free(call_broker(BROKER_READ, bytes_of(path), NULL, &fd));
    return fd;
}

static void ignore_signal(int signal_number) {
    (void)signal_number;
}

/* Ctrl-C is left to the sandboxed process. SIGINT gets an empty handler, because dot would inherit SIG_IGN. */
static _Noreturn void run_broker(const int main_pair[2], const int read_only_pair[2],
                                 const struct broker_policy *policy, broker_line_parser *parse_line) {
    platform_die_with_parent();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    signal(SIGCHLD, SIG_DFL);
    close(main_pair[0]);
    close(read_only_pair[0]);
    fcntl(main_pair[1], F_SETFD, FD_CLOEXEC);
    fcntl(read_only_pair[1], F_SETFD, FD_CLOEXEC);
    broker_serve(main_pair[1], read_only_pair[1], *policy, parse_line);
    _exit(EXIT_SUCCESS);
}

struct error *broker_client_start(const struct broker_policy *policy, broker_line_parser *parse_line) {
    int main_pair[2];
    int read_only_pair[2];
    pid_t pid = -1;
    if (channel_pair(main_pair) && channel_pair(read_only_pair))
        pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "can't start the process that opens files for the sandbox");
    if (pid == 0)
        run_broker(main_pair, read_only_pair, policy, parse_line);
    close(main_pair[1]);
    close(read_only_pair[1]);
    broker.pid = pid;
    broker.main_socket = main_pair[0];
    broker.read_only_socket = read_only_pair[0];
    file_open_set_fallback(open_for_reading);
    if (parse_line) {
        AUTO_CLOSE int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (null_fd >= 0)
            dup2(null_fd, STDIN_FILENO);
    }
    return NULL;
}

void broker_client_restrict_to_reads(void) {
    if (broker.main_socket >= 0)
        close(fd_take(&broker.main_socket));
}

void broker_client_stop(void) {
    broker_client_restrict_to_reads();
    while (broker.pid && waitpid(broker.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    broker.pid = 0;
}

struct error *broker_client_create(const char *path, int *fd) {
    return call_broker(BROKER_WRITE, bytes_of(path), NULL, fd);
}

struct error *broker_client_create_image(const char *name, struct buffer *path, int *fd) {
    return call_broker(BROKER_CREATE_IMAGE, bytes_of(name), path, fd);
}

struct error *broker_client_make_reports_dir(void) {
    return call_broker(BROKER_MAKE_REPORTS_DIR, bytes_of(""), NULL, NULL);
}

struct error *broker_client_draw(struct bytes graph, const char *type, struct buffer *image) {
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s\n", type);
    buffer_add(&text, graph);
    return call_broker(BROKER_DRAW, buffer_bytes(&text), image, NULL);
}

struct error *broker_client_browse(struct bytes graph, struct buffer *path) {
    return call_broker(BROKER_BROWSE, graph, path, NULL);
}

static void send_completions(int channel, line_editor_completer *complete, void *context, struct bytes word) {
    AUTO(arena) arena = arena_new();
    AUTO_FREE completion_list completions = {0};
    struct bytes before = bytes_cut(&word, '\n');
    complete(context, arena, before, word, &completions);
    AUTO_BUFFER text = {0};
    vec_each(completion, &completions)
        buffer_add(&text, (struct bytes){*completion, strlen(*completion) + 1});
    channel_send(channel, BROKER_DONE, buffer_bytes(&text), -1);
}

bool broker_client_read_line(line_editor_completer *complete, void *context, struct buffer *line) {
    AUTO_CLOSE int channel = send_request(BROKER_READ_LINE, bytes_of(""));
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    bool answered = channel_receive(channel, &reply);
    while (answered && reply.kind == BROKER_COMPLETE) {
        send_completions(channel, complete, context, buffer_bytes(&reply.text));
        answered = channel_receive(channel, &reply);
    }
    buffer_set_length(line, 0);
    buffer_add(line, buffer_bytes(&reply.text));
    return answered && reply.kind == BROKER_DONE;
}
