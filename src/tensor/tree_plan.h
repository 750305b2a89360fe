/* Which modes a tree contracts in its pass over the block. */
#pragma once

#include "linalg/block.h"

typedef struct pass_request {
    const block *x;
    int mode;              /* the one that is wanted now; those after it, cyclically, are wanted next */
    const int64_t *widths; /* the columns of each mode's factor */
    bool columnwise;       /* CP, where one pass can contract several modes by their Khatri-Rao product */
    double budget;         /* bytes */
    const box *slab;       /* if the block comes in slabs of this size, whose results are added up; otherwise NULL */
} pass_request;

/* The axes first_axis, ..., end_axis − 1, which are neighbours in memory. */
typedef struct pass {
    int first_axis, end_axis;
    double bytes; /* of its result and its thin matrix */
} pass;

/* Finds the pass that costs least for each mode that it serves. False if every pass is too large. */
bool plan_pass(const pass_request *request, pass *result);

/* The budget of a pass over one slab. */
double slab_tree_budget(const box *slab, tenfold_dtype type);
