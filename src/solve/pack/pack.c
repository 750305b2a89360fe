#include "solve/pack/pack.h"

#include "kernels/elements.h"
#include "solve/driver/fit.h"
#include "solve/pack/core.h"
#include "solve/pack/factors.h"
#include "solve/tucker/goal.h"

/* A packed model, as it decodes and with its errors. */
typedef struct trial {
    model m;
    model_extras extras;
    assessment found;
    double excess;
    int64_t bytes; /* 0 for no trial */
} trial;

typedef struct packer {
    const run *run;
    const model *oversampled;
    scaling *scaling;
    double limit; /* on an entry's error, or 0 */
    factor_packer factors[MAX_ORDER];
    spread *rough; /* of the oversampled core and the factors */

    /* These go with the factors as they were last quantised. */
    pool *core_memory;
    double factor_step, lost;
    tensor core;
    spread *exact;

    pool *best_memory;
    trial best;
} packer;

static tenfold_status add_core(team *crew, const tensor *core, spread *magnitudes) {
    if (core->layout.team == crew || team_is_root(crew)) spread_add(magnitudes, &core->local, 1);
    return spread_total(crew, magnitudes);
}

static tenfold_status quantise_factors(packer *p, double step) {
    pool_release(p->core_memory);
    p->factor_step = step;
    *p->exact = (spread){.unit = p->rough->unit};
    TRY(factors_quantise(p->core_memory, p->oversampled, p->factors, step, &p->core, &p->lost));
    return add_core(p->run->team, &p->core, p->exact);
}

/* The file's size hardly depends on the factors' step near its best value. So the factors are quantised again only
 * when the core's step has moved far from theirs, or when their own error leaves the core too little of the budget. */
static tenfold_status choose_quantiser(packer *p, double squares, quantiser *result) {
    const double far_ratio = 1.5;
    const double most_lost = 0.9;
    const double most_coarsening = 4;
    enum { MOST_HALVINGS = 8 };
    double step = spread_step(p->rough, squares);
    if (!(step < far_ratio * p->factor_step && p->factor_step < far_ratio * step)) TRY(quantise_factors(p, step));
    for (int i = 0; i < MOST_HALVINGS && p->lost > most_lost * squares; i++)
        TRY(quantise_factors(p, p->factor_step / 2));
    *result = spread_quantiser(p->exact, fmin(spread_step(p->exact, squares - p->lost), most_coarsening * step));
    return TENFOLD_OK;
}

/* A correction leaves at most half a step in each part, so a step of 1.4 limits serves complex entries too. */
static tenfold_status assess_and_correct(pool *owner, const packer *p, trial *t) {
    const double step_in_limits = 1.4;
    SCOPED_POOL(scratch);
    const dataset *data = p->run->problem.data;
    coded_builder builder = {.memory = &scratch};
    assessment_request asked = {.limit = p->limit, step_in_limits * p->limit, p->limit > 0 ? &builder : NULL};
    coded_header header = {data->type, box_whole(data->layout.order, data->layout.shape),
                           quantiser_plain(asked.correction_step), 0};
    model_shift(&t->m, -data->exponent);
    TRY(goal_assess(owner, p->run, &t->m, p->scaling, asked, &t->found));
    model_shift(&t->m, data->exponent);
    t->excess = goal_excess(p->run, &t->found);
    return t->found.outliers > 0 ? coded_finish(owner, p->run->team, &header, &builder, &t->extras.corrections)
                                 : TENFOLD_OK;
}

static tenfold_status encode(pool *owner, const packer *p, quantiser q, packed_tucker **result) {
    const dataset *data = p->run->problem.data;
    team *crew = p->run->team;
    TRY(POOL_NEW(owner, 1, result));
    packed_tucker *packed = *result;
    TRY(core_encode(owner, crew, &p->core, data->type, q, data->exponent, &packed->core));
    for (int n = 0; n < data->layout.order; n++)
        TRY(factor_encode(owner, crew, &p->factors[n], packed->core->header.whole.extent[n], &packed->factors[n]));
    return TENFOLD_OK;
}

/* Quantises so as to add about that much squared error to the oversampled model's, and keeps the result if it is the
 * smallest so far that meets the bounds. Of `t`, only the numbers are valid afterwards. */
static tenfold_status try_squares(packer *p, double squares, trial *t) {
    SCOPED_POOL(memory);
    quantiser q;
    *t = (trial){.extras.scaling = p->scaling};
    TRY(choose_quantiser(p, squares, &q));
    TRY(encode(&memory, p, q, &t->extras.packed));
    TRY(packed_decode_factors(&memory, t->extras.packed, &p->oversampled->layout, &t->m));
    t->m.extras = &t->extras;
    TRY(packed_decode_core(&memory, &t->m));
    t->m.extras = NULL;
    TRY(assess_and_correct(&memory, p, t));
    t->bytes = extras_bytes(&t->extras);
    if (t->excess > 1 || (p->best.bytes > 0 && t->bytes >= p->best.bytes)) return TENFOLD_OK;
    pool_release(p->best_memory);
    pool_adopt(p->best_memory, &memory);
    p->best = *t;
    return TENFOLD_OK;
}

/* A hundredth of the squared error is worth about half a percent of the size. */
static tenfold_status meet_error(packer *p, double oversampled_excess, double budget) {
    enum { USUAL_TRIALS = 4, MOST_TRIALS = 8 };
    const double aim = goal_needs_entries(p->run) ? 0.985 : 0.994;
    const double near_enough = 0.97;
    bracket search = bracket_begin(oversampled_excess);
    for (int count = 0; count < (p->best.bytes > 0 ? USUAL_TRIALS : MOST_TRIALS); count++) {
        double squares = bracket_next(&search, budget, aim);
        trial t;
        TRY(try_squares(p, squares, &t));
        bracket_take(&search, squares, t.excess);
        if (t.excess <= 1 && t.excess >= near_enough) break;
    }
    return TENFOLD_OK;
}

/* A coarser core needs more corrections. From the first guess, the search goes the way that makes the sum smaller. */
static tenfold_status balance_corrections(packer *p, double squares) {
    const double clearly_smaller = 0.99;
    enum { MOST_TRIALS = 6 };
    const double stride = 1.6;
    const double balanced_share = 0.1; /* of the corrections, above which a finer core is tried first */
    trial t;
    TRY(try_squares(p, squares, &t));
    int64_t least = t.bytes;
    double ratio =
        (double)coded_bytes(p->best.extras.corrections) > balanced_share * (double)least ? 1 / stride : stride;
    for (int count = 1; count < MOST_TRIALS && t.excess <= 1; count++) {
        squares *= ratio;
        TRY(try_squares(p, squares, &t));
        if ((double)t.bytes > clearly_smaller * (double)least) break;
        least = t.bytes;
    }
    return TENFOLD_OK;
}

static tenfold_status add_largest(const slab *part, void *largest) {
    const block *own = &part->x.local;
    *(double *)largest = fmax(*(double *)largest, elements(own->type)->inspect(box_size(&own->box), own->data).largest);
    return TENFOLD_OK;
}

/* Another machine or grid rounds the model's values otherwise, so the limit lies below the user's bound. */
static tenfold_status find_limit(const run *r, double *limit) {
    enum { SINGLE_ROUNDINGS = 32, DOUBLE_ROUNDINGS = 256 };
    const double least_bound = 2.1; /* in such roundings, and rounded up */
    const scaling *by = r->problem.data->source->scaling;
    double largest[] = {0, by ? scaling_largest_offset(by) : 0, by ? scaling_largest_scale(by) : 1};
    TRY(slabs_visit(data_slabs(r->problem.data), (pass_wishes){0}, add_largest, &largest[0]));
    TRY(group_reduce(&r->team->all, MPI_MAX, COUNT_OF(largest), largest));
    double entry = ldexp(largest[0], r->problem.data->exponent) * largest[2];
    double rounding =
        dtype_epsilon(r->problem.data->type) *
        ((dtype_is_single(r->problem.data->type) ? SINGLE_ROUNDINGS : DOUBLE_ROUNDINGS) * entry + 2 * largest[1]);
    *limit = r->plan->max_error - rounding;
    if (*limit >= rounding) return TENFOLD_OK;
    return INVALID("--max-error %g is below what %s can hold of these entries, which is %.2g%s", r->plan->max_error,
                   dtype_name(r->problem.data->type), least_bound * rounding,
                   dtype_is_single(r->problem.data->type) ? "; --dtype can name a wider type" : "");
}

/* Quantising would put noise into a constant slice, which a scale of 0 keeps out. */
static tenfold_status take_scaling(pool *owner, packer *p, double *oversampled_excess) {
    SCOPED_POOL(scratch);
    const dataset *data = p->run->problem.data;
    assessment found;
    TRY(scaling_move(owner, data->source->scaling, &data->layout, NULL, data->type, &data->layout, &p->scaling));
    TRY(goal_assess(&scratch, p->run, p->oversampled, p->scaling, (assessment_request){0}, &found));
    *oversampled_excess = goal_excess(p->run, &found);
    for (int64_t i = 0; p->scaling->scaled_mode != NO_MODE && i < found.slices; i++)
        if (found.slice_squares[i] == 0) ((double *)p->scaling->scale.data)[i] = 0;
    return TENFOLD_OK;
}

/* With every number above it, a step would lose a twelfth of its square in each. So no step is less than that. */
static tenfold_status survey_oversampled(pool *owner, packer *p, double squares) {
    tensor core = model_core(p->oversampled, 0);
    double least_step = sqrt(squares / model_parameters(p->oversampled) / rounding_squares(1));
    double core_squares = 0;
    TRY(POOL_NEW(owner, 1, &p->rough));
    TRY(POOL_NEW(owner, 1, &p->exact));
    TRY(tensor_squares(&core, &core_squares));
    p->rough->unit = fmax(sqrt(core_squares), p->run->problem.data->norm);
    TRY(team_share(p->run->team, sizeof p->rough->unit, &p->rough->unit));
    for (int n = 0; n < core.layout.order; n++)
        TRY(factor_packer_create(owner, p->oversampled, n, least_step, p->rough, &p->factors[n]));
    return add_core(p->run->team, &core, p->rough);
}

tenfold_status pack_model(pool *owner, const run *r, model *result, model_extras *extras, assessment *found) {
    const double least_part = 0.1; /* of the squares that suit --max-error, whatever the oversampled model has taken */
    SCOPED_POOL(scratch);
    SCOPED_POOL(core_memory);
    SCOPED_POOL(best_memory);
    packer p = {r, &r->best->model, .core_memory = &core_memory, .best_memory = &best_memory};
    double total = r->problem.data->norm * r->problem.data->norm;
    double spent = r->best->error * r->best->error * total;
    double budget = r->plan->error > 0 ? allowed_share(r->problem.data->type, r->plan->error) * total : INFINITY;
    double suited = r->plan->max_error > 0 ? share_for_max_error(r) * total : INFINITY;
    double oversampled_excess = spent / budget;
    if (r->plan->max_error > 0) TRY(find_limit(r, &p.limit));
    if (r->problem.data->source->scaling) TRY(take_scaling(owner, &p, &oversampled_excess));
    TRY(survey_oversampled(&scratch, &p, fmin(budget, suited)));
    if (suited < budget) TRY(balance_corrections(&p, fmax(suited - spent, least_part * suited)));
    if (p.best.bytes == 0) TRY(meet_error(&p, oversampled_excess, budget));
    if (p.best.bytes == 0)
        return FAILED("rounding keeps the packed model above --error %.3g; ask for less, or compute in a wider --dtype",
                      r->plan->error);
    pool_adopt(owner, &best_memory);
    *result = p.best.m;
    *extras = p.best.extras;
    *found = p.best.found;
    return TENFOLD_OK;
}
