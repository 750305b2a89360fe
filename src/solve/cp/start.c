#include "solve/cp/start.h"

#include <math.h>

#include "model/planted.h"

tenfold_status cp_start_random(const run *r, int64_t start, const model *m) {
    model_randomise(m, run_key(r, "start", start));
    TRY(model_unit_columns(m));
    for (int64_t term = 0; term < m->size.terms; term++)
        m->weights[term] = r->problem.data->norm / sqrt((double)m->size.terms);
    return TENFOLD_OK;
}

tenfold_status cp_start_svd(const run *r, int64_t start, const model *m) {
    TRY(cp_start_random(r, start, m));
    for (int n = 0; n < m->layout.order; n++) TRY(data_seed_columns(r->problem.data, n, &m->factors[n]));
    return TENFOLD_OK;
}
