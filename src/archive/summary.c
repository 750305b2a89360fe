#include "archive/summary.h"

#include <math.h>

#include "archive/index.h"
#include "archive/promises.h"
#include "base/json.h"
#include "io/archive/catalogue.h"

tenfold_status summarise_errors(const json_t *index, const char *name, tally found, double deviation, json_t *row) {
    bool is_relative = !isinf(promise_of(index, name).bounds.relative);
    TRY(json_put(row, "max_error", json_of_real(found.max_error)));
    TRY(json_put(row, "error", json_of_real(found.rms_error > 0 ? found.rms_error / deviation : 0)));
    TRY(json_put(row, "max_relative_error",
                 json_of_real(is_relative || found.max_error == 0 ? found.max_relative_error : NAN)));
    return json_put(row, "promise", json_string(promise_text(index, name).text));
}

tenfold_status summarise_archive(const json_t *index, json_t *summary) {
    SCOPED_POOL(scratch);
    const json_t *schema = json_object_get(index, "schema");
    byte_writer frame = {.memory = &scratch};
    const char *name = NULL;
    json_t *entry = NULL;
    json_t *rows = NULL;
    double raw_bytes = 0;
    TRY(put_frame(&frame, index));
    TRY(json_own(&scratch, json_array(), &rows));
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        const json_t *total = schema_entry(index, "totals", name);
        tally found = tally_of_json(json_object_get(total, "tally"));
        variable v;
        TRY(schema_variable(schema, name, &v));
        json_t *row = json_pack("{sssssosI}", "name", name, "dtype", v.type, "shape",
                                json_of_sizes(v.dimension_count, v.whole.extent), "bytes",
                                (json_int_t)json_count_at(total, "bytes"));
        TRY(json_push(rows, row));
        TRY(summarise_errors(index, name, found, found.deviation, row));
        raw_bytes += (double)box_size(&v.whole) * (double)v.item_bytes;
    }
    int64_t bytes = frame.count + json_count_at(index, "catalogue_bytes") + json_count_at(index, "window_bytes");
    TRY(json_put(summary, "kind", json_string("archive")));
    TRY(json_put(summary, "steps", json_integer(index_steps(index))));
    TRY(json_put(summary, "windows", json_integer(max64(0, json_count_at(index, "windows") - 1))));
    TRY(json_put(summary, "bytes", json_integer(bytes)));
    TRY(json_put(summary, "compression", json_of_real(raw_bytes / (double)bytes)));
    return json_put(summary, "variables", json_incref(rows));
}
