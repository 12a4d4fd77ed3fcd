/* The engine takes tiles of rows through the layers, forward and back, while they are in cache.
 * Each thread has a worker with its own tile and its own sum of gradients.
 *
 *   engine.c   memory
 *   weights.c  from the optimizer's doubles, and back
 *   load.c     rows of data
 *   input.c    the first layer on them
 *   tile.c     the other layers and the loss
 *   pass.c     all the tiles of a batch, on threads
 *   wide.c     a small batch through a wide first layer
 *
 * These are written over tw_real. Compiled alone they are the float64 engine; single.c includes
 * them all for float32. */
#ifndef NETWORK_ENGINE_H
#define NETWORK_ENGINE_H

#include "bytes.h"
#include "network.h"
#include "team.h"

#ifdef TW_SINGLE
#define ENGINE_API static __attribute__((unused))
#else
#define ENGINE_API
#endif

/* A layer as the engine runs it. The numbers are places in a tile's memory; see tile_array. */
typedef struct stage {
    const layer *layer;
    const tw_layer_functions *run;
    const void *state;
    size_t x, y, dx, dy; /* its inputs and outputs, and the loss's gradient in them */
    size_t slope, bend;  /* an activation's derivatives */
} stage;

/* A sum that carries its rounding error (Neumaier, 1974). */
typedef struct careful_sum {
    double sum, error;
} careful_sum;

typedef struct worker {
    _Alignas(64) tw_real *memory; /* a tile's arrays */
    tw_real *tangent;             /* their derivatives along a direction, at the same places */
    tw_real *inputs;              /* rows of data, converted */
    uint8_t *packed;              /* or bytes, packed for the way forward or the way back */
    byte_matrix ahead;            /* what their products prefetch */
    tw_real *losses, *scratch;
    tw_real *dw;       /* [n] */
    tw_real *unwanted; /* another, for layers that are promised one when it is not needed */
    tw_real *units;    /* for wide.c */
    careful_sum loss;
    double quality;
    double squares; /* of its share of the weights */
} worker;

/* The forward and backward passes at the point of the latest product. */
typedef struct kept_tiles {
    tw_real *memory;
    size_t room;      /* in tiles */
    size_t tile_rows; /* how the batch was cut; 0 while nothing is kept */
    double *x;
    size_t *rows, count; /* the batch */
    bool listed;         /* in `rows`, rather than all of them */
} kept_tiles;

typedef struct TW_REAL(engine) {
    const network *net;
    const tw_real_kernels *kernels;
    const byte_kernels *bytes; /* for a float32 first layer on bytes, or NULL */
    stage *stages;
    const tw_loss_functions *loss;
    const void *loss_state;
    bool direct;     /* the first layer is affine, and input.c applies it to the rows as they lie */
    size_t capacity; /* rows in a tile */
    size_t height;   /* numbers in a tile's memory, for each row */
    size_t targets, curvature;    /* places, as in a stage */
    size_t scratch, more_scratch; /* numbers for each row, and for the tile */
    tw_real *ones;
    tw_real *w, *v; /* [n] the parameters and a direction, converted */
    size_t threads;
    worker *workers;
    kept_tiles kept;
    tw_real *turned;           /* small training data, with each tile transposed; or NULL */
    size_t turned_rows;        /* how it was cut; 0 until it is filled */
    size_t wide_rows;          /* the largest batch for wide.c, or 0 */
    tw_real *wide_y, *wide_dy; /* the first layer's outputs and slopes on such a batch */
} engine;

typedef struct tile {
    const engine *engine;
    worker *worker;
    const tw_dataset *data;
    const size_t *order; /* the batch's rows, or NULL for all */
    size_t first, rows;  /* its part of them */
    size_t known;        /* all of them, with those upcoming */
    bool sparse;      /* the first layer reads sparse rows, and its weights lie as weights.c says */
    bool packed;      /* it reads the worker's packed bytes */
    double tolerance; /* of the first layer's products */
    const tw_real *w;
    const tw_real *inputs; /* by rows, unless `sparse` or `packed` */
    const tw_real *turned; /* the same by columns, or NULL */
    size_t step;           /* from one row of `inputs` to the next */
    bool gapless;          /* that has to be a row's length */
    tw_real *memory;
} tile;

static inline tw_real *tile_array(const tile *t, tw_real *memory, size_t place)
{
    return memory + place * t->engine->capacity;
}

static inline size_t tile_row(const tile *t, size_t r)
{
    return t->order ? t->order[t->first + r] : t->first + r;
}

static inline const stage *last_stage(const engine *e)
{
    return &e->stages[e->net->depth - 1];
}

/* Whether input.c runs this stage. */
static inline bool reads_rows(const tile *t, const stage *s)
{
    return s == t->engine->stages && t->engine->direct;
}

static inline tw_matrix transposed(tw_matrix a)
{
    return (tw_matrix){a.at, a.across, a.down};
}

/* engine.c. Tiles have `rows` rows if memory allows; 0 picks what suits the caches. */
ENGINE_API tw_status engine_open(const network *net, size_t rows, engine **opened);
#ifdef TW_SINGLE
/* single.c: gives float32 functions to the layers and the loss that lack them. */
ENGINE_API tw_status engine_adapt(engine *e);
#endif

/* weights.c. A team's members each do their share of the parameters from `first` on. */
/* The parameters as a tile takes them: x itself, or `buffer` once the whole team has returned. */
ENGINE_API const tw_real *weights_prepare(const tile *t, thread_team team, size_t first,
                                          const double *x, tw_real *buffer);
ENGINE_API double weights_squares(const network *net, thread_team team, const double *x);
/* out = (the workers' sums) / rows + l2 x, with `x` a point or a direction. */
ENGINE_API void weights_collect(const tile *t, thread_team team, size_t first, size_t rows,
                                const double *x, double *out);
ENGINE_API void weights_convert(size_t count, const double *x, tw_real *w);
ENGINE_API void weights_finish(size_t count, const tw_real *sum, double scale, double l2,
                               const double *x, double *out);

/* load.c */
ENGINE_API void input_load(tile *t);
/* Shuffled rows are far apart, and memory serves only a few at once. So short ones are asked for a
 * tile ahead, one part of them before each layer. */
ENGINE_API void input_prefetch(const tile *t, size_t part, size_t parts);
/* Points a loaded tile of all the training rows to its transpose, which it makes unless `ready`. */
ENGINE_API void input_turn(tile *t, bool ready);
/* Packed rows must be packed anew between the way forward and the way back. */
ENGINE_API void input_turn_back(const tile *t);
/* Entry k of the data's stored values. */
ENGINE_API double input_entry(const tw_dataset *data, size_t k);

/* input.c */
/* For some of the first layer's units, on dense rows: y = W x + b, and dw (+)= dy x'. */
ENGINE_API void input_apply(const tile *t, size_t units, const tw_real *w, const tw_real *bias,
                            tw_real *y);
ENGINE_API void input_outer(const tile *t, size_t units, const tw_real *dy, bool add, tw_real *dw);
/* The first layer's outputs for the parameters w, and its gradient from their slopes. */
ENGINE_API void input_forward(const tile *t, const tw_real *w, tw_real *y);
ENGINE_API void input_backward(const tile *t, const tw_real *dy, tw_real *dw);

/* tile.c. `from` is the lowest layer to take part; `order` is that of the derivatives needed. */
ENGINE_API void tile_forward(const tile *t, size_t from, int order);
/* Leaves each row's loss in the worker, and the slopes in the last stage's dy. */
ENGINE_API void tile_loss(const tile *t);
/* Takes the slopes in `slopes`, the tile's memory or the tangent, down from the last stage. dw may
 * be NULL. */
ENGINE_API void tile_backward(const tile *t, size_t from, tw_real *slopes, tw_real *dw);
/* All of the above, but for dw: what a product or a matrix starts from. */
ENGINE_API void tile_linearize(const tile *t);
/* The derivatives of both passes along rw (or NULL), and along the tangent of layer `from`'s
 * inputs. Unless `exact`, only the outer-product terms. */
ENGINE_API void tile_product(const tile *t, size_t from, const tw_real *rw, bool exact,
                             tw_real *dw);
/* Puts a column of the factor of the loss's curvature in the tangent's last dy. */
ENGINE_API void tile_factor(const tile *t, size_t column);
/* The output unit's means or probabilities; they last until the tangent is next used. */
ENGINE_API const tw_real *tile_predict(const tile *t);
/* The likeliest class of row r, from those. */
ENGINE_API size_t tile_class(const tile *t, const tw_real *predicted, size_t r);

/* pass.c */
typedef struct pass {
    tile tile; /* what its tiles share */
    size_t rows;
    const double *x, *v;
    double *out;
    bool exact;
    double tolerance; /* of a product */
} pass;

ENGINE_API pass pass_over(const engine *e, const tw_dataset *data, const tw_point *at);
/* A member's tile at the start of a pass, with its sums cleared from parameter `first` on. */
ENGINE_API tile pass_join(const pass *p, thread_team team, size_t first);
ENGINE_API size_t pass_tile_rows(const pass *p, thread_team team);
/* Moves on to the member's next tile, if it has one. */
ENGINE_API bool pass_next(const pass *p, thread_team team, tile *t);
/* Adds the tile's losses to its worker's sum. */
ENGINE_API void pass_add_losses(const tile *t);

/* wide.c */
enum { WIDE_UNITS = 12 }; /* of the first layer, at a time */
ENGINE_API void wide_evaluate(void *the_pass, thread_team team);

#ifndef TW_SINGLE
/* curvature.c: a pass over at's batch by the float64 engine that serves matrices and analyses.
 * Its tiles have x as their parameters, and inputs without gaps, sparse ones written out. */
tw_status study_open(network *net, const tw_dataset *data, const tw_point *at, pass *p);
/* A stage's inputs, as inputs x rows. */
tw_matrix study_inputs(const tile *t, const stage *s);
#endif

#endif
