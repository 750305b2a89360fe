#include "solve/loss/shrinkage.h"

#include <math.h>

#include "model/distance.h"
#include "model/listed.h"
#include "model/observed/grams.h"
#include "model/unfolded_cores.h"
#include "solve/loss/scale.h"

bool shrinkage_evens_out(const problem *posed, int mode) {
    const mode_constraint *limit = &posed->constraints.modes[mode];
    return posed->prior.evens_out && !limit->fixed && limit->sparse == 0;
}

/* An entry's deviance is about 1, or where its mean m is small −2 m log m. */
static double expected_deviance(const misfit *of) {
    double observed = data_observed(of->data);
    return fmin(observed, of->nonzeros * (1 + 2 * log(observed / of->nonzeros)));
}

/* Without gaps, flights that were held out by halving the counts were predicted best by the least count. With them,
 * microbiome counts and bike trips called for more, the more numbers the model has for each entry above 0. */
static double pseudo_counts(const fit *f) {
    const double least = 0.6, for_full_load = 9;
    const double many_gaps = 0.1; /* as a share */
    const problem *posed = &f->run->problem;
    double load = problem_load(posed, &f->model.size) * data_observed(f->data) / posed->misfit->nonzeros;
    return least + for_full_load * fmin(1, load) * fmin(1, (1 - data_observed_share(f->data)) / many_gaps);
}

static double unevenness(const fit *f, const column_sizes *sizes) {
    const model *m = &f->model;
    double sum = 0;
    for (int n = 0; n < m->layout.order; n++) {
        double length = (double)m->layout.shape[n];
        if (!shrinkage_evens_out(&f->run->problem, n)) continue;
        sum -= sizes->logarithms[n];
        for (int64_t r = 0; r < m->size.terms; r++) sum += length * log(sizes->sums[n][r] / length);
    }
    return fmax(0, sum);
}

tenfold_status shrinkage_measure(const fit *f, const column_sizes *sizes, double deviance, double *penalty,
                                 shrinkage *result) {
    const prior *held = &f->run->problem.prior;
    const misfit *of = f->run->problem.misfit;
    loss_scale scale = loss_scale_of(of);
    double ridge = f->prior.ridge * scale.curvature;
    double least = f->prior.least_error * loss_scale_unit(scale);
    double per_count = held->evens_out ? pseudo_counts(f) / ((double)f->model.size.terms * expected_deviance(of)) : 0;
    double squares = 0;
    double term_squares = 0;
    double inner = 0;
    double q = 0;
    if (ridge > 0 || held->centre) TRY(model_squares(&f->model, &squares, &term_squares));
    if (held->centre) TRY(model_inner_with_cp(&f->model, held->centre, &inner));
    if (held->centre) q = f->prior.precision * fmax(0, squares - 2 * inner + held->centre_squares);
    if (held->evens_out) q = 2 * per_count * unevenness(f, sizes);
    if (held->evens_out && of->are_whole)
        least = expected_deviance(of) * of->mean_weight; /* counts have Poisson's noise */
    double noise = (deviance + least) / (1 + q);
    *penalty = ridge * term_squares + (deviance + least) * q;
    *result = (shrinkage){1 + q, ridge / (1 + q), noise * f->prior.precision, noise * per_count};
    return TENFOLD_OK;
}

/* With G and K as in unfolded_cores.h, ½ ‖M‖² has the gradient A Y in the rows of A G, where Y = G KᵀK. The terms' own
 * squares have Y's diagonal blocks in its place. */
static tenfold_status weigh_overlaps(pool *owner, const shrinkage *by, const row_request *asked, matrix *result) {
    SCOPED_POOL(scratch);
    model identity = *asked->model;
    int64_t rank = identity.factors[asked->mode].local.columns;
    term_factors with =
        term_factors_of(identity.factors, identity.layout.order, identity.size.terms, identity.size.ranks);
    matrix overlaps;
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, rank, rank, &identity.factors[asked->mode].local));
    matrix_add_to_diagonal(identity.factors[asked->mode].local, 1);
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, rank, contracted_columns(&with, identity.layout.order, asked->mode),
                      &overlaps));
    TRY(model_contract(&identity, 1, &with, asked->mode, overlaps));
    TRY(matrix_clone(owner, overlaps, result));
    matrix_scale(*result, by->pull);
    for (int64_t term = 0; term < identity.size.terms; term++)
        matrix_axpby(by->ridge, unfolded_term(&identity, asked->mode, term, overlaps), 1,
                     unfolded_term(&identity, asked->mode, term, *result));
    return TENFOLD_OK;
}

static tenfold_status add_curvature(const row_request *asked, matrix hessian, matrix curvatures) {
    SCOPED_POOL(scratch);
    matrix pairs;
    if (asked->form == CURVATURE_TIMES_ROW)
        matrix_multiply(1, asked->model->factors[asked->mode].local, PLAIN, hessian, PLAIN, 1, curvatures);
    if (asked->form != CURVATURE_PAIRS) return TENFOLD_OK;
    TRY(matrix_create(&scratch, hessian.type, 1, curvatures.columns, &pairs));
    for (int64_t s = 0; s < hessian.rows; s++)
        for (int64_t r = 0; r <= s; r++) matrix_set(pairs, 0, pair_index(r, s), matrix_get(hessian, r, s));
    for (int64_t i = 0; i < curvatures.rows; i++) matrix_axpby(1, pairs, 1, matrix_rows(curvatures, i, 1));
    return TENFOLD_OK;
}

tenfold_status shrinkage_add_quadratic(const fit *f, const shrinkage *by, const row_request *asked,
                                       const row_sums *sums) {
    SCOPED_POOL(scratch);
    const model *m = asked->model;
    const model *centre = f->run->problem.prior.centre;
    term_factors with = term_factors_of(m->factors, m->layout.order, m->size.terms, m->size.ranks);
    matrix overlaps;
    matrix gradient;
    matrix cores;
    matrix hessian;
    if (by->ridge == 0 && by->pull == 0) return TENFOLD_OK;
    TRY(weigh_overlaps(&scratch, by, asked, &overlaps));
    TRY(matrix_product(&scratch, m->factors[asked->mode].local, PLAIN, overlaps, PLAIN, &gradient));
    if (centre) TRY(model_contract(centre, -by->pull, &with, asked->mode, gradient));
    if (asked->is_of_cores) {
        matrix_axpby(1, gradient, 1, sums->slopes.local);
        return TENFOLD_OK;
    }
    TRY(model_unfold_cores(&scratch, m, asked->mode, &cores));
    matrix_multiply(1, gradient, PLAIN, cores, TRANSPOSED, 1, sums->slopes.local);
    TRY(matrix_product(&scratch, overlaps, PLAIN, cores, TRANSPOSED, &hessian));
    return add_curvature(asked, hessian, sums->curvatures.local);
}

/* Half the derivative by an entry b of a column with the sum B is α (I / B − 1 / b). */
tenfold_status shrinkage_add_counts(const fit *f, const shrinkage *by, const column_sizes *sizes,
                                    const row_request *asked, const row_sums *sums) {
    SCOPED_POOL(scratch);
    const factor *b = &asked->model->factors[asked->mode];
    int64_t rank = f->model.size.terms;
    double count = by->pseudo_count;
    double *inverse_means = NULL;
    if (!shrinkage_evens_out(&f->run->problem, asked->mode)) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, rank, &inverse_means));
    for (int64_t r = 0; r < rank; r++)
        inverse_means[r] =
            (double)b->rows.length * asked->model->weights[r] / (f->model.weights[r] * sizes->sums[asked->mode][r]);
#pragma omp parallel for num_threads(factor_threads(b))
    for (int64_t i = 0; i < b->local.rows; i++) {
        const double *row = matrix_at(b->local, i, 0);
        double *slopes = matrix_at(sums->slopes.local, i, 0);
        double *curvatures = matrix_at(sums->curvatures.local, i, 0);
        for (int64_t r = 0; r < rank; r++) {
            double inverse = row[r] > 0 ? 1 / row[r] : 0;
            slopes[r] += count * (inverse_means[r] - inverse);
            if (asked->form == CURVATURE_PAIRS) curvatures[pair_index(r, r)] += count * inverse * inverse;
            if (asked->form == CURVATURE_TIMES_ROW) curvatures[r] += count * inverse;
        }
    }
    return TENFOLD_OK;
}
