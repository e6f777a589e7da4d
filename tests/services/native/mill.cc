// Burns CPU in the way that its first argument names, for the seconds of CPU time in its second, or for ever.
// It prints a line once it is ready. With -DPLUGIN it is the library that "plugin" loads.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <map>
#include <pthread.h>
#include <sched.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define OWN_FRAME __attribute__((noipa))

static volatile unsigned long sink;

#ifdef PLUGIN
extern "C" void plugin_work() {
    for (int i = 0; i < 1000000; i++)
        sink = sink + 1;
}
#else
namespace mill {
double budget = 1e9;

bool goes_on() {
    return clock() < budget * CLOCKS_PER_SEC;
}

__attribute__((always_inline)) inline unsigned long mix(unsigned long value) {
    for (int i = 0; i < 64; i++)
        value = (value ^ value >> 7) * 0x9e3779b97f4a7c15 + 1;
    return value;
}

OWN_FRAME void checksum(int rounds) {
    for (int i = 0; i < rounds; i++)
        sink = mix(sink);
}

OWN_FRAME void sort_orders() {
    std::vector<unsigned> orders(2000);
    for (auto &order : orders)
        order = rand();
    std::sort(orders.begin(), orders.end());
    sink = orders[0];
}

OWN_FRAME void index_names() {
    std::map<std::string, int> names;
    for (int i = 0; i < 500; i++)
        names["a rather long name, number " + std::to_string(rand())] = i;
    sink = names.size();
}

OWN_FRAME void render_reply() {
    char text[64];
    for (int i = 0; i < 600; i++)
        sink = snprintf(text, sizeof text, "%d: %f", i, i / 7.0);
}

OWN_FRAME void serve(int rounds) {
    while (goes_on()) {
        checksum(rounds);
        sort_orders();
        index_names();
        render_reply();
    }
}

void hot() {
    serve(100000);
}

void even() {
    serve(1000);
}

// As busy as "hot", but the work is spread over many kinds of request.
#define HANDLER(name) \
    OWN_FRAME void name() { \
        checksum(2000); \
        sink = 0; \
    }
HANDLER(get_order)
HANDLER(put_order)
HANDLER(list_orders) HANDLER(get_user) HANDLER(put_user) HANDLER(list_users) HANDLER(search) HANDLER(report)

    void routed() {
    void (*volatile handlers[])() = {get_order, put_order, list_orders, get_user, put_user, list_users, search, report};
    while (goes_on())
        handlers[rand() % 8]();
}

std::atomic<bool> ready;

OWN_FRAME void await_ready() {
    for (unsigned i = 1; !ready.load() && (i % 4096 || goes_on()); i++)
        sched_yield();
}

void spin() {
    await_ready();
}

OWN_FRAME void await_flag() {
    while (!ready.load(std::memory_order_acquire))
        continue;
}

void idle() {
    while (goes_on()) {
        checksum(5000);
        usleep(20000);
    }
}

// These three wait for a line, so that a test can start them in the middle of a capture.
void thread() {
    getchar();
    std::thread([] {
        pthread_setname_np(pthread_self(), "late worker");
        hot();
    }).join();
}

void child() {
    getchar();
    if (fork() == 0)
        hot();
    else
        wait(nullptr);
}

void plugin() {
    getchar();
    auto work = reinterpret_cast<void (*)()>(dlsym(dlopen(getenv("MILL_PLUGIN"), RTLD_NOW), "plugin_work"));
    while (goes_on())
        work();
}

// Each request gets a thread, or a child, that works for about a millisecond: far less than a sampling period.
OWN_FRAME void handle_request() {
    checksum(8000);
    sink = 0;
}

void thread_per_request() {
    while (goes_on())
        std::thread(handle_request).join();
}

void fork_per_request() {
    for (;; wait(nullptr)) {
        if (fork() == 0) {
            handle_request();
            _exit(0);
        }
    }
}

OWN_FRAME void descend(int depth) {
    volatile char room[1024];
    room[0] = 0;
    depth ? descend(depth - 1) : hot();
    sink = room[0];
}

void deep() {
    descend(40);
}

void handler() {
    signal(SIGALRM, [](int) { hot(); });
    raise(SIGALRM);
    sink = 0;
}

OWN_FRAME void read_clock() {
    timespec now;
    while (goes_on())
        for (int i = 0; i < 100000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

void secret() {
    volatile char held[1024];
    for (size_t i = 0; i < sizeof held; i++)
        held[i] = "PRIVATE!"[i % 8];
    hot();
    sink = held[0];
}

// x86-64: push rbp; mov rbp, rsp; mov ecx, 1 << 20; again: dec ecx; jnz again; pop rbp; ret
void jit() {
    static const char code[] = "\x55\x48\x89\xe5\xb9\x00\x00\x10\x00\xff\xc9\x75\xfc\x5d\xc3";
    void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    FILE *map = fopen(("/tmp/perf-" + std::to_string(getpid()) + ".map").c_str(), "w");
    fprintf(map, "%lx %zx JS:*price orders.js:12\n", reinterpret_cast<unsigned long>(page), sizeof code);
    fclose(map);
    while (goes_on())
        reinterpret_cast<void (*)()>(page)();
}
} // namespace mill

int main(int argc, char **argv) {
    using namespace mill;
    const std::map<std::string, void (*)()> modes = {
        {"hot", hot},       {"even", even},        {"routed", routed},   {"spin", spin},       {"idle", idle},
        {"thread", thread}, {"child", child},      {"plugin", plugin},   {"deep", deep},       {"jit", jit},
        {"secret", secret}, {"clock", read_clock}, {"handler", handler}, {"flag", await_flag},
        {"threads", thread_per_request}, {"forks", fork_per_request},
    };
    if (argc > 2)
        budget = atof(argv[2]);
    puts("ready");
    fflush(stdout);
    modes.at(argv[1])();
    return 0;
}
#endif
