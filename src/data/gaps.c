#include "data/gaps.h"

#include <math.h>

#include "dist/collectives.h"
#include "gpu/device.h"
#include "kernels/elements.h"
#include "model/observed/grams.h"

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
    return box_has(&own->box, index) && mask_is_set(mask, block_offset(own, index));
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

tenfold_status gaps_count_observed(pool *owner, dataset *data, int mode, double **counts) {
    int64_t length = data->layout.shape[mode];
    const double *gaps = NULL;
    if (data->missing && data->sparse) return sparse_count_by_slice(owner, data->sparse, mode, counts);
    if (data->missing) TRY(gaps_by_slice(data, mode, &gaps));
    TRY(POOL_NEW(owner, length, counts));
    for (int64_t i = 0; i < length; i++)
        (*counts)[i] = layout_places(&data->layout) / (double)length - (gaps ? gaps[i] : 0);
    return TENFOLD_OK;
}

tenfold_status gaps_census(dataset *data, int mode, int64_t needed, slice_census *result) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    double entries = layout_places(on) / (double)on->shape[mode];
    double *counts = NULL;
    *result = (slice_census){.observed = 1};
    TRY(gaps_count_observed(&scratch, data, mode, &counts));
    for (int64_t i = 0; i < on->shape[mode]; i++) {
        double observed = counts[i];
        if (observed == 0 && result->empty++ == 0) result->first_empty = i;
        result->thin += observed > 0 && observed < (double)needed;
        result->observed = fmin(result->observed, observed / entries);
    }
    return TENFOLD_OK;
}

tenfold_status gaps_are_scattered(dataset *data, bool *result) {
    const double least_share = 0.8; /* of the pairs that would differ by chance */
    const layout *on = &data->layout;
    double observed = data_observed_share(data);
    double by_chance = 2 * observed * (1 - observed) * SAMPLES;
    TRY(count_gaps(data));
    *result = true;
    for (int n = 0; n < on->order; n++)
        *result &= on->shape[n] == 1 ||
                   elements(TENFOLD_FLOAT64)->squares(SAMPLES, data->gaps->steps[n]) > least_share * by_chance;
    return TENFOLD_OK;
}

/* Compares the two costs for each entry. About 1/p as many sweeps are needed with filling, where a slice has the share
 * p observed. A missing band needs far more. */
tenfold_status gaps_are_best_left_out(dataset *data, int64_t rank, bool *result) {
    const double reading_cost = 4;   /* in columns of a pass's arithmetic */
    const double pair_cost = 1.7;    /* measured, for each pair of columns and entry of the rarer kind */
    const double plain_passes = 1.5; /* of a sweep */
    const double filling_passes = 4;
    const layout *on = &data->layout;
    double share = data_observed_share(data);
    double pass = reading_cost + (double)rank;
    double leaving_out =
        plain_passes * pass + pair_cost * on->order * fmin(share, 1 - share) * (double)pair_index(0, rank);
    bool are_scattered = false;
    *result = data->sparse || observed_grams_fit(on->order, on->shape, rank);
    if (!*result || data->sparse || leaving_out <= filling_passes * pass / share) return TENFOLD_OK;
    TRY(gaps_are_scattered(data, &are_scattered));
    for (int n = 0; are_scattered && n < on->order; n++) {
        slice_census slices;
        TRY(gaps_census(data, n, 0, &slices));
        share = fmin(share, slices.observed);
    }
    *result = !are_scattered || leaving_out * share <= filling_passes * pass;
    return TENFOLD_OK;
}
