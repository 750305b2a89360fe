/* A plan: what the user's options ask of a solver, read and checked once. The solvers, the cost model and the summary
 * all go by it. job/request.h makes one. */
#pragma once

#include "model/loss.h"
#include "solve/driver/problem.h"

/* In the order of the option's words. */
typedef enum init_choice { INIT_AUTO, INIT_RANDOM, INIT_SVD, INIT_ALGEBRAIC, INIT_PUREST, INIT_FILE } init_choice;

/* A rule of 0 is off, but for max_iterations. */
typedef struct stop_rules {
    int64_t max_iterations;
    double tol, target_error, step_tol;
    double max_work; /* what the team's counter may reach */
} stop_rules;

typedef struct plan {
    const char *command;            /* a kind's name, or "rank" */
    const tenfold_options *options; /* with the modes by number, for refusals and for the record in a file */
    const struct solver *solver;

    tenfold_dtype type;
    int order;
    int64_t shape[MAX_ORDER];

    data_traits traits;      /* of the storage that the fit will have */
    const char *needs_dense; /* what in the options cannot keep a sparse tensor so, or NULL */

    model_size size; /* where the solver chooses it: the largest rank for rank, and the least core by accuracy */
    bool chooses_rank;
    bool by_accuracy; /* a Tucker model's ranks are chosen for one of the next two, or both */
    double error, max_error;
    bool packs;

    unsigned centred_modes;
    int scaled_mode;   /* or NO_MODE */
    int variable_mode; /* along which variables are stacked, or NO_MODE */
    enum { SCALING_AS_ASKED, SCALING_OF_VARIABLES, SCALING_OF_START } implied_scaling;

    bool is_auto;                /* the method is left open, so the solver takes its default route */
    const struct method *method; /* for complete data */
    init_choice init;
    const char *method_name, *init_name;
    bool has_start;             /* a model, from the caller or the option "init" */
    uint64_t start_fingerprint; /* of that model, once it is read, if a checkpoint needs it */
    int64_t starts;             /* 0 leaves their number to the solver */
    int64_t first_start;        /* the number of the first of those */
    int64_t widest_rank;        /* if not 0, CP compresses for that rank, so that lower ones can share the core */
    int64_t seed;
    double learning_rate; /* 0 for a line search */

    loss loss; /* in the user's units */
    bool is_weighted;
    struct plan *plain; /* under either, the same plan for least squares; and otherwise NULL */

    const struct plan *parts; /* of coupled tensors: each one's, as CP under a misfit */

    bool shrinks; /* by as much as the gaps call for */
    double ridge; /* or by this fixed weight */
    constraints constraints;
    bool is_constrained, has_fixed_modes; /* by the options "constraint" and "fix" */

    /* What a study is to find out beside the fit. A mode may be NO_MODE. */
    int64_t folds, resamples;
    int held_out_mode, split_mode, resampled_mode;
    int study_version; /* is added to the solver's state_version where a study takes the place of its state */

    stop_rules rules;
    const char *given_rule; /* the option of the first stop rule that the user gave, or NULL */
    double time_limit;      /* 0 for none */
    double memory_limit;    /* in bytes; 0 for none */
    bool is_on_gpu;
    const char *checkpoint; /* its path, or NULL */
    double checkpoint_every;
} plan;

static inline bool plan_has_constraints(const plan *job) {
    return job->is_constrained || job->has_fixed_modes;
}

static inline void plan_set_traits(plan *job, data_traits traits) {
    job->traits = traits;
    if (job->plain) job->plain->traits = traits;
}

static inline int64_t plan_starts(const plan *job, int64_t usual) {
    return job->starts ? job->starts : usual;
}
