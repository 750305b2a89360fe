/* The kernels' block sizes, with a column for each processor. docs/kernels.md says where they were measured. */
#pragma once

#include <limits.h>

#if defined(ISA_avx512)
#define ISA avx512
#define ON(avx512, avx2, neon, sse2) (avx512)
#elif defined(ISA_avx2)
#define ISA avx2
#define ON(avx512, avx2, neon, sse2) (avx2)
#elif defined(ISA_baseline) && defined(__aarch64__)
#define ISA baseline
#define ON(avx512, avx2, neon, sse2) (neon)
#elif defined(ISA_baseline)
#define ISA baseline
#define ON(avx512, avx2, neon, sse2) (sse2)
#else
#error "compile this file with -DISA_<name>"
#endif

enum { KIB = 1 << 10, MIB = 1 << 20, NEVER = INT_MAX };

/* clang-format off */
enum {
    /*                         avx512     avx2       neon       sse2 */
    VECTOR_BYTES          = ON(64,        32,        16,        16),
    REGISTERS             = ON(32,        16,        32,        16),
    /* Of the last level, that a process can hope for. */
    CACHE_BYTES           = ON(16 * MIB,  16 * MIB,  16 * MIB,  16 * MIB),
    /* Beyond this, reading x again costs less than a thin matrix out of the cache. */
    PANEL_WIDTH           = ON(80,        80,        80,        80),

    /* The widths from which OpenBLAS repays its copy of x, by the stride of the depth. */
    BLAS_WIDTH_CONTIGUOUS = ON(NEVER,     128,       24,        24),
    BLAS_WIDTH_STRIDED    = ON(NEVER,     128,       24,        24),
    BLAS_WIDTH_ALIASING   = ON(NEVER,     16,        16,        16),

    /* outer_tile.h: the tile of sums, and the steps of the depth in one turn of its loop. */
    TILE_VECTORS          = ON(3,         2,         3,         2),
    TILE_REAL_ROWS        = ON(8,         6,         8,         6),
    TILE_UNROLL           = ON(1,         4,         4,         4),

    /* lookahead.h: how far ahead to prefetch where x is read almost in order, and the parts of a block that are
     * prefetched side by side. On Zen 3, one alone leaves a fifth of the bandwidth unused. */
    AHEAD_BYTES           = ON(16 * KIB,  16 * KIB,  16 * KIB,  16 * KIB),
    STRANDS               = ON(1,         2,         1,         1),

    /* along_depth.c: the rows of a tile, a row's chunk, and the tiles that share a packing of the thin matrix. Those
     * must repay it, and their output must stay in the cache. */
    DOT_REAL_ROWS         = ON(4,         4,         4,         4),
    DOT_COMPLEX_ROWS      = ON(4,         6,         4,         6),
    CHUNK_BYTES           = ON(32 * KIB,  32 * KIB,  32 * KIB,  32 * KIB),
    BLOCK_TILES           = ON(1024,      1024,      1024,      1024),

    /* along_right.c: a block of x, the depth up to which one chunk may do, and whether strips are copied. */
    BLOCK_BYTES           = ON(128 * KIB, 128 * KIB, 128 * KIB, 128 * KIB),
    WHOLE_DEPTH           = ON(128,       128,       128,       128),
    COPIES_STRIPS         = ON(0,         1,         0,         1),

    /* along_width.c: the fibers that share a packing. */
    BLOCK_FIBERS          = ON(480,       480,       480,       480),

    /* few_rows.c: the prefetcher has 32 streams, and the sums need some. */
    FOLLOWED_ROWS         = ON(28,        28,        28,        28),

    /* gaps.c: how far ahead to prefetch. */
    GAP_AHEAD_BYTES       = ON(2 * KIB,   2 * KIB,   2 * KIB,   2 * KIB),
};
/* clang-format on */
