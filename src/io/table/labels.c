#include "io/table/labels.h"

#include <math.h>
#include <string.h>

#include "description/label_order.h"
#include "dist/collectives.h"
#include "dist/deliver.h"
#include "io/table/cells.h"

/* A short label's letters, so that looking it up reads nothing but its slot, or a long one's digest. */
typedef struct label_key {
    uint64_t words[2];
} label_key;

typedef struct slot {
    label_key key; /* zeros in an empty slot */
    int64_t number;
} slot;

/* A hash table with open addressing. Unlike Jansson's, it can be asked ahead of time, and keeps no node for each label.
 */
struct label_set {
    pool text_memory, table_memory;
    int64_t count, capacity; /* the latter is a power of two, and at least twice the former */
    slot *slots;
    const char **texts; /* by number */
    char *free_text;
    int64_t free_bytes;
};

static const uint64_t IS_LONG = UINT64_MAX; /* as the second word, which a short label does not fill */

static label_key key_of_label(const char *text, int64_t length) {
    label_key key = {0};
    if (length >= (int64_t)sizeof key) return (label_key){{digest_of(0, length, text) | 1U, IS_LONG}};
    for (int64_t i = 0; i < min64(length, 8); i++) key.words[0] = key.words[0] << 8U | (unsigned char)text[i];
    for (int64_t i = 8; i < length; i++) key.words[1] = key.words[1] << 8U | (unsigned char)text[i];
    return key;
}

static slot *slot_of(const label_set *labels, label_key key, uint64_t probe) {
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    uint64_t digest = key.words[0] * golden + key.words[1];
    uint64_t place = ((digest ^ digest >> 29U) * golden >> 32U) + probe;
    return &labels->slots[place & (uint64_t)(labels->capacity - 1)];
}

void labels_expect(const label_set *labels, const char *text) {
    enum { CACHED_SLOTS = 1 << 14 };
    if (labels->capacity > CACHED_SLOTS)
        __builtin_prefetch(slot_of(labels, key_of_label(text, (int64_t)strlen(text)), 0));
}

static slot *find_slot(const label_set *labels, label_key key, const char *text) {
    for (uint64_t probe = 0;; probe++) {
        slot *found = slot_of(labels, key, probe);
        if (found->key.words[0] == 0) return found;
        if (found->key.words[0] != key.words[0] || found->key.words[1] != key.words[1]) continue;
        if (key.words[1] != IS_LONG || strcmp(labels->texts[found->number], text) == 0) return found;
    }
}

static tenfold_status grow_table(label_set *labels) {
    SCOPED_POOL(memory);
    label_set larger = {.capacity = max64(64, 2 * labels->capacity)};
    TRY(POOL_NEW(&memory, larger.capacity, &larger.slots));
    TRY(pool_zeroed(&memory, larger.capacity / 2, sizeof(char *), (void *)&larger.texts));
    for (const slot *old = labels->slots; labels->slots && old < labels->slots + labels->capacity; old++) {
        if (old->key.words[0] == 0) continue;
        larger.texts[old->number] = labels->texts[old->number];
        *find_slot(&larger, old->key, larger.texts[old->number]) = *old;
    }
    pool_release(&labels->table_memory);
    pool_adopt(&labels->table_memory, &memory);
    labels->capacity = larger.capacity;
    labels->slots = larger.slots;
    labels->texts = larger.texts;
    return TENFOLD_OK;
}

static tenfold_status keep_text(label_set *labels, const char *text, int64_t length) {
    enum { CHUNK_BYTES = 1 << 15 };
    if (labels->free_bytes <= length) {
        TRY(pool_allocate(&labels->text_memory, CHUNK_BYTES + length, 1, (void *)&labels->free_text));
        labels->free_bytes = CHUNK_BYTES + length;
    }
    labels->texts[labels->count++] = memcpy(labels->free_text, text, (size_t)length + 1);
    labels->free_text += length + 1;
    labels->free_bytes -= length + 1;
    return TENFOLD_OK;
}

static tenfold_status check_label(const char *text) {
    json_error_t error = {0};
    json_t *unicode = json_pack_ex(&error, 0, "s", text);
    json_decref(unicode);
    if (!*text) return INVALID("the label is empty; every row needs one for each mode");
    if (!unicode && json_error_code(&error) != json_error_invalid_utf8) return OUT_OF_MEMORY(" for a label");
    return unicode ? TENFOLD_OK : INVALID("the label is not UTF-8 text; save the file as UTF-8");
}

tenfold_status labels_number(label_set *labels, const char *text, int64_t *number) {
    int64_t length = (int64_t)strlen(text);
    label_key key = key_of_label(text, length);
    if (2 * labels->count >= labels->capacity) TRY(grow_table(labels));
    slot *found = find_slot(labels, key, text);
    if (found->key.words[0] == 0) {
        TRY(check_label(text));
        TRY(keep_text(labels, text, length));
        *found = (slot){key, labels->count - 1};
    }
    *number = found->number;
    return TENFOLD_OK;
}

void labels_clear(label_set *labels) {
    pool_release(&labels->text_memory);
    pool_release(&labels->table_memory);
    *labels = (label_set){0};
}

static void release_labels(void *labels) {
    labels_clear(labels);
}

tenfold_status labels_create(pool *owner, label_set **result) {
    TRY(POOL_NEW(owner, 1, result));
    return pool_defer(owner, release_labels, *result);
}

int64_t labels_count(const label_set *labels) {
    return labels->count;
}

/* The texts with their zeros, in the order of the processes that their digests name. `bytes` counts each one's. */
static tenfold_status pack_texts(pool *owner, const label_set *labels, int processes, int64_t **bytes, char **packed) {
    SCOPED_POOL(scratch);
    int64_t *next = NULL;
    int *homes = NULL;
    TRY(POOL_NEW(owner, processes, bytes));
    TRY(POOL_NEW(&scratch, processes + 1, &next));
    TRY(POOL_NEW(&scratch, labels->count, &homes));
    for (int64_t i = 0; i < labels->count; i++) {
        int64_t length = (int64_t)strlen(labels->texts[i]);
        homes[i] = (int)((digest_of(0, length, labels->texts[i]) >> 24U) % (uint64_t)processes);
        (*bytes)[homes[i]] += length + 1;
    }
    for (int p = 0; p < processes; p++) next[p + 1] = next[p] + (*bytes)[p];
    TRY(POOL_NEW(owner, next[processes], packed));
    for (int64_t i = 0; i < labels->count; i++)
        next[homes[i]] = stpcpy(*packed + next[homes[i]], labels->texts[i]) + 1 - *packed;
    return TENFOLD_OK;
}

static tenfold_status unpack_texts(pool *owner, int64_t bytes, const char *packed, label_set **result) {
    TRY(labels_create(owner, result));
    for (const char *text = packed; text < packed + bytes; text += strlen(text) + 1)
        TRY(labels_number(*result, text, &(int64_t){0}));
    return TENFOLD_OK;
}

/* Most processes have most labels. So each label first goes to one of them, and is gathered only from there. */
static tenfold_status unite(pool *owner, team *crew, const label_set *own, label_set **all) {
    SCOPED_POOL(scratch);
    int64_t *bytes = NULL;
    int64_t total = 0;
    char *packed = NULL;
    label_set *homed = NULL;
    delivery plan;
    TRY(pack_texts(&scratch, own, crew->all.size, &bytes, &packed));
    TRY(delivery_plan(&scratch, &crew->all, bytes, &plan));
    TRY(deliver_items(&scratch, &plan, 1, packed, (void *)&packed));
    TRY(unpack_texts(&scratch, plan.arriving, packed, &homed));
    TRY(pack_texts(&scratch, homed, 1, &bytes, &packed));
    TRY(group_gather_lists(&scratch, &crew->all, 1, *bytes, packed, &total, (void *)&packed));
    return unpack_texts(owner, total, packed, all);
}

static tenfold_status find_places(const label_set *labels, label_style style, json_t *mode, json_t *notes,
                                  int32_t *places) {
    SCOPED_POOL(scratch);
    decimal_signs seen = {0};
    double *values = NULL;
    TRY(POOL_NEW(&scratch, labels->count, &values));
    for (int64_t i = 0; i < labels->count; i++)
        if (!cell_to_number(labels->texts[i], &seen, &values[i])) values[i] = NAN;
    for (int64_t i = 0; !decimal_signs_are_clear(seen, style.delimiter) && i < labels->count; i++)
        if (strchr(labels->texts[i], ',')) values[i] = NAN;
    return labels_put_in_order((unordered_labels){style.title, labels->count, labels->texts, values, style.dates}, mode,
                               notes, places);
}

tenfold_status labels_sort(team *crew, label_set *own, label_style style, json_t *mode, json_t *notes,
                           int32_t *numbering) {
    SCOPED_POOL(scratch);
    label_set *all = own;
    int32_t *places = NULL;
    if (crew->all.size > 1) TRY(unite(&scratch, crew, own, &all));
    TRY(POOL_NEW(&scratch, all->count, &places));
    TRY(find_places(all, style, mode, notes, places));
    for (int64_t i = 0, serial = 0; i < own->count; i++) {
        TRY(labels_number(all, own->texts[i], &serial));
        numbering[i] = places[serial];
    }
    return TENFOLD_OK;
}
