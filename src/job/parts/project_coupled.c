#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "description/coupling.h"
#include "description/part_options.h"
#include "job/influence.h"
#include "job/parts/project.h"
#include "model/coupled.h"
#include "model/observed/grams.h"
#include "model/parts.h"
#include "study/row_descent.h"

/* A part that new samples come in. */
typedef struct given_part {
    projection p;
    tenfold_options options;
    misfit *misfit;
    model model; /* on its data's layout, for scores that have the whole model's weights in them */
    double weight;
    json_t *rows; /* that its samples have among all, or null */
} given_part;

typedef struct joint_projection {
    projection whole;
    int64_t count;
    given_part *parts;
    json_t *structure; /* of the result */
    factor scores;     /* whole on every process */
    step_rules rules;
    bool is_quadratic;
} joint_projection;

static int64_t row_of(const given_part *part, int64_t i) {
    return json_is_array(part->rows) ? json_integer_value(json_array_get(part->rows, (size_t)i)) : i;
}

static tenfold_status open_part(pool *owner, joint_projection *j, int64_t k, source *from, json_t *notes) {
    const model *m = &j->whole.trained;
    given_part *part = &j->parts[k];
    projection *p = &part->p;
    const weighting *weights = NULL;
    dataset *data = NULL;
    constraints limits;
    if (stack_mode_in_part(m->size.stack, k, j->whole.mode) == NO_MODE)
        return INVALID("%s: part %" PRId64 " of the model does not have the mode of --along", from->name, k);
    TRY(options_of_part(owner, j->whole.options, j->structure, k, m->size.stack->part_count, &part->options));
    *p = (projection){.options = &part->options, .from = from};
    TRY(model_part(owner, m, j->whole.meta, k, &p->trained, (json_t **)&p->meta));
    TRY(samples_meet(owner, p, notes));
    TRY(samples_open(owner, owner, p, &data, &weights, &part->model));
    loss by = extras_of(&p->trained).loss;
    TRY(misfit_create(owner, data, by, weights, &part->misfit));
    TRY(misfit_prepare(owner, part->misfit, 0));
    TRY(recall_constraints(&p->trained, p->meta, &limits));
    j->rules.is_positive |= loss_kind_of(by)->is_positive;
    j->rules.limit.nonneg |= limits.modes[p->mode].nonneg || j->rules.is_positive;
    j->is_quadratic &= by.id == LOSS_SQUARES;
    part->weight = json_number_value(json_object_get(structure_part(j->structure, k), "weight")) *
                   misfit_for_user(part->misfit, 1);
    return TENFOLD_OK;
}

/* The part's own model has unit columns in the samples' mode, where the scores are to have the whole model's. */
static void weigh_terms(const joint_projection *j, const coupled_factors *all, int64_t k) {
    const given_part *part = &j->parts[k];
    const pick *rows = &all->stack->parts[k].rows.picks[part->p.mode];
    for (int64_t r = 0; r < all->rows.columns; r++) {
        double squares = 0;
        for (int64_t i = 0; i < rows->indices.count; i++)
            squares += pow(creal(matrix_get(coupled_mode(all, rows->mode), pick_index(rows, i), r)), 2);
        double length = sqrt(squares) * j->whole.trained.weights[r];
        part->model.weights[r] = length > 0 ? part->model.weights[r] / length : 0;
    }
}

static void give_scores(const joint_projection *j, const given_part *part) {
    const factor *a = &part->model.factors[part->p.mode_of_data];
    for (int64_t i = 0; i < a->local.rows; i++)
        matrix_copy(matrix_rows(a->local, i, 1),
                    matrix_rows(j->scores.local, row_of(part, split_start(&a->rows) + i), 1));
}

static tenfold_status add_rows(const given_part *part, const factor *own, const factor *sums) {
    SCOPED_POOL(scratch);
    matrix whole;
    TRY(factor_gather(&scratch, own, &whole));
    for (int64_t i = 0; i < whole.rows; i++)
        matrix_axpby(part->weight, matrix_columns(matrix_rows(whole, i, 1), 0, sums->local.columns), 1,
                     matrix_rows(sums->local, row_of(part, i), 1));
    return TENFOLD_OK;
}

static tenfold_status sum_over_parts(pool *owner, const void *state, row_sums *sums) {
    const joint_projection *j = state;
    int64_t rank = j->scores.local.columns;
    *sums = (row_sums){0};
    TRY(factor_create(owner, &j->scores.rows, TENFOLD_FLOAT64, FIT_DEVIANCE + 1, &sums->fits));
    TRY(factor_create(owner, &j->scores.rows, TENFOLD_FLOAT64, rank, &sums->slopes));
    TRY(factor_create(owner, &j->scores.rows, TENFOLD_FLOAT64, pair_index(0, rank), &sums->curvatures));
    for (const given_part *part = j->parts; part < j->parts + j->count; part++) {
        SCOPED_POOL(scratch);
        row_sums own;
        give_scores(j, part);
        TRY(sum_rows_of_samples(&scratch, part->misfit, &part->model, part->p.mode_of_data, &own));
        TRY(add_rows(part, &own.fits, &sums->fits));
        TRY(add_rows(part, &own.slopes, &sums->slopes));
        TRY(add_rows(part, &own.curvatures, &sums->curvatures));
    }
    return TENFOLD_OK;
}

/* Of the residuals in the units of the whole. `expected` is the mean square of the trained samples in such entries. */
static tenfold_status assess_parts(pool *owner, const joint_projection *j, assessment *result, double *expected) {
    int64_t length = j->scores.rows.length;
    double observed = 0;
    *result = (assessment){.mode = j->whole.mode, .slices = length};
    TRY(POOL_NEW(owner, length, &result->slice_residuals));
    TRY(POOL_NEW(owner, length, &result->slice_squares));
    TRY(POOL_NEW(owner, length, &result->slice_counts));
    *expected = 0;
    for (int64_t k = 0; k < j->count; k++) {
        SCOPED_POOL(scratch);
        const given_part *part = &j->parts[k];
        const dataset *data = part->misfit->data;
        const json_t *trained = json_object_get(json_object_get(part->p.meta, "summary"), "mean_square");
        double unit = j->whole.trained.size.stack->parts[k].unit;
        double weight = pow(ldexp(1 / unit, data->exponent), 2);
        expansion values = {part->model, data->exponent, .extras.loss = extras_of(&part->p.trained).loss};
        assessment own;
        give_scores(j, part);
        TRY(data_assess(&scratch, data, &values, (assessment_request){.mode = part->p.mode_of_data}, &own));
        for (int64_t i = 0; i < own.slices; i++) {
            result->slice_residuals[row_of(part, i)] += weight * own.slice_residuals[i];
            result->slice_squares[row_of(part, i)] += weight * own.slice_squares[i];
            result->slice_counts[row_of(part, i)] += own.slice_counts[i];
        }
        result->residual += weight * own.residual;
        result->squares += weight * own.squares;
        *expected += data_observed(data) * (trained ? json_number_value(trained) : NAN) / unit / unit;
        observed += data_observed(data);
    }
    *expected /= observed;
    return TENFOLD_OK;
}

/* See solve/coupled/summary.c. The scores here have the model's weights in them. */
static tenfold_status calibrate_scores(const joint_projection *j, const double *means) {
    const double least_share = 1e-3; /* of its mean, for a score that must be above 0 */
    SCOPED_POOL(scratch);
    const json_t *known = json_object_get(json_object_get(j->whole.meta, "summary"), "calibration");
    const json_t *map = json_array_get(json_object_get(known, "maps"), (size_t)j->count - 1);
    const double *weights = j->whole.trained.weights;
    matrix scores = j->scores.local;
    int64_t rank = scores.columns;
    matrix g;
    matrix moved;
    if (json_count_at(known, "mode") != j->whole.mode || json_array_size(map) != (size_t)(rank * rank))
        return TENFOLD_OK;
    TRY(matrix_create(&scratch, scores.type, rank, rank, &g));
    for (int64_t i = 0; i < rank * rank; i++)
        if (weights[i / rank] > 0)
            ((double *)g.data)[i] =
                json_number_value(json_array_get(map, (size_t)i)) * weights[i % rank] / weights[i / rank];
    for (int64_t i = 0; i < scores.rows; i++)
        matrix_axpby(-1, matrix_over(scores.type, 1, rank, means), 1, matrix_rows(scores, i, 1));
    TRY(matrix_product(&scratch, scores, PLAIN, g, PLAIN, &moved));
    for (int64_t i = 0; i < scores.rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double score = means[r] + creal(matrix_get(moved, i, r));
            matrix_set(scores, i, r,
                       j->rules.limit.nonneg ? fmax(score, j->rules.is_positive * least_share * means[r]) : score);
        }
    return TENFOLD_OK;
}

/* A sample is pulled toward the trained ones by the share of the entries that it lacks. The pull is whole where a part
 * is not given, and for log-odds, which may have no finite best. */
static tenfold_status find_joint_scores(const joint_projection *j, const factor *trained) {
    SCOPED_POOL(scratch);
    const stack *modes = j->whole.trained.size.stack;
    row_descent d = {&j->scores, j->rules, j->is_quadratic, sum_over_parts, .state = j};
    assessment counted;
    double noise = 0;
    double places = 0;
    bool pulls_wholly = j->count < stack_parts_with(modes, j->whole.mode);
    TRY(assess_parts(&scratch, j, &counted, &noise));
    for (int64_t k = 0; k < modes->part_count; k++) {
        layout whole = parts_scaling_layout(&j->whole.trained, k);
        int mode = stack_mode_in_part(modes, k, j->whole.mode);
        if (mode != NO_MODE) places += layout_places(&whole) / (double)whole.shape[mode];
        pulls_wholly |= k < j->count && loss_has_link(j->parts[k].misfit->loss);
    }
    for (int64_t i = 0; i < counted.slices; i++)
        counted.slice_counts[i] = pulls_wholly ? 1 : fmax(0, 1 - counted.slice_counts[i] / places);
    d.pulls = counted.slice_counts;
    TRY(find_moments(&scratch, trained, j->whole.trained.weights, isnan(noise) ? 0 : noise, (double **)&d.means,
                     (double **)&d.precisions));
    TRY(descend_rows(&d));
    return calibrate_scores(j, d.means);
}

/* Every part that has the samples' mode gets all the new samples. */
static tenfold_status describe_samples(joint_projection *j, const json_t *samples) {
    const stack *modes = j->whole.trained.size.stack;
    json_t *shared = description_mode(j->structure, j->whole.mode);
    json_t *renamed = json_of_members(samples);
    TRY(json_put(shared, "samples", renamed)); /* which owns it meanwhile */
    for (int i = 0; i < 2; i++) {
        const char *key = i == 0 ? "name" : "key";
        if (json_object_get(shared, key)) TRY(json_put(renamed, key, json_incref(json_object_get(shared, key))));
    }
    json_array_set(json_object_get(j->structure, "modes"), (size_t)j->whole.mode, renamed);
    for (int64_t k = 0; k < modes->part_count; k++) {
        int mode = stack_mode_in_part(modes, k, j->whole.mode);
        json_t *part = structure_part(j->structure, k);
        json_t *description = json_object_get(part, "description");
        if (mode == NO_MODE) continue;
        json_array_set(json_object_get(part, "rows"), (size_t)mode, json_null());
        json_array_set(json_object_get(description, "modes"), (size_t)mode, renamed);
        json_object_del(description, "companions");
        json_object_del(description, "python");
    }
    return TENFOLD_OK;
}

static tenfold_status copy_scalings(pool *owner, const model *trained, int mode, const model *result) {
    scaling *const *by = extras_of(trained).part_scalings;
    TRY(pool_zeroed(owner, parts_scaling_count(trained), sizeof(scaling *), (void *)&result->extras->part_scalings));
    for (int64_t k = 0; by && k < parts_scaling_count(trained); k++) {
        int own = stack_mode_in_part(trained->size.stack, k, mode);
        layout from = parts_scaling_layout(trained, k);
        layout to = parts_scaling_layout(result, k);
        if (!by[k]) continue;
        if (own != NO_MODE && (by[k]->scaled_mode == own || !(by[k]->centred_modes & 1U << own)))
            return INVALID(
                "part %" PRId64 " is centred or scaled within each sample; project takes it alone, with --part", k);
        selection all = selection_of_all(to.order, to.shape);
        TRY(scaling_move(owner, by[k], &from, &all, trained->type, &to, &result->extras->part_scalings[k]));
    }
    return TENFOLD_OK;
}

static tenfold_status make_model(pool *owner, const joint_projection *j, const coupled_factors *trained,
                                 fitted_samples *result) {
    SCOPED_POOL(scratch);
    const model *m = &j->whole.trained;
    int64_t rows = trained->rows.rows - stack_length(trained->stack, j->whole.mode) + j->scores.rows.length;
    model_size size = m->size;
    coupled_factors all;
    layout on;
    TRY(json_own(owner, json_pack("{sssO}", "version", TENFOLD_VERSION, "structure", j->structure), &result->meta));
    TRY(stack_read(owner, result->meta, size.kind, rows, (stack **)&size.stack));
    TRY(layout_choose(m->layout.team, NULL, 2, (int64_t[]){size.stack->part_count, rows}, C_ORDER, &on));
    TRY(model_create(owner, &size, m->type, &on, result->model));
    TRY(coupled_gather(&scratch, result->model, &all));
    TRY(factor_gather(&scratch, &m->factors[0], &all.weights));
    for (int mode = 0; mode < all.stack->count; mode++)
        matrix_copy(coupled_mode(&all, mode), mode == j->whole.mode ? j->scores.local : coupled_mode(trained, mode));
    coupled_scatter(&all, result->model);
    model_copy_cores(result->model, m);
    TRY(POOL_NEW(owner, 1, &result->model->extras));
    return copy_scalings(owner, m, j->whole.mode, result->model);
}

static tenfold_status open_parts(pool *owner, joint_projection *j, const coupled_factors *all, json_t *notes) {
    source *from = j->whole.from;
    json_t *samples = NULL;
    if (j->count > all->stack->part_count)
        return INVALID("the model has only %" PRId64 " parts", all->stack->part_count);
    TRY(POOL_NEW(owner, j->count, &j->parts));
    TRY(json_own(owner, json_object(), &samples));
    for (int64_t k = 0; k < j->count; k++) {
        given_part *part = &j->parts[k];
        TRY(open_part(owner, j, k, from->parts ? from->parts[k] : from, notes));
        weigh_terms(j, all, k);
        piece own = {.name = part->p.from->name, .x = source_described(part->p.from)};
        tenfold_status status = couple_mode(samples, j->parts->p.from->name, own, part->p.mode_of_data, &part->rows);
        TRY(json_own(owner, part->rows, &part->rows));
        TRY(status);
    }
    split rows = {json_count_at(samples, "length"), NULL, group_alone(from->x.layout.team), from->x.layout.team->all};
    TRY(factor_create(owner, &rows, TENFOLD_FLOAT64, all->rows.columns, &j->scores));
    return describe_samples(j, samples);
}

tenfold_status project_coupled(pool *owner, projection whole, fitted_samples *result) {
    SCOPED_POOL(scratch);
    joint_projection j = {whole, max64(1, whole.from->part_count), .rules.curvature = DBL_MIN, .is_quadratic = true};
    const json_t *fitted = json_object_get(json_object_get(whole.meta, "summary"), "parts");
    coupled_factors all;
    assessment found;
    double *inverses = NULL;
    TRY(json_own(owner, json_deep_copy(description_structure(whole.meta)), &j.structure));
    TRY(status_about("--along", structure_find_mode(j.structure, option_text(whole.options, "along"), &j.whole.mode)));
    TRY(coupled_gather(&scratch, &whole.trained, &all));
    TRY(open_parts(&scratch, &j, &all, result->summary));
    factor scores = {j.scores.rows, coupled_mode(&all, j.whole.mode)};
    scores.rows.length = scores.local.rows;
    reference trained = {&scores, NAN};
    TRY(find_joint_scores(&j, &scores));
    TRY(assess_parts(&scratch, &j, &found, &trained.mean));
    TRY(POOL_NEW(&scratch, all.rows.columns, &inverses));
    for (int64_t r = 0; r < all.rows.columns; r++)
        inverses[r] = whole.trained.weights[r] > 0 ? 1 / whole.trained.weights[r] : 0;
    factor_scale_columns(&j.scores, inverses);
    TRY(make_model(owner, &j, &all, result));
    for (int64_t k = 0; k < (int64_t)json_array_size(fitted) && k < all.stack->part_count; k++) {
        /* The fit's loss may have a threshold that was found. */
        json_t *by = json_object_get(json_array_get(fitted, (size_t)k), "loss");
        if (by) TRY(json_put(structure_part(j.structure, k), "loss", json_incref(by)));
    }
    TRY(json_put(result->summary, "relative_error", json_of_real(relative_error_of(found.residual, found.squares))));
    model shown = {.type = whole.trained.type, .layout = result->model->layout, .factors = {j.scores}};
    return summarise_influence(result->summary, &shown, &(pick){0, {0, 1, found.slices}, NULL},
                               mode_labels(description_mode(j.structure, j.whole.mode), found.slices), &found, 0,
                               &trained);
}
