#include "model/describe.h"

#include "base/json.h"
#include "model/packed.h"

tenfold_status summarise_shape(json_t *summary, const layout *of, tenfold_dtype type) {
    TRY(json_put(summary, "shape", json_of_sizes(of->order, of->shape)));
    return json_put(summary, "dtype", json_string(dtype_name(type)));
}

tenfold_status summarise_grid(json_t *summary, const layout *of) {
    int64_t parts[MAX_ORDER];
    layout_grid(of, parts);
    TRY(json_put(summary, "processes", json_integer(of->team->all.size)));
    TRY(json_put(summary, "grid", json_of_sizes(of->order, parts)));
    TRY(json_put(summary, "threads", json_integer(of->team->cpu.threads)));
    return json_put(summary, "kernel", json_string(kernel_name(of->team->cpu.kernel)));
}

tenfold_status summarise_size(json_t *summary, const model *m) {
    int order = m->layout.order;
    double entries = layout_places(&m->layout);
    if (!kind_of(&m->size)->has_cores) {
        TRY(json_put(summary, "rank", json_integer(m->size.terms)));
    } else if (kind_of(&m->size)->has_one_term) {
        TRY(json_put(summary, "ranks", json_of_sizes(order, m->size.ranks)));
    } else {
        TRY(json_put(summary, "blocks", json_array()));
        for (int64_t term = 0; term < m->size.terms; term++)
            TRY(json_push(json_object_get(summary, "blocks"), json_of_sizes(order, m->size.ranks + term * order)));
    }
    if (m->size.stack) return TENFOLD_OK;
    if (!extras_of(m).packed) return json_put(summary, "compression", json_of_real(entries / model_parameters(m)));
    int64_t bytes = extras_bytes(m->extras);
    TRY(json_put(summary, "bytes", json_integer(bytes)));
    return json_put(summary, "compression", json_of_real(entries * (double)dtype_bytes(m->type) / (double)bytes));
}
