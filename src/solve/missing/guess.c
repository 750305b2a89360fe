#include "solve/missing/guess.h"

#include <math.h>

#include "data/gaps.h"
#include "dist/collectives.h"
#include "solve/missing/regularised.h"
#include "solve/subspace/sweep.h"
#include "tensor/algebra.h"
#include "tensor/spectrum.h"

enum { MOST_SWEEPS = 200 };

typedef struct growth {
    double admitted[MAX_ORDER]; /* each mode's leading columns that fill the gaps */
    double gain;                /* of the latest sweep at this size */
    double score;               /* that of the size before */
    double *slices[MAX_ORDER];  /* the squares of the whole core's slices, in the latest sweep */
} growth;

/* The gaps then act as noise in which a random sketch can miss the signal, and singular vectors do not. */
static bool is_mostly_missing(const run *r) {
    return data_observed_share(r->problem.data) < 0.5;
}

static double free_numbers(const layout *on, const double *ranks) {
    double core = 1;
    double factors = 0;
    for (int n = 0; n < on->order; n++) {
        core *= ranks[n];
        factors += ranks[n] * ((double)on->shape[n] - ranks[n]);
    }
    return core + factors;
}

/* About the most that noise of the residual's size leaves in a slice of the core. */
static double noise_in_slice(const fit *f, double error, int mode) {
    const model *m = &f->model;
    double edge = sqrt((double)size_product(m->layout.order, m->size.ranks) / (double)m->size.ranks[mode]);
    for (int n = 0; n < m->layout.order; n++) edge += sqrt((double)m->layout.shape[n]);
    return pow(edge * error * f->data->norm, 2) / (double)size_product(m->layout.order, m->layout.shape);
}

/* Adds columns to the model that fills the gaps, and returns whether it added any. Each mode gets its next column,
 * and all that have at least half that one's squares. Where there are few gaps, it gets all that are far stronger
 * than the gaps' errors. A column must also stand out from the noise, and leave two observed entries for each free
 * number. */
static bool admit_columns(const fit *f, double error, growth *g) {
    const double uneven_errors = 100;
    const model *m = &f->model;
    double least[MAX_ORDER] = {0};
    double gap_errors = pow(error * f->data->norm, 2) * (double)f->data->missing / data_observed(f->data);
    /* A first fill that was fitted has errors like noise. Those of a growing model can stand ten times as high. */
    if (f->history.count > 0 || error == 1) gap_errors *= uneven_errors;
    int admissions = 0;
    for (int earlier = -1; earlier < admissions;) {
        earlier = admissions;
        for (int n = 0; n < m->layout.order; n++) {
            int64_t next = (int64_t)g->admitted[n];
            if (next == m->size.ranks[n]) continue;
            if (next > 0 && g->slices[n][next] < fmax(least[n], noise_in_slice(f, error, n))) continue;
            if (least[n] == 0) least[n] = fmin(g->slices[n][next] / 2, gap_errors);
            g->admitted[n]++;
            bool is_determined = next == 0 || 2 * free_numbers(&m->layout, g->admitted) <= data_observed(f->data);
            g->admitted[n] -= !is_determined;
            admissions += is_determined;
        }
    }
    return admissions > 0;
}

static tenfold_status begin(fit *f, const section *on) {
    growth *g = NULL;
    TRY(POOL_NEW(on->owner, 1, &g));
    f->state = g;
    g->score = INFINITY;
    f->error = 1; /* of a core of zeros */
    for (int n = 0; n < f->model.layout.order; n++) TRY(POOL_NEW(on->owner, f->model.size.ranks[n], &g->slices[n]));
    TRY(keep_numbers(on, "admitted", MAX_ORDER, g->admitted));
    for (int n = 0; n < f->model.layout.order; n++)
        if (!(g->admitted[n] >= 0 && g->admitted[n] <= (double)f->model.size.ranks[n]))
            return INVALID("the checkpoint's guess at the gaps is damaged");
    TRY(keep_numbers(on, "gain", 1, &g->gain));
    TRY(keep_numbers(on, "score", 1, &g->score));
    return tucker_refresh(f);
}

static tenfold_status step(fit *f) {
    growth *g = f->state;
    growth present = *g;
    tensor core = model_core(&f->model, 0);
    sweep_report report;
    TRY(tucker_sweep(f->data, &f->model,
                     f->history.count == 0 && !is_mostly_missing(f->run) ? SKETCH_SWEEP : SUBSPACE_SWEEP, &report));
    for (int n = 0; n < core.layout.order; n++) TRY(tensor_slice_squares(&core, n, g->slices[n]));
    if (f->history.count == 0) admit_columns(f, f->start.gap_error, &present);
    for (int n = 0; n < core.layout.order; n++) tensor_clear_slices(&core, n, (int64_t)present.admitted[n]);
    TRY(fit_measure(f));
    *g = present;
    return TENFOLD_OK;
}

/* Decides whether to grow the model. The gaps have settled when a sweep gains less than the one before, and little
 * beside the observed share of the error. Growth ends when the latest size did not improve the generalised cross-
 * validation score. */
static tenfold_status review(fit *f) {
    enum { EXACT_ROUNDINGS = 100 };
    const double settled_gain = 0.02;
    const double better_score = 0.97;
    growth *g = f->state;
    double share = data_observed_share(f->data);
    double score = f->error / (1 - free_numbers(&f->model.layout, g->admitted) / data_observed(f->data));
    f->is_finished = f->error < EXACT_ROUNDINGS * dtype_epsilon(f->model.type);
    double gain = (f->history.count > 1 ? f->earlier_objective : 1) - f->error;
    bool has_settled = gain <= g->gain && gain < settled_gain * share * f->error;
    g->gain = has_settled ? 0 : gain;
    if (f->is_finished != 0 || !has_settled) return TENFOLD_OK;
    f->is_finished = !(score < better_score * g->score) || !admit_columns(f, f->error, g);
    g->score = score;
    f->streak = f->overrelaxation_failed = 0;
    TRY(team_share(f->run->team, sizeof g->admitted, g->admitted));
    return team_share(f->run->team, sizeof f->is_finished, &f->is_finished);
}

/* Fills the gaps with the observed entries' mean, or with a regularised model where that is at hand or needed. `error`
 * is that model's, and otherwise 1. */
static tenfold_status first_fill(run *r, const section *on, const model *tucker, double *error) {
    dataset *data = r->problem.data;
    bool is_needed = entries_are_few(data, model_parameters(tucker) / data_observed(data)) &&
                     regularised_spans(r->plan, tucker->size.ranks);
    const model *m = NULL;
    if (is_needed || r->problem.prior.is_informed) {
        TRY(regularised_model(r, on, 0, &m, error));
        return data_fill(data, (filling){.model = m});
    }
    *error = 1;
    TRY(data_fill(data, (filling){0}));
    return gaps_fill_with_mean(data);
}

static tenfold_status find_guess(run *r, const int64_t *ranks) {
    static const method growing_fit = {"guessing gaps", .begin = begin, step, .refresh = tucker_refresh,
                                       .review = review};
    section on = section_within(&r->section, "guess", NULL);
    run preparing = run_preparing(r, least_squares(r->problem.data), (stop_rules){.max_iterations = MOST_SWEEPS});
    model *m = NULL;
    double first_error = 1;
    TRY(POOL_NEW(on.owner, 1, &m));
    TRY(tucker_create(on.owner, r, ranks, m));
    TRY(tucker_randomise(m, run_key(r, "guess", 0)));
    if (!fit_is_saved(&on)) TRY(first_fill(r, &on, m, &first_error));
    for (int n = 0; is_mostly_missing(r) && !fit_is_saved(&on) && n < m->layout.order; n++)
        TRY(tensor_leading_vectors(data_slabs(r->problem.data), n, &m->factors[n], NULL));
    TRY(iterate(&preparing, &on, &growing_fit, (starting_point){*m, .has_filled_gaps = true, first_error}, NULL));
    r->guess = m;
    return TENFOLD_OK;
}

tenfold_status guess_gaps(run *r, const int64_t *ranks) {
    if (!r->problem.data->missing) return TENFOLD_OK;
    section on = section_within(&r->section, "guess", NULL);
    if (!r->guess && !r->problem.data->traits.has_slabs) TRY(regularised_model(r, &on, 0, &r->guess, &(double){0}));
    TRY(r->guess ? data_fill(r->problem.data, (filling){.model = r->guess}) : find_guess(r, ranks));
    data_invalidate_all(r->problem.data);
    return TENFOLD_OK;
}
