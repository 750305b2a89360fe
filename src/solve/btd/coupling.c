#include "solve/btd/coupling.h"

tenfold_status coupling_create(pool *owner, const model *m, coupling *result) {
    coupling c = {.model = m, .order = m->layout.order, .terms = m->size.terms};
    tenfold_dtype wide = dtype_wide(m->type);
    int64_t room = 1;
    TRY(POOL_NEW(owner, c.terms + 1, &c.first_entry));
    for (int64_t r = 0; r < c.terms; r++) c.first_entry[r + 1] = c.first_entry[r] + box_size(&m->cores[r].box);
    for (int n = 0; n < c.order; n++) {
        int64_t widest = 0;
        TRY(POOL_NEW(owner, c.terms + 1, &c.first_column[n]));
        for (int64_t r = 0; r < c.terms; r++) {
            c.first_column[n][r + 1] = c.first_column[n][r] + m->cores[r].box.extent[n];
            widest = max64(widest, m->cores[r].box.extent[n]);
        }
        room = size_times(room, widest);
        TRY(matrix_create(owner, wide, m->factors[n].local.columns, m->factors[n].local.columns, &c.grams[n]));
    }
    for (int i = 0; i < COUNT_OF(c.buffers); i++) TRY(matrix_create(owner, wide, 1, room, &c.buffers[i]));
    const double ten_messages = 3e-4 * WORK_PER_SECOND;
    c.sharers = coupling_work(&c) > ten_messages ? m->layout.team : m->layout.team->solo;
    *result = c;
    return TENFOLD_OK;
}

tenfold_status packed_create(pool *owner, const coupling *c, int mode, packed_cores *result) {
    result->mode = mode;
    return matrix_create(owner, c->grams[0].type, 1, c->first_entry[c->terms], &result->row);
}

matrix packed_term(const coupling *c, packed_cores cores, int64_t term) {
    int64_t columns = coupling_rank(c, term, cores.mode);
    return matrix_over(cores.row.type, coupling_entries(c, term) / columns, columns,
                       matrix_at(cores.row, 0, c->first_entry[term]));
}

block packed_block(const coupling *c, packed_cores cores, int64_t term) {
    matrix unfolded = packed_term(c, cores, term);
    block core = c->model->cores[term];
    int64_t stride = unfolded.columns;
    core.data = unfolded.data;
    for (int n = c->order - 1; n >= 0; n--) {
        core.stride[n] = n == cores.mode ? 1 : stride;
        if (n != cores.mode) stride *= core.box.extent[n];
    }
    return core;
}

void pack_cores(const coupling *c, packed_cores to) {
    for (int64_t r = 0; r < c->terms; r++) {
        block core = packed_block(c, to, r);
        block_copy(&core, &c->model->cores[r]);
    }
}

void unpack_cores(const coupling *c, packed_cores from) {
    for (int64_t r = 0; r < c->terms; r++) {
        block core = packed_block(c, from, r);
        block_copy(&c->model->cores[r], &core);
    }
}

matrix coupling_carry(const coupling *c, int64_t r, int64_t s, int mode, const void *core) {
    int64_t entries = coupling_entries(c, s);
    for (int n = 0, turn = 0; n < c->order; n++) {
        if (n == mode) continue;
        matrix cross = term_block(c, c->grams[n], n, r, s);
        int64_t rest = entries / cross.columns;
        coupling_rotate(core, rest, cross, TRANSPOSED, c->buffers[turn].data);
        core = c->buffers[turn].data;
        entries = rest * cross.rows;
        turn = 1 - turn;
    }
    return matrix_over(c->buffers->type, 1, entries, core);
}

double coupling_work(const coupling *c) {
    const double call = 1500; /* the overhead of a small matrix product */
    double work = 0;
    for (int n = 0; n < c->order; n++)
        work +=
            call * (double)(c->terms * c->terms) + (double)(c->first_entry[c->terms] * c->first_column[n][c->terms]);
    return work;
}

tenfold_status coupling_others(const coupling *c, packed_cores cores, matrix others) {
    matrix_zero(others);
    for (int64_t r = 0, pair = 0; r < c->terms; r++)
        for (int64_t s = r; s < c->terms; s++) {
            if (!coupling_has_pair(c, pair++)) continue;
            matrix mine = packed_term(c, cores, r);
            matrix theirs = packed_term(c, cores, s);
            matrix carried = matrix_over(mine.type, theirs.columns, mine.rows,
                                         coupling_carry(c, r, s, cores.mode, theirs.data).data);
            matrix_multiply(coupling_weight(c, r, s), mine, TRANSPOSED, carried, ADJOINT, 0,
                            term_block(c, others, cores.mode, r, s));
        }
    return team_sum(c->sharers, 1, &(summand){others, true});
}
