#include "tensor/gaps.h"

#include <string.h>

#include "dist/collectives.h"
#include "kernels/elements.h"

tenfold_status gaps_fill_with_mean(const dataset *data) {
    const block *own = &data->x.local;
    const layout *on = &data->x.layout;
    double sum = elements(own->type)->real_sum(box_size(&own->box), own->data);
    TRY(team_total(on->team, 1, &sum));
    double mean = sum / (double)(size_product(on->order, on->shape) - data->missing);
    elements(own->type)->set_missing(box_size(&own->box), own->data, data->mask, mean);
    return TENFOLD_OK;
}

tenfold_status gaps_by_slice(const dataset *data, int mode, double *counts) {
    const block *own = &data->x.local;
    sandwich sides = block_around(own, mode);
    double *own_counts = counts + own->box.start[mode];
    int64_t length = sides.depth * sides.right;
    memset(counts, 0, (size_t)data->x.layout.shape[mode] * sizeof *counts);
    for (int64_t l = 0; l < sides.left; l++)
        for (int64_t i = 0; i < length; i += MASK_WORD_BITS) {
            mask_word bits = mask_bits_from(data->mask, l * length + i);
            if (length - i < MASK_WORD_BITS) bits &= ((mask_word)1 << (length - i)) - 1;
            if (i / sides.right == (i + MASK_WORD_BITS - 1) / sides.right)
                own_counts[i / sides.right] += __builtin_popcountll(bits);
            else
                for (; bits; bits &= bits - 1) own_counts[(i + __builtin_ctzll(bits)) / sides.right]++;
        }
    return group_reduce(&data->x.layout.team->all, MPI_SUM, data->x.layout.shape[mode], counts);
}

tenfold_status gaps_census(const dataset *data, int mode, slice_census *result) {
    SCOPED_POOL(scratch);
    const layout *on = &data->x.layout;
    double entries = (double)size_product(on->order, on->shape) / (double)on->shape[mode];
    double *gaps = NULL;
    *result = (slice_census){.observed = 1};
    TRY(POOL_NEW(&scratch, on->shape[mode], &gaps));
    TRY(gaps_by_slice(data, mode, gaps));
    for (int64_t i = 0; i < on->shape[mode]; i++) {
        if (gaps[i] == entries && result->empty++ == 0) result->first_empty = i;
        if (gaps[i] == entries || 1 - gaps[i] / entries >= result->observed) continue;
        result->sparsest = i;
        result->observed = 1 - gaps[i] / entries;
    }
    return TENFOLD_OK;
}

tenfold_status gaps_keep_alone(const dataset *data, int mode, int64_t slice, const tensor *x) {
    SCOPED_POOL(scratch);
    const split *rows = &data->x.layout.modes[mode];
    sandwich from = block_around(&data->x.local, mode);
    sandwich to = block_around(&x->local, mode);
    int holder = 0;
    bool *is_gap = NULL;
    while (split_start_of(rows, holder + 1) <= slice) holder++;
    TRY(POOL_NEW(&scratch, from.left * from.right, &is_gap));
    for (int64_t l = 0; holder == rows->along.rank && l < from.left; l++)
        for (int64_t r = 0; r < from.right; r++)
            is_gap[l * from.right + r] =
                mask_is_set(data->mask, (l * from.depth + slice - split_start(rows)) * from.right + r);
    TRY(group_broadcast(&rows->along, holder, from.left * from.right, is_gap));
    for (int64_t row = 0; row < to.left * to.depth; row++)
        for (int64_t r = 0; r < to.right; r++)
            if (!is_gap[row / to.depth * to.right + r])
                memset(dtype_advance(x->local.type, x->local.data, row * to.right + r), 0,
                       (size_t)dtype_bytes(x->local.type));
    return TENFOLD_OK;
}

static bool is_own_gap(const dataset *data, const int64_t *index) {
    const block *own = &data->x.local;
    for (int n = 0; n < own->box.order; n++)
        if (index[n] < own->box.start[n] || index[n] >= own->box.start[n] + own->box.extent[n]) return false;
    return mask_is_set(data->mask, block_offset(own, index));
}

/* 1 or −1 if this process holds a gap at the sample's place or at its neighbour along the mode, and 0 for both. */
static double step_at_sample(const dataset *data, int64_t sample, int mode) {
    const layout *on = &data->x.layout;
    random_key key = random_branch(random_stream(0, "gaps"), mode);
    int64_t index[MAX_ORDER] = {0};
    for (int n = 0; n < on->order; n++)
        index[n] = (int64_t)(random_uniform(key, sample * on->order + n) * (double)on->shape[n]) % on->shape[n];
    bool here = is_own_gap(data, index);
    index[mode] = (index[mode] + 1) % on->shape[mode];
    return here - is_own_gap(data, index);
}

tenfold_status gaps_are_scattered(const dataset *data, bool *result) {
    enum { SAMPLES = 1 << 12 };
    SCOPED_POOL(scratch);
    const layout *on = &data->x.layout;
    double observed = dataset_observed_share(data);
    double by_chance = 2 * observed * (1 - observed) * SAMPLES;
    matrix steps;
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, 1, SAMPLES, &steps));
    *result = true;
    for (int n = 0; n < on->order && *result; n++) {
        for (int64_t i = 0; i < SAMPLES; i++) matrix_set(steps, 0, i, step_at_sample(data, i, n));
        TRY(group_sum(&on->team->all, steps));
        *result = on->shape[n] == 1 || matrix_squares(steps) > 0.8 * by_chance;
    }
    return TENFOLD_OK;
}
