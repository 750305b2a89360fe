/* What held-out entries and split halves say of the candidates. No communication. */
#pragma once

#include "study/candidates.h"

/* Each is NULL where there is no such evidence, or no candidate passes. */
typedef struct verdict {
    const candidate *predicts;   /* the smallest whose held-out loss is as low as any's */
    const candidate *replicates; /* the largest whose halves agree */
    const candidate *suggested;  /* never NULL */
    label reason;
} verdict;

/* At least one candidate must have folds or halves. */
verdict weigh_evidence(const candidate_list *list);
