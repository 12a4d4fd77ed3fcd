/* Colours after Okabe and Ito's set for colour-blind readers, with a violet for its yellow, which
 * is too faint on paper. No two of the first 56 appearances share both colour and marker, and each
 * round of the colours has its own dashes. The page overrides the colours by class for a dark
 * theme. */
#include "chart.h"

static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#4b3a9b", "#444444"};

/* Paths from the marker's centre: circle, square, triangle, diamond, wedge, plus and cross. */
static const char *const markers[] = {
    "m-3.7 0a3.7 3.7 0 1 0 7.4 0a3.7 3.7 0 1 0-7.4 0z",
    "m-3.3-3.3h6.6v6.6h-6.6z",
    "m0-4.8l4.6 8h-9.2z",
    "m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z",
    "m0 4.8l4.6-8h-9.2z",
    "m-1.6-4.6h3.2v3h3v3.2h-3v3h-3.2v-3h-3v-3.2h3z",
    "m0-2l2.4-2.4 2 2-2.4 2.4 2.4 2.4-2 2-2.4-2.4-2.4 2.4-2-2 2.4-2.4-2.4-2.4 2-2z"};

static const char *const dashes[] = {"", " stroke-dasharray=\"6 4\"", " stroke-dasharray=\"1 4\"",
                                     " stroke-dasharray=\"8 4 1 4\""};

void appearance_open(FILE *out, size_t appearance, const char *role, size_t index)
{
    const size_t colour = appearance % TW_COUNT(colours);
    put(out, "<g class=\"%s c%z\" data-series=\"%z\" color=\"%s\">", role, colour, index,
        colours[colour]);
}

const char *appearance_dashes(size_t appearance)
{
    return dashes[appearance / TW_COUNT(colours) % TW_COUNT(dashes)];
}

const char *appearance_marker(size_t appearance)
{
    return markers[appearance % TW_COUNT(markers)];
}

void appearance_swatch(FILE *out, size_t appearance)
{
    put(out, "<svg class=\"swatch\" viewBox=\"0 0 22 12\" aria-hidden=\"true\">");
    appearance_open(out, appearance, "sample", 0);
    put(out,
        "<path stroke=\"currentColor\" stroke-width=\"2\" d=\"M0 6H22\"%s/>"
        "<path fill=\"currentColor\" d=\"M11 6%s\"/></g></svg>",
        appearance_dashes(appearance), appearance_marker(appearance));
}
