/* Long tables that a caller holds in memory. */
#include "api/handles.h"
#include "base/json.h"
#include "description/label_order.h"
#include "description/long_table.h"

static tenfold_status order_texts(json_t *mode, const char *dates, json_t *notes, int32_t *places) {
    SCOPED_POOL(scratch);
    json_t *labels = NULL;
    const char **texts = NULL;
    char *title = NULL;
    TRY(json_own(&scratch, json_incref(json_object_get(mode, "labels")), &labels));
    int64_t count = (int64_t)json_array_size(labels);
    TRY(pool_zeroed(&scratch, count, sizeof(char *), (void *)&texts));
    TRY(pool_format(&scratch, &title, "the column %.60s", mode_name(mode) ? mode_name(mode) : "of labels"));
    for (int64_t i = 0; i < count; i++) {
        texts[i] = json_string_value(json_array_get(labels, (size_t)i));
        if (!texts[i]) return INVALID("%s is to be put in order, so its labels must be texts", title);
    }
    return labels_put_in_order((unordered_labels){title, count, texts, NULL, dates}, mode, notes, places);
}

static tenfold_status order_mode(pool *owner, const tenfold_options *options, int n, long_table *table) {
    json_t *mode = description_mode(table->description, n);
    int64_t count = table->label_counts[n] = (int64_t)json_array_size(json_object_get(mode, "labels"));
    if (count == 0) return INVALID("mode %d of the table has no labels", n);
    if (json_is_true(json_object_get(mode, "holds_variables"))) return TENFOLD_OK;
    TRY(POOL_NEW(owner, count, &table->places[n]));
    for (int32_t i = 0; i < count; i++) table->places[n][i] = i;
    bool is_unordered = json_is_true(json_object_get(mode, "is_unordered"));
    json_object_del(mode, "is_unordered");
    return is_unordered ? order_texts(mode, option_text(options, "dates"), table->description, table->places[n])
                        : TENFOLD_OK;
}

static tenfold_status report_places(const long_table *table) {
    for (int n = 0; n < table->order; n++) {
        json_t *places = json_array();
        TRY(json_push_to(table->description, "places", places));
        for (int64_t i = 0; i < table->label_counts[n]; i++)
            TRY(json_push(places, json_integer(table->places[n] ? table->places[n][i] : i)));
    }
    return TENFOLD_OK;
}

static tenfold_status describe_table(call *c, const char *text, int64_t entries, const tenfold_model *beside,
                                     const tenfold_options *options) {
    SCOPED_POOL(scratch);
    described model = beside ? described_on(&beside->model.layout, beside->meta) : (described){0};
    long_table table = {.entries = (double)entries, .unlisted_are_missing = !option_is(options, "unlisted", "zero")};
    TRY(call_new_report(c));
    TRY(parse_description(&c->report->memory, text, &table.description));
    c->report->summary = table.description;
    size_t order = json_array_size(json_object_get(table.description, "modes"));
    if (order < 1 || order > MAX_ORDER) return INVALID("a table has 1 to %d modes, not %zu", MAX_ORDER, order);
    table.order = (int)order;
    for (int n = 0; n < table.order; n++) TRY(order_mode(&scratch, options, n, &table));
    TRY(long_table_finish(&table, beside ? &model : NULL, options));
    double places = shape_places(table.order, table.shape);
    bool is_sparse = sparse_is_cheaper(table.entries, places, option_dtype(options, TENFOLD_FLOAT64));
    TRY(json_put(table.description, "storage", json_string(is_sparse ? "sparse" : "dense")));
    return report_places(&table);
}

tenfold_status tenfold_table_describe(tenfold_context *context, const char *description, int64_t entries,
                                      const tenfold_model *model, const tenfold_options *options,
                                      tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, describe_table(&c, description, entries, model, options), wanted);
}
