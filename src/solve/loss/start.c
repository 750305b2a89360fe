#include "solve/loss/start.h"

#include <math.h>

#include "model/normal_form.h"
#include "model/planted.h"
#include "solve/btd/start.h"
#include "solve/cp/feasible.h"
#include "solve/driver/method.h"

/* Of the usual entry or weight. Steps are in proportion to an entry, so one that starts far lower would take long. */
static const double LEAST_START = 1e-4;

static bool is_positive(const run *r) {
    return loss_kind_of(r->problem.misfit->loss)->is_positive;
}

static void make_positive(const factor *a) {
    double least = LEAST_START / sqrt((double)a->rows.length);
    for (int64_t i = 0; i < a->local.rows; i++)
        for (int64_t r = 0; r < a->local.columns; r++) {
            double entry = fabs(creal(matrix_get(a->local, i, r)));
            matrix_set(a->local, i, r, entry > 0 ? entry : least);
        }
}

tenfold_status loss_prepare(const run *r, const model *m) {
    const constraints *limits = &r->problem.constraints;
    double largest = 0;
    if (m->cores) return r->plan->plain->method->prepare(r, m);
    TRY(cp_condition_start(r, m));
    for (int n = 0; is_positive(r) && n < m->layout.order; n++)
        if (!limits->modes[n].fixed) make_positive(&m->factors[n]);
    TRY(cp_make_feasible(limits, m));
    for (int64_t j = 0; j < m->size.terms; j++) largest = fmax(largest, m->weights[j]);
    for (int64_t j = 0; j < m->size.terms; j++)
        if (m->weights[j] == 0) m->weights[j] = LEAST_START * (largest > 0 ? largest : r->problem.data->norm);
    return TENFOLD_OK;
}

/* Multiplies each entry by a random number near 1, whose logarithm has that spread. */
static tenfold_status jitter(const factor *a, random_key key, double spread) {
    SCOPED_POOL(scratch);
    factor normals;
    TRY(factor_create(&scratch, &a->rows, a->local.type, a->local.columns, &normals));
    factor_randomise(&normals, key);
    for (int64_t i = 0; i < a->local.rows; i++)
        for (int64_t r = 0; r < a->local.columns; r++)
            matrix_set(a->local, i, r,
                       matrix_get(a->local, i, r) *
                           exp(spread * (creal(matrix_get(normals.local, i, r)) - spread / 2)));
    return TENFOLD_OK;
}

/* Log-odds start small, but for a constant term where the events are rare or common. */
static void scale_log_odds(const misfit *of, const model *m) {
    const double small = 0.3;
    double observed = data_observed(of->data);
    double level = log((of->mean * observed + 1) / ((1 - of->mean) * observed + 1));
    model_scale(m, small * sqrt(layout_places(&m->layout) / (double)m->size.terms));
    if (fabs(level) < small) return;
    for (int n = 0; n < m->layout.order; n++) matrix_fill(matrix_columns(m->factors[n].local, 0, 1), 1);
    m->weights[0] = level;
}

tenfold_status loss_start_random(const run *r, random_key key, const model *m) {
    const misfit *of = r->problem.misfit;
    if (m->cores) {
        TRY(btd_start_random(m, key, r->problem.data->norm));
        return loss_prepare(r, m);
    }
    model_randomise(m, key);
    TRY(model_unit_columns(m));
    for (int64_t j = 0; j < m->size.terms; j++) m->weights[j] = 1;
    for (int n = 0; is_positive(r) && n < m->layout.order; n++) {
        matrix_fill(m->factors[n].local, 1);
        TRY(jitter(&m->factors[n], random_branch(key, n), 1));
    }
    if (loss_has_link(of->loss))
        scale_log_odds(of, m);
    else
        model_scale(m,
                    is_positive(r) ? of->mean / (double)m->size.terms : of->data->norm / sqrt((double)m->size.terms));
    return loss_prepare(r, m);
}

/* A positive term cannot take anything away from the others, so it must start where there is something to take over: as
 * one half of another term. */
static tenfold_status split_term(const model *m, random_key key, int64_t from, int64_t to) {
    const double spread = 0.7;
    const double even_share = 0.03; /* which gives back what the old term alone had covered */
    for (int n = 0; n < m->layout.order; n++) {
        factor column = factor_columns(&m->factors[n], to, 1);
        matrix_axpby(1, matrix_columns(m->factors[n].local, from, 1), 0, column.local);
        TRY(jitter(&column, random_branch(key, n), spread));
        double least = even_share / sqrt((double)column.rows.length);
        for (int64_t i = 0; i < column.local.rows; i++)
            for (int64_t r = 0; r < m->size.terms; r++)
                matrix_set(m->factors[n].local, i, r, matrix_get(m->factors[n].local, i, r) + least);
    }
    m->weights[to] = m->weights[from] /= 2;
    return TENFOLD_OK;
}

/* The terms take turns, from the weakest. */
tenfold_status loss_start_replacing(const run *r, random_key key, int64_t turn, const model *m) {
    int64_t rank = m->size.terms;
    if (m->cores || rank == 1) return loss_start_random(r, key, m);
    TRY(model_normalise(m, (form_limits){.keep_phases = r->limits.keep_phases}));
    int64_t j = rank - 1 - turn % rank;
    if (is_positive(r)) {
        int64_t other = (int64_t)(pow(random_uniform(key, 0), 2) * (double)(rank - 1));
        TRY(split_term(m, key, other + (other >= j), j));
        return loss_prepare(r, m);
    }
    for (int n = 0; n < m->layout.order; n++) {
        factor column = factor_columns(&m->factors[n], j, 1);
        factor_randomise(&column, random_branch(key, n));
    }
    m->weights[j] = 0;
    return loss_prepare(r, m);
}
