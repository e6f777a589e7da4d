/* The call tree that the HTML page gets for a set of profiles with the same sample types.
 *
 * Stacks are ranked by their largest share of any profile, so that a spike in one snapshot is kept. If the tree is too
 * large, the lowest-ranked stacks end early, in a "(pruned)" node. So no value is lost. */
#pragma once

#include "report/html/html_data.h"

struct html_call_tree;

/* `data` is borrowed. The "(pruned)" nodes do not count toward `max_nodes`. */
struct html_call_tree *html_call_tree_new(struct html_data *data, const profile_list *profiles, size_t max_nodes);
void html_call_tree_free(struct html_call_tree *tree);
DEFINE_AUTO(html_call_tree, html_call_tree_free)

/* Returns the node in which a stack of those profiles ends. The root is 0. */
uint32_t html_call_tree_node(const struct html_call_tree *tree, stack_id stack);

/* Adds the nodes, and the number of pruned stacks, to the JSON object `profile`. */
void html_call_tree_add(const struct html_call_tree *tree, cJSON *profile);
