#include "run/target_runtime.h"

#include "sources/dotnet/dotnet.h"
#include "sources/jvm/jvm.h"
#include "system/system.h"

void target_runtime_detect(struct target *target) {
    struct target_runtime *runtime = &target->runtime;
    *runtime = (struct target_runtime){0};
    if (!target_is_native(target))
        return;
#ifdef CPROF_DOTNET
    runtime->is_dotnet = runtime_detect_dotnet(target->pid);
    if (runtime->is_dotnet)
        runtime->can_attach = dotnet_can_attach(target->pid);
#endif
    runtime->is_jvm = runtime_detect_jvm(target->pid);
    if (runtime->is_jvm)
        runtime->can_attach = jvm_can_attach(target->pid);
}
