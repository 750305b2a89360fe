#include "data/gaps.h"

#include "dist/collectives.h"
#include "gpu/device.h"
#include "kernels/elements.h"
#include "model/observed.h"
#include "tensor/unfolding.h"
#include <math.h>

enum { SAMPLES = 1 << 12 }; /* of pairs of neighbours, in each mode */

typedef struct gap_counts {
    const layout *whole;
    double *by_slice[MAX_ORDER];
    double *steps[MAX_ORDER]; /* for each sample, 1 or −1 if just one of the pair is a gap, and otherwise 0 */
} gap_counts;

static tenfold_status add_real_parts(const slab *part, void *sum) {
    const block *own = &part->x.local;
    device_tally tally = {0};
    if (own->device) TRY(device_inspect(own, 1, &tally));
    *(double *)sum += own->device ? tally.real_sum : elements(own->type)->real_sum(box_size(&own->box), own->data);
    return TENFOLD_OK;
}

tenfold_status gaps_fill_with_mean(const dataset *data) {
    const layout *on = &data->layout;
    double sum = 0;
    TRY(slabs_visit(data_slabs(data), (pass_wishes){.accepts_device = true}, add_real_parts, &sum));
    TRY(team_total(on->team, 1, &sum));
    return data_fill(data, (filling){.constant = sum / (double)(size_product(on->order, on->shape) - data->missing)});
}

static void count_by_slice(const slab *part, int mode, double *counts) {
    sandwich sides = block_around(&part->x.local, mode);
    double *own_counts = counts + part->place.start[mode];
    int64_t length = sides.depth * sides.right;
    for (int64_t l = 0; l < sides.left; l++)
        for (int64_t i = 0; i < length; i += MASK_WORD_BITS) {
            mask_word bits = mask_bits_from(part->mask, l * length + i);
            if (length - i < MASK_WORD_BITS) bits &= ((mask_word)1 << (length - i)) - 1;
            if (i / sides.right == (i + MASK_WORD_BITS - 1) / sides.right)
                own_counts[i / sides.right] += __builtin_popcountll(bits);
            else
                for (; bits; bits &= bits - 1) own_counts[(i + __builtin_ctzll(bits)) / sides.right]++;
        }
}

static bool has_gap_at(const block *own, const mask_word *mask, const int64_t *index) {
    for (int n = 0; n < own->box.order; n++)
        if (index[n] < own->box.start[n] || index[n] >= own->box.start[n] + own->box.extent[n]) return false;
    return mask_is_set(mask, block_offset(own, index));
}

static void sample_steps(const slab *part, const layout *on, int mode, double *steps) {
    random_key key = random_branch(random_stream(0, "gaps"), mode);
    block own = slab_block(part);
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        int64_t index[MAX_ORDER] = {0};
        for (int n = 0; n < on->order; n++)
            index[n] = (int64_t)(random_uniform(key, sample * on->order + n) * (double)on->shape[n]) % on->shape[n];
        steps[sample] += has_gap_at(&own, part->mask, index);
        index[mode] = (index[mode] + 1) % on->shape[mode];
        steps[sample] -= has_gap_at(&own, part->mask, index);
    }
}

static tenfold_status count_slab(const slab *part, void *job) {
    const gap_counts *counts = job;
    for (int n = 0; n < counts->whole->order; n++) {
        count_by_slice(part, n, counts->by_slice[n]);
        sample_steps(part, counts->whole, n, counts->steps[n]);
    }
    return TENFOLD_OK;
}

static tenfold_status count_gaps(dataset *data) {
    const layout *on = &data->layout;
    gap_counts *counts = NULL;
    double *numbers = NULL;
    int64_t length = 0;
    if (data->gaps) return TENFOLD_OK;
    for (int n = 0; n < on->order; n++) length += on->shape[n] + SAMPLES;
    TRY(POOL_NEW(data->memory, 1, &counts));
    TRY(POOL_NEW(data->memory, length, &numbers));
    counts->whole = on;
    for (int64_t n = 0, first = 0; n < on->order; first += on->shape[n++] + SAMPLES) {
        counts->steps[n] = numbers + first;
        counts->by_slice[n] = numbers + first + SAMPLES;
    }
    TRY(slabs_visit(data_slabs(data), (pass_wishes){.ignores_gaps = true, .needs_only_mask = true}, count_slab,
                    counts));
    TRY(group_reduce(&on->team->all, MPI_SUM, length, numbers));
    data->gaps = counts;
    return TENFOLD_OK;
}

tenfold_status gaps_by_slice(dataset *data, int mode, const double **counts) {
    TRY(count_gaps(data));
    *counts = data->gaps->by_slice[mode];
    return TENFOLD_OK;
}

tenfold_status gaps_census(dataset *data, int mode, slice_census *result) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    double entries = layout_places(on) / (double)on->shape[mode];
    const double *counts = NULL;
    *result = (slice_census){.observed = 1};
    TRY(data->sparse ? sparse_count_by_slice(&scratch, data->sparse, mode, (double **)&counts)
                     : gaps_by_slice(data, mode, &counts));
    for (int64_t i = 0; i < on->shape[mode]; i++) {
        double share = data->sparse ? counts[i] / entries : 1 - counts[i] / entries;
        if (share == 0 && result->empty++ == 0) result->first_empty = i;
        if (share == 0 || share >= result->observed) continue;
        result->sparsest = i;
        result->observed = share;
    }
    return TENFOLD_OK;
}

tenfold_status gaps_count_thin_slices(const dataset *data, int mode, int64_t needed, int64_t *count) {
    SCOPED_POOL(scratch);
    double *listed = NULL;
    TRY(sparse_count_by_slice(&scratch, data->sparse, mode, &listed));
    *count = 0;
    for (int64_t i = 0; i < data->layout.shape[mode]; i++) *count += listed[i] > 0 && listed[i] < (double)needed;
    return TENFOLD_OK;
}

tenfold_status gaps_are_scattered(dataset *data, bool *result) {
    const layout *on = &data->layout;
    double observed = data_observed_share(data);
    double by_chance = 2 * observed * (1 - observed) * SAMPLES;
    TRY(count_gaps(data));
    *result = true;
    for (int n = 0; n < on->order; n++)
        *result &=
            on->shape[n] == 1 || elements(TENFOLD_FLOAT64)->squares(SAMPLES, data->gaps->steps[n]) > 0.8 * by_chance;
    return TENFOLD_OK;
}

/* Compares the two costs for each entry. About 1/p as many sweeps are needed with filling, where a slice has the share
 * p observed. A missing band needs far more. */
tenfold_status gaps_are_best_left_out(dataset *data, int64_t rank, bool *result) {
    const double reading_cost = 4;   /* in columns of a pass's arithmetic */
    const double pair_cost = 6;      /* measured, for each pair of columns and run of observed entries */
    const double plain_passes = 1.5; /* of a sweep */
    const double filling_passes = 4;
    const layout *on = &data->layout;
    double share = data_observed_share(data);
    double pass = reading_cost + (double)rank;
    double leaving_out =
        plain_passes * pass + pair_cost * on->order * share * (1 - share) * (double)pair_index(0, rank);
    bool are_scattered = false;
    *result = data->sparse || observed_grams_fit(on->order, on->shape, rank);
    if (!*result || data->sparse || leaving_out <= filling_passes * pass / share) return TENFOLD_OK;
    TRY(gaps_are_scattered(data, &are_scattered));
    for (int n = 0; are_scattered && n < on->order; n++) {
        slice_census slices;
        TRY(gaps_census(data, n, &slices));
        share = fmin(share, slices.empty ? 0 : slices.observed);
    }
    *result = !are_scattered || leaving_out * share <= filling_passes * pass;
    return TENFOLD_OK;
}

typedef struct gram_sums {
    const dataset *data;
    const model *basis;
    slice_index slice;
    matrix whole, in_gaps;
} gram_sums;

/* The slab's part of the slice, as ones for the gaps and zeros for the rest, on all the processes along its mode. */
static tenfold_status share_gaps(pool *owner, const gram_sums *sums, const slab *part, block *result) {
    int mode = sums->slice.mode;
    const split *rows = &sums->data->layout.modes[mode];
    int holder = split_part_of(rows, sums->slice.index);
    sandwich sides = block_around(&part->x.local, mode);
    box face = part->x.local.box;
    face.extent[mode] = 1;
    TRY(block_create(owner, TENFOLD_FLOAT32, part->x.local.storage, &face, result));
    float *is_gap = result->data;
    int64_t depth = sums->slice.index - part->place.start[mode];
    for (int64_t l = 0; holder == rows->along.rank && l < sides.left; l++)
        for (int64_t r = 0; r < sides.right; r++)
            is_gap[l * sides.right + r] = mask_is_set(part->mask, (l * sides.depth + depth) * sides.right + r);
    return group_broadcast(&rows->along, holder, box_size(&face) * (int64_t)sizeof *is_gap, is_gap);
}

static tenfold_status add_gram(const tensor *x, int mode, matrix sum) {
    SCOPED_POOL(scratch);
    matrix gram;
    TRY(unfolding_gram(&scratch, &(unfolding){tensor_slabs(x), mode, .side = sum.rows}, &gram));
    matrix_axpby(1, gram, 1, sum);
    return TENFOLD_OK;
}

static tenfold_status add_piece(const gram_sums *sums, const model *basis, slab *piece, block is_gap) {
    SCOPED_POOL(scratch);
    int mode = sums->slice.mode;
    block *values = &piece->x.local;
    model own = model_of_slab(basis, piece);
    block weights;
    TRY(block_create(&scratch, values->type, values->storage, &values->box, values));
    TRY(block_create(&scratch, values->type, values->storage, &piece->place, &weights));
    TRY(model_reconstruct(&own, &piece->x));
    TRY(add_gram(&piece->x, mode, sums->whole));
    is_gap.box.start[mode] = piece->place.start[mode];
    is_gap.box.extent[mode] = piece->place.extent[mode];
    is_gap.stride[mode] = 0;
    block_copy(&weights, &is_gap);
    matrix_hadamard(block_as_row(values), block_as_row(&weights));
    return add_gram(&piece->x, mode, sums->in_gaps);
}

/* The model's values may outnumber the slab's entries, so they are made in pieces. */
static slab_grid pieces_of(const layout *on, memory_order storage, int whole_mode) {
    enum { PIECE_ENTRIES = 1 << 17 };
    box step = layout_largest_box(on);
    int64_t rows = step.extent[whole_mode];
    step.extent[whole_mode] = 1;
    tiling tiles = tiling_of(&step, storage, max64(1, PIECE_ENTRIES / rows));
    step = tiling_tile(&tiles, 0);
    step.extent[whole_mode] = on->shape[whole_mode];
    return slab_grid_of(on, storage, step.extent, NULL);
}

static tenfold_status add_slice_grams(const slab *part, void *job) {
    SCOPED_POOL(scratch);
    const gram_sums *sums = job;
    int mode = sums->slice.mode;
    const split *rows = &sums->basis->layout.modes[mode];
    slab across = *part;
    block is_gap;
    across.x.layout.modes[mode] = *rows;
    across.x.layout.shape[mode] = rows->length;
    across.place.start[mode] = split_start(rows);
    across.place.extent[mode] = split_count(rows);
    model basis = model_of_slab(sums->basis, &across);
    slab_grid pieces = pieces_of(&basis.layout, part->x.local.storage, mode);
    TRY(share_gaps(&scratch, sums, part, &is_gap));
    for (int64_t i = 0; i < pieces.count; i++) {
        SCOPED_POOL(own);
        slab piece;
        TRY(slab_grid_slab(&own, &pieces, i, basis.type, part->x.local.storage, NULL, &piece));
        TRY(add_piece(sums, &basis, &piece, is_gap));
    }
    return TENFOLD_OK;
}

tenfold_status gaps_slice_grams(const dataset *data, const model *basis, slice_index slice, matrix whole,
                                matrix in_gaps) {
    matrix_zero(whole);
    matrix_zero(in_gaps);
    return slabs_visit(data_slabs(data), (pass_wishes){.only = &slice, .ignores_gaps = true, .needs_only_mask = true},
                       add_slice_grams, &(gram_sums){data, basis, slice, whole, in_gaps});
}
