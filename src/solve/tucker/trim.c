#include "solve/tucker/trim.h"

#include <string.h>

#include "dist/collectives.h"
#include "solve/search/compress.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/cut.h"

enum { SWEEPS = 2 };

/* Makes `m` a model of the oversampled core, on this process alone. */
static tenfold_status trim_core(pool *owner, const model *oversampled, double slack, int64_t *ranks, model *m) {
    SCOPED_POOL(scratch);
    tensor core = model_core(oversampled, 0);
    dataset *data = NULL;
    run *inner = NULL;
    TRY(dataset_of_tensor(&scratch, &core, &data));
    TRY(run_create(&scratch, least_squares(data), NULL, (stop_rules){0}, &inner));
    TRY(tucker_create(owner, inner, ranks, m));
    for (int n = 0; n < core.layout.order; n++) matrix_add_to_diagonal(m->factors[n].local, 1);
    for (bool has_shrunk = true; has_shrunk;) {
        sweep_report report;
        double spent = 0;
        tucker_use_factors(inner->problem.data, m);
        for (int sweep = 0; sweep < SWEEPS; sweep++) TRY(tucker_sweep(inner->problem.data, m, SUBSPACE_SWEEP, &report));
        TRY(tucker_residual(inner, m, &spent));
        TRY(cut_choose(m, oversampled->layout.shape, slack - spent, ranks));
        has_shrunk = size_product(core.layout.order, ranks) < box_size(&m->cores->box);
        TRY(cut_model(owner, m, ranks, m));
    }
    return TENFOLD_OK;
}

tenfold_status trim_model(pool *owner, const model *oversampled, double slack, const int64_t *ranks, model *result) {
    SCOPED_POOL(scratch);
    team *crew = oversampled->layout.team;
    int order = oversampled->layout.order;
    int64_t trimmed[MAX_ORDER] = {0};
    model_size size = TUCKER_SIZE(memcpy(trimmed, ranks, (size_t)order * sizeof *ranks));
    layout solo = layout_solo(crew, order, oversampled->size.ranks);
    model inner = {0};
    if (team_is_root(crew)) TRY(trim_core(&scratch, oversampled, slack, trimmed, &inner));
    TRY(team_share(crew, sizeof trimmed, trimmed));
    if (!inner.cores) TRY(model_create(&scratch, &size, oversampled->type, &solo, &inner));
    TRY(model_create(owner, &size, oversampled->type, &oversampled->layout, result));
    compression bases = {0};
    memcpy(bases.bases, oversampled->factors, sizeof bases.bases);
    return compression_lift(&bases, &inner, result);
}
