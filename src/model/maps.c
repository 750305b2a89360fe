#include "model/maps.h"

#include "tensor/product.h"

/* The conjugated maps over a strip of the first two modes, in the tensor's type and order, with a column a term. */
static tenfold_status form_maps(pool *owner, const block *strip, const model *m, matrix cores, matrix *thin) {
    SCOPED_POOL(scratch);
    int slow = strip->storage == C_ORDER ? 0 : 1;
    matrix rows[2];
    matrix maps;
    for (int n = 0; n < 2; n++) {
        const factor *a = &m->factors[n];
        rows[n] = matrix_rows(a->local, strip->box.start[n] - split_start(&a->rows), strip->box.extent[n]);
    }
    TRY(matrix_create(&scratch, cores.type, m->size.terms, rows[0].rows * rows[1].rows, &maps));
    for (int64_t r = 0, column = 0, entry = 0; r < m->size.terms; r++) {
        int64_t rank = term_rank_of(&m->size, 3, r, 0);
        matrix core = matrix_over(maps.type, rank, rank, matrix_at(cores, 0, entry));
        matrix half;
        TRY(matrix_product(&scratch, matrix_columns(rows[slow], column, rank), PLAIN, core, slow ? TRANSPOSED : PLAIN,
                           &half));
        matrix_multiply(1, half, PLAIN, matrix_columns(rows[1 - slow], column, rank), TRANSPOSED, 0,
                        matrix_over(maps.type, half.rows, rows[1 - slow].rows, matrix_at(maps, r, 0)));
        column += rank;
        entry += rank * rank;
    }
    return matrix_convert(owner, maps, ADJOINT, strip->type, thin);
}

/* Adds the strip's share to `sums`, which has a row for each term. */
static tenfold_status contract_strip(block strip, const model *m, matrix cores, matrix sums) {
    SCOPED_POOL(scratch);
    matrix thin;
    matrix share;
    if (!block_is_dense(&strip)) TRY(block_convert(&scratch, &strip, strip.type, strip.storage, &strip));
    TRY(form_maps(&scratch, &strip, m, cores, &thin));
    TRY(matrix_create(&scratch, strip.type, sums.rows, sums.columns, &share));
    int64_t left = strip.storage == C_ORDER ? 1 : sums.columns;
    contraction job = {strip.type, left,       thin.rows, sums.columns / left, thin.columns, strip.data,
                       thin.data,  share.data, true};
    TRY(metered_contract(m->layout.team, NULL, &job, false));
    TRY(matrix_convert(&scratch, share, PLAIN, sums.type, &share));
    matrix_axpby(1, share, 1, sums);
    return TENFOLD_OK;
}

/* One entry of every map, as it is formed and as it is used. */
static int64_t entry_bytes(const block *x, int64_t terms) {
    return terms * (dtype_bytes(x->type) + dtype_bytes(dtype_wide(x->type)));
}

/* How many entries of each map are formed at a time. In C order any strip is dense, and its maps can stay in the cache.
 * In Fortran order only the whole block is, so strips must be copied, and are for when the whole maps are too large. */
static int64_t strip_entries(const block *x, int64_t terms, int threads) {
    enum { STRIP_BYTES = 512 << 10, LEAST_ENTRIES = 1024 };
    int64_t whole = x->box.extent[0] * x->box.extent[1];
    int64_t map_bytes = entry_bytes(x, terms);
    if (x->storage == C_ORDER) return threads * max64(LEAST_ENTRIES, STRIP_BYTES / map_bytes);
    if ((double)whole * (double)map_bytes <= block_workspace_budget(x) / 3) return whole;
    return max64(1, 8L * STRIP_BYTES / (map_bytes + x->box.extent[2] * dtype_bytes(x->type)));
}

double maps_workspace_bytes(const block *x, int64_t terms) {
    return (double)min64(x->box.extent[0] * x->box.extent[1], strip_entries(x, terms, 1)) *
           (double)entry_bytes(x, terms);
}

tenfold_status maps_add(const model *m, matrix cores, const slab *part, const factor *sums) {
    SCOPED_POOL(scratch);
    const block *x = &part->x.local;
    model own = model_of_slab(m, part);
    matrix rows = slab_rows(part, 2, sums).local;
    box face = x->box;
    matrix by_term;
    face.extent[2] = min64(1, face.extent[2]);
    tiling strips = tiling_of(&face, x->storage, strip_entries(x, m->size.terms, m->layout.team->cpu.threads));
    TRY(matrix_convert(&scratch, rows, TRANSPOSED, rows.type, &by_term));
    for (int64_t i = 0; i < strips.count; i++) {
        box place = tiling_tile(&strips, i);
        place.extent[2] = x->box.extent[2];
        TRY(contract_strip(block_part(x, &place), &own, cores, by_term));
    }
    matrix_assign(rows, by_term, TRANSPOSED);
    return TENFOLD_OK;
}
