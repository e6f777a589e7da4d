/* The stacks of profiles that have the same sample types, as one tree of functions that a page can hold.
 * Where there are too many, the lightest end early in a frame that says so. No value is lost. */
#pragma once

#include "report/html/html_data.h"

struct html_tree;

/* It borrows `data`. `limit` is in frames; those that mark a pruned stack come on top of it. */
struct html_tree *html_tree_new(struct html_data *data, const profile_list *profiles, size_t limit);
void html_tree_free(struct html_tree *tree);
DEFINE_AUTO(html_tree, html_tree_free)

/* The node in which a stack of those profiles ends. The root is 0. */
uint32_t html_tree_node(const struct html_tree *tree, stack_id stack);

/* Adds the nodes to `profile`, and how many stacks were pruned. */
void html_tree_add(const struct html_tree *tree, cJSON *profile);
