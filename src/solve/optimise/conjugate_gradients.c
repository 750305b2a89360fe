#include "solve/optimise/conjugate_gradients.h"

tenfold_status linear_system_allocate(pool *owner, const unknowns *like, linear_system *system) {
    TRY(unknowns_create(owner, like, &system->residual));
    TRY(unknowns_create(owner, like, &system->search));
    return unknowns_create(owner, like, &system->image);
}

tenfold_status conjugate_gradients(const linear_system *system, const unknowns *b, const unknowns *x) {
    const unknowns *residual = &system->residual;
    const unknowns *search = &system->search;
    const unknowns *image = &system->image;
    const unknowns product = {image->team, residual->count, image->parts};
    double first = 0;
    double previous = 0;
    unknowns_copy(residual, b);
    for (int64_t k = 0; k < x->count; k++) matrix_zero(x->parts[k].local);
    for (int iteration = 0; iteration < system->most_iterations; iteration++) {
        double squares = 0;
        double curvature = 0;
        if (system->precondition)
            TRY(system->precondition(system->context, residual, image));
        else
            unknowns_copy(image, residual);
        TRY(unknowns_inner(residual, image, &squares));
        if (iteration == 0) first = squares;
        if (!(squares > system->tolerance * system->tolerance * first)) break;
        unknowns_axpby(1, image, iteration == 0 ? 0 : squares / previous, search);
        TRY(system->multiply(system->context, search, image));
        if (system->shift != 0) unknowns_axpby(system->shift, search, 1, &product);
        TRY(unknowns_inner(&product, search, &curvature));
        if (!(curvature > 0)) break;
        unknowns_axpby(squares / curvature, search, 1, x);
        unknowns_axpby(-squares / curvature, image, 1, residual);
        previous = squares;
    }
    return TENFOLD_OK;
}
