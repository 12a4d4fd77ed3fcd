#include "run/batches.h"

struct batches {
    size_t rows, size, taken;
    size_t *order, *earlier;
    tw_random *random;
    uint64_t given; /* batches so far */
};

batches *batches_new(tw_scope *scope, size_t rows, size_t size, tw_random *random)
{
    batches *b = TW_NEW(scope, batches, 1);
    size_t *orders = TW_NEW(scope, size_t, 2 * rows);
    if (!b || !orders || !random)
        return NULL;
    *b = (batches){rows, size, rows, orders, orders + rows, random, 0};
    return b;
}

tw_batch batches_next(batches *b)
{
    if (b->taken == b->rows) {
        size_t *order = b->earlier;
        b->earlier = b->order;
        b->order = order;
        b->taken = 0;
        for (size_t i = 0; i < b->rows; i++) { /* Fisher and Yates, filling as it shuffles */
            const size_t j = stream_below(b->random, i + 1);
            order[i] = order[j];
            order[j] = i;
        }
    }
    const size_t left = b->rows - b->taken, count = tw_smaller(left, b->size);
    const tw_batch batch = {.rows = b->order + b->taken,
                            .count = count,
                            .upcoming = tw_smaller(left - count, b->size),
                            .seed = stream_seed(b->random, b->given++)};
    b->taken += count;
    return batch;
}

size_t batches_in_epoch(const batches *b)
{
    return (b->rows + b->size - 1) / b->size;
}
