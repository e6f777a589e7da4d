#include "commands/sandbox_broker/broker.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "commands/sandbox_broker/channel.h"
#include "commands/sandbox_broker/external_tools.h"
#include "commands/sandbox_broker/line_editor.h"
#include "os/fd.h"

struct broker {
    struct broker_policy policy;
    bool has_run_dot; /* dot may run once for each command */
    broker_line_parser *parse_line;
    struct arena *arena;
    struct line_editor *editor;
    int channel; /* of the current request */
};

static struct error *not_permitted(void) {
    return error_new("that was not asked for, so the sandbox does not allow it");
}

static bool is_image_type(struct bytes type) {
    return bytes_is(type, "svg") || bytes_is(type, "png") || bytes_is(type, "gif") || bytes_is(type, "pdf");
}

static struct error *open_to_read(struct broker *broker, struct bytes path, struct channel_message *reply) {
    reply->fd = broker_policy_open_for_reading(&broker->policy, path.data);
    if (reply->fd < 0)
        return error_from_errno(errno, "%s", path.data);
    return NULL;
}

static struct error *open_to_write(struct broker *broker, struct bytes path, struct channel_message *reply) {
    reply->fd = broker_policy_open_for_writing(&broker->policy, path.data);
    if (reply->fd < 0)
        return error_from_errno(errno, "can't write to %s", path.data);
    return NULL;
}

static struct error *make_reports_dir(struct broker *broker, struct bytes unused, struct channel_message *reply) {
    (void)unused;
    (void)reply;
    const char *folder = broker->policy.reports_dir;
    if (!folder)
        return not_permitted();
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_from_errno(errno, "can't make the folder %s", folder);
    return NULL;
}

/* Creates the first of flame001.svg, flame002.svg and so on that does not exist. */
static struct error *create_image(struct broker *broker, struct bytes name, struct channel_message *reply) {
    struct bytes type = name;
    struct bytes stem = bytes_cut(&type, '.');
    bool is_known_stem = bytes_is(stem, "flame") || bytes_is(stem, "profile");
    if (!broker->policy.may_draw || !is_known_stem || !is_image_type(type))
        return not_permitted();
    broker->policy.may_draw = false;
    for (unsigned number = 1;; number++) {
        buffer_set_length(&reply->text, 0);
        buffer_printf(&reply->text, "%.*s%03u.%.*s", BYTES_ARG(stem), number, BYTES_ARG(type));
        reply->fd = open(reply->text.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (reply->fd >= 0)
            return NULL;
        if (errno != EEXIST)
            return error_from_errno(errno, "can't write to %s", reply->text.data);
    }
}

static struct error *run_dot(struct broker *broker, struct bytes graph, struct bytes type, struct buffer *image) {
    if (!broker->policy.may_draw || broker->has_run_dot || !is_image_type(type))
        return not_permitted();
    broker->has_run_dot = true;
    AUTO_FREE char *name = bytes_dup(type);
    return external_tools_run_dot(graph, name, image);
}

static struct error *draw(struct broker *broker, struct bytes graph, struct channel_message *reply) {
    struct bytes type = bytes_cut(&graph, '\n');
    return run_dot(broker, graph, type, &reply->text);
}

/* The browser is only given dot's output, which contains no script. */
static struct error *browse(struct broker *broker, struct bytes graph, struct channel_message *reply) {
    if (!broker->policy.may_browse)
        return not_permitted();
    AUTO_BUFFER image = {0};
    struct error *err = run_dot(broker, graph, bytes_of("svg"), &image);
    if (err)
        return err;
    return external_tools_open_browser(buffer_bytes(&image), &reply->text);
}

/* A completion becomes part of a line that extends the policy. It is escaped, so that the user sees all of it. */
static void request_completions(void *context, struct arena *arena, struct bytes before, struct bytes word,
                                completion_list *completions) {
    const struct broker *broker = context;
    AUTO_BUFFER question = {0};
    buffer_printf(&question, "%.*s%c%.*s", BYTES_ARG(before), '\n', BYTES_ARG(word));
    AUTO_CHANNEL_MESSAGE answer = {.fd = -1};
    if (!channel_send(broker->channel, BROKER_COMPLETE, buffer_bytes(&question), -1))
        return;
    if (!channel_receive(broker->channel, &answer))
        return;
    for (struct bytes rest = buffer_bytes(&answer.text); rest.length;) {
        AUTO_BUFFER escaped = {0};
        text_add_escaped(&escaped, bytes_cut(&rest, '\0'));
        vec_push(completions, arena_copy(arena, buffer_bytes(&escaped)));
    }
}

/* Permission to write or draw ends with the next line. Permission to read lasts, because the shell's settings do. */
static struct error *next_line(struct broker *broker, struct bytes unused, struct channel_message *reply) {
    (void)unused;
    if (!broker->parse_line)
        return not_permitted();
    if (!broker->editor)
        broker->editor = line_editor_new(request_completions, broker);
    broker->policy = (struct broker_policy){.readable = broker->policy.readable};
    broker->has_run_dot = false;
    struct bytes line;
    bool more = line_editor_read(broker->editor, &line);
    fflush(stdout);
    if (!more)
        return error_new("there are no more lines");
    broker->parse_line(broker->arena, line, &broker->policy);
    buffer_add(&reply->text, line);
    return NULL;
}

static struct error *(*const handlers[])(struct broker *broker, struct bytes text, struct channel_message *reply) = {
    [BROKER_READ] = open_to_read,         [BROKER_WRITE] = open_to_write, [BROKER_MAKE_REPORTS_DIR] = make_reports_dir,
    [BROKER_CREATE_IMAGE] = create_image, [BROKER_DRAW] = draw,           [BROKER_BROWSE] = browse,
    [BROKER_READ_LINE] = next_line,
};

/* Serves one request, whose kind must not be above `last_allowed`. Returns false once the socket is closed. */
static bool serve_one(struct broker *broker, int socket_fd, enum broker_message last_allowed) {
    AUTO_CHANNEL_MESSAGE connection = {.fd = -1};
    AUTO_CHANNEL_MESSAGE request = {.fd = -1};
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    if (!channel_receive(socket_fd, &connection))
        return false;
    broker->channel = connection.fd;
    if (!channel_receive(broker->channel, &request))
        return true;
    AUTO(error) err = NULL;
    if (request.kind <= last_allowed)
        err = handlers[request.kind](broker, buffer_bytes(&request.text), &reply);
    else
        err = not_permitted();
    if (err)
        channel_send(broker->channel, BROKER_FAILED, bytes_of(error_message(err)), -1);
    else
        channel_send(broker->channel, BROKER_DONE, buffer_bytes(&reply.text), reply.fd);
    return true;
}

void broker_serve(int main_socket, int read_only_socket, struct broker_policy policy, broker_line_parser *parse_line) {
    AUTO(arena) arena = arena_new();
    struct broker broker = {.policy = policy, .parse_line = parse_line, .arena = arena};
    struct pollfd sockets[] = {{.fd = main_socket, .events = POLLIN}, {.fd = read_only_socket, .events = POLLIN}};
    bool running = true;
    while (running) {
        if (poll(sockets, COUNT_OF(sockets), -1) < 0)
            running = errno == EINTR;
        else if (sockets[0].revents)
            running = serve_one(&broker, main_socket, BROKER_READ_LINE);
        else if (!serve_one(&broker, read_only_socket, BROKER_READ))
            sockets[1].fd = -1;
    }
    line_editor_cleanup(&broker.editor);
}
