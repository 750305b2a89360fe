#include "base/text.h"
#include "data/sparse/sparse.h"
#include "data/storage.h"
#include "dist/memory.h"
#include "io/collection/open.h"
#include "io/listing/listing.h"

tenfold_status source_of_sparse(const sparse_tensor *x, source *result) {
    sparse_tensor *kept = NULL;
    TRY(POOL_NEW(result->memory, 1, &kept));
    *kept = *x;
    result->storage = &sparse_storage;
    result->sparse = kept;
    result->unlisted_are_missing = x->unlisted_are_missing;
    result->x = tensor_outline(&x->layout, x->local.type, C_ORDER);
    result->facts.known = false;
    return TENFOLD_OK;
}

typedef struct picking {
    entry_list *list; /* NULL while they are counted */
    bool omits_gaps;
    int64_t count, capacity;
} picking;

static tenfold_status pick_entries(const slab *part, void *job) {
    picking *p = job;
    block own = slab_block(part);
    p->count += entries_append_block(NULL, &own, p->omits_gaps);
    if (p->list && p->count > p->capacity) return INVALID("the tensor changed while it was read");
    if (p->list) entries_append_block(p->list, &own, p->omits_gaps);
    return TENFOLD_OK;
}

static tenfold_status list_slabs(pool *owner, slabs x, bool omits_gaps, entry_store **result) {
    box whole = box_whole(x.layout->order, x.layout->shape);
    picking counted = {.omits_gaps = omits_gaps};
    TRY(slabs_visit(x, (pass_wishes){0}, pick_entries, &counted));
    TRY(team_check_memory(x.layout->team, (double)counted.count * (double)(listed_bytes(whole.order, x.type) + 8),
                          "listing its entries"));
    TRY(entry_store_create(owner, x.type, &whole, counted.count, result));
    return slabs_visit(x, (pass_wishes){0}, pick_entries, &(picking){&(*result)->list, omits_gaps, 0, counted.count});
}

static tenfold_status assemble_file(tensor_file *file, slabs *unlisted, const tenfold_options *options,
                                    source *result) {
    team *crew = file->container.team;
    listing *text = file->container.listing;
    repeat_rule repeats = {file->unlisted_are_missing ? REPEATS_ARE_REFUSED : REPEATS_ADD,
                           text ? listing_refuse_repeat : NULL, text};
    entry_store *entries = NULL;
    sparse_tensor x;
    TRY(unlisted ? list_slabs(result->memory, *unlisted, file->unlisted_are_missing, &entries)
                 : tensor_file_entries(result->memory, file, false, &entries));
    TRY(sparse_assemble(result->memory, crew, options, entries, file->unlisted_are_missing, repeats, &x));
    result->decoded = team_is_root(crew) ? layout_places(&x.layout) * (unlisted ? 2 : 1) : 0;
    return source_of_sparse(&x, result);
}

tenfold_status source_list_file(tensor_file *file, slabs *unlisted, const tenfold_options *options, source *result) {
    tenfold_status status = team_agree(file->container.team, assemble_file(file, unlisted, options, result));
    return unlisted || file->container.is_collection ? status : status_about(file->container.path, status);
}

/* Refuses a dense form that would not fit, in the name of what `needs` one. */
static tenfold_status check_room_for_dense(team *crew, int order, const int64_t *shape, tenfold_dtype type,
                                           const char *needs) {
    SCOPED_POOL(scratch);
    char *what = NULL;
    TRY(pool_format(&scratch, &what, "%s cannot keep the tensor sparse, and a dense %s tensor of %s", needs,
                    shape_text(order, shape).text, dtype_name(type)));
    return team_check_memory(crew, shape_places(order, shape) * (double)dtype_bytes(type) / crew->all.size, what);
}

tenfold_status source_make_dense(pool *owner, source *from, const char *needs, source *result) {
    const layout *on = &from->x.layout;
    tenfold_dtype type = from->x.local.type;
    source dense = *from;
    layout even = *on;
    TRY(status_about(from->name, check_room_for_dense(on->team, on->order, on->shape, type, needs)));
    for (int n = 0; n < even.order; n++) even.modes[n].bounds = NULL;
    TRY(tensor_create(owner, &even, type, C_ORDER, &dense.x));
    TRY(slabs_gather(source_slabs(from), &dense.x.local));
    dense.storage = &dense_storage;
    dense.sparse = NULL;
    dense.facts.known = false;
    dense.may_be_overwritten = result != from;
    *result = dense;
    return TENFOLD_OK;
}

tenfold_status source_switch_to_dense(pool *owner, const char *needs, source **from) {
    source *dense = NULL;
    TRY(POOL_NEW(owner, 1, &dense));
    TRY(source_make_dense(owner, *from, needs, dense));
    *from = dense;
    return TENFOLD_OK;
}
