/* A call graph in Graphviz's language, drawn as pprof's users read it: a box's size shows its flat, its colour its
 * cum, an arrow's thickness its weight, and a dashed arrow passes through functions that are left out. */
#pragma once

#include "views/display.h"
#include "views/profile/pruned_graph.h"

void graph_dot_print(const struct display *display, const struct selected_profile *subject,
                     const struct pruned_graph *graph);
