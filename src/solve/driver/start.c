#include "solve/driver/start.h"

#include <inttypes.h>
#include <string.h>

#include "model/packed.h"

static tenfold_status check_size(const model *start, const selection *s, const model_size *size) {
    int order = start->layout.order;
    bool is_sized_alike = strcmp(kind_of(&start->size)->size_option, kind_of(size)->size_option) == 0;
    bool is_as_large = start->size.terms == size->terms;
    if (!is_sized_alike)
        return INVALID("is a %s model, not a %s one", kind_name(start->size.kind), kind_name(size->kind));
    if (!kind_of(size)->has_cores && !is_as_large)
        return INVALID("has a rank of %" PRId64 ", not %" PRId64, start->size.terms, size->terms);
    for (int64_t term = 0; is_as_large && term < size->terms; term++)
        for (int n = 0; n < order; n++)
            is_as_large &=
                term_rank_of(&start->size, order, term, s ? s->picks[n].mode : n) == term_rank_of(size, order, term, n);
    return is_as_large ? TENFOLD_OK : INVALID("has other ranks than those asked for");
}

tenfold_status start_for_data(pool *owner, const model *given, const selection *s, const model_size *size,
                              const dataset *data, model *result) {
    SCOPED_POOL(scratch);
    model decoded = *given;
    TRY(check_size(given, s, size));
    TRY(packed_decode_core(&scratch, &decoded));
    TRY(model_move(owner, &decoded, s, data->type, &data->layout, result));
    result->size.kind = size->kind;
    result->size.stack = size->stack;
    model_shift(result, -data->exponent);
    return TENFOLD_OK;
}
