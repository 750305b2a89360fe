/* Gaps that are filled are never written out. With F for the filling, which is a sum of a few models, the tensor is F
 * plus a sparse remainder, the listed entries less F's values there. A contraction is the sum of those of the two. */
#include "data/sparse/sparse.h"

#include <math.h>

#include "base/text.h"
#include "data/storage.h"
#include "dist/memory.h"
#include "kernels/elements.h"
#include "model/listed.h"

typedef struct filling_term {
    struct filling_term *next;
    double scale;
    model model;
} filling_term;

typedef struct sparse_state {
    sparse_tensor x; /* rescaled */
    pool filling_memory;
    filling_term *filling;
    entry_list remainder; /* has values once there has been a filling */
} sparse_state;

static tenfold_status refuse_infinity(const source *from) {
    const entry_list *own = &from->sparse->local;
    int64_t index[MAX_ORDER] = {0};
    bool is_found = false;
    for (int64_t i = 0; !is_found && i < own->count; i++) {
        is_found = isinf(elements(own->type)->inspect(1, dtype_advance(own->type, own->values, i)).largest);
        if (is_found) entries_index(own, i, index);
    }
    TRY(team_pick_index(from->x.layout.team, &is_found, index));
    return refuse_infinite_entry(from->name, own->box.order, index, own->type);
}

/* The values are surveyed as if they were a vector. */
static tenfold_status survey_source(source *from) {
    const sparse_tensor *x = from->sparse;
    layout line = {x->layout.team, 1, .shape = {x->local.count}};
    box all = box_whole(1, line.shape);
    block values = block_over(x->local.type, C_ORDER, &all, x->local.values);
    survey_tally tally = survey_begin(&line);
    if (!from->facts.known) {
        survey_add(&tally, &values);
        TRY(survey_end(&tally, values.type, &from->facts));
    }
    if (x->unlisted_are_missing)
        from->facts.missing = size_product(x->layout.order, x->layout.shape) - (int64_t)x->listed;
    return from->facts.first_infinity < 0 ? TENFOLD_OK : refuse_infinity(from);
}

static tenfold_status read_given(source *from, pass_wishes wishes, slab_action *action, void *job) {
    (void)wishes;
    TRY(survey_source(from));
    return sparse_visit(from->sparse, action, job);
}

static tenfold_status rescale(pool *owner, int exponent, entry_list *own) {
    matrix values;
    TRY(matrix_clone(owner, entry_values(own), &values));
    elements(own->type)->shift(own->count, values.data, -exponent);
    own->values = values.data;
    return TENFOLD_OK;
}

static tenfold_status open_dataset(dataset *data, data_use use) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    sparse_state *state = NULL;
    ceiling *limit = NULL;
    char *what = NULL;
    TRY(survey_source(data->source));
    dataset_take_facts(data);
    TRY(POOL_NEW(data->memory, 1, &state));
    TRY(pool_enclose(data->memory, &state->filling_memory));
    state->x = *data->source->sparse;
    data->state = state;
    data->sparse = &state->x;
    if (data->exponent) TRY(rescale(data->memory, data->exponent, &state->x.local));
    TRY(tree_create(data->memory, &data->source->x, &data->tree));
    TRY(pool_format(&scratch, &what, "%s: a model of a %s tensor, with the copies that its solver makes,",
                    data->source->name, shape_text(on->order, on->shape).text));
    return team_limit_memory(data->memory, on->team, use.workspace, what, &limit);
}

/* The plan gives a job that needs this a dense tensor. */
static tenfold_status refuse_pass(const dataset *data, pass_wishes wishes, slab_action *action, void *job) {
    (void)wishes;
    (void)job;
    return action ? INVALID("%s: this job needs --storage dense", data->source->name) : TENFOLD_OK;
}

static tenfold_status add_filling_term(sparse_state *state, const model *m, double scale) {
    filling_term *term = NULL;
    TRY(POOL_NEW(&state->filling_memory, 1, &term));
    *term = (filling_term){state->filling, .scale = scale};
    TRY(model_clone(&state->filling_memory, m, &term->model));
    state->filling = term;
    return model_add_values(m, -scale, &state->remainder);
}

/* Only models and zeros fill a sparse tensor. */
static tenfold_status fill(const dataset *data, const filling *with) {
    sparse_state *state = data->state;
    if (with->momentum == 0) {
        pool_release(&state->filling_memory);
        state->filling = NULL;
    }
    if (!with->model) return TENFOLD_OK;
    if (!state->remainder.values) TRY(entries_with_zeros(data->memory, &state->x.local, &state->remainder));
    matrix_copy(entry_values(&state->remainder), entry_values(&state->x.local));
    for (filling_term *term = state->filling; term; term = term->next) {
        term->scale *= 1 + with->momentum;
        TRY(model_add_values(&term->model, -term->scale, &state->remainder));
    }
    return add_filling_term(state, with->model, with->momentum == 0 ? 1 : -with->momentum);
}

static const entry_list *sparse_part(const sparse_state *state) {
    return state->filling ? &state->remainder : &state->x.local;
}

tenfold_status listed_leading_vectors(const dataset *data, int mode, const factor *vectors) {
    sparse_tensor x = *data->sparse;
    x.local = *sparse_part(data->state);
    return sparse_leading_vectors(&x, mode, vectors);
}

/* ‖F + remainder‖², where the sum of the two is the given value at each listed entry. */
static tenfold_status add_squares(const dataset *data, double *squares) {
    SCOPED_POOL(scratch);
    const sparse_state *state = data->state;
    matrix filled;
    *squares += matrix_squares(entry_values(&state->x.local));
    if (!state->filling) return TENFOLD_OK;
    TRY(matrix_convert(&scratch, entry_values(&state->x.local), PLAIN, state->remainder.type, &filled));
    matrix_axpby(-1, entry_values(&state->remainder), 1, filled);
    *squares -= matrix_squares(filled);
    for (const filling_term *a = state->filling; a; a = a->next)
        for (const filling_term *b = state->filling; b; b = b->next) {
            double inner = 0;
            TRY(model_add_inner(&a->model, &b->model, 0, NULL, &inner));
            *squares += a->scale * b->scale * inner;
        }
    return TENFOLD_OK;
}

static tenfold_status contract_locally(const dataset *data, const term_factors *with, int mode, matrix result) {
    const sparse_state *state = data->state;
    team *crew = data->layout.team;
    double began = clock_seconds();
    TRY(entries_contract(&crew->cpu, sparse_part(state), with, mode, result));
    crew->spent->contract_seconds += clock_seconds() - began;
    crew->spent->flops += entries_contraction_flops(data->type, data->layout.order, (double)state->x.local.count,
                                                    (double)result.columns, with->ranks != NULL);
    for (const filling_term *term = state->filling; term; term = term->next)
        TRY(model_contract(&term->model, term->scale, with, mode, result));
    return TENFOLD_OK;
}

static tenfold_status contract_in_use(const dataset *data, int mode, matrix result) {
    term_factors with = tree_factors(data->tree);
    factor_assign(&(factor){data->layout.modes[mode], result}, NULL);
    return contract_locally(data, &with, mode, result);
}

static tenfold_status contract_factors(const dataset *data, int mode, const factor *result) {
    TRY(data_announce(data, 1, (double)result->local.columns));
    TRY(contract_in_use(data, mode, result->local));
    return factor_sum_copies(result);
}

static tenfold_status contract_maps(const dataset *data, const model *m, matrix cores, const factor *sums) {
    return contract_maps_by_terms(data, contract_in_use, m, cores, sums);
}

/* In all the modes, as Uᴴ times the contraction with the other factors. The shortest mode makes that smallest. */
static tenfold_status multiply(pool *owner, const dataset *data, const factor *factors, unsigned modes,
                               tensor *result) {
    SCOPED_POOL(scratch);
    layout on = data->layout;
    int64_t ranks[MAX_ORDER];
    int mode = 0;
    matrix contracted;
    matrix unfolding;
    if (modes != every_mode(on.order)) return INVALID("%s: this job needs --storage dense", data->source->name);
    for (int n = 0; n < on.order; n++) {
        ranks[n] = on.shape[n] = factors[n].local.columns;
        on.modes[n] = (split){ranks[n], NULL, on.modes[n].along, on.modes[n].across};
        if (data->layout.shape[n] < data->layout.shape[mode]) mode = n;
    }
    term_factors with = term_factors_of(factors, on.order, 1, ranks);
    TRY(data_announce(data, 1, (double)contracted_columns(&with, on.order, mode)));
    TRY(matrix_create(&scratch, dtype_wide(data->type), factors[mode].local.rows,
                      contracted_columns(&with, on.order, mode), &contracted));
    TRY(contract_locally(data, &with, mode, contracted));
    TRY(matrix_product(&scratch, factors[mode].local, ADJOINT, contracted, PLAIN, &unfolding));
    TRY(group_sum(&on.team->all, unfolding));
    TRY(tensor_create(owner, &on, data->type, C_ORDER, result));
    block whole = block_of_unfolding(unfolding, mode, on.order, ranks);
    block_copy(&result->local, &whole);
    return TENFOLD_OK;
}

static tenfold_status residual(const dataset *data, const model *m, bool fills, double *squares) {
    TRY(model_compare_listed(m, &data->sparse->local, data->sparse->unlisted_are_missing, squares));
    return fills ? fill(data, &(filling){.model = m}) : TENFOLD_OK;
}

static tenfold_status observed_grams(const dataset *data, const model *m, int mode, const factor *sums) {
    team *crew = data->layout.team;
    term_factors with = term_factors_of(m->factors, m->layout.order, m->size.terms, NULL);
    double began = clock_seconds();
    TRY(entries_add_grams(&crew->cpu, &data->sparse->local, &with, mode, sums->local));
    crew->spent->contract_seconds += clock_seconds() - began;
    return TENFOLD_OK;
}

const storage sparse_storage = {.name = "sparse",
                                .survey = survey_source,
                                .read_given = read_given,
                                .open = open_dataset,
                                .read = refuse_pass,
                                .fill = fill,
                                .squares = add_squares,
                                .contract = contract_factors,
                                .multiply = multiply,
                                .residual = residual,
                                .contract_maps = contract_maps,
                                .observed_grams = observed_grams};
