/* The kernels that were built, and which of them this processor runs. */
#include <string.h>

#include "base/sizes.h"
#include "kernels/contract.h"
#include "kernels/contract_piece.h"
#include "kernels/elements.h"
#include "kernels/entries.h"
#include "kernels/gaps.h"
#include "kernels/rows.h"
#include "kernels/thin.h"

static bool runs_baseline(void) {
    return true;
}

#ifdef __x86_64__
static bool runs_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool runs_avx512(void) {
    return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

#define BY_TYPE(name, isa)                                                                                             \
    {                                                                                                                  \
        [TENFOLD_FLOAT32] = &name##_float32_##isa, [TENFOLD_FLOAT64] = &name##_float64_##isa,                          \
        [TENFOLD_COMPLEX64] = &name##_complex64_##isa, [TENFOLD_COMPLEX128] = &name##_complex128_##isa                 \
    }

#define LOOPS(isa)                                                                                                     \
    &sizes_float64_##isa, BY_TYPE(contract, isa), BY_TYPE(gaps, isa), BY_TYPE(entries, isa), BY_TYPE(elements, isa),   \
        &rows_float64_##isa, &thin_float64_##isa

/* The best first. */
static const struct kernel KERNELS[] = {
#ifdef __x86_64__
    {"avx512", runs_avx512, true, LOOPS(avx512)},
    {"avx512", runs_avx512, false, LOOPS(avx512)},
    {"avx2", runs_avx2, false, LOOPS(avx2)},
#endif
    {"baseline", runs_baseline, false, LOOPS(baseline)},
};

static bool is_tuned_for_another_maker(const struct kernel *kernel) {
#ifdef __x86_64__
    if (__builtin_cpu_is("intel")) return false;
#endif
    return kernel->has_few_fill_buffers;
}

const struct kernel *kernel_available(int index) {
    for (int i = 0; i < COUNT_OF(KERNELS); i++)
        if (KERNELS[i].runs_here() && index-- == 0) return &KERNELS[i];
    return NULL;
}

const char *kernel_name(const struct kernel *kernel) {
    return kernel->name;
}

tenfold_status kernel_find(const char *name, const struct kernel **result) {
    for (int i = 0; (*result = kernel_available(i)); i++)
        if (!is_tuned_for_another_maker(*result) && (!name || strcmp(name, (*result)->name) == 0)) return TENFOLD_OK;
    return INVALID("'%s' is not a kernel that this processor runs; its best is '%s'", name, kernel_available(0)->name);
}

const gap_loops *kernel_gap_loops(const struct kernel *kernel, tenfold_dtype type) {
    return kernel->gaps[type];
}

const entry_loops *kernel_entry_loops(const struct kernel *kernel, tenfold_dtype type) {
    return kernel->entries[type];
}

const row_loops *kernel_row_loops(const struct kernel *kernel) {
    return kernel->rows;
}

const loss_kind *loss_kind_of(loss of) {
    return rows_float64_baseline.losses[of.id];
}

/* As BLAS does, the loops that take no engine go by the processor alone. */
static const struct kernel *widest = &KERNELS[COUNT_OF(KERNELS) - 1];

__attribute__((constructor)) static void find_widest(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
#endif
    widest = kernel_available(0);
}

const element_loops *elements(tenfold_dtype type) {
    return widest->elements[type];
}

const thin_loops *thin_loops_of(const struct kernel *kernel) {
    return (kernel ? kernel : widest)->thin;
}
