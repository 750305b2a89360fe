#include "archive/index.h"

#include <math.h>

#include "base/json.h"
#include "io/archive/catalogue.h"
#include "io/archive/tally.h"
#include "io/variables/schema.h"

tenfold_status index_create(pool *owner, const json_t *schema, const char *time, json_t **index) {
    TRY(json_own(owner, json_pack("{siso}", "format_version", ARCHIVE_FORMAT, "schema", json_deep_copy(schema)),
                 index));
    if (time) TRY(json_put(*index, "time", json_string(time)));
    json_t *dimension = schema_entry(json_object_get(*index, "schema"), "dimensions", time);
    return dimension ? json_put(dimension, "length", json_integer(0)) : TENFOLD_OK;
}

int64_t index_steps(const json_t *index) {
    return json_count_at(schema_entry(json_object_get(index, "schema"), "dimensions", json_text_at(index, "time")),
                         "length");
}

static double time_at(const json_t *index, const char *key) {
    return json_is_number(json_object_get(index, key)) ? json_number_value(json_object_get(index, key)) : NAN;
}

double index_earliest(const json_t *index) {
    return time_at(index, "earliest");
}

double index_latest(const json_t *index) {
    return time_at(index, "latest");
}

tenfold_status index_scale_times(json_t *index, double factor) {
    TRY(json_put(index, "earliest", json_of_real(factor * index_earliest(index))));
    return json_put(index, "latest", json_of_real(factor * index_latest(index)));
}

tenfold_status index_add_time(json_t *index, double time) {
    TRY(json_put(index, "earliest", json_of_real(fmin(index_earliest(index), time))));
    return json_put(index, "latest", json_of_real(fmax(index_latest(index), time)));
}

tenfold_status index_add_totals(json_t *index, const json_t *record) {
    const char *name = NULL;
    json_t *own = NULL;
    json_object_foreach(json_object_get(record, "variables"), name, own) {
        const json_t *earlier = schema_entry(index, "totals", name);
        tally sum =
            tally_sum(tally_of_json(json_object_get(earlier, "tally")), tally_of_json(json_object_get(own, "tally")));
        json_int_t bytes = json_count_at(earlier, "bytes") + json_count_at(own, "bytes");
        json_t *total = json_pack("{sI}", "bytes", bytes);
        TRY(json_put_in(index, "totals", name, total));
        if (sum.count > 0) TRY(json_put(total, "tally", json_of_tally(sum)));
    }
    return json_put(index, "window_bytes",
                    json_integer(json_count_at(index, "window_bytes") + json_count_at(record, "bytes")));
}
