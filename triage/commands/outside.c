#include "commands/outside.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/descriptor.h"
#include "base/platform.h"
#include "base/readable.h"
#include "commands/channel.h"

/* Like the sandbox itself, the way out of it belongs to the whole process. */
static struct {
    pid_t pid;
    int wide_door, narrow_door;
} helper = {0, -1, -1};

/* The request's own channel, or -1. */
static int send_request(enum helper_message kind, struct bytes text) {
    int ends[2];
    if (!channel_pair(ends))
        return -1;
    AUTO_CLOSE int ours = ends[0];
    bool knocked =
        channel_send(helper.wide_door >= 0 ? helper.wide_door : helper.narrow_door, 0, bytes_of(""), ends[1]);
    close(ends[1]);
    return knocked && channel_send(ours, kind, text, -1) ? descriptor_take(&ours) : -1;
}

/* `answer` and `descriptor` may be NULL. */
static struct error *ask(enum helper_message kind, struct bytes text, struct buffer *answer, int *descriptor) {
    AUTO_CLOSE int channel = send_request(kind, text);
    AUTO_MESSAGE reply = {.descriptor = -1};
    if (channel < 0 || !channel_receive(channel, &reply))
        return error_new("the process that opens files for the sandbox does not answer");
    if (reply.kind != HELPER_DONE)
        return error_new("%s", buffer_text(&reply.text));
    if (answer)
        buffer_add(answer, buffer_bytes(&reply.text));
    if (descriptor)
        *descriptor = descriptor_take(&reply.descriptor);
    return NULL;
}

static int open_for_reading(const char *path) {
    int descriptor = -1;
    error_free(ask(HELPER_READ, bytes_of(path), NULL, &descriptor));
    return descriptor;
}

static void do_nothing(int number) {
    (void)number;
}

/* Ctrl-C is for the sandbox to answer. Unlike an ignored signal, a handled one is not passed on to dot. */
static _Noreturn void be_helper(const int wide[2], const int narrow[2], const struct permits *permits,
                                helper_line_reader *read_line) {
    platform_end_with_parent();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    signal(SIGCHLD, SIG_DFL);
    close(wide[0]);
    close(narrow[0]);
    fcntl(wide[1], F_SETFD, FD_CLOEXEC);
    fcntl(narrow[1], F_SETFD, FD_CLOEXEC);
    helper_serve(wide[1], narrow[1], *permits, read_line);
    _exit(EXIT_SUCCESS);
}

struct error *outside_start(const struct permits *permits, helper_line_reader *read_line) {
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
    readable_set_fallback(open_for_reading);
    AUTO_CLOSE int nothing = read_line ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    return NULL;
}

void outside_narrow(void) {
    if (helper.wide_door >= 0)
        close(descriptor_take(&helper.wide_door));
}

void outside_stop(void) {
    outside_narrow();
    while (helper.pid && waitpid(helper.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    helper.pid = 0;
}

struct error *outside_create(const char *path, int *descriptor) {
    return ask(HELPER_WRITE, bytes_of(path), NULL, descriptor);
}

struct error *outside_create_picture(const char *name, struct buffer *path, int *descriptor) {
    return ask(HELPER_NEW_PICTURE, bytes_of(name), path, descriptor);
}

struct error *outside_make_reports_folder(void) {
    return ask(HELPER_MAKE_REPORTS, bytes_of(""), NULL, NULL);
}

struct error *outside_draw(struct bytes graph, const char *type, struct buffer *picture) {
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s\n", type);
    buffer_add(&text, graph);
    return ask(HELPER_DRAW, buffer_bytes(&text), picture, NULL);
}

struct error *outside_browse(struct bytes graph, struct buffer *path) {
    return ask(HELPER_BROWSE, graph, path, NULL);
}

static void send_offers(int channel, prompt_completer *complete, void *context, struct bytes word) {
    AUTO(arena) arena = arena_new();
    AUTO_FREE prompt_offers offers = {0};
    struct bytes before = bytes_cut(&word, '\n');
    complete(context, arena, before, word, &offers);
    AUTO_BUFFER text = {0};
    vec_each(offer, &offers)
        buffer_add(&text, (struct bytes){*offer, strlen(*offer) + 1});
    channel_send(channel, HELPER_DONE, buffer_bytes(&text), -1);
}

bool outside_read_line(prompt_completer *complete, void *context, struct buffer *line) {
    AUTO_CLOSE int channel = send_request(HELPER_LINE, bytes_of(""));
    AUTO_MESSAGE reply = {.descriptor = -1};
    bool answered = false;
    while ((answered = channel_receive(channel, &reply)) && reply.kind == HELPER_COMPLETE)
        send_offers(channel, complete, context, buffer_bytes(&reply.text));
    buffer_set_length(line, 0);
    buffer_add(line, buffer_bytes(&reply.text));
    return answered && reply.kind == HELPER_DONE;
}
