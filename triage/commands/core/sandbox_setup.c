#include "commands/core/sandbox_setup.h"

#include "commands/broker/broker_client.h"
#include "commands/core/command.h"
#include "sandbox/sandbox.h"

static struct sandbox_state enter(const struct sandbox_setup *confinement) {
    const struct string_list lists[] = {confinement->inputs, confinement->other_paths, confinement->settings->binaries};
    AUTO_VEC(const char *) readable = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each(path, &lists[i])
            if (*path && strcmp(*path, "-") != 0)
                vec_push(&readable, *path);
    return sandbox_enter(&(struct sandbox){readable.items, readable.count, confinement->forks});
}

static void show(struct sandbox_state state) {
    command_warn("sandbox: %s", state.seccomp ? "seccomp forbids the network, other programs and changes to files"
                                              : "seccomp is not available");
    if (state.landlock)
        command_warn("sandbox: Landlock %d confines reading to the inputs, binaries and sources", state.landlock);
    else
        command_warn("sandbox: Landlock is not available, so any file of yours could be read");
}

struct error *sandbox_setup_enter(const struct sandbox_setup *confinement) {
    enum sandbox_mode use = confinement->settings->sandbox;
    struct error *err = broker_client_start(&confinement->policy, confinement->read_line);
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

void sandbox_setup_narrow(const struct input_settings *settings, struct string_list paths) {
    if (settings->sandbox != SANDBOX_OFF)
        enter(&(struct sandbox_setup){.settings = settings, .inputs = paths});
}
