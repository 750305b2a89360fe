#include "dist/exchange.h"

#include "dist/collectives.h"
#include "gpu/transfer.h"

/* What every process tells the others. */
typedef struct offer {
    box held, wanted;
    memory_order storage; /* of the held block, in which its pieces travel */
} offer;

/* One direction of the traffic with one partner. */
typedef struct lane {
    int partner;
    tiling pieces;
    void *buffer;
} lane;

static lane lane_between(const offer *sender, const offer *receiver, int partner, int64_t most, void *buffer) {
    box both = box_intersect(&sender->held, &receiver->wanted);
    return (lane){partner, tiling_of(&both, sender->storage, most), buffer};
}

static block piece_of(const lane *way, tenfold_dtype type, int64_t index) {
    box place = tiling_tile(&way->pieces, index);
    return block_over(type, way->pieces.storage, &place, way->buffer);
}

/* After a device has failed, the partners still expect their messages. */
static void transfer(const block *to, const block *from, tenfold_status *status) {
    if (*status == TENFOLD_OK) *status = block_transfer(to, from);
}

static void swap_pieces(const group *within, const block *held, const lane *out, const block *wanted, const lane *in,
                        tenfold_status *status) {
    for (int64_t i = 0; i < max64(out->pieces.count, in->pieces.count); i++) {
        block sent = piece_of(out, held->type, i);
        block received = piece_of(in, held->type, i);
        int sent_bytes = (int)(box_size(&sent.box) * dtype_bytes(held->type));
        int received_bytes = (int)(box_size(&received.box) * dtype_bytes(held->type));
        transfer(&sent, held, status);
        MPI_Sendrecv(sent.data, sent_bytes, MPI_BYTE, sent_bytes ? out->partner : MPI_PROC_NULL, 0, received.data,
                     received_bytes, MPI_BYTE, received_bytes ? in->partner : MPI_PROC_NULL, 0, within->communicator,
                     MPI_STATUS_IGNORE);
        transfer(wanted, &received, status);
        within->team->spent->bytes_sent += sent_bytes;
    }
}

tenfold_status exchange(const group *within, const block *held, const block *wanted) {
    SCOPED_POOL(scratch);
    int64_t bytes = dtype_bytes(held->type);
    int64_t most = PIECE_BYTES / bytes;
    int64_t most_used = within->size > 1 ? most : 0;
    offer own = {held->box, wanted->box, held->storage};
    offer *offers = NULL;
    void *outgoing = NULL;
    void *incoming = NULL;
    TRY(POOL_NEW(&scratch, within->size, &offers));
    TRY(pool_allocate(&scratch, min64(most_used, box_size(&held->box)), bytes, &outgoing));
    TRY(pool_allocate(&scratch, min64(most_used, box_size(&wanted->box)), bytes, &incoming));
    TRY(group_gather(within, sizeof own, &own, offers));

    tenfold_status status = block_transfer(wanted, held);
    double began = clock_seconds();
    for (int shift = 1; shift < within->size; shift++) {
        int to = (within->rank + shift) % within->size;
        int from = (within->rank + within->size - shift) % within->size;
        lane out = lane_between(&own, &offers[to], to, most, outgoing);
        lane in = lane_between(&offers[from], &own, from, most, incoming);
        swap_pieces(within, held, &out, wanted, &in, &status);
    }
    within->team->spent->communicate_seconds += clock_seconds() - began;
    return status;
}

tenfold_status exchange_selected(const group *within, const block *held, const selection *s, const block *wanted) {
    SCOPED_POOL(scratch);
    block view = block_select(held, s);
    box span = selection_span(s, &wanted->box);
    block fetched;
    if (!selection_has_lists(s)) return exchange(within, &view, wanted);
    TRY(block_create(&scratch, wanted->type, wanted->storage, &span, &fetched));
    TRY(exchange(within, &view, &fetched));
    return block_visit_lists(&fetched, s, &wanted->box, block_copy_into, (void *)wanted);
}
