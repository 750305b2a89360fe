#include "tensor/gaps.h"

#include <string.h>

#include "dist/collectives.h"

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
