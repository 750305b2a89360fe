#include "solve/btd/start.h"

#include <math.h>

#include "model/planted.h"
#include "solve/btd/system.h"

tenfold_status btd_start_random(const model *m, random_key key, double norm) {
    model_randomise(m, key);
    TRY(model_normalise(m, (form_limits){0}));
    for (int64_t r = 0; r < m->size.terms; r++) {
        matrix core = block_as_row(&m->cores[r]);
        matrix_scale(core, norm / sqrt((double)m->size.terms * matrix_squares(core)));
    }
    return TENFOLD_OK;
}

static tenfold_status project_on_terms(run *r, const model *m) {
    SCOPED_POOL(scratch);
    btd_system *s = NULL;
    TRY(btd_system_create(&scratch, r->problem.data, m, &s));
    TRY(data_contract(r->problem.data, 0, &s->contracted[0]));
    TRY(btd_system_project(s, s->cores[0]));
    unpack_cores(&s->terms, s->cores[0]);
    return TENFOLD_OK;
}

tenfold_status btd_start_svd(run *r, random_key key, const model *m) {
    model_randomise(m, key);
    for (int n = 0; n < m->layout.order; n++) TRY(data_seed_columns(r->problem.data, n, &m->factors[n]));
    TRY(model_normalise(m, (form_limits){0}));
    return project_on_terms(r, m);
}
