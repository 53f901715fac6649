#include "curves.h"

#include "../files.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The step count is averaged like the curves, in a slot after theirs. */
enum { STEPS = MOST_CURVES, SLOTS };

typedef struct bin {
    double sum[SLOTS], count[SLOTS];
} bin;

/* Each bin takes `stride` rows. When all are full, neighbours merge and the stride doubles. */
typedef struct binning {
    bin bins[MOST_POINTS];
    size_t rows, stride;
    size_t columns[SLOTS]; /* SIZE_MAX for a slot that has none. */
} binning;

/* Cuts the next field out of a line, and unquotes it in place. Null after the last. */
static char *next_field(char **rest) {
    char *start = *rest, *from = start, *to = start;
    if (!start)
        return NULL;
    for (bool quoted = false; *from && (quoted || !strchr(",\r\n", *from)); from++) {
        if (*from != '"')
            *to++ = *from;
        else if (quoted && from[1] == '"')
            *to++ = *from++;
        else
            quoted = !quoted;
    }
    *rest = *from == ',' ? from + 1 : NULL;
    *to = '\0';
    return start;
}

static void find_columns(binning *self, char *header, const field *names, size_t count) {
    for (size_t slot = 0; slot < SLOTS; slot++)
        self->columns[slot] = slot == STEPS ? 0 : SIZE_MAX;
    const char *name;
    for (size_t column = 0; (name = next_field(&header)); column++)
        for (size_t slot = 0; slot < count; slot++)
            if (strcmp(name, names[slot].text) == 0)
                self->columns[slot] = column;
}

static void merge_neighbours(binning *self) {
    for (size_t i = 0; i < MOST_POINTS / 2; i++) {
        const bin *pair = &self->bins[2 * i];
        for (size_t slot = 0; slot < SLOTS; slot++) {
            self->bins[i].sum[slot] = pair[0].sum[slot] + pair[1].sum[slot];
            self->bins[i].count[slot] = pair[0].count[slot] + pair[1].count[slot];
        }
    }
    memset(&self->bins[MOST_POINTS / 2], 0, sizeof self->bins / 2);
    self->stride *= 2;
}

static void add_row(binning *self, char *row) {
    if (self->rows == MOST_POINTS * self->stride)
        merge_neighbours(self);
    bin *target = &self->bins[self->rows++ / self->stride];
    const char *text;
    for (size_t column = 0; (text = next_field(&row)); column++) {
        for (size_t slot = 0; slot < SLOTS; slot++) {
            double value = self->columns[slot] == column && *text ? strtod(text, NULL) : NAN;
            if (isfinite(value)) {
                target->sum[slot] += value;
                target->count[slot]++;
            }
        }
    }
}

void curves_read(curves *self, const char *file, const field *names, size_t count) {
    self->point_count = 0;
    FILE *in = fopen(file, "re");
    if (!in)
        return;
    binning table = {.stride = 1};
    char *line = NULL;
    size_t size = 0;
    if (getline(&line, &size, in) > 0)
        find_columns(&table, line, names, count);
    while (getline(&line, &size, in) > 0 && has_suffix(line, "\n"))
        add_row(&table, line);
    free(line);
    fclose(in);
    for (const bin *each = table.bins; each < table.bins + MOST_POINTS; each++) {
        if (each->count[STEPS] == 0)
            continue;
        self->steps[self->point_count] = each->sum[STEPS] / each->count[STEPS];
        for (size_t slot = 0; slot < count; slot++)
            self->values[slot][self->point_count] = each->sum[slot] / each->count[slot];
        self->point_count++;
    }
}

json_t *curves_limits(const char *file) {
    static const char prefix[] = "limit/";
    json_t *limits = json_array();
    FILE *in = fopen(file, "re");
    if (!in)
        return limits;
    char *header = NULL, *row = NULL;
    size_t header_size = 0, row_size = 0;
    if (getline(&header, &header_size, in) > 0 && getline(&row, &row_size, in) > 0) {
        char *names = header, *values = row;
        for (const char *name, *value; (name = next_field(&names), value = next_field(&values));)
            if (name && strncmp(name, prefix, strlen(prefix)) == 0)
                json_array_append_new(limits, json_pack("{s:s, s:f}", "name", name + strlen(prefix),
                                                        "limit", strtod(value, NULL)));
    }
    free(header);
    free(row);
    fclose(in);
    return limits;
}

double curve_at(const curves *self, size_t curve, double steps) {
    size_t at = 0;
    while (at + 1 < self->point_count && self->steps[at + 1] - steps < steps - self->steps[at])
        at++;
    return self->point_count ? self->values[curve][at] : NAN;
}
