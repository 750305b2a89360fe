#include <math.h>
#include <string.h>

#include "io/archive/tile_code.h"

box field_shape_of(const box *tile) {
    box shape = {.order = 0};
    int extra = -FIELD_ORDER;
    for (int n = 0; n < tile->order; n++) extra += tile->extent[n] > 1;
    for (int n = 0; n < tile->order; n++) {
        if (tile->extent[n] == 1) continue;
        if (shape.order == 1 && extra-- > 0)
            shape.extent[0] *= tile->extent[n];
        else
            shape.extent[shape.order++] = tile->extent[n];
    }
    return shape.order > 0 ? shape : (box){1, .extent = {1}};
}

tenfold_status roles_in_field(pool *owner, tile_method method, int64_t count, const uint8_t *kinds,
                              const uint8_t **roles) {
    uint8_t *own = NULL;
    bool has_zeros = memchr(kinds, ENTRY_KNOWN, (size_t)count);
    *roles = has_zeros || memchr(kinds, ENTRY_FREE, (size_t)count) ? kinds : NULL;
    if (method == TILE_LINEAR || !has_zeros) return TENFOLD_OK;
    TRY(pool_allocate(owner, count, 1, (void *)&own));
    for (int64_t i = 0; i < count; i++) own[i] = kinds[i] == ENTRY_CODED ? ENTRY_CODED : ENTRY_FREE;
    *roles = own;
    return TENFOLD_OK;
}

static tenfold_status get_header(byte_reader *from, tile_header *head) {
    double *numbers[] = {&head->unit, &head->least, &head->most, &head->scale, &head->offset};
    int64_t method = 0;
    TRY(get_count(from, TILE_LOGARITHMIC, &method));
    head->method = (tile_method)method;
    for (int i = 0; i < COUNT_OF(numbers); i++) TRY(get_real(from, numbers[i]));
    return TENFOLD_OK;
}

/* The comparisons also take care of NaN. */
static double held_between(double least, double number, double most) {
    return number > least ? (number < most ? number : most) : least;
}

static void store_values(const tile_header *head, encoding stored, const uint8_t *kinds, const uint8_t *signs,
                         double *x, const items *result) {
    const double widest_whole = 0x1p32;
    int64_t count = box_size(&result->box);
    bool is_packed = head->scale != 1 || head->offset != 0;
    for (int64_t i = 0; i < count; i++) {
        double number = held_between(head->least, x[i], head->most);
        if (head->method == TILE_LOGARITHMIC) number = signs[i] == MARK_NEGATIVE ? -exp(number) : exp(number);
        number = kinds[i] == ENTRY_CODED ? head->unit * number : 0;
        if (is_packed) number = (number - head->offset) / head->scale;
        x[i] = stored.kind == 'f' ? number : floor(held_between(-widest_whole, number, widest_whole) + 0.5);
    }
    encoding_narrow(stored, count, x, result->data);
}

tenfold_status tile_decode_body(const engine *cpu, encoding stored, byte_reader *from, const items *result) {
    SCOPED_POOL(scratch);
    box shape = field_shape_of(&result->box);
    int64_t count = box_size(&shape);
    tile_header head;
    uint8_t *kinds = NULL;
    uint8_t *signs = NULL;
    double *numbers = NULL;
    if (!encoding_is_number(stored)) return MALFORMED();
    TRY(get_header(from, &head));
    TRY(POOL_NEW(&scratch, count, &kinds));
    TRY(POOL_NEW(&scratch, head.method == TILE_LOGARITHMIC ? count : 0, &signs));
    TRY(get_mask(from, &shape, kinds, ENTRY_FREE));
    TRY(get_mask(from, &shape, kinds, ENTRY_KNOWN));
    if (head.method == TILE_LOGARITHMIC) TRY(get_mask(from, &shape, signs, MARK_NEGATIVE));
    TRY(POOL_NEW(&scratch, count, &numbers));
    field x = {block_over(TENFOLD_FLOAT64, C_ORDER, &shape, numbers), NULL};
    TRY(roles_in_field(&scratch, head.method, count, kinds, &x.roles));
    if (head.least < head.most) TRY(field_decode(cpu, from, &x));
    store_values(&head, stored, kinds, signs, numbers, result);
    return get_marked_items(from, result, kinds, ENTRY_FREE);
}

tenfold_status tile_decode(pool *owner, const engine *cpu, encoding stored, byte_reader code, items *result) {
    SCOPED_POOL(scratch);
    box shape = field_shape_of(&result->box);
    uint8_t *flags = NULL;
    if (code.left == 0 || box_size(&shape) > MOST_TILE_ENTRIES) return MALFORMED();
    if (*code.data == TILE_EXACT) return get_items(owner, &(byte_reader){code.data + 1, code.left - 1}, result);
    TRY(pool_allocate(owner, items_room(result), 1, &result->data));
    TRY(tile_decode_body(cpu, stored, &code, result));
    TRY(POOL_NEW(&scratch, box_size(&shape), &flags));
    TRY(get_mask(&code, &shape, flags, MARK_EXCEPTION));
    return get_marked_items(&code, result, flags, MARK_EXCEPTION);
}
