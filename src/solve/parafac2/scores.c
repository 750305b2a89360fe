#include "solve/parafac2/scores.h"

#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "model/slices.h"
#include "solve/driver/iterate.h"
#include "solve/parafac2/methods.h"

/* Each Bₖ begins as a root of Φ, above rows of zeros. */
static tenfold_status start_with_cross_products(matrix phi, double norm, const model *m) {
    SCOPED_POOL(scratch);
    const stack *slices = m->size.stack;
    const factor *b = m->factors;
    double *values = NULL;
    matrix vectors;
    TRY(matrix_clone(&scratch, phi, &phi));
    TRY(POOL_NEW(&scratch, phi.rows, &values));
    TRY(matrix_eigen(&scratch, phi, phi.rows, values, &vectors));
    TRY(team_unify_matrix(m->layout.team, vectors));
    matrix_zero(b->local);
    for (int64_t j = 0, row = split_start(&b->rows); j < b->local.rows; j++, row++) {
        int64_t s = row - slices->starts[stack_first_from(slices, row + 1) - 1];
        for (int64_t r = 0; s < phi.rows && r < phi.rows; r++)
            matrix_set(b->local, j, r, sqrt(fmax(values[s], 0)) * matrix_get(vectors, r, s));
    }
    for (int64_t r = 0; r < phi.rows; r++) m->weights[r] = norm / sqrt((double)(phi.rows * slices->count));
    return TENFOLD_OK;
}

static tenfold_status improve(problem posed, const method *way, const model *m) {
    static const stop_rules rules = {2000, .tol = 1e-10};
    SCOPED_POOL(scratch);
    run *r = NULL;
    TRY(run_create(&scratch, posed, NULL, rules, &r));
    return iterate(r, &r->section, way, start_at(m), NULL);
}

/* Positive scores come first, since they lead past the minima with a wrong sign. */
tenfold_status parafac2_find_scores(const problem *posed, matrix phi, const model *m) {
    problem positive = *posed;
    positive.constraints.has_nonneg_core = true;
    TRY(start_with_cross_products(phi, posed->data->norm, m));
    if (posed->data->norm == 0) return TENFOLD_OK;
    TRY(improve(positive, &parafac2_als, m));
    return improve(*posed, posed->constraints.modes[0].nonneg ? &parafac2_admm : &parafac2_als, m);
}
