#include "solve/cp/system.h"

#include "dist/collectives.h"

tenfold_status cp_system_create(pool *owner, fit *f, cp_system **result) {
    const model *m = &f->model;
    int64_t rank = m->size.terms;
    cp_system *s = NULL;
    TRY(POOL_NEW(owner, 1, &s));
    s->model = m;
    s->data = f->run->data;
    data_use_factors(s->data, m->factors, rank, NULL);
    TRY(matrix_create(owner, dtype_wide(m->type), rank, rank, &s->others));
    for (int n = 0; n < m->layout.order; n++) {
        TRY(matrix_create(owner, dtype_wide(m->type), rank, rank, &s->grams[n]));
        TRY(factor_create(owner, &m->layout.modes[n], m->type, rank, &s->mttkrp[n]));
        TRY(cp_system_refresh(s, n));
    }
    *result = s;
    return TENFOLD_OK;
}

void cp_system_multiply_grams(cp_system *s, int mode) {
    matrix_fill(s->others, 1);
    for (int n = 0; n < s->model->layout.order; n++)
        if (n != mode) matrix_hadamard(s->others, s->grams[n]);
    matrix_conjugate(s->others);
}

tenfold_status cp_system_build(cp_system *s, int mode) {
    cp_system_multiply_grams(s, mode);
    return data_contract(s->data, mode, &s->mttkrp[mode]);
}

tenfold_status cp_system_refresh(cp_system *s, int mode) {
    const factor *a = &s->model->factors[mode];
    data_invalidate(s->data, mode);
    return factor_cross(a, a, s->grams[mode]);
}

tenfold_status cp_system_refresh_all(cp_system *s) {
    for (int n = 0; n < s->model->layout.order; n++) TRY(cp_system_refresh(s, n));
    return TENFOLD_OK;
}

tenfold_status cp_system_overlap(const cp_system *s, int mode, overlap *sums) {
    SCOPED_POOL(scratch);
    const model *m = s->model;
    matrix weighted;
    double totals[3] = {0};
    TRY(matrix_clone(&scratch, factor_share(&m->factors[mode]), &weighted));
    matrix_scale_columns(weighted, m->weights);
    totals[0] = creal(matrix_inner(weighted, factor_share(&s->mttkrp[mode])));
    for (int64_t i = 0; team_is_root(m->layout.team) && i < m->size.terms; i++)
        for (int64_t j = 0; j < m->size.terms; j++) {
            double complex cross = matrix_get(s->grams[mode], i, j) * conj(matrix_get(s->others, i, j));
            totals[1] += m->weights[i] * m->weights[j] * creal(cross);
            if (i == j) totals[2] += m->weights[i] * m->weights[i] * creal(cross);
        }
    TRY(team_total(m->layout.team, 3, totals));
    *sums = (overlap){totals[0], totals[1], totals[2]};
    return TENFOLD_OK;
}
