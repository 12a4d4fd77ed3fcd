/* Gilbert and Lemaréchal, Math. Programming 45, 1989: scale D so that y'Dy = s'y, then keep the
 * diagonal of the BFGS update of its inverse. A variable held at a bound teaches nothing. */
#include "diagonal.h"

#include <float.h>

void diagonal_update(const pairs *p, double *d)
{
    const double *s = p->s[p->count - 1], *y = p->y[p->count - 1];
    double sy = 0, ydy = 0, sbs = 0;
    for (size_t i = 0; i < p->n; i++) {
        sy += s[i] * y[i];
        ydy += p->free && s[i] == 0 ? 0 : y[i] * d[i] * y[i];
        sbs += s[i] / d[i] * s[i];
    }
    for (size_t i = 0; i < p->n; i++) {
        const double kept = fmax(1 - s[i] / d[i] * s[i] / sbs, DBL_EPSILON);
        const double fresh = sy / (ydy / d[i] * kept + y[i] * y[i]);
        if (isnormal(fresh) && !(p->free && s[i] == 0))
            d[i] = fresh;
    }
}
