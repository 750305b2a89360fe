/* A few leading singular pairs of an unfolding S, with no square matrix: the locally optimal block conjugate gradient
 * method on S Sᴴ (Knyazev, 2001), at one pass over the tensor a step. */
#pragma once

#include "dist/team.h"

enum { KRYLOV_SPARE_COLUMNS = 8 }; /* in a block, beyond those wanted */
enum { KRYLOV_MOST_STEPS = 400 };

typedef struct gram_operator {
    team *team;
    tenfold_dtype type; /* of the tensor */
    int64_t side;
    /* The dense `result` = S Sᴴ q on the root, where every process holds `q`. Collective. */
    tenfold_status (*apply)(const void *context, matrix q, matrix result);
    const void *context;
    int most_steps;
} gram_operator;

/* `count` must be a small part of the side. Errors of `negligible` in the squared values are accepted. The results are
 * the same on every process, and rough unless `converged` is set. Like those of a Gram matrix, the values have
 * half the digits. Collective. */
MUST_CHECK tenfold_status krylov_leading(pool *owner, const gram_operator *gram, int64_t count, double negligible,
                                         double *values, matrix *vectors, bool *converged);
