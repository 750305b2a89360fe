/* The sizes of models, and the options that give them. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/model.h"

int64_t columns_before(const model_size *size, int order, int64_t term, int mode) {
    if (!size->ranks) return term;
    int64_t columns = 0;
    for (int64_t earlier = 0; earlier < term; earlier++) columns += size->ranks[earlier * order + mode];
    return columns;
}

bool model_sizes_equal(const model_size *a, const model_size *b, int order) {
    if (a->terms != b->terms) return false;
    for (int64_t term = 0; term < a->terms; term++)
        for (int n = 0; n < order; n++)
            if (term_rank_of(a, order, term, n) != term_rank_of(b, order, term, n)) return false;
    return true;
}

bool core_is_large(int order, const int64_t *ranks) {
    enum { MOST_WHOLE_ENTRIES = 1 << 18 };
    return size_product(order, ranks) > MOST_WHOLE_ENTRIES;
}

static tenfold_status check_ranks(int count, const int64_t *ranks, int order, const int64_t *shape) {
    label given = shape_text(count, ranks);
    if (count != order) return INVALID("%s has %d modes, but the tensor has %d", given.text, count, order);
    for (int n = 0; n < order; n++) {
        if (ranks[n] < 1) return INVALID("%s has a size below 1", given.text);
        if (ranks[n] > shape[n])
            return INVALID("%s has a rank of %" PRId64 " in mode %d, whose length is only %" PRId64, given.text,
                           ranks[n], n, shape[n]);
    }
    return TENFOLD_OK;
}

tenfold_status model_size_check(const model_size *size, int order, const int64_t *shape) {
    if (order < 2 || size->terms < 1) return INVALID("a model has at least 2 modes and a term");
    if (kind_of(size)->has_one_term && size->terms != 1) return INVALID("a Tucker model has one term");
    for (const int64_t *ranks = size->ranks; ranks < size->ranks + size->terms * order; ranks += order) {
        TRY(status_about("a core", check_ranks(order, ranks, order, shape)));
        if (kind_of(size)->has_vector_mode && (order != 3 || ranks[0] != ranks[1] || ranks[2] != 1))
            return INVALID("the cores of ll1 are LxLx1, not %s", shape_text(order, ranks).text);
    }
    return TENFOLD_OK;
}

static tenfold_status parse_term(const char *text, tenfold_kind kind, int order, const int64_t *shape, int64_t *ranks) {
    int64_t sizes[MAX_ORDER];
    int count = text_to_integers(text, "xX", MAX_ORDER, sizes);
    if (kind_table[kind].has_vector_mode) {
        if (count != 1) return INVALID("'%s' is not a rank; ll1 takes one number a term, as in 2,3,4", text);
        sizes[1] = sizes[0];
        sizes[2] = 1;
        count = 3;
    }
    if (count < 0) return INVALID("'%s' is not a term's size, such as 3x3x2", text);
    TRY(check_ranks(count, sizes, order, shape));
    memcpy(ranks, sizes, (size_t)order * sizeof *ranks);
    return TENFOLD_OK;
}

static tenfold_status parse_blocks(pool *owner, const char *text, int order, const int64_t *shape, model_size *size) {
    SCOPED_POOL(scratch);
    char *rest = NULL;
    int64_t *ranks = NULL;
    if (kind_of(size)->has_vector_mode && order != 3) return INVALID("ll1 needs a tensor of 3 modes, not %d", order);
    if (order < 3) return INVALID("block terms need a tensor of at least 3 modes, not %d", order);
    for (const char *letter = text; *letter; letter++) size->terms += *letter == ',';
    TRY(pool_format(&scratch, &rest, "%s", text));
    TRY(POOL_NEW(owner, size->terms * order, &ranks));
    size->ranks = ranks;
    for (int64_t term = 0; term < size->terms; term++)
        TRY(status_about("--blocks", parse_term(strsep(&rest, ","), size->kind, order, shape, ranks + term * order)));
    return TENFOLD_OK;
}

tenfold_status model_size_from_options(pool *owner, const tenfold_options *options, tenfold_kind kind, int order,
                                       const int64_t *shape, model_size *result) {
    const kind_traits *own = &kind_table[kind];
    const char *name = own->size_option;
    for (const kind_traits *other = kind_table; other < kind_table + kind_count; other++)
        if (strcmp(other->size_option, name) != 0 && option_given(options, other->size_option))
            return INVALID("%s is sized by --%s, not --%s", own->name, name, other->size_option);
    if (!option_given(options, name)) return INVALID("%s needs --%s", own->name, name);
    *result = (model_size){kind, own->has_cores ? 1 : option_integer(options, name), .ranks = NULL};
    if (!own->has_cores) return TENFOLD_OK;
    if (!own->has_one_term) return parse_blocks(owner, option_text(options, name), order, shape, result);
    int64_t *ranks = NULL;
    TRY(POOL_NEW(owner, MAX_ORDER, &ranks));
    result->ranks = ranks;
    return status_about("--ranks", check_ranks(option_sizes(options, name, ranks), ranks, order, shape));
}

double model_bytes_on(const model_size *size, tenfold_dtype type, const layout *on) {
    double count = 0;
    for (int n = 0; n < on->order; n++)
        count += (double)split_count(&on->modes[n]) * (double)columns_before(size, on->order, size->terms, n);
    for (int64_t term = 0; size->ranks && term < size->terms; term++) {
        double core = (double)size_product(on->order, size->ranks + term * on->order);
        count += kind_of(size)->has_one_term ? core / on->team->all.size : core;
    }
    return count * (double)dtype_bytes(dtype_wide(type));
}
