#include "commands/broker/broker_client.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "commands/broker/channel.h"
#include "os/fd.h"
#include "os/file_open.h"
#include "os/platform.h"

/* Like the sandbox itself, the way out of it belongs to the whole process. */
static struct {
    pid_t pid;
    int wide_door, narrow_door;
} helper = {0, -1, -1};

/* The request's own channel, or -1. */
static int send_request(enum broker_message kind, struct bytes text) {
    int ends[2];
    if (!channel_pair(ends))
        return -1;
    AUTO_CLOSE int ours = ends[0];
    bool knocked =
        channel_send(helper.wide_door >= 0 ? helper.wide_door : helper.narrow_door, 0, bytes_of(""), ends[1]);
    close(ends[1]);
    return knocked && channel_send(ours, kind, text, -1) ? fd_take(&ours) : -1;
}

/* `answer` and `descriptor` may be NULL. */
static struct error *ask(enum broker_message kind, struct bytes text, struct buffer *answer, int *descriptor) {
    AUTO_CLOSE int channel = send_request(kind, text);
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    if (channel < 0 || !channel_receive(channel, &reply))
        return error_new("the process that opens files for the sandbox does not answer");
    if (reply.kind != BROKER_DONE)
        return error_new("%s", buffer_text(&reply.text));
    if (answer)
        buffer_add(answer, buffer_bytes(&reply.text));
    if (descriptor)
        *descriptor = fd_take(&reply.fd);
    return NULL;
}

static int open_for_reading(const char *path) {
    int descriptor = -1;
    error_free(ask(BROKER_READ, bytes_of(path), NULL, &descriptor));
    return descriptor;
}

static void do_nothing(int number) {
    (void)number;
}

/* Ctrl-C is for the sandbox to answer. Unlike an ignored signal, a handled one is not passed on to dot. */
static _Noreturn void be_helper(const int wide[2], const int narrow[2], const struct broker_policy *permits,
                                broker_line_parser *read_line) {
    platform_die_with_parent();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    signal(SIGCHLD, SIG_DFL);
    close(wide[0]);
    close(narrow[0]);
    fcntl(wide[1], F_SETFD, FD_CLOEXEC);
    fcntl(narrow[1], F_SETFD, FD_CLOEXEC);
    broker_serve(wide[1], narrow[1], *permits, read_line);
    _exit(EXIT_SUCCESS);
}

struct error *broker_client_start(const struct broker_policy *permits, broker_line_parser *read_line) {
    int wide[2];
    int narrow[2];
    pid_t pid = channel_pair(wide) && channel_pair(narrow) ? fork() : -1;
    if (pid < 0)
        return error_from_errno(errno, "can't start the process that opens files for the sandbox");
    if (pid == 0)
        be_helper(wide, narrow, permits, read_line);
    close(wide[1]);
    close(narrow[1]);
    helper.pid = pid;
    helper.wide_door = wide[0];
    helper.narrow_door = narrow[0];
    file_open_set_fallback(open_for_reading);
    AUTO_CLOSE int nothing = read_line ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    return NULL;
}

void broker_client_restrict_to_reads(void) {
    if (helper.wide_door >= 0)
        close(fd_take(&helper.wide_door));
}

void broker_client_stop(void) {
    broker_client_restrict_to_reads();
    while (helper.pid && waitpid(helper.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    helper.pid = 0;
}

struct error *broker_client_create(const char *path, int *descriptor) {
    return ask(BROKER_WRITE, bytes_of(path), NULL, descriptor);
}

struct error *broker_client_create_image(const char *name, struct buffer *path, int *descriptor) {
    return ask(BROKER_CREATE_IMAGE, bytes_of(name), path, descriptor);
}

struct error *broker_client_make_reports_dir(void) {
    return ask(BROKER_MAKE_REPORTS_DIR, bytes_of(""), NULL, NULL);
}

struct error *broker_client_draw(struct bytes graph, const char *type, struct buffer *picture) {
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s\n", type);
    buffer_add(&text, graph);
    return ask(BROKER_DRAW, buffer_bytes(&text), picture, NULL);
}

struct error *broker_client_browse(struct bytes graph, struct buffer *path) {
    return ask(BROKER_BROWSE, graph, path, NULL);
}

static void send_offers(int channel, line_editor_completer *complete, void *context, struct bytes word) {
    AUTO(arena) arena = arena_new();
    AUTO_FREE completion_list offers = {0};
    struct bytes before = bytes_cut(&word, '\n');
    complete(context, arena, before, word, &offers);
    AUTO_BUFFER text = {0};
    vec_each(offer, &offers)
        buffer_add(&text, (struct bytes){*offer, strlen(*offer) + 1});
    channel_send(channel, BROKER_DONE, buffer_bytes(&text), -1);
}

bool broker_client_read_line(line_editor_completer *complete, void *context, struct buffer *line) {
    AUTO_CLOSE int channel = send_request(BROKER_READ_LINE, bytes_of(""));
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    bool answered = false;
    while ((answered = channel_receive(channel, &reply)) && reply.kind == BROKER_COMPLETE)
        send_offers(channel, complete, context, buffer_bytes(&reply.text));
    buffer_set_length(line, 0);
    buffer_add(line, buffer_bytes(&reply.text));
    return answered && reply.kind == BROKER_DONE;
}
