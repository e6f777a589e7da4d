/* Writes a call graph in Graphviz's DOT, with pprof's conventions. A box's size shows its flat, and its color its cum.
 * An arrow's thickness shows its weight, and a dashed arrow passes through functions that were left out. */
#pragma once

#include "views/display.h"
#include "views/profile/pruned_graph.h"

void graph_dot_print(const struct display *display, const struct selected_profile *selected,
                     const struct pruned_graph *graph);
