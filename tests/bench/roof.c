/* The roof: OpenBLAS on large products, in one single-threaded process for each core. */
#include "bench.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum { SIZE = 512, FLOATS = SIZE * SIZE };

static void prepare_product(subject *self) {
    openblas_set_num_threads(1);
    self->buffer = aligned_alloc(64, sizeof(float) * 3 * FLOATS);
    require(self->buffer, "bench");
    uint64_t stream = 1;
    for (int i = 0; i < 3 * FLOATS; i++)
        self->buffer[i] = e2c_random_uniform(&stream, -1, 1);
}

static void multiply(sample *turn, subject *self) {
    float *left = self->buffer, *right = left + FLOATS, *out = right + FLOATS;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE, 1, left, SIZE, right,
                SIZE, 0, out, SIZE);
    turn->work += 2.0 * SIZE * FLOATS;
}

static double rate_together(const child *children, int count, double seconds) {
    double rate = 0;
    for (int i = 0; i < count; i++)
        child_ask(&children[i], seconds);
    for (int i = 0; i < count; i++) {
        sample turn;
        if (!child_collect(&turn, &children[i]))
            return 0;
        rate += turn.work / turn.seconds;
    }
    return rate;
}

double measure_roof(int cores, double seconds) {
    const probe product = {.prepare = prepare_product, .work = multiply};
    child *children = calloc((size_t)cores, sizeof *children);
    require(children, "bench");
    bool sound = true;
    double best = 0;
    for (int i = 0; i < cores; i++)
        sound &= child_start(&children[i], &(setup){.probe = &product, .settings = ""});
    for (int turn = 0; sound && turn < TURNS; turn++)
        best = fmax(best, rate_together(children, cores, seconds / TURNS));
    for (int i = 0; i < cores; i++)
        sound &= child_stop(&children[i]);
    free(children);
    return sound ? best : 0;
}
