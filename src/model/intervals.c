#include "model/intervals.h"

tenfold_status intervals_create(pool *owner, const model *m, unsigned modes, intervals **result) {
    TRY(POOL_NEW(owner, 1, result));
    (*result)->modes = modes;
    for (int n = 0; n < m->layout.order; n++) {
        const factor *a = &m->factors[n];
        if (!(modes & 1U << n)) continue;
        TRY(factor_create(owner, &a->rows, m->type, a->local.columns, &(*result)->lower[n]));
        TRY(factor_create(owner, &a->rows, m->type, a->local.columns, &(*result)->upper[n]));
    }
    return TENFOLD_OK;
}

tenfold_status intervals_clone(pool *owner, const model *m, const intervals *from, intervals **result) {
    TRY(intervals_create(owner, m, from->modes, result));
    for (int n = 0; n < m->layout.order; n++) {
        if (!(from->modes & 1U << n)) continue;
        matrix_copy((*result)->lower[n].local, from->lower[n].local);
        matrix_copy((*result)->upper[n].local, from->upper[n].local);
    }
    return TENFOLD_OK;
}
