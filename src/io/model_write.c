#include <float.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "io/loadings.h"
#include "io/model_extras.h"
#include "io/model_file.h"
#include "kernels/elements.h"
#include "model/parts.h"
#include "tensor/fingerprint.h"

int model_array_count(const model *m) {
    int of_parts = extras_of(m).part_scalings ? 2 * (int)parts_scaling_count(m) : 0;
    return of_parts + m->layout.order + (m->weights ? 1 : (int)m->size.terms) + (m->extras ? MOST_EXTRA_ARRAYS : 0);
}

static void add_array(container_contents *contents, const char *prefix, const char *name, const int64_t *shape,
                      tenfold_dtype type, const block *own, bool is_primary) {
    char full_name[2 * sizeof(label)];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    contents->arrays[contents->count++] = held_array_of(full_name, own->box.order, shape, type, own, is_primary);
}

/* A core's entries reach the tensor's norm, which single precision may not hold although it holds the entries. */
static tenfold_status type_in_file(const model *m, bool wide, tenfold_dtype *type) {
    for (int64_t term = 0; m->cores && dtype_is_single(m->type) && term < m->size.terms; term++) {
        const block *core = &m->cores[term];
        wide |= elements(core->type)->inspect(box_size(&core->box), core->data).largest > FLT_MAX;
    }
    TRY(team_any(m->layout.team, &wide));
    *type = wide ? dtype_wide(m->type) : m->type;
    return TENFOLD_OK;
}

tenfold_status model_add_arrays(const model *m, const char *prefix, bool wide, container_contents *contents) {
    int order = m->layout.order;
    bool is_root = team_is_root(m->layout.team);
    tenfold_dtype type = m->type;
    extras_add_arrays(m, contents);
    if (extras_of(m).packed) return TENFOLD_OK;
    TRY(type_in_file(m, wide, &type));
    if (m->weights) {
        box whole = box_whole(1, &m->size.terms);
        block weights = block_over(TENFOLD_FLOAT64, C_ORDER, &whole, m->weights);
        add_array(contents, prefix, "weights", whole.extent, TENFOLD_FLOAT64, &weights, is_root);
    }
    for (int64_t term = 0; m->cores && term < m->size.terms; term++)
        add_array(contents, prefix, kind_of(&m->size)->has_one_term ? "core" : numbered_text("core", term).text,
                  m->size.ranks + term * order, type, &m->cores[term], is_root || m->core_layout);
    for (int n = 0; n < order; n++) {
        const factor *a = &m->factors[n];
        block own = block_of_matrix(a->local, split_start(&a->rows));
        add_array(contents, prefix, numbered_text("factor", n).text, (int64_t[]){a->rows.length, a->local.columns},
                  type, &own, split_is_primary(&a->rows));
    }
    return TENFOLD_OK;
}

tenfold_status model_fingerprint(const model *m, uint64_t *result) {
    SCOPED_POOL(scratch);
    container_contents contents = {0};
    TRY(POOL_NEW(&scratch, model_array_count(m), &contents.arrays));
    TRY(model_add_arrays(m, "", true, &contents));
    *result = 0;
    for (const held_array *array = contents.arrays; array < contents.arrays + contents.count; array++) {
        uint64_t own = 0;
        TRY(blocks_fingerprint(m->layout.team, array->header.shape, &array->held, &own));
        *result = digest_of(*result, sizeof own, &own);
    }
    return TENFOLD_OK;
}

tenfold_status model_meta_text(pool *owner, const model *m, const json_t *meta, const char **text) {
    SCOPED_POOL(scratch);
    json_t *whole = NULL;
    TRY(json_own(&scratch, meta ? json_copy((json_t *)meta) : json_object(), &whole));
    TRY(extras_list_parts(m, whole));
    int version = loss_has_link(extras_of(m).loss) || m->size.stack ? 3 : json_object_get(whole, "parts") ? 2 : 1;
    TRY(json_put(whole, "format_version", json_integer(version)));
    TRY(json_put(whole, "kind", json_string(kind_name(m->size.kind))));
    json_object_del(whole, OTHER_ARRAY_KEY);
    return json_to_text(owner, whole, (char **)text);
}

static tenfold_status write_loadings(const model *m, const json_t *meta, const char *path) {
    SCOPED_POOL(scratch);
    loadings *list = NULL;
    int64_t count = 0;
    TRY(loadings_of_model(&scratch, m, meta, &count, &list));
    return loadings_write(m->layout.team, count, list, path);
}

tenfold_status model_file_write(const model *m, const json_t *meta, const char *path) {
    SCOPED_POOL(scratch);
    container_contents contents = {0};
    if (path_is_of_loadings(path)) return write_loadings(m, meta, path);
    TRY(POOL_NEW(&scratch, model_array_count(m), &contents.arrays));
    TRY(model_add_arrays(m, "", false, &contents));
    TRY(model_meta_text(&scratch, m, meta, &contents.meta));
    return container_write(m->layout.team, path, NULL, &contents);
}
