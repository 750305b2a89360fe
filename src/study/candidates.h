/* The sizes of model among which `rank` chooses, and what is known of each. Whatever returns a status is collective. */
#pragma once

#include "study/folds.h"

typedef struct candidate {
    model_size size;
    const outcome *best; /* NULL until it is fitted */
    double agreement;
    bool has_folds, has_halves;
    held_out predicts;
    findings halves;
} candidate;

typedef struct candidate_list {
    pool *owner;
    study *study;
    int64_t count, capacity;
    candidate *rows;
} candidate_list;

/* One that is there already is passed over. Local. */
MUST_CHECK tenfold_status candidates_add(candidate_list *list, model_size size);
/* Fits those from `first` up to `end` as far as they are not yet: to the whole data, and to the folds and the halves
 * that the study's plan has. */
MUST_CHECK tenfold_status candidates_fit(const candidate_list *list, int64_t first, int64_t end);

/* A Tucker model's ranks, from all ones up to those of the plan, in the order in which their columns matter. */
MUST_CHECK tenfold_status list_tucker_ranks(candidate_list *list);
/* Each number of ll1 terms up to the plan's, with each size up to theirs. Local. */
MUST_CHECK tenfold_status list_even_terms(candidate_list *list);
/* Those that have one term smaller by 1. Local. */
MUST_CHECK tenfold_status list_smaller_terms(candidate_list *list, model_size size);

/* The free numbers of such a model. Local. */
double candidate_numbers(const plan *job, const model_size *size);
