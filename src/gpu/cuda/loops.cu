/* The kernels of gpu/loops.h. In each, a thread takes every so many elements and shares nothing with the others. A
 * complex element is two real numbers. */
#include <cuda_runtime.h>
#include <math.h>

#include "gpu/loops.h"

namespace {

constexpr int64_t BLOCK_THREADS = 256, WORD_BITS = 64;

__device__ int64_t first_index() {
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ int64_t index_step() {
    return int64_t{gridDim.x} * blockDim.x;
}

template <typename T> struct exactly { using type = T; };

thread_local int64_t most_threads = MOST_LOOP_THREADS;

void limit_threads(int64_t most) {
    most_threads = most;
}

/* Starts a kernel whose first parameter is the count of its elements. */
template <typename... Parameters>
int launch(void (*kernel)(int64_t, Parameters...), int64_t count, typename exactly<Parameters>::type... arguments) {
    if (count == 0) return cudaSuccess;
    int64_t threads = count < most_threads ? count : most_threads;
    dim3 blocks(static_cast<unsigned>((threads + BLOCK_THREADS - 1) / BLOCK_THREADS));
    void *addresses[] = {&count, &arguments...};
    return cudaLaunchKernel(kernel, blocks, dim3(BLOCK_THREADS), addresses);
}

/* Calls `action` with a value of the type's real numbers. */
template <typename Action> int with_real(number_type type, Action action) {
    return type.is_single ? action(float{}) : action(double{});
}

template <typename To, typename From>
__global__ void copy_kernel(int64_t count, int parts, To *to, const From *from, strided_box place) {
    for (int64_t i = first_index(); i < count; i += index_step()) {
        int64_t target = 0;
        int64_t source = 0;
        int64_t rest = i;
        for (int axis = 0; axis < place.axes; rest /= place.extent[axis++]) {
            target += rest % place.extent[axis] * place.to_stride[axis];
            source += rest % place.extent[axis] * place.from_stride[axis];
        }
        for (int k = 0; k < parts; k++) to[target * parts + k] = static_cast<To>(from[source * parts + k]);
    }
}

int copy(number_type to_type, void *to, number_type from_type, const void *from, strided_box place) {
    int64_t count = 1;
    for (int axis = 0; axis < place.axes; axis++) count *= place.extent[axis];
    return with_real(to_type, [&](auto target) {
        using To = decltype(target);
        return with_real(from_type, [&](auto source) {
            using From = decltype(source);
            return launch(copy_kernel<To, From>, count, to_type.parts, static_cast<To *>(to),
                          static_cast<const From *>(from), place);
        });
    });
}

__global__ void add_kernel(int64_t count, int64_t arrays, const float *terms, double *sums) {
    for (int64_t i = first_index(); i < count; i += index_step()) {
        double sum = sums[i];
        for (int64_t array = 0; array < arrays; array++) sum += terms[array * count + i];
        sums[i] = sum;
    }
}

int add_arrays(int64_t count, int64_t arrays, const float *terms, double *sums) {
    return launch(add_kernel, count, arrays, terms, sums);
}

template <typename Real> __device__ bool is_missing(const Real *element, int parts) {
    return isnan(element[0]) || isnan(element[parts - 1]);
}

/* The squares by Kahan's summation, since errors are estimated from their difference to other sums. */
template <typename Real>
__global__ void inspect_kernel(int64_t count, int parts, const Real *x, double scale, device_tally *tallies) {
    if (first_index() >= count) return;
    device_tally own = tallies[first_index()];
    double excess = 0;
    for (int64_t i = first_index(); i < count; i += index_step()) {
        const Real *element = x + i * parts;
        if (is_missing(element, parts)) {
            own.missing++;
            continue;
        }
        own.real_sum += element[0];
        for (int k = 0; k < parts; k++) {
            double number = element[k];
            double term = (scale * number) * (scale * number) - excess;
            double sum = own.squares + term;
            excess = (sum - own.squares) - term;
            own.squares = sum;
            own.largest = fmax(own.largest, fabs(number));
        }
    }
    tallies[first_index()] = own;
}

int inspect(number_type type, int64_t count, const void *x, double scale, device_tally *tallies) {
    return with_real(type, [&](auto real) {
        using Real = decltype(real);
        return launch(inspect_kernel<Real>, count, type.parts, static_cast<const Real *>(x), scale, tallies);
    });
}

template <typename Real>
__global__ void condition_kernel(int64_t words, int64_t count, int parts, Real *x, uint64_t *mask, double first_factor,
                                 double second_factor) {
    for (int64_t word = first_index(); word < words; word += index_step()) {
        uint64_t bits = 0;
        for (int64_t i = word * WORD_BITS; i < count && i < (word + 1) * WORD_BITS; i++) {
            Real *element = x + i * parts;
            bool is_gap = is_missing(element, parts);
            bits |= uint64_t{is_gap} << (i % WORD_BITS);
            for (int k = 0; k < parts; k++)
                element[k] = is_gap ? 0 : static_cast<Real>(element[k] * first_factor * second_factor);
        }
        if (mask) mask[word] = bits;
    }
}

/* In the same two halves as on the host, so that a checkpoint's fingerprint is the same to the last bit. */
int condition(number_type type, int64_t count, void *x, uint64_t *mask, int exponent) {
    return with_real(type, [&](auto real) {
        using Real = decltype(real);
        return launch(condition_kernel<Real>, (count + WORD_BITS - 1) / WORD_BITS, count, type.parts,
                      static_cast<Real *>(x), mask, ldexp(1.0, exponent / 2), ldexp(1.0, exponent - exponent / 2));
    });
}

struct region_entry {
    int64_t in_block, in_values;
};

__device__ region_entry locate(const loop_region &place, int64_t i) {
    region_entry found = {place.first, 0};
    for (int axis = 2; axis >= 0; i /= place.extent[axis--]) {
        found.in_block += i % place.extent[axis] * place.block_stride[axis];
        found.in_values += i % place.extent[axis] * place.values_stride[axis];
    }
    return found;
}

int64_t size_of(const loop_region &place) {
    return place.extent[0] * place.extent[1] * place.extent[2];
}

__device__ bool is_set(const uint64_t *mask, int64_t index) {
    return mask && (mask[index / WORD_BITS] >> (index % WORD_BITS) & 1U);
}

template <typename Real>
__global__ void compare_kernel(int64_t count, int parts, loop_region place, Real *x, const uint64_t *mask,
                               const Real *values, loop_filling gaps, device_tally *tallies) {
    double squares = 0;
    for (int64_t i = first_index(); i < count; i += index_step()) {
        region_entry at = locate(place, i);
        bool is_gap = is_set(mask, at.in_block);
        for (int k = 0; k < parts; k++) {
            Real *number = x + at.in_block * parts + k;
            double value = values ? values[at.in_values * parts + k] : k == 0 ? gaps.constant : 0;
            double difference = *number - value;
            if (!is_gap) squares += difference * difference;
            if (is_gap && gaps.fills)
                *number = static_cast<Real>(gaps.momentum != 0 ? *number + gaps.momentum * difference : value);
        }
    }
    if (first_index() < count) tallies[first_index()].squares += squares;
}

int compare(number_type type, loop_region place, void *x, const uint64_t *mask, const void *values, loop_filling gaps,
            device_tally *tallies) {
    return with_real(type, [&](auto real) {
        using Real = decltype(real);
        return launch(compare_kernel<Real>, size_of(place), type.parts, place, static_cast<Real *>(x), mask,
                      static_cast<const Real *>(values), gaps, tallies);
    });
}

__global__ void observed_kernel(int64_t count, int parts, loop_region place, const uint64_t *mask, double *values) {
    for (int64_t i = first_index(); i < count; i += index_step()) {
        region_entry at = locate(place, i);
        for (int k = 0; k < parts; k++) values[at.in_values * parts + k] = k == 0 && !is_set(mask, at.in_block);
    }
}

int mark_observed(int parts, loop_region place, const uint64_t *mask, double *values) {
    return launch(observed_kernel, size_of(place), parts, place, mask, values);
}

template <typename Real>
__global__ void khatri_rao_kernel(int64_t count, int parts, stacked_rows rows, const double *factors, Real *product) {
    for (int64_t i = first_index(); i < count; i += index_step()) {
        int64_t column = i / (count / rows.columns);
        int64_t rest = i;
        double re = 1;
        double im = 0;
        for (int n = 0; n < rows.factors; rest /= rows.count[n++]) {
            const double *entry = factors + ((rows.first[n] + rest % rows.count[n]) * rows.columns + column) * parts;
            double entry_im = parts == 2 ? entry[1] : 0;
            double next_re = re * entry[0] - im * entry_im;
            im = re * entry_im + im * entry[0];
            re = next_re;
        }
        for (int k = 0; k < parts; k++) product[i * parts + k] = static_cast<Real>(k == 0 ? re : im);
    }
}

int khatri_rao(number_type type, stacked_rows rows, const double *factors, void *product) {
    int64_t count = rows.columns;
    for (int n = 0; n < rows.factors; n++) count *= rows.count[n];
    return with_real(type, [&](auto real) {
        using Real = decltype(real);
        return launch(khatri_rao_kernel<Real>, count, type.parts, rows, factors, static_cast<Real *>(product));
    });
}

__global__ void gather_kernel(int64_t kept, int64_t count, device_tally *tallies) {
    for (int64_t i = first_index(); i < kept; i += index_step()) {
        device_tally sum = tallies[i];
        for (int64_t other = i + kept; other < count; other += kept) {
            sum.squares += tallies[other].squares;
            sum.real_sum += tallies[other].real_sum;
            sum.missing += tallies[other].missing;
            sum.largest = fmax(sum.largest, tallies[other].largest);
            tallies[other] = device_tally{};
        }
        tallies[i] = sum;
    }
}

/* Up a tree with few branches at each node, so that the sums keep their digits. */
int gather_tallies(int64_t count, device_tally *tallies) {
    constexpr int64_t BRANCHES = 8;
    int code = cudaSuccess;
    for (int64_t kept = 0; count > 1 && code == cudaSuccess; count = kept) {
        kept = (count + BRANCHES - 1) / BRANCHES;
        code = launch(gather_kernel, kept, count, tallies);
    }
    return code;
}

__global__ void point_kernel(int64_t count, batch_places places, const void **pointers) {
    for (int64_t i = first_index(); i < count; i += index_step())
        for (int k = 0; k < 3; k++) {
            int64_t offset = 0;
            int64_t rest = places.first + i;
            for (const batch &level : places.many.levels) {
                offset += rest % level.count * level.steps[k];
                rest /= level.count;
            }
            pointers[k * count + i] = static_cast<const char *>(places.operands[k]) + places.element_bytes * offset;
        }
}

int point_at(int64_t count, batch_places places, const void **pointers) {
    return launch(point_kernel, count, places, pointers);
}

} // namespace

extern "C" const device_loops cuda_loops = {copy,          add_arrays, inspect,        condition, compare,
                                            mark_observed, khatri_rao, gather_tallies, point_at,  limit_threads};
