#include "data/survey.h"

#include <math.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "gpu/transfer.h"
#include "kernels/elements.h"
#include "kernels/gaps.h"

/* Single precision must hold the squares of Gram matrices, and double precision the higher powers in the solvers. */
static double moderate_limit(tenfold_dtype type) {
    return dtype_is_single(type) ? 0x1p30 : 0x1p100;
}

static bool is_moderate(tenfold_dtype type, double magnitude) {
    return magnitude >= 1 / moderate_limit(type) && magnitude <= moderate_limit(type);
}

static int exponent_of(double largest) {
    return (int)fmax(ilogb(largest), -1022);
}

static double place_in_c_order(const layout *whole, const block *own, int64_t offset) {
    int64_t place = 0;
    for (int n = 0; n < whole->order; n++)
        place = place * whole->shape[n] + own->box.start[n] + offset / own->stride[n] % own->box.extent[n];
    return (double)place;
}

static void find_infinity(survey_tally *tally, const block *own) {
    int64_t size = box_size(&own->box);
    for (int64_t i = 0; i < size; i++)
        if (isinf(elements(own->type)->inspect(1, dtype_advance(own->type, own->data, i)).largest))
            tally->first_infinity = fmin(tally->first_infinity, place_in_c_order(tally->whole, own, i));
}

static void add_squares(survey_tally *tally, double squares, int exponent) {
    if (squares == 0) return;
    if (tally->squares == 0 || exponent > tally->exponent) {
        tally->squares = ldexp(tally->squares, 2 * (tally->exponent - exponent));
        tally->exponent = exponent;
    }
    tally->squares += ldexp(squares, 2 * (exponent - tally->exponent));
}

/* The slow way, for a block with infinities or an extreme magnitude. */
static void add_extreme(survey_tally *tally, const block *own) {
    const element_loops *loops = elements(own->type);
    int64_t size = box_size(&own->box);
    int64_t counted_before = 0;
    double largest = loops->inspect(size, own->data).largest;
    tally->largest = fmax(tally->largest, largest);
    if (isinf(largest)) find_infinity(tally, own);
    if (isinf(largest) || largest == 0) return;
    int exponent = exponent_of(largest);
    add_squares(tally, loops->observed_squares(size, own->data, ldexp(1, -exponent), &counted_before), exponent);
}

survey_tally survey_begin(const layout *whole) {
    return (survey_tally){.whole = whole, .first_infinity = INFINITY};
}

void survey_add(survey_tally *tally, const block *own) {
    double squares = block_squares(own, tally->whole->team->cpu.threads);
    if (isnan(squares))
        squares = elements(own->type)->observed_squares(box_size(&own->box), own->data, 1, &tally->missing);
    if (is_moderate(own->type, sqrt(squares)))
        add_squares(tally, squares, 0);
    else
        add_extreme(tally, own);
}

/* Only the host can say where an infinity is. */
static tenfold_status add_on_device(survey_tally *tally, const block *own) {
    SCOPED_POOL(scratch);
    device_tally found;
    block copy;
    int exponent = 0;
    TRY(device_inspect(own, 1, &found));
    if (isinf(found.largest)) {
        TRY(block_bring_to(NULL, &scratch, own, &copy));
        survey_add(tally, &copy);
        return TENFOLD_OK;
    }
    if (!is_moderate(own->type, sqrt(found.squares)) && found.largest > 0) {
        tally->largest = fmax(tally->largest, found.largest);
        exponent = exponent_of(found.largest);
        TRY(device_inspect(own, ldexp(1, -exponent), &found));
    }
    tally->missing += (int64_t)found.missing;
    add_squares(tally, found.squares, exponent);
    return TENFOLD_OK;
}

bool survey_is_alarmed(const survey_tally *tally, tenfold_dtype type) {
    return tally->missing > 0 || tally->largest > moderate_limit(type);
}

/* An entry beyond the limit makes its slab's norm extreme, and a tiny norm makes every slab's. So the tallies have the
 * largest entry wherever it matters. */
static tenfold_status choose_exponent(const survey_tally *tally, tenfold_dtype type, survey *found) {
    team *crew = tally->whole->team;
    double extremes[] = {tally->largest, -tally->first_infinity};
    TRY(group_reduce(&crew->all, MPI_MAX, COUNT_OF(extremes), extremes));
    double largest = extremes[0];
    bool is_tiny = found->norm < 1 && largest > 0;
    if (isinf(largest))
        found->first_infinity = (int64_t)-extremes[1];
    else if (is_tiny || largest > moderate_limit(type))
        found->exponent = exponent_of(largest);
    double squares = ldexp(tally->squares, 2 * (tally->exponent - found->exponent));
    TRY(team_total(crew, 1, &squares));
    found->norm = sqrt(squares);
    return TENFOLD_OK;
}

tenfold_status survey_end(const survey_tally *tally, tenfold_dtype type, survey *result) {
    double squares = isinf(tally->largest) ? INFINITY : ldexp(tally->squares, 2 * tally->exponent);
    double sums[] = {squares, (double)tally->missing};
    TRY(team_total(tally->whole->team, COUNT_OF(sums), sums));
    survey found = {.known = true, .norm = sqrt(sums[0]), .missing = (int64_t)sums[1], .first_infinity = -1};
    if (!is_moderate(type, found.norm)) TRY(choose_exponent(tally, type, &found));
    *result = found;
    return TENFOLD_OK;
}

tenfold_status survey_tensor(const tensor *dense, survey *result) {
    survey_tally tally = survey_begin(&dense->layout);
    if (dense->local.device)
        TRY(add_on_device(&tally, &dense->local));
    else
        survey_add(&tally, &dense->local);
    return survey_end(&tally, dense->local.type, result);
}

tenfold_status refuse_infinite_entry(const char *name, int order, const int64_t *index, tenfold_dtype type) {
    return INVALID("%s: the entry at (%s) is infinite as a %s", name, index_text(order, index).text, dtype_name(type));
}

tenfold_status survey_check_finite(const survey *found, const tensor *outline, const char *name) {
    const layout *on = &outline->layout;
    int64_t index[MAX_ORDER];
    if (found->first_infinity < 0) return TENFOLD_OK;
    for (int n = 0; n < on->order; n++)
        index[n] = found->first_infinity / size_product(on->order - n - 1, on->shape + n + 1) % on->shape[n];
    return refuse_infinite_entry(name, on->order, index, outline->local.type);
}

void block_condition(const engine *cpu, const block *own, mask_word *mask, int exponent) {
    if (mask) kernel_gap_loops(cpu->kernel, own->type)->take_missing(box_size(&own->box), own->data, mask);
    if (exponent) elements(own->type)->shift(box_size(&own->box), own->data, -exponent);
}

void block_restore(const block *own, const mask_word *mask, int exponent) {
    if (exponent) elements(own->type)->shift(box_size(&own->box), own->data, exponent);
    if (mask) elements(own->type)->set_missing(box_size(&own->box), own->data, mask, NAN);
}
