#include "data/values_at.h"

#include "base/json.h"
#include "description/align.h"
#include "dist/memory.h"
#include "io/listing/listing.h"

tenfold_status model_values_at(const model *m, const tenfold_options *options, const entry_list *places) {
    SCOPED_POOL(scratch);
    layout alone = layout_solo(m->layout.team, m->layout.order, m->layout.shape);
    expansion *whole = NULL;
    entry_list wide;
    TRY(team_check_memory(m->layout.team, expansion_whole_bytes(m) + (double)places->count * LISTED_VALUE_BYTES,
                          "the whole model"));
    TRY(expansion_create(&scratch, m, NULL, places->type, &alone, !option_is(options, "no-mask", "true"), &whole));
    TRY(entries_with_zeros(&scratch, places, &wide));
    TRY(expansion_write_listed(whole, &wide));
    matrix_copy(entry_values(places), entry_values(&wide));
    return TENFOLD_OK;
}

/* Gives the places the model's own modes and indices. */
static void move_places(const selection *of_model, const layout *on, entry_list *places) {
    entry_list given = *places;
    places->box = box_whole(on->order, on->shape);
    for (int n = 0; n < on->order; n++) {
        const pick *picked = &of_model->picks[n];
        places->index[picked->mode] = given.index[n];
        for (int64_t i = 0; i < given.count; i++) given.index[n][i] = (int32_t)pick_index(picked, given.index[n][i]);
    }
}

static tenfold_status read_places(pool *owner, const model *m, const json_t *description,
                                  const tenfold_options *options, json_t *notes, entry_list *result) {
    SCOPED_POOL(scratch);
    model_outline outline = {described_on(&m->layout, description), true, expansion_whole_bytes(m)};
    container file = {m->layout.team, option_text(options, "at"), .beside = &outline};
    alignment_rules rules = {.by_position = option_is(options, "by-position", "true")};
    entry_store *places = NULL;
    alignment meets;
    TRY(container_open_as(&scratch, options, &file));
    if (!file.listing) return INVALID("%s: --at takes coordinates or a long table", file.path);
    described x = {file.arrays->order, file.arrays->shape, file.description};
    TRY(status_about(file.path, team_agree(file.team, align(&scratch, outline.model, x, rules, notes, &meets))));
    TRY(status_about(file.path, team_agree(file.team, listing_take_entries(owner, file.listing, false, &places))));
    *result = places->list;
    move_places(&meets.of_model, &m->layout, result);
    return tensor_file_add_notes(&file, file.arrays, file.description, options, notes);
}

/* The processes' lists follow each other. */
static tenfold_status lay_out_vector(team *crew, int64_t own_count, layout *result) {
    SCOPED_POOL(scratch);
    partition cut = {1, .parts = {crew->all.size}};
    TRY(POOL_NEW(&scratch, crew->all.size + 1, &cut.bounds[0]));
    int64_t *bounds = cut.bounds[0];
    TRY(group_gather(&crew->all, sizeof own_count, &own_count, bounds + 1));
    for (int p = 0; p < crew->all.size; p++) bounds[p + 1] += bounds[p];
    TRY(shape_check(1, &bounds[crew->all.size]));
    return layout_of_partition(crew, &bounds[crew->all.size], &cut, result);
}

tenfold_status source_of_values_at(const model *m, const json_t *description, const tenfold_options *options,
                                   source *result) {
    entry_list *places = NULL;
    layout on;
    if (option_given(options, "slice")) return INVALID("--at names the places, so it takes no --slice");
    TRY(POOL_NEW(result->memory, 1, &places));
    TRY(json_own(result->memory, json_object(), &result->description));
    TRY(read_places(result->memory, m, description, options, result->description, places));
    TRY(status_about(option_text(options, "at"), lay_out_vector(m->layout.team, places->count, &on)));
    TRY(tensor_create(result->memory, &on, option_dtype(options, m->type), C_ORDER, &result->x));
    places->type = result->x.local.type;
    places->values = result->x.local.data;
    result->places = places;
    result->unlisted_are_missing = true;
    return model_values_at(m, options, places);
}
