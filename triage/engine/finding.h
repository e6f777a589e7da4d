/* One row on which a rule fired, with its text rendered. */
#pragma once

#include "engine/cause_graph.h"

struct evidence_line {
    const char *text, *file; /* `file` may be NULL */
};

struct finding {
    const struct rule *rule;
    const struct bundle_target *target;
    const void *row;        /* of the rule's table */
    enum severity severity; /* at least that of any of its effects */
    double score, size;
    const char *culprit, *title, *advice; /* "" if the rule gives none */
    const char *process;                  /* its program, in a capture of several processes; else NULL */
    struct evidence_line *evidence;
    size_t evidence_count;
    struct texts stack;
    struct numbers trend;
    struct texts reproduce; /* a cprof-triage command and its options, without the input; may be empty */

    struct finding *next;       /* in the list of root causes, of one finding's effects, or of its duplicates */
    struct finding *cause;      /* NULL for a root cause */
    struct finding *effects;    /* the most important first */
    struct finding *duplicates; /* the same fault in other targets */
    struct finding *primary;    /* for one of those, the finding whose list it is in */
};

typedef VEC(struct finding *) finding_list;

/* For sorting a finding_list, the most important first: by severity, then score, then size. */
int finding_compare(const void *left, const void *right);

/* The value of a column in the finding's row; see facts_cell. */
struct value finding_cell(const struct finding *finding, const char *column);
