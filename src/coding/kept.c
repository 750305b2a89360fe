#include "coding/kept.h"

#include <math.h>

/* Every read of a core needs all its pieces, so the first to be kept stay. */
struct kept_pieces {
    pool memory; /* which holds this too */
    int users;
    double room;
    block *values;
};

static void let_go(void *resource) {
    struct kept_pieces *kept = resource;
    if (--kept->users == 0) pool_release(&kept->memory);
}

static double decoded_bytes(const coded *c, int64_t index) {
    return (double)box_size(&c->pieces[index].place) * (double)dtype_bytes(dtype_wide(c->header.type));
}

tenfold_status coded_keep_pieces(pool *owner, coded *c, double *bytes) {
    SCOPED_POOL(memory);
    struct kept_pieces *kept = NULL;
    double needed = 0;
    for (int64_t i = 0; i < c->piece_count; i++) needed += decoded_bytes(c, i);
    TRY(POOL_NEW(&memory, 1, &kept));
    TRY(POOL_NEW(&memory, c->piece_count, &kept->values));
    kept->room = fmin(needed, *bytes);
    *bytes -= kept->room;
    pool_adopt(&kept->memory, &memory);
    return coded_share_pieces(owner, &(coded){.kept = kept}, c);
}

tenfold_status coded_share_pieces(pool *owner, const coded *from, coded *clone) {
    struct kept_pieces *kept = from->kept;
    clone->kept = NULL;
    if (!kept) return TENFOLD_OK;
    kept->users++;
    TRY(pool_defer(owner, let_go, kept));
    clone->kept = kept;
    return TENFOLD_OK;
}

const block *kept_piece(const coded *c, int64_t index) {
    return c->kept && c->kept->values[index].data ? &c->kept->values[index] : NULL;
}

pool *kept_room(const coded *c, int64_t index) {
    if (!c->kept || c->kept->room < decoded_bytes(c, index)) return NULL;
    c->kept->room -= decoded_bytes(c, index);
    return &c->kept->memory;
}

void kept_add(const coded *c, int64_t index, const block *values) {
    c->kept->values[index] = *values;
}
