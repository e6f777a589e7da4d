#include "commands/helper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/text.h"
#include "commands/channel.h"
#include "commands/programs.h"
#include "commands/prompt.h"

struct helper {
    struct permits permits;
    bool drawn; /* dot has had its one run */
    helper_line_reader *read_line;
    struct arena *arena;
    struct prompt *prompt;
    int channel; /* of the request at hand */
};

static struct error *not_permitted(void) {
    return error_new("that was not asked for, so the sandbox does not allow it");
}

static bool is_picture_type(struct bytes type) {
    return bytes_is(type, "svg") || bytes_is(type, "png") || bytes_is(type, "gif") || bytes_is(type, "pdf");
}

static struct error *open_to_read(struct helper *helper, struct bytes path, struct message *reply) {
    reply->descriptor = permits_open_for_reading(&helper->permits, path.data);
    return reply->descriptor < 0 ? error_from_errno(errno, "%s", path.data) : NULL;
}

static struct error *open_to_write(struct helper *helper, struct bytes path, struct message *reply) {
    reply->descriptor = permits_open_for_writing(&helper->permits, path.data);
    return reply->descriptor < 0 ? error_from_errno(errno, "can't write to %s", path.data) : NULL;
}

static struct error *make_reports(struct helper *helper, struct bytes nothing, struct message *reply) {
    (void)nothing, (void)reply;
    const char *folder = helper->permits.reports;
    if (!folder)
        return not_permitted();
    return mkdir(folder, 0777) != 0 && errno != EEXIST ? error_from_errno(errno, "can't make the folder %s", folder)
                                                       : NULL;
}

static struct error *new_picture(struct helper *helper, struct bytes type, struct message *reply) {
    struct bytes stem = bytes_cut(&type, '.');
    if (!helper->permits.draws || !(bytes_is(stem, "flame") || bytes_is(stem, "profile")) || !is_picture_type(type))
        return not_permitted();
    helper->permits.draws = false;
    for (unsigned number = 1;; number++) {
        buffer_set_length(&reply->text, 0);
        buffer_printf(&reply->text, "%.*s%03u.%.*s", BYTES_ARG(stem), number, BYTES_ARG(type));
        if ((reply->descriptor = open(reply->text.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0)
            return NULL;
        if (errno != EEXIST)
            return error_from_errno(errno, "can't write to %s", reply->text.data);
    }
}

static struct error *run_dot(struct helper *helper, struct bytes graph, struct bytes type, struct buffer *picture) {
    if (!helper->permits.draws || helper->drawn || !is_picture_type(type))
        return not_permitted();
    helper->drawn = true;
    AUTO_FREE char *name = bytes_dup(type);
    return programs_draw(graph, name, picture);
}

static struct error *draw(struct helper *helper, struct bytes graph, struct message *reply) {
    struct bytes type = bytes_cut(&graph, '\n');
    return run_dot(helper, graph, type, &reply->text);
}

/* The browser gets only what dot has drawn, which holds no script. */
static struct error *browse(struct helper *helper, struct bytes graph, struct message *reply) {
    AUTO_BUFFER picture = {0};
    struct error *err = helper->permits.browses ? run_dot(helper, graph, bytes_of("svg"), &picture) : not_permitted();
    return err ? err : programs_browse(buffer_bytes(&picture), &reply->text);
}

/* An offer goes on the line that grants permits, so all of it has to show there. */
static void ask_for_offers(void *context, struct arena *arena, struct bytes before, struct bytes word,
                           prompt_offers *offers) {
    const struct helper *helper = context;
    AUTO_BUFFER question = {0};
    buffer_printf(&question, "%.*s%c%.*s", BYTES_ARG(before), '\n', BYTES_ARG(word));
    AUTO_MESSAGE answer = {.descriptor = -1};
    if (!channel_send(helper->channel, HELPER_COMPLETE, buffer_bytes(&question), -1) ||
        !channel_receive(helper->channel, &answer))
        return;
    for (struct bytes rest = buffer_bytes(&answer.text); rest.length;) {
        AUTO_BUFFER visible = {0};
        text_add_visible(&visible, bytes_cut(&rest, '\0'));
        vec_push(offers, arena_copy(arena, buffer_bytes(&visible)));
    }
}

/* What a line lets be written or drawn holds until the next. What it lets be read lasts, as settings do. */
static struct error *next_line(struct helper *helper, struct bytes nothing, struct message *reply) {
    (void)nothing;
    if (!helper->read_line)
        return not_permitted();
    if (!helper->prompt)
        helper->prompt = prompt_new(ask_for_offers, helper);
    helper->permits = (struct permits){.readable = helper->permits.readable};
    helper->drawn = false;
    struct bytes line;
    bool more = prompt_read(helper->prompt, &line);
    fflush(stdout);
    if (!more)
        return error_new("there are no more lines");
    helper->read_line(helper->arena, line, &helper->permits);
    buffer_add(&reply->text, line);
    return NULL;
}

static struct error *(*const answers[])(struct helper *helper, struct bytes text, struct message *reply) = {
    [HELPER_READ] = open_to_read,       [HELPER_WRITE] = open_to_write, [HELPER_MAKE_REPORTS] = make_reports,
    [HELPER_NEW_PICTURE] = new_picture, [HELPER_DRAW] = draw,           [HELPER_BROWSE] = browse,
    [HELPER_LINE] = next_line,
};

/* False once the door is closed. */
static bool serve_one(struct helper *helper, int door, enum helper_message last_allowed) {
    AUTO_MESSAGE knock = {.descriptor = -1};
    AUTO_MESSAGE request = {.descriptor = -1};
    AUTO_MESSAGE reply = {.descriptor = -1};
    if (!channel_receive(door, &knock))
        return false;
    helper->channel = knock.descriptor;
    if (!channel_receive(helper->channel, &request))
        return true;
    AUTO(error) err = request.kind <= last_allowed ? answers[request.kind](helper, buffer_bytes(&request.text), &reply)
                                                   : not_permitted();
    if (err)
        channel_send(helper->channel, HELPER_FAILED, bytes_of(error_message(err)), -1);
    else
        channel_send(helper->channel, HELPER_DONE, buffer_bytes(&reply.text), reply.descriptor);
    return true;
}

void helper_serve(int wide_door, int narrow_door, struct permits permits, helper_line_reader *read_line) {
    AUTO(arena) arena = arena_new();
    struct helper helper = {.permits = permits, .read_line = read_line, .arena = arena};
    struct pollfd doors[] = {{.fd = wide_door, .events = POLLIN}, {.fd = narrow_door, .events = POLLIN}};
    for (bool open = true; open;) {
        if (poll(doors, COUNT_OF(doors), -1) < 0)
            open = errno == EINTR;
        else if (doors[0].revents)
            open = serve_one(&helper, wide_door, HELPER_LINE);
        else if (!serve_one(&helper, narrow_door, HELPER_READ))
            doors[1].fd = -1;
    }
    prompt_cleanup(&helper.prompt);
}
