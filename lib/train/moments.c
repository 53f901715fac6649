#include "train/moments.h"

#include "base/integers.h"
#include "base/tuning.h"

#include <string.h>

/* An instance has a place for each failure, and two that the episode under way fills in turn. */
enum { RECENT = KEPT_FAILURES, PLACES = RECENT + 2 };
enum { MOST_INSTANCE_BYTES = 16 << 20 /* Of all instances together. */, SHORTEST_PERIOD = 2 };

static size_t row_size(const instance_array *array) {
    return array->pieces * array->size;
}

static instance_array memory_rows(const char *name, float *rows, size_t floats) {
    return whole_rows(name, TENSOR_F32, rows, floats * sizeof *rows, floats * sizeof *rows);
}

static void list_arrays(instance_array *next, const moment_store *self, const actor_set *actors,
                        const valuation *values) {
    size_t agents = self->env->team.agent_count;
    for (int i = 0; i < BUFFER_COUNT; i++) {
        const env_buffer *each = &self->env->buffers[i];
        bool in_use = i < BUFFER_TEACHER_CHOICES || self->outcomes->plan->keys.teacher;
        *next++ =
            whole_rows(each->name, each->type, each->rows, each->stride, in_use ? each->size : 0);
    }
    *next++ = whole_rows("were_active", TENSOR_U8, actors->remembers, agents, agents);
    for (uint32_t i = 0; i < actors->policy->actor_count; i++)
        *next++ =
            memory_rows("actor_memory", actors->memories[i], actor_memory_size(&actors->at[i]));
    for (uint32_t i = 0; i < values->critics->count; i++)
        *next++ = memory_rows("critic_memory", values->memories[i],
                              critic_memory_size(&values->critics->at[i]));
    constraints_list_arrays(next, self->outcomes->constraints);
}

void moments_init(moment_store *self, arena *memory, const outcome_record *outcomes,
                  const actor_set *actors, const valuation *values) {
    *self = (moment_store){.env = actors->env, .outcomes = outcomes};
    const plan *run = outcomes->plan;
    const e2c_env_spec *spec = &self->env->spec;
    bool plain = (spec->flags & E2C_ENV_PLAIN_DATA) && !spec->save &&
                 spec->instance_size <= MOST_INSTANCE_BYTES / self->env->instance_count;
    if (!plain || !run->constrained || run->keys.replay == 0)
        return;
    size_t count = BUFFER_COUNT + 1 + (size_t)actors->policy->actor_count + values->critics->count +
                   CONSTRAINT_ARRAYS;
    size_t places = (size_t)self->env->instance_count * PLACES;
    if (!ALLOCATE(memory, self->arrays, count) || !ALLOCATE(memory, self->copies, count))
        return;
    list_arrays(self->arrays, self, actors, values);
    for (size_t i = 0; i < count; i++)
        ALLOCATE(memory, self->copies[i], times(places, row_size(&self->arrays[i])));
    ALLOCATE(memory, self->steps, places);
    self->array_count = count;
}

void moments_prepare(moment_store *self, double horizon) {
    bool wanted = self->arrays && constraints_any_rare(self->outcomes->constraints);
    self->period = wanted ? (uint64_t)fmax(MOMENT_LEAD * horizon, SHORTEST_PERIOD) : 0;
}

static uint8_t *copy_at(const moment_store *self, size_t array, uint32_t instance, int place) {
    return self->copies[array] +
           ((size_t)instance * PLACES + (size_t)place) * row_size(&self->arrays[array]);
}

static void transfer(const moment_store *self, uint32_t instance, int place, bool saving) {
    for (size_t i = 0; i < self->array_count; i++) {
        const instance_array *array = &self->arrays[i];
        for (size_t piece = 0; array->size && piece < array->pieces; piece++) {
            uint8_t *copy = copy_at(self, i, instance, place) + piece * array->size;
            uint8_t *live =
                (uint8_t *)array->rows + instance * array->stride + piece * array->piece_stride;
            memcpy(saving ? copy : live, saving ? live : copy, array->size);
        }
    }
}

static uint64_t *steps_of(const moment_store *self, uint32_t instance) {
    return self->steps + (size_t)instance * PLACES;
}

static int older_place(const uint64_t *steps) {
    return steps[RECENT] <= steps[RECENT + 1] ? RECENT : RECENT + 1;
}

/* The newer copy may be too late to act on, so a failure gets the older. */
static void keep_for_failure(moment_store *self, uint32_t instance) {
    uint64_t *steps = steps_of(self, instance);
    int older = older_place(steps), place = self->outcomes->failures.newest[instance];
    steps[place] = steps[older];
    for (size_t i = 0; steps[older] && i < self->array_count; i++)
        memcpy(copy_at(self, i, instance, place), copy_at(self, i, instance, older),
               row_size(&self->arrays[i]));
}

void moments_note(moment_store *self, const e2c_frame *frame) {
    bool over = env_episode_over(frame);
    bool due = self->period && (over || frame->step % self->period == 0);
    if (!due || failures_replaying(&self->outcomes->failures, frame->index))
        return;
    bool failed = constraints_went_wrong(self->outcomes->constraints, frame->index);
    if (over && failed) {
        keep_for_failure(self, frame->index);
    } else if (!over && !failed) {
        uint64_t *steps = steps_of(self, frame->index);
        transfer(self, frame->index, older_place(steps), true);
        steps[older_place(steps)] = frame->step;
    }
}

bool moments_return(moment_store *self, uint32_t instance, int place) {
    if (!self->arrays)
        return false;
    const failure *wanted = failures_at(&self->outcomes->failures, instance, place);
    uint64_t *step = &steps_of(self, instance)[place];
    *step = failure_is_hopeless(wanted) ? 0 : *step;
    if (*step == 0)
        return false;
    transfer(self, instance, place, false);
    self->env->frames[instance].seed = wanted->seed;
    self->env->frames[instance].step = *step;
    return true;
}

void moments_begin_episode(moment_store *self, uint32_t instance) {
    if (self->arrays)
        steps_of(self, instance)[RECENT] = steps_of(self, instance)[RECENT + 1] = 0;
}

/* Until a cost has been rare there are none, and the file is spared their room. */
void moments_serialise(archive *file, moment_store *self) {
    if (!self->arrays)
        return;
    size_t places = (size_t)self->env->instance_count * PLACES;
    bool any = false;
    for (size_t i = 0; i < places; i++)
        any |= self->steps[i] != 0;
    if (archive_get_mode(file) == ARCHIVE_WRITE ? !any : !archive_has(file, "moments.steps"))
        return;
    archive_tensor(file, TENSOR_U64, self->steps, places, 0, "moments.steps");
    for (size_t i = 0; i < self->array_count; i++) {
        const instance_array *array = &self->arrays[i];
        if (row_size(array))
            archive_tensor(file, array->type, self->copies[i], places,
                           row_size(array) / archive_width(array->type), "moments.%zu.%s%s", i,
                           i < BUFFER_COUNT ? "env." : "", array->name);
    }
}
