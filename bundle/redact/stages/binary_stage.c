/* Redacts an unknown binary format, such as a command line with NULs. The bytes go through three stages in a row, which
 * look for 8-bit text, for UTF-16 at even offsets, and for UTF-16 at odd offsets. */
#include "redact/stages/stage.h"

struct binary_stage {
    struct stage stage;
    struct stage *chain[3];
};

static struct error *write_to_stage(void *stage, struct bytes chunk) {
    return stage_write(stage, chunk);
}

static struct error *binary_write(struct stage *stage, struct bytes chunk) {
    struct binary_stage *binary = (struct binary_stage *)stage;
    return stage_write(binary->chain[0], chunk);
}

static struct error *binary_finish(struct stage *stage) {
    struct binary_stage *binary = (struct binary_stage *)stage;
    struct error *err = NULL;
    for (size_t i = 0; i < COUNT_OF(binary->chain) && !err; i++)
        err = stage_finish(binary->chain[i]);
    return err;
}

static void binary_free(struct stage *stage) {
    struct binary_stage *binary = (struct binary_stage *)stage;
    for (size_t i = 0; i < COUNT_OF(binary->chain); i++)
        stage_free(binary->chain[i]);
    free(binary);
}

struct stage *binary_stage_new(struct stage_output output) {
    struct binary_stage *binary = xcalloc(1, sizeof *binary);
    binary->stage = (struct stage){binary_write, binary_finish, binary_free, output};
    binary->chain[2] = utf16_stage_new(output, false, 1);
    output.sink = write_to_stage;
    output.context = binary->chain[2];
    binary->chain[1] = utf16_stage_new(output, false, 0);
    output.context = binary->chain[1];
    binary->chain[0] = text_stage_new(output);
    return &binary->stage;
}
