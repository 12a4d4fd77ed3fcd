/* A chart's frame, labels and legend. Attributes give the colours for paper, which any program
 * understands; the page's style sheet overrides them by class. */
#include "chart.h"

static const double WIDTH = 540, TOP = 10, RIGHT = 16, KEY_HEIGHT = 19, KEY_LINE = 24;
static const size_t LONGEST_LABEL = 64;

/* An estimate, as the font is the reader's. */
static double text_width(const char *text)
{
    double width = 0;
    for (size_t count = 0; *text && count < LONGEST_LABEL; text++) {
        const unsigned char byte = (unsigned char)*text;
        if ((byte & 0xc0) == 0x80)
            continue;
        width += byte >= 0xe3 || strchr("mwMW=", byte) ? 11.5
                 : strchr(" .,:;()-ijlftr", byte)      ? 4.4
                                                       : 7.7;
        count++;
    }
    return width;
}

/* -2e-07 becomes −2×10 with a raised −7. */
static void put_tick_label(FILE *out, const tick *t)
{
    tw_number_text label = t->label;
    char *digits = label.text + (label.text[0] == '-'), *mark = strchr(digits, 'e');
    put(out, digits > label.text ? "−" : "");
    if (!mark) {
        put(out, "%s", digits);
        return;
    }
    *mark = '\0';
    for (char *last = mark - 1; strchr(digits, '.') && strchr("0.", *last); last--)
        *last = '\0';
    put(out, strcmp(digits, "1") == 0 ? "" : "%s×", digits);
    put(out, "10<tspan dy=\"-5\" font-size=\"9\">%s%z</tspan>", mark[1] == '-' ? "−" : "",
        (size_t)strtoul(mark + 2, NULL, 10));
}

/* From each tick's place on its axis, a line to y = `up` or to x = `across`. Ends the path. */
static void put_tick_lines(FILE *out, const axis *x, const axis *y, double up, double across)
{
    for (size_t i = 0; i < x->tick_count; i++)
        put(out, "M%f %fV%f", axis_place(x, x->ticks[i].value), y->from, up);
    for (size_t i = 0; i < y->tick_count; i++)
        put(out, "M%f %fH%f", x->from, axis_place(y, y->ticks[i].value), across);
    put(out, "\"/>");
}

static void draw_labels(FILE *out, const chart *c, const axis *x, const axis *y)
{
    put(out, "<g class=\"ticks\" fill=\"#444\" font-size=\"11.5\"><g text-anchor=\"middle\">");
    for (const tick *t = x->ticks; t < x->ticks + x->tick_count; t++) {
        put(out, "<text x=\"%f\" y=\"%f\">", axis_place(x, t->value), y->from + 19);
        if (c->categories)
            put(out, "%l", c->categories[(size_t)t->value], LONGEST_LABEL / x->tick_count);
        else
            put_tick_label(out, t);
        put(out, "</text>");
    }
    put(out, "</g><g text-anchor=\"end\">");
    for (const tick *t = y->ticks; t < y->ticks + y->tick_count; t++) {
        put(out, "<text x=\"%f\" y=\"%f\">", x->from - 7, axis_place(y, t->value) + 4);
        put_tick_label(out, t);
        put(out, "</text>");
    }
    put(out,
        "</g></g><g text-anchor=\"middle\" font-size=\"12.5\"><text x=\"%f\" y=\"%f\">%l</text>",
        (x->from + x->to) / 2, y->from + 39, c->x_label, LONGEST_LABEL);
    put(out, "<text transform=\"translate(15 %f) rotate(-90)\">%l</text></g>",
        (y->from + y->to) / 2, c->y_label, 2 * LONGEST_LABEL / 3);
}

static void draw_key(FILE *out, const chart *c, size_t index, point at, double width)
{
    const series *s = &c->series[index];
    appearance_open(out, s->appearance, "key", index);
    put(out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"none\"/>", at.x - 3,
        at.y - KEY_HEIGHT / 2, width - 6, KEY_HEIGHT);
    if (s->style != STYLE_POINTS)
        put(out, "<path stroke=\"currentColor\" stroke-width=\"1.8\" d=\"M%f %fh%f\"%s/>", at.x,
            at.y, KEY_LINE, appearance_dashes(s->appearance));
    if (series_is_marked(c, s))
        put(out, "<path fill=\"currentColor\" d=\"M%f %f%s\"/>", at.x + KEY_LINE / 2, at.y,
            appearance_marker(s->appearance));
    put(out, "<text x=\"%f\" y=\"%f\">%l</text></g>", at.x + KEY_LINE + 6, at.y + 4, s->label,
        LONGEST_LABEL);
}

/* In one row if that fits, or else in columns. Gives its height; a NULL `out` only measures. */
static double draw_legend(FILE *out, const chart *c, point corner)
{
    if (c->count < 2)
        return 0;
    const double available = WIDTH - corner.x, extra = KEY_LINE + 18;
    double total = 0, widest = 0;
    for (size_t i = 0; i < c->count; i++) {
        total += text_width(c->series[i].label) + extra;
        widest = fmax(widest, text_width(c->series[i].label) + extra);
    }
    const size_t columns = total <= available ? c->count : (size_t)fmax(available / widest, 1);
    point at = {corner.x, corner.y - KEY_HEIGHT};
    for (size_t i = 0; i < c->count; i++) {
        const double width = total <= available ? text_width(c->series[i].label) + extra : widest;
        if (i % columns == 0)
            at = (point){corner.x, at.y + KEY_HEIGHT};
        if (out)
            draw_key(out, c, i, at, width);
        at.x += width;
    }
    return at.y - corner.y + KEY_HEIGHT + 4;
}

/* Bands lie under all lines, and the first series on top. */
static void draw_data(FILE *out, const chart *c, const axis *x, const axis *y)
{
    for (size_t i = c->count; i-- > 0;)
        if (c->series[i].low && c->series[i].high) {
            appearance_open(out, c->series[i].appearance, "band", i);
            draw_band(out, c, &c->series[i], x, y);
            put(out, "</g>");
        }
    for (int lines = 0; lines < 2; lines++)
        for (size_t i = c->count; i-- > 0;)
            if ((c->series[i].style != STYLE_POINTS) == lines) {
                appearance_open(out, c->series[i].appearance, "series", i);
                draw_series(out, c, &c->series[i], x, y);
                put(out, "</g>");
            }
    for (const series *s = c->series; s < c->series + c->count; s++)
        if (s->style == STYLE_PATH && s->count)
            put(out,
                "<circle class=\"start\" cx=\"%f\" cy=\"%f\" r=\"4\" fill=\"#fff\" stroke=\"#222\" "
                "stroke-width=\"1.5\"/>",
                axis_place(x, s->x[0]), axis_place(y, s->y[0]));
}

tw_status draw_chart(tw_scope *scope, FILE *out, const chart *c, size_t id)
{
    axis x, y;
    axes_fit(c, &x, &y);
    double widest = 30;
    for (size_t i = 0; i < y.tick_count; i++)
        widest = fmax(widest, text_width(y.ticks[i].label.text));
    x.from = 33 + widest;
    x.to = WIDTH - RIGHT;
    y.to = TOP;
    y.from = TOP + 290;
    const point legend = {x.from - 24, y.from + 61};
    const double height = y.from + 48 + draw_legend(NULL, c, legend);

    put(out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" width=\"%f\" height=\"%f\" "
        "viewBox=\"0 0 %f %f\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" "
        "fill=\"#222\" stroke-linejoin=\"round\" aria-label=\"%t\">"
        "<rect class=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>"
        "<clipPath id=\"frame%z\"><rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\"/></clipPath>",
        WIDTH, height, WIDTH, height, c->title, id, x.from, y.to, x.to - x.from, y.from - y.to);
    if (!c->landscape) {
        put(out, "<path class=\"grid\" fill=\"none\" stroke=\"#e6e8eb\" d=\"");
        put_tick_lines(out, &x, &y, y.to, x.to);
    }
    put(out, "<g clip-path=\"url(#frame%z)\">", id);
    if (c->landscape)
        TW_TRY(draw_landscape(scope, out, c, &x, &y));
    draw_data(out, c, &x, &y);
    put(out, "</g><path class=\"frame\" fill=\"none\" stroke=\"#858c96\" d=\"M%f %fV%fH%f", x.from,
        y.to, y.from, x.to);
    put_tick_lines(out, &x, &y, y.from + 4, x.from - 4);
    draw_labels(out, c, &x, &y);
    draw_legend(out, c, legend);
    put(out, "</svg>\n");
    return TW_OK;
}
