#include "sources/http/go_cost.h"

#include <math.h>

enum { MIN_STACK_DEPTH = 32, MAX_PROFILE_DEPTH = 128, MAX_DUMP_DEPTH = 100 };

double go_cost_max_depth(double stack_bytes) {
    /* The smallest frames take 32 bytes, and about half of a stack is its guard or unused. */
    return fmin(fmax(stack_bytes / 64, MIN_STACK_DEPTH), MAX_PROFILE_DEPTH);
}

/* Each goroutine gets a record, and a key that is formatted frame by frame into a growing buffer. */
double go_cost_goroutine_profile(double goroutines, double depth) {
    return goroutines * (250 + 42 * depth);
}

/* From Go 1.22 on, the runtime lists every goroutine for each second of a trace, in a slice that it grows. */
double go_cost_trace(double goroutines) {
    return goroutines * 460;
}

/* The bytes of text for one frame: the function's name, the file's name, and the arguments, line and offset. */
static double frame_text(double mean_name_length) {
    return 2 * mean_name_length + 60;
}

/* The buffer starts at 1 MiB, and is allocated again at twice the size until the text fits or it has 64 MiB. */
double go_cost_dump(double goroutines, double depth, double mean_name_length) {
    /* A dump leaves out the runtime's frames, three or more, and adds a header and the creator. */
    double text = goroutines * fmin(fmax(depth - 1, 1), MAX_DUMP_DEPTH) * frame_text(mean_name_length);
    unsigned buffer = 1 << 20;
    while (buffer < text && buffer < 64 << 20)
        buffer *= 2;
    return buffer + fmin(text, buffer);
}

double go_cost_heap_text(double frames, double mean_name_length) {
    return frames * frame_text(mean_name_length);
}

double go_cost_gc(double heap_objects, double goroutines) {
    return heap_objects * 60e-9 + goroutines * 2e-6;
}
