#include "engine/finding_process.h"

#include <inttypes.h>

#include "base/units.h"
#include "facts/program_shares.h"

enum { MAX_PROGRAMS = 3 };

static const struct profile *cited_profile(const struct finding *finding, const struct facts *facts) {
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const char *file = finding->evidence[i].file;
        vec_each(profile, &facts->evidence->profiles)
            if (file && (*profile)->file && strcmp((*profile)->file, file) == 0)
                return *profile;
    }
    return NULL;
}

/* As in "postgres (pid 33 and 2 more)". */
static void add_program(struct buffer *out, const struct program_share *program) {
    buffer_add_text(out, program->name);
    if (!program->pid)
        return;
    buffer_printf(out, " (pid %" PRId64, program->pid);
    if (program->process_count > 1)
        buffer_printf(out, " and %zu more", program->process_count - 1);
    buffer_add_byte(out, ')');
}

void finding_process_add(struct finding *finding, struct facts *facts) {
    const struct profile *profile = cited_profile(finding, facts);
    if (!profile || !*finding->culprit)
        return;
    AUTO_FREE program_shares programs = program_shares_find(facts, profile->kind, finding->culprit);
    if (programs.count == 0)
        return;
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < MIN(programs.count, MAX_PROGRAMS); i++) {
        buffer_add_text(&text, i == 0 ? "Process: " : ", ");
        if (programs.count > 1)
            buffer_printf(&text, "%s in ", units_percent(programs.items[i].share).text);
        add_program(&text, &programs.items[i]);
    }
    struct evidence_line *evidence = arena_array(facts->arena, struct evidence_line, finding->evidence_count + 1);
    evidence[0] = (struct evidence_line){arena_copy(facts->arena, buffer_bytes(&text)), profile->file};
    memcpy(evidence + 1, finding->evidence, finding->evidence_count * sizeof *evidence);
    finding->evidence = evidence;
    finding->evidence_count++;
    finding->process = programs.items[0].name;
}
