#include "gpu/device.h"

#include "gpu/transfer.h"

_Static_assert((int)LOOP_AXES >= (int)MAX_ORDER, "the loops must take a tensor of any order");

/* Allocating on a device makes it wait, so small buffers are kept for the next temporary of about their size. */
typedef struct device_buffer {
    struct device_buffer *next;
    device *gpu;
    void *memory; /* NULL if this entry is free for another */
    int64_t bytes;
    bool is_in_use;
} device_buffer;

static void discard(void *resource) {
    device_buffer *buffer = resource;
    if (buffer->memory) buffer->gpu->runtime->release(buffer->memory);
    buffer->memory = NULL;
}

static void give_back(void *resource) {
    device_buffer *buffer = resource;
    double idle_bytes = 0;
    buffer->is_in_use = false;
    for (const device_buffer *other = buffer->gpu->buffers; other; other = other->next)
        if (other->memory && !other->is_in_use) idle_bytes += (double)other->bytes;
    if (idle_bytes > DEVICE_RESERVE_BYTES / 2) discard(buffer);
}

static tenfold_status find_buffer(device *gpu, int64_t bytes, device_buffer **result) {
    *result = NULL;
    for (device_buffer *buffer = gpu->buffers; buffer; buffer = buffer->next) {
        bool fits = buffer->memory && !buffer->is_in_use && buffer->bytes >= bytes && buffer->bytes / 2 <= bytes;
        if (fits || !buffer->memory) *result = buffer;
        if (fits) return TENFOLD_OK;
    }
    if (!*result) {
        TRY(POOL_NEW(gpu->memory, 1, result));
        TRY(pool_defer(gpu->memory, discard, *result));
        **result = (device_buffer){.next = gpu->buffers, .gpu = gpu};
        gpu->buffers = *result;
    }
    (*result)->bytes = bytes;
    return gpu->runtime->status_of(gpu->runtime->allocate(bytes, &(*result)->memory));
}

tenfold_status allocate_on(device *gpu, pool *owner, int64_t count, int64_t item_bytes, void *result) {
    device_buffer *buffer = NULL;
    if (!gpu) return pool_allocate(owner, count, item_bytes, result);
    TRY(find_buffer(gpu, max64(1, size_times(count, item_bytes)), &buffer));
    buffer->is_in_use = true;
    *(void **)result = buffer->memory;
    return pool_defer(owner, give_back, buffer);
}

tenfold_status block_create_on(device *gpu, pool *owner, tenfold_dtype type, memory_order storage, const box *place,
                               block *result) {
    *result = block_over(type, storage, place, NULL);
    result->device = gpu;
    return allocate_on(gpu, owner, box_size(&result->box), dtype_bytes(type), &result->data);
}

tenfold_status matrix_create_on(device *gpu, pool *owner, tenfold_dtype type, int64_t rows, int64_t columns,
                                matrix *result) {
    if (!gpu) return matrix_create(owner, type, rows, columns, result);
    *result = matrix_over(type, rows, columns, NULL);
    TRY(allocate_on(gpu, owner, size_times(rows, columns), dtype_bytes(type), &result->data));
    return gpu->runtime->status_of(gpu->runtime->clear(result->data, rows * columns * dtype_bytes(type)));
}

/* The buffers have a pool of their own, which outlives whatever `owner` gets later. */
tenfold_status device_open(pool *owner, int place, device **result) {
    device *gpu = NULL;
    TRY(POOL_NEW(owner, 1, &gpu));
    TRY(device_connect(owner, place, gpu));
    TRY(POOL_NEW(owner, 1, &gpu->memory));
    TRY(pool_enclose(owner, gpu->memory));
    TRY(allocate_on(gpu, owner, MOST_LOOP_THREADS, sizeof *gpu->tallies, &gpu->tallies));
    *result = gpu;
    return gpu->runtime->status_of(gpu->runtime->clear(gpu->tallies, MOST_LOOP_THREADS * sizeof *gpu->tallies));
}

device_tally *device_tallies(device *gpu, int64_t count) {
    gpu->tallies_used = max64(gpu->tallies_used, min64(count, MOST_LOOP_THREADS));
    return gpu->tallies;
}

tenfold_status device_take_tally(device *gpu, device_tally *result) {
    TRY(DEVICE_LOOP(gpu, gather_tallies, gpu->tallies_used, gpu->tallies));
    TRY(device_fetch_bytes(gpu, gpu->tallies, sizeof *result, result));
    gpu->tallies_used = 0;
    return gpu->runtime->status_of(gpu->runtime->clear(gpu->tallies, sizeof *result));
}

tenfold_status device_inspect(const block *x, double scale, device_tally *result) {
    int64_t size = box_size(&x->box);
    device *gpu = x->device;
    TRY(DEVICE_LOOP(gpu, inspect, number_type_of(x->type), size, x->data, scale, device_tallies(gpu, size)));
    return device_take_tally(gpu, result);
}
