#include "core/target.h"

const char *target_product(const struct target *target) {
    if (target->runtime.is_dotnet)
        return "dotnet";
    if (target->runtime.is_jvm)
        return "java";
    if (target_has_pprof(target) && !target->is_unconfirmed)
        return target->service->name;
    return "";
}

const char *target_display_name(const struct target *target) {
    if (target->origin.name)
        return target->origin.name;
    if (target->has_address)
        return target->access.address.display;
    return target->name;
}

char *target_snapshot_file(const struct target *target, size_t snapshot, const char *name) {
    return xasprintf("%s/%s", schedule_folder(&target->context->schedule, snapshot).text, name);
}

char *target_path(const struct target *target, const char *file) {
    if (!*target->folder)
        return xstrdup(file);
    return xasprintf("%s/%s", target->folder, file);
}
