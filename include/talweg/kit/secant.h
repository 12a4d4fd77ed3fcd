/* The BFGS approximation P of an inverse Hessian: n x n, with both triangles. The caller
 * owns the arrays, and none may overlap. Nocedal and Wright, (6.17). */
#ifndef TALWEG_KIT_SECANT_H
#define TALWEG_KIT_SECANT_H

#include <talweg/base.h>

TW_BEGIN_DECLS

/* P = scale I */
void tw_bfgs_reset(size_t n, double *p, double scale);

/* Makes P y = s, for a step s that changed the gradient by y. Returns false, and leaves P alone,
 * where s'y is not positive, as P would not stay positive definite. `work` holds n. */
bool tw_bfgs_update(size_t n, double *p, const double *s, const double *y, double *work);

TW_END_DECLS

#endif
