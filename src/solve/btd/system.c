#include "solve/btd/system.h"

#include "dist/collectives.h"
#include "model/maps.h"
#include "solve/cost/steps.h"

tenfold_status btd_system_create(pool *owner, const dataset *data, const model *m, btd_system **result) {
    btd_system *s = NULL;
    TRY(POOL_NEW(owner, 1, &s));
    s->data = data;
    TRY(coupling_create(owner, m, &s->terms));
    data_use_factors(data, m->factors, m->size.terms, m->size.ranks);
    for (int n = 0; n < m->layout.order; n++) {
        const split *rows = &m->layout.modes[n];
        int64_t columns = m->factors[n].local.columns;
        TRY(packed_create(owner, &s->terms, n, &s->cores[n]));
        TRY(factor_create(owner, rows, m->type, takes_maps(&m->size, n) ? 0 : data_contracted_columns(data, n),
                          &s->contracted[n]));
        TRY(factor_create(owner, rows, m->type, columns, &s->right[n]));
        TRY(matrix_create(owner, dtype_wide(m->type), columns, columns, &s->others[n]));
        TRY(btd_system_refresh(s, n));
    }
    *result = s;
    return TENFOLD_OK;
}

tenfold_status btd_system_of_fit(pool *owner, const fit *f, btd_system **result) {
    TRY(btd_system_create(owner, f->data, &f->model, result));
    (*result)->terms.ridge = f->prior.ridge;
    return TENFOLD_OK;
}

tenfold_status btd_system_refresh(btd_system *s, int mode) {
    const factor *a = &s->terms.model->factors[mode];
    data_invalidate(s->data, mode);
    return factor_cross(a, a, s->terms.grams[mode]);
}

tenfold_status btd_system_build(btd_system *s, int mode) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    packed_cores conjugates = s->cores[mode];
    TRY(coupling_others(c, s->cores[mode], s->others[mode]));
    if (takes_maps(&c->model->size, mode))
        return data_contract_maps(s->data, c->model, s->cores[mode].row, &s->right[mode]);
    TRY(data_contract_part(s->data, mode, &s->contracted[mode]));
    TRY(matrix_clone(&scratch, conjugates.row, &conjugates.row));
    matrix_conjugate(conjugates.row);
    for (int64_t r = 0, first = 0; r < c->terms; r++) {
        matrix core = packed_term(c, conjugates, r);
        matrix_multiply(1, matrix_columns(s->contracted[mode].local, first, core.rows), PLAIN, core, PLAIN, 0,
                        term_columns(c, s->right[mode].local, mode, r));
        first += core.rows;
    }
    return factor_sum_copies(&s->right[mode]);
}

tenfold_status btd_system_project(const btd_system *s, packed_cores result) {
    const coupling *c = &s->terms;
    const factor *a = &c->model->factors[result.mode];
    for (int64_t r = 0, first = 0; r < c->terms; r++) {
        matrix core = packed_term(c, result, r);
        matrix_multiply(1, matrix_columns(s->contracted[result.mode].local, first, core.rows), ADJOINT,
                        term_columns(c, a->local, result.mode, r), PLAIN, 0, core);
        first += core.rows;
    }
    matrix_conjugate(result.row);
    return team_sum(s->data->layout.team, 1, &(summand){result.row, false});
}

/* ‖model‖² = ⟨Aₙ, Aₙ Vₙ⟩ */
tenfold_status btd_system_overlap(const btd_system *s, int mode, overlap *sums) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    matrix a = factor_portion(&c->model->factors[mode]);
    matrix gram;
    TRY(matrix_product(&scratch, a, ADJOINT, a, PLAIN, &gram));
    double totals[3] = {creal(matrix_inner(a, factor_portion(&s->right[mode]))),
                        creal(matrix_inner(gram, s->others[mode]))};
    for (int64_t r = 0; r < c->terms; r++)
        totals[2] += creal(matrix_inner(term_block(c, gram, mode, r, r), term_block(c, s->others[mode], mode, r, r)));
    TRY(team_total(s->data->layout.team, 3, totals));
    *sums = (overlap){totals[0], totals[1], totals[2]};
    return TENFOLD_OK;
}

method_cost btd_system_cost(const job_share *share, const model_size *size, bool alternates, int copies) {
    int order = share->own.box.order;
    method_cost total = {tree_cost(share, size, alternates), copies * model_bytes(share, size),
                         2 * largest_factor_bytes(share, size) + (2 * order + 3) * gram_bytes(share, size)};
    if (kind_of(size)->has_vector_mode) total.iteration = cost_in_turn(total.iteration, maps_cost(share, size));
    for (int n = 0; n < order; n++) total.scratch_bytes += contracted_bytes(share, size, n);
    for (int n = 0; n < order && alternates; n++) total.iteration.bytes_sent += orthonormalising_bytes(share, size, n);
    return total;
}
