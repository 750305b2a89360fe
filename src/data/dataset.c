#include "data/dataset.h"

#include <math.h>

#include "data/by_slabs.h"
#include "data/parts/ensemble.h"
#include "data/storage.h"
#include "dist/collectives.h"
#include "gpu/transfer.h"
#include "model/distance.h"
#include "model/observed/grams.h"
#include "tensor/fingerprint.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

/* The storage's own way, or else the shared one. */
#define OPERATION(data, name) ((data)->storage->name ? (data)->storage->name : name##_by_slabs)

tenfold_status dataset_create(pool *owner, const storage *kind, const tensor *x, dataset **result) {
    TRY(POOL_NEW(owner, 1, result));
    **result = (dataset){.layout = x->layout,
                         .type = x->local.type,
                         .order = x->local.storage,
                         .workspace_bytes = block_workspace_budget(&x->local),
                         .spare_bytes = INFINITY,
                         .norm = NAN,
                         .traits = data_traits_of(kind == &sparse_storage),
                         .storage = kind,
                         .memory = owner};
    return TENFOLD_OK;
}

void dataset_take_facts(dataset *data) {
    const survey *facts = &data->source->facts;
    data->exponent = facts->exponent;
    data->norm = facts->norm;
    data->missing = facts->missing;
}

tenfold_status dataset_open(pool *owner, source *from, data_use use, dataset **result) {
    source_lend_memory_limit(from);
    TRY(dataset_create(owner, use.is_on_gpu ? &gpu_storage : from->storage, &from->x, result));
    (*result)->source = from;
    return (*result)->storage->open(*result, use);
}

tenfold_status dataset_as_complete(const dataset *data, dataset *result) {
    double squares = 0;
    TRY(OPERATION(data, squares)(data, &squares));
    TRY(team_total(data->layout.team, 1, &squares));
    *result = *data;
    result->norm = sqrt(squares);
    result->missing = 0;
    return TENFOLD_OK;
}

tenfold_status data_survey(const dataset *data) {
    return isnan(data->norm) ? data->storage->read(data, (pass_wishes){0}, NULL, NULL) : TENFOLD_OK;
}

tenfold_status data_check_signal(const dataset *data) {
    return data->norm != 0 ? TENFOLD_OK : source_check_signal(data->source);
}

double data_observed(const dataset *data) {
    return data->sparse && data->missing ? data->sparse->listed : layout_places(&data->layout) - (double)data->missing;
}

double data_observed_share(const dataset *data) {
    return data_observed(data) / layout_places(&data->layout);
}

/* Gauss-Newton was quicker on lists of a tenth of the entries, and slower on those of half. */
bool data_suits_filling(const dataset *data) {
    const double least_share = 0.25;
    return !data->sparse || data_observed_share(data) >= least_share;
}

bool data_can_have_gaps(const dataset *data) {
    bool can = true;
    if (!data->ensemble) return data->traits.has_slabs || data->missing;
    for (int64_t k = 0; k < data->ensemble->stack->part_count; k++)
        can &= data_can_have_gaps(data->ensemble->members[k].data);
    return can;
}

/* A listed entry's arithmetic is not blocked for the registers, and measured about ten times as slow as a dense one's.
 */
double data_pass_entries(const dataset *data) {
    return data->sparse ? 10 * data->sparse->listed : layout_places(&data->layout);
}

tenfold_status data_announce(const dataset *data, double passes, double width) {
    return work_announce(data->layout.team, work_of_pass(data->type, passes * data_pass_entries(data), width));
}

tenfold_status data_fingerprint(const dataset *data, uint64_t *result) {
    if (data->source && data->source->original) {
        *result = data->source->fingerprint;
        return data_survey(data);
    }
    return data->sparse ? sparse_fingerprint(data->sparse, result) : tensor_fingerprint(data_slabs(data), result);
}

tenfold_status data_leading_vectors(const dataset *data, int mode, const factor *vectors) {
    if (data->sparse) return listed_leading_vectors(data, mode, vectors);
    return tensor_leading_vectors(data_slabs(data), mode, vectors, NULL);
}

tenfold_status data_seed_columns(const dataset *data, int mode, const factor *a) {
    SCOPED_POOL(scratch);
    int64_t count = min64(a->local.columns, unfolding_side(data->layout.order, data->layout.shape, mode));
    factor vectors;
    TRY(factor_create(&scratch, &a->rows, a->local.type, count, &vectors));
    TRY(data_leading_vectors(data, mode, &vectors));
    matrix_copy(matrix_columns(a->local, 0, count), vectors.local);
    return TENFOLD_OK;
}

tenfold_status data_draw_misfits(const dataset *data, const model *m, random_key key, int64_t count,
                                 drawn_entry *drawn) {
    return model_draw_misfits(m, &data->sparse->local, key, count, drawn);
}

static tenfold_status read_slabs(void *state, pass_wishes wishes, slab_action *action, void *job) {
    const dataset *data = state;
    return data->storage->read(data, wishes, action, job);
}

slabs data_slabs(const dataset *data) {
    double budget = fmin(layout_workspace_budget(&data->layout, data->type), data->spare_bytes);
    return (slabs){&data->layout, data->type, data->order, budget, read_slabs, (void *)data, data->device};
}

tenfold_status data_hold(pool *owner, const dataset *data, tensor *result) {
    if (data->storage->hold) return data->storage->hold(data, result);
    TRY(tensor_create_checked(owner, &data->layout, data->type, data->order, result));
    return slabs_gather(data_slabs(data), &result->local);
}

void data_use_factors(const dataset *data, const factor *factors, int64_t terms, const int64_t *ranks) {
    tree_use(data->tree, factors, terms, ranks);
}

void data_invalidate(const dataset *data, int mode) {
    tree_factor_changed(data->tree, mode);
}

void data_columns_scaled(const dataset *data, int mode, const double *by) {
    tree_columns_scaled(data->tree, mode, by);
}

void data_invalidate_all(const dataset *data) {
    tree_forget(data->tree);
}

void data_release_cache(const dataset *data) {
    if (data->tree) tree_release(data->tree);
}

int64_t data_contracted_columns(const dataset *data, int mode) {
    return tree_result_columns(data->tree, mode);
}

/* Adds this block's term of the blended model's contraction. */
static tenfold_status contract_blended_model(const dataset *data, int mode, matrix result) {
    term_factors with = tree_factors(data->tree);
    return model_contract(data->blend.model, data->blend.share, &with, mode, result);
}

tenfold_status data_contract(const dataset *data, int mode, const factor *result) {
    if (!data->blend.model) return data->storage->contract(data, mode, result);
    TRY(data_contract_part(data, mode, result));
    return factor_sum_copies(result);
}

tenfold_status data_contract_part(const dataset *data, int mode, const factor *result) {
    factor alone = *result;
    alone.rows.across = group_alone(data->layout.team);
    TRY(data->storage->contract(data, mode, &alone));
    if (!data->blend.model) return TENFOLD_OK;
    matrix_scale(result->local, 1 - data->blend.share);
    return contract_blended_model(data, mode, result->local);
}

tenfold_status contract_maps_by_terms(const dataset *data,
                                      tenfold_status (*contract_locally)(const dataset *, int, matrix), const model *m,
                                      matrix cores, const factor *sums) {
    SCOPED_POOL(scratch);
    factor contracted;
    TRY(factor_create(&scratch, &sums->rows, m->type, cores.columns, &contracted));
    TRY(contract_locally(data, 2, contracted.local));
    for (int64_t r = 0, first = 0; r < m->size.terms; r++) {
        int64_t entries = term_rank_of(&m->size, 3, r, 0) * term_rank_of(&m->size, 3, r, 1);
        matrix_multiply(1, matrix_columns(contracted.local, first, entries), PLAIN,
                        matrix_columns(cores, first, entries), ADJOINT, 1, matrix_columns(sums->local, r, 1));
        first += entries;
    }
    return TENFOLD_OK;
}

tenfold_status data_contract_maps(const dataset *data, const model *m, matrix cores, const factor *result) {
    TRY(data_announce(data, 1, (double)m->size.terms));
    matrix_zero(result->local);
    TRY(OPERATION(data, contract_maps)(data, m, cores, result));
    if (data->blend.model) {
        matrix_scale(result->local, 1 - data->blend.share);
        TRY(contract_maps_by_terms(data, contract_blended_model, m, cores, result));
    }
    return factor_sum_copies(result);
}

tenfold_status data_observed_grams(pool *owner, const dataset *data, const model *m, int mode, factor *result) {
    const layout *on = &data->layout;
    int64_t pairs = pair_index(0, m->size.terms);
    double share = data_observed_share(data);
    TRY(data_announce(data, data->sparse ? 1 : fmin(share, 1 - share) + 3 / (double)on->shape[on->order - 1],
                      (double)pairs));
    TRY(factor_create(owner, &on->modes[mode], m->type, pairs, result));
    return OPERATION(data, observed_grams)(data, m, mode, result);
}

tenfold_status data_multiply(pool *owner, const dataset *data, const factor *factors, unsigned modes, tensor *result) {
    SCOPED_POOL(scratch);
    tensor of_model;
    TRY(OPERATION(data, multiply)(owner, data, factors, modes, result));
    if (!data->blend.model) return TENFOLD_OK;
    TRY(block_bring_to(NULL, owner, &result->local, &result->local));
    TRY(cp_project(&scratch, data->blend.model, factors, modes, result, &of_model));
    matrix_axpby(data->blend.share, block_as_row(&of_model.local), 1 - data->blend.share, block_as_row(&result->local));
    return TENFOLD_OK;
}

static tenfold_status announce_evaluation(const dataset *data, const model *m) {
    return data_announce(data, 1, (double)m->factors[0].local.columns);
}

tenfold_status data_residual(const dataset *data, const model *m, bool fills, double *squares) {
    double sum = 0;
    TRY(announce_evaluation(data, m));
    TRY(OPERATION(data, residual)(data, m, fills && data->missing > 0, &sum));
    TRY(team_total(data->layout.team, 1, &sum));
    *squares = sum;
    return TENFOLD_OK;
}

tenfold_status data_fill(const dataset *data, filling with) {
    if (data->missing == 0) return TENFOLD_OK;
    if (with.model) TRY(announce_evaluation(data, with.model));
    return data->storage->fill(data, &with);
}

tenfold_status data_assess(pool *owner, const dataset *data, const expansion *e, assessment_request asked,
                           assessment *result) {
    asked.is_fitted = true;
    asked.exponent = data->exponent;
    TRY(announce_evaluation(data, &e->terms));
    if (data->sparse) return assess_listed(owner, data->sparse, e, asked, result);
    return assess(owner, data_slabs(data), e, asked, result);
}
