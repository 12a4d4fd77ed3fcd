/* A loss is a network's output unit with its likelihood: J = -log p(target | z), for the last
 * layer's outputs z. S is J's Hessian in z. Tiles, threads and precisions are as in layer.h. */
#ifndef TALWEG_LOSS_H
#define TALWEG_LOSS_H

#include <talweg/layer.h>

typedef enum tw_target {
    TW_TARGET_NUMBERS,     /* one for each output */
    TW_TARGET_TWO_CLASSES, /* 0 or 1, with one output */
    TW_TARGET_CLASS        /* its number from 0, with an output for each of two or more classes */
} tw_target;

/* Arrays are outputs x rows, but for `loss` and a class's number, which are [rows].
 *
 * evaluate  writes each row's J, its gradient in z, and tile->curvature. That is S's diagonal in a
 *           separable loss; otherwise it is whatever the last two functions need.
 * predict   optional: the means, or the probabilities of the classes (of the second, of two), in
 *           place of z itself. It gets no targets.
 *
 * A loss that is not separable may give
 *
 * product   S v, for exact Hessian products.
 * factor    one column of a square F with F F' = S, for outer-product matrices. */
#define TW_LOSS_TYPES(real, precision)                                                             \
    typedef struct tw_loss_tile_##precision {                                                      \
        const tw_kernels_##precision *kernels;                                                     \
        size_t rows, outputs;                                                                      \
        const real *z, *targets;                                                                   \
        real *curvature;                                                                           \
        real *scratch; /* outputs x rows; not kept between calls */                                \
        TW_RESERVED(4);                                                                            \
    } tw_loss_tile_##precision;                                                                    \
                                                                                                   \
    typedef struct tw_loss_functions_##precision {                                                 \
        size_t size; /* TW_LOSS_FUNCTIONS sets it */                                               \
        void (*evaluate)(const void *state, const tw_loss_tile_##precision *tile, real *loss,      \
                         real *gradient);                                                          \
        void (*predict)(const void *state, const tw_loss_tile_##precision *tile, real *out);       \
        void (*product)(const void *state, const tw_loss_tile_##precision *tile, const real *v,    \
                        real *out);                                                                \
        void (*factor)(const void *state, const tw_loss_tile_##precision *tile, size_t column,     \
                       real *out);                                                                 \
    } tw_loss_functions_##precision

TW_LOSS_TYPES(double, f64);
TW_LOSS_TYPES(float, f32);
typedef TW_REAL(tw_loss_tile) tw_loss_tile;
typedef TW_REAL(tw_loss_functions) tw_loss_functions;

typedef struct tw_loss_plugin {
    TW_PLUGIN_MEMBERS;
    tw_target target;
    bool separable; /* J is a sum over the outputs, so S is diagonal */
    bool convex;    /* in z */
    bool gaussian;  /* J = |z - target|^2 / 2 */
    bool relative;  /* adding one number to all of a row's z changes nothing */
    /* TW_LOSS sets these. */
    const tw_loss_functions_f64 *f64;
    const tw_loss_functions_f32 *f32; /* or NULL */
} tw_loss_plugin;

/* A loss's file ends with these two, in this order. */
#define TW_LOSS_FUNCTIONS(...) TW_FUNCTIONS(tw_loss_functions, __VA_ARGS__)
#define TW_LOSS(state, ...) TW_REAL_DESCRIPTOR(tw_loss_plugin, TW_KIND_LOSS, state, __VA_ARGS__)

#endif
