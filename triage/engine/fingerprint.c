#include "engine/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "facts/facts.h"
#include "facts/stacks/function_name.h"

/* Other culprits, such as disks and mount points, are specific to the host. */
static bool blames_function(const struct finding *finding) {
    const struct schema *table = finding->rule->table;
    return *finding->culprit && (facts_table(table)->from_profiles || schema_find_column(table, bytes_of("function")));
}

/* Two rules that find the same kind of fault in one function have found one bug. */
struct fingerprint fingerprint_of(const struct finding *finding) {
    AUTO(arena) scratch = arena_new();
    AUTO_BUFFER input = {0};
    const struct schema_column *signature = schema_find_column(finding->rule->table, bytes_of("signature"));
    if (signature) {
        buffer_printf(&input, "kind %s\n%s", finding->rule->kind, schema_cell(signature, finding->row).text);
    } else if (blames_function(finding)) {
        buffer_printf(&input, "kind %s\n", finding->rule->kind);
        function_name_add_stable(&input, function_name_unstable_parts(scratch), finding->culprit);
    } else {
        const char *text = finding_cell(finding, "text").text;
        buffer_printf(&input, "rule %s\n%s", finding->rule->id, text ? text : "");
    }
    struct fingerprint fingerprint;
    snprintf(fingerprint.text, sizeof fingerprint.text, "%016" PRIx64, (uint64_t)XXH64(input.data, input.length, 0));
    return fingerprint;
}
