/* The basis of one mode of a field's Tucker model. A learnt one fits best, and the others cost no bytes. All is local.
 */
#pragma once

#include "coding/factor_code.h"
#include "coding/field.h"

typedef enum basis_kind { BASIS_WAVELETS, BASIS_COSINES, BASIS_LEARNT } basis_kind;

/* Beyond this length a mode has wavelets. The others cost that many multiplications for each entry. */
enum { MOST_BASIS_LENGTH = 1024 };

typedef struct mode_basis {
    basis_kind kind;
    int64_t length;
    matrix columns;   /* but for wavelets */
    factor_code code; /* of a learnt one */
} mode_basis;

MUST_CHECK tenfold_status basis_of_cosines(pool *owner, int64_t length, mode_basis *result);
/* The singular vectors of a mode, as far as they matter to a core of that step, and as their code decodes. */
MUST_CHECK tenfold_status basis_learn(pool *owner, const engine *cpu, const block *x, int mode, double step,
                                      mode_basis *result);

/* Takes a dense block to the basis or back. It lives in `memory`, which then holds the result in its place. */
MUST_CHECK tenfold_status basis_apply(pool *memory, const engine *cpu, const mode_basis *basis, int mode, bool inverts,
                                      block *x);

MUST_CHECK tenfold_status put_basis(byte_writer *to, const mode_basis *basis);
MUST_CHECK tenfold_status get_basis(pool *owner, byte_reader *from, int64_t length, mode_basis *result);

static inline int64_t basis_rank(const mode_basis *basis) {
    return basis->kind == BASIS_LEARNT ? basis->columns.columns : basis->length;
}
