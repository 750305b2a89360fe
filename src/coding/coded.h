/* A coded tensor: levels in independent pieces, with zeros wherever no piece lies. It is a single list of 32-bit words
 * (docs/packing.md), of which each process holds a stretch. Every process has the index of the pieces, and fetches and
 * decodes those that it needs. */
#pragma once

#include "coding/quantiser.h"
#include "dist/team.h"
#include "linalg/selection.h"

/* A piece is made of at most the first number of entries. That is enough to repay the learning of its statistics, and
 * leaves a core of 10 MB several pieces to work on side by side. The format allows the second. */
enum { PIECE_ENTRIES = 1 << 19, MOST_PIECE_ENTRIES = 1 << 20 };

typedef struct coded_header {
    tenfold_dtype type; /* of the tensor that it stands for */
    box whole;
    quantiser quantiser;
    uint32_t flags; /* the user's own */
} coded_header;

typedef struct coded_piece {
    box place;
    int64_t first_word, words;
    uint32_t checksum;
} coded_piece;

typedef struct coded {
    team *team;
    coded_header header;
    int64_t piece_count;
    coded_piece *pieces;
    int64_t word_count;
    block words;              /* this process's stretch, which passes for float32 */
    struct kept_pieces *kept; /* see kept.h; or NULL */
} coded;

/* 0 for NULL. */
static inline int64_t coded_bytes(const coded *c) {
    return c ? c->word_count * (int64_t)sizeof(uint32_t) : 0;
}

/* What decoding it takes beside the result; 0 for NULL. Local. */
double coded_decoding_bytes(const coded *c);

/* The pieces that one process has coded so far. All zero but for the pool is none. */
typedef struct coded_builder {
    pool *memory;
    struct built_piece *first, *last;
    int64_t piece_count, word_count;
    int64_t ends[MAX_ORDER]; /* how far they reach */
} coded_builder;

/* Codes dense, wide blocks of levels side by side, each as the smallest box that has all but its zeros. Local. */
MUST_CHECK tenfold_status coded_add_pieces(coded_builder *builder, int threads, int count, const block *levels);
/* The same for a block of any size, type and strides, which it cuts up in C order. Local. */
MUST_CHECK tenfold_status coded_add_block(coded_builder *builder, int threads, const block *levels);

/* The rest is collective. This one joins the processes' builders, under the root's header. */
MUST_CHECK tenfold_status coded_finish(pool *owner, team *crew, const coded_header *header,
                                       const coded_builder *builder, coded **result);
/* Reads the index of so many words, of which this process has a stretch, and refuses one that is damaged. */
MUST_CHECK tenfold_status coded_open(pool *owner, team *crew, int64_t word_count, const block *words, coded **result);
MUST_CHECK tenfold_status coded_clone(pool *owner, const coded *c, coded **result);
/* Tests every piece's checksum. */
MUST_CHECK tenfold_status coded_verify(const coded *c);

/* Decodes the pieces that meet each process's box, and hands over what they have of it, as wide blocks. The box is of
 * the selection, or for NULL of the whole. A mode of length 1 is repeated as far as the box goes. */
MUST_CHECK tenfold_status coded_visit(const coded *c, const selection *s, const box *wanted, block_action *action,
                                      void *job);
/* The same, to copy them into a block. Its entries that lie in no piece stay as they are. */
MUST_CHECK tenfold_status coded_copy(const coded *c, const selection *s, const block *to);
