#include "sources/jvm/jvm_histogram.h"

#include "base/fixed_limits.h"

/* "   1:        123456       7890120  [B (java.base@17)", by falling size, and then "Total  234567  8901234". */
cJSON *jvm_histogram_parse(struct bytes text) {
    cJSON *histogram = alloc_check(cJSON_CreateObject());
    cJSON *classes = cJSON_AddArrayToObject(histogram, "classes");
    for (size_t count = 0; text.length;) {
        struct bytes line = bytes_cut(&text, '\n');
        struct bytes rank = bytes_word(&line);
        int64_t objects = 0;
        int64_t bytes = 0;
        if (!bytes_to_int(bytes_word(&line), &objects) || !bytes_to_int(bytes_word(&line), &bytes))
            continue;
        if (bytes_is(rank, "Total")) {
            cJSON_AddNumberToObject(histogram, "total_bytes", (double)bytes);
            break;
        }
        if (!bytes_ends_with(rank, ":") || count == MAX_JVM_CLASSES)
            continue;
        count++;
        cJSON *entry = json_add_object(classes);
        cJSON_AddItemToObject(entry, "name", json_new_text(bytes_word(&line)));
        cJSON_AddNumberToObject(entry, "objects", (double)objects);
        cJSON_AddNumberToObject(entry, "bytes", (double)bytes);
    }
    return histogram;
}
