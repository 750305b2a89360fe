#include "coding/field.h"

#include "coding/prediction.h"
#include "coding/transform.h"

typedef enum field_method { PREDICTED, TRANSFORMED } field_method;

/* A search aims at this share of the allowed squares, and ends above the second. A hundredth of the squares is worth
 * about a quarter of a percent of the size. */
static const double AIM = 0.995, NEAR_ENOUGH = 0.985;

typedef struct search {
    const field *x;
    tolerance allowed;
    double coded; /* entries */
    pool *memory;
    byte_writer best; /* empty before the first */
} search;

/* `memory` is the code's. */
static void offer(search *s, pool *memory, byte_writer code) {
    if (s->best.count > 0 && code.count >= s->best.count) return;
    pool_release(s->memory);
    pool_adopt(s->memory, memory);
    s->best = code;
}

/* The step that should bring those squares to the aim, if they went with its square. */
static double step_toward_aim(const search *s, double step, double squares) {
    const double most_change = 4;
    return step * fmin(most_change, sqrt(AIM * s->allowed.squares / squares));
}

/* Under a bound on the squares, small levels cost more bits than they save error, as in a core. */
static tenfold_status try_prediction(search *s) {
    enum { MOST_TRIALS = 3 };
    const double mean_threshold = 0.58;
    const double hopeless = 1.05;
    SCOPED_POOL(scratch);
    double step = sqrt(s->allowed.squares / s->coded / rounding_squares(1));
    double threshold = step * mean_threshold < s->allowed.largest ? mean_threshold : 0.5;
    double largest_step = s->allowed.largest / threshold;
    predictor fitted;
    step = fmin(step, largest_step);
    TRY(predictor_create(&scratch, s->x, step, &fitted));
    for (int count = 0; count < MOST_TRIALS || s->best.count == 0; count++) {
        SCOPED_POOL(memory);
        byte_writer code = {.memory = &memory};
        double squares = 0;
        TRY(put_count(&code, PREDICTED));
        TRY(prediction_encode(&fitted, step, threshold, &code, &squares));
        bool holds = squares <= s->allowed.squares || count > 2 * MOST_TRIALS;
        double next = fmin(step_toward_aim(s, step, squares), largest_step);
        double expected = (double)code.count - s->coded * log2(next / step) / 8;
        if (holds) offer(s, &memory, code);
        if (holds && (squares >= NEAR_ENOUGH * s->allowed.squares || step == largest_step || squares == 0)) break;
        if (s->best.count > 0 && expected > hopeless * (double)s->best.count) break;
        step = next;
    }
    return TENFOLD_OK;
}

/* `bytes` receives those of the core and those of the whole code. */
static tenfold_status offer_transform(search *s, const transform *t, double step, double bytes[2]) {
    SCOPED_POOL(memory);
    byte_writer code = {.memory = &memory};
    transform_outcome found;
    TRY(put_count(&code, TRANSFORMED));
    TRY(transform_encode(t, step, s->allowed.largest, &code, &found));
    bytes[0] = (double)found.core_bytes;
    bytes[1] = (double)code.count;
    if (found.squares <= s->allowed.squares) offer(s, &memory, code);
    return TENFOLD_OK;
}

/* The largest step that is found to meet the bound on the squares, or 0. The spread predicts them but for what the
 * bases lose and what falls on entries that are not coded, which each trial tells. */
static tenfold_status meet_squares(const search *s, const transform *t, double wanted, double *result) {
    enum { USUAL_TRIALS = 4, MOST_TRIALS = 6 };
    const double most_change = 4;
    *result = 0;
    for (int count = 0; count < (*result > 0 ? USUAL_TRIALS : MOST_TRIALS); count++) {
        double step = spread_step(t->magnitudes, wanted);
        transform_outcome found;
        TRY(transform_encode(t, step, s->allowed.largest, NULL, &found));
        double squares = found.squares;
        if (squares <= s->allowed.squares) *result = fmax(*result, step);
        if (squares <= s->allowed.squares && squares >= NEAR_ENOUGH * s->allowed.squares) break;
        wanted *= fmin(most_change, pow(AIM * s->allowed.squares / squares, 1 + count / 2.0));
    }
    return TENFOLD_OK;
}

/* A coarser core needs more corrections. Their sum is least where the corrections are about a tenth of it. */
static tenfold_status balance_corrections(search *s, const transform *t, double squares) {
    enum { MOST_TRIALS = 6 };
    const double balanced_share = 0.1;
    const double stride = 1.6;
    const double clearly_smaller = 0.99;
    const double most_saved = 0.05; /* by a coarser core than the first */
    double least = INFINITY;
    for (int count = 0; count < MOST_TRIALS; count++) {
        double bytes[2];
        TRY(offer_transform(s, t, spread_step(t->magnitudes, squares), bytes));
        double share = 1 - bytes[0] / bytes[1];
        double hope = share > balanced_share ? bytes[0] : (1 - most_saved) * bytes[1];
        if (bytes[1] > clearly_smaller * least || (s->best.count > 0 && hope > (double)s->best.count)) break;
        least = bytes[1];
        squares *= share > balanced_share ? pow(stride, -fmax(1, share / (2 * balanced_share))) : stride;
    }
    return TENFOLD_OK;
}

static tenfold_status try_transform(search *s, const engine *cpu) {
    const double deviations = 2.6; /* of the core's errors within the largest, at the usual best balance */
    SCOPED_POOL(scratch);
    double entries = (double)box_size(&s->x->values.box);
    double suited = entries * pow(s->allowed.largest / deviations, 2);
    double allowed = AIM * s->allowed.squares * entries / s->coded;
    double step = 0;
    transform t;
    TRY(transform_create(&scratch, cpu, s->x, fmin(suited, allowed), &t));
    if (suited < allowed) return balance_corrections(s, &t, suited);
    TRY(meet_squares(s, &t, allowed, &step));
    return step > 0 ? offer_transform(s, &t, step, (double[2]){0}) : TENFOLD_OK;
}

tenfold_status field_encode(const engine *cpu, const field *x, tolerance allowed, byte_writer *to) {
    SCOPED_POOL(memory);
    search s = {x, allowed, .memory = &memory};
    for (int64_t i = 0, count = box_size(&x->values.box); i < count; i++) s.coded += entry_is_coded(x, i);
    /* The likely winner goes first, so that the other can give up early. */
    if (isinf(allowed.squares)) TRY(try_prediction(&s));
    TRY(try_transform(&s, cpu));
    if (!isinf(allowed.squares)) TRY(try_prediction(&s));
    return put_bytes(to, s.best.count, s.best.data);
}

tenfold_status field_decode(const engine *cpu, byte_reader *from, const field *x) {
    int64_t method = 0;
    TRY(get_count(from, TRANSFORMED, &method));
    return method == PREDICTED ? prediction_decode(from, x) : transform_decode(cpu, from, x);
}
