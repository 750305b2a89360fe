#include "base/encoding.h"

#include <math.h>
#include <string.h>

encoding encoding_of(tenfold_dtype type) {
    return (encoding){dtype_is_complex(type) ? 'c' : 'f', dtype_bytes(type), false};
}

static int64_t part_bytes(encoding stored) {
    return stored.kind == 'c' ? stored.bytes / 2 : stored.bytes;
}

bool encoding_is_number(encoding stored) {
    int64_t bytes = part_bytes(stored);
    bool is_real = bytes == 4 || bytes == 8 || bytes == sizeof(long double);
    if (stored.kind == 'b') return bytes == 1;
    if (stored.kind == 'i' || stored.kind == 'u') return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    if (stored.kind == 'f') return is_real || bytes == 2;
    return stored.kind == 'c' && is_real && stored.bytes % 2 == 0;
}

tenfold_dtype encoding_dtype(encoding stored) {
    return dtype_of(stored.kind == 'c', (stored.kind == 'f' || stored.kind == 'c') && part_bytes(stored) == 4);
}

bool encoding_is_native(encoding stored) {
    encoding native = encoding_of(encoding_dtype(stored));
    return stored.kind == native.kind && stored.bytes == native.bytes && !stored.swapped;
}

static void swap_bytes(int64_t count, int64_t bytes, unsigned char *raw) {
    for (unsigned char *number = raw; number < raw + count * bytes; number += bytes)
        for (int64_t low = 0, high = bytes - 1; low < high; low++, high--) {
            unsigned char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
}

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double from_signed(int64_t bytes, const void *raw, int64_t i) {
    if (bytes == 1) return ((const int8_t *)raw)[i];
    if (bytes == 2) return ((const int16_t *)raw)[i];
    return bytes == 4 ? ((const int32_t *)raw)[i] : (double)((const int64_t *)raw)[i];
}

static double from_unsigned(int64_t bytes, const void *raw, int64_t i) {
    if (bytes == 1) return ((const uint8_t *)raw)[i];
    if (bytes == 2) return ((const uint16_t *)raw)[i];
    return bytes == 4 ? ((const uint32_t *)raw)[i] : (double)((const uint64_t *)raw)[i];
}

static double to_double(char kind, int64_t bytes, const void *raw, int64_t i) {
    if (kind == 'b') return ((const uint8_t *)raw)[i] != 0;
    if (kind == 'i') return from_signed(bytes, raw, i);
    if (kind == 'u') return from_unsigned(bytes, raw, i);
    return bytes == 2 ? from_half(((const uint16_t *)raw)[i]) : (double)((const long double *)raw)[i];
}

void encoding_decode(encoding stored, int64_t count, void *raw, void *values) {
    int64_t bytes = part_bytes(stored);
    int64_t parts = count * (stored.bytes / bytes);
    if (stored.swapped) swap_bytes(parts, bytes, raw);
    stored.swapped = false;
    if (encoding_is_native(stored))
        memcpy(values, raw, (size_t)(parts * bytes));
    else
        for (int64_t i = 0; i < parts; i++) ((double *)values)[i] = to_double(stored.kind, bytes, raw, i);
}

void encoding_widen(encoding stored, int64_t count, const void *raw, double *values) {
    if (stored.kind == 'f' && stored.bytes == sizeof(double))
        memmove(values, raw, (size_t)count * sizeof *values);
    else if (stored.kind == 'f' && stored.bytes == sizeof(float))
        for (int64_t i = 0; i < count; i++) values[i] = ((const float *)raw)[i];
    else
        for (int64_t i = 0; i < count; i++) values[i] = to_double(stored.kind, stored.bytes, raw, i);
}

static void set_whole(int64_t bytes, uint64_t bits, void *raw, int64_t i) {
    if (bytes == 1) ((uint8_t *)raw)[i] = (uint8_t)bits;
    if (bytes == 2) ((uint16_t *)raw)[i] = (uint16_t)bits;
    if (bytes == 4) ((uint32_t *)raw)[i] = (uint32_t)bits;
    if (bytes == 8) ((uint64_t *)raw)[i] = bits;
}

void encoding_narrow(encoding stored, int64_t count, const double *values, void *raw) {
    if (stored.kind != 'f')
        for (int64_t i = 0; i < count; i++) set_whole(stored.bytes, (uint64_t)(int64_t)values[i], raw, i);
    else if (stored.bytes == sizeof(float))
        for (int64_t i = 0; i < count; i++) ((float *)raw)[i] = (float)values[i];
    else
        memmove(raw, values, (size_t)count * sizeof *values);
}

long double encoding_get(encoding stored, const void *raw, int64_t i) {
    if (stored.kind == 'f') return stored.bytes == sizeof(float) ? ((const float *)raw)[i] : ((const double *)raw)[i];
    if (stored.bytes < 8) return to_double(stored.kind, stored.bytes, raw, i);
    return stored.kind == 'i' ? (long double)((const int64_t *)raw)[i] : (long double)((const uint64_t *)raw)[i];
}

void encoding_set(encoding stored, long double value, void *raw, int64_t i) {
    if (stored.kind != 'f') set_whole(stored.bytes, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, raw, i);
    if (stored.kind == 'f') encoding_narrow(stored, 1, &(double){(double)value}, (char *)raw + i * stored.bytes);
}

bool encoding_holds(encoding stored, long double value) {
    if (stored.kind == 'f')
        return isnan(value) || (stored.bytes == sizeof(float) ? (float)value : (double)value) == value;
    long double span = ldexpl(1, 8 * (int)stored.bytes);
    long double least = stored.kind == 'i' ? -span / 2 : 0;
    return value == floorl(value) && value >= least && value <= least + span - 1;
}

void encoding_narrow_text(int64_t width, bool swapped, int64_t count, char *text) {
    if (swapped) swap_bytes(count, width, (unsigned char *)text);
    for (int64_t i = 0; i < count; i++) {
        double letter = from_unsigned(width, text, i);
        text[i] = (char)(letter < 128 ? letter : '?');
    }
    text[count] = '\0';
}
