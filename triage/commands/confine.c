#include "commands/confine.h"

#include "commands/command.h"
#include "commands/outside.h"
#include "sandbox/sandbox.h"

static struct sandbox_state enter(const struct confinement *confinement) {
    const struct words lists[] = {confinement->inputs, confinement->others, confinement->settings->binaries};
    AUTO_VEC(const char *) readable = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each(path, &lists[i])
            if (*path && strcmp(*path, "-") != 0)
                vec_push(&readable, *path);
    return sandbox_enter(&(struct sandbox){readable.items, readable.count, confinement->forks});
}

static void show(struct sandbox_state state) {
    command_say("sandbox: %s", state.seccomp ? "seccomp forbids the network, other programs and changes to files"
                                             : "seccomp is not available");
    if (state.landlock)
        command_say("sandbox: Landlock %d confines reading to the inputs, binaries and sources", state.landlock);
    else
        command_say("sandbox: Landlock is not available, so any file of yours could be read");
}

struct error *confine_command(const struct confinement *confinement) {
    enum sandbox_use use = confinement->settings->sandbox;
    struct error *err = outside_start(&confinement->permits, confinement->read_line);
    if (err || use == SANDBOX_OFF)
        return err;
    struct sandbox_state state = enter(confinement);
    if (use == SANDBOX_SHOW)
        show(state);
    if (use == SANDBOX_REQUIRE && !(state.seccomp && state.landlock))
        return error_new("--sandbox require: this system or this build has no %s; without the option, cprof uses what "
                         "there is",
                         state.seccomp ? "Landlock" : "seccomp");
    return NULL;
}

void confine_further(const struct input_settings *settings, struct words paths) {
    if (settings->sandbox != SANDBOX_OFF)
        enter(&(struct confinement){.settings = settings, .inputs = paths});
}
