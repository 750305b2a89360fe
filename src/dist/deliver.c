#include "dist/deliver.h"

#include <string.h>

#include "dist/memory.h"
#include "linalg/entry_sort.h"

tenfold_status delivery_plan(pool *owner, const group *within, const int64_t *sent, delivery *result) {
    *result = (delivery){within, sent, NULL, 0};
    TRY(POOL_NEW(owner, within->size, &result->received));
    TRY(team_agree(within->team, TENFOLD_OK));
    result->received[0] = sent[0];
    if (within->size > 1) MPI_Alltoall(sent, 1, MPI_INT64_T, result->received, 1, MPI_INT64_T, within->communicator);
    for (int p = 0; p < within->size; p++) result->arriving += result->received[p];
    return TENFOLD_OK;
}

/* What goes one way between two processes. */
typedef struct parcel {
    int partner;
    char *bytes;
    int64_t count;
} parcel;

static int take_piece(parcel *rest, char **bytes) {
    int count = (int)min64(rest->count, PIECE_BYTES);
    *bytes = rest->bytes;
    rest->bytes += count;
    rest->count -= count;
    return count;
}

static void swap_parcels(const group *within, parcel out, parcel in) {
    while (out.count > 0 || in.count > 0) {
        char *sent = NULL;
        char *received = NULL;
        int sent_bytes = take_piece(&out, &sent);
        int received_bytes = take_piece(&in, &received);
        MPI_Sendrecv(sent, sent_bytes, MPI_BYTE, sent_bytes ? out.partner : MPI_PROC_NULL, 0, received, received_bytes,
                     MPI_BYTE, received_bytes ? in.partner : MPI_PROC_NULL, 0, within->communicator, MPI_STATUS_IGNORE);
        within->team->spent->bytes_sent += sent_bytes;
    }
}

static tenfold_status list_parcels(pool *owner, int processes, const int64_t *counts, int64_t item_bytes, char *bytes,
                                   parcel **result) {
    TRY(POOL_NEW(owner, processes, result));
    for (int p = 0; p < processes; bytes += counts[p++] * item_bytes)
        (*result)[p] = (parcel){p, bytes, counts[p] * item_bytes};
    return TENFOLD_OK;
}

tenfold_status deliver_items(pool *owner, const delivery *plan, int64_t item_bytes, const void *items, void *arrived) {
    SCOPED_POOL(scratch);
    int size = plan->within->size;
    int rank = plan->within->rank;
    char *all = NULL;
    parcel *out = NULL;
    parcel *in = NULL;
    TRY(pool_allocate(owner, plan->arriving, item_bytes, (void *)&all));
    memcpy(arrived, (const void *)&all, sizeof all);
    TRY(list_parcels(&scratch, size, plan->sent, item_bytes, (char *)items, &out));
    TRY(list_parcels(&scratch, size, plan->received, item_bytes, all, &in));
    TRY(team_agree(plan->within->team, TENFOLD_OK));
    memcpy(in[rank].bytes, out[rank].bytes, (size_t)out[rank].count);
    for (int shift = 1; shift < size; shift++)
        swap_parcels(plan->within, out[(rank + shift) % size], in[(rank + size - shift) % size]);
    return TENFOLD_OK;
}

tenfold_status deliver_entries(team *crew, entry_store *entries, uint32_t *keys, pool *key_memory) {
    SCOPED_POOL(scratch);
    entry_list *list = &entries->list;
    int64_t *sent = NULL;
    delivery plan;
    if (crew->all.size == 1) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, crew->all.size, &sent));
    TRY(entries_sort_by_key(list, keys, crew->all.size, sent));
    pool_release(key_memory);
    TRY(delivery_plan(&scratch, &crew->all, sent, &plan));
    double growth = (double)max64(0, plan.arriving - list->count) * (double)listed_bytes(list->box.order, list->type);
    TRY(team_check_memory(crew, growth + 8 * (double)plan.arriving, "dealing out the listed entries"));
    for (int array = 0; array <= list->box.order; array++) {
        SCOPED_POOL(memory);
        void *arrived = NULL;
        TRY(deliver_items(&memory, &plan, entry_item_bytes(list, array), entry_array(list, array), (void *)&arrived));
        entry_store_replace(entries, array, &memory, arrived);
    }
    list->count = plan.arriving;
    return TENFOLD_OK;
}
