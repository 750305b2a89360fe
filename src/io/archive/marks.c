#include "io/archive/marks.h"

#include <string.h>

/* Land is the same at every time, and a mask is kept once along such modes. */
static bool repeats_along(const box *shape, int mode, const uint8_t *flags, uint8_t mark) {
    int64_t right = size_product(shape->order - mode - 1, shape->extent + mode + 1);
    int64_t period = right * shape->extent[mode];
    for (int64_t first = 0, count = box_size(shape); first < count; first += period) {
        bool differs = false;
        for (int64_t i = first + right; i < first + period; i++)
            differs |= (flags[i] == mark) != (flags[i - right] == mark);
        if (differs) return false;
    }
    return true;
}

/* Copies between the flags and the collapsed mask, which it `reads` or writes. */
static void pair_rows(const box *shape, unsigned repeated, const block *bits, uint8_t *flags, uint8_t mark,
                      bool reads) {
    block spread = block_spread(bits, repeated, shape);
    int last = shape->order - 1;
    for (int64_t start = 0, count = box_size(shape); start < count; start += shape->extent[last]) {
        double *row = spread.data;
        bool is_first = true;
        for (int64_t n = last - 1, rest = start / shape->extent[last]; n >= 0; rest /= shape->extent[n--]) {
            row += rest % shape->extent[n] * spread.stride[n];
            is_first &= !(repeated >> n & 1U) || rest % shape->extent[n] == 0;
        }
        for (int64_t i = 0; reads && i < shape->extent[last]; i++)
            flags[start + i] = row[i * spread.stride[last]] != 0 ? mark : flags[start + i];
        for (int64_t i = 0; !reads && is_first && i < shape->extent[last]; i++)
            row[i * spread.stride[last]] = flags[start + i] == mark;
    }
}

tenfold_status put_mask(byte_writer *to, const box *shape, const uint8_t *flags, uint8_t mark) {
    SCOPED_POOL(scratch);
    unsigned repeated = 0;
    block bits;
    if (!memchr(flags, mark, (size_t)box_size(shape))) return put_count(to, 0);
    for (int n = 0; n < shape->order; n++) repeated |= (unsigned)repeats_along(shape, n, flags, mark) << n;
    box collapsed = box_collapse(*shape, repeated);
    TRY(block_create(&scratch, TENFOLD_FLOAT64, C_ORDER, &collapsed, &bits));
    pair_rows(shape, repeated, &bits, (uint8_t *)flags, mark, false);
    TRY(put_count(to, 1 + repeated));
    return put_levels(to, &bits, NULL);
}

tenfold_status get_mask(byte_reader *from, const box *shape, uint8_t *flags, uint8_t mark) {
    SCOPED_POOL(scratch);
    int64_t form = 0;
    block bits;
    TRY(get_count(from, 1 + every_mode(shape->order), &form));
    if (form == 0) return TENFOLD_OK;
    box collapsed = box_collapse(*shape, (unsigned)form - 1);
    TRY(block_create(&scratch, TENFOLD_FLOAT64, C_ORDER, &collapsed, &bits));
    TRY(get_levels(from, &bits, NULL));
    pair_rows(shape, (unsigned)form - 1, &bits, flags, mark, true);
    return TENFOLD_OK;
}

/* Where they are all the same, as fill values are, one stands for all. */
tenfold_status put_marked_items(byte_writer *to, const items *x, const uint8_t *flags, uint8_t mark) {
    SCOPED_POOL(scratch);
    size_t bytes = (size_t)x->item_bytes;
    int64_t count = box_size(&x->box);
    const uint8_t *first = memchr(flags, mark, (size_t)count);
    if (!first) return TENFOLD_OK;
    const char *model = (char *)x->data + (first - flags) * x->item_bytes;
    bool differ = false;
    byte_writer all = {.memory = &scratch};
    for (int64_t i = 0; !differ && i < count; i++)
        differ = flags[i] == mark && memcmp((char *)x->data + i * x->item_bytes, model, bytes) != 0;
    TRY(put_count(to, differ));
    if (!differ) return put_bytes(to, x->item_bytes, model);
    for (int64_t i = 0; i < count; i++)
        if (flags[i] == mark) TRY(put_bytes(&all, x->item_bytes, (char *)x->data + i * x->item_bytes));
    return put_deflated(to, all.count / x->item_bytes, x->item_bytes, all.data);
}

tenfold_status get_marked_items(byte_reader *from, const items *x, const uint8_t *flags, uint8_t mark) {
    SCOPED_POOL(scratch);
    int64_t count = box_size(&x->box);
    int64_t differ = 0;
    byte_reader all;
    const void *item = NULL;
    if (!memchr(flags, mark, (size_t)count)) return TENFOLD_OK;
    TRY(get_count(from, 1, &differ));
    TRY(differ ? get_deflated(&scratch, from, items_room(x), x->item_bytes, &all)
               : get_bytes(from, x->item_bytes, (void *)&item));
    for (int64_t i = 0; i < count; i++) {
        if (flags[i] != mark) continue;
        if (differ) TRY(get_bytes(&all, x->item_bytes, (void *)&item));
        memcpy((char *)x->data + i * x->item_bytes, item, (size_t)x->item_bytes);
    }
    return TENFOLD_OK;
}
