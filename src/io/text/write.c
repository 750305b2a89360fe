/* Writing coordinates. The root writes each process's entries in turn, so they keep their order. */
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "dist/deliver.h"
#include "io/file.h"
#include "io/text/text_file.h"

enum { BATCH_ENTRIES = 1 << 15, LINE_BYTES = 11 * MAX_ORDER + TEXT_OF_REAL_BYTES };

typedef struct writer {
    team *team;
    bool omits_gaps;
    int descriptor; /* these three are the root's */
    int64_t written;
    char *text;
} writer;

static tenfold_status append(writer *to, int64_t bytes, const char *text) {
    to->written += bytes;
    return file_write(to->descriptor, to->written - bytes, bytes, text);
}

static tenfold_status write_batch(writer *to, const entry_list *batch) {
    char *end = to->text;
    int64_t index[MAX_ORDER];
    for (int64_t i = 0; i < batch->count; i++) {
        entries_index(batch, i, index);
        for (int n = 0; n < batch->box.order; n++) {
            end = text_put_real(end, (double)(index[n] + 1));
            *end++ = ' ';
        }
        end = text_put_real(end, creal(entries_value(batch, i)));
        *end++ = '\n';
    }
    return append(to, end - to->text, to->text);
}

/* Only one process has entries in the batch. */
static tenfold_status relay_batch(writer *to, const entry_list *batch) {
    SCOPED_POOL(scratch);
    entry_list arrived = *batch;
    int64_t *sent = NULL;
    delivery plan;
    TRY(POOL_NEW(&scratch, to->team->all.size, &sent));
    sent[0] = batch->count;
    TRY(delivery_plan(&scratch, &to->team->all, sent, &plan));
    for (int array = 0; array <= batch->box.order; array++)
        TRY(deliver_items(&scratch, &plan, entry_item_bytes(batch, array), entry_array(batch, array),
                          array < batch->box.order ? (void *)&arrived.index[array] : (void *)&arrived.values));
    arrived.count = plan.arriving;
    return team_is_root(to->team) ? write_batch(to, &arrived) : TENFOLD_OK;
}

static tenfold_status write_entries(writer *to, const entry_list *own) {
    const group *all = &to->team->all;
    for (int p = 0; p < all->size; p++) {
        entry_list theirs = *own;
        TRY(group_broadcast(all, p, sizeof theirs.box, &theirs.box));
        TRY(group_broadcast(all, p, sizeof theirs.count, &theirs.count));
        for (int64_t first = 0; first < theirs.count; first += BATCH_ENTRIES) {
            entry_list batch = p == all->rank ? entries_part(own, first, min64(BATCH_ENTRIES, own->count - first))
                                              : entries_part(own, 0, 0);
            batch.box = theirs.box;
            TRY(relay_batch(to, &batch));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status write_block(writer *to, const block *own) {
    enum { TILE_ENTRIES = 1 << 18 };
    SCOPED_POOL(scratch);
    tiling tiles = tiling_of(&own->box, own->storage, TILE_ENTRIES);
    double rounds = (double)tiles.count;
    entry_store *found = NULL;
    TRY(entry_store_create(&scratch, own->type, &own->box, min64(TILE_ENTRIES, box_size(&own->box)), &found));
    TRY(group_reduce(&to->team->all, MPI_MAX, 1, &rounds));
    for (int64_t i = 0; i < (int64_t)rounds; i++) {
        box place = tiling_tile(&tiles, i);
        block tile = block_part(own, &place);
        found->list.count = 0;
        entries_append_block(&found->list, &tile, to->omits_gaps);
        TRY(write_entries(to, &found->list));
    }
    return TENFOLD_OK;
}

static tenfold_status write_slab(const slab *part, void *to) {
    block own = slab_block(part);
    return write_block(to, &own);
}

static tenfold_status begin_file(pool *owner, const char *path, const array_header *array, writer *to) {
    char *heading = NULL;
    TRY(file_open_to_write(owner, path, &to->descriptor));
    TRY(POOL_NEW(owner, (int64_t)BATCH_ENTRIES * LINE_BYTES, &to->text));
    TRY(pool_format(owner, &heading, COORDINATES_HEADING "%s index-base=1 unlisted=%s\n",
                    shape_text(array->order, array->shape).text, to->omits_gaps ? "missing" : "zero"));
    return append(to, (int64_t)strlen(heading), heading);
}

tenfold_status coordinates_write(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    const held_array *array = contents->arrays;
    writer to = {crew, .omits_gaps = contents->unlisted_are_missing};
    if (dtype_is_complex(array->header.type)) return INVALID("coordinates are real numbers, and the tensor is complex");
    if (team_is_root(crew)) TRY(begin_file(&scratch, path, &array->header, &to));
    if (array->listed) TRY(write_entries(&to, array->listed));
    if (array->streamed) TRY(slabs_visit(*array->streamed, (pass_wishes){0}, write_slab, &to));
    if (!array->listed && !array->streamed) TRY(write_block(&to, &array->held));
    return team_is_root(crew) ? file_flush(to.descriptor) : TENFOLD_OK;
}
