/* Rows of the design. */
#include "kernels/double/loops.h"
#include "kernels/double/products.h"

INLINE const double *row_at(const picked_rows *from, int32_t index) {
    return (const double *)from->data + index * from->stride;
}

INLINE void khatri_rao_rows(const design *from, int others, int64_t width, const int32_t *const *index, int64_t count,
                            double *restrict z) {
    for (int64_t j = 0; j < count; j++, z += width)
        for (int64_t r = 0; r < width; r += LANES) {
            vector product = load(from->scales + r);
            for (int k = 0; k < others; k++) product *= load(row_at(&from->other[k], index[k][j]) + r);
            store(z + r, product);
        }
}

/* Each term's product grows backwards, in place. */
static void kronecker_row(const design *from, const int32_t *const *index, int64_t j, double *product) {
    int64_t first[MAX_ORDER] = {0};
    for (int64_t term = 0; term < from->terms; term++) {
        int64_t length = 1;
        *product = 1;
        for (int k = 0; k < from->others; k++) {
            int64_t rank = from->ranks[term * from->others + k];
            const double *row = row_at(&from->other[k], index[k][j]) + first[k];
            for (int64_t slow = length - 1; slow >= 0; slow--) {
                double factor = product[slow];
                for (int64_t r = 0; r < rank; r++) product[slow * rank + r] = factor * row[r];
            }
            length *= rank;
            first[k] += rank;
        }
        product += length;
    }
}

static void rows_of_terms(const design *from, const int32_t *const *index, int64_t count, double *z, double *products) {
    int64_t width = padded_width(from->width);
    if (!from->cores) memset(z, 0, (size_t)(count * width) * sizeof *z);
    for (int64_t j = 0; !from->cores && j < count; j++) kronecker_row(from, index, j, z + j * width);
    for (int64_t first = 0; from->cores && first < count; first += PANEL_ROWS) {
        int64_t rows = min64(PANEL_ROWS, count - first);
        for (int64_t j = 0; j < rows; j++) kronecker_row(from, index, first + j, products + j * from->products);
        multiply_small((small_product){rows, from->products, width, products, from->cores, z + first * width,
                                       from->products, width, width, false, false},
                       NULL);
    }
}

/* Rows are a vector or two long, so the usual sizes have loops of their own. */
void TUNED(design_rows)(const design *from, const int32_t *const *index, int64_t count, double *z, double *workspace) {
    const design copy = *from; /* which no store can be taken to change */
    int64_t width = padded_width(copy.width);
    if (!copy.scales)
        rows_of_terms(from, index, count, z, workspace);
    else if (copy.others == 2 && width == WIDEST_VECTOR)
        khatri_rao_rows(&copy, 2, WIDEST_VECTOR, (const int32_t *[]){index[0], index[1]}, count, z);
    else if (copy.others == 2)
        khatri_rao_rows(&copy, 2, width, (const int32_t *[]){index[0], index[1]}, count, z);
    else if (copy.others == 3)
        khatri_rao_rows(&copy, 3, width, (const int32_t *[]){index[0], index[1], index[2]}, count, z);
    else if (copy.others == 4)
        khatri_rao_rows(&copy, 4, width, (const int32_t *[]){index[0], index[1], index[2], index[3]}, count, z);
    else
        khatri_rao_rows(&copy, copy.others, width, index, count, z);
}
