/* A radix sort from the leading digit on. A digit is the next few bits of the curve, taken from several indices. */
#include "linalg/entry_sort.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS, MOST_DIGITS = 31 * MAX_ORDER / DIGIT_BITS + 1 };
/* So many bits of an index vary within a piece of a fibre, whose rows then stay in the cache. */
enum { FIBRE_BITS = 10 };
enum { FEW_ENTRIES = 24 }; /* which are sorted sooner by insertion than by counting */
/* At ranks 16 and 64, a sweep by fibres measured as long as one along the curve where their pieces had five entries. */
static const double LEAST_PIECE = 5;

typedef struct digit {
    int shift[MAX_ORDER], bits[MAX_ORDER];
} digit;

typedef struct sorter {
    entry_list list;
    unsigned modes;
    int digit_count;
    digit digits[MOST_DIGITS];
    uint32_t *keys, *spare; /* one of each for an entry */
} sorter;

/* Moves each entry to the next free place for its key, which that place overwrites. Everything moves as words of 32
 * bits, one word at a time, so that the spare array is small. */
static void deal(const entry_list *list, uint32_t *keys, int64_t key_count, const int64_t *counts, int64_t *next,
                 uint32_t *spare) {
    int64_t count = list->count;
    for (int64_t key = 0, sum = 0; key < key_count; sum += counts[key++]) next[key] = sum;
    for (int64_t i = 0; i < count; i++) keys[i] = (uint32_t)next[keys[i]]++;
    for (int array = 0; array <= list->box.order; array++) {
        int64_t step = entry_item_bytes(list, array);
        char *items = entry_array(list, array);
        for (char *word = items; word < items + step; word += sizeof *spare) {
            for (int64_t i = 0; i < count; i++) memcpy(&spare[keys[i]], word + i * step, sizeof *spare);
            if (step == sizeof *spare) memcpy(word, spare, (size_t)(count * step));
            for (int64_t i = 0; step != sizeof *spare && i < count; i++)
                memcpy(word + i * step, &spare[i], sizeof *spare);
        }
    }
}

static tenfold_status check_count(const entry_list *list) {
    if (list->count <= UINT32_MAX) return TENFOLD_OK;
    return INVALID("%g entries are more than the limit of 2^32 for one process; use more processes",
                   (double)list->count);
}

static void count_keys(int64_t count, const uint32_t *keys, int64_t key_count, int64_t *counts) {
    memset(counts, 0, (size_t)key_count * sizeof *counts);
    for (int64_t i = 0; i < count; i++) counts[keys[i]]++;
}

tenfold_status entries_sort_by_key(const entry_list *list, uint32_t *keys, int64_t key_count, int64_t *counts) {
    SCOPED_POOL(scratch);
    int64_t *next = NULL;
    uint32_t *spare = NULL;
    TRY(check_count(list));
    count_keys(list->count, keys, key_count, counts);
    if (list->count == 0 || counts[keys[0]] == list->count) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, key_count, &next));
    TRY(pool_allocate(&scratch, list->count, sizeof *spare, (void *)&spare));
    deal(list, keys, key_count, counts, next, spare);
    return TENFOLD_OK;
}

/* The mode with the most bits left is halved next, but the bits within a piece of a fibre come last. */
static int urgency(const sorter *s, int mode, int bits_left) {
    if (bits_left == 0) return 0;
    return s->list.fibres & 1U << mode && bits_left <= FIBRE_BITS ? 1 : 1 + bits_left;
}

static void plan_digits(sorter *s) {
    int order = s->list.box.order;
    int left[MAX_ORDER] = {0};
    int total = 0;
    for (int n = 0; n < order; total += left[n++])
        while (s->modes & 1U << n && INT64_C(1) << left[n] < s->list.box.extent[n]) left[n]++;
    s->digit_count = (int)ceil_div(total, DIGIT_BITS);
    for (int bit = 0; bit < total; bit++) {
        digit *present = &s->digits[bit / DIGIT_BITS];
        int longest = 0;
        for (int n = 1; n < order; n++)
            longest = urgency(s, n, left[n]) > urgency(s, longest, left[longest]) ? n : longest;
        present->shift[longest] = --left[longest];
        present->bits[longest]++;
    }
}

static bool comes_before(const entry_list *list, unsigned modes, int64_t a, int64_t b) {
    unsigned across = modes & ~list->fibres;
    for (int n = 0; n < list->box.order; n++)
        if (across & 1U << n && list->index[n][a] != list->index[n][b]) return list->index[n][a] < list->index[n][b];
    return across != modes && list->index[__builtin_ctz(list->fibres)][a] < list->index[__builtin_ctz(list->fibres)][b];
}

/* So few lie close together in any order, and this one is the cheapest. */
static void sort_few(const sorter *s, int64_t first, int64_t count) {
    int64_t order[FEW_ENTRIES];
    uint32_t spare[FEW_ENTRIES];
    for (int64_t i = 0; i < count; i++) {
        int64_t place = i;
        for (; place > 0 && comes_before(&s->list, s->modes, first + i, order[place - 1]); place--)
            order[place] = order[place - 1];
        order[place] = first + i;
    }
    for (int array = 0; array <= s->list.box.order; array++) {
        int64_t step = entry_item_bytes(&s->list, array);
        char *items = entry_array(&s->list, array);
        for (char *word = items; word < items + step; word += sizeof *spare) {
            for (int64_t i = 0; i < count; i++) memcpy(&spare[i], word + order[i] * step, sizeof *spare);
            for (int64_t i = 0; i < count; i++) memcpy(word + (first + i) * step, &spare[i], sizeof *spare);
        }
    }
}

static void find_keys(const entry_list *part, const digit *of, int first_mode, uint32_t *keys) {
    memset(keys, 0, (size_t)part->count * sizeof *keys);
    for (int turn = 0; turn < part->box.order; turn++) {
        int n = (first_mode + turn) % part->box.order;
        const int32_t *index = part->index[n];
        int bits = of->bits[n];
        int shift = of->shift[n];
        if (bits == 0) continue;
#pragma omp simd
        for (int64_t i = 0; i < part->count; i++)
            keys[i] = keys[i] << bits | ((uint32_t)index[i] >> shift & ((1U << bits) - 1));
    }
}

static void sort_from_digit(const sorter *s, int place, int64_t first, int64_t count) {
    enum { TASK_ENTRIES = 1 << 14 }; /* which repay handing them to another thread */
    int64_t counts[DIGIT_VALUES];
    int64_t next[DIGIT_VALUES];
    if (place == s->digit_count) return;
    if (count <= FEW_ENTRIES) {
        sort_few(s, first, count);
        return;
    }
    entry_list part = entries_part(&s->list, first, count);
    uint32_t *keys = s->keys + first;
    find_keys(&part, &s->digits[place], __builtin_ffs((int)s->list.fibres), keys); /* the fibres' mode goes last */
    count_keys(count, keys, DIGIT_VALUES, counts);
    if (counts[keys[0]] < count) deal(&part, keys, DIGIT_VALUES, counts, next, s->spare + first);
    for (int key = 0; key < DIGIT_VALUES; first += counts[key++]) {
        int64_t own = counts[key];
        if (own >= TASK_ENTRIES) {
#pragma omp task
            sort_from_digit(s, place + 1, first, own);
        } else if (own > 1) {
            sort_from_digit(s, place + 1, first, own);
        }
    }
}

tenfold_status entries_sort(const entry_list *list, unsigned modes, int threads) {
    SCOPED_POOL(scratch);
    sorter *s = NULL;
    TRY(check_count(list));
    TRY(POOL_NEW(&scratch, 1, &s));
    s->list = *list;
    s->modes = modes;
    plan_digits(s);
    TRY(pool_allocate(&scratch, list->count, sizeof *s->keys, (void *)&s->keys));
    TRY(pool_allocate(&scratch, list->count, sizeof *s->spare, (void *)&s->spare));
#pragma omp parallel num_threads(threads)
#pragma omp single
    sort_from_digit(s, 0, 0, list->count);
    return TENFOLD_OK;
}

static uint64_t digest_of_piece(const entry_list *list, int mode, int64_t entry) {
    uint64_t digest = 0;
    for (int n = 0; n < list->box.order; n++) {
        digest = (digest + ((uint64_t)list->index[n][entry] >> (n == mode ? FIBRE_BITS : 0)) + 1) * 0x9e3779b97f4a7c15U;
        digest ^= digest >> 32U;
    }
    return digest;
}

/* From the pieces whose digests fall in a small range. Each marks a place in a table, where few of them meet. */
static double mean_piece_length(const entry_list *list, int mode, int64_t places, bool *is_marked) {
    uint64_t rarity = 1;
    double entries = 0;
    double pieces = 0;
    while (list->count / (int64_t)rarity > places / 16) rarity *= 2;
    memset(is_marked, 0, (size_t)places);
    for (int64_t i = 0; i < list->count; i++) {
        uint64_t digest = digest_of_piece(list, mode, i);
        if (digest & (rarity - 1)) continue;
        bool *mark = &is_marked[(digest >> 32U) % (uint64_t)places];
        entries++;
        pieces += !*mark;
        *mark = true;
    }
    return entries / fmax(1, pieces);
}

tenfold_status entries_choose_fibres(entry_list *list) {
    SCOPED_POOL(scratch);
    double longest = LEAST_PIECE;
    int64_t places = min64(16 * list->count + 16, 1 << 19);
    bool *is_marked = NULL;
    TRY(POOL_NEW(&scratch, places, &is_marked));
    list->fibres = 0;
    for (int n = 0; n < list->box.order; n++) {
        double length = mean_piece_length(list, n, places, is_marked);
        if (length > longest) list->fibres = 1U << n;
        longest = fmax(longest, length);
    }
    return TENFOLD_OK;
}

bool entries_agree(const entry_list *list, unsigned modes, int64_t a, int64_t b) {
    bool agree = true;
    for (int n = 0; n < list->box.order; n++) agree &= !(modes & 1U << n) || list->index[n][a] == list->index[n][b];
    return agree;
}

tenfold_status entries_find_reach(pool *owner, entry_list *list) {
    int32_t *reach = NULL;
    TRY(POOL_NEW(owner, 2 * ceil_div(list->count, STRETCH_ENTRIES) * list->box.order, &reach));
    list->reach = reach;
    for (int64_t first = 0; first < list->count; first += STRETCH_ENTRIES)
        for (int n = 0; n < list->box.order; n++) {
            int64_t least = INT32_MAX;
            int64_t largest = 0;
            for (int64_t i = first; i < min64(first + STRETCH_ENTRIES, list->count); i++) {
                least = min64(least, list->index[n][i]);
                largest = max64(largest, list->index[n][i]);
            }
            *reach++ = (int32_t)least;
            *reach++ = (int32_t)largest;
        }
    return TENFOLD_OK;
}

int64_t entries_find_repeat(const entry_list *list) {
    for (int64_t i = 1; i < list->count; i++)
        if (entries_agree(list, every_mode(list->box.order), i - 1, i)) return i;
    return -1;
}

/* Appends one of the list's former entries, which lies at or after its present end. */
static void keep(entry_list *list, int64_t entry, double complex value) {
    int64_t index[MAX_ORDER];
    entries_index(list, entry, index);
    entries_append(list, index, value);
}

void entries_add_repeats(entry_list *list) {
    int64_t count = list->count;
    int64_t repeat = entries_find_repeat(list);
    if (repeat < 0) return;
    list->count = repeat - 1;
    for (int64_t first = list->count, end = 0; first < count; first = end) {
        double complex sum = entries_value(list, first);
        for (end = first + 1; end < count && entries_agree(list, every_mode(list->box.order), first, end); end++)
            sum += entries_value(list, end);
        keep(list, first, sum);
    }
}

void entries_drop_gaps(entry_list *list) {
    int64_t count = list->count;
    list->count = 0;
    for (int64_t i = 0; i < count; i++) {
        double complex value = entries_value(list, i);
        if (!isnan(creal(value)) && !isnan(cimag(value))) keep(list, i, value);
    }
}
