/* A binary range coder with adaptive probabilities, in integers alone. docs/packing.md defines it.
 *
 * Each function both encodes and decodes: it takes the value to write, and returns that or the value read. So a format
 * is spelt out once, and the compiler makes a copy for each direction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CODER_INLINE static inline __attribute__((always_inline))

typedef struct range_coder {
    uint64_t range;
    uint64_t low; /* when decoding, the code's distance from the range's lower end */
    uint32_t *words;
    int64_t count, capacity; /* the count may pass the capacity: words beyond it are dropped, or read as 0 */
} range_coder;

/* All zero is an even chance, with nothing seen. */
typedef struct probability {
    int16_t lean; /* the chance of a 0, in 65,536ths, less one half */
    uint16_t seen;
} probability;

enum { MOST_SEEN = 510, MOST_LEAN = 32768 - 16 };

CODER_INLINE uint32_t coder_next_word(range_coder *c) {
    return c->count++ < c->capacity ? c->words[c->count - 1] : 0;
}

CODER_INLINE range_coder coder_begin(bool encodes, uint32_t *words, int64_t capacity) {
    range_coder c = {UINT64_MAX, 0, words, 0, capacity};
    for (int i = 0; !encodes && i < 2; i++) c.low = c.low << 32U | coder_next_word(&c);
    return c;
}

CODER_INLINE void coder_raise(range_coder *c, bool encodes, uint64_t by) {
    if (!encodes)
        c->low -= by;
    else if (__builtin_add_overflow(c->low, by, &c->low) && c->count <= c->capacity)
        for (int64_t i = c->count - 1; i >= 0 && ++c->words[i] == 0;) i--;
}

CODER_INLINE void coder_shift(range_coder *c, bool encodes) {
    if (encodes && c->count++ < c->capacity) c->words[c->count - 1] = (uint32_t)(c->low >> 32U);
    c->low = c->low << 32U | (encodes ? 0 : coder_next_word(c));
    c->range <<= 32U;
}

/* Any number in the range will do, and one that ends in 32 zeros needs only one more word. */
CODER_INLINE void coder_finish(range_coder *c) {
    coder_raise(c, true, UINT32_MAX);
    coder_shift(c, true);
}

/* The chance moves toward each bit by a step that shrinks as bits are seen, which at first gives their plain share. */
CODER_INLINE bool code_bit(range_coder *c, bool encodes, probability *p, bool bit) {
    uint64_t bound = (c->range >> 16U) * (uint64_t)(32768 + p->lean);
    if (!encodes) bit = c->low >= bound;
    coder_raise(c, encodes, bit ? bound : 0);
    c->range = bit ? c->range - bound : bound;
    int step = 1 << (31 - __builtin_clz(p->seen + 2U));
    int distance = (bit ? MOST_LEAN + p->lean : MOST_LEAN - p->lean) + step - 1;
    int move = distance >> __builtin_ctz((unsigned)step);
    p->lean = (int16_t)(p->lean + (bit ? -move : move));
    p->seen = (uint16_t)(p->seen + (p->seen < MOST_SEEN));
    if (c->range >> 32U == 0) coder_shift(c, encodes);
    return bit;
}

/* Bits of even chance, the highest first. */
CODER_INLINE uint64_t code_plain_bits(range_coder *c, bool encodes, int count, uint64_t bits) {
    uint64_t result = 0;
    while (count-- > 0) {
        c->range >>= 1U;
        bool bit = encodes ? bits >> count & 1U : c->low >= c->range;
        coder_raise(c, encodes, bit ? c->range : 0);
        result = result << 1U | bit;
        if (c->range >> 32U == 0) coder_shift(c, encodes);
    }
    return result;
}
