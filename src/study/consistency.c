/* G has Rᴺ entries, which may be far more than the tensor has, so it is never formed. With Aₙ = Uₙ Σₙ Wₙᴴ it is
 * Y ×ₙ Wₙ, where Y = X ×ₙ Σₙ⁻¹Uₙᴴ is no longer than X in any mode. Then ‖G − I‖² = ‖Y‖² − 2 Re tr G + R. */
#include "study/consistency.h"

#include <float.h>
#include <math.h>

#include "dist/collectives.h"
#include "gpu/transfer.h"
#include "linalg/factorise.h"
#include "solve/cp/gradient.h"
#include "tensor/tree.h"

/* dual = U Σ⁻¹ = A W Σ⁻², with columns of zeros where Σ vanishes. */
static tenfold_status split_inverse(pool *owner, const factor *a, factor *dual, matrix *w) {
    enum { ROUNDINGS = 4 };
    SCOPED_POOL(scratch);
    team *crew = a->rows.along.team;
    int64_t rank = a->local.columns;
    int64_t count = min64(rank, a->rows.length);
    matrix gram;
    double *values = NULL;
    TRY(matrix_create(&scratch, a->local.type, rank, rank, &gram));
    TRY(POOL_NEW(&scratch, count, &values));
    TRY(factor_cross(a, a, gram));
    TRY(team_is_root(crew) ? matrix_eigen(owner, gram, count, values, w)
                           : matrix_create(owner, gram.type, rank, count, w));
    TRY(team_share_matrix(crew, *w));
    TRY(team_share(crew, count * (int64_t)sizeof *values, values));
    double negligible = ROUNDINGS * DBL_EPSILON * (double)rank * values[0];
    for (int64_t j = 0; j < count; j++) values[j] = values[j] > negligible ? 1 / values[j] : 0;
    dual->rows = a->rows;
    TRY(matrix_product(owner, a->local, PLAIN, *w, PLAIN, &dual->local));
    matrix_scale_columns(dual->local, values);
    return TENFOLD_OK;
}

/* Re tr G is the inner product of Y with the CP model whose factors are the Wₙᴴ. */
static tenfold_status superdiagonal_sum(const tensor *y, const matrix *w, double *sum) {
    SCOPED_POOL(scratch);
    factor factors[MAX_ORDER] = {0};
    factor mttkrp;
    tree *contractions = NULL;
    for (int n = 0; n < y->layout.order; n++) {
        matrix adjoint;
        TRY(matrix_convert(&scratch, w[n], ADJOINT, w[n].type, &adjoint));
        TRY(factor_of_matrix(&scratch, &y->layout.modes[n], adjoint, &factors[n]));
    }
    TRY(factor_clone(&scratch, &factors[0], &mttkrp));
    TRY(tree_create(&scratch, y, &contractions));
    tree_use(contractions, factors, mttkrp.local.columns, NULL);
    TRY(tree_contract(contractions, 0, &mttkrp));
    *sum = creal(matrix_inner(factor_share(&factors[0]), factor_share(&mttkrp)));
    return team_total(y->layout.team, 1, sum);
}

tenfold_status cp_core_consistency(const run *r, const model *m, double *percent) {
    const double perfect = 100;
    SCOPED_POOL(scratch);
    double rank = (double)m->size.terms;
    model balanced;
    factor duals[MAX_ORDER];
    matrix w[MAX_ORDER] = {0};
    tensor y;
    double squares = 0;
    double trace = 0;
    TRY(data_fill(r->problem.data, (filling){.model = m}));
    TRY(model_clone(&scratch, m, &balanced));
    TRY(cp_balance(&balanced));
    for (int n = 0; n < m->layout.order; n++) TRY(split_inverse(&scratch, &balanced.factors[n], &duals[n], &w[n]));
    TRY(data_multiply(&scratch, r->problem.data, duals, every_mode(m->layout.order), &y));
    TRY(block_bring_to(NULL, &scratch, &y.local, &y.local));
    TRY(tensor_squares(&y, &squares));
    TRY(superdiagonal_sum(&y, w, &trace));
    *percent = perfect * (1 - fmax(0, squares - 2 * trace + rank) / rank);
    return TENFOLD_OK;
}
