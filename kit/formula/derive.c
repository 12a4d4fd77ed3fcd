#include <talweg/kit/formula/derive.h>

static term chain(graph *g, term a, term b)
{
    return graph_binary(g, OP_CHAIN, a, b);
}

static term times(graph *g, double factor, term t)
{
    return chain(g, graph_constant(g, factor), t);
}

static term plus_one(graph *g, term t)
{
    return graph_binary(g, OP_ADD, TERM_ONE, t);
}

static term inverse(graph *g, term t)
{
    return graph_binary(g, OP_DIV, TERM_ONE, t);
}

/* s(a) s(-a) keeps its digits in both tails, where s (1 - s) has none left in one. */
static term sigmoid_slope(graph *g, term a)
{
    const term rising = graph_unary(g, OP_SIGMOID, a);
    return chain(g, rising, graph_unary(g, OP_SIGMOID, times(g, -1, a)));
}

static term arcsine_slope(graph *g, term a)
{
    const term above = plus_one(g, a), below = plus_one(g, times(g, -1, a));
    return inverse(g, graph_unary(g, OP_SQRT, chain(g, above, below)));
}

/* The derivative of t = op(a). */
static term unary_slope(graph *g, operation op, term t, term a)
{
    switch (op) {
    case OP_NEG:
        return graph_constant(g, -1);
    case OP_SQUARE:
        return times(g, 2, a);
    case OP_ABS:
        return graph_unary(g, OP_SIGN, a);
    case OP_SQRT:
        return graph_binary(g, OP_DIV, graph_constant(g, 0.5), t);
    case OP_EXP:
    case OP_EXPM1:
        return graph_unary(g, OP_EXP, a);
    case OP_LOG:
        return inverse(g, a);
    case OP_LOG10:
        return graph_binary(g, OP_DIV, graph_constant(g, M_LOG10E), a);
    case OP_LOG1P:
        return inverse(g, plus_one(g, a));
    case OP_SIN:
        return graph_unary(g, OP_COS, a);
    case OP_COS:
        return times(g, -1, graph_unary(g, OP_SIN, a));
    case OP_TAN:
        return plus_one(g, graph_unary(g, OP_SQUARE, t));
    case OP_ASIN:
        return arcsine_slope(g, a);
    case OP_ACOS:
        return times(g, -1, arcsine_slope(g, a));
    case OP_ATAN:
        return inverse(g, plus_one(g, graph_unary(g, OP_SQUARE, a)));
    case OP_SINH:
        return graph_unary(g, OP_COSH, a);
    case OP_COSH:
        return graph_unary(g, OP_SINH, a);
    case OP_TANH:
        return times(g, 4, sigmoid_slope(g, times(g, 2, a)));
    case OP_ERF:
        return times(g, M_2_SQRTPI,
                     graph_unary(g, OP_EXP, times(g, -1, graph_unary(g, OP_SQUARE, a))));
    case OP_SIGMOID:
        return sigmoid_slope(g, a);
    case OP_SOFTPLUS:
        return graph_unary(g, OP_SIGMOID, a);
    default:
        return TERM_ZERO; /* a step */
    }
}

/* 1 where a > b, 0 where a < b, and a half at a tie. */
static term share(graph *g, term a, term b)
{
    return times(g, 0.5, plus_one(g, graph_unary(g, OP_SIGN, graph_binary(g, OP_SUB, a, b))));
}

static term squared_length(graph *g, term a, term b)
{
    const term first = graph_unary(g, OP_SQUARE, a);
    return graph_binary(g, OP_ADD, first, graph_unary(g, OP_SQUARE, b));
}

/* The derivative of t = op(a, b) in its first or its second operand. */
static term binary_slope(graph *g, operation op, term t, term a, term b, bool second)
{
    const term own = second ? b : a, other = second ? a : b;
    switch (op) {
    case OP_ADD:
        return TERM_ONE;
    case OP_SUB:
        return graph_constant(g, second ? -1 : 1);
    case OP_DIV:
        return second ? chain(g, t, times(g, -1, inverse(g, b))) : inverse(g, b);
    case OP_MIN:
        return share(g, other, own);
    case OP_MAX:
        return share(g, own, other);
    case OP_POW:
        if (second)
            return chain(g, t, graph_unary(g, OP_LOG, a));
        return chain(g, b, graph_binary(g, OP_POW, a, graph_binary(g, OP_SUB, b, TERM_ONE)));
    case OP_ATAN2:
        return times(g, second ? -1 : 1, graph_binary(g, OP_DIV, other, squared_length(g, a, b)));
    default:
        return other; /* a product */
    }
}

/* The derivatives of an operation in those of its operands that depend on the variables. */
static int operand_slopes(graph *g, term t, slope slopes[2])
{
    const graph_node node = *node_of(g, t);
    if (node.op == OP_SQUARE && node_of(g, node.a)->op == OP_SQRT) {
        /* A squared distance is smooth at 0, where the distance is not. */
        slopes[0] = (slope){node_of(g, node.a)->a, TERM_ONE};
        return 1;
    }
    if (operand_count(node.op) == 1) {
        slopes[0] = (slope){node.a, unary_slope(g, node.op, t, node.a)};
        return 1;
    }
    int count = 0;
    if (is_active(g, node.a))
        slopes[count++] = (slope){node.a, binary_slope(g, node.op, t, node.a, node.b, false)};
    if (is_active(g, node.b))
        slopes[count++] = (slope){node.b, binary_slope(g, node.op, t, node.a, node.b, true)};
    return count;
}

static bool depends_on_variables(const graph_node *node, uint32_t through_sums)
{
    return node->degree > 0 && (through_sums || node->op != OP_SUM);
}

static void open_cone(graph *g, term_list *cone, bool through_sums)
{
    graph_cone(g, cone, depends_on_variables, through_sums);
    for (size_t k = 0; k < cone->count; k++)
        node_of(g, cone->items[k])->derived = TERM_ZERO;
}

/* Adds to t's adjoint a part that has a value at each point of `loop`. */
static void contribute(graph *g, term t, term part, uint32_t loop)
{
    part = graph_sum(g, part, loop, node_of(g, t)->loop);
    const term adjoint = graph_binary(g, OP_ADD, node_of(g, t)->derived, part);
    node_of(g, t)->derived = adjoint;
}

static void sweep_back(graph *g, term root, term weight, uint32_t loop, bool total,
                       slope_list *slopes)
{
    term_list cone = {0};
    GRAPH_APPEND(g, cone, root);
    open_cone(g, &cone, total);
    contribute(g, root, weight, loop);
    slopes->count = 0;
    for (size_t k = cone.count; k-- > 0 && g->status == TW_OK;) {
        const term t = cone.items[k];
        const graph_node node = *node_of(g, t);
        if (node.degree == 0 || node.derived == TERM_ZERO)
            continue;
        if (node.op == OP_LOAD || node.op == OP_SUM) {
            GRAPH_APPEND(g, *slopes, (slope){t, node.derived});
            if (node.op == OP_SUM && total)
                contribute(g, node.a, node.derived, node.b);
            continue;
        }
        slope operands[2];
        for (int i = 0, count = operand_slopes(g, t, operands); i < count; i++)
            contribute(g, operands[i].input, chain(g, node.derived, operands[i].value),
                       total ? node.loop : 0);
    }
    tw_release(g->scope, cone.items);
}

void derive_total(graph *g, term t, term weight, uint32_t loop, slope_list *slopes)
{
    sweep_back(g, t, weight, loop, true, slopes);
}

void derive_local(graph *g, term t, term weight, slope_list *slopes)
{
    sweep_back(g, t, weight, 0, false, slopes);
}

static term tangent(graph *g, term t)
{
    const graph_node node = *node_of(g, t);
    if (node.op == OP_LOAD)
        return graph_load(g, ARRAY_V, NULL, node.base, node.a, node.loop);
    if (node.op == OP_SUM)
        return graph_sum(g, node_of(g, node.a)->derived, node.b, node.loop);
    slope operands[2];
    term total = TERM_ZERO;
    for (int i = 0, count = operand_slopes(g, t, operands); i < count; i++)
        total = graph_binary(g, OP_ADD, total,
                             chain(g, operands[i].value, node_of(g, operands[i].input)->derived));
    return total;
}

void derive_along(graph *g, slope *slopes, size_t count)
{
    term_list cone = {0};
    for (size_t k = 0; k < count; k++)
        GRAPH_APPEND(g, cone, slopes[k].value);
    open_cone(g, &cone, true);
    for (size_t k = 0; k < cone.count && g->status == TW_OK; k++)
        if (is_active(g, cone.items[k])) {
            const term change = tangent(g, cone.items[k]);
            node_of(g, cone.items[k])->derived = change;
        }
    for (size_t k = 0; k < count; k++)
        slopes[k].value = node_of(g, slopes[k].value)->derived;
    tw_release(g->scope, cone.items);
}
