#include "io/stripes.h"

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "io/file.h"
#include "io/lattice.h"
#include "io/mat.h"

/* A multiple of every system's page, and of Lustre's usual stripes. */
enum { STRIPE_BYTES = 4 << 20 };

/* The root puts a random number behind the file's end while it is written. A process that does not find it there has
 * opened another file of that name, on a disk of its own or through a stale cache. */
typedef struct token {
    int64_t offset; /* 0 where there is one process, and no token */
    uint64_t number;
} token;

typedef struct output {
    team *team;
    pool *memory;
    const char *path;
    int descriptor; /* -1 until this process needs it, which spares the file server most of them */
    int count;
    const held_array *arrays;
    const int64_t *offsets;
    token proof;
} output;

/* The entries of one array that are at hand, on their way to the file. */
typedef struct shipment {
    output *to;
    tenfold_dtype type;
    int64_t start, end; /* of the array, in the file's bytes */
    lattice entries;
    int64_t capacity; /* of the buffer, in entries */
    void *buffer;
} shipment;

/* Of a lattice's entries. */
typedef struct serials {
    int64_t first, end;
} serials;

static tenfold_status check_token(const output *to) {
    uint64_t found = 0;
    if (to->proof.offset == 0) return TENFOLD_OK;
    tenfold_status read = file_read(to->descriptor, to->proof.offset, sizeof found, &found);
    if (read == TENFOLD_FAILED || (read == TENFOLD_OK && found == to->proof.number)) return read;
    return FAILED("cannot be written by every process: process %d finds another file under its name",
                  to->team->all.rank);
}

static tenfold_status open_output(output *to) {
    if (to->descriptor >= 0) return TENFOLD_OK;
    TRY(file_open_to_write(to->memory, to->path, &to->descriptor));
    return check_token(to);
}

static tenfold_status place_token(output *to) {
    int64_t end = 0;
    TRY(open_output(to));
    TRY(file_length(to->descriptor, &end));
    for (int i = 0; i < to->count; i++) {
        const array_header *array = &to->arrays[i].header;
        end = max64(end, to->offsets[i] + size_product(array->order, array->shape) * dtype_bytes(array->type));
    }
    to->proof = (token){end, file_unique_number()};
    TRY(file_write(to->descriptor, end, sizeof to->proof.number, &to->proof.number));
    return file_flush(to->descriptor);
}

static int64_t byte_of(const shipment *load, int64_t serial) {
    return load->start + lattice_position(&load->entries, serial) * dtype_bytes(load->type);
}

static int64_t first_in_stripe(const shipment *load, int64_t stripe) {
    int64_t byte = max64(0, stripe * STRIPE_BYTES - load->start);
    return lattice_serial(&load->entries, ceil_div(byte, dtype_bytes(load->type)));
}

/* The first stripe from that one on that this process owns, if the array reaches so far. */
static int64_t next_own_stripe(const shipment *load, int64_t stripe) {
    const group *all = &load->to->team->all;
    int64_t first_whole = ceil_div(load->start, STRIPE_BYTES);
    int64_t past_whole = load->end / STRIPE_BYTES;
    if (all->rank == 0 && stripe < first_whole) return stripe;
    int64_t turn = max64(stripe, first_whole);
    turn += (all->rank + all->size - turn % all->size) % all->size;
    if (turn < past_whole) return turn;
    return all->rank == 0 ? past_whole : past_whole + 1;
}

/* Takes from `left` the next entries that this process writes, as far as one stripe and the buffer go. */
static serials take_piece(const shipment *load, serials *left) {
    while (left->first < left->end) {
        int64_t stripe = byte_of(load, left->first) / STRIPE_BYTES;
        int64_t own = next_own_stripe(load, stripe);
        int64_t first = left->first;
        left->first = min64(left->end, first_in_stripe(load, own + (own == stripe)));
        if (own != stripe) continue;
        left->first = min64(left->first, first + load->capacity);
        return (serials){first, left->first};
    }
    return (serials){0};
}

/* Fills each process's buffer with its piece, box by box. Tells whether any had one. */
static tenfold_status collect(const shipment *load, const block *held, serials piece, bool *any) {
    team *crew = load->to->team;
    *any = false;
    for (int64_t next = piece.first;; *any = true) {
        bool goes_on = next < piece.end;
        TRY(team_any(crew, &goes_on));
        if (!goes_on) return TENFOLD_OK;
        box place = lattice_box(&load->entries, next, piece.end);
        void *room = dtype_advance(load->type, load->buffer, next - piece.first);
        block wanted = block_over(load->type, load->entries.storage, &place, room);
        TRY(exchange(&crew->all, held, &wanted));
        next += box_size(&place);
    }
}

static tenfold_status write_piece(const shipment *load, serials piece) {
    for (int64_t next = piece.first, run = 0; next < piece.end; next += run) {
        run = min64(lattice_run(&load->entries, next), piece.end - next);
        TRY(open_output(load->to));
        TRY(file_write(load->to->descriptor, byte_of(load, next), run * dtype_bytes(load->type),
                       dtype_advance(load->type, load->buffer, next - piece.first)));
    }
    return TENFOLD_OK;
}

/* Each process begins at a place of its own and comes round, so that they do not all draw on the same block. */
static tenfold_status deliver(const shipment *load, const block *held) {
    const group *all = &load->to->team->all;
    int64_t size = load->entries.size;
    int64_t begin = first_in_stripe(load, byte_of(load, size / all->size * all->rank) / STRIPE_BYTES);
    serials later = {begin, size};
    serials earlier = {0, begin};
    for (bool any = true; any;) {
        serials piece = take_piece(load, &later);
        if (piece.first == piece.end) piece = take_piece(load, &earlier);
        TRY(collect(load, held, piece, &any));
        TRY(write_piece(load, piece));
    }
    return TENFOLD_OK;
}

/* The buffer is no larger than a process's share or the smallest slab, for which a streamed run leaves room. */
static tenfold_status ship(output *to, int index, const lattice *entries, const block *held) {
    enum { LEAST_BUFFER_BYTES = 1 << 20 };
    SCOPED_POOL(scratch);
    const array_header *array = &to->arrays[index].header;
    int64_t bytes = dtype_bytes(array->type);
    int64_t start = to->offsets[index];
    int64_t share = max64(entries->size / to->team->all.size, LEAST_BUFFER_BYTES / bytes);
    shipment load = {to,       array->type,
                     start,    start + size_product(array->order, array->shape) * bytes,
                     *entries, .capacity = min64(min64(share, entries->size), STRIPE_BYTES / bytes)};
    if (entries->size == 0) return TENFOLD_OK;
    TRY(pool_allocate(&scratch, load.capacity, bytes, &load.buffer));
    return deliver(&load, held);
}

static tenfold_status write_held(output *to, int index) {
    SCOPED_POOL(scratch);
    lattice entries;
    TRY(lattice_of_array(&scratch, &to->arrays[index].header, &entries));
    return ship(to, index, &entries, &to->arrays[index].held);
}

static tenfold_status write_slice_of_slab(output *to, int index, const slab *part) {
    SCOPED_POOL(scratch);
    const held_array *array = &to->arrays[index];
    slab kept = slab_without_mode(part, *array->only);
    bool is_here = box_size(&kept.x.local.box) > 0;
    lattice entries;
    TRY(team_any(to->team, &is_here));
    if (!is_here) return TENFOLD_OK;
    TRY(lattice_of_slab(&scratch, &array->header, &kept, &entries));
    return ship(to, index, &entries, &kept.x.local);
}

static tenfold_status write_slices_of_slab(const slab *part, void *job) {
    output *to = job;
    for (int i = 0; i < to->count; i++) TRY(write_slice_of_slab(to, i, part));
    return TENFOLD_OK;
}

static tenfold_status write_slab(const slab *part, void *job) {
    SCOPED_POOL(scratch);
    output *to = job;
    array_header header = to->arrays->header;
    lattice entries;
    header.order = part->place.order; /* MATLAB's column is a vector here */
    TRY(lattice_of_slab(&scratch, &header, part, &entries));
    for (int i = 0; i < to->count; i++) {
        const block *own = &part->x.local;
        block held = header.type == own->type ? *own : mat_part_of(own, to->arrays[i].part);
        TRY(ship(to, i, &entries, &held));
    }
    return TENFOLD_OK;
}

/* A streamed tensor may be far larger than the disk, and would take hours to show it. */
static tenfold_status prepare_on_root(output *to) {
    const slabs *x = to->arrays->streamed;
    if (x) TRY(open_output(to));
    if (x) TRY(file_check_room(to->descriptor, layout_places(x->layout) * (double)dtype_bytes(x->type)));
    return to->team->all.size > 1 ? place_token(to) : TENFOLD_OK;
}

tenfold_status stripes_write(team *crew, const char *path, int count, const held_array *arrays,
                             const int64_t *offsets) {
    SCOPED_POOL(scratch);
    output to = {crew, &scratch, path, -1, count, arrays, .offsets = offsets};
    if (team_is_root(crew)) TRY(prepare_on_root(&to));
    TRY(team_share(crew, sizeof to.proof, &to.proof)); /* the root has laid out the file */
    if (arrays->streamed)
        TRY(slabs_visit(*arrays->streamed, (pass_wishes){.written_in = &arrays->header.storage},
                        arrays->only ? write_slices_of_slab : write_slab, &to));
    for (int i = 0; !arrays->streamed && i < count; i++) TRY(write_held(&to, i));
    TRY(team_agree(crew, to.descriptor < 0 ? TENFOLD_OK : file_flush(to.descriptor)));
    return team_is_root(crew) && to.proof.offset > 0 ? file_cut(to.descriptor, to.proof.offset) : TENFOLD_OK;
}
