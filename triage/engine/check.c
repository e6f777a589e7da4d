#include "engine/check.h"

static struct error *compile_requirement(const struct expr_scope *scope, const struct yaml_node *source,
                                         struct requirement *requirement) {
    struct error *err = yaml_check_keys(source, (const char *const[]){"that", "else", NULL});
    if (err)
        return err;
    if (!yaml_get(source, "that") || !yaml_get(source, "else"))
        return yaml_error(source, "this needs the keys \"that\" and \"else\"");
    err = rule_compile_condition(scope, yaml_get(source, "that"), &requirement->condition);
    if (err)
        return err;
    return rule_compile_template(scope, yaml_get(source, "else"), &requirement->reason);
}

struct error *check_compile(const struct expr_scope *scope, const struct rule *rules, size_t rule_count,
                            const struct yaml_node *source, struct topic_check *check) {
    static const char *const keys[] = {"name", "applies", "rule", "needs_all_rules", "requires", "covers", "kinds",
                                       "fine", "step",    NULL};
    struct error *err = yaml_check_keys(source, keys);
    if (err)
        return err;
    const struct yaml_node *rule_ids = yaml_get(source, "rule");
    const struct yaml_node *requirements = yaml_get(source, "requires");
    if (!rule_ids && !requirements)
        return yaml_error(source, "this needs the key \"rule\"");
    *check = (struct topic_check){
        .name = yaml_text(source, "name"),
        .covers = yaml_text(source, "covers"),
        .rules = arena_array(scope->arena, const struct rule *, yaml_count(rule_ids)),
        .rule_count = yaml_count(rule_ids),
        .requirements = arena_array(scope->arena, struct requirement, yaml_count(requirements)),
        .requirement_count = yaml_count(requirements),
        .kinds = yaml_get(source, "kinds"),
    };
    if (check->covers && !*check->covers)
        check->covers = NULL;
    const struct yaml_node *needs_all_rules = yaml_get(source, "needs_all_rules");
    if (needs_all_rules)
        err = yaml_boolean(needs_all_rules, &check->needs_all_rules);
    if (!err)
        err = rule_compile_condition(scope, yaml_get(source, "applies"), &check->applies);
    for (size_t i = 0; !err && i < check->rule_count; i++)
        err = rule_resolve(rules, rule_count, yaml_item(rule_ids, i), &check->rules[i]);
    for (size_t i = 0; !err && i < check->requirement_count; i++)
        err = compile_requirement(scope, yaml_item(requirements, i), &check->requirements[i]);
    for (size_t i = 0; !err && i < yaml_count(check->kinds); i++)
        err = yaml_expect(yaml_item(check->kinds, i), YAML_SCALAR);
    if (!err)
        err = rule_compile_template(scope, yaml_get(source, "step"), &check->step);
    if (!err)
        err = rule_compile_template(scope, yaml_get(source, "fine"), &check->fine);
    return err;
}

struct error *check_compile_follow_up(const struct expr_scope *scope, const struct yaml_node *source,
                                      struct follow_up *follow_up) {
    struct error *err = yaml_check_keys(source, (const char *const[]){"when", "run", NULL});
    if (err)
        return err;
    const struct yaml_node *words = yaml_get(source, "run");
    if (yaml_count(words) == 0)
        return yaml_error(source, "this needs the key \"run\"");
    follow_up->word_count = yaml_count(words);
    follow_up->words = arena_array(scope->arena, const struct expr *, follow_up->word_count);
    err = rule_compile_condition(scope, yaml_get(source, "when"), &follow_up->when);
    for (size_t i = 0; !err && i < follow_up->word_count; i++)
        err = rule_compile_template(scope, yaml_item(words, i), &follow_up->words[i]);
    return err;
}

bool check_is_topic_of(const struct topic_check *check, const struct rule *rule) {
    return rule->check && strcmp(rule->check, check->name) == 0;
}

bool check_is_concerned_by(const struct topic_check *check, const struct rule *rule) {
    for (size_t i = 0; i < yaml_count(check->kinds); i++) {
        const char *name = yaml_item(check->kinds, i)->text;
        if (strcmp(name, rule->kind) == 0 || strcmp(name, rule->id) == 0)
            return true;
    }
    return check_is_topic_of(check, rule);
}
