/* With Cₙ = AₙᴴAₙ and Dₙ = AₙᴴδAₙ, core s reaches the columns of term r as Gₛ ×ₘ Cₘ[r, s]. That is its *value*. Its
 * *tangent* is the derivative of that where the core and its factors move. Each mode takes them to
 *
 *     tangent ← tangent ×ₘ Cₘ[r, s] + value ×ₘ Dₘ[r, s],    value ← value ×ₘ Cₘ[r, s].
 *
 * With the tangent Tᵣₛ through all the modes but n, ‖X‖² JᴴJ δ is
 *
 *     δAₙ Vₙ + Aₙ Zₙ,  Zₙ[s, r] = Tᵣₛ₍ₙ₎ Gᵣ₍ₙ₎ᴴ,  in a factor;    Σₛ the tangent through all the modes,  in core r.
 *
 * Cores are small, so a product's call costs as much as its arithmetic. Operands are stacked to make few of them. */
#include "solve/btd/curvature.h"

#include "kernels/padding.h"

/* Each thread has a row of every buffer. Buffers 0 and 1 take turns to hold a stack between two modes. */
enum { TANGENTS = 2, VALUES, BUFFER_COUNT };

struct btd_curvature {
    const btd_system *system;
    double unit; /* 1 / ‖X‖² */
    int threads;
    matrix changes[MAX_ORDER]; /* Dₙ */
    matrix steps[MAX_ORDER];   /* for each term s, its rows of Cₙᵀ and then of Dₙᵀ */
    matrix stacks[MAX_ORDER];  /* for each term, δG and then G, packed along the mode */
    matrix mixings[MAX_ORDER]; /* Zₙᴴ */
    matrix buffers[BUFFER_COUNT];
};

/* The most numbers that all the cores have on reaching one term. */
static int64_t arrival_room(const coupling *c) {
    int64_t room = 0;
    for (int64_t r = 0; r < c->terms; r++)
        for (int n = 0; n < c->order; n++)
            room = max64(room, coupling_entries(c, r) / coupling_rank(c, r, n) * c->first_column[n][c->terms]);
    return room;
}

tenfold_status btd_curvature_create(pool *owner, const btd_system *system, btd_curvature **result) {
    const double work_for_a_thread = 3e4; /* measured */
    const coupling *c = &system->terms;
    tenfold_dtype type = c->grams[0].type;
    int64_t most_threads = min64(system->data->layout.team->cpu.threads, c->terms);
    TRY(POOL_NEW(owner, 1, result));
    btd_curvature *h = *result;
    h->system = system;
    h->unit = 1 / (system->data->norm * system->data->norm);
    h->threads = (int)max64(1, min64(most_threads, (int64_t)(coupling_work(c) / work_for_a_thread)));
    for (int n = 0; n < c->order; n++) {
        int64_t columns = c->first_column[n][c->terms];
        TRY(matrix_create(owner, type, columns, columns, &h->changes[n]));
        TRY(matrix_create(owner, type, 2 * columns, columns, &h->steps[n]));
        TRY(matrix_create(owner, type, 1, 2 * c->first_entry[c->terms], &h->stacks[n]));
        TRY(matrix_create(owner, type, columns, columns, &h->mixings[n]));
    }
    for (int i = 0; i < BUFFER_COUNT; i++) {
        int64_t room = i < TANGENTS ? 2 * c->buffers->columns : arrival_room(c);
        TRY(matrix_create(owner, type, h->threads, padded_width(room), &h->buffers[i]));
    }
    return TENFOLD_OK;
}

/* Half 0 or 1 of each term's rows of a mode's steps becomes those of squareᵀ. */
static void set_steps(const btd_curvature *h, int mode, int half, matrix square) {
    const coupling *c = &h->system->terms;
    for (int64_t s = 0; s < c->terms; s++) {
        int64_t rank = coupling_rank(c, s, mode);
        matrix_assign(matrix_rows(h->steps[mode], 2 * c->first_column[mode][s] + half * rank, rank),
                      term_columns(c, square, mode, s), TRANSPOSED);
    }
}

/* Half 0 or 1 of each term's stack becomes its core, which is in C order. */
static void set_stack(const btd_curvature *h, int mode, int half, int64_t term, const void *core) {
    const coupling *c = &h->system->terms;
    int64_t entries = coupling_entries(c, term), rank = coupling_rank(c, term, mode);
    int64_t after = c->model->cores[term].stride[mode];
    matrix from = matrix_over(h->stacks[mode].type, entries / after, after, core);
    matrix to = matrix_over(from.type, entries / rank, rank,
                            matrix_at(h->stacks[mode], 0, 2 * c->first_entry[term] + half * entries));
    bool keeps_order = after == 1 || rank == 1;
    if (keeps_order) matrix_copy(to, matrix_over(to.type, to.rows, rank, core));
    for (int64_t i = 0; !keeps_order && i < from.rows / rank; i++)
        matrix_assign(matrix_rows(to, i * after, after), matrix_rows(from, i * rank, rank), TRANSPOSED);
}

void btd_curvature_linearise(const btd_curvature *h) {
    const coupling *c = &h->system->terms;
    for (int n = 0; n < c->order; n++) {
        set_steps(h, n, 0, c->grams[n]);
        for (int64_t s = 0; s < c->terms; s++) set_stack(h, n, 1, s, c->model->cores[s].data);
    }
}

/* As coupling_carry, for the tangent and, unless that is NULL, the value. */
static void carry(const btd_curvature *h, int thread, int64_t r, int64_t s, int mode, void *tangent, void *value) {
    const coupling *c = &h->system->terms;
    tenfold_dtype type = h->stacks[mode].type;
    int last = mode == c->order - 1 ? mode - 1 : c->order - 1;
    int64_t entries = coupling_entries(c, s);
    void *stack = matrix_at(h->stacks[mode], 0, 2 * c->first_entry[s]);
    for (int n = 0, turn = 0; n <= last; n++) {
        if (n == mode) continue;
        int64_t rank = coupling_rank(c, s, n), rest = entries / rank;
        matrix by = term_columns(c, matrix_rows(h->steps[n], 2 * c->first_column[n][s], 2 * rank), n, r);
        void *next = n == last ? tangent : matrix_at(h->buffers[turn], thread, 0);
        void *next_value = n == last ? value : dtype_advance(type, next, rest * by.columns);
        coupling_rotate(stack, rest, by, PLAIN, next);
        if (next_value)
            coupling_rotate(dtype_advance(type, stack, entries), rest, matrix_rows(by, 0, rank), PLAIN, next_value);
        stack = next;
        entries = rest * by.columns;
        turn = 1 - turn;
    }
}

/* Term r's rows of Zₙᴴ, and in the last mode its core of the product. */
static void gather_terms(const btd_curvature *h, int thread, int64_t r, int mode, matrix core) {
    const coupling *c = &h->system->terms;
    bool is_last = mode == c->order - 1;
    matrix own = packed_term(c, h->system->cores[mode], r);
    matrix tangents =
        matrix_over(own.type, h->changes[mode].rows, own.rows, matrix_at(h->buffers[TANGENTS], thread, 0));
    matrix values = matrix_over(own.type, tangents.rows, own.rows, matrix_at(h->buffers[VALUES], thread, 0));
    for (int64_t s = 0; s < c->terms; s++) {
        int64_t row = c->first_column[mode][s];
        carry(h, thread, r, s, mode, matrix_at(tangents, row, 0), is_last ? matrix_at(values, row, 0) : NULL);
    }
    int64_t first = c->first_column[mode][r];
    matrix_multiply(1, own, TRANSPOSED, tangents, ADJOINT, 0, matrix_rows(h->mixings[mode], first, own.columns));
    if (!is_last) return;
    core = matrix_over(own.type, own.rows, own.columns, core.data);
    matrix_multiply(h->unit, tangents, TRANSPOSED, matrix_rows(c->grams[mode], first, own.columns), TRANSPOSED, 0,
                    core);
    matrix_multiply(h->unit, values, TRANSPOSED, matrix_rows(h->changes[mode], first, own.columns), TRANSPOSED, 1,
                    core);
}

static void gather_share(const btd_curvature *h, int thread, const unknowns *result) {
    const coupling *c = &h->system->terms;
    int64_t end = even_split(c->terms, h->threads, thread + 1);
    for (int64_t r = even_split(c->terms, h->threads, thread); r < end; r++)
        for (int n = 0; n < c->order; n++) gather_terms(h, thread, r, n, result->parts[c->order + r].local);
}

tenfold_status btd_curvature_multiply(const btd_curvature *h, const unknowns *point, const unknowns *v,
                                      const unknowns *result) {
    const coupling *c = &h->system->terms;
    TRY(work_announce(v->team, 3 * c->order * coupling_work(c)));
    TRY(unknowns_cross(point, v, c->order, h->changes));
    for (int n = 0; n < c->order; n++) {
        set_steps(h, n, 1, h->changes[n]);
        for (int64_t s = 0; s < c->terms; s++) set_stack(h, n, 0, s, v->parts[c->order + s].local.data);
    }
#pragma omp parallel for num_threads(h->threads) if (h->threads > 1)
    for (int thread = 0; thread < h->threads; thread++) gather_share(h, thread, result);
    for (int n = 0; n < c->order; n++) {
        matrix_multiply(h->unit, v->parts[n].local, PLAIN, h->system->others[n], PLAIN, 0, result->parts[n].local);
        matrix_multiply(h->unit, point->parts[n].local, PLAIN, h->mixings[n], ADJOINT, 1, result->parts[n].local);
    }
    return TENFOLD_OK;
}

double btd_curvature_bytes(const job_share *share, const model_size *size) {
    enum { SQUARES = 4, STACKED = 2 }; /* for each mode */
    enum { BUFFERED = 2 * STACKED + 2 };
    int order = share->own.box.order;
    return order * SQUARES * gram_bytes(share, size) + (order * STACKED + BUFFERED) * cores_bytes(share, size);
}
