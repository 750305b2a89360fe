/* Laplace's equation in the gaps, roughly, by one way down and up a pyramid of coarser grids. It keeps to the modes
 * along which the mask varies. A mask that is the same at every time then gets the same linear map at each, which keeps
 * the rank in time. */
#include "coding/inpaint.h"

#include <string.h>

#include "coding/stencil.h"

static bool is_free(const field *x, int64_t i) {
    return x->roles[i] == ENTRY_FREE;
}

static unsigned varying_modes(const field *x) {
    unsigned modes = 0;
    for (int n = 0; n < x->values.box.order; n++) {
        sandwich sides = block_around(&x->values, n);
        bool varies = false;
        for (int64_t left = 0; !varies && left < sides.left; left++) {
            int64_t first = left * sides.depth * sides.right;
            for (int64_t i = first + sides.right; i < first + sides.depth * sides.right; i++)
                varies |= is_free(x, i) != is_free(x, i - sides.right);
        }
        modes |= (unsigned)varies << n;
    }
    return modes;
}

/* Gauss-Seidel sweeps, in turn forward and backward. */
static void relax(const field *x, unsigned modes) {
    enum { SWEEPS = 4 };
    const block *on = &x->values;
    int last = on->box.order - 1;
    int64_t length = on->box.extent[last];
    int64_t rows = box_size(&on->box) / length;
    for (int64_t turn = 0; turn < SWEEPS * rows; turn++) {
        bool is_back = turn / rows % 2;
        int64_t start = (is_back ? rows - 1 - turn % rows : turn % rows) * length;
        int64_t index[FIELD_ORDER];
        int64_t steps[2 * FIELD_ORDER];
        int count = 0;
        stencil_locate(on, start, index);
        for (int n = 0; n < last; n++) {
            if (modes >> n & 1U && index[n] > 0) steps[count++] = -on->stride[n];
            if (modes >> n & 1U && index[n] + 1 < on->box.extent[n]) steps[count++] = on->stride[n];
        }
        double *row = (double *)on->data + start;
        double share = 1.0 / (count + (modes >> last & 1U ? 2 : 0));
        for (int64_t k = 0; k < length; k++) {
            int64_t i = is_back ? length - 1 - k : k;
            if (!is_free(x, start + i)) continue;
            double sum = modes >> last & 1U ? row[max64(0, i - 1)] + row[min64(i + 1, length - 1)] : 0;
            for (int s = 0; s < count; s++) sum += row[i + steps[s]];
            row[i] = share * sum;
        }
    }
}

/* The place in the coarser grid of the start of a row. */
static int64_t coarse_row(const block *fine, const block *coarse, unsigned modes, int64_t start) {
    int64_t index[FIELD_ORDER];
    stencil_locate(fine, start, index);
    for (int n = 0; n < fine->box.order; n++) index[n] >>= modes >> n & 1U;
    return block_offset(coarse, index);
}

/* Each entry is the mean of those under it that are not free. */
static tenfold_status coarsen(pool *owner, const field *x, unsigned modes, field *result) {
    box half = x->values.box;
    int last = half.order - 1;
    uint8_t *counts = NULL;
    for (int n = 0; n <= last; n++) half.extent[n] = modes >> n & 1U ? (half.extent[n] + 1) / 2 : half.extent[n];
    TRY(block_create(owner, TENFOLD_FLOAT64, C_ORDER, &half, &result->values));
    TRY(POOL_NEW(owner, box_size(&half), &counts));
    const double *values = x->values.data;
    double *sums = memset(result->values.data, 0, (size_t)box_size(&half) * sizeof *sums);
    for (int64_t start = 0; start < box_size(&x->values.box); start += x->values.box.extent[last]) {
        int64_t under = coarse_row(&x->values, &result->values, modes, start);
        for (int64_t i = 0; i < x->values.box.extent[last]; i++) {
            if (is_free(x, start + i)) continue;
            sums[under + (i >> (modes >> last & 1U))] += values[start + i];
            counts[under + (i >> (modes >> last & 1U))]++;
        }
    }
    for (int64_t i = 0, count = box_size(&half); i < count; i++) {
        sums[i] /= counts[i] ? counts[i] : 1;
        counts[i] = counts[i] ? ENTRY_KNOWN : ENTRY_FREE;
    }
    result->roles = counts;
    return TENFOLD_OK;
}

tenfold_status field_inpaint(const field *x) {
    SCOPED_POOL(scratch);
    unsigned modes = x->roles ? varying_modes(x) : 0;
    int last = x->values.box.order - 1;
    double *values = x->values.data;
    field coarse;
    if (modes == 0) return TENFOLD_OK;
    TRY(coarsen(&scratch, x, modes, &coarse));
    TRY(field_inpaint(&coarse));
    for (int64_t start = 0; start < box_size(&x->values.box); start += x->values.box.extent[last]) {
        const double *under = (double *)coarse.values.data + coarse_row(&x->values, &coarse.values, modes, start);
        for (int64_t i = 0; i < x->values.box.extent[last]; i++)
            if (is_free(x, start + i)) values[start + i] = under[i >> (modes >> last & 1U)];
    }
    relax(x, modes);
    return TENFOLD_OK;
}
