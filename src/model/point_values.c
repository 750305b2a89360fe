#include "model/point_values.h"

#include <stdlib.h>

typedef struct job {
    const model *m;
    const entry_list *list;
} job;

static int by_indices(const void *first, const void *second, void *state) {
    const entry_list *list = state;
    for (int n = 0; n < list->box.order; n++) {
        int32_t a = list->index[n][*(const int64_t *)first];
        int32_t b = list->index[n][*(const int64_t *)second];
        if (a != b) return a < b ? -1 : 1;
    }
    return 0;
}

/* `rest` is the core's contraction with the rows that these places share in the modes before this one. */
static tenfold_status descend(const job *j, int mode, void *rest, int64_t numbers, int64_t count,
                              const int64_t *places) {
    enum { MOST_ROWS = 32 }; /* in one product */
    SCOPED_POOL(scratch);
    matrix a = j->m->factors[mode].local;
    const int32_t *index = j->list->index[mode];
    matrix unfolding = matrix_over(a.type, a.columns, numbers / a.columns, rest);
    matrix rows;
    matrix product;
    TRY(matrix_create(&scratch, a.type, min64(count, min64(MOST_ROWS, a.columns)), a.columns, &rows));
    TRY(matrix_create(&scratch, a.type, rows.rows, unfolding.columns, &product));
    for (int64_t next = 0; next < count;) {
        int64_t starts[MOST_ROWS + 1] = {next};
        int64_t taken = 0;
        for (; taken < rows.rows && next < count; starts[++taken] = next) {
            matrix_copy(matrix_rows(rows, taken, 1), matrix_rows(a, index[places[next]], 1));
            while (next < count && index[places[next]] == index[places[starts[taken]]]) next++;
        }
        matrix_multiply(1, matrix_rows(rows, 0, taken), PLAIN, unfolding, PLAIN, 0, matrix_rows(product, 0, taken));
        for (int64_t k = 0; k < taken && mode + 1 < j->list->box.order; k++)
            TRY(descend(j, mode + 1, matrix_at(product, k, 0), product.columns, starts[k + 1] - starts[k],
                        places + starts[k]));
        for (int64_t k = 0; k < taken && mode + 1 == j->list->box.order; k++)
            for (int64_t i = starts[k]; i < starts[k + 1]; i++)
                matrix_axpby(1, matrix_rows(product, k, 1), 1, matrix_columns(entry_values(j->list), places[i], 1));
    }
    return TENFOLD_OK;
}

tenfold_status tucker_add_values(const model *m, const entry_list *list) {
    SCOPED_POOL(scratch);
    block core = *m->cores;
    int64_t *places = NULL;
    if (list->count == 0) return TENFOLD_OK;
    if (core.type != list->type || core.storage != C_ORDER)
        TRY(block_convert(&scratch, m->cores, list->type, C_ORDER, &core));
    TRY(POOL_NEW(&scratch, list->count, &places));
    for (int64_t i = 0; i < list->count; i++) places[i] = i;
    qsort_r(places, (size_t)list->count, sizeof *places, by_indices, (void *)list);
    return descend(&(job){m, list}, 0, core.data, box_size(&core.box), list->count, places);
}
