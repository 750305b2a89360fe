/* What --error promises of a model, and the search for the loosest setting that keeps the promise. */
#pragma once

#include "model/assess.h"
#include "solve/driver/run.h"

/* The least relative error that can be promised in this type. */
double accuracy_limit(tenfold_dtype type);
/* The share of ‖X‖², and of each scaled slice's, that a model may lose under that error. The rest is left for rounding.
 */
double allowed_share(tenfold_dtype type, double error);
/* The same for the root mean square error that suits the plan's largest error, and for both of the plan's bounds. Both
 * are local, and the first needs the survey. */
double share_for_max_error(const run *r);
double share_for_plan(const run *r);

/* Whether the error cannot be told from the core's norm, but only from the entries. Local. */
bool goal_needs_entries(const run *r);
/* Assesses a model of the run's data by the scaled mode, under that scaling. Collective. */
MUST_CHECK tenfold_status goal_assess(pool *owner, const run *r, const model *m, scaling *by, assessment_request asked,
                                      assessment *result);
/* The squared error over what is allowed, at its worst among the scaled slices: at most 1 where the promise holds. */
double goal_excess(const run *r, const assessment *found);

/* The excess grows about linearly with the squares that are given up. The search keeps the best setting on each side of
 * 1, and interpolates. */
typedef struct bracket {
    double passing, passing_excess; /* at first 0, and the excess with nothing given up */
    double failing, failing_excess; /* 0 until one has failed */
    double first_excess;
    int failures; /* in a row */
} bracket;

bracket bracket_begin(double excess);
void bracket_take(bracket *b, double squares, double excess);
/* The squares to try next. Before any trial, it takes the excess to grow by 1 over the `budget`. */
double bracket_next(const bracket *b, double budget, double aim);
