/* Dense algebra on matrices stored by columns. These call the Fortran symbols: where a program
 * links GSL first, the cblas_ names silently bind to its untuned BLAS, which lacks these. */
#ifndef TALWEG_KIT_BLAS_H
#define TALWEG_KIT_BLAS_H

#include <stddef.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const double *,
            const int *, const double *, double *, const int *);
void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, const int *, const double *, double *, const int *);
void dtrsv_(const char *, const char *, const char *, const int *, const double *, const int *,
            double *, const int *);

#define BLAS_INT(size) (&(const int){(int)(size)})
#define BLAS_STRIDE(size) BLAS_INT((size) ? (size) : 1)

/* C (m x n) = alpha op(A) op(B) + beta C, with inner size k; op is 'N' or 'T'. */
static inline void blas_gemm(char op_a, char op_b, size_t m, size_t n, size_t k, double alpha,
                             const double *a, size_t lda, const double *b, size_t ldb, double beta,
                             double *c, size_t ldc)
{
    dgemm_(&op_a, &op_b, BLAS_INT(m), BLAS_INT(n), BLAS_INT(k), &alpha, a, BLAS_STRIDE(lda), b,
           BLAS_STRIDE(ldb), &beta, c, BLAS_STRIDE(ldc));
}

/* The lower triangle of C (n x n) = alpha op(A) op(A)' + beta C, with op(A) n x k. */
static inline void blas_syrk(char op, size_t n, size_t k, double alpha, const double *a, size_t lda,
                             double beta, double *c, size_t ldc)
{
    dsyrk_("L", &op, BLAS_INT(n), BLAS_INT(k), &alpha, a, BLAS_STRIDE(lda), &beta, c,
           BLAS_STRIDE(ldc));
}

/* y = alpha op(A) x + beta y, with A m x n. */
static inline void blas_gemv(char op, size_t m, size_t n, double alpha, const double *a, size_t lda,
                             const double *x, double beta, double *y)
{
    dgemv_(&op, BLAS_INT(m), BLAS_INT(n), &alpha, a, BLAS_STRIDE(lda), x, BLAS_INT(1), &beta, y,
           BLAS_INT(1));
}

/* x = op(T)^-1 x, for the 'U'pper or 'L'ower triangle T. */
static inline void blas_trsv(char triangle, char op, size_t n, const double *t, size_t ldt,
                             double *x)
{
    dtrsv_(&triangle, &op, "N", BLAS_INT(n), t, BLAS_STRIDE(ldt), x, BLAS_INT(1));
}

/* Copies the lower triangle over the upper, in blocks that stay in cache. */
static inline void mirror_lower(size_t n, double *a)
{
    const size_t block = 32;
#pragma omp parallel for schedule(dynamic) if (n > 512)
    for (size_t top = 0; top < n; top += block)
        for (size_t left = 0; left <= top; left += block)
            for (size_t i = top; i < top + block && i < n; i++)
                for (size_t j = left; j < left + block && j < i; j++)
                    a[j + i * n] = a[i + j * n];
}

#endif
