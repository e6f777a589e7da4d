#include "model/pool_import.h"

typedef VEC(uint32_t) id_map;

/* Each map is indexed by an id in `from`, and holds the id of the same value in `into`. */
struct pool_importer {
    struct pool *into;
    const struct pool *from;
    id_map strings, functions, mappings, frames, stacks, labels;
};

static uint32_t translate(const id_map *map, uint32_t id) {
    return id < map->count ? map->items[id] : 0;
}

static void import_frames(struct pool_importer *importer) {
    for (function_id id = 0; id < pool_function_count(importer->from); id++)
        vec_push(&importer->functions, pool_add_function(importer->into, pool_function_bytes(importer->from, id)));
    for (mapping_id id = 0; id < pool_mapping_count(importer->from); id++) {
        struct mapping mapping = *pool_mapping(importer->from, id);
        mapping.file = translate(&importer->strings, mapping.file);
        mapping.build_id = translate(&importer->strings, mapping.build_id);
        vec_push(&importer->mappings, pool_add_mapping(importer->into, mapping));
    }
    for (frame_id id = 0; id < pool_frame_count(importer->from); id++) {
        struct frame frame = *pool_frame(importer->from, id);
        frame.function = translate(&importer->functions, frame.function);
        frame.file = translate(&importer->strings, frame.file);
        frame.mapping = translate(&importer->mappings, frame.mapping);
        vec_push(&importer->frames, pool_add_frame(importer->into, frame));
    }
}

static void import_stacks(struct pool_importer *importer) {
    AUTO_VEC(frame_id) frames = {0};
    for (stack_id id = 0; id < pool_stack_count(importer->from); id++) {
        struct stack stack = pool_stack(importer->from, id);
        frames.count = 0;
        for (size_t i = 0; i < stack.depth; i++)
            vec_push(&frames, translate(&importer->frames, stack.frames[i]));
        vec_push(&importer->stacks, pool_add_stack(importer->into, frames.items, frames.count));
    }
}

static void import_labels(struct pool_importer *importer) {
    AUTO_VEC(struct label) translated = {0};
    for (labels_id id = 0; id < pool_labels_count(importer->from); id++) {
        struct labels labels = pool_labels(importer->from, id);
        translated.count = 0;
        vec_each(label, &labels)
            vec_push(&translated, (struct label){.number = label->number,
                                                 .key = translate(&importer->strings, label->key),
                                                 .text = translate(&importer->strings, label->text),
                                                 .unit = translate(&importer->strings, label->unit)});
        vec_push(&importer->labels, pool_add_labels(importer->into, translated.items, translated.count));
    }
}

static void update_text(const struct pool_importer *importer, const char **text) {
    if (*text)
        *text = pool_string(importer->into, pool_add_string(importer->into, bytes_of(*text)));
}

static void update_value_type(const struct pool_importer *importer, struct value_type *type) {
    type->type = translate(&importer->strings, type->type);
    type->unit = translate(&importer->strings, type->unit);
}

static void update_sample(const struct pool_importer *importer, struct sample *sample) {
    sample->stack = translate(&importer->stacks, sample->stack);
    sample->labels = translate(&importer->labels, sample->labels);
}

static void update_profile(const struct pool_importer *importer, struct profile *profile) {
    profile->pool = importer->into;
    update_text(importer, &profile->process);
    vec_each(type, &profile->types)
        update_value_type(importer, type);
    update_value_type(importer, &profile->period_type);
    vec_each(comment, &profile->comments)
        *comment = translate(&importer->strings, *comment);
    profile->drop_frames = translate(&importer->strings, profile->drop_frames);
    profile->keep_frames = translate(&importer->strings, profile->keep_frames);
    vec_each(sample, &profile->samples)
        update_sample(importer, sample);
    vec_each(thread, &profile->threads)
        update_sample(importer, &thread->sample);
}

static void update_event(const struct pool_importer *importer, struct event *event) {
    update_text(importer, &event->message);
    update_text(importer, &event->pattern);
    update_text(importer, &event->detail);
    update_text(importer, &event->runtime);
    update_text(importer, &event->process);
    event->stack = translate(&importer->stacks, event->stack);
    event->other_stack = translate(&importer->stacks, event->other_stack);
}

static void update_evidence(const struct pool_importer *importer, struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        update_profile(importer, *profile);
    vec_each(series, &evidence->series.all) {
        series->name = translate(&importer->strings, series->name);
        series->labels = translate(&importer->labels, series->labels);
    }
    series_set_drop_index(&evidence->series);
    log_set_pool(&evidence->log, importer->into);
    vec_each(record, &evidence->records)
        update_text(importer, &record->name);
    vec_each(event, &evidence->events)
        update_event(importer, event);
}

void pool_import(struct pool *into, const struct pool *from, struct evidence *evidence) {
    struct pool_importer importer = {.into = into, .from = from};
    for (string_id id = 0; id < pool_string_count(from); id++)
        vec_push(&importer.strings, pool_add_string(into, pool_string_bytes(from, id)));
    import_frames(&importer);
    import_stacks(&importer);
    import_labels(&importer);
    update_evidence(&importer, evidence);
    id_map *maps[] = {&importer.strings, &importer.functions, &importer.mappings,
                      &importer.frames,  &importer.stacks,    &importer.labels};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        vec_free(maps[i]);
}
