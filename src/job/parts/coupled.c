#include "job/parts/coupled.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "data/parts/ensemble.h"
#include "description/coupling.h"
#include "description/part_options.h"
#include "model/parts.h"
#include "solve/loss/loss.h"
#include "solve/loss/scale.h"
#include "study/folds.h"
#include "study/rank.h"

typedef struct coupling {
    posed_job *whole;
    const tenfold_options *options;
    int64_t count;
    json_t *structure;
    stack *stack;
    ensemble *all;
    plan *plans;
} coupling;

static tenfold_status find_structure(coupling *c) {
    SCOPED_POOL(scratch);
    const source *from = c->whole->from;
    pool *owner = c->whole->model_memory;
    piece *pieces = NULL;
    json_t *description = NULL;
    int64_t rows = 0;
    if (c->count < 2) return INVALID("coupled needs several tensors; cp fits one");
    TRY(POOL_NEW(&scratch, c->count, &pieces));
    for (int64_t k = 0; k < c->count; k++) {
        const source *part = from->parts[k];
        if (part->x.layout.order < 2 || dtype_is_complex(part->x.local.type))
            return INVALID("%s: a part must be real, and have at least two modes", part->name);
        pieces[k] = (piece){.name = part->name, .x = source_described(part)};
    }
    TRY(couple_descriptions(owner, c->count, pieces, option_text(c->options, "indices"), &c->structure));
    TRY(json_own(owner, json_pack("{sO}", "structure", c->structure), &description));
    c->whole->description = description;
    for (int mode = 0; description_mode(c->structure, mode); mode++)
        rows += json_count_at(description_mode(c->structure, mode), "length");
    return stack_read(owner, description, TENFOLD_COUPLED, rows, &c->stack);
}

/* What is the parts' own business stays out of it. */
static tenfold_status plan_whole(const decomposition *asked, const coupling *c) {
    posed_job *job = c->whole;
    tenfold_options own = options_without(
        c->options, "loss weights weights-dataset center scale standardize constraint ridge hold-out split-half");
    request wanted = {asked->chooses_rank,
                      TENFOLD_COUPLED,
                      &own,
                      TENFOLD_FLOAT64,
                      2,
                      (int64_t[]){c->count, c->stack->starts[c->stack->count]},
                      .has_model = asked->start.model != NULL,
                      .stack = c->stack};
    TRY(options_check_for(c->options, asked->chooses_rank ? "rank" : "coupled"));
    TRY(request_plan(job->memory, &wanted, &job->plan));
    job->plan.options = c->options;
    job->plan.parts = c->plans;
    if (option_given(c->options, "hold-out") && job->plan.folds == 0) job->plan.folds = USUAL_FOLDS;
    if (!option_given(c->options, "split-half")) return TENFOLD_OK;
    TRY(status_about("--split-half",
                     structure_find_mode(c->structure, option_text(c->options, "split-half"), &job->plan.split_mode)));
    return rank_check(&job->plan);
}

static tenfold_status plan_part(const coupling *c, tenfold_options *own, posed_job *part) {
    const plan *whole = &c->whole->plan;
    char *number = NULL;
    TRY(pool_format(part->memory, &number, "%" PRId64, whole->size.terms));
    *own = options_with(own, "rank", number);
    TRY(pool_format(part->memory, &number, "%" PRId64, whole->folds));
    *own = options_with(own, "folds", whole->folds ? number : NULL);
    if (whole->has_start) *own = options_with(own, "init", NULL);
    TRY(pose_plan(&(decomposition){.kind = TENFOLD_CP, own}, NULL, part));
    return part->plan.plain ? TENFOLD_OK : loss_take_over_plan(part->memory, &part->plan);
}

/* The model remembers what a projection needs, and has the part's scaling whole. */
static tenfold_status record_part(const coupling *c, int64_t k, const posed_job *part) {
    const layout *on = &part->data->layout;
    layout whole = layout_solo(on->team, on->order, on->shape);
    json_t *own = structure_part(c->structure, k);
    const char *limits = option_text(part->plan.options, "constraint");
    TRY(json_put(own, "loss", json_string(loss_text(part->plan.loss).text)));
    if (limits) TRY(json_put_in(own, "options", "constraint", json_of_text(limits)));
    TRY(json_copy_warnings(c->whole->notes, source_original(part->from)->description));
    if (!part->from->scaling) return TENFOLD_OK;
    return scaling_move(c->whole->model_memory, part->from->scaling, on, NULL, part->data->type, &whole,
                        &c->all->scalings[k]);
}

static tenfold_status pose_part(const coupling *c, int64_t k) {
    pool *memory = c->whole->memory;
    posed_job part = {memory, memory, .from = c->whole->from->parts[k]};
    team *crew = part.from->x.layout.team;
    tenfold_options *own = NULL;
    TRY(POOL_NEW(memory, 1, &own));
    TRY(options_of_part(memory, c->options, c->structure, k, c->count, own));
    TRY(status_about(part.from->name, team_agree(crew, plan_part(c, own, &part))));
    TRY(pose_data(&part));
    tenfold_status status = data_survey(part.data);
    if (status != DATA_SURPRISED) TRY(status);
    TRY(data_check_signal(part.data));
    c->plans[k] = part.plan;
    c->whole->plan.is_constrained |= part.plan.is_constrained;
    TRY(member_data_create(memory, part.data, part.plan.loss, part.weights, part.plan.seed, &c->all->members[k]));
    return record_part(c, k, &part);
}

/* One part's factor then has lost its mean, and the other's has not. */
static tenfold_status warn_of_uneven_centring(const coupling *c) {
    for (int mode = 0; mode < c->stack->count; mode++) {
        int64_t centred = 0;
        for (int64_t k = 0; k < c->count; k++) {
            int own = stack_mode_in_part(c->stack, k, mode);
            centred += own != NO_MODE && c->plans[k].centred_modes & 1U << own;
        }
        if (centred > 0 && centred < stack_parts_with(c->stack, mode))
            TRY(json_warn(
                c->whole->notes,
                "only some parts are centred over %s, so their factors of it differ by a mean that the model lacks; "
                "centre all of them over it, or only --scale",
                mode_title(c->structure, mode).text));
    }
    return TENFOLD_OK;
}

static tenfold_status read_weights(pool *owner, const char *text, int64_t count, double **weights) {
    char *rest = NULL;
    TRY(POOL_NEW(owner, count, weights));
    TRY(pool_format(owner, &rest, "%s", text));
    for (int64_t k = 0; k < count; k++)
        if (!rest || !text_to_real(strsep(&rest, ","), &(*weights)[k]) || !((*weights)[k] > 0) ||
            isinf((*weights)[k]) || (k == count - 1 && rest))
            return INVALID("--part-weights needs a number above 0 for each of the %" PRId64 " parts", count);
    return TENFOLD_OK;
}

/* By default a model that has learnt nothing has the same loss in each part. */
static void weigh_part(const double *given, member_data *own) {
    const misfit *of = own->misfit;
    double squares = own->data->norm * own->data->norm;
    double usual = loss_is_of_residuals(of->loss) ? squares * of->mean_weight : loss_scale_unit(loss_scale_of(of));
    own->weight = given ? *given * misfit_for_user(of, 1) : 1 / usual;
    own->error_weight = given ? ldexp(*given, 2 * own->data->exponent) : 1 / squares;
}

static tenfold_status weigh_parts(const coupling *c, const double *given) {
    double total = 0;
    for (int64_t k = 0; k < c->count; k++) {
        member_data *own = &c->all->members[k];
        weigh_part(given ? given + k : NULL, own);
        total += own->error_weight * own->data->norm * own->data->norm;
    }
    for (int64_t k = 0; k < c->count; k++) {
        member_data *own = &c->all->members[k];
        own->weight /= total;
        own->error_weight /= total;
        if (!isnormal(own->weight) || !isnormal(own->error_weight))
            return INVALID("--part-weights: %s would count for nothing beside the others", own->data->source->name);
        c->stack->parts[k].unit = ldexp(1 / sqrt(own->error_weight), own->data->exponent);
        TRY(json_put(structure_part(c->structure, k), "unit", json_real(c->stack->parts[k].unit)));
        TRY(json_put(structure_part(c->structure, k), "weight",
                     json_of_real(own->weight / misfit_for_user(own->misfit, 1))));
    }
    return TENFOLD_OK;
}

/* For a checkpoint: of the entries, and of what options for one part may have changed. */
static tenfold_status fingerprint_parts(const coupling *c, uint64_t *result) {
    for (int64_t k = 0; k < c->count; k++) {
        const member_data *own = &c->all->members[k];
        const plan *job = &c->plans[k];
        uint64_t digests[2] = {0, own->weights ? own->weights->fingerprint : 0};
        double facts[] = {job->loss.id,       job->loss.parameter, job->ridge,         job->shrinks,
                          job->centred_modes, job->scaled_mode,    own->data->exponent};
        TRY(data_fingerprint(own->data, digests));
        *result = digest_of(digest_of(*result, sizeof digests, digests), sizeof facts, facts);
        for (const pick *rows = c->stack->parts[k].rows.picks; rows < c->stack->parts[k].rows.picks + job->order;
             rows++)
            if (rows->list) *result = digest_of(*result, rows->indices.count * (int64_t)sizeof *rows->list, rows->list);
    }
    return TENFOLD_OK;
}

static tenfold_status open_whole(const coupling *c) {
    posed_job *job = c->whole;
    source *given = job->from;
    TRY(POOL_NEW(job->memory, 1, &job->from));
    *job->from = *given;
    job->from->original = given;
    job->from->read_seconds = 0;
    job->from->description = (json_t *)job->description;
    for (int64_t k = 0; k < c->count; k++) job->from->facts.missing += c->all->members[k].data->missing;
    if (job->plan.checkpoint) TRY(fingerprint_parts(c, &job->from->fingerprint));
    return dataset_of_ensemble(job->memory, job->from, c->all, &job->data);
}

static tenfold_status open_start(const decomposition *asked, const coupling *c) {
    posed_job *job = c->whole;
    const layout *on = &job->data->layout;
    users_start *start = &job->start;
    const json_t *meta = NULL;
    TRY(start_read(job->memory, &job->plan, asked->start, on->team, &meta, start));
    model given = start->given;
    if (given.size.kind != TENFOLD_COUPLED)
        return INVALID("%s: is a %s model, not a coupled one", start->name, kind_name(given.size.kind));
    if (!stacks_are_alike(given.size.stack, c->stack))
        return INVALID("%s: is a model of parts with other modes or labels", start->name);
    start->meets.of_model = selection_of_all(2, on->shape);
    TRY(model_clone(job->memory, &given, &start->given));
    const factor *weights = start->given.factors;
    for (int64_t i = 0, k = split_start(&weights->rows); i < weights->local.rows; i++, k++)
        matrix_scale(matrix_rows(weights->local, i, 1), given.size.stack->parts[k].unit / c->stack->parts[k].unit);
    return TENFOLD_OK;
}

tenfold_status pose_coupled(const decomposition *asked, posed_job *job) {
    coupling c = {job, asked->options, .count = job->from->part_count};
    const char *listed = option_text(asked->options, "part-weights");
    double *weights = NULL;
    TRY(find_structure(&c));
    if (listed) TRY(read_weights(job->memory, listed, c.count, &weights));
    TRY(POOL_NEW(job->memory, c.count, &c.plans));
    TRY(POOL_NEW(job->memory, 1, &c.all));
    c.all->stack = c.stack;
    TRY(POOL_NEW(job->memory, c.count, &c.all->members));
    TRY(pool_zeroed(job->model_memory, c.count, sizeof(scaling *), (void *)&c.all->scalings));
    TRY(plan_whole(asked, &c));
    for (int64_t k = 0; k < c.count; k++) TRY(pose_part(&c, k));
    TRY(warn_of_uneven_centring(&c));
    TRY(weigh_parts(&c, weights));
    TRY(open_whole(&c));
    return job->plan.has_start ? open_start(asked, &c) : TENFOLD_OK;
}
