#include "description/long_table.h"

#include "base/json.h"
#include "description/align.h"
#include "description/pairing.h"

/* Labels that do not pair are left for `align` to name. */
static tenfold_status take_labels(long_table *table, int n, json_t *known) {
    SCOPED_POOL(scratch);
    json_t *mode = description_mode(table->description, n);
    pairing found;
    TRY(labels_pair(&scratch, mode, known, "", &found));
    if (*found.fault.text) return TENFOLD_OK;
    for (int64_t i = 0; i < table->label_counts[n]; i++)
        table->places[n][i] = (int32_t)found.places[table->places[n][i]];
    json_t *taken = json_of_members(known);
    json_object_set(taken, "name", json_object_get(mode, "name")); /* by which the options know it */
    table->shape[n] = (int64_t)json_array_size(json_object_get(known, "labels"));
    if (json_array_set_new(json_object_get(table->description, "modes"), (size_t)n, taken) == 0) return TENFOLD_OK;
    return OUT_OF_MEMORY(" for the labels");
}

static tenfold_status take_models_labels(long_table *table, described model, const tenfold_options *options) {
    described x = {table->order, table->shape, table->description};
    alignment_rules rules;
    int modes[MAX_ORDER];
    TRY(alignment_rules_of(options, model, x, &rules));
    if (rules.by_position || model.order != x.order) return TENFOLD_OK;
    TRY(align_modes(model, x, rules, modes));
    for (int n = 0; n < x.order; n++)
        if (table->places[n] && !(rules.free_modes & 1U << n) && described_labels(model, modes[n]))
            TRY(take_labels(table, n, description_mode(model.description, modes[n])));
    return TENFOLD_OK;
}

/* A misspelt label, a row of totals and a column of measurements all show as combinations that are not listed. */
static tenfold_status note_unlisted(const long_table *table) {
    enum { MOST_DISTINCT_COLUMNS = 4, LEAST_TELLING_ROWS = 8 };
    double rows = table->entries;
    int longest = 0;
    for (int n = 0; n < table->order; n++) {
        if (!table->places[n]) rows /= (double)table->shape[n];
        if (table->shape[n] > table->shape[longest]) longest = n;
    }
    int distinct = 0;
    for (int n = 0; n < table->order; n++) distinct += (double)table->shape[n] == rows;
    if (distinct >= MOST_DISTINCT_COLUMNS && rows >= LEAST_TELLING_ROWS)
        return INVALID(
            "%d of its columns have another value in every row, so it looks like a matrix, which needs a header of "
            "numbers; --unlisted missing reads it as a long table all the same",
            distinct);
    bool counts_rows = (double)table->shape[longest] == rows;
    return json_warn(table->description,
                     "its labels make a %.200s tensor; its %.0f rows do not list every combination, and the rest are "
                     "missing%s%s%s",
                     shape_text(table->order, table->shape).text, rows, counts_rows ? ". The column " : "",
                     counts_rows ? mode_title(table->description, longest).text : "",
                     counts_rows ? " has another label in every row; --modes names the columns that are modes, and a "
                                   "matrix needs a header of numbers"
                                 : "");
}

tenfold_status long_table_finish(long_table *table, const described *model, const tenfold_options *options) {
    for (int n = 0; n < table->order; n++)
        table->shape[n] = (int64_t)json_array_size(json_object_get(description_mode(table->description, n), "labels"));
    if (model) return table->unlisted_are_missing ? TENFOLD_OK : take_models_labels(table, *model, options);
    bool is_complete = table->entries >= shape_places(table->order, table->shape);
    return is_complete || option_given(options, "unlisted") ? TENFOLD_OK : note_unlisted(table);
}
