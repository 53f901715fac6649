#include "measure.h"

#include "markup.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t measure_count(const json_t *result) {
    size_t limits = json_array_size(json_object_get(result, "constraints"));
    return limits ? limits : json_object_size(json_object_get(result, "costs"));
}

measure measure_at(const json_t *result, size_t index) {
    const json_t *limit = json_array_get(json_object_get(result, "constraints"), index);
    double discount = number_at(limit, "discount");
    measure found = {.name = text_at(limit, "name"),
                     .cost = text_at(limit, "cost"),
                     .kind = text_at(limit, "kind"),
                     .limit = number_at(limit, "limit"),
                     .mean = number_at(limit, "mean"),
                     .upper = number_at(limit, "upper"),
                     .threshold = number_at(limit, "threshold"),
                     .discount = isnan(discount) ? 1 : discount,
                     .met = json_is_true(json_object_get(limit, "met")),
                     .forbids = json_is_true(json_object_get(limit, "forbids"))};
    if (limit)
        return found;
    json_t *costs = json_object_get(result, "costs");
    void *cost = json_object_iter(costs);
    for (; cost && index; index--)
        cost = json_object_iter_next(costs, cost);
    if (cost) {
        found.name = found.cost = json_object_iter_key(cost);
        found.mean = number_at(costs, found.name);
    }
    return found;
}

field measure_title(measure what) {
    if (!*what.kind && !isnan(what.limit))
        return field_of("%s", what.name);
    if (what.discount != 1)
        return field_of("%s, discounted with gamma %.15g", what.name, what.discount);
    bool by_step = strcmp(what.kind, "step") == 0;
    if (!by_step && strcmp(what.kind, "chance") != 0)
        return field_of("%s per episode", what.name);
    return field_of("%s: share of %s above %.15g", what.name, by_step ? "steps" : "episodes",
                    what.threshold);
}

static int side_of(double value, double limit) {
    return (value > limit) - (value < limit);
}

field measure_figure(double value, double limit) {
    for (int digits = 4;; digits++) {
        field shown = field_of("%.*g", digits, value);
        bool plain = !strstr(shown.text, "e+") || fabs(value) >= 1e15;
        if (digits == DBL_DIG ||
            (plain && side_of(strtod(shown.text, NULL), limit) == side_of(value, limit)))
            return shown;
    }
}
