/* Products of floats with bytes in integer arithmetic, for a first layer on images. */
#pragma once

#include <talweg/kernels.h>

/* A matrix of bytes, whose row i starts at at[order[i] * columns]; without `order`, rows follow
 * one another. */
typedef struct byte_matrix {
    const uint8_t *at;
    const size_t *order;
    size_t rows, columns;
} byte_matrix;

/* C = scale A B, plus the bias and with `add` C, as for `multiply`. A is stored by rows. */
typedef struct byte_product {
    size_t m, n, k;
    const float *a;
    const uint8_t *b; /* packed */
    float scale;
    const float *bias;
    bool add;
    double tolerance; /* an entry of A may err by this, or FLT_EPSILON, times its row's largest */
    float *c;
    size_t step;
    byte_matrix *ahead; /* rows to bring into the cache meanwhile; those done are taken off it */
} byte_product;

/* Products with bytes in integer arithmetic. B is packed first, from x or from its transpose. */
typedef struct byte_kernels {
    size_t (*packed_size)(size_t k, size_t n);
    void (*pack)(const byte_matrix *x, uint8_t *packed);
    void (*pack_transposed)(const byte_matrix *x, uint8_t *packed);
    void (*multiply)(const byte_product *p);
} byte_kernels;

/* NULL where from_bytes and multiply are faster. */
const byte_kernels *byte_kernels_for(const tw_kernels *kernels);
