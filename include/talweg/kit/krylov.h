/* Preconditioned conjugate gradients for A x = b, with a symmetric A known by its products. With a
 * radius it is the method of Steihaug, SIAM J. Numer. Anal. 20, 1983. */
#ifndef TALWEG_KIT_KRYLOV_H
#define TALWEG_KIT_KRYLOV_H

#include <talweg/scope.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tw_cg_end {
    TW_CG_CONVERGED,
    TW_CG_LIMIT,     /* of products */
    TW_CG_BOUNDARY,  /* x has reached the radius, perhaps along negative curvature */
    TW_CG_CURVATURE, /* p'Ap <= 0 with no radius; x has not moved along p */
    TW_CG_STOPPED    /* by `stop` */
} tw_cg_end;

typedef struct tw_cg tw_cg;
struct tw_cg {
    /* The caller sets these, and may change them between solves. */
    void *self;
    tw_status (*product)(void *self, const double *v, double *av);
    /* z = M^-1 r for a positive definite M; NULL for the identity. */
    tw_status (*precondition)(void *self, const double *r, double *z);
    /* Optional: true ends the solve before the step x += alpha p. */
    bool (*stop)(void *self, const tw_cg *cg, double alpha);
    double tolerance; /* for sqrt(r'M^-1 r), relative to its first value */
    double radius;    /* for sqrt(x'M x), or INFINITY */
    size_t most_products;

    /* The state of the latest solve. */
    tw_cg_end end;
    size_t n, steps;
    double *x, *r, *z, *p, *ap; /* [n] the iterate, b - A x, M^-1 r, the direction, and A p */
    double rz, pap;             /* r'z and p'Ap */
    double xmx, xmp, pmp;       /* x'Mx, x'Mp and p'Mp */
    double largest_curvature;   /* the largest |p'Ap| / p'Mp so far */
    double decrease;            /* b'x - x'Ax / 2 */
};

/* Clears `cg`, with no radius and at most n products, and takes its vectors from the scope. */
tw_status tw_cg_init(tw_cg *cg, tw_scope *scope, size_t n);

/* Starts from x = 0, and x may be b. `solved_b` is M^-1 b, or NULL. Returns a callback's error,
 * or TW_UNDEFINED if r'M^-1 r is negative or not finite; x is then the last iterate. */
tw_status tw_cg_solve(tw_cg *cg, const double *b, const double *solved_b, double *x);

/* x += alpha p, with `xmx`, `xmp` and `decrease`: for a step after TW_CG_CURVATURE. */
void tw_cg_advance(tw_cg *cg, double alpha);

#ifdef __cplusplus
}
#endif

#endif
