#include "description/items.h"

#include <string.h>

tenfold_status items_create(pool *owner, int64_t item_bytes, const box *place, items *result) {
    *result = (items){*place, item_bytes, NULL};
    return pool_allocate(owner, box_size(place), item_room(item_bytes), &result->data);
}

tenfold_status items_keep_bytes(pool *owner, const items *x) {
    byte_reader *each = x->data;
    int64_t count = x->item_bytes == VARYING_BYTES ? box_size(&x->box) : 0;
    int64_t total = 0;
    uint8_t *copy = NULL;
    if (count == 0) return TENFOLD_OK;
    for (int64_t i = 0; i < count; i++) total += each[i].left;
    TRY(pool_allocate(owner, total, 1, (void *)&copy));
    for (int64_t i = 0; i < count; copy += each[i++].left)
        each[i].data = each[i].left > 0 ? memcpy(copy, each[i].data, (size_t)each[i].left) : copy;
    return TENFOLD_OK;
}

/* How many of a pick's indices come before the first on the other side of `limit`. */
static int64_t count_before(const pick *p, bool descends, int64_t limit) {
    int64_t low = 0;
    for (int64_t high = p->indices.count; low < high;) {
        int64_t middle = (low + high) / 2;
        if ((pick_index(p, middle) < limit) != descends)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

box selection_within(const selection *s, const box *place) {
    box part = {.order = s->order};
    for (int n = 0; n < s->order; n++) {
        const pick *p = &s->picks[n];
        bool descends = !p->list && p->indices.step < 0;
        int64_t before_start = count_before(p, descends, place->start[n]);
        int64_t before_end = count_before(p, descends, place->start[n] + place->extent[n]);
        part.start[n] = min64(before_start, before_end);
        part.extent[n] = max64(before_start, before_end) - part.start[n];
    }
    return part;
}

/* Moves to the next row of a box; false after the last. */
static bool next_row(const box *place, int64_t *index) {
    for (int n = place->order - 2; n >= 0; n--) {
        if (++index[n] < place->start[n] + place->extent[n]) return true;
        index[n] = place->start[n];
    }
    return false;
}

static int64_t place_in(const box *place, const int64_t *index) {
    int64_t offset = 0;
    for (int n = 0; n < place->order; n++) offset = offset * place->extent[n] + index[n] - place->start[n];
    return offset;
}

void items_select(const items *to, const selection *s, const items *from) {
    box met = s ? selection_within(s, &from->box) : from->box;
    box part = box_intersect(&met, &to->box);
    int last = part.order - 1;
    int64_t room = item_room(to->item_bytes);
    bool has_runs = !s || (!s->picks[last].list && s->picks[last].indices.step == 1);
    int64_t run = has_runs ? part.extent[last] : 1;
    int64_t index[MAX_ORDER];
    int64_t source[MAX_ORDER];
    if (box_size(&part) == 0) return;
    memcpy(index, part.start, sizeof index);
    do {
        for (int n = 0; n <= last; n++) source[n] = s ? pick_index(&s->picks[n], index[n]) : index[n];
        char *target = (char *)to->data + place_in(&to->box, index) * room;
        const char *row = (char *)from->data + place_in(&from->box, source) * room;
        for (int64_t i = 0; i < part.extent[last]; i += run) {
            int64_t shift = s ? pick_index(&s->picks[last], index[last] + i) - source[last] : 0;
            memcpy(target + i * room, row + shift * room, (size_t)(run * room));
        }
    } while (next_row(&part, index));
}

tenfold_status put_items(byte_writer *to, const items *x) {
    SCOPED_POOL(scratch);
    byte_writer flat = {.memory = &scratch};
    const byte_reader *each = x->data;
    if (x->item_bytes != VARYING_BYTES) return put_deflated(to, box_size(&x->box), x->item_bytes, x->data);
    for (int64_t i = 0, count = box_size(&x->box); i < count; i++) {
        TRY(put_count(&flat, each[i].left));
        TRY(put_bytes(&flat, each[i].left, each[i].data));
    }
    return put_deflated(to, flat.count, 1, flat.data);
}

tenfold_status get_items(pool *owner, byte_reader *from, items *result) {
    bool varies = result->item_bytes == VARYING_BYTES;
    int64_t count = box_size(&result->box);
    byte_reader flat;
    TRY(get_deflated(owner, from, varies ? INT64_MAX : items_room(result), varies ? 1 : result->item_bytes, &flat));
    result->data = (void *)flat.data;
    if (!varies) return flat.left == items_room(result) ? TENFOLD_OK : MALFORMED();
    if (count > flat.left) return MALFORMED();
    TRY(pool_allocate(owner, count, sizeof(byte_reader), &result->data));
    for (byte_reader *item = result->data; count-- > 0; item++) {
        TRY(get_count(&flat, flat.left, &item->left));
        TRY(get_bytes(&flat, item->left, (void *)&item->data));
    }
    return TENFOLD_OK;
}

/* Part of the format of archives. The mixing is that of SplitMix64. */
static uint64_t hash_bytes(uint64_t hash, int64_t count, const uint8_t *bytes) {
    for (int64_t first = 0; first < count; first += (int64_t)sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + first, (size_t)min64(sizeof word, count - first));
        hash = (hash + 1) * 0x9e3779b97f4a7c15U ^ word;
        hash = (hash ^ hash >> 30U) * 0xbf58476d1ce4e5b9U;
        hash = (hash ^ hash >> 27U) * 0x94d049bb133111ebU;
        hash ^= hash >> 31U;
    }
    return hash;
}

uint64_t items_digest(const items *x, const int64_t *shape) {
    box whole = box_whole(x->box.order, shape);
    int64_t index[MAX_ORDER];
    const uint8_t *next = x->data;
    uint64_t sum = 0;
    if (box_size(&x->box) == 0) return 0;
    memcpy(index, x->box.start, sizeof index);
    do {
        uint64_t place = (uint64_t)place_in(&whole, index);
        for (int64_t i = 0; i < x->box.extent[whole.order - 1]; i++, next += item_room(x->item_bytes)) {
            byte_reader item =
                x->item_bytes == VARYING_BYTES ? *(const byte_reader *)next : (byte_reader){next, x->item_bytes};
            sum += hash_bytes(place++, item.left, item.data);
        }
    } while (next_row(&x->box, index));
    return sum;
}
