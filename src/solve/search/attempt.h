/* One attempt of a search: a start and the fit from it, on this process alone. What it finds depends only on its
 * number and, if it builds on the best model, on that. All is local. */
#pragma once

#include "solve/driver/route.h"

/* What the attempts on the core share, or those on the tensor itself. */
typedef struct stage {
    run *outer;
    const route *way;
    bool is_on_core;
    problem problem;       /* whose data is whole, on the solo team of each process that makes attempts */
    double budget;         /* of work */
    double outside, noise; /* the squares that no model in the bases can fit, and those that noise would add */
    double left_out;       /* of the data's squares, by a stage's tensor that is a core */
} stage;

/* The verdict on a finished attempt. Checkpoints hold these numbers. */
enum {
    INCONCLUSIVE,
    CONCLUSIVE,   /* no better fit is likely */
    LEAVES_LITTLE /* more than white noise would, but so little that a better fit could gain next to nothing */
};

enum { PROGRESS_LENGTH = 6 };

/* How an attempt stands after its latest batch; all zeros before the first. */
typedef union progress {
    struct {
        double iterations, damping, work;
        double squares; /* of the objective */
        double is_finished;
        double verdict;
    };
    double numbers[PROGRESS_LENGTH];
} progress;

static inline bool attempt_has_model(const progress *so_far) {
    return so_far->iterations > 0 || so_far->is_finished != 0;
}

bool attempt_builds_on_best(const stage *s, int64_t number);

/* Makes the next batch: the start if it is the first, and iterations for a fifth of a second at most, so that little is
 * lost when the run is stopped. It counts from the solo team's work of 0, and changes `so_far` and `m` only after its
 * last poll. */
MUST_CHECK tenfold_status attempt_advance(const stage *s, int64_t number, const model *best, progress *so_far,
                                          const model *m);
/* Overwrites a model with a poor fit that takes next to no time. */
MUST_CHECK tenfold_status attempt_roughly(const stage *s, const model *m);

/* For the starts: improves a model of the core by some iterations, and gives its error. */
MUST_CHECK tenfold_status search_improve(const run *small, const method *how, int64_t iterations, const model *m,
                                         double *error);
