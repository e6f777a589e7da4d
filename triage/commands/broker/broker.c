#include "commands/broker/broker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/text.h"
#include "commands/broker/channel.h"
#include "commands/broker/external_tools.h"
#include "commands/broker/line_editor.h"
#include "os/fd.h"

struct broker {
    struct broker_policy policy;
    bool drawn; /* dot has had its one run */
    broker_line_parser *read_line;
    struct arena *arena;
    struct line_editor *editor;
    int channel; /* of the request at hand */
};

static struct error *not_permitted(void) {
    return error_new("that was not asked for, so the sandbox does not allow it");
}

static bool is_picture_type(struct bytes type) {
    return bytes_is(type, "svg") || bytes_is(type, "png") || bytes_is(type, "gif") || bytes_is(type, "pdf");
}

static struct error *open_to_read(struct broker *helper, struct bytes path, struct channel_message *reply) {
    reply->fd = broker_policy_open_for_reading(&helper->policy, path.data);
    return reply->fd < 0 ? error_from_errno(errno, "%s", path.data) : NULL;
}

static struct error *open_to_write(struct broker *helper, struct bytes path, struct channel_message *reply) {
    reply->fd = broker_policy_open_for_writing(&helper->policy, path.data);
    return reply->fd < 0 ? error_from_errno(errno, "can't write to %s", path.data) : NULL;
}

static struct error *make_reports(struct broker *helper, struct bytes nothing, struct channel_message *reply) {
    (void)nothing, (void)reply;
    const char *folder = helper->policy.reports_dir;
    if (!folder)
        return not_permitted();
    return mkdir(folder, 0777) != 0 && errno != EEXIST ? error_from_errno(errno, "can't make the folder %s", folder)
                                                       : NULL;
}

static struct error *new_picture(struct broker *helper, struct bytes type, struct channel_message *reply) {
    struct bytes stem = bytes_cut(&type, '.');
    if (!helper->policy.may_draw || !(bytes_is(stem, "flame") || bytes_is(stem, "profile")) || !is_picture_type(type))
        return not_permitted();
    helper->policy.may_draw = false;
    for (unsigned number = 1;; number++) {
        buffer_set_length(&reply->text, 0);
        buffer_printf(&reply->text, "%.*s%03u.%.*s", BYTES_ARG(stem), number, BYTES_ARG(type));
        if ((reply->fd = open(reply->text.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0)
            return NULL;
        if (errno != EEXIST)
            return error_from_errno(errno, "can't write to %s", reply->text.data);
    }
}

static struct error *run_dot(struct broker *helper, struct bytes graph, struct bytes type, struct buffer *picture) {
    if (!helper->policy.may_draw || helper->drawn || !is_picture_type(type))
        return not_permitted();
    helper->drawn = true;
    AUTO_FREE char *name = bytes_dup(type);
    return external_tools_run_dot(graph, name, picture);
}

static struct error *draw(struct broker *helper, struct bytes graph, struct channel_message *reply) {
    struct bytes type = bytes_cut(&graph, '\n');
    return run_dot(helper, graph, type, &reply->text);
}

/* The browser gets only what dot has drawn, which holds no script. */
static struct error *browse(struct broker *helper, struct bytes graph, struct channel_message *reply) {
    AUTO_BUFFER picture = {0};
    struct error *err = helper->policy.may_browse ? run_dot(helper, graph, bytes_of("svg"), &picture) : not_permitted();
    return err ? err : external_tools_open_browser(buffer_bytes(&picture), &reply->text);
}

/* An offer goes on the line that grants permits, so all of it has to show there. */
static void ask_for_offers(void *context, struct arena *arena, struct bytes before, struct bytes word,
                           completion_list *offers) {
    const struct broker *helper = context;
    AUTO_BUFFER question = {0};
    buffer_printf(&question, "%.*s%c%.*s", BYTES_ARG(before), '\n', BYTES_ARG(word));
    AUTO_CHANNEL_MESSAGE answer = {.fd = -1};
    if (!channel_send(helper->channel, BROKER_COMPLETE, buffer_bytes(&question), -1) ||
        !channel_receive(helper->channel, &answer))
        return;
    for (struct bytes rest = buffer_bytes(&answer.text); rest.length;) {
        AUTO_BUFFER visible = {0};
        text_add_escaped(&visible, bytes_cut(&rest, '\0'));
        vec_push(offers, arena_copy(arena, buffer_bytes(&visible)));
    }
}

/* What a line lets be written or drawn holds until the next. What it lets be read lasts, as settings do. */
static struct error *next_line(struct broker *helper, struct bytes nothing, struct channel_message *reply) {
    (void)nothing;
    if (!helper->read_line)
        return not_permitted();
    if (!helper->editor)
        helper->editor = line_editor_new(ask_for_offers, helper);
    helper->policy = (struct broker_policy){.readable = helper->policy.readable};
    helper->drawn = false;
    struct bytes line;
    bool more = line_editor_read(helper->editor, &line);
    fflush(stdout);
    if (!more)
        return error_new("there are no more lines");
    helper->read_line(helper->arena, line, &helper->policy);
    buffer_add(&reply->text, line);
    return NULL;
}

static struct error *(*const answers[])(struct broker *helper, struct bytes text, struct channel_message *reply) = {
    [BROKER_READ] = open_to_read,        [BROKER_WRITE] = open_to_write, [BROKER_MAKE_REPORTS_DIR] = make_reports,
    [BROKER_CREATE_IMAGE] = new_picture, [BROKER_DRAW] = draw,           [BROKER_BROWSE] = browse,
    [BROKER_READ_LINE] = next_line,
};

/* False once the door is closed. */
static bool serve_one(struct broker *helper, int door, enum broker_message last_allowed) {
    AUTO_CHANNEL_MESSAGE knock = {.fd = -1};
    AUTO_CHANNEL_MESSAGE request = {.fd = -1};
    AUTO_CHANNEL_MESSAGE reply = {.fd = -1};
    if (!channel_receive(door, &knock))
        return false;
    helper->channel = knock.fd;
    if (!channel_receive(helper->channel, &request))
        return true;
    AUTO(error) err = request.kind <= last_allowed ? answers[request.kind](helper, buffer_bytes(&request.text), &reply)
                                                   : not_permitted();
    if (err)
        channel_send(helper->channel, BROKER_FAILED, bytes_of(error_message(err)), -1);
    else
        channel_send(helper->channel, BROKER_DONE, buffer_bytes(&reply.text), reply.fd);
    return true;
}

void broker_serve(int wide_door, int narrow_door, struct broker_policy permits, broker_line_parser *read_line) {
    AUTO(arena) arena = arena_new();
    struct broker helper = {.policy = permits, .read_line = read_line, .arena = arena};
    struct pollfd doors[] = {{.fd = wide_door, .events = POLLIN}, {.fd = narrow_door, .events = POLLIN}};
    for (bool open = true; open;) {
        if (poll(doors, COUNT_OF(doors), -1) < 0)
            open = errno == EINTR;
        else if (doors[0].revents)
            open = serve_one(&helper, wide_door, BROKER_READ_LINE);
        else if (!serve_one(&helper, narrow_door, BROKER_READ))
            doors[1].fd = -1;
    }
    line_editor_cleanup(&helper.editor);
}
