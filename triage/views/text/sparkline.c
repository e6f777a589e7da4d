#include "views/text/sparkline.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* Values are halved, so that the difference of two can't overflow. Returns NaN if none is finite. */
static double half_of_largest(const double *values, size_t from, size_t to) {
    double largest = NAN;
    for (size_t i = from; i < to; i++)
        if (isfinite(values[i]))
            largest = fmax(largest, values[i] / 2);
    return largest;
}

struct sparkline sparkline_of(const double *values, size_t count, size_t width) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double heights[SPARKLINE_MAX_WIDTH];
    double low = NAN;
    double high = NAN;
    width = MIN(MIN(width, count), SPARKLINE_MAX_WIDTH);
    for (size_t i = 0; i < width; i++) {
        heights[i] = half_of_largest(values, i * count / width, (i + 1) * count / width);
        low = fmin(low, heights[i]);
        high = fmax(high, heights[i]);
    }
    double span = fmax(high - low, fmax(fabs(low), fabs(high)) / 4);
    struct sparkline line = {""};
    char *end = line.text;
    for (size_t i = 0; i < width; i++) {
        if (isnan(heights[i]))
            end = stpcpy(end, " ");
        else if (span > 0)
            end = stpcpy(end, bars[lround((heights[i] - low) / span * 7)]);
        else
            end = stpcpy(end, bars[0]);
    }
    return line;
}
