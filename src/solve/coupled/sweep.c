/* Coupled CP (Acar, Kolda and Dunlavy, 2011) minimises Σₚ Wₚ Fₚ, where Fₚ is part p's objective under its own loss,
 * penalties and prior. For each mode in turn, every row takes a Newton step on the sums over the parts that have it:
 *
 *     g = Σₚ Wₚ gₚ,    H = Σₚ Wₚ Hₚ,    a ← a − g H⁻¹.
 *
 * Under least squares that is ALS, with the parts' MTTKRPs and Gram matrices summed. A part's weights follow from a
 * mode that it alone has, or else take a step of their own. */
#include "solve/coupled/sweep.h"

#include <float.h>
#include <math.h>

#include "data/parts/ensemble.h"
#include "dist/collectives.h"
#include "model/coupled.h"
#include "model/observed/grams.h"
#include "solve/loss/scale.h"

mode_constraint coupled_limit(const run *r, int64_t mode) {
    const stack *of = r->problem.data->ensemble->stack;
    mode_constraint limit = {0};
    for (int64_t k = 0; k < of->part_count; k++) {
        int n = stack_mode_in_part(of, k, mode);
        const mode_constraint *own = n == NO_MODE ? &limit : &r->problem.parts[k].problem.constraints.modes[n];
        limit = (mode_constraint){limit.nonneg || own->nonneg,         limit.unimodal || own->unimodal,
                                  limit.orthogonal || own->orthogonal, false,
                                  fmax(limit.sparse, own->sparse),     fmax(limit.smooth, own->smooth)};
    }
    return limit;
}

static tenfold_status measure_parts(const sweeper *s) {
    for (int64_t k = 0; k < s->data->stack->part_count; k++)
        TRY(updater_measure(&s->parts[k].updates, &s->parts[k].found));
    return TENFOLD_OK;
}

static void add_up(sweeper *s) {
    const double rounding = 1e-12; /* of the squared error */
    double squares = 0;
    s->objective = lacking_penalty(&s->lacking, &s->whole);
    for (int64_t k = 0; k < s->data->stack->part_count; k++) {
        s->objective += s->data->members[k].weight * s->parts[k].found.objective;
        squares += s->data->members[k].error_weight * s->parts[k].found.misfit.squares;
    }
    s->fit->error = sqrt(squares) / s->fit->data->norm;
    s->fit->penalty = s->objective / (s->fit->data->norm * s->fit->data->norm) - s->fit->error * s->fit->error;
    if (fabs(s->fit->penalty) < rounding * s->fit->error * s->fit->error) s->fit->penalty = 0;
}

/* The prior stays as it is within a step. It goes by the part with the most noise. */
static void renew_prior(sweeper *s) {
    double noise = 0;
    for (int64_t k = 0; k < s->data->stack->part_count; k++) {
        const member_data *own = &s->data->members[k];
        noise = fmax(noise, own->weight * s->parts[k].found.misfit.deviance / data_observed(own->data));
    }
    lacking_measure(&s->lacking, &s->whole, noise);
    add_up(s);
}

/* A part's own model has positive weights, so its factor 0 takes their signs. */
static double sign_in_part(const sweeper *s, int64_t k, int n, int64_t r) {
    return n == 0 && creal(matrix_get(s->whole.weights, k, r)) < 0 ? -1 : 1;
}

static tenfold_status give_factor(const sweeper *s, int64_t k, int n) {
    const factor *a = &s->parts[k].fit.model.factors[n];
    coupled_fill_factor(&s->whole, k, n, a);
    for (int64_t r = 0; r < a->local.columns; r++)
        if (sign_in_part(s, k, n, r) < 0) matrix_scale(matrix_columns(a->local, r, 1), -1);
    return updater_refresh(&s->parts[k].updates, n);
}

static tenfold_status give_part(const sweeper *s, int64_t k) {
    const model *own = &s->parts[k].fit.model;
    for (int64_t r = 0; r < own->size.terms; r++)
        own->weights[r] =
            ensemble_unit(s->data, k) * fmax(cabs(matrix_get(s->whole.weights, k, r)), DBL_EPSILON * DBL_EPSILON);
    for (int n = 0; n < own->layout.order; n++) TRY(give_factor(s, k, n));
    return TENFOLD_OK;
}

static tenfold_status refresh(fit *f) {
    SCOPED_POOL(scratch);
    sweeper *s = f->state;
    coupled_factors given;
    TRY(coupled_gather(&scratch, &f->model, &given));
    matrix_copy(s->whole.rows, given.rows);
    matrix_copy(s->whole.weights, given.weights);
    for (int64_t k = 0; k < s->data->stack->part_count; k++) TRY(give_part(s, k));
    TRY(measure_parts(s));
    renew_prior(s);
    return TENFOLD_OK;
}

/* A mode's equations are in its factor times `lengths`, in which each column's curvature is about 1. */
typedef struct joint_equations {
    int64_t mode;
    double *lengths;
    row_sums sums;
    step_rules rules;
} joint_equations;

static double weight_of(const sweeper *s, int64_t k) {
    return s->data->members[k].weight * s->parts[k].updates.shrinks.data_weight;
}

static void find_lengths(const sweeper *s, const joint_equations *joint) {
    for (int64_t r = 0; r < s->whole.rows.columns; r++) {
        for (int64_t k = 0; k < s->data->stack->part_count; k++) {
            int n = stack_mode_in_part(s->data->stack, k, joint->mode);
            double weight = weight_of(s, k) * loss_scale_of(s->parts[k].fit.run->problem.misfit).curvature;
            if (n != NO_MODE)
                joint->lengths[r] = hypot(joint->lengths[r], sqrt(weight) * updater_length(&s->parts[k].updates, n, r));
        }
        if (!(joint->lengths[r] > 0)) joint->lengths[r] = 1;
    }
}

/* `ratios` are the part's lengths over the joint ones. */
static void add_rows(const equations *own, const step_rules *rules, const pick *rows, double weight,
                     const double *ratios, const row_sums *joint) {
    const factor *b = &own->view.factors[own->asked.mode];
    for (int64_t i = 0; i < factor_share(b).rows; i++) {
        int64_t row = pick_index(rows, split_start(&b->rows) + i);
        const double *given = matrix_at(own->sums.curvatures.local, i, 0);
        double *slopes = matrix_at(joint->slopes.local, row, 0);
        double *pairs = matrix_at(joint->curvatures.local, row, 0);
        for (int64_t t = 0; t < b->local.columns; t++) {
            slopes[t] += weight * ratios[t] *
                         creal(matrix_get(own->sums.slopes.local, i, t) + rules->ridge[t] * matrix_get(b->local, i, t));
            pairs[pair_index(t, t)] += weight * ratios[t] * ratios[t] * rules->ridge[t];
            for (int64_t r = 0; r <= t; r++)
                pairs[pair_index(r, t)] += weight * ratios[r] * ratios[t] * given[pair_index(r, t)];
        }
    }
}

/* The mode's own penalties have one weight for all the columns, so they take the mean of the ratios. */
static tenfold_status add_part(const sweeper *s, int64_t k, int n, joint_equations *joint) {
    SCOPED_POOL(scratch);
    updater *u = &s->parts[k].updates;
    int64_t rank = s->whole.rows.columns;
    double *ratios = NULL;
    equations own;
    step_rules rules;
    TRY(updater_pose(&scratch, u, n, &own, NULL));
    TRY(updater_complete(&scratch, u, &own, &rules));
    TRY(POOL_NEW(&scratch, rank, &ratios));
    for (int64_t r = 0; r < rank; r++) {
        ratios[r] = sign_in_part(s, k, n, r) * updater_length(u, n, r) / joint->lengths[r];
        joint->rules.l1 += weight_of(s, k) * rules.l1 * fabs(ratios[r]) / (double)rank;
        joint->rules.smooth += weight_of(s, k) * rules.smooth * ratios[r] * ratios[r] / (double)rank;
    }
    joint->rules.is_positive |= rules.is_positive;
    add_rows(&own, &rules, &s->data->stack->parts[k].rows.picks[n], weight_of(s, k), ratios, &joint->sums);
    return TENFOLD_OK;
}

tenfold_status sweeper_solve_mode(const sweeper *s, int64_t mode, int64_t parts, const lacking_rows *pull,
                                  double damping, matrix rows) {
    SCOPED_POOL(scratch);
    const stack *of = s->data->stack;
    team *crew = s->fit->run->team;
    factor a = {{rows.rows, NULL, group_alone(crew), crew->all}, rows};
    joint_equations joint = {mode, .rules = {coupled_limit(s->fit->run, mode), .curvature = 1, damping}};
    TRY(POOL_NEW(&scratch, rows.columns, &joint.lengths));
    TRY(factor_create(&scratch, &a.rows, rows.type, rows.columns, &joint.sums.slopes));
    TRY(factor_create(&scratch, &a.rows, rows.type, pair_index(0, rows.columns), &joint.sums.curvatures));
    find_lengths(s, &joint);
    for (int64_t k = 0; k < parts; k++)
        if (stack_mode_in_part(of, k, mode) != NO_MODE) TRY(add_part(s, k, stack_mode_in_part(of, k, mode), &joint));
    TRY(factor_sum_copies(&joint.sums.slopes));
    TRY(factor_sum_copies(&joint.sums.curvatures));
    lacking_add(pull, &s->whole, mode, joint.lengths, &joint.sums);
    factor_scale_columns(&a, joint.lengths);
    TRY(step_rows(&a, CURVATURE_PAIRS, &joint.sums, &joint.rules));
    for (int64_t r = 0; r < rows.columns; r++) joint.lengths[r] = 1 / joint.lengths[r];
    factor_scale_columns(&a, joint.lengths);
    return factor_unify(&a);
}

static tenfold_status update_mode(const sweeper *s, int64_t mode, double damping) {
    const stack *of = s->data->stack;
    TRY(sweeper_solve_mode(s, mode, of->part_count, &s->lacking, damping, coupled_mode(&s->whole, mode)));
    for (int64_t k = 0; k < of->part_count; k++) {
        int n = stack_mode_in_part(of, k, mode);
        if (n != NO_MODE) TRY(give_factor(s, k, n));
    }
    return TENFOLD_OK;
}

/* A weight may be negative, unless all the part's modes keep their signs. */
static tenfold_status update_weights(const sweeper *s, int64_t k, double damping) {
    SCOPED_POOL(scratch);
    const selection *rows = &s->data->stack->parts[k].rows;
    updater *u = &s->parts[k].updates;
    double *scales = NULL;
    bool is_free = false;
    equations own;
    step_rules rules;
    for (int n = 0; n < rows->order; n++) {
        mode_constraint limit = coupled_limit(s->fit->run, rows->picks[n].mode);
        if (stack_parts_with(s->data->stack, rows->picks[n].mode) == 1) return TENFOLD_OK;
        is_free |= !mode_keeps_sign(&limit);
    }
    TRY(updater_pose(&scratch, u, 0, &own, NULL));
    TRY(updater_complete(&scratch, u, &own, &rules));
    TRY(POOL_NEW(&scratch, s->whole.weights.columns, &scales));
    rules.damping = damping;
    rules.frees_scales = is_free;
    TRY(step_scales(own.view.factors, &own.sums, &rules, scales));
    for (int64_t r = 0; r < s->whole.weights.columns; r++) {
        double *weight = matrix_at(s->whole.weights, k, r);
        *weight = copysign(fmax(fabs(*weight * scales[r]), DBL_EPSILON), *weight * scales[r]);
    }
    return give_part(s, k);
}

/* The modes that one part has come first, so that a start's shared factors are not spoilt by random ones. */
static tenfold_status sweep(sweeper *s, double damping) {
    const stack *of = s->data->stack;
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        for (int64_t k = 0; is_shared && k < of->part_count; k++) TRY(update_weights(s, k, damping));
        for (int64_t mode = 0; mode < of->count; mode++)
            if ((stack_parts_with(of, mode) > 1) == is_shared) TRY(update_mode(s, mode, damping));
    }
    TRY(measure_parts(s));
    add_up(s);
    return TENFOLD_OK;
}

/* A sweep that raises the objective is made again with more damping. The first may have to, to meet the constraints. */
static tenfold_status step(fit *f) {
    enum { MOST_SWEEPS = 8 };
    const double rounding = 1e-9, least_damping = 0.25;
    sweeper *s = f->state;
    double before = f->history.count == 0 && f->run->plan->is_constrained ? INFINITY : s->objective;
    for (int sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
        TRY(sweep(s, sweeps == 0 ? 0 : ldexp(least_damping, 2 * (sweeps - 1))));
        if (s->objective <= (1 + rounding) * before + DBL_EPSILON * DBL_EPSILON) break;
        TRY(refresh(f));
    }
    TRY(coupled_unit_columns(&s->whole));
    coupled_scatter(&s->whole, &f->model);
    for (int64_t k = 0; k < s->data->stack->part_count; k++) TRY(give_part(s, k));
    renew_prior(s);
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const section *on) {
    sweeper *s = NULL;
    bool shrinks = false;
    TRY(POOL_NEW(on->owner, 1, &s));
    f->state = s;
    *s = (sweeper){f, .data = f->data->ensemble};
    TRY(coupled_gather(on->owner, &f->model, &s->whole));
    TRY(POOL_NEW(on->owner, s->data->stack->part_count, &s->parts));
    for (int64_t k = 0; k < s->data->stack->part_count; k++) {
        run *own = (run *)&f->run->problem.parts[k];
        part_fit *part = &s->parts[k];
        model m;
        TRY(model_create(on->owner, &own->plan->size, own->problem.data->type, &own->problem.data->layout, &m));
        part->fit = fit_of(own, &m);
        part->fit.prior = prior_strength_for(&own->problem, &m.size);
        TRY(updater_create(on->owner, &part->fit, &part->updates));
        part->updates.needs_pairs = true;
        shrinks |= own->plan->shrinks;
    }
    TRY(lacking_find(on->owner, s->data, f->model.size.terms, shrinks, &s->lacking));
    return refresh(f);
}

/* An entry that must keep its sign falls by at most a share of itself. */
static double moved_on(double entry, double by, bool keeps_sign) {
    const double least_kept = 0.5;
    bool falls_too_far = keeps_sign && (entry == 0 ? by < 0 : (entry + by) / entry < least_kept);
    return falls_too_far ? least_kept * entry : entry + by;
}

static tenfold_status extrapolate(fit *f, double momentum) {
    const stack *of = f->data->ensemble->stack;
    for (int n = 0; n < 2; n++) {
        const factor *a = &f->model.factors[n];
        for (int64_t i = 0; i < a->local.rows; i++) {
            mode_constraint limit = {0};
            if (n == 1) limit = coupled_limit(f->run, stack_first_from(of, split_start(&a->rows) + i + 1) - 1);
            double *row = matrix_at(a->local, i, 0);
            const double *earlier = matrix_at(f->earlier.factors[n].local, i, 0);
            for (int64_t r = 0; !limit.unimodal && !limit.orthogonal && r < a->local.columns; r++)
                row[r] = moved_on(row[r], momentum * (row[r] - earlier[r]), limit.nonneg || n == 0);
        }
    }
    return TENFOLD_OK;
}

static tenfold_status prepare(const run *r, const model *m) {
    SCOPED_POOL(scratch);
    coupled_factors whole;
    TRY(coupled_gather(&scratch, m, &whole));
    for (int64_t mode = 0; mode < whole.stack->count; mode++) {
        matrix a = coupled_mode(&whole, mode);
        for (int64_t i = 0; coupled_limit(r, mode).nonneg && i < a.rows * a.columns; i++)
            ((double *)a.data)[i] = fabs(((double *)a.data)[i]);
    }
    TRY(coupled_unit_columns(&whole));
    coupled_scatter(&whole, m);
    return TENFOLD_OK;
}

const method coupled_als = {
    "als", TAKES_CONSTRAINTS | TAKES_GAPS, .prepare = prepare, .begin = begin, step, .refresh = refresh};
const method coupled_extrapolated_als = {
    "als", TAKES_CONSTRAINTS | TAKES_GAPS, .prepare = prepare, .begin = begin, step, .refresh = refresh, extrapolate};
