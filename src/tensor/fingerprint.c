#include "tensor/fingerprint.h"

#include <string.h>

#include "dist/collectives.h"

/* Checkpoints hold these hashes, so they must never change. */
static uint64_t hash_word(uint64_t word, uint64_t place) {
    uint64_t mixed = word + (place + 1) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32U) * 0xd6e8feb86659fd93U;
    mixed = (mixed ^ mixed >> 32U) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32U;
}

/* The elements at the places first, first + step, ... */
static uint64_t hash_line(tenfold_dtype type, const void *line, int64_t stride, int64_t count, int64_t first,
                          int64_t step) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *element = dtype_advance(type, line, i * stride);
        uint64_t place = (uint64_t)(first + i * step);
        uint64_t words[2] = {0};
        if (type == TENFOLD_FLOAT32)
            memcpy(words, element, sizeof(float));
        else
            memcpy(words, element, sizeof(double));
        sum += hash_word(words[0], 2 * place);
        if (type != TENFOLD_COMPLEX128) continue;
        memcpy(&words[1], element + sizeof(double), sizeof(double));
        sum += hash_word(words[1], 2 * place + 1);
    }
    return sum;
}

typedef struct hashing {
    box whole;
    uint64_t sum;
} hashing;

static tenfold_status hash_slab(const slab *part, void *job) {
    hashing *hash = job;
    block held = slab_block(part);
    const block *own = &held;
    int fastest = axis_mode(own->storage, own->box.order, own->box.order - 1);
    block in_c_order = block_over(own->type, C_ORDER, &hash->whole, NULL);
    tiling lines = tiling_of(&own->box, own->storage, max64(1, own->box.extent[fastest]));
    uint64_t sum = 0;
#pragma omp parallel for num_threads(part->x.layout.team->cpu.threads) reduction(+ : sum) if (lines.count > 1024)
    for (int64_t i = 0; i < lines.count; i++) {
        box line = tiling_tile(&lines, i);
        sum += hash_line(own->type, dtype_advance(own->type, own->data, block_offset(own, line.start)),
                         own->stride[fastest], line.extent[fastest], block_offset(&in_c_order, line.start),
                         in_c_order.stride[fastest]);
    }
    hash->sum += sum;
    return TENFOLD_OK;
}

static tenfold_status sum_hashes(team *crew, uint64_t own, uint64_t *sum) {
    double halves[2] = {(double)(own >> 32U), (double)(own & UINT32_MAX)}; /* whose sums are exact */
    TRY(team_total(crew, 2, halves));
    *sum = ((uint64_t)halves[0] << 32U) + (uint64_t)halves[1];
    return TENFOLD_OK;
}

tenfold_status tensor_fingerprint(slabs x, uint64_t *fingerprint) {
    hashing hash = {box_whole(x.layout->order, x.layout->shape), 0};
    TRY(slabs_visit(x, (pass_wishes){0}, hash_slab, &hash));
    return sum_hashes(x.layout->team, hash.sum, fingerprint);
}

tenfold_status sparse_fingerprint(const sparse_tensor *x, uint64_t *fingerprint) {
    const entry_list *own = &x->local;
    uint64_t sum = 0;
#pragma omp parallel for num_threads(x->layout.team->cpu.threads) reduction(+ : sum) if (own->count > 1 << 16)
    for (int64_t i = 0; i < own->count; i++) {
        uint64_t place = 0;
        for (int n = 0; n < own->box.order; n++)
            place = hash_word((uint64_t)(own->box.start[n] + own->index[n][i]), place);
        sum += hash_line(own->type, dtype_advance(own->type, own->values, i), 1, 1, (int64_t)(place >> 1U), 0);
    }
    return sum_hashes(x->layout.team, sum, fingerprint);
}

tenfold_status blocks_fingerprint(team *crew, const int64_t *shape, const block *own, uint64_t *fingerprint) {
    hashing hash = {box_whole(own->box.order, shape), 0};
    TRY(hash_slab(&(slab){.x = {.layout.team = crew, .local = *own}, .place = own->box}, &hash));
    return sum_hashes(crew, hash.sum, fingerprint);
}
