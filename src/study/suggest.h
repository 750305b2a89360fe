/* Which CP rank a table of fits suggests. No communication. */
#pragma once

#include "base/text.h"

typedef struct candidate {
    double error;
    double consistency; /* in percent */
    double agreement;   /* NaN for a single start */
} candidate;

typedef struct rank_evidence {
    int order;
    const int64_t *shape;
    double observed;  /* entries */
    double vanishing; /* the relative error of an exact fit */
    double target;    /* the user's, or 0 */
    int64_t count;
    const candidate *rows; /* for the ranks 1 to `count`, from index 0 */
} rank_evidence;

int64_t suggest_rank(const rank_evidence *table, label *reason);
/* Whether the last two ranks lie past the suggestion and show that more components would not change it. */
bool higher_ranks_are_hopeless(const rank_evidence *table);
