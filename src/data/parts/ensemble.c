#include "data/parts/ensemble.h"

#include <math.h>

#include "data/storage.h"
#include "model/coupled.h"

static tenfold_status refuse_survey(source *from) {
    return INVALID("%s: a tensor of several parts is only for a coupled model", from->name);
}

static tenfold_status refuse_reading(source *from, pass_wishes wishes, slab_action *action, void *job) {
    (void)wishes, (void)action, (void)job;
    return refuse_survey(from);
}

static tenfold_status refuse_opening(dataset *data, data_use use) {
    (void)use;
    return refuse_survey(data->source);
}

double ensemble_unit(const ensemble *all, int64_t part) {
    return ldexp(all->stack->parts[part].unit, -all->members[part].data->exponent);
}

tenfold_status member_data_create(pool *owner, dataset *data, loss by, const weighting *weights, int64_t seed,
                                  member_data *result) {
    misfit *of = NULL;
    TRY(misfit_create(owner, data, by, weights, &of));
    *result = (member_data){data, weights, .misfit = of};
    return misfit_prepare(owner, of, seed);
}

/* Huber's loss has no deviance before its threshold is known. */
tenfold_status ensemble_measure(const ensemble *all, const model *m, misfit_totals *result) {
    SCOPED_POOL(scratch);
    coupled_factors whole;
    *result = (misfit_totals){0};
    TRY(coupled_gather(&scratch, m, &whole));
    for (int64_t k = 0; k < all->stack->part_count; k++) {
        SCOPED_POOL(of_part);
        const member_data *own = &all->members[k];
        misfit_totals found;
        model part;
        TRY(model_create(&of_part, &CP_SIZE(m->size.terms), own->data->type, &own->data->layout, &part));
        coupled_fill_part(&whole, k, ensemble_unit(all, k), &part);
        TRY(misfit_measure(own->misfit, &part, &found));
        result->squares += own->error_weight * found.squares;
        result->deviance += own->weight * (loss_lacks_parameter(own->misfit->loss) ? found.squares : found.deviance);
    }
    return TENFOLD_OK;
}

static tenfold_status add_residual(const dataset *data, const model *m, bool fills, double *squares) {
    misfit_totals found;
    (void)fills;
    TRY(ensemble_measure(data->ensemble, m, &found));
    if (team_is_root(data->layout.team)) *squares += found.squares;
    return TENFOLD_OK;
}

static const storage ensemble_storage = {"parts", refuse_survey, refuse_reading, .open = refuse_opening,
                                         .residual = add_residual};

tenfold_status source_of_parts(int64_t count, source *const *parts, source *result) {
    layout on;
    TRY(layout_choose((*parts)->x.layout.team, NULL, 2, (int64_t[]){count, 1}, C_ORDER, &on));
    result->storage = &ensemble_storage;
    result->x = tensor_outline(&on, TENFOLD_FLOAT64, C_ORDER);
    result->part_count = count;
    result->parts = parts;
    return TENFOLD_OK;
}

tenfold_status dataset_of_ensemble(pool *owner, source *from, const ensemble *all, dataset **result) {
    team *crew = from->x.layout.team;
    tenfold_dtype type = TENFOLD_FLOAT32;
    double squares = 0;
    bool has_slabs = true;
    layout on;
    for (const member_data *own = all->members; own < all->members + all->stack->part_count; own++) {
        type = dtype_holding(type, own->data->type);
        squares += own->error_weight * own->data->norm * own->data->norm;
        has_slabs &= own->data->traits.has_slabs;
    }
    TRY(layout_on_grid(crew, 2, (int64_t[]){all->stack->part_count, all->stack->starts[all->stack->count]},
                       (int64_t[]){1, crew->all.size}, &on));
    tensor outline = tensor_outline(&on, type, C_ORDER);
    TRY(dataset_create(owner, &ensemble_storage, &outline, result));
    (*result)->source = from;
    (*result)->ensemble = all;
    (*result)->norm = sqrt(squares);
    (*result)->traits.has_slabs = has_slabs;
    return TENFOLD_OK;
}
