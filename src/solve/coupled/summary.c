#include "solve/coupled/summary.h"

#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "solve/coupled/sweep.h"

/* A component's share of a part is its squares over the sum of all the components'. */
static tenfold_status summarise_part(const sweeper *s, int64_t k, json_t *row) {
    const part_fit *part = &s->parts[k];
    const misfit *of = part->fit.run->problem.misfit;
    double error = sqrt(part->found.misfit.squares) / of->data->norm;
    double total = 0;
    TRY(json_put(row, "name", json_of_text(source_original(of->data->source)->name)));
    TRY(json_put(row, "shape", json_of_sizes(of->data->layout.order, of->data->layout.shape)));
    TRY(json_put(row, "storage", json_string(source_storage_name(source_original(of->data->source)))));
    TRY(json_put(row, "missing", json_of_real((double)of->data->missing)));
    TRY(json_put(row, "loss", json_string(loss_text(loss_shifted(of->loss, of->data->exponent)).text)));
    TRY(json_put(row, "deviance", json_of_real(misfit_for_user(of, part->found.misfit.deviance))));
    TRY(json_put(row, "relative_error", json_of_real(error)));
    TRY(json_put(row, "mean_square",
                 json_of_real(ldexp(part->found.misfit.squares, 2 * of->data->exponent) / data_observed(of->data))));
    TRY(json_push_to(s->fit->run->summary, "part_errors", json_of_real(error)));
    for (int64_t r = 0; r < part->fit.model.size.terms; r++)
        total += pow(updater_length(&part->updates, NO_MODE, r), 2);
    for (int64_t r = 0; r < part->fit.model.size.terms; r++)
        TRY(json_push_to(row, "shares", json_of_real(pow(updater_length(&part->updates, NO_MODE, r), 2) / total)));
    return TENFOLD_OK;
}

/* The scores â that the first parts give alone say little of what the others have, if the fit has given those their own
 * way. So a projection from them takes the regression over the trained samples, a ≈ μ + (â − μ) G. */
static tenfold_status add_calibration(const sweeper *s, int64_t mode, int64_t parts, double noise,
                                      json_t *calibration) {
    SCOPED_POOL(scratch);
    lacking_rows all;
    matrix joint;
    matrix alone;
    TRY(lacking_find(&scratch, s->data, s->whole.rows.columns, false, &all));
    lacking_measure(&all, &s->whole, noise);
    for (int64_t row = 0; row < s->whole.rows.rows; row++) all.is_lacking[row] = true;
    TRY(matrix_clone(&scratch, coupled_mode(&s->whole, mode), &joint));
    TRY(matrix_clone(&scratch, joint, &alone));
    TRY(sweeper_solve_mode(s, mode, parts, &all, 0, alone));
    for (int64_t i = 0; i < joint.rows; i++) {
        matrix_axpby(-1, matrix_rows(all.means, mode, 1), 1, matrix_rows(joint, i, 1));
        matrix_axpby(-1, matrix_rows(all.means, mode, 1), 1, matrix_rows(alone, i, 1));
    }
    TRY(matrix_pseudo_inverse(&scratch, alone, &alone));
    TRY(matrix_product(&scratch, alone, PLAIN, joint, PLAIN, &joint));
    TRY(team_share_matrix(s->fit->run->team, joint));
    return json_push_to(calibration, "maps", json_of_reals(joint.rows * joint.columns, joint.data));
}

static tenfold_status calibrate(const sweeper *s, json_t *summary) {
    enum { LEAST_SAMPLES_FOR_A_COMPONENT = 3 };
    const stack *of = s->data->stack;
    int mode = stack_most_shared(of);
    json_t *calibration = json_pack("{si}", "mode", mode);
    double squares = 0;
    double observed = 0;
    TRY(json_put(summary, "calibration", calibration));
    if (stack_length(of, mode) < LEAST_SAMPLES_FOR_A_COMPONENT * s->whole.rows.columns) return TENFOLD_OK;
    for (int64_t k = 0; k + 1 < stack_parts_with(of, mode) && stack_mode_in_part(of, k, mode) != NO_MODE; k++) {
        squares += s->data->members[k].error_weight * s->parts[k].found.misfit.squares;
        observed += data_observed(s->data->members[k].data);
        TRY(add_calibration(s, mode, k + 1, squares / observed, calibration));
    }
    return TENFOLD_OK;
}

tenfold_status coupled_summarise(run *r) {
    SCOPED_POOL(scratch);
    fit shown = *r->best;
    TRY(run_final_model(&scratch, r, &shown.model));
    TRY(WITHOUT_POLLS(r->team, coupled_als.begin(&shown, &(section){.owner = &scratch})));
    for (int64_t k = 0; k < shown.model.size.stack->part_count; k++) {
        json_t *row = json_object();
        TRY(json_push_to(r->summary, "parts", row));
        TRY(summarise_part(shown.state, k, row));
    }
    return WITHOUT_POLLS(r->team, calibrate(shown.state, r->summary));
}
