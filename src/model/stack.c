#include "model/stack.h"

#include <inttypes.h>

int64_t stack_first_from(const stack *of, int64_t row) {
    int64_t first = 0;
    for (int64_t end = of->count; first < end;) {
        int64_t middle = (first + end) / 2;
        if (of->starts[middle] < row) first = middle + 1;
        if (of->starts[middle] >= row) end = middle;
    }
    return first;
}

int stack_mode_in_part(const stack *of, int64_t part, int64_t mode) {
    for (int n = 0; n < of->parts[part].rows.order; n++)
        if (of->parts[part].rows.picks[n].mode == mode) return n;
    return NO_MODE;
}

int64_t stack_parts_with(const stack *of, int64_t mode) {
    int64_t count = 0;
    for (int64_t k = 0; k < of->part_count; k++) count += stack_mode_in_part(of, k, mode) != NO_MODE;
    return count;
}

int stack_most_shared(const stack *of) {
    int most = 0;
    for (int mode = 1; mode < of->count; mode++)
        if (stack_parts_with(of, mode) > stack_parts_with(of, most)) most = mode;
    return most;
}

static bool picks_are_alike(const pick *a, const pick *b) {
    bool are_alike = a->mode == b->mode && a->indices.count == b->indices.count;
    for (int64_t i = 0; are_alike && i < a->indices.count; i++) are_alike = pick_index(a, i) == pick_index(b, i);
    return are_alike;
}

bool stacks_are_alike(const stack *a, const stack *b) {
    bool are_alike = a->count == b->count && a->part_count == b->part_count && !a->parts == !b->parts;
    for (int64_t i = 1; are_alike && i <= a->count; i++) are_alike = a->starts[i] == b->starts[i];
    for (int64_t k = 0; are_alike && a->parts && k < a->part_count; k++) {
        are_alike = a->parts[k].rows.order == b->parts[k].rows.order;
        for (int n = 0; are_alike && n < a->parts[k].rows.order; n++)
            are_alike = picks_are_alike(&a->parts[k].rows.picks[n], &b->parts[k].rows.picks[n]);
    }
    return are_alike;
}

static tenfold_status refuse_structure(void) {
    return INVALID("the structure of its parts is damaged");
}

static bool is_index(const json_t *number, int64_t length) {
    return json_is_integer(number) && json_integer_value(number) >= 0 && json_integer_value(number) < length;
}

static tenfold_status read_pick(pool *owner, const stack *all, const json_t *mode, const json_t *rows, pick *result) {
    int64_t *list = NULL;
    if (!is_index(mode, all->count)) return refuse_structure();
    int64_t length = stack_length(all, json_integer_value(mode));
    int64_t count = json_is_array(rows) ? (int64_t)json_array_size(rows) : length;
    if (json_is_array(rows)) TRY(POOL_NEW(owner, count, &list));
    for (int64_t i = 0; list && i < count; i++) {
        if (!is_index(json_array_get(rows, (size_t)i), length)) return refuse_structure();
        list[i] = json_integer_value(json_array_get(rows, (size_t)i));
    }
    *result = (pick){(int)json_integer_value(mode), {0, 1, count}, list};
    return count > 0 ? TENFOLD_OK : refuse_structure();
}

static tenfold_status read_parts(pool *owner, const json_t *parts, stack *all) {
    all->part_count = (int64_t)json_array_size(parts);
    TRY(POOL_NEW(owner, all->part_count, &all->parts));
    for (int64_t k = 0; k < all->part_count; k++) {
        const json_t *given = json_array_get(parts, (size_t)k);
        const json_t *modes = json_object_get(given, "modes");
        stacked_part *part = &all->parts[k];
        if (json_array_size(modes) < 2 || json_array_size(modes) > MAX_ORDER) return refuse_structure();
        part->rows.order = (int)json_array_size(modes);
        part->unit = json_number_value(json_object_get(given, "unit"));
        for (size_t n = 0; n < json_array_size(modes); n++)
            TRY(read_pick(owner, all, json_array_get(modes, n), json_array_get(json_object_get(given, "rows"), n),
                          &part->rows.picks[n]));
    }
    return TENFOLD_OK;
}

tenfold_status stack_read(pool *owner, const json_t *description, tenfold_kind kind, int64_t rows, stack **result) {
    bool stacks_modes = kind_table[kind].stacks_modes;
    const json_t *stretches = json_object_get(description_structure(description), stacks_modes ? "modes" : "lengths");
    int64_t count = (int64_t)json_array_size(stretches);
    int64_t *starts = NULL;
    TRY(POOL_NEW(owner, count + 1, &starts));
    for (int64_t k = 0; k < count; k++) {
        const json_t *length = json_array_get(stretches, (size_t)k);
        if (stacks_modes) length = json_object_get(length, "length");
        if (!is_index(length, INT32_MAX) || json_integer_value(length) == 0) return refuse_structure();
        starts[k + 1] = starts[k] + json_integer_value(length);
    }
    if (starts[count] != rows)
        return INVALID("its parts have %" PRId64 " rows in all, and there are %" PRId64, starts[count], rows);
    TRY(POOL_NEW(owner, 1, result));
    **result = (stack){count, starts, count, NULL};
    return stacks_modes ? read_parts(owner, json_object_get(description_structure(description), "parts"), *result)
                        : TENFOLD_OK;
}
