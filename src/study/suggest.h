/* Which CP rank the fits to the whole data suggest. No communication. */
#pragma once

#include "base/text.h"

typedef struct rank_signs {
    double error;
    double consistency; /* in percent; NaN under a loss */
    double agreement;   /* NaN for a single start */
} rank_signs;

typedef struct rank_evidence {
    int order;
    const int64_t *shape;
    double observed;  /* entries */
    double vanishing; /* the relative error of an exact fit */
    double target;    /* the user's, or 0 */
    int64_t count;
    const rank_signs *rows; /* for the ranks 1 to `count`, from index 0 */
} rank_evidence;

/* It `is_firm` if the signs agree. */
int64_t suggest_rank(const rank_evidence *table, label *reason, bool *is_firm);
/* Whether the last two ranks lie past the suggestion and show that more components would not change it. */
bool higher_ranks_are_hopeless(const rank_evidence *table);
