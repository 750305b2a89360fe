#include "solve/pack/mask.h"

#include "base/random.h"
#include "dist/collectives.h"
#include "linalg/fibre.h"

enum { HALF_BITS = 32 };

/* A slice's signature is the sum of a hash of each gap's place within it. Two halves of 32 bits add up exactly as
 * doubles, over any number of processes. */
typedef struct signatures {
    block whole; /* with the strides of the tensor in C order */
    uint32_t *halves[MAX_ORDER];
} signatures;

static void sign_gap(const signatures *all, const fibre *along, int64_t first_place, int64_t i) {
    int64_t place = first_place + i * all->whole.stride[along->mode];
    for (int n = 0; n < all->whole.box.order; n++) {
        int64_t slice = along->index[n] + (n == along->mode ? i : 0);
        uint64_t hash = scramble_bits((uint64_t)(place - slice * all->whole.stride[n]));
        all->halves[n][2 * slice] += (uint32_t)hash;
        all->halves[n][2 * slice + 1] += (uint32_t)(hash >> HALF_BITS);
    }
}

static tenfold_status sign_slab(const slab *part, void *job) {
    const signatures *all = job;
    block own = slab_block(part);
    for (fibre along = fibre_first(&own); along.count > 0; fibre_next(&along)) {
        int64_t bit = block_offset(&own, along.index);
        int64_t place = block_offset(&all->whole, along.index);
        for (int64_t i = 0; i < along.count; i++, bit += own.stride[along.mode])
            if (mask_is_set(part->mask, bit)) sign_gap(all, &along, place, i);
    }
    return TENFOLD_OK;
}

static tenfold_status slices_agree(team *crew, int64_t length, const uint32_t *halves, bool *agree) {
    SCOPED_POOL(scratch);
    double *sums = NULL;
    TRY(POOL_NEW(&scratch, 2 * length, &sums));
    for (int64_t i = 0; i < 2 * length; i++) sums[i] = halves[i];
    TRY(group_reduce(&crew->all, MPI_SUM, 2 * length, sums));
    *agree = true;
    for (int64_t i = 2; i < 2 * length; i++) *agree &= fmod(sums[i] - sums[i - 2], ldexp(1, HALF_BITS)) == 0;
    return TENFOLD_OK;
}

static const pass_wishes mask_alone = {.ignores_gaps = true, .needs_only_mask = true};

static tenfold_status find_constant_modes(const dataset *data, unsigned *modes) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    box whole = box_whole(on->order, on->shape);
    signatures all = {.whole = block_over(data->type, C_ORDER, &whole, NULL)};
    for (int n = 0; n < on->order; n++) TRY(POOL_NEW(&scratch, 2 * on->shape[n], &all.halves[n]));
    TRY(slabs_visit(data_slabs(data), mask_alone, sign_slab, &all));
    *modes = 0;
    for (int n = 0; n < on->order; n++) {
        bool agree = false;
        TRY(slices_agree(on->team, on->shape[n], all.halves[n], &agree));
        *modes |= (unsigned)agree << n;
    }
    return TENFOLD_OK;
}

typedef struct mask_coding {
    box kept;
    coded_builder builder;
} mask_coding;

static tenfold_status encode_tile(const slab *part, const box *place, coded_builder *builder) {
    SCOPED_POOL(scratch);
    block own = slab_block(part);
    block levels;
    TRY(block_create(&scratch, TENFOLD_FLOAT64, C_ORDER, place, &levels));
    for (fibre along = fibre_first(&levels); along.count > 0; fibre_next(&along)) {
        double *level = fibre_start(&along, &levels);
        int64_t bit = block_offset(&own, along.index);
        for (int64_t i = 0; i < along.count; i++)
            level[i * levels.stride[along.mode]] = mask_is_set(part->mask, bit + i * own.stride[along.mode]);
    }
    return coded_add_pieces(builder, 1, 1, &levels);
}

static tenfold_status encode_slab(const slab *part, void *state) {
    mask_coding *job = state;
    box kept = box_intersect(&part->place, &job->kept);
    tiling tiles = tiling_of(&kept, C_ORDER, PIECE_ENTRIES);
    for (int64_t i = 0; i < tiles.count; i++) {
        box place = tiling_tile(&tiles, i);
        TRY(encode_tile(part, &place, &job->builder));
    }
    return TENFOLD_OK;
}

tenfold_status mask_encode(pool *owner, const dataset *data, coded **result) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    unsigned constant_modes = 0;
    TRY(find_constant_modes(data, &constant_modes));
    mask_coding job = {box_collapse(box_whole(on->order, on->shape), constant_modes), {.memory = &scratch}};
    TRY(slabs_visit(data_slabs(data), mask_alone, encode_slab, &job));
    return coded_finish(owner, on->team, &(coded_header){TENFOLD_FLOAT64, job.kept, quantiser_plain(1), 0},
                        &job.builder, result);
}
