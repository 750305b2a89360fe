#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/memory.h"
#include "io/model_extras.h"
#include "io/model_file.h"
#include "model/stack.h"

/* A model's arrays in a container. */
typedef struct entries {
    const container *file;
    const char *prefix;
    int order;
    int64_t shape[MAX_ORDER];
    const array_header *factors[MAX_ORDER];
    tenfold_dtype type;
} entries;

/* A negative number is left out of the name. */
static const array_header *find_entry(const entries *in, const char *stem, int64_t number) {
    char name[2 * sizeof(label)];
    snprintf(name, sizeof name, "%s%s", in->prefix, number < 0 ? stem : numbered_text(stem, number).text);
    return container_find(in->file, name);
}

bool container_holds_model(const container *file) {
    return container_find(file, "factor_0") || container_holds_packed_model(file);
}

tenfold_status model_file_meta(pool *owner, const container *file, json_t **meta) {
    json_t *parsed = json_loads(file->meta ? file->meta : "{}", 0, NULL);
    if (!parsed) return INVALID("%s: its meta is not JSON", file->path);
    TRY(json_own(owner, parsed, meta));
    if (!json_is_object(parsed)) return INVALID("%s: its meta is not a JSON object", file->path);
    double version = json_number_value(json_object_get(parsed, "format_version"));
    if (version <= MODEL_FORMAT_VERSION) return TENFOLD_OK;
    return INVALID("%s: its format_version is %g, and this release reads up to %d; use a newer Tenfold", file->path,
                   version, MODEL_FORMAT_VERSION);
}

/* The model is complex if any array is, and single if all are. */
static tenfold_status admit(entries *in, const array_header *array) {
    if (*array->flaw) return INVALID("%s %s", array->name, array->flaw);
    in->type = dtype_holding(in->type, array->type);
    return status_about(array->name, shape_check(array->order, array->shape));
}

static tenfold_status find_factors(entries *in) {
    for (const array_header *array = NULL; (array = find_entry(in, "factor", in->order)); in->order++) {
        if (in->order == MAX_ORDER) return INVALID("has more factors than the limit of %d", MAX_ORDER);
        TRY(admit(in, array));
        if (array->order != 2) return INVALID("%s is not a matrix", array->name);
        in->factors[in->order] = array;
        in->shape[in->order] = array->shape[0];
    }
    for (int later = in->order; later < MAX_ORDER; later++)
        if (find_entry(in, "factor", later)) return INVALID("has factor_%d but no factor_%d", later, in->order);
    return in->order >= 2 ? TENFOLD_OK : INVALID("is not a model: it has no factor_%d", in->order);
}

static const array_header *find_core(const entries *in, tenfold_kind kind, int64_t term) {
    return find_entry(in, "core", kind_table[kind].has_one_term ? -1 : term);
}

/* MATLAB drops trailing modes of length 1, and adds them to a vector. */
static tenfold_status read_core_shape(entries *in, const array_header *core, int64_t *ranks) {
    TRY(admit(in, core));
    for (int n = 0; n < in->order; n++) ranks[n] = n < core->order ? core->shape[n] : 1;
    if (size_product(in->order, ranks) == size_product(core->order, core->shape)) return TENFOLD_OK;
    return INVALID("%s has %d modes, but there are %d factors", core->name, core->order, in->order);
}

static tenfold_status find_cores(pool *owner, entries *in, model_size *size) {
    int64_t *ranks = NULL;
    *size = (model_size){find_entry(in, "core", -1) ? TENFOLD_TUCKER : TENFOLD_LL1, 1, .ranks = NULL};
    while (!kind_of(size)->has_one_term && find_entry(in, "core", size->terms)) size->terms++;
    TRY(POOL_NEW(owner, size->terms * in->order, &ranks));
    size->ranks = ranks;
    for (int64_t term = 0; term < size->terms; term++, ranks += in->order) {
        TRY(read_core_shape(in, find_core(in, size->kind, term), ranks));
        if (kind_of(size)->has_vector_mode && (in->order != 3 || ranks[0] != ranks[1] || ranks[2] != 1))
            size->kind = TENFOLD_BTD;
    }
    return TENFOLD_OK;
}

static tenfold_status find_size(pool *owner, entries *in, model_size *size) {
    const array_header *weights = find_entry(in, "weights", -1);
    int kinds = (weights != NULL) + (find_entry(in, "core", -1) != NULL) + (find_entry(in, "core", 0) != NULL);
    if (kinds != 1) return INVALID("a model has exactly one of weights, core and core_0, but this file has %d", kinds);
    if (weights) {
        if (*weights->flaw) return INVALID("weights %s", weights->flaw);
        *size = (model_size){TENFOLD_CP, size_product(weights->order, weights->shape), .ranks = NULL};
        in->type = dtype_of(dtype_is_complex(in->type) || dtype_is_complex(weights->type), dtype_is_single(in->type));
    } else {
        TRY(find_cores(owner, in, size));
    }
    for (int n = 0; n < in->order; n++) {
        int64_t columns = columns_before(size, in->order, size->terms, n);
        if (columns != in->factors[n]->shape[1])
            return INVALID("%s has %" PRId64 " columns, but the %s call for %" PRId64, in->factors[n]->name,
                           in->factors[n]->shape[1], weights ? "weights" : "cores", columns);
    }
    return TENFOLD_OK;
}

/* Complex weights leave their phases in factor 0. */
static tenfold_status read_weights(const entries *in, const model *m) {
    SCOPED_POOL(scratch);
    const array_header *array = find_entry(in, "weights", -1);
    box whole = box_whole(array->order, array->shape);
    block values;
    TRY(block_create(&scratch, dtype_wide(m->type), C_ORDER, &whole, &values));
    TRY(container_read(in->file, array, &values));
    matrix first = m->factors[0].local;
    for (int64_t r = 0; r < m->size.terms; r++) {
        double complex weight = matrix_get(block_as_row(&values), 0, r);
        m->weights[r] = cimag(weight) == 0 ? creal(weight) : cabs(weight);
        for (int64_t i = 0; cimag(weight) != 0 && i < first.rows; i++)
            matrix_set(first, i, r, matrix_get(first, i, r) * weight / m->weights[r]);
    }
    return TENFOLD_OK;
}

static tenfold_status read_core(const entries *in, const model *m, int64_t term) {
    const array_header *array = find_core(in, m->size.kind, term);
    block wanted = m->cores[term];
    bool is_empty = box_size(&wanted.box) == 0;
    for (int n = wanted.box.order; n < array->order; n++) wanted.box.extent[n] = 1;
    wanted.box.order = array->order;
    if (is_empty) wanted.box = box_nothing(array->order);
    return container_read(in->file, array, &wanted);
}

static tenfold_status describe(pool *owner, entries *in, const layout *on, model_size *size) {
    TRY(find_factors(in));
    TRY(find_size(owner, in, size));
    if (!on || (on->order == in->order && memcmp(on->shape, in->shape, (size_t)in->order * sizeof *in->shape) == 0))
        return TENFOLD_OK;
    return INVALID("models a %s tensor, not one of %s", shape_text(in->order, in->shape).text,
                   shape_text(on->order, on->shape).text);
}

tenfold_status model_file_load(pool *owner, const container *file, const char *prefix, const layout *on,
                               model *result) {
    SCOPED_POOL(scratch);
    entries in = {.file = file, .prefix = prefix, .type = TENFOLD_FLOAT32};
    model_size size;
    layout chosen;
    bool finite = false;
    TRY(status_about(file->path, describe(&scratch, &in, on, &size)));
    if (!on) TRY(layout_choose(file->team, NULL, in.order, in.shape, C_ORDER, &chosen));
    on = on ? on : &chosen;
    double bytes = model_bytes_on(&size, in.type, on); /* whose use takes a copy, and buffers */
    TRY(status_about(file->path, team_check_memory_ahead(file->team, bytes, bytes + 4 * PIECE_BYTES, "the model")));
    TRY(model_create(owner, &size, in.type, on, result));
    for (int n = 0; n < in.order; n++) {
        block wanted = block_of_matrix(result->factors[n].local, split_start(&on->modes[n]));
        TRY(container_read(file, in.factors[n], &wanted));
    }
    if (result->weights) TRY(read_weights(&in, result));
    for (int64_t term = 0; result->cores && term < size.terms; term++) TRY(read_core(&in, result, term));
    TRY(model_is_finite(result, &finite));
    return finite ? TENFOLD_OK : INVALID("%s: the model holds a NaN or an infinity", file->path);
}

/* Models that have no "gaps" say how theirs were marked in the options of their fit. */
static tenfold_status find_gap_marks(json_t *meta) {
    const json_t *options = json_object_get(meta, "options");
    const char *marks[] = {json_text_at(options, "missing-value"), json_text_at(options, "unlisted")};
    if (json_object_get(meta, "gaps")) return TENFOLD_OK;
    if (marks[0]) TRY(description_mark_gaps(meta, "missing_value", marks[0]));
    return marks[1] ? description_mark_gaps(meta, "unlisted", marks[1]) : TENFOLD_OK;
}

static bool is_name_of_models(const char *name) {
    size_t stem = strcspn(name, "0123456789");
    label word = {""};
    snprintf(word.text, sizeof word.text, "%.*s", (int)stem, name);
    bool is_numbered = name[stem] && text_to_integer(name + stem, &(int64_t){0});
    if (strcmp(word.text, "part_") == 0) return true;
    return is_numbered ? text_has_word("factor_ core_ packed_factor_ lower_ upper_", word.text)
                       : text_has_word("meta weights core packed_core offset scale mask corrections", name);
}

/* Whoever would replace the file needs to know. */
static tenfold_status note_other_arrays(const container *file, json_t *meta) {
    for (int i = 0; i < file->count; i++)
        if (!is_name_of_models(file->arrays[i].name))
            return json_put(meta, OTHER_ARRAY_KEY, json_of_text(file->arrays[i].name));
    return TENFOLD_OK;
}

/* The checkpoint of a PARAFAC2 fit shows the CP model of its stacked slices. */
static tenfold_status find_parts(pool *owner, json_t *meta, model *m) {
    const char *name = json_text_at(meta, "kind");
    int kind = 0;
    while (kind < kind_count && !(name && kind_table[kind].has_parts && strcmp(name, kind_table[kind].name) == 0))
        kind++;
    bool is_plain = kind == kind_count || (!kind_table[kind].stacks_modes && m->layout.order == 2);
    if (is_plain) json_object_del(meta, "structure");
    if (is_plain) return TENFOLD_OK;
    m->size.kind = (tenfold_kind)kind;
    TRY(stack_read(owner, meta, m->size.kind, m->layout.shape[1], (stack **)&m->size.stack));
    bool fits = m->weights && !dtype_is_complex(m->type) && m->layout.order == 3 - kind_table[kind].stacks_modes;
    return fits && m->layout.shape[0] == m->size.stack->part_count ? TENFOLD_OK
                                                                   : INVALID("its factors are not those of its parts");
}

tenfold_status model_file_read(pool *owner, team *crew, const char *path, model *result, json_t **meta) {
    SCOPED_POOL(scratch);
    container file;
    packed_tucker *packed = NULL;
    TRY(container_open(&scratch, crew, path, NULL, &file));
    TRY(model_file_meta(owner, &file, meta));
    TRY(find_gap_marks(*meta));
    TRY(note_other_arrays(&file, *meta));
    /* Coded parts are far smaller than what they decode to, and only the check of that can say what limit would do. */
    double limit = crew->memory_limit;
    if (container_holds_packed_model(&file)) crew->memory_limit = 0;
    TRY(extras_read_packed(owner, &file, *meta, limit, &packed, result));
    if (!packed) TRY(model_file_load(owner, &file, "", NULL, result));
    TRY(status_about(path, team_agree(crew, find_parts(owner, *meta, result))));
    TRY(extras_read(owner, &file, *meta, packed, result));
    crew->memory_limit = limit;
    const char *kind = json_text_at(*meta, "kind");
    if (kind_of(&result->size)->has_vector_mode && kind && strcmp(kind, kind_name(TENFOLD_BTD)) == 0)
        result->size.kind = TENFOLD_BTD;
    return TENFOLD_OK;
}
