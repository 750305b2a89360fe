#include "io/loadings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"
#include "description/shown.h"
#include "io/file.h"
#include "io/replace.h"
#include "model/coupled.h"
#include "model/extras.h"

/* The columns that some factor needs. */
typedef struct table {
    FILE *file;
    bool has_parts, has_terms, has_weights, has_intervals, is_complex;
} table;

bool path_is_of_loadings(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".csv") == 0;
}

/* A spreadsheet takes a cell that starts with one of these letters for a formula, quoted or not, unless an apostrophe
 * stands before it (OWASP, "CSV injection"). A number is none. */
static void put_text(const table *to, const char *text) {
    const char *start = text + strspn(text, " ");
    bool is_formula = *start && strchr("=+-@\t\r", *start) && !(*start == '-' && text_to_real(text, &(double){0}));
    fputs(is_formula ? "\"'" : "\"", to->file);
    for (; *text; text++) {
        if (*text == '"') fputc('"', to->file);
        fputc(*text, to->file);
    }
    fputc('"', to->file);
}

static void put_number(const table *to, double value) {
    char text[TEXT_OF_REAL_BYTES + 1] = ",";
    fwrite(text, 1, (size_t)(text_put_real(text + 1, value) - text), to->file);
}

static void put_entry(const table *to, matrix from, int64_t row, int64_t column) {
    if (!from.data) fputs(to->is_complex ? ",," : ",", to->file);
    if (from.data) put_number(to, creal(matrix_get(from, row, column)));
    if (from.data && to->is_complex) put_number(to, cimag(matrix_get(from, row, column)));
}

static void put_row(const table *to, const loadings *of, const json_t *shown, int64_t i, int64_t r) {
    const char *name = json_text_at(of->described, "name");
    if (of->part) put_text(to, of->part);
    if (to->has_parts) fputc(',', to->file);
    if (name) put_text(to, name);
    if (!name) fprintf(to->file, "%d", of->mode);
    fprintf(to->file, ",%" PRId64, i);
    if (!json_is_real(shown)) fputc(',', to->file);
    if (json_is_real(shown)) put_number(to, json_real_value(shown));
    if (json_is_integer(shown)) fprintf(to->file, "%" JSON_INTEGER_FORMAT, json_integer_value(shown));
    if (json_is_string(shown)) put_text(to, json_string_value(shown));
    if (to->has_terms) fprintf(to->file, ",%" PRId64, of->terms[r]);
    fprintf(to->file, ",%" PRId64, r);
    put_entry(to, of->values, i, r);
    if (to->has_intervals) put_entry(to, of->lower, i, r);
    if (to->has_intervals) put_entry(to, of->upper, i, r);
    if (of->weights) put_number(to, of->weights[r]);
    fputs(to->has_weights && !of->weights ? ",\n" : "\n", to->file);
}

/* Excel reads UTF-8 only after a byte-order mark. */
static void put_heading(const table *to) {
    static const char *const numbers[] = {"loading", "lower", "upper"};
    fprintf(to->file, "\xef\xbb\xbf%smode,index,label,%scomponent", to->has_parts ? "part," : "",
            to->has_terms ? "term," : "");
    for (int k = 0; k < (to->has_intervals ? COUNT_OF(numbers) : 1); k++) {
        fprintf(to->file, ",%s", numbers[k]);
        if (to->is_complex) fprintf(to->file, ",%s_imaginary", numbers[k]);
    }
    fputs(to->has_weights ? ",weight\n" : "\n", to->file);
}

static void close_file(void *file) {
    fclose(file);
}

static tenfold_status write_table(int64_t count, const loadings *list, const char *path) {
    SCOPED_POOL(scratch);
    table to = {fopen(path, "we"), .has_terms = list->terms != NULL, .is_complex = dtype_is_complex(list->values.type)};
    if (!to.file) return FAILED("cannot be written: %s", strerror(errno));
    TRY(pool_defer(&scratch, close_file, to.file));
    for (const loadings *of = list; of < list + count; of++) {
        to.has_parts |= of->part != NULL;
        to.has_weights |= of->weights != NULL;
        to.has_intervals |= of->lower.data != NULL;
    }
    put_heading(&to);
    for (const loadings *of = list; of < list + count; of++)
        for (int64_t r = 0; r < of->values.columns; r++)
            for (int64_t i = 0; i < of->values.rows; i++)
                put_row(&to, of, json_array_get(of->shown, (size_t)(of->first + i)), i, r);
    if (fflush(to.file) != 0 || ferror(to.file)) return FAILED("cannot be written: %s", strerror(errno));
    return file_flush(fileno(to.file));
}

static tenfold_status replace_table(team *crew, int64_t count, const loadings *list, const char *path) {
    SCOPED_POOL(scratch);
    replacement *next = NULL;
    TRY(replacement_begin(&scratch, crew, path, &next));
    TRY(team_agree(crew, team_is_root(crew) ? write_table(count, list, next->temporary) : TENFOLD_OK));
    return replacement_commit(next);
}

tenfold_status loadings_write(team *crew, int64_t count, const loadings *list, const char *path) {
    TRY(team_agree(crew, TENFOLD_OK));
    return status_about(path, team_agree(crew, replace_table(crew, count, list, path)));
}

static tenfold_status show_labels(pool *owner, loadings *of) {
    return mode_shown_labels(owner, of->described, of->values.rows, (json_t **)&of->shown);
}

static tenfold_status list_factors(pool *owner, const model *m, const json_t *meta, loadings *list) {
    const intervals *bounds = extras_of(m).intervals;
    int order = m->layout.order;
    for (int n = 0; n < order; n++) {
        int64_t *terms = NULL;
        bool has_terms = m->size.ranks && !kind_of(&m->size)->has_one_term;
        if (has_terms) TRY(POOL_NEW(owner, m->factors[n].local.columns, &terms));
        for (int64_t term = 0, r = 0; terms && term < m->size.terms; term++)
            while (r < columns_before(&m->size, order, term + 1, n)) terms[r++] = term;
        list[n] = (loadings){NULL, n, .described = description_mode(meta, n), .weights = m->weights, terms};
        TRY(factor_gather(owner, &m->factors[n], &list[n].values));
        TRY(show_labels(owner, &list[n]));
        if (!bounds || !(bounds->modes & 1U << n)) continue;
        TRY(factor_gather(owner, &bounds->lower[n], &list[n].lower));
        TRY(factor_gather(owner, &bounds->upper[n], &list[n].upper));
    }
    return TENFOLD_OK;
}

/* Each slice has its own rows of mode 1, which are named by its label or else its number. */
static tenfold_status list_slices(pool *owner, const stack *slices, loadings *list) {
    loadings rows = list[1];
    list[slices->count + 1] = list[2];
    for (int64_t k = 0; k < slices->count; k++) {
        const json_t *name = json_array_get(list->shown, (size_t)k);
        loadings *own = &list[k + 1];
        *own = rows;
        own->values = matrix_rows(rows.values, slices->starts[k], stack_length(slices, k));
        own->first = mode_labels(rows.described, rows.values.rows) ? slices->starts[k] : 0;
        own->part = json_string_value(name);
        if (!own->part) TRY(pool_format(owner, (char **)&own->part, "%.15g", json_number_value(name)));
    }
    return TENFOLD_OK;
}

/* After the modes comes one of the parts, whose loadings are their weights. */
static tenfold_status list_coupled(pool *owner, const model *m, const json_t *meta, loadings *list) {
    const json_t *structure = description_structure(meta);
    const stack *modes = m->size.stack;
    json_t *of_parts = NULL;
    coupled_factors all;
    TRY(coupled_gather(owner, m, &all));
    TRY(json_own(owner, json_pack("{ss}", "name", "part"), &of_parts));
    for (int64_t k = 0; k < modes->part_count; k++) {
        const char *name = json_text_at(json_array_get(json_object_get(structure, "parts"), (size_t)k), "name");
        TRY(json_push_to(of_parts, "labels", json_string(name ? name : "")));
        matrix_scale(matrix_rows(all.weights, k, 1), modes->parts[k].unit);
    }
    for (int n = 0; n <= modes->count; n++) {
        list[n] = n < modes->count
                      ? (loadings){NULL, n, .described = description_mode(structure, n), coupled_mode(&all, n)}
                      : (loadings){NULL, n, .described = of_parts, all.weights};
        TRY(show_labels(owner, &list[n]));
    }
    return TENFOLD_OK;
}

tenfold_status loadings_of_model(pool *owner, const model *m, const json_t *meta, int64_t *count, loadings **list) {
    const stack *parts = m->size.stack;
    *count = parts ? parts->count + m->layout.order - 1 : m->layout.order;
    TRY(POOL_NEW(owner, *count, list));
    if (parts && kind_of(&m->size)->stacks_modes) return list_coupled(owner, m, meta, *list);
    TRY(list_factors(owner, m, meta, *list));
    return parts ? list_slices(owner, parts, *list) : TENFOLD_OK;
}
