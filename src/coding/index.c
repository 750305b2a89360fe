/* The head of a coded tensor: its header, the index of its pieces, and their checksum. */
#include "coding/index.h"

#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "coding/kept.h"
#include "dist/exchange.h"

/* The shape follows these. A double takes two words, the low one first. */
enum { ORDER, TYPE, FLAGS, PIECE_COUNT, STEP, ONE = STEP + 2, SHIFT = ONE + 2, FIXED_WORDS = SHIFT + 2 };

uint32_t words_checksum(int64_t count, const uint32_t *words) {
    enum { BATCH = 1024 };
    unsigned char bytes[4 * BATCH];
    uLong sum = 0;
    for (int64_t first = 0; first < count; first += BATCH) {
        int64_t length = 4 * min64(BATCH, count - first);
        for (int64_t i = 0; i < length; i++) bytes[i] = (unsigned char)(words[first + i / 4] >> (8 * (i % 4)));
        sum = crc32(sum, bytes, (uInt)length);
    }
    return (uint32_t)sum;
}

block block_of_words(int64_t first, int64_t count, const uint32_t *words) {
    return block_over(TENFOLD_FLOAT32, C_ORDER, &(box){1, {first}, {count}}, words);
}

tenfold_status coded_fetch(pool *owner, const coded *c, int64_t first, int64_t count, uint32_t **words) {
    TRY(pool_allocate(owner, count, sizeof **words, (void *)words));
    block wanted = block_of_words(first, count, *words);
    return exchange(&c->team->all, &c->words, &wanted);
}

int64_t index_entry_words(int order) {
    return 2 * order + 2;
}

int64_t index_words(int order, int64_t piece_count) {
    return FIXED_WORDS + order + piece_count * index_entry_words(order) + 1;
}

static void put_double(double value, uint32_t *words) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    words[0] = (uint32_t)bits;
    words[1] = (uint32_t)(bits >> 32U);
}

static double get_double(const uint32_t *words) {
    uint64_t bits = (uint64_t)words[1] << 32U | words[0];
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void index_put_entry(const coded_piece *piece, uint32_t *words) {
    for (int n = 0; n < piece->place.order; n++) {
        *words++ = (uint32_t)piece->place.start[n];
        *words++ = (uint32_t)piece->place.extent[n];
    }
    words[0] = (uint32_t)piece->words;
    words[1] = piece->checksum;
}

void index_put(const coded_header *header, int64_t piece_count, const uint32_t *entries, uint32_t *words) {
    int order = header->whole.order;
    int64_t last = index_words(order, piece_count) - 1;
    words[ORDER] = (uint32_t)order;
    words[TYPE] = header->type;
    words[FLAGS] = header->flags;
    words[PIECE_COUNT] = (uint32_t)piece_count;
    put_double(header->quantiser.step, &words[STEP]);
    put_double(header->quantiser.one, &words[ONE]);
    put_double(header->quantiser.shift, &words[SHIFT]);
    for (int n = 0; n < order; n++) words[FIXED_WORDS + n] = (uint32_t)header->whole.extent[n];
    memcpy(words + FIXED_WORDS + order, entries, (size_t)(piece_count * index_entry_words(order)) * sizeof *words);
    words[last] = words_checksum(last, words);
}

static tenfold_status get_header(const uint32_t *words, coded_header *header) {
    quantiser q = {get_double(&words[STEP]), get_double(&words[ONE]), get_double(&words[SHIFT])};
    bool is_sound =
        words[TYPE] < DTYPE_COUNT && q.step >= 0 && isfinite(q.step) && fabs(q.one) < 2 && fabs(q.shift) < 1;
    *header =
        (coded_header){(tenfold_dtype)(words[TYPE] % DTYPE_COUNT), box_nothing((int)words[ORDER]), q, words[FLAGS]};
    for (int n = 0; n < header->whole.order; n++) {
        header->whole.extent[n] = words[FIXED_WORDS + n];
        is_sound &= header->whole.extent[n] >= 1 && header->whole.extent[n] <= INT_MAX;
    }
    return is_sound ? TENFOLD_OK : INVALID("is damaged: its header is out of range");
}

static tenfold_status get_entry(const box *whole, const uint32_t *words, coded_piece *piece) {
    bool is_sound = true;
    piece->place.order = whole->order;
    for (int n = 0; n < whole->order; n++) {
        piece->place.start[n] = *words++;
        piece->place.extent[n] = *words++;
        is_sound &= piece->place.extent[n] >= 1 && piece->place.start[n] + piece->place.extent[n] <= whole->extent[n];
    }
    piece->words = words[0];
    piece->checksum = words[1];
    is_sound &= box_size(&piece->place) <= MOST_PIECE_ENTRIES;
    return is_sound ? TENFOLD_OK : INVALID("is damaged: a piece is out of range");
}

static tenfold_status get_index(pool *owner, int64_t count, const uint32_t *words, coded *c) {
    if (words_checksum(count - 1, words) != words[count - 1])
        return INVALID("is damaged: its index fails its checksum");
    TRY(get_header(words, &c->header));
    int order = c->header.whole.order;
    c->piece_count = words[PIECE_COUNT];
    TRY(POOL_NEW(owner, c->piece_count, &c->pieces));
    for (int64_t i = 0; i < c->piece_count; count += c->pieces[i++].words) {
        c->pieces[i].first_word = count;
        TRY(get_entry(&c->header.whole, words + FIXED_WORDS + order + i * index_entry_words(order), &c->pieces[i]));
    }
    return count == c->word_count ? TENFOLD_OK : INVALID("is damaged: its length is not that of its pieces");
}

tenfold_status coded_open(pool *owner, team *crew, int64_t word_count, const block *words, coded **result) {
    SCOPED_POOL(scratch);
    uint32_t *head = NULL;
    TRY(POOL_NEW(owner, 1, result));
    **result = (coded){crew, .word_count = word_count, .words = *words};
    if (word_count < FIXED_WORDS) return INVALID("is damaged: it is cut short");
    TRY(coded_fetch(&scratch, *result, 0, FIXED_WORDS, &head));
    if (head[ORDER] < 1 || head[ORDER] > MAX_ORDER) return INVALID("is damaged: its order is out of range");
    int64_t count = index_words((int)head[ORDER], head[PIECE_COUNT]);
    if (count > word_count) return INVALID("is damaged: it is cut short");
    TRY(coded_fetch(&scratch, *result, 0, count, &head));
    return get_index(owner, count, head, *result);
}

tenfold_status coded_clone(pool *owner, const coded *c, coded **result) {
    TRY(POOL_NEW(owner, 1, result));
    **result = *c;
    TRY(coded_share_pieces(owner, c, *result));
    TRY(POOL_NEW(owner, c->piece_count, &(*result)->pieces));
    memcpy((*result)->pieces, c->pieces, (size_t)c->piece_count * sizeof *c->pieces);
    return block_convert(owner, &c->words, c->words.type, C_ORDER, &(*result)->words);
}
