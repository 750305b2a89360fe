#include "io/model_extras.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/memory.h"
#include "kernels/elements.h"
#include "model/packed.h"
#include "model/parts.h"
#include "tensor/tensor.h"

enum { PACKED, SCALING, MASK, CORRECTIONS, PART_COUNT };
static const char *const part_names[PART_COUNT] = {"packed", "scaling", "mask", "corrections"};

bool container_holds_packed_model(const container *file) {
    return container_find(file, "packed_core") || container_find(file, "packed_factor_0");
}

static void add_coded(const char *name, const coded *c, container_contents *contents) {
    if (!c) return;
    held_array *array = &contents->arrays[contents->count++];
    *array = held_array_of(name, 1, &c->word_count, c->words.type, &c->words, true);
    array->header.holds_words = true;
}

static void add_bound(const char *name, tenfold_dtype type, const factor *a, container_contents *contents) {
    block own = block_of_matrix(a->local, split_start(&a->rows));
    contents->arrays[contents->count++] =
        held_array_of(name, 2, (int64_t[]){a->rows.length, a->local.columns}, type, &own, split_is_primary(&a->rows));
}

static label prefix_of_part(int64_t number) {
    label prefix;
    snprintf(prefix.text, sizeof prefix.text, "part_%" PRId64 "_", number);
    return prefix;
}

static label joined(const char *prefix, const char *name) {
    label whole;
    snprintf(whole.text, sizeof whole.text, "%.40s%s", prefix, name);
    return whole;
}

/* `on` is the model's layout, or one on its solo team. */
static void add_scaling(const char *prefix, const scaling *s, const model *m, const layout *on,
                        container_contents *contents) {
    if (!s) return;
    bool is_root = team_is_root(m->layout.team);
    box cells = box_collapse(box_whole(on->order, on->shape), s->centred_modes);
    contents->arrays[contents->count++] =
        held_array_of(joined(prefix, "offset").text, on->order, cells.extent, m->type, &s->offset,
                      on == &m->layout ? scaling_is_primary(s, on) : is_root);
    contents->arrays[contents->count++] =
        held_array_of(joined(prefix, "scale").text, on->order, s->scale.box.extent, s->scale.type, &s->scale, is_root);
}

void extras_add_arrays(const model *m, container_contents *contents) {
    const layout *on = &m->layout;
    model_extras parts = extras_of(m);
    if (parts.packed) add_coded("packed_core", parts.packed->core, contents);
    for (int n = 0; parts.packed && n < on->order; n++)
        add_coded(numbered_text("packed_factor", n).text, parts.packed->factors[n], contents);
    add_coded("mask", parts.mask, contents);
    add_coded("corrections", parts.corrections, contents);
    for (int n = 0; parts.intervals && n < on->order; n++) {
        if (!(parts.intervals->modes & 1U << n)) continue;
        add_bound(numbered_text("lower", n).text, m->type, &parts.intervals->lower[n], contents);
        add_bound(numbered_text("upper", n).text, m->type, &parts.intervals->upper[n], contents);
    }
    add_scaling("", parts.scaling, m, on, contents);
    for (int64_t k = 0; parts.part_scalings && k < parts_scaling_count(m); k++) {
        layout whole = parts_scaling_layout(m, k);
        add_scaling(prefix_of_part(k).text, parts.part_scalings[k], m, &whole, contents);
    }
}

tenfold_status extras_list_parts(const model *m, json_t *meta) {
    model_extras parts = extras_of(m);
    const void *present[PART_COUNT] = {parts.packed, parts.scaling, parts.mask, parts.corrections};
    json_object_del(meta, "parts");
    json_object_del(meta, "loss");
    json_object_del(meta, "intervals");
    json_object_del(meta, "scaled_parts");
    for (int64_t k = 0; parts.part_scalings && k < parts_scaling_count(m); k++)
        if (parts.part_scalings[k]) TRY(json_push_to(meta, "scaled_parts", json_integer(k)));
    for (int n = 0; parts.intervals && n < m->layout.order; n++)
        if (parts.intervals->modes & 1U << n) TRY(json_push_to(meta, "intervals", json_integer(n)));
    if (parts.loss.id != LOSS_SQUARES) TRY(json_put(meta, "loss", json_string(loss_text(parts.loss).text)));
    for (int part = 0; part < PART_COUNT; part++)
        if (present[part]) TRY(json_push_to(meta, "parts", json_string(part_names[part])));
    return TENFOLD_OK;
}

static bool lists_part(const json_t *meta, int part) {
    const json_t *parts = json_object_get(meta, "parts");
    if (json_number_value(json_object_get(meta, "format_version")) < 2) return false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *name = json_string_value(json_array_get(parts, i));
        if (name && strcmp(name, part_names[part]) == 0) return true;
    }
    return false;
}

static tenfold_status find_entry(const container *file, const char *name, const array_header **array) {
    *array = container_find(file, name);
    if (!*array) return INVALID("%s: the model is damaged: it has lost %s", file->path, name);
    return *(*array)->flaw ? INVALID("%s: %s %s", file->path, name, (*array)->flaw) : TENFOLD_OK;
}

/* Every format reads whole numbers as doubles. MATLAB makes a column of the list. */
static tenfold_status read_words(pool *owner, const container *file, const array_header *array, block *words) {
    SCOPED_POOL(scratch);
    const group *all = &file->team->all;
    box place = box_whole(array->order, array->shape);
    const double word_bytes = sizeof(double) + sizeof(uint32_t); /* as it is read, and as it is kept */
    block numbers;
    place.start[0] = even_split(array->shape[0], all->size, all->rank);
    place.extent[0] = even_split(array->shape[0], all->size, all->rank + 1) - place.start[0];
    TRY(status_about(file->path, team_check_memory(file->team, word_bytes * (double)place.extent[0], "the model")));
    TRY(block_create(&scratch, TENFOLD_FLOAT64, C_ORDER, &place, &numbers));
    TRY(container_read(file, array, &numbers));
    place.order = 1;
    TRY(block_create(owner, TENFOLD_FLOAT32, C_ORDER, &place, words));
    for (int64_t i = 0; i < place.extent[0]; i++) {
        double number = ((const double *)numbers.data)[i];
        ((uint32_t *)words->data)[i] = number >= 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
    }
    return TENFOLD_OK;
}

static tenfold_status open_coded(pool *owner, team *crew, int64_t count, const block *words, coded **result) {
    TRY(coded_open(owner, crew, count, words, result));
    return coded_verify(*result);
}

static tenfold_status read_coded(pool *owner, const container *file, const char *name, coded **result) {
    const array_header *array = NULL;
    block words;
    TRY(find_entry(file, name, &array));
    if (size_product(array->order, array->shape) != array->shape[0] || dtype_is_complex(array->type))
        return INVALID("%s: %s is not a list of words", file->path, name);
    TRY(read_words(owner, file, array, &words));
    TRY(team_agree(file->team, TENFOLD_OK));
    tenfold_status status = team_agree(file->team, open_coded(owner, file->team, array->shape[0], &words, result));
    return status_about(file->path, status_about(name, status));
}

static tenfold_status decode_factors(pool *owner, team *crew, const packed_tucker *packed, model *result) {
    int order = packed->core->header.whole.order;
    int64_t shape[MAX_ORDER];
    layout on;
    TRY(packed_shape(packed, order, shape));
    TRY(layout_choose(crew, NULL, order, shape, C_ORDER, &on));
    return packed_decode_factors(owner, packed, &on, result);
}

/* Short factors take less than any use of the model will, whose own check can give exact advice. */
static tenfold_status check_long_factors(team *crew, const packed_tucker *packed, double memory_limit) {
    const double any_use = 4 * PIECE_BYTES;
    const coded_header *core = &packed->core->header;
    double bytes = packed_factors_bytes(packed);
    double later = 2 * (double)box_size(&core->whole) * (double)dtype_bytes(dtype_wide(core->type)) / crew->all.size +
                   3 * coded_decoding_bytes(packed->core) + any_use;
    double earlier_limit = crew->memory_limit;
    if (bytes <= any_use) return TENFOLD_OK;
    crew->memory_limit = memory_limit;
    tenfold_status status = team_check_memory_ahead(crew, bytes, later, "decoding the factors");
    crew->memory_limit = earlier_limit;
    return status;
}

tenfold_status extras_read_packed(pool *owner, const container *file, const json_t *meta, double memory_limit,
                                  packed_tucker **packed, model *result) {
    *packed = NULL;
    if (!lists_part(meta, PACKED))
        return container_find(file, "factor_0") || !container_holds_packed_model(file)
                   ? TENFOLD_OK
                   : INVALID("%s: the model is damaged: it has lost its meta", file->path);
    TRY(POOL_NEW(owner, 1, packed));
    TRY(read_coded(owner, file, "packed_core", &(*packed)->core));
    int order = (*packed)->core->header.whole.order;
    if (order < 2) return INVALID("%s: the model is damaged: its core has one mode", file->path);
    for (int n = 0; n < order; n++)
        TRY(read_coded(owner, file, numbered_text("packed_factor", n).text, &(*packed)->factors[n]));
    TRY(status_about(file->path, team_agree(file->team, check_long_factors(file->team, *packed, memory_limit))));
    return status_about(file->path, team_agree(file->team, decode_factors(owner, file->team, *packed, result)));
}

/* The modes along which an array of that shape is repeated. MATLAB drops trailing modes of length 1. */
static tenfold_status find_broadcast(const char *path, const char *name, const box *whole, const layout *on,
                                     unsigned *modes) {
    bool fits = whole->order <= on->order;
    *modes = unit_modes(whole->order, whole->extent) | (every_mode(on->order) & ~every_mode(whole->order));
    for (int n = 0; fits && n < whole->order; n++) fits = *modes & 1U << n || whole->extent[n] == on->shape[n];
    if (fits) return TENFOLD_OK;
    return INVALID("%s: %s is %s, which does not fit a tensor of %s", path, name,
                   shape_text(whole->order, whole->extent).text, shape_text(on->order, on->shape).text);
}

static tenfold_status find_broadcast_entry(const container *file, const char *name, const layout *on,
                                           bool may_be_complex, const array_header **array, unsigned *modes) {
    TRY(find_entry(file, name, array));
    if (dtype_is_complex((*array)->type) && !may_be_complex) return INVALID("%s: %s is complex", file->path, name);
    box whole = box_whole((*array)->order, (*array)->shape);
    return find_broadcast(file->path, name, &whole, on, modes);
}

static tenfold_status read_finite(const container *file, const array_header *array, const block *own) {
    block wanted = *own;
    wanted.box.order = array->order;
    TRY(container_read(file, array, &wanted));
    magnitudes found = elements(own->type)->inspect(box_size(&own->box), own->data);
    if (found.missing == 0 && !isinf(found.largest)) return TENFOLD_OK;
    return INVALID("%s: %s holds a NaN or an infinity", file->path, array->name);
}

static tenfold_status read_scaling(pool *owner, const container *file, const char *prefix, const model *m,
                                   const layout *on, scaling **result) {
    const array_header *offset = NULL;
    const array_header *scale = NULL;
    unsigned centred = 0;
    unsigned unscaled = 0;
    TRY(find_broadcast_entry(file, joined(prefix, "offset").text, on, dtype_is_complex(m->type), &offset, &centred));
    TRY(find_broadcast_entry(file, joined(prefix, "scale").text, on, false, &scale, &unscaled));
    unsigned scaled = every_mode(on->order) & ~unscaled;
    if (__builtin_popcount(scaled) > 1) return INVALID("%s: scale varies along more than one mode", file->path);
    TRY(scaling_create(owner, on, m->type, centred, scaled ? __builtin_ctz(scaled) : NO_MODE, result));
    TRY(read_finite(file, offset, &(*result)->offset));
    return read_finite(file, scale, &(*result)->scale);
}

static tenfold_status read_overlay(pool *owner, const container *file, const char *name, const layout *on,
                                   coded **result) {
    unsigned unused = 0;
    TRY(read_coded(owner, file, name, result));
    const box *whole = &(*result)->header.whole;
    if (whole->order != on->order) return INVALID("%s: %s has another order than the model", file->path, name);
    return find_broadcast(file->path, name, whole, on, &unused);
}

static tenfold_status read_bound(const container *file, const char *name, const factor *a) {
    const array_header *array = NULL;
    block own = block_of_matrix(a->local, split_start(&a->rows));
    TRY(find_entry(file, name, &array));
    bool fits = array->order == 2 && array->shape[0] == a->rows.length && array->shape[1] == a->local.columns;
    if (!fits || dtype_is_complex(array->type) > dtype_is_complex(own.type))
        return INVALID("%s: %s is not like its factor", file->path, name);
    return read_finite(file, array, &own);
}

static tenfold_status read_intervals(pool *owner, const container *file, const json_t *listed, const model *m,
                                     intervals **result) {
    unsigned modes = 0;
    for (size_t i = 0; i < json_array_size(listed); i++)
        modes |= 1U << (uint64_t)json_integer_value(json_array_get(listed, i)) % MAX_ORDER;
    TRY(intervals_create(owner, m, modes & every_mode(m->layout.order), result));
    for (int n = 0; n < m->layout.order; n++) {
        if (!(modes & 1U << n)) continue;
        TRY(read_bound(file, numbered_text("lower", n).text, &(*result)->lower[n]));
        TRY(read_bound(file, numbered_text("upper", n).text, &(*result)->upper[n]));
    }
    return TENFOLD_OK;
}

static tenfold_status read_part_scalings(pool *owner, const container *file, const json_t *listed, const model *m,
                                         scaling ***result) {
    TRY(pool_zeroed(owner, parts_scaling_count(m), sizeof(scaling *), (void *)result));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        int64_t k = json_integer_value(json_array_get(listed, i));
        if (k < 0 || k >= parts_scaling_count(m)) return INVALID("%s: its scaled_parts are damaged", file->path);
        layout whole = parts_scaling_layout(m, k);
        TRY(read_scaling(owner, file, prefix_of_part(k).text, m, &whole, &(*result)[k]));
    }
    return TENFOLD_OK;
}

/* A user who changes a model saves its arrays anew, often without `meta`. Other arrays of these names do not have a
 * dimension for each mode. */
static bool has_bare_scaling(const container *file, const model *m) {
    const array_header *offset = container_find(file, "offset");
    const array_header *scale = container_find(file, "scale");
    return !file->meta && offset && scale && offset->order == m->layout.order && scale->order == m->layout.order;
}

tenfold_status extras_read(pool *owner, const container *file, const json_t *meta, packed_tucker *packed, model *m) {
    model_extras *parts = NULL;
    TRY(POOL_NEW(owner, 1, &parts));
    parts->packed = packed;
    TRY(status_about(file->path, status_about("its loss", loss_parse(json_text_at(meta, "loss"), &parts->loss))));
    if (parts->loss.id != LOSS_SQUARES && dtype_is_complex(m->type))
        return INVALID("%s: the model is complex, and its loss is for real numbers", file->path);
    if (lists_part(meta, SCALING) || has_bare_scaling(file, m))
        TRY(read_scaling(owner, file, "", m, &m->layout, &parts->scaling));
    if (lists_part(meta, MASK)) TRY(read_overlay(owner, file, "mask", &m->layout, &parts->mask));
    if (lists_part(meta, CORRECTIONS)) TRY(read_overlay(owner, file, "corrections", &m->layout, &parts->corrections));
    const json_t *with_intervals = json_object_get(meta, "intervals");
    if (with_intervals) TRY(read_intervals(owner, file, with_intervals, m, &parts->intervals));
    if (m->size.stack)
        TRY(read_part_scalings(owner, file, json_object_get(meta, "scaled_parts"), m, &parts->part_scalings));
    m->extras = parts;
    return TENFOLD_OK;
}
