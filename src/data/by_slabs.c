#include "data/by_slabs.h"

#include "model/maps.h"
#include "model/observed/grams.h"
#include "tensor/product.h"

typedef struct multiplication {
    const factor *factors;
    unsigned modes;
    tensor sum;
} multiplication;

static tenfold_status multiply_slab(const slab *part, void *job) {
    SCOPED_POOL(scratch);
    const multiplication *by = job;
    factor rows[MAX_ORDER] = {0};
    tensor product;
    for (int n = 0; n < part->place.order; n++)
        if (by->modes & 1U << n) rows[n] = slab_rows(part, n, &by->factors[n]);
    TRY(tensor_project_modes(&scratch, &part->x, rows, by->modes, &product));
    for (int n = 0; n < part->place.order; n++)
        if (!(by->modes & 1U << n)) product.local.box.start[n] = part->place.start[n];
    block_add(&by->sum.local, &product.local);
    return TENFOLD_OK;
}

/* A slab that is thin in the only mode would make a product larger than itself. */
tenfold_status multiply_by_slabs(pool *owner, const dataset *data, const factor *factors, unsigned modes,
                                 tensor *result) {
    multiplication job = {factors, modes, .sum.layout = data->layout};
    layout on = data->layout;
    for (int n = 0; n < on.order; n++) {
        if (!(modes & 1U << n)) continue;
        on.shape[n] = on.modes[n].length = factors[n].local.columns;
        on.modes[n].bounds = NULL;
    }
    TRY(tensor_create(owner, &on, data->type, data->order, &job.sum));
    matrix_zero(block_as_row(&job.sum.local));
    pass_wishes wishes = {.whole_modes = __builtin_popcount(modes) == 1 ? modes : 0};
    TRY(slabs_visit(data_slabs(data), wishes, multiply_slab, &job));
    *result = job.sum;
    return TENFOLD_OK;
}

static tenfold_status add_squares(const slab *part, void *squares) {
    return tensor_add_own_squares(&part->x, squares);
}

tenfold_status squares_by_slabs(const dataset *data, double *squares) {
    return slabs_visit(data_slabs(data), (pass_wishes){.accepts_device = true}, add_squares, squares);
}

typedef struct comparison {
    const model *model;
    bool has_gaps;
    double squares;
} comparison;

static tenfold_status compare_slab(const slab *part, void *job) {
    comparison *with = job;
    slab seen = *part;
    if (!with->has_gaps) seen.mask = NULL;
    return model_compare(with->model, &seen, false, &with->squares);
}

tenfold_status residual_by_slabs(const dataset *data, const model *m, bool fills, double *squares) {
    comparison job = {m, data->missing > 0, 0};
    TRY(slabs_visit(data_slabs(data), (pass_wishes){.ignores_gaps = job.has_gaps}, compare_slab, &job));
    *squares += job.squares;
    return fills ? WITHOUT_POLLS(data->layout.team, data_fill(data, (filling){.model = m})) : TENFOLD_OK;
}

typedef struct summation {
    const model *model;
    matrix cores;
    int mode;
    const factor *sums;
} summation;

static tenfold_status add_maps(const slab *part, void *job) {
    const summation *s = job;
    return maps_add(s->model, s->cores, part, s->sums);
}

tenfold_status contract_maps_by_slabs(const dataset *data, const model *m, matrix cores, const factor *sums) {
    return slabs_visit(data_slabs(data), (pass_wishes){0}, add_maps, &(summation){m, cores, .sums = sums});
}

static tenfold_status add_grams(const slab *part, void *job) {
    const summation *s = job;
    return observed_grams_add(s->model, part, s->mode, s->sums);
}

tenfold_status observed_grams_by_slabs(const dataset *data, const model *m, int mode, const factor *sums) {
    return slabs_visit(data_slabs(data),
                       (pass_wishes){.ignores_gaps = true, .needs_only_mask = true, .accepts_device = true}, add_grams,
                       &(summation){m, .mode = mode, .sums = sums});
}
