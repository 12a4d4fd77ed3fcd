/* Products of floats with bytes, in AVX-512's integer dot products.
 *
 * A run of a row of A is rounded to 24-bit integers under one power of two, and each is written as
 * three signed digits in base 256. A digit's sums over B's bytes are exact, and one instruction
 * adds four terms to each where a float's adds one; so three digits are a third faster than floats,
 * and where a tolerance allows, fewer are used.
 *
 * Packed, B is a row of panels. A panel holds, for each four rows in turn, each column's four
 * bytes side by side. */
#include "bytes.h"

#include <talweg/vector.h>

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512bw,avx512vnni,fma"))),  \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vnni,fma")
#endif

enum {
    LANES = 16,
    DIGITS = 3,
    QUAD = 4,              /* terms that one instruction adds */
    HEIGHT = 6,            /* rows of A in a tile, times their digits */
    WIDTH = 4,             /* and its vectors across */
    PANEL = WIDTH * LANES, /* and its columns */
    LINE = 64,             /* of the cache */
    DEPTH = 1024,          /* terms that share a power of two */
};

static size_t quads_in(size_t terms)
{
    return (terms + QUAD - 1) / QUAD;
}

static size_t packed_size(size_t k, size_t n)
{
    return (n + PANEL - 1) / PANEL * quads_in(k) * QUAD * PANEL;
}

/* Where a packed matrix of k rows has the quad from row `first` of column j. */
static size_t place_of(size_t k, size_t first, size_t j)
{
    return packed_size(k, j - j % PANEL) + first * PANEL + j % PANEL * QUAD;
}

TW_INLINE const uint8_t *row_of(const byte_matrix *x, size_t i)
{
    return x->at + (x->order ? x->order[i] : i) * x->columns;
}

/* 64 bytes of row i from column j, with zeros beyond the matrix. */
TW_INLINE __m512i load_row(const byte_matrix *x, size_t i, size_t j)
{
    if (i >= x->rows)
        return _mm512_setzero_si512();
    return _mm512_maskz_loadu_epi8(~0ULL >> (64 - tw_smaller(64, x->columns - j)),
                                   row_of(x, i) + j);
}

static void pack(const byte_matrix *x, uint8_t *packed)
{
    /* Bytes interleave within each quarter of a vector, so the quarters are permuted first. */
    const __m512i permutation =
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    for (size_t i = 0; i < x->rows; i += QUAD)
        for (size_t j = 0; j < x->columns; j += PANEL) {
            __m512i r[QUAD];
            TW_UNROLLED_FOR (size_t q = 0; q < QUAD; q++)
                r[q] = _mm512_permutexvar_epi32(permutation, load_row(x, i + q, j));
            const __m512i a = _mm512_unpacklo_epi8(r[0], r[1]),
                          b = _mm512_unpacklo_epi8(r[2], r[3]);
            const __m512i c = _mm512_unpackhi_epi8(r[0], r[1]),
                          d = _mm512_unpackhi_epi8(r[2], r[3]);
            const __m512i quads[] = {_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b),
                                     _mm512_unpacklo_epi16(c, d), _mm512_unpackhi_epi16(c, d)};
            TW_UNROLLED_FOR (size_t v = 0; v < WIDTH; v++)
                _mm512_storeu_si512(packed + place_of(x->rows, i, j) + v * sizeof *r, quads[v]);
        }
}

/* Separating the even lanes from the odd ones, four times over, transposes a square. */
TW_INLINE void transpose_lanes(__m512 rows[LANES])
{
    const __m512i evens =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    __m512 separated[LANES];
    TW_UNROLLED_FOR (size_t round = 0; round < 4; round++) {
        TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            separated[i] = _mm512_permutex2var_ps(rows[2 * i % LANES], i < LANES / 2 ? evens : odds,
                                                  rows[2 * i % LANES + 1]);
        TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            rows[i] = separated[i];
    }
}

/* A row's quads are whole already, so they are transposed like floats. */
static void pack_transposed(const byte_matrix *x, uint8_t *packed)
{
    for (size_t i = 0; i < x->rows; i += LANES)
        for (size_t j = 0; j < x->columns; j += sizeof(__m512)) {
            __m512 square[LANES];
            TW_UNROLLED_FOR (size_t r = 0; r < LANES; r++)
                square[r] = (__m512)load_row(x, i + r, j);
            transpose_lanes(square);
            uint8_t *to = packed + place_of(x->columns, j, i);
            TW_UNROLLED_FOR (size_t q = 0; q < LANES; q++)
                if (j + q * QUAD < x->columns)
                    _mm512_storeu_ps(to + q * QUAD * PANEL, square[q]);
        }
}

/* For each four terms: their highest digits, their middle ones, their lowest, and a gap. */
typedef struct split_row {
    _Alignas(__m512) int32_t digits[DEPTH / QUAD][QUAD];
    float unit; /* of the highest digit; NaN if a term is not finite */
} split_row;

/* As integers, sizes keep their order, and NaN is the largest. */
TW_INLINE __m512i size_bits(__m512 a)
{
    return (__m512i)_mm512_abs_ps(a);
}

TW_INLINE __m512i digits_of(__m512 a, __m512 shift)
{
    const __m512i halves = _mm512_set1_epi32(0x8080);
    const __m512i by_digit =
        _mm512_broadcast_i32x4(_mm_setr_epi8(2, 6, 10, 14, 1, 5, 9, 13, 0, 4, 8, 12, 3, 3, 3, 3));
    const __m512i whole = _mm512_cvtps_epi32(_mm512_scalef_ps(a, shift));
    return _mm512_shuffle_epi8(_mm512_xor_si512(_mm512_add_epi32(whole, halves), halves), by_digit);
}

static void split(size_t k, const float *a, split_row *out)
{
    const size_t last = (k - 1) / LANES * LANES;
    const __m512 tail = _mm512_maskz_loadu_ps((1U << (k - last)) - 1, a + last);
    __m512i sizes = size_bits(tail);
    for (size_t j = 0; j < last; j += LANES)
        sizes = _mm512_max_epi32(sizes, size_bits(_mm512_loadu_ps(a + j)));
    const uint32_t most = (uint32_t)_mm512_reduce_max_epi32(sizes);
    /* The highest digit stays below 127, with room for a carry. */
    const int exponent = (int)((most + (1 << 17)) >> 23) - 127 - 6;
    const __m512 shift = _mm512_set1_ps((float)(8 * (DIGITS - 1) - exponent));
    for (size_t j = 0; j < last; j += LANES)
        _mm512_store_si512(out->digits[j / QUAD], digits_of(_mm512_loadu_ps(a + j), shift));
    _mm512_store_si512(out->digits[last / QUAD], digits_of(tail, shift));
    out->unit = most >> 23 == 255
                    ? NAN
                    : _mm512_scalef_ps(_mm512_set1_ps(1), _mm512_set1_ps((float)exponent))[0];
}

/* At most HEIGHT / digits rows of C from `top`, and at most DEPTH terms from `first`. */
typedef struct strip {
    split_row a[HEIGHT];
    byte_product p;
    size_t top, first, terms;
    const uint8_t *line, *end; /* what is left to prefetch of a row */
} strip;

static void next_row_to_prefetch(strip *s)
{
    byte_matrix *ahead = s->p.ahead;
    if (s->line < s->end || !ahead->rows)
        return;
    s->line = row_of(ahead, 0);
    s->end = s->line + ahead->columns;
    s->line -= (uintptr_t)s->line % LINE;
    ahead->rows--;
    if (ahead->order)
        ahead->order++;
    else
        ahead->at += ahead->columns;
}

/* Through the intrinsic, GCC 12 keeps the sums in memory. */
TW_INLINE __m512i add_quads(__m512i sum, __m512i bytes, __m512i digits)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(bytes), "v"(digits));
    return sum;
}

TW_INLINE void strip_tile(strip *s, size_t left, size_t height, size_t digits, size_t width)
{
    const byte_product *p = &s->p;
    const uint8_t *b = p->b + place_of(p->k, s->first, left);
    next_row_to_prefetch(s);
    __m512i sum[HEIGHT][WIDTH], row[WIDTH];
    TW_UNROLLED_FOR (size_t i = 0; i < height * digits; i++)
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++)
            sum[i][j] = _mm512_setzero_si512();
    for (size_t q = 0; q < quads_in(s->terms); q++, b += (size_t)QUAD * PANEL) {
        if (s->line < s->end) {
            __builtin_prefetch(s->line, 0, 2);
            s->line += LINE;
        }
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++)
            row[j] = _mm512_loadu_si512(b + j * sizeof(__m512));
        TW_UNROLLED_FOR (size_t i = 0; i < height * digits; i++) {
            const __m512i digit = _mm512_set1_epi32(s->a[i / digits].digits[q][i % digits]);
            TW_UNROLLED_FOR (size_t j = 0; j < width; j++)
                sum[i][j] = add_quads(sum[i][j], row[j], digit);
        }
    }
    const size_t last = tw_smaller(LANES, p->n - left - (width - 1) * LANES);
    const bool add = p->add || s->first;
    TW_UNROLLED_FOR (size_t i = 0; i < height; i++) {
        const float unit = s->a[i].unit * p->scale;
        const float bias = p->bias && !s->first ? p->bias[s->top + i] : 0;
        float *to = p->c + (s->top + i) * p->step + left;
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++, to += LANES) {
            const __mmask16 part = (1U << (j == width - 1 ? last : LANES)) - 1;
            __m512 total = _mm512_cvtepi32_ps(sum[(i + 1) * digits - 1][j]);
            TW_UNROLLED_FOR (size_t d = 2; d <= digits; d++)
                total = _mm512_fmadd_ps(total, _mm512_set1_ps(1.0F / 256),
                                        _mm512_cvtepi32_ps(sum[(i + 1) * digits - d][j]));
            total = _mm512_fmadd_ps(total, _mm512_set1_ps(unit), _mm512_set1_ps(bias));
            if (add)
                total = _mm512_add_ps(total, _mm512_maskz_loadu_ps(part, to));
            _mm512_mask_storeu_ps(to, part, total);
        }
    }
}

TW_INLINE void strip_tiles(strip *s, size_t height, size_t digits)
{
    const byte_product *p = &s->p;
    for (size_t i = 0; i < height; i++)
        split(s->terms, p->a + (s->top + i) * p->k + s->first, &s->a[i]);
    for (size_t left = 0; left < p->n; left += PANEL)
        TW_UNROLLED_FOR (size_t width = 1; width <= WIDTH; width++)
            if (width == tw_smaller(WIDTH, (p->n - left + LANES - 1) / LANES))
                strip_tile(s, left, height, digits, width);
    s->top += height;
}

static void multiply(const byte_product *p)
{
    strip s;
    s.p = *p;
    s.line = s.end = p->b;
    for (s.first = 0; s.first < p->k; s.first += DEPTH) {
        s.terms = tw_smaller(DEPTH, p->k - s.first);
        s.top = 0;
        TW_UNROLLED_FOR (size_t digits = 1; digits <= DIGITS; digits++)
            while ((digits == DIGITS || p->tolerance >= ldexp(2.02, -8 * (int)digits)) &&
                   s.top + HEIGHT / digits <= p->m)
                strip_tiles(&s, HEIGHT / digits, digits);
        if (s.top < p->m)
            strip_tiles(&s, 1, DIGITS);
    }
}

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

const byte_kernels *byte_kernels_for(const tw_kernels *kernels)
{
#ifdef __x86_64__
    static const byte_kernels vnni = {packed_size, pack, pack_transposed, multiply};
    if (strcmp(kernels->instructions, "avx512-vnni") == 0)
        return &vnni;
#endif
    (void)kernels;
    return NULL;
}
