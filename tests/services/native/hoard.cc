// A service that keeps memory in the way that its argument names, a step every few milliseconds, until it is ended.
// With a number as well, it takes that many steps at once, says so, and waits for a line or the end of its input.
// With a third argument, it first waits for a line. Built with PLUGIN, it is a library that leaks.
// With FEW_CALLS in its environment, it takes the same bytes in fewer and larger blocks.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#define STEP __attribute__((noipa)) void

constexpr size_t KiB = 1 << 10, MiB = 1 << 20;
static void *volatile latest;

static void use(void *block) {
    latest = block;
    *static_cast<char *>(block) = 1;
}

#ifdef PLUGIN

extern "C" STEP plugin_step() {
    use(new char[128 * KiB]);
    try {
        use(new char[size_t(1) << 60]);
        abort();
    } catch (const std::bad_alloc &) {
    }
}

#else

namespace hoard {

static const size_t scale = getenv("FEW_CALLS") ? 16 : 1;

static char *map_pages(size_t size, int protection = PROT_READ | PROT_WRITE) {
    return static_cast<char *>(mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

STEP remember_sessions() {
    static auto &sessions = *new std::map<size_t, std::string>;
    for (size_t i = 0; i < 128 / scale; i++)
        sessions.emplace(sessions.size(), std::string(scale * KiB, 's'));
}

STEP copy_request() {
    for (size_t i = 0; i < 32 / scale; i++)
        use(memset(malloc(scale * 4 * KiB), 1, scale * 4 * KiB));
}

STEP map_segment() { use(mmap(nullptr, 128 * KiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }

// It allocates far more than the others, in every way, and gives all of it back.
STEP render_page() {
    std::vector<std::string> lines(64 / scale, std::string(scale * 4 * KiB, 'p'));
    use(lines.back().data());
    use(realloc(calloc(64, KiB), 256 * KiB));
    free(latest);
    char *pages = map_pages(512 * KiB);
    munmap(pages, 64 * KiB);
    munmap(pages + 256 * KiB, 64 * KiB);
    munmap(pages + 320 * KiB, 192 * KiB);
    munmap(mremap(pages + 64 * KiB, 192 * KiB, MiB, MREMAP_MAYMOVE), MiB);
}

STEP refresh_cache() {
    static std::deque<std::unique_ptr<char[]>> cache;
    use(cache.emplace_back(new char[4 * MiB]).get());
    if (cache.size() > 16)
        cache.pop_front();
}

// Each of these keeps 16 MiB, which is too much to go unsampled.
constexpr size_t LARGE = 16 * MiB;
struct alignas(256) Aligned { char bytes[LARGE]; };
STEP by_malloc() { use(malloc(LARGE)); }
STEP by_calloc() { use(calloc(16, MiB)); }
STEP by_realloc() { use(malloc(2 * LARGE)), use(realloc(latest, LARGE)); }
STEP by_aligned_alloc() { use(aligned_alloc(64, LARGE)); }
STEP by_memalign() { use(memalign(64, LARGE)); }
STEP by_posix_memalign() { void *block; if (posix_memalign(&block, 64, LARGE) == 0) use(block); }
STEP by_new() { use(new char[LARGE]); delete[] static_cast<char *>(latest); use(new char[LARGE]); }
STEP by_aligned_new() { use(new Aligned); delete static_cast<Aligned *>(latest); use(new (std::nothrow) Aligned); }
STEP by_mmap() { munmap(map_pages(2 * LARGE) + MiB, LARGE); latest = map_pages(LARGE, PROT_NONE); }
STEP by_mremap() { use(mremap(map_pages(4 * KiB), 4 * KiB, LARGE, MREMAP_MAYMOVE)); }
STEP by_coroutine() { use(malloc(LARGE)); }

// The coroutine's stack ends at a page that can't be read.
STEP every_way() {
    for (auto way : {by_malloc, by_calloc, by_realloc, by_aligned_alloc, by_memalign, by_posix_memalign, by_new,
                     by_aligned_new, by_mmap, by_mremap})
        way();
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = {map_pages(128 * KiB, PROT_NONE), 0, 64 * KiB};
    mprotect(coroutine.uc_stack.ss_sp, 64 * KiB, PROT_READ | PROT_WRITE);
    coroutine.uc_link = &caller;
    makecontext(&coroutine, by_coroutine, 0);
    swapcontext(&caller, &coroutine);
}

STEP churn() {
    for (int i = 0; i < 100000; i++)
        use(malloc(32)), free(latest);
}

STEP in_new_thread() { std::thread(copy_request).join(); }

STEP in_plugin() {
    static void *plugin = (usleep(200000), dlopen(getenv("PLUGIN"), RTLD_NOW));
    auto step = reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_step"));
    step();
}

// Forks and executes while other threads allocate, and exits unless each child ends well.
STEP spawn() {
    std::thread busy([] { for (int i = 0; i < 20; i++) free(calloc(1, MiB)); });
    if (fork() == 0) {
        render_page();
        execlp("true", "true", nullptr);
        _exit(1);
    }
    int status = 1;
    wait(&status);
    busy.join();
    if (status != 0)
        exit(1);
}

STEP serve(void (*step)(), long steps) {
    for (long left = steps; left; left--) {
        render_page();
        step();
        if (left < 0)
            usleep(2000);
    }
}

}  // namespace hoard

int main(int argc, char **argv) {
    using namespace hoard;
    const std::map<std::string, void (*)()> ways = {
        {"new", remember_sessions}, {"malloc", copy_request}, {"mmap", map_segment}, {"cache", refresh_cache},
        {"thread", in_new_thread},  {"plugin", in_plugin},    {"spawn", spawn},      {"every", every_way},
        {"busy", churn},
    };
    alarm(120);
    puts("ready");
    fflush(stdout);
    if (argc > 3)
        getchar();
    serve(ways.at(argv[1]), argc > 2 ? atol(argv[2]) : -1);
    puts("done");
    fflush(stdout);
    getchar();
}

#endif
