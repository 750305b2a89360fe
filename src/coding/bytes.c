#include "coding/bytes.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "coding/levels.h"

enum { DIGIT_BITS = 7, GOES_ON = 1 << DIGIT_BITS };

tenfold_status make_room(byte_writer *to, int64_t count) {
    enum { LEAST_CAPACITY = 256 };
    const uint8_t *earlier = to->data;
    if (earlier && to->count + count <= to->capacity) return TENFOLD_OK;
    int64_t capacity = to->count + count + max64(LEAST_CAPACITY, to->count / 2);
    TRY(pool_allocate(to->memory, capacity, 1, (void *)&to->data));
    to->capacity = capacity;
    if (earlier) memcpy(to->data, earlier, (size_t)to->count);
    return TENFOLD_OK;
}

tenfold_status put_bytes(byte_writer *to, int64_t count, const void *data) {
    TRY(make_room(to, count));
    if (count > 0) memcpy(to->data + to->count, data, (size_t)count);
    to->count += count;
    return TENFOLD_OK;
}

tenfold_status get_bytes(byte_reader *from, int64_t count, void *data) {
    if (count > from->left) return MALFORMED();
    memcpy(data, (const void *)&from->data, sizeof from->data);
    if (count > 0) from->data += count;
    from->left -= count;
    return TENFOLD_OK;
}

tenfold_status put_count(byte_writer *to, int64_t number) {
    for (; number >= GOES_ON; number /= GOES_ON)
        TRY(put_bytes(to, 1, &(uint8_t){(uint8_t)(number % GOES_ON + GOES_ON)}));
    return put_bytes(to, 1, &(uint8_t){(uint8_t)number});
}

tenfold_status get_count(byte_reader *from, int64_t most, int64_t *number) {
    *number = 0;
    for (int shift = 0; shift < 63; shift += DIGIT_BITS) {
        const uint8_t *digit = NULL;
        TRY(get_bytes(from, 1, (void *)&digit));
        *number |= (int64_t)(*digit % GOES_ON) << shift;
        if (*digit < GOES_ON) return *number <= most ? TENFOLD_OK : MALFORMED();
    }
    return MALFORMED();
}

tenfold_status put_real(byte_writer *to, double number) {
    return put_bytes(to, sizeof number, &number);
}

tenfold_status get_real(byte_reader *from, double *number) {
    const void *bytes = NULL;
    TRY(get_bytes(from, sizeof *number, (void *)&bytes));
    memcpy(number, bytes, sizeof *number);
    return isfinite(*number) ? TENFOLD_OK : MALFORMED();
}

static void transpose_bytes(int64_t rows, int64_t columns, const uint8_t *from, uint8_t *to) {
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++) to[j * rows + i] = from[i * columns + j];
}

tenfold_status put_deflated(byte_writer *to, int64_t count, int64_t item_bytes, const void *items) {
    enum { EFFORT = 4 }; /* the default of 6 took twice as long for a hundredth less */
    SCOPED_POOL(scratch);
    uLong bytes = (uLong)(count * item_bytes);
    uLongf length = compressBound(bytes);
    uint8_t *planes = NULL;
    uint8_t *code = NULL;
    TRY(pool_allocate(&scratch, count, item_bytes, (void *)&planes));
    TRY(pool_allocate(&scratch, (int64_t)length, 1, (void *)&code));
    transpose_bytes(count, item_bytes, items, planes);
    if (compress2(code, &length, planes, bytes, EFFORT) != Z_OK) return OUT_OF_MEMORY(" while deflating");
    TRY(put_count(to, (int64_t)bytes));
    TRY(put_count(to, (int64_t)length));
    return put_bytes(to, (int64_t)length, code);
}

tenfold_status get_deflated(pool *owner, byte_reader *from, int64_t most, int64_t item_bytes, byte_reader *items) {
    enum { BEST_RATIO = 1032 }; /* that deflate can reach */
    SCOPED_POOL(scratch);
    int64_t bytes = 0;
    int64_t length = 0;
    const uint8_t *code = NULL;
    uint8_t *planes = NULL;
    uint8_t *result = NULL;
    TRY(get_count(from, min64(most, BEST_RATIO * from->left), &bytes));
    TRY(get_count(from, from->left, &length));
    TRY(get_bytes(from, length, (void *)&code));
    TRY(pool_allocate(&scratch, bytes, 1, (void *)&planes));
    TRY(pool_allocate(owner, bytes, 1, (void *)&result));
    uLongf found = (uLongf)bytes;
    int outcome = uncompress(planes, &found, code, (uLong)length);
    if (outcome == Z_MEM_ERROR) return OUT_OF_MEMORY(" while inflating");
    if (outcome != Z_OK || found != (uLongf)bytes || bytes % item_bytes != 0) return MALFORMED();
    transpose_bytes(item_bytes, bytes / item_bytes, planes, result);
    *items = (byte_reader){result, bytes};
    return TENFOLD_OK;
}

tenfold_status put_levels(byte_writer *to, const block *levels, const uint8_t *skipped) {
    SCOPED_POOL(scratch);
    int64_t count = 0;
    uint32_t *words = NULL;
    TRY(levels_encode(&scratch, levels, skipped, &count, &words));
    TRY(put_count(to, count));
    return put_bytes(to, count * (int64_t)sizeof *words, words);
}

tenfold_status get_levels(byte_reader *from, const block *levels, const uint8_t *skipped) {
    SCOPED_POOL(scratch);
    int64_t count = 0;
    const void *bytes = NULL;
    uint32_t *words = NULL;
    TRY(get_count(from, from->left, &count));
    TRY(get_bytes(from, count * (int64_t)sizeof *words, (void *)&bytes));
    TRY(pool_allocate(&scratch, count, sizeof *words, (void *)&words));
    memcpy(words, bytes, (size_t)count * sizeof *words);
    return levels_decode(count, words, levels, skipped);
}

uint32_t bytes_checksum(uint32_t earlier, int64_t count, const void *data) {
    return count > 0 ? (uint32_t)crc32_z(earlier, data, (size_t)count) : earlier;
}
