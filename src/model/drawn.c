#include "model/drawn.h"

#include <math.h>

#include "dist/memory.h"
#include "linalg/fibre.h"
#include "model/extras.h"
#include "model/normal_form.h"
#include "model/planted.h"

/* What a planted model's values come to: the mean of a positive one, and otherwise the root mean square. */
static const double USUAL_MEAN = 10, USUAL_SIZE = 2;

static double spread_of(loss by, const tenfold_options *options) {
    double noise = option_given(options, "noise") ? option_real(options, "noise") : by.id == LOSS_GAMMA ? 0.5 : 0.1;
    return by.id == LOSS_GAMMA ? noise : noise * USUAL_SIZE;
}

tenfold_status planted_loss(const tenfold_options *options, tenfold_kind kind, loss *result) {
    const double usual_threshold = 1.345; /* over the spread */
    TRY(status_about("--loss", loss_parse(option_text(options, "loss"), result)));
    const loss_kind *of = loss_kind_of(*result);
    bool has_spread = of->domain == ANY_NUMBER || of->domain == ABOVE_ZERO;
    if (result->id == LOSS_SQUARES) return TENFOLD_OK;
    if (kind != TENFOLD_CP) return INVALID("--loss %s is for cp", of->name);
    if (dtype_is_complex(option_dtype(options, TENFOLD_FLOAT64)))
        return INVALID("--loss %s needs a real --dtype", of->name);
    if (option_given(options, "noise") && !has_spread)
        return INVALID("--loss %s has its own noise, and takes no --noise", of->name);
    if (spread_of(*result, options) == 0) return INVALID("--loss %s needs a --noise above 0", of->name);
    if (option_given(options, "collinearity") && of->is_positive)
        return INVALID("--loss %s has positive factors, and takes no --collinearity", of->name);
    if (option_given(options, "entries") && !option_is(options, "unlisted", "missing") && !of->is_linear_at_zero)
        return INVALID("--loss %s with --entries needs --unlisted missing", of->name);
    if (result->id == LOSS_HUBER && result->parameter == 0)
        result->parameter = usual_threshold * spread_of(*result, options);
    return TENFOLD_OK;
}

static tenfold_status remember_loss(pool *owner, loss by, model *truth) {
    TRY(POOL_NEW(owner, 1, &truth->extras));
    truth->extras->loss = by;
    return model_normalise(truth, (form_limits){0});
}

/* Squares of normal numbers have a mean of 1, and overlap little. With a skew, the low indices get what the places of a
 * planted list would. */
static void make_positive(const factor *a, double skew) {
    const double least = 0.01;
    double length = (double)a->rows.length;
    for (int64_t i = 0; i < a->local.rows; i++) {
        double row = (double)(split_start(&a->rows) + i);
        double share = pow((row + 1) / length, 1 / (1 + skew)) - pow(row / length, 1 / (1 + skew));
        for (int64_t r = 0; r < a->local.columns; r++)
            matrix_set(a->local, i, r, (least + pow(creal(matrix_get(a->local, i, r)), 2)) * share * length);
    }
}

tenfold_status plant_for_loss(pool *owner, loss by, const tenfold_options *options, model *truth) {
    double rank = (double)truth->size.terms;
    bool is_positive = loss_kind_of(by)->is_positive;
    if (is_positive) model_randomise(truth, random_stream(option_integer(options, "seed"), "planted"));
    for (int n = 0; is_positive && n < truth->layout.order; n++) make_positive(&truth->factors[n], 0);
    for (int64_t r = 0; r < truth->size.terms; r++)
        truth->weights[r] = is_positive ? USUAL_MEAN / rank : USUAL_SIZE * sqrt(layout_places(&truth->layout) / rank);
    return remember_loss(owner, by, truth);
}

typedef struct drawing {
    loss loss;
    double spread;
    random_key key;
} drawing;

static drawing drawing_of(const model *truth, const tenfold_options *options) {
    loss by = extras_of(truth).loss;
    return (drawing){by, spread_of(by, options), random_stream(option_integer(options, "seed"), "noise")};
}

static void draw_fibres(const drawing *how, const block *x) {
    fibre_values values;
    for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) {
        fibre entry = along;
        fibre_load(&along, x, values);
        for (int64_t i = 0; i < along.count; i++, entry.index[along.mode]++)
            values[i] = loss_kind_of(how->loss)->draw(values[i], how->loss.parameter, how->spread,
                                                      random_branch(how->key, place_digest(x->box.order, entry.index)));
        fibre_store(&along, values, x);
    }
}

void draw_block(const model *truth, const tenfold_options *options, const block *x) {
    enum { TILE_ENTRIES = 1 << 12 };
    drawing how = drawing_of(truth, options);
    tiling tiles = tiling_of(&x->box, x->storage, TILE_ENTRIES);
#pragma omp parallel for num_threads(truth->layout.team->cpu.threads)
    for (int64_t i = 0; i < tiles.count; i++) {
        box place = tiling_tile(&tiles, i);
        block tile = block_part(x, &place);
        draw_fibres(&how, &tile);
    }
}

void draw_list(const model *truth, const tenfold_options *options, const entry_list *x) {
    drawing how = drawing_of(truth, options);
#pragma omp parallel for num_threads(truth->layout.team->cpu.threads)
    for (int64_t i = 0; i < x->count; i++) {
        block one = entries_block(x, i);
        draw_fibres(&how, &one);
    }
}

/* Makes each column sum to 1, and gives a row for each with the sums of the entries before each. */
static tenfold_status accumulate_columns(pool *owner, matrix a, matrix *result) {
    TRY(matrix_create(owner, a.type, a.columns, a.rows + 1, result));
    for (int64_t r = 0; r < a.columns; r++) {
        double *sums = matrix_at(*result, r, 0);
        for (int64_t i = 0; i < a.rows; i++) sums[i + 1] = sums[i] + creal(matrix_get(a, i, r));
        matrix_scale(matrix_columns(a, r, 1), 1 / sums[a.rows]);
        matrix_scale(matrix_rows(*result, r, 1), 1 / sums[a.rows]);
    }
    return TENFOLD_OK;
}

/* The events take turns among the terms, of a model that each process holds whole. */
static tenfold_status place_events(const model *whole, team *crew, const tenfold_options *options, entry_list *list) {
    SCOPED_POOL(scratch);
    random_key key = random_stream(option_integer(options, "seed"), "events");
    int64_t events = option_integer(options, "entries");
    int64_t first = even_split(events, crew->all.size, crew->all.rank);
    matrix_fill(entry_values(list), 1);
    for (int n = 0; n < whole->layout.order; n++) {
        matrix sums;
        make_positive(&whole->factors[n], option_real(options, "skew"));
        TRY(accumulate_columns(&scratch, whole->factors[n].local, &sums));
#pragma omp parallel for num_threads(crew->cpu.threads)
        for (int64_t i = 0; i < list->count; i++)
            list->index[n][i] = (int32_t)random_choice(key, (first + i) * whole->layout.order + n, sums.columns - 1,
                                                       matrix_at(sums, (first + i) % sums.rows, 0));
    }
    model_scale(whole, (double)events / (double)whole->size.terms);
    return TENFOLD_OK;
}

tenfold_status plant_events(pool *tensor_owner, pool *model_owner, team *crew, const model_size *size,
                            const tenfold_options *options, sparse_tensor *x, model *truth) {
    SCOPED_POOL(scratch);
    entry_store *places = NULL;
    model whole;
    TRY(plant_places(tensor_owner, crew, options, option_integer(options, "entries"), &places));
    layout alone = layout_solo(crew, places->list.box.order, places->list.box.extent);
    TRY(team_check_memory(crew, 3 * model_bytes_on(size, TENFOLD_FLOAT64, &alone), "the planted model"));
    TRY(model_create(&scratch, size, places->list.type, &alone, &whole));
    model_randomise(&whole, random_stream(option_integer(options, "seed"), "planted"));
    TRY(place_events(&whole, crew, options, &places->list));
    TRY(sparse_assemble(tensor_owner, crew, options, places, false, (repeat_rule){.kind = REPEATS_ADD}, x));
    TRY(model_move(model_owner, &whole, NULL, whole.type, &x->layout, truth));
    return remember_loss(model_owner, (loss){LOSS_POISSON, 0, 0}, truth);
}
