/* The rows z are formed for a stretch of a slice's places at a time. They serve all the slices, each of which sums
 * the outer products of those at its own entries. */
#include <string.h>

#include "kernels/gaps.h"
#include "model/observed/ways.h"

/* The rows z and the sums of so many slices stay in the second-level cache together. */
enum { SLICES = 2 * MASK_WORD_BITS };

typedef struct traversal {
    const slab *part;
    int mode;
    const matrix *rows;
    sandwich sides;
    bool visits_gaps;
    matrix whole; /* the Gram matrix of a slice that has no gaps */
    matrix sums;
} traversal;

/* What a thread holds for the slices that it works on. */
typedef struct slice_batch {
    int64_t first, count;
    mask_word visited[SLICES][CHOICE_WORDS]; /* among the places of the stretch */
    matrix z, squares;
} slice_batch;

static mask_word visited_bits(const traversal *t, int64_t first, int64_t most) {
    mask_word bits = mask_bits_from(t->part->mask, first) ^ (t->visits_gaps ? 0 : ~(mask_word)0);
    return most < MASK_WORD_BITS ? bits & (((mask_word)1 << most) - 1) : bits;
}

/* Where the slices are neighbours in memory. */
static void mark_across(const traversal *t, slice_batch *b, int64_t first_place, int64_t places) {
    for (int64_t place = 0; place < places; place += MASK_WORD_BITS)
        for (int64_t slice = 0; slice < b->count; slice += MASK_WORD_BITS) {
            mask_word square[MASK_WORD_BITS] = {0};
            int64_t first_bit = (first_place + place) * t->sides.depth + b->first + slice;
            for (int64_t i = 0; i < min64(MASK_WORD_BITS, places - place); i++)
                square[i] = visited_bits(t, first_bit + i * t->sides.depth, b->count - slice);
            mask_transpose(square);
            for (int i = 0; i < MASK_WORD_BITS; i++) b->visited[slice + i][place / MASK_WORD_BITS] = square[i];
        }
}

/* Where some of a slice's places are. */
static void mark_along(const traversal *t, slice_batch *b, int64_t first_place, int64_t places) {
    int64_t right = t->sides.right;
    memset(b->visited, 0, (size_t)b->count * sizeof *b->visited);
    for (int64_t place = 0, count = 0; place < places; place += count) {
        int64_t r = (first_place + place) % right;
        int64_t first_bit = ((first_place + place) / right * t->sides.depth + b->first) * right + r;
        count = min64(min64(right - r, places - place), MASK_WORD_BITS - place % MASK_WORD_BITS);
        for (int64_t slice = 0; slice < b->count; slice++)
            b->visited[slice][place / MASK_WORD_BITS] |= visited_bits(t, first_bit + slice * right, count)
                                                         << place % MASK_WORD_BITS;
    }
}

static void form_rows(const traversal *t, const box *stretch, matrix z) {
    matrix parts[MAX_ORDER];
    int count = 0;
    for (int axis = 0; axis < stretch->order; axis++) {
        int n = axis_mode(t->part->x.local.storage, stretch->order, axis);
        if (n != t->mode) parts[count++] = matrix_rows(t->rows[n], stretch->start[n], stretch->extent[n]);
    }
    matrix_khatri_rao(count, parts, matrix_columns(matrix_rows(z, 0, box_size(stretch)), 0, t->whole.columns));
}

static void add_triangles(const traversal *t, const slice_batch *b) {
    for (int64_t slice = 0; slice < b->count; slice++)
        for (int64_t s = 0; s < t->whole.rows; s++) {
            matrix sums = matrix_columns(matrix_rows(t->sums, b->first + slice, 1), pair_index(0, s), s + 1);
            matrix visited = matrix_columns(matrix_rows(b->squares, slice * b->z.columns + s, 1), 0, s + 1);
            if (t->visits_gaps) matrix_axpby(1, matrix_columns(matrix_rows(t->whole, s, 1), 0, s + 1), -1, visited);
            matrix_axpby(1, visited, 1, sums);
        }
}

static void visit_batch(const traversal *t, slice_batch *b) {
    const block *x = &t->part->x.local;
    const gap_loops *loops = kernel_gap_loops(t->part->x.layout.team->cpu.kernel, b->z.type);
    box one_slice = box_whole(x->box.order, x->box.extent);
    one_slice.extent[t->mode] = 1;
    tiling stretches = tiling_of(&one_slice, x->storage, MOST_CHOSEN_ROWS);
    matrix_zero(b->squares);
    for (int64_t i = 0, first_place = 0; i < stretches.count; i++) {
        box stretch = tiling_tile(&stretches, i);
        form_rows(t, &stretch, b->z);
        (t->sides.right == 1 ? mark_across : mark_along)(t, b, first_place, box_size(&stretch));
        chosen_rows rows = {NULL, ceil_div(box_size(&stretch), MASK_WORD_BITS), t->whole.columns, b->z.columns,
                            b->z.data};
        for (int64_t slice = 0; slice < b->count; slice++) {
            rows.bits = b->visited[slice];
            loops->add_gram(&rows, matrix_at(b->squares, slice * rows.width, 0));
        }
        first_place += box_size(&stretch);
    }
    add_triangles(t, b);
}

static tenfold_status visit_slices(const traversal *t, int64_t first, int64_t end) {
    SCOPED_POOL(scratch);
    int64_t width = padded_width(t->whole.columns);
    int64_t most = min64(end - first, SLICES);
    slice_batch b = {.first = first};
    TRY(matrix_create(&scratch, t->sums.type, min64(MOST_CHOSEN_ROWS, t->sides.left * t->sides.right), width, &b.z));
    TRY(matrix_create(&scratch, t->sums.type, most * width, width, &b.squares));
    for (; b.first < end; b.first += most) {
        b.count = min64(most, end - b.first);
        visit_batch(t, &b);
    }
    return TENFOLD_OK;
}

tenfold_status grams_by_entries(const slab *part, int mode, const matrix *rows, bool visits_gaps, matrix sums) {
    SCOPED_POOL(scratch);
    traversal t = {part, mode, rows, block_around(&part->x.local, mode), visits_gaps, .sums = sums};
    int shares = (int)min64(part->x.layout.team->cpu.threads, t.sides.depth);
    first_failure failure = {0};
    matrix gram;
    TRY(matrix_create(&scratch, sums.type, rows[mode].columns, rows[mode].columns, &t.whole));
    TRY(matrix_clone(&scratch, t.whole, &gram));
    matrix_fill(t.whole, 1);
    for (int n = 0; visits_gaps && n < part->place.order; n++) {
        if (n == mode) continue;
        matrix_cross(rows[n], rows[n], gram);
        matrix_hadamard(t.whole, gram);
    }
#pragma omp parallel for num_threads(shares)
    for (int share = 0; share < shares; share++)
        failure_note(&failure, visit_slices(&t, even_split(t.sides.depth, shares, share),
                                            even_split(t.sides.depth, shares, share + 1)));
    return failure_raise(&failure);
}
