/* A driver, a library or a card can be wrong without failing. So each process first runs every operation on a small
 * tensor, on its GPU and on the host. */
#include <math.h>

#include "data/gaps.h"
#include "data/gpu/gpu.h"
#include "data/storage.h"
#include "gpu/transfer.h"
#include "model/planted.h"
#include "tensor/unfolding.h"

enum { ORDER = 3, RANK = 3, TERMS = 2, MOST_FINDINGS = 32 };
/* One mode is deep enough for the long sums of single precision. */
static const int64_t shape[ORDER] = {4231, 3, 3};
static const int64_t ranks[TERMS * ORDER] = {2, 2, 1, 1, 1, 1};

typedef struct findings {
    pool *memory;
    int count;
    const char *names[MOST_FINDINGS];
    matrix values[MOST_FINDINGS];
} findings;

static tenfold_status note(findings *found, const char *name, matrix values) {
    found->names[found->count] = name;
    return matrix_convert(found->memory, values, PLAIN, dtype_wide(values.type), &found->values[found->count++]);
}

static tenfold_status note_number(findings *found, const char *name, double value) {
    return note(found, name, matrix_over(TENFOLD_FLOAT64, 1, 1, &value));
}

static tenfold_status note_entries(findings *found, const char *name, const dataset *data) {
    SCOPED_POOL(scratch);
    tensor held;
    TRY(tensor_create(&scratch, &data->layout, data->type, data->order, &held));
    TRY(slabs_gather(data_slabs(data), &held.local));
    return note(found, name, block_as_row(&held.local));
}

static tenfold_status try_model(findings *found, const dataset *data, const model *m) {
    SCOPED_POOL(scratch);
    double squares = 0;
    data_use_factors(data, m->factors, m->size.terms, m->size.ranks);
    for (int n = 0; n < ORDER; n++) {
        factor result;
        TRY(factor_create(&scratch, &data->layout.modes[n], data->type, data_contracted_columns(data, n), &result));
        TRY(data_contract(data, n, &result));
        TRY(note(found, "a contraction", result.local));
    }
    TRY(data_fill(data, (filling){m, .momentum = 0.5}));
    TRY(note_entries(found, "filling the gaps", data));
    TRY(data_residual(data, m, true, &squares));
    TRY(note_entries(found, "filling the gaps", data));
    return note_number(found, "the residual", squares);
}

static tenfold_status try_products(findings *found, const dataset *data, const model *cp) {
    SCOPED_POOL(scratch);
    for (int n = 0; n < ORDER; n++) {
        unfolding u = unfolding_of(data_slabs(data), n);
        tensor product;
        matrix gram;
        factor observed;
        TRY(data_multiply(&scratch, data, cp->factors, 1U << n, &product));
        TRY(block_bring_to(NULL, &scratch, &product.local, &product.local));
        TRY(note(found, "a mode product", block_as_row(&product.local)));
        TRY(unfolding_gram(&scratch, &u, &gram));
        matrix_mirror_upper(gram);
        TRY(note(found, "a Gram matrix", gram));
        TRY(data_observed_grams(&scratch, data, cp, n, &observed));
        TRY(note(found, "a sum over the observed entries", observed.local));
    }
    return TENFOLD_OK;
}

static tenfold_status try_operations(findings *found, const dataset *data) {
    SCOPED_POOL(scratch);
    model cp;
    model terms;
    TRY(model_create(&scratch, &CP_SIZE(RANK), data->type, &data->layout, &cp));
    TRY(model_create(&scratch, &(model_size){TENFOLD_BTD, TERMS, .ranks = ranks}, data->type, &data->layout, &terms));
    model_randomise(&cp, random_stream(1, "self-check"));
    model_randomise(&terms, random_stream(2, "self-check"));
    TRY(note_number(found, "the survey", data->norm));
    TRY(note_number(found, "the survey", (double)data->missing + data->exponent / 4096.0));
    TRY(note_entries(found, "rescaling", data));
    if (data->missing == 0) return TENFOLD_OK; /* which the comparison will tell */
    TRY(gaps_fill_with_mean(data));
    TRY(note_entries(found, "filling the gaps", data));
    TRY(try_products(found, data, &cp));
    TRY(try_model(found, data, &cp));
    return try_model(found, data, &terms);
}

/* With gaps, and so large that it is rescaled. */
static tenfold_status make_source(pool *owner, team *solo, tenfold_dtype type, memory_order order, source *result) {
    SCOPED_POOL(scratch);
    layout on = layout_solo(solo, ORDER, shape);
    matrix values;
    *result = source_in_memory(owner, "the GPU's trial");
    TRY(tensor_create(owner, &on, type, order, &result->x));
    TRY(matrix_create(&scratch, dtype_wide(type), 1, size_product(ORDER, shape), &values));
    matrix_randomise(values, random_stream(0, "self-check"), 0);
    matrix_scale(values, 0x1p110);
    for (int64_t i = 0; i < values.columns; i += 7) matrix_set(values, 0, i, NAN);
    matrix_copy(block_as_row(&result->x.local), values);
    return TENFOLD_OK;
}

/* The bounds are above the rounding of these sums, and below that of the next lower precision: TF32, or single. */
static tenfold_status compare(const device *gpu, tenfold_dtype type, const findings *there, const findings *here) {
    for (int i = 0; i < there->count; i++) {
        matrix_axpby(-1, here->values[i], 1, there->values[i]);
        double distance = sqrt(matrix_squares(there->values[i]) / matrix_squares(here->values[i]));
        if (!(distance <= (dtype_is_single(type) ? 3e-5 : 1e-10)))
            return FAILED("the GPU (%s) is wrong in %s, which differs from the CPU's by %.1e of its size", gpu->name,
                          there->names[i], distance);
    }
    return TENFOLD_OK;
}

static tenfold_status check_operations(device *gpu, team *solo, tenfold_dtype type, memory_order order) {
    SCOPED_POOL(scratch);
    findings there = {.memory = &scratch};
    findings here = {.memory = &scratch};
    source small;
    dataset *data = NULL;
    TRY(make_source(&scratch, solo, type, order, &small));
    TRY(dataset_create(&scratch, &gpu_storage, &small.x, &data));
    data->source = &small;
    TRY(gpu_take_source(gpu, data));
    TRY(try_operations(&there, data));
    small.facts.known = false;
    TRY(dataset_open(&scratch, &small, (data_use){0}, &data));
    TRY(try_operations(&here, data));
    return compare(gpu, type, &there, &here);
}

/* The trial is no part of the job's figures. With so few threads and so small tiles, every loop has a second round,
 * even one over the mask's words. */
tenfold_status gpu_check_operations(device *gpu, team *solo, tenfold_dtype type, memory_order order) {
    enum { THREADS = 512, TILE_BYTES = 128 << 10 };
    meter before = *solo->spent;
    int64_t tile_bytes = gpu->cached_tile_bytes;
    gpu->cached_tile_bytes = TILE_BYTES;
    gpu->runtime->loops->limit_threads(THREADS);
    tenfold_status status = check_operations(gpu, solo, type, order);
    gpu->runtime->loops->limit_threads(MOST_LOOP_THREADS);
    gpu->cached_tile_bytes = tile_bytes;
    *solo->spent = before;
    return status;
}
