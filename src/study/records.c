#include "study/records.h"

#include <math.h>
#include <string.h>

/* The head of a record. Its parts follow in this order, after the findings. */
enum { KEY, HISTORY, DEVIANCES, NOTES, MODEL, HEAD_LENGTH };
enum { LETTERS_IN_NUMBER = 6 }; /* which a double holds exactly */

static tenfold_status append_text(pool *owner, const char *text, series *list) {
    for (size_t first = 0, length = strlen(text); first < length; first += LETTERS_IN_NUMBER) {
        uint64_t letters = 0;
        for (size_t k = 0; k < LETTERS_IN_NUMBER && first + k < length; k++)
            letters |= (uint64_t)(unsigned char)text[first + k] << 8 * k;
        TRY(series_append(owner, list, (double)letters));
    }
    return TENFOLD_OK;
}

static tenfold_status read_text(pool *owner, int64_t count, const double *numbers, char **text) {
    TRY(POOL_NEW(owner, count * LETTERS_IN_NUMBER + 1, text));
    for (int64_t i = 0; i < count * LETTERS_IN_NUMBER; i++)
        (*text)[i] =
            (char)((uint64_t)fmin(fmax(numbers[i / LETTERS_IN_NUMBER], 0), 0x1p53) >> 8 * (i % LETTERS_IN_NUMBER));
    return TENFOLD_OK;
}

/* Copies each of a model's arrays to or from the numbers, which may be NULL, and returns their count. */
static int64_t copy_arrays(const model *m, double *numbers, bool is_to_model) {
    int order = m->layout.order;
    int64_t count = m->weights ? m->size.terms : 0;
    if (numbers && m->weights)
        memcpy(is_to_model ? m->weights : numbers, is_to_model ? numbers : m->weights, (size_t)count * sizeof *numbers);
    for (int64_t i = 0; i < order + (m->cores ? m->size.terms : 0); i++) {
        const factor *a = &m->factors[i % order];
        block own = i < order ? block_of_matrix(a->local, split_start(&a->rows)) : m->cores[i - order];
        box whole = i < order ? box_whole(2, (int64_t[]){a->rows.length, a->local.columns})
                              : box_whole(order, m->size.ranks + (i - order) * order);
        block flat = block_over(dtype_wide(m->type), C_ORDER, &whole, numbers ? numbers + count : NULL);
        if (numbers) block_copy(is_to_model ? &own : &flat, is_to_model ? &flat : &own);
        count += box_size(&whole) * dtype_parts(m->type);
    }
    return count;
}

tenfold_status record_append(pool *owner, double key, const outcome *found, bool is_whole, series *list) {
    SCOPED_POOL(scratch);
    int64_t model_length = is_whole && found->model ? copy_arrays(found->model, NULL, false) : 0;
    double head[HEAD_LENGTH] = {key, (double)found->history.count, (double)found->deviances.count,
                                (double)ceil_div((int64_t)strlen(found->notes), LETTERS_IN_NUMBER),
                                (double)model_length};
    double *flat = NULL;
    TRY(POOL_NEW(&scratch, model_length, &flat));
    if (model_length > 0) copy_arrays(found->model, flat, false);
    TRY(series_extend(owner, list, HEAD_LENGTH, head));
    TRY(series_extend(owner, list, FINDING_COUNT, found->found.numbers));
    TRY(series_extend(owner, list, found->history.count, found->history.values));
    TRY(series_extend(owner, list, found->deviances.count, found->deviances.values));
    TRY(append_text(owner, found->notes, list));
    return series_extend(owner, list, model_length, flat);
}

static tenfold_status refuse_damage(void) {
    return INVALID("the checkpoint's list of finished fits is damaged");
}

tenfold_status record_at(const series *list, int64_t place, record *result) {
    const double *head = list->values + place;
    double length = HEAD_LENGTH + FINDING_COUNT;
    if (length > (double)(list->count - place)) return refuse_damage();
    for (int part = HISTORY; part < HEAD_LENGTH; part++) length += head[part] >= 0 ? head[part] : NAN;
    if (!(length <= (double)(list->count - place))) return refuse_damage();
    *result = (record){head[KEY], (int64_t)length, head};
    return TENFOLD_OK;
}

findings record_findings(const record *from) {
    findings found;
    memcpy(found.numbers, from->numbers + HEAD_LENGTH, sizeof found.numbers);
    return found;
}

bool record_has_model(const record *from) {
    return from->numbers[MODEL] > 0;
}

tenfold_status record_read(pool *owner, const record *from, const model_size *size, tenfold_dtype type,
                           const layout *on, outcome *result) {
    series parts[HEAD_LENGTH] = {{(double *)from->numbers, HEAD_LENGTH + FINDING_COUNT, 0}};
    for (int part = HISTORY; part < HEAD_LENGTH; part++) {
        int64_t count = (int64_t)from->numbers[part];
        parts[part] = (series){parts[part - 1].values + parts[part - 1].count, count, count};
    }
    *result = (outcome){record_findings(from), parts[HISTORY], .deviances = parts[DEVIANCES]};
    TRY(read_text(owner, parts[NOTES].count, parts[NOTES].values, (char **)&result->notes));
    if (!record_has_model(from)) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &result->model));
    TRY(model_create(owner, size, type, on, result->model));
    if (copy_arrays(result->model, NULL, true) != parts[MODEL].count) return refuse_damage();
    copy_arrays(result->model, parts[MODEL].values, true);
    return TENFOLD_OK;
}
