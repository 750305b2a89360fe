/* Which elements are missing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One bit for each element, from the lowest bit of the first word. */
typedef uint64_t mask_word;
enum { MASK_WORD_BITS = 64 };

static inline int64_t mask_words(int64_t elements) {
    return elements / MASK_WORD_BITS + 2;
}

static inline bool mask_is_set(const mask_word *mask, int64_t index) {
    return (mask[index / MASK_WORD_BITS] >> (index % MASK_WORD_BITS)) & 1U;
}

/* The bits from `index` on. It reads the word after that index's, which a mask therefore has to spare. */
static inline mask_word mask_bits_from(const mask_word *mask, int64_t index) {
    const mask_word *word = mask + (uint64_t)index / MASK_WORD_BITS;
    uint64_t shift = (uint64_t)index % MASK_WORD_BITS;
    return word[0] >> shift | word[1] << 1 << (MASK_WORD_BITS - 1 - shift);
}

/* Lists where each run of clear bits among `length` from `first` on starts and ends, counted from `first`. Returns the
 * number of runs. `edges` needs room for length + 1 numbers. */
static inline int64_t mask_clear_runs(const mask_word *mask, int64_t first, int64_t length, int64_t *edges) {
    int64_t count = 0;
    for (int64_t i = 0; i < length; i += MASK_WORD_BITS - (first + i) % MASK_WORD_BITS) {
        int64_t offset = (first + i) % MASK_WORD_BITS;
        int64_t used = length - i < MASK_WORD_BITS - offset ? length - i : MASK_WORD_BITS - offset;
        mask_word clear = ~mask[(first + i) / MASK_WORD_BITS] >> offset;
        mask_word changes =
            (clear ^ (clear << 1 | (mask_word)(count & 1))) & (~(mask_word)0 >> (MASK_WORD_BITS - used));
        for (; changes; changes &= changes - 1) edges[count++] = i + __builtin_ctzll(changes);
    }
    if (count & 1) edges[count++] = length;
    return count / 2;
}

/* Bit j of word i becomes bit i of word j, by swapping ever smaller blocks. */
static inline void mask_transpose(mask_word square[MASK_WORD_BITS]) {
    mask_word lower = ~(mask_word)0;
#pragma GCC unroll 6
    for (int side = MASK_WORD_BITS / 2; side > 0; side /= 2) {
        lower ^= lower << side;
        for (int first = 0; first < MASK_WORD_BITS; first += 2 * side)
#pragma omp simd
            for (int i = first; i < first + side; i++) {
                mask_word differs = (square[i] >> side ^ square[i + side]) & lower;
                square[i] ^= differs << side;
                square[i + side] ^= differs;
            }
    }
}
