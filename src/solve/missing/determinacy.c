#include "solve/missing/determinacy.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "data/gaps.h"
#include "model/distance.h"
#include "model/stack.h"

static tenfold_status warn_of_empty_slices(run *r, int mode, const slice_census *slices) {
    if (slices->empty == 0) return TENFOLD_OK;
    const stack *stacked = r->plan->size.stack;
    if (stacked)
        return json_warn(
            r->summary,
            "%" PRId64
            " %s have no observed entry, so the data say nothing of the model there; the first is %s %" PRId64,
            slices->empty, mode == 0 ? "rows" : "columns", mode == 0 ? "in slice" : "column",
            mode == 0 ? stack_first_from(stacked, slices->first_empty + 1) - 1 : slices->first_empty);
    if (slices->empty == 1)
        return json_warn(r->summary,
                         "slice %" PRId64
                         " of mode %d has no observed entry, so the data say nothing of the model there",
                         slices->first_empty, mode);
    return json_warn(r->summary,
                     "%" PRId64
                     " slices of mode %d have no observed entry, so the data say nothing of the model there; "
                     "the first is slice %" PRId64,
                     slices->empty, mode, slices->first_empty);
}

/* Data that the model fits to four digits are believed wherever they lead. */
static const double EXACT_SHARE = 1e-8;

/* What the fit leaves of the spread about the slices' means. */
static double unexplained_share(const fit *f) {
    return pow(f->error * f->data->norm, 2) / f->run->problem.prior.spread;
}

/* A handful of gaps may lie at large values by chance. Of 4,096 sets of 64 in a planted tensor, the worst had over 2.5
 * times the usual squares. */
static double most_straying(const dataset *data) {
    const double usual = 1.5, by_chance = 24, handful = 0.01; /* the last as a share */
    bool are_few = 1 - data_observed_share(data) < handful;
    return are_few ? fmax(usual, 1 + by_chance / sqrt((double)data->missing)) : usual;
}

/* The first test is of the variance that noise gives the values in scattered gaps, as a share of the spread. On real
 * tensors, a stronger prior lowered the held-out error by 2% or less below this limit. The second finds a model that
 * strays further from the means in the gaps than on the observed entries, as it can under a band. */
bool fit_leaves_gaps_open(const fit *f) {
    const double most_variance = 0.002;
    const problem *posed = &f->run->problem;
    double load = problem_load(posed, &f->model.size);
    double observed = data_observed_share(f->data);
    double left = unexplained_share(f);
    double explained = fmax(0, 1 - left);
    double in_gaps = f->departure / f->prior.precision / posed->prior.spread - explained;
    bool is_noisy = !(load * (1 - observed) * left < most_variance * (1 - load));
    return left > EXACT_SHARE && (is_noisy || in_gaps * observed > most_straying(f->data) * (1 - observed));
}

/* The centre is within a spread or so of the truth, so a model that is several from it in the gaps is wrong. On the
 * observed entries, the two are no further apart than the sum of their errors. */
bool fit_strays_from_centre(const fit *f) {
    const double most_spreads = 2;
    const prior *held = &f->run->problem.prior;
    double observed = data_observed_share(f->data);
    double on_observed = pow((f->error + held->centre_error) * f->data->norm, 2);
    double in_gaps = f->departure / f->prior.precision - on_observed;
    return unexplained_share(f) > EXACT_SHARE && in_gaps * observed > most_spreads * held->spread * (1 - observed);
}

static tenfold_status warn_of_too_few(run *r) {
    return json_warn(r->summary,
                     "the observed entries are too few to determine this model, so its values in the gaps may "
                     "be no better than the slices' means");
}

/* Least squares takes the share `load` of pure noise, and up to three times that where it can choose among minima.
 * Generalised cross-validation gives the share of the spread that would be left of new entries. The last test is of the
 * variance that the residual gives the gaps. That was 0.14 or more where a fit had missed planted factors, and at most
 * 0.11 on real tensors with 90% hidden. */
static tenfold_status warn_if_little_is_learnt(run *r, double load) {
    const double most_from_noise = 3;
    const double most_left = 0.85;
    const double most_variance = 0.12;
    double left = unexplained_share(r->best);
    double left_of_new = left / pow(1 - load, 2);
    bool beats_noise = 1 - left > most_from_noise * load || left_of_new < most_left;
    if (load < 1 && beats_noise && load * left_of_new < most_variance) return TENFOLD_OK;
    return warn_of_too_few(r);
}

/* At a least-squares fit, the model has the squares ‖X‖² (1 − error²) on the observed entries. */
static tenfold_status warn_if_wild(run *r, bool has_too_few) {
    const double most_ratio = 2; /* of the mean squares in the gaps to those of the data */
    const dataset *data = r->problem.data;
    double observed = data_observed_share(data);
    double squares = 0;
    TRY(model_squares(&r->best->model, &squares, &(double){0}));
    double in_gaps = squares / (data->norm * data->norm) - (1 - r->best->error * r->best->error);
    if (!has_too_few && in_gaps * observed <= most_ratio * (1 - observed) + r->best->error) return TENFOLD_OK;
    return json_warn(r->summary, "the data do not determine the model's values in the gaps: a model that fits the "
                                 "observed entries as well can differ widely there; --ridge auto shrinks them");
}

tenfold_status warn_of_gaps(run *r) {
    const model *m = &r->best->model;
    if (!r->problem.data->missing) return TENFOLD_OK;
    double load = problem_load(&r->problem, &m->size);
    bool has_too_few = load >= 1;
    for (int n = 0; n < m->layout.order; n++) {
        const mode_constraint *limit = &r->problem.constraints.modes[n];
        slice_census slices;
        TRY(gaps_census(r->problem.data, n, m->factors[n].local.columns, &slices));
        TRY(warn_of_empty_slices(r, n, &slices));
        has_too_few |= slices.thin > 0 && !limit->fixed && limit->smooth == 0;
    }
    if (r->problem.misfit) return load < 1 ? TENFOLD_OK : warn_of_too_few(r);
    if (r->problem.prior.centre) return warn_if_little_is_learnt(r, load);
    return r->problem.prior.ridge > 0 ? TENFOLD_OK : warn_if_wild(r, has_too_few);
}
