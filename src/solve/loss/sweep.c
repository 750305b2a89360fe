/* Alternating Newton steps, the counterpart of ALS. For each mode n in turn, with the design Z that the other factors
 * make, and for each row aᵢ of Aₙ,
 *
 *     gᵢ = Σⱼ slope(xᵢⱼ, aᵢ · zⱼ) zⱼ,    Hᵢ = Σⱼ curvature(xᵢⱼ, aᵢ · zⱼ) zⱼ zⱼᵀ,    aᵢ ← aᵢ − gᵢ Hᵢ⁻¹.
 *
 * With momentum, each factor then moves on beyond its update, before the next is updated (Ang, Cohen, Gillis and Hien,
 * 2021). The pass that measures a sweep's result poses the next sweep's first equations, so a sweep takes a pass for
 * each mode. A sweep that raises the objective is made again without momentum, and then with more damping. */
#include "solve/loss/sweep.h"

#include <float.h>
#include <math.h>

#include "solve/constraints/factor_problem.h"
#include "solve/driver/iterate.h"
#include "solve/loss/cores.h"
#include "solve/loss/scale.h"
#include "solve/loss/start.h"
#include "solve/loss/update.h"

enum { PACE_LENGTH = 3 };

typedef union pace {
    struct {
        double streak; /* of sweeps that have not failed */
        double damping, sample_doublings;
    };
    double numbers[PACE_LENGTH];
} pace;

typedef struct sweeper {
    fit *fit;
    updater updates;
    bool has_momentum;
    int first; /* the first mode that is not fixed, or else the last */
    /* The section holds these two, and a step changes them at its end. The model is that of the latest updates, before
     * their momentum. */
    pace *kept;
    model kept_updates;
    model latest_updates;
    /* At the present model. */
    pool posed_memory;
    equations posed;
    measurement found;
} sweeper;

static tenfold_status pose_first(sweeper *s) {
    pool_release(&s->posed_memory);
    return updater_pose(&s->posed_memory, &s->updates, s->first, &s->posed, &s->found);
}

static tenfold_status take_up_model(sweeper *s) {
    for (int n = 0; n < s->fit->model.layout.order; n++) TRY(updater_refresh(&s->updates, n));
    return pose_first(s);
}

/* A positive entry that falls moves on in its reciprocal, which keeps it positive. */
static void move_on(matrix a, matrix earlier, double momentum, bool nonneg, bool is_positive, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = matrix_at(a, i, 0);
        double *before = matrix_at(earlier, i, 0);
#pragma omp simd
        for (int64_t r = 0; r < a.columns; r++) {
            double change = momentum * (row[r] - before[r]);
            before[r] = row[r];
            row[r] = is_positive && change < 0 ? row[r] * (row[r] / (row[r] - change)) : row[r] + change;
            row[r] = nonneg && row[r] < 0 ? 0 : row[r];
        }
    }
}

static tenfold_status update_mode(sweeper *s, int mode, double momentum) {
    SCOPED_POOL(scratch);
    const problem *posed = &s->fit->run->problem;
    const mode_constraint *limit = &posed->constraints.modes[mode];
    const factor *a = &s->fit->model.factors[mode];
    equations own;
    if (mode != s->first) TRY(updater_pose(&scratch, &s->updates, mode, &own, NULL));
    TRY(updater_solve(&s->updates, mode == s->first ? &s->posed : &own));
    if (mode == s->first) pool_release(&s->posed_memory);
    if (s->has_momentum && !limit->unimodal && !limit->orthogonal)
        move_on(a->local, s->latest_updates.factors[mode].local, momentum, limit->nonneg,
                loss_kind_of(posed->misfit->loss)->is_positive, factor_threads(a));
    return updater_refresh(&s->updates, mode);
}

/* The factors of rank-(Lr,Lr,1) terms can take over any change of their cores. */
static tenfold_status sweep(sweeper *s, double momentum) {
    const model *m = &s->fit->model;
    const constraints *limits = &s->fit->run->problem.constraints;
    for (int n = s->first; n < m->layout.order; n++)
        if (n == s->first || !limits->modes[n].fixed) TRY(update_mode(s, n, momentum));
    if (!m->cores || kind_of(&m->size)->has_vector_mode) return pose_first(s);
    TRY(improve_cores(s->fit, &s->updates.shrinks, s->updates.slice_weights));
    for (int64_t term = 0; s->has_momentum && term < m->size.terms; term++)
        move_on(block_as_row(&m->cores[term]), block_as_row(&s->latest_updates.cores[term]), momentum,
                limits->has_nonneg_core, false, 1);
    return pose_first(s);
}

/* A list's squares are a difference, and a sample's are an estimate. */
static void report(const sweeper *s) {
    const double list_roundings = 8;
    fit *f = s->fit;
    const misfit *of = f->run->problem.misfit;
    f->deviance = s->found.misfit.deviance;
    f->objective = sqrt(s->found.objective / loss_scale_unit(loss_scale_of(of)));
    f->error = sqrt(s->found.misfit.squares) / f->data->norm;
    f->uncertainty = of->zeros ? f->error * f->error : f->data->traits.has_slabs ? 0 : list_roundings * DBL_EPSILON;
}

static void keep_pace(sweeper *s, const pace *now) {
    s->updates.damping = now->damping;
    s->updates.sample_doublings = now->sample_doublings;
}

static tenfold_status undo_sweep(sweeper *s, bool had_momentum, pace *now) {
    const double least_damping = 0.25;
    model_copy(&s->fit->model, &s->fit->before);
    if (s->has_momentum) model_copy(&s->latest_updates, &s->fit->before);
    now->streak = 0;
    if (!had_momentum) now->damping = fmax(least_damping, 4 * now->damping);
    if (!had_momentum) now->sample_doublings = fmin(now->sample_doublings + 2, DBL_MANT_DIG);
    keep_pace(s, now);
    return take_up_model(s);
}

/* Momentum also stalls where it overshoots, so a plain sweep must confirm that nothing more is to be gained. */
static tenfold_status step(fit *f) {
    enum { MOST_SWEEPS = 8, NESTEROV_LAG = 3 };
    const double rounding = 1e-10;
    sweeper *s = f->state;
    pace now = *s->kept;
    double before = s->found.objective;
    if (s->has_momentum) model_copy(&s->latest_updates, &s->kept_updates);
    for (int sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
        double momentum = s->has_momentum ? now.streak / (now.streak + NESTEROV_LAG) : 0;
        TRY(sweep(s, momentum));
        double fall = before - s->found.objective;
        if (!(fall >= 0)) TRY(undo_sweep(s, momentum > 0, &now));
        if (momentum == 0 ? fall >= -rounding * before : fall > 2 * f->run->rules.tol * before) break;
        now.streak = 0;
    }
    now.streak++;
    now.damping /= 4;
    keep_pace(s, &now);
    *s->kept = now;
    if (s->has_momentum) model_copy(&s->kept_updates, &s->latest_updates);
    report(s);
    return TENFOLD_OK;
}

static tenfold_status begin_with(fit *f, const section *on, bool has_momentum, bool multiplies) {
    sweeper *s = NULL;
    TRY(POOL_NEW(on->owner, 1, &s));
    f->state = s;
    *s = (sweeper){f, .has_momentum = has_momentum};
    while (s->first < f->model.layout.order - 1 && f->run->problem.constraints.modes[s->first].fixed) s->first++;
    TRY(pool_enclose(on->owner, &s->posed_memory));
    TRY(updater_create(on->owner, f, &s->updates));
    s->updates.multiplies = multiplies;
    TRY(POOL_NEW(on->owner, 1, &s->kept));
    TRY(keep_numbers(on, "pace", PACE_LENGTH, s->kept->numbers));
    keep_pace(s, s->kept);
    if (has_momentum) {
        TRY(model_clone(on->owner, &f->model, &s->kept_updates));
        TRY(model_clone(on->owner, &f->model, &s->latest_updates));
        TRY(keep_model(on, "updates", &s->kept_updates));
    }
    TRY(take_up_model(s));
    report(s);
    return TENFOLD_OK;
}

static tenfold_status begin_plainly(fit *f, const section *on) {
    return begin_with(f, on, false, false);
}

static tenfold_status begin_with_momentum(fit *f, const section *on) {
    return begin_with(f, on, true, false);
}

static tenfold_status begin_roughly(fit *f, const section *on) {
    return begin_with(f, on, true, !f->data->traits.has_slabs);
}

static tenfold_status leaves_gaps_out(const fit *f, bool *result) {
    (void)f;
    *result = true;
    return TENFOLD_OK;
}

/* A mode holds the kernel's sums, a copy for a second thread, the equations, and b with its floors and its solution. */
static method_cost cost_of(const job_share *share, const plan *job, const model_size *size) {
    enum { COPIES_OF_B = 5, MODEL_COPIES = 3 };
    double entries = share_entries(share);
    method_cost total = {.iteration.passes = job->order, .state_bytes = MODEL_COPIES * model_bytes(share, size)};
    for (int n = 0; n < job->order; n++) {
        int64_t rank = columns_before(size, job->order, size->terms, n);
        double rows = (double)share->own.box.extent[n];
        double sums =
            (double)row_sums_workspace(rank, curvature_form_for(job, n, rank, entries * share_processes(share)));
        double products = kind_of(size)->has_cores ? term_entries(share, size, n) : 0;
        double bytes = (rows * (2 * sums + (double)(COPIES_OF_B * padded_width(rank)) + 3 * products) +
                        PANEL_COLUMNS * (sums + 2 * products)) *
                       sizeof(double);
        total.scratch_bytes = fmax(total.scratch_bytes, bytes + factors_bytes(share, size));
        total.iteration.flops += 4 * entries * (double)rank;
        total.iteration.bytes_sent +=
            summing_bytes(rows * sums * sizeof(double), share_processes(share) / (double)share->parts[n]);
    }
    total.scratch_bytes += constrained_solve_bytes(share, job);
    return total;
}

#define TAKES_ALL (TAKES_CONSTRAINTS | TAKES_GAPS)
const method loss_als = {"als", TAKES_ALL, cost_of, loss_prepare, .begin = begin_plainly, step, leaves_gaps_out};
const method extrapolated_loss_als = {"als", TAKES_ALL,      cost_of, loss_prepare, .begin = begin_with_momentum,
                                      step,  leaves_gaps_out};
const method rough_loss_als = {"searching", TAKES_ALL,      cost_of, loss_prepare, .begin = begin_roughly,
                               step,        leaves_gaps_out};
