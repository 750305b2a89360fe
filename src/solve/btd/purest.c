#include "solve/btd/purest.h"

#include <math.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "solve/btd/resize.h"
#include "tensor/product.h"

/* The mean of the rows, on all processes, whose scores reach that share of the highest. */
static tenfold_status average_best(team *crew, matrix rows, const double *scores, double share, matrix mean) {
    double most = 0;
    double count = 0;
    for (int64_t i = 0; i < rows.rows; i++) most = fmax(most, scores[i]);
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &most));
    matrix_zero(mean);
    for (int64_t i = 0; i < rows.rows; i++) {
        if (scores[i] < share * most) continue;
        matrix_axpby(1, matrix_rows(rows, i, 1), 1, mean);
        count++;
    }
    TRY(team_total(crew, 1, &count));
    matrix_scale(mean, 1 / count);
    return team_total(crew, mean.columns * dtype_parts(mean.type), mean.data);
}

/* The one pixel with the longest row of `rest` is often an outlier. Averaging those that reach four fifths as far in
 * its direction brought the spectra of two real scenes about a third nearer to their references. */
static tenfold_status find_furthest(team *crew, matrix pixels, matrix rest, matrix furthest) {
    const double longest = 1 - 1e-12; /* and its equals, to rounding */
    const double nearly_as_far = 0.8;
    SCOPED_POOL(scratch);
    double *scores = NULL;
    TRY(POOL_NEW(&scratch, rest.rows, &scores));
    for (int64_t i = 0; i < rest.rows; i++) scores[i] = matrix_squares(matrix_rows(rest, i, 1));
    TRY(average_best(crew, rest, scores, longest, furthest));
    for (int64_t i = 0; i < rest.rows; i++) scores[i] = creal(matrix_inner(furthest, matrix_rows(rest, i, 1)));
    return average_best(crew, pixels, scores, nearly_as_far, furthest);
}

/* The successive projection algorithm: each spectrum is the pixel furthest from the span of the earlier ones. */
static tenfold_status find_spectra(const compression *c, team *crew, matrix spectra) {
    SCOPED_POOL(memory);
    block image = c->core.local;
    for (int n = 0; n < 2; n++)
        TRY(block_multiply(&memory, &crew->cpu, &image, n, c->bases[n].local, PLAIN, 0, &image));
    matrix pixels = matrix_over(image.type, box_size(&image.box) / spectra.columns, spectra.columns, image.data);
    if (c->bases[2].rows.along.rank > 0) pixels.rows = 0; /* another process has the same ones */
    for (int64_t r = 0; r < spectra.rows; r++) {
        SCOPED_POOL(scratch);
        matrix rest;
        matrix inverse;
        matrix shares;
        TRY(matrix_clone(&scratch, pixels, &rest));
        TRY(matrix_pseudo_inverse(&scratch, spectra, &inverse));
        TRY(matrix_product(&scratch, pixels, PLAIN, inverse, PLAIN, &shares));
        matrix_multiply(-1, shares, PLAIN, spectra, PLAIN, 1, rest);
        TRY(find_furthest(crew, pixels, rest, matrix_rows(spectra, r, 1)));
    }
    return TENFOLD_OK;
}

/* A map of full rank is an identity in its shorter mode, and the shares themselves in the other. */
static tenfold_status share_out(const tensor *core, matrix spectra, const model *wide) {
    SCOPED_POOL(scratch);
    const int64_t *shape = core->layout.shape;
    int shorter = shape[1] < shape[0];
    matrix inverse;
    matrix shares;
    TRY(matrix_pseudo_inverse(&scratch, spectra, &inverse));
    TRY(matrix_product(&scratch, inverse, TRANSPOSED,
                       matrix_over(core->local.type, shape[0] * shape[1], shape[2], core->local.data), TRANSPOSED,
                       &shares));
    matrix_assign(wide->factors[2].local, spectra, TRANSPOSED);
    for (int64_t r = 0; r < spectra.rows; r++) {
        matrix map = matrix_over(shares.type, shape[0], shape[1], matrix_at(shares, r, 0));
        matrix_add_to_diagonal(matrix_over(map.type, shape[shorter], shape[shorter], wide->cores[r].data), 1);
        matrix_add_to_diagonal(model_term_factor(wide, r, shorter).local, 1);
        matrix_assign(model_term_factor(wide, r, 1 - shorter).local, map, shorter ? PLAIN : TRANSPOSED);
    }
    return TENFOLD_OK;
}

tenfold_status ll1_start_purest(const compression *c, random_key key, const model *m) {
    SCOPED_POOL(scratch);
    const layout *on = &c->core.layout;
    matrix spectra;
    model_size size;
    model wide;
    model small;
    TRY(matrix_create(&scratch, c->core.local.type, m->size.terms, on->shape[2], &spectra));
    TRY(find_spectra(c, m->layout.team, spectra));
    TRY(widened_size(&scratch, &m->size, on, on->shape[0], &size));
    TRY(model_create(&scratch, &size, spectra.type, on, &wide));
    TRY(model_create(&scratch, &m->size, spectra.type, on, &small));
    TRY(share_out(&c->core, spectra, &wide));
    TRY(resize_terms(&wide, key, &small));
    return compression_lift(c, &small, m);
}
