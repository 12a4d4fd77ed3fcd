/* These call the Fortran symbols. Where a program links GSL first, the cblas_ names would bind to
 * its untuned BLAS, which lacks the Fortran ones. */
#include <talweg/kit/dense.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const double *,
            const int *, const double *, double *, const int *);
void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, const int *, const double *, double *, const int *);
void dtrsv_(const char *, const char *, const char *, const int *, const double *, const int *,
            double *, const int *);

#define INT(size) (&(const int){(int)(size)})
#define STRIDE(size) INT((size) ? (size) : 1)

void tw_gemm(char op_a, char op_b, size_t m, size_t n, size_t k, double alpha, const double *a,
             size_t lda, const double *b, size_t ldb, double beta, double *c, size_t ldc)
{
    dgemm_(&op_a, &op_b, INT(m), INT(n), INT(k), &alpha, a, STRIDE(lda), b, STRIDE(ldb), &beta, c,
           STRIDE(ldc));
}

void tw_syrk(char op, size_t n, size_t k, double alpha, const double *a, size_t lda, double beta,
             double *c, size_t ldc)
{
    dsyrk_("L", &op, INT(n), INT(k), &alpha, a, STRIDE(lda), &beta, c, STRIDE(ldc));
}

void tw_gemv(char op, size_t m, size_t n, double alpha, const double *a, size_t lda,
             const double *x, double beta, double *y)
{
    dgemv_(&op, INT(m), INT(n), &alpha, a, STRIDE(lda), x, INT(1), &beta, y, INT(1));
}

void tw_trsv(char triangle, char op, size_t n, const double *t, size_t ldt, double *x)
{
    dtrsv_(&triangle, &op, "N", INT(n), t, STRIDE(ldt), x, INT(1));
}
