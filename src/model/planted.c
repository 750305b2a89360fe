#include "model/planted.h"

#include <inttypes.h>
#include <math.h>

#include "dist/collectives.h"
#include "kernels/elements.h"
#include "model/drawn.h"
#include "model/evaluate.h"
#include "model/normal_form.h"

enum { NOISE_RUN = 1024, FEW_RUNS = 64 }; /* so few are left to one thread */

/* x += scale × Gaussian noise that is keyed by each entry's place in C order. Returns the noise's Σ |·|². With a scale
 * of 0 it only measures. */
static double add_noise(const tensor *x, random_key key, double scale) {
    const block *own = &x->local;
    tenfold_dtype wide = dtype_wide(own->type);
    int64_t parts = dtype_parts(wide);
    int last = own->box.order - 1;
    box whole = box_whole(x->layout.order, x->layout.shape);
    block global = block_over(wide, C_ORDER, &whole, NULL);
    tiling runs = tiling_of(&own->box, C_ORDER, min64(NOISE_RUN, own->box.extent[last]));
    double squares = 0;
#pragma omp parallel for num_threads(x->layout.team->cpu.threads) reduction(+ : squares) if (runs.count > FEW_RUNS)
    for (int64_t i = 0; i < runs.count; i++) {
        double noise[2 * NOISE_RUN];
        double sums[2 * NOISE_RUN];
        box place = tiling_tile(&runs, i);
        int64_t count = place.extent[last];
        random_normals(key, parts * block_offset(&global, place.start), parts * count, noise);
        squares += elements(wide)->squares(count, noise);
        if (scale == 0) continue;
        void *values = dtype_advance(own->type, own->data, block_offset(own, place.start));
        elements(wide)->convert(count, sums, 1, own->type, values, own->stride[last]);
        elements(wide)->axpby(count, scale, noise, 1, sums);
        elements(own->type)->convert(count, values, own->stride[last], wide, sums, 1);
    }
    return squares;
}

void model_randomise(const model *m, random_key key) {
    for (int n = 0; n < m->layout.order; n++) factor_randomise(&m->factors[n], random_branch(key, n));
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) m->weights[r] = 1;
    for (int64_t term = 0; m->cores && term < m->size.terms; term++) {
        tensor core = model_core(m, term);
        matrix_zero(block_as_row(&core.local));
        add_noise(&core, random_branch(key, MAX_ORDER + term), 1);
    }
}

/* Unit columns with the same cosine between any two: Q times the square root of (1 − c) I + c 11ᵀ. */
static tenfold_status make_collinear(const factor *a, int mode, double cosine) {
    SCOPED_POOL(scratch);
    int64_t count = a->local.columns;
    matrix root;
    matrix mixed;
    if (count > a->rows.length)
        return INVALID("--collinearity needs %" PRId64 " independent columns, but mode %d has a length of %" PRId64,
                       count, mode, a->rows.length);
    TRY(factor_orthonormalise(a, NULL));
    TRY(matrix_create(&scratch, a->local.type, count, count, &root));
    matrix_fill(root, (sqrt(1 + cosine * (double)(count - 1)) - sqrt(1 - cosine)) / (double)count);
    matrix_add_to_diagonal(root, sqrt(1 - cosine));
    TRY(matrix_product(&scratch, a->local, PLAIN, root, PLAIN, &mixed));
    matrix_copy(a->local, mixed);
    return TENFOLD_OK;
}

tenfold_status planted_shape(const tenfold_options *options, int *order, int64_t *shape) {
    *order = option_sizes(options, "shape", shape);
    if (*order < 2) return INVALID("a generated tensor needs a --shape of at least 2 modes, such as 40x50x60");
    if (option_given(options, "entries")) return TENFOLD_OK;
    return option_given(options, "skew") ? INVALID("--skew needs --entries") : TENFOLD_OK;
}

tenfold_status plant_model(pool *owner, const model_size *size, const tenfold_options *options, tenfold_dtype type,
                           const layout *on, model *truth) {
    TRY(model_create(owner, size, type, on, truth));
    model_randomise(truth, random_stream(option_integer(options, "seed"), "planted"));
    for (int n = 0; option_given(options, "collinearity") && n < on->order; n++)
        TRY(make_collinear(&truth->factors[n], n, option_real(options, "collinearity")));
    return model_normalise(truth, (form_limits){0});
}

static tenfold_status add_relative_noise(const tensor *x, const tenfold_options *options) {
    random_key key = random_stream(option_integer(options, "seed"), "noise");
    double signal = 0;
    double noise = add_noise(x, key, 0);
    TRY(team_total(x->layout.team, 1, &noise));
    TRY(tensor_squares(x, &signal));
    add_noise(x, key, option_real(options, "noise") * sqrt(signal / noise));
    return TENFOLD_OK;
}

tenfold_status plant_tensor(pool *tensor_owner, pool *model_owner, team *crew, tenfold_kind kind,
                            const tenfold_options *options, tensor *x, model *truth) {
    int64_t shape[MAX_ORDER];
    int order = 0;
    memory_order storage = option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    model_size size;
    layout on;
    loss by;
    TRY(planted_shape(options, &order, shape));
    TRY(planted_loss(options, kind, &by));
    TRY(model_size_from_options(model_owner, options, kind, order, shape, &size));
    TRY(layout_choose(crew, options, order, shape, storage, &on));
    TRY(tensor_create_checked(tensor_owner, &on, option_dtype(options, TENFOLD_FLOAT64), storage, x));
    TRY(plant_model(model_owner, &size, options, x->local.type, &on, truth));
    if (by.id != LOSS_SQUARES) TRY(plant_for_loss(model_owner, by, options, truth));
    TRY(model_reconstruct(truth, x));
    if (by.id != LOSS_SQUARES) draw_block(truth, options, &x->local);
    return by.id == LOSS_SQUARES && option_real(options, "noise") > 0 ? add_relative_noise(x, options) : TENFOLD_OK;
}
