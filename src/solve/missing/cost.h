/* What a list of entries adds to a solver's workspace. */
#pragma once

#include "solve/cost/steps.h"
#include "solve/driver/plan.h"

/* A CP fit of that rank beside the first model, with the rows' Gram matrices if entries are missing. */
double listed_fit_bytes(const job_share *share, int64_t rank);
/* The models that fill its gaps, if it has any, and their remainder. */
double listed_filling_bytes(const job_share *share, const model_size *size);
/* The workspace for a model with cores, given that on complete data. Gaps add the guess, and Gauss-Newton. */
double listed_terms_workspace(const job_share *share, const plan *job, double solving);
