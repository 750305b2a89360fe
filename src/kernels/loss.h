/* A loss: how unlikely an entry x is under the model's value m. Each has a file in double/losses.
 *
 * The *deviance* is twice the log-likelihood that m lacks to a perfect fit. The *slope* is the derivative of half of
 * that by m. The *curvature* is never negative, and stands for the second derivative in Newton's steps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/random.h"
#include "kernels/padding.h"

typedef enum loss_id {
    LOSS_SQUARES,
    LOSS_HUBER,
    LOSS_POISSON,
    LOSS_NEGATIVE_BINOMIAL,
    LOSS_GAMMA,
    LOSS_BERNOULLI,
    LOSS_COUNT
} loss_id;

/* All zero is least squares. */
typedef struct loss {
    loss_id id;
    double parameter;  /* in the entries' units; 0 where there is none, or it is yet to be found */
    double least_mean; /* to which a positive model's values are raised */
} loss;

/* Entries and the model's values there. The count is a multiple of WIDEST_VECTOR. */
typedef struct loss_batch {
    loss loss;
    int64_t count;
    double *x; /* NaN where it is missing, which makes all results 0 */
    double *m;
    const double *weights; /* NULL for ones */
} loss_batch;

typedef enum loss_domain { ANY_NUMBER, NOT_NEGATIVE, ABOVE_ZERO, ZERO_OR_ONE } loss_domain;

typedef struct loss_kind {
    const char *name;
    const char *parameter_name; /* NULL if it has none */
    bool needs_parameter;
    loss_domain domain;
    /* The model is a mean above 0. The slope is then a positive part less m × the curvature. */
    bool is_positive;
    bool is_linear_at_zero; /* the deviance of x = 0 is 2m */
    int degree;             /* the deviance grows by 2^degree if x, m and the parameter are doubled */

    /* Gives each entry's weighted deviance, and its plain (x − mean)². */
    void (*measure)(const loss_batch *batch, double *deviances, double *squares);
    /* Overwrites m with the weighted slopes, and x with the weighted curvatures, or with m times those. */
    void (*derive)(const loss_batch *batch, bool times_m);
    /* Turns any count of the model's values into means, as they will be stored with that precision. NULL if they are
     * means already. */
    void (*link)(int64_t count, double *values, double epsilon);
    /* An entry at random. `spread` is the noise's scale where the mean does not settle that. */
    double (*draw)(double m, double parameter, double spread, random_key key);
} loss_kind;

/* As any processor runs it. */
const loss_kind *loss_kind_of(loss of);
