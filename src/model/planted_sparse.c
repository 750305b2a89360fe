/* A planted model's values at random places. */
#include <math.h>

#include "dist/memory.h"
#include "model/drawn.h"
#include "model/listed.h"
#include "model/planted.h"

tenfold_status plant_places(pool *owner, team *crew, const tenfold_options *options, int64_t count,
                            entry_store **result) {
    random_key key = random_stream(option_integer(options, "seed"), "places");
    tenfold_dtype type = option_dtype(options, TENFOLD_FLOAT64);
    double power = 1 + option_real(options, "skew");
    int64_t first = even_split(count, crew->all.size, crew->all.rank);
    int64_t own = even_split(count, crew->all.size, crew->all.rank + 1) - first;
    box whole = {0};
    TRY(planted_shape(options, &whole.order, whole.extent));
    TRY(team_check_memory(crew, (double)own * (double)(listed_bytes(whole.order, type) + 16), "so many --entries"));
    TRY(entry_store_create(owner, type, &whole, own, result));
    entry_list *list = &(*result)->list;
    list->count = own;
    matrix_zero(entry_values(list));
#pragma omp parallel for num_threads(crew->cpu.threads)
    for (int64_t i = 0; i < own; i++)
        for (int n = 0; n < whole.order; n++) {
            double length = (double)whole.extent[n];
            list->index[n][i] =
                (int32_t)fmin(length - 1, length * pow(random_uniform(key, (first + i) * whole.order + n), power));
        }
    return TENFOLD_OK;
}

/* It is keyed by each entry's place. */
static tenfold_status add_noise(const sparse_tensor *x, const tenfold_options *options) {
    SCOPED_POOL(scratch);
    random_key key = random_stream(option_integer(options, "seed"), "noise");
    const entry_list *own = &x->local;
    int64_t parts = dtype_parts(own->type);
    entry_list noise;
    TRY(entries_with_zeros(&scratch, own, &noise));
#pragma omp parallel for num_threads(x->layout.team->cpu.threads)
    for (int64_t i = 0; i < own->count; i++) {
        int64_t index[MAX_ORDER];
        entries_index(own, i, index);
        random_normals(key, parts * place_digest(own->box.order, index), parts, (double *)noise.values + parts * i);
    }
    double squares[] = {matrix_squares(entry_values(own)), matrix_squares(entry_values(&noise))};
    TRY(team_total(x->layout.team, COUNT_OF(squares), squares));
    matrix narrow = entry_values(&noise);
    if (noise.type != own->type) TRY(matrix_convert(&scratch, narrow, PLAIN, own->type, &narrow));
    matrix_axpby(option_real(options, "noise") * sqrt(squares[0] / squares[1]), narrow, 1, entry_values(own));
    return TENFOLD_OK;
}

tenfold_status plant_sparse(pool *tensor_owner, pool *model_owner, team *crew, tenfold_kind kind,
                            const tenfold_options *options, sparse_tensor *x, model *truth) {
    int64_t shape[MAX_ORDER];
    int order = 0;
    model_size size;
    entry_store *places = NULL;
    loss by;
    TRY(planted_shape(options, &order, shape));
    TRY(planted_loss(options, kind, &by));
    TRY(model_size_from_options(model_owner, options, kind, order, shape, &size));
    if (has_large_core(&size, order))
        return INVALID("--entries takes no core as large as that of --ranks %s", option_text(options, "ranks"));
    if (by.id == LOSS_POISSON && !option_is(options, "unlisted", "missing"))
        return plant_events(tensor_owner, model_owner, crew, &size, options, x, truth);
    TRY(plant_places(tensor_owner, crew, options, option_integer(options, "entries"), &places));
    TRY(sparse_assemble(tensor_owner, crew, options, places, option_is(options, "unlisted", "missing"),
                        (repeat_rule){.kind = REPEATS_ADD}, x));
    TRY(team_check_memory(crew, 3 * model_bytes_on(&size, x->local.type, &x->layout), "the planted model"));
    TRY(plant_model(model_owner, &size, options, x->local.type, &x->layout, truth));
    if (by.id != LOSS_SQUARES) TRY(plant_for_loss(model_owner, by, options, truth));
    TRY(model_add_values(truth, 1, &x->local));
    if (by.id != LOSS_SQUARES) draw_list(truth, options, &x->local);
    return by.id == LOSS_SQUARES && option_real(options, "noise") > 0 ? add_noise(x, options) : TENFOLD_OK;
}
