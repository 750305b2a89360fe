#include "study/folds.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "model/stack.h"

tenfold_status folds_check(const plan *job) {
    for (int64_t k = 0; job->parts && k < job->size.stack->part_count; k++) {
        plan part = job->parts[k];
        part.folds = job->folds;
        TRY(folds_check(&part));
    }
    if (kind_of(&job->size)->stacks_modes) return TENFOLD_OK;
    int along = job->held_out_mode;
    double units = shape_places(job->order, job->shape) / (along == NO_MODE ? 1 : (double)job->shape[along]);
    for (int n = 0; n < job->order; n++) {
        double in_slice = n == along ? units : units / (double)job->shape[n];
        if (in_slice >= (double)job->folds) continue;
        return INVALID("--folds %" PRId64 ": a slice of mode %d has only %.0f %s to share among the folds", job->folds,
                       n, in_slice, along == NO_MODE ? "entries" : "fibres");
    }
    return TENFOLD_OK;
}

tenfold_status held_out_of(pool *owner, int64_t folds, const outcome *outcomes, held_out *result) {
    double residual = 0;
    double norm = 0;
    *result = (held_out){0};
    TRY(POOL_NEW(owner, folds, &result->losses));
    for (const outcome *fold = outcomes; fold < outcomes + folds; fold++) {
        residual = hypot(residual, fold->found.held_out_residual);
        norm = hypot(norm, fold->found.held_out_norm);
        result->deviance += fold->found.held_out_deviance;
    }
    result->error = residual / norm;
    for (int64_t k = 0; k < folds; k++) {
        const findings *fold = &outcomes[k].found;
        double squares = pow(fold->held_out_residual / norm, 2);
        result->losses[k] = isnan(fold->held_out_deviance) ? squares : fold->held_out_deviance;
        result->spread = hypot(result->spread, squares - pow(result->error * fold->held_out_norm / norm, 2));
    }
    /* That of a ratio of two sums, and then of its root. */
    result->spread *= result->error > 0 ? sqrt((double)folds / (double)(folds - 1)) / (2 * result->error) : 0;
    return TENFOLD_OK;
}

tenfold_status summarise_held_out(json_t *summary, const held_out *found, const plan *job) {
    bool has_loss = job->plain != NULL;
    for (int64_t k = 0; job->parts && k < job->size.stack->part_count; k++)
        has_loss |= job->parts[k].loss.id != LOSS_SQUARES;
    TRY(json_put(summary, "held_out_error", json_of_real(found ? found->error : NAN)));
    TRY(json_put(summary, "held_out_spread", json_of_real(found ? found->spread : NAN)));
    return has_loss ? json_put(summary, "held_out_deviance", json_of_real(found ? found->deviance : NAN)) : TENFOLD_OK;
}

tenfold_status cross_validate(run *r) {
    SCOPED_POOL(scratch);
    int64_t folds = r->plan->folds;
    study *s = NULL;
    trial *trials = NULL;
    outcome *outcomes = NULL;
    held_out found;
    TRY(study_open(&scratch, r, "folds", folds, r->given, &s));
    TRY(POOL_NEW(&scratch, folds, &trials));
    for (int64_t k = 0; k < folds; k++) trials[k] = (trial){VIEW_FOLD, k, r->best->model.size, ALL_STARTS};
    TRY(study_fit(&scratch, s, folds, trials, &outcomes));
    TRY(held_out_of(&scratch, folds, outcomes, &found));
    return summarise_held_out(r->summary, &found, r->plan);
}
