#include "data/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "data/broadcast.h"
#include "data/edited.h"
#include "data/scan.h"
#include "data/sparse/sparse.h"
#include "data/stream/stream.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "dist/memory.h"
#include "io/collection/open.h"
#include "io/file.h"
#include "linalg/fibre.h"
#include "tensor/fingerprint.h"

/* The weights as their file has them. */
typedef struct given_weights {
    source source;
    broadcast meets;
    bool has_gaps; /* zeros or NaN */
    void *handle;  /* of a file that is read in each pass */
} given_weights;

/* A list of weights takes the shape and the index base of the tensor, but not the way that its gaps were marked. */
static tenfold_status open_file(pool *owner, const source *x, const tenfold_options *options, tensor_file **file) {
    team *crew = x->x.layout.team;
    const char **path = NULL;
    model_outline *beside = NULL;
    json_t *description = NULL;
    TRY(pool_zeroed(owner, 1, sizeof *path, (void *)&path));
    *path = option_text(options, "weights");
    bool is_same_file = team_is_root(crew) && source_uses_file(x, *path);
    TRY(team_any(crew, &is_same_file));
    if (is_same_file && !option_given(options, "weights-dataset"))
        return INVALID("%s holds the tensor too, so --weights-dataset must name the weights", *path);
    tenfold_options own = options_with(NULL, "dataset", option_text(options, "weights-dataset"));
    static const char *const shared[] = {"modes", "dates", "index-base"};
    for (int i = 0; is_same_file && i < COUNT_OF(shared); i++)
        own = options_with(&own, shared[i], option_text(options, shared[i]));
    TRY(json_own(owner, json_of_members(x->description), &description));
    json_object_del(description, "gaps");
    TRY(POOL_NEW(owner, 1, &beside));
    beside->model = described_on(&x->x.layout, description);
    return tensor_file_open(owner, crew, (path_list){1, path}, &own, beside, file);
}

static int64_t find_negative(void *has_gaps, int64_t count, const double *weights, const double *unused) {
    (void)unused;
    for (int64_t i = 0; i < count; i++) {
        if (weights[i] < 0) return i;
        *(bool *)has_gaps |= !(weights[i] > 0);
    }
    return count;
}

static tenfold_status check_values(given_weights *given) {
    source *from = &given->source;
    scan_fault fault;
    if (from->sparse) TRY(source_survey(from));
    TRY(scan_entries((scanned){source_slabs(from), from->sparse, NULL}, find_negative, &given->has_gaps, &fault));
    if (fault.is_found)
        return INVALID("%s: the weight at (%s) is %g, and none may be negative", from->name,
                       index_text(from->x.layout.order, fault.index).text, fault.value);
    TRY(source_survey(from));
    given->has_gaps |= from->sparse != NULL;
    if (from->facts.norm == 0) return INVALID("%s: no weight is above 0", from->name);
    return team_any(from->x.layout.team, &given->has_gaps);
}

static tenfold_status read_given(pool *owner, const source *x, const tenfold_options *options, given_weights *given) {
    SCOPED_POOL(scratch);
    const char *path = option_text(options, "weights");
    const char *extension = strrchr(path, '.');
    tensor_file *file = NULL;
    TRY(open_file(&scratch, x, options, &file));
    if (dtype_is_complex(file->type)) return INVALID("%s: weights must be real", path);
    described array = {file->array->order, file->array->shape, file->description};
    TRY(status_about(path, broadcast_find(owner, array, source_described(x), option_is(options, "by-position", "true"),
                                          extension && strcasecmp(extension, ".mat") == 0, &given->meets)));
    bool is_sparse = file->is_listing && x->sparse && x->unlisted_are_missing && !given->meets.repeated;
    given->source = source_in_memory(owner, NULL);
    TRY(source_of_open_file(&scratch, file, NULL, true, is_sparse, &given->source));
    return check_values(given);
}

static tenfold_status gather_slab(const slab *part, void *wanted) {
    block held = slab_block(part);
    return exchange(&part->x.layout.team->all, &held, wanted);
}

/* Labels in another order are put right once all the slabs have come. */
static tenfold_status hold_weights(pool *owner, given_weights *given, const source *x, weighting *result) {
    SCOPED_POOL(scratch);
    box place = box_collapse(x->x.local.box, result->repeated_modes);
    tenfold_dtype type = given->source.x.local.type;
    TRY(team_check_memory(x->x.layout.team, shape_places(place.order, place.extent) * (double)dtype_bytes(type),
                          "beside the tensor, the array of weights"));
    TRY(block_create(owner, type, x->x.local.storage, &place, &result->held));
    const selection *rows = &given->meets.rows;
    block wanted = broadcast_view(&given->meets, &result->held);
    block fetched = wanted;
    box span = selection_span(rows, &wanted.box);
    if (selection_has_lists(rows)) TRY(block_create(&scratch, type, C_ORDER, &span, &fetched));
    TRY(slabs_visit(source_slabs(&given->source), (pass_wishes){0}, gather_slab, &fetched));
    return selection_has_lists(rows) ? block_visit_lists(&fetched, rows, &wanted.box, block_copy_into, &wanted)
                                     : TENFOLD_OK;
}

static tenfold_status fetch_from_file(const void *state, const block *wanted) {
    const given_weights *given = state;
    block view = broadcast_view(&given->meets, wanted);
    const piece_reader *file = stream_plain_file(&given->source, &(file_stamp){0});
    return box_size(&view.box) > 0 ? pieces_read(file, given->handle, &view) : TENFOLD_OK;
}

/* Weights as large as a streamed tensor are streamed beside it. */
static bool suits_streaming(const given_weights *given, const source *x) {
    if (!source_is_streamed(x) || given->meets.repeated || !source_streams_file(&given->source)) return false;
    return !stream_plain_file(&given->source, &(file_stamp){0})->is_sequential &&
           !selection_has_lists(&given->meets.rows);
}

static tenfold_status stream_weights(pool *owner, given_weights *given, weighting *result) {
    const piece_reader *file = stream_plain_file(&given->source, &(file_stamp){0});
    result->fetch = fetch_from_file;
    result->state = given;
    return file->open(owner, file, &given->handle);
}

typedef struct placed_weight {
    int64_t digest; /* of its indices */
    double weight;
} placed_weight;

/* Those of a process's block, by their digests. */
typedef struct weight_list {
    int64_t count;
    placed_weight *items;
    double unlisted;
} weight_list;

static int by_digest(const void *a, const void *b) {
    int64_t first = ((const placed_weight *)a)->digest;
    int64_t second = ((const placed_weight *)b)->digest;
    return (first > second) - (first < second);
}

/* For a single entry. */
static tenfold_status fetch_from_list(const void *state, const block *wanted) {
    const weight_list *list = state;
    placed_weight sought = {place_digest(wanted->box.order, wanted->box.start), 0};
    const placed_weight *found = bsearch(&sought, list->items, (size_t)list->count, sizeof sought, by_digest);
    block_fill(wanted, found ? found->weight : list->unlisted);
    return TENFOLD_OK;
}

/* Under the tensor's indices, without those of labels that it lacks. */
static tenfold_status relist(pool *owner, const given_weights *given, const layout *on, entry_store **result) {
    SCOPED_POOL(scratch);
    const entry_list *own = &given->source.sparse->local;
    box whole = box_whole(on->order, on->shape);
    int64_t *places[MAX_ORDER] = {0}; /* the tensor's index, plus 1 */
    for (int m = 0; m < own->box.order; m++) {
        const pick *rows = &given->meets.rows.picks[m];
        TRY(POOL_NEW(&scratch, given->source.x.layout.shape[m], &places[m]));
        for (int64_t i = 0; i < rows->indices.count; i++) places[m][pick_index(rows, i)] = i + 1;
    }
    TRY(entry_store_create(owner, TENFOLD_FLOAT64, &whole, own->count, result));
    for (int64_t i = 0; i < own->count; i++) {
        int64_t index[MAX_ORDER] = {0};
        bool is_known = true;
        for (int m = 0; m < own->box.order; m++) {
            int64_t place = places[m][own->box.start[m] + own->index[m][i]];
            is_known &= place > 0;
            if (given->meets.modes[m] != NO_MODE) index[given->meets.modes[m]] = place - 1;
        }
        if (is_known) entries_append(&(*result)->list, index, entries_value(own, i));
    }
    return TENFOLD_OK;
}

static tenfold_status list_weights(pool *owner, const given_weights *given, const layout *on, weighting *result) {
    SCOPED_POOL(scratch);
    entry_store *moved = NULL;
    weight_list *list = NULL;
    TRY(relist(&scratch, given, on, &moved));
    TRY(sparse_send_to_layout(on, moved));
    TRY(POOL_NEW(owner, 1, &list));
    *list = (weight_list){.count = moved->list.count, .unlisted = given->source.unlisted_are_missing ? NAN : 0};
    TRY(POOL_NEW(owner, list->count, &list->items));
    for (int64_t i = 0; i < list->count; i++) {
        int64_t index[MAX_ORDER];
        entries_index(&moved->list, i, index);
        list->items[i] = (placed_weight){place_digest(on->order, index), creal(entries_value(&moved->list, i))};
    }
    qsort(list->items, (size_t)list->count, sizeof *list->items, by_digest);
    result->fetch = fetch_from_list;
    result->state = list;
    return TENFOLD_OK;
}

tenfold_status weights_over(pool *owner, const weighting *weights, const block *x, block *result) {
    if (weights->held.data) {
        box place = box_collapse(x->box, weights->repeated_modes);
        block part = block_part(&weights->held, &place);
        *result = block_spread(&part, weights->repeated_modes, &x->box);
        return TENFOLD_OK;
    }
    TRY(block_create(owner, TENFOLD_FLOAT64, x->storage, &x->box, result));
    return weights->fetch(weights->state, result);
}

tenfold_status weights_of_list(pool *owner, const weighting *weights, const entry_list *x, double **result) {
    entry_list found;
    block all = {0};
    TRY(entries_with_zeros(owner, x, &found));
    *result = found.values;
    if (weights->held.data) TRY(weights_over(owner, weights, &(block){.box = x->box}, &all));
    for (int64_t i = 0; all.data && i < x->count; i++) {
        const void *weight = dtype_advance(all.type, all.data, entries_offset_in(x, i, &all));
        (*result)[i] = dtype_is_single(all.type) ? *(const float *)weight : *(const double *)weight;
    }
    for (int64_t i = 0; !all.data && i < x->count; i++) {
        block one = entries_block(&found, i);
        TRY(weights->fetch(weights->state, &one));
    }
    return TENFOLD_OK;
}

static tenfold_status blank_weightless(const void *weights, const block *x) {
    SCOPED_POOL(scratch);
    block own;
    fibre_values entries;
    fibre_values their_weights;
    TRY(weights_over(&scratch, weights, x, &own));
    for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, x, entries);
        fibre_load(&along, &own, their_weights);
        for (int64_t i = 0; i < along.count; i++) entries[i] = their_weights[i] == 0 ? NAN : entries[i];
        fibre_store(&along, entries, x);
    }
    return TENFOLD_OK;
}

tenfold_status source_weighted(pool *owner, source **from, const tenfold_options *options, const weighting **result) {
    SCOPED_POOL(scratch);
    given_weights *given = NULL;
    weighting *weights = NULL;
    *result = NULL;
    if (!option_given(options, "weights"))
        return option_given(options, "weights-dataset") ? INVALID("--weights-dataset needs --weights") : TENFOLD_OK;
    if (dtype_is_complex((*from)->x.local.type)) return INVALID("--weights needs real data, and the tensor is complex");
    TRY(POOL_NEW(&scratch, 1, &given));
    TRY(status_about("--weights", team_agree((*from)->x.layout.team, read_given(&scratch, *from, options, given))));
    if (given->has_gaps && (*from)->sparse && !(*from)->unlisted_are_missing)
        TRY(source_switch_to_dense(owner, "a weight of 0 among zeros that are not listed", from));
    TRY(POOL_NEW(owner, 1, &weights));
    *result = weights;
    weights->repeated_modes = given->meets.repeated;
    if (option_given(options, "checkpoint"))
        TRY(given->source.sparse ? sparse_fingerprint(given->source.sparse, &weights->fingerprint)
                                 : tensor_fingerprint(source_slabs(&given->source), &weights->fingerprint));
    bool streams = suits_streaming(given, *from);
    TRY(streams                ? stream_weights(&scratch, given, weights)
        : given->source.sparse ? list_weights(owner, given, &(*from)->x.layout, weights)
                               : hold_weights(owner, given, *from, weights));
    bool has_gaps = given->has_gaps;
    if (streams) pool_adopt(owner, &scratch);
    pool_release(&scratch);
    return has_gaps ? source_edited(owner, *from, (edit){blank_weightless, weights, streams}, from) : TENFOLD_OK;
}
