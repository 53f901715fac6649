/* Wall time, from before anything is created, until training on `spread` reaches a return.
 * One iteration's mean can get there by luck, the more easily the smaller the batch, so the time
 * is also given for the mean of the latest iterations that hold WINDOW episodes. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

enum { WINDOW = 1000, GOALS = 2, MEANS = 2 };

static const double goals[GOALS] = {-16.0, -7.5};
static const char *const mean_names[MEANS] = {"in one iteration", "over 1000 episodes"};

/* The running totals after each of the latest iterations in which an episode ended. */
typedef struct history {
    struct totals {
        double episodes, returns;
    } ring[WINDOW + 1];
    size_t count;
} history;

static struct totals totals_before(const history *self, size_t iterations) {
    return self->ring[(self->count - iterations) % (WINDOW + 1)];
}

static void record(history *self, double episodes, double mean) {
    struct totals last = totals_before(self, 0);
    if (episodes > last.episodes)
        self->ring[++self->count % (WINDOW + 1)] =
            (struct totals){episodes, last.returns + mean * (episodes - last.episodes)};
}

/* NaN until there have been so many episodes. */
static double recent_mean(const history *self, double episodes) {
    struct totals last = totals_before(self, 0);
    for (size_t back = 1; back <= self->count; back++) {
        struct totals first = totals_before(self, back);
        if (last.episodes - first.episodes >= episodes)
            return (last.returns - first.returns) / (last.episodes - first.episodes);
    }
    return NAN;
}

void report_time_to_return(const char *settings) {
    double start = now();
    subject self = {0};
    history past = {0};
    size_t reached[MEANS] = {0};
    subject_configure(&self, "method=mappo");
    subject_open(&self, &(setup){.probe = &training_probe, .task = "spread", .settings = settings});
    while (reached[MEANS - 1] < GOALS && subject_metric(&self, "progress") < 1) {
        must(e2c_trainer_run(self.trainer));
        record(&past, subject_metric(&self, "episodes"), subject_metric(&self, "return"));
        const double means[MEANS] = {recent_mean(&past, 1), recent_mean(&past, WINDOW)};
        for (int m = 0; m < MEANS; m++)
            for (; reached[m] < GOALS && means[m] >= goals[reached[m]]; reached[m]++)
                printf("  reached %5.1f %-18s after %6.2f s, %.0f steps\n", goals[reached[m]],
                       mean_names[m], now() - start, subject_metric(&self, "steps"));
    }
    printf("  ended at %.2f %s after %.2f s, %.0f steps\n", recent_mean(&past, WINDOW),
           mean_names[MEANS - 1], now() - start, subject_metric(&self, "steps"));
    subject_close(&self);
}
