/* An environment: instances of a simulator, and the buffers through which they talk to a learner.
 *
 * The learner leaves a request in each instance's frame. Either the host serves the requests in
 * its own loop, or the library serves them through the callbacks of the spec.
 *
 * A reset may come in mid-episode: when training ends, and after a failure. */
#ifndef E2C_ENV_H
#define E2C_ENV_H

#include "config.h"
#include "render.h"
#include "team.h"

typedef struct e2c_env e2c_env;

typedef enum e2c_request {
    E2C_REQUEST_NONE = 0,  /* Leave the instance and its frame as they are. */
    E2C_REQUEST_RESET = 1, /* Start the episode of `seed`. It may come at any step of another. */
    E2C_REQUEST_STEP = 2   /* Apply the actions. */
} e2c_request;

/* One instance's buffers. The library owns them, and their addresses never change. Each array
 * continues in the next instance's frame, so frame 0 also addresses all instances at once.
 * `keys` and `masks` are null without their flags. */
typedef struct e2c_frame {
    uint64_t struct_size;
    void *instance;   /* `instance_size` bytes for the simulator, zero at first; 64-byte aligned. */
    uint32_t index;   /* Which instance this is. */
    uint32_t request; /* An e2c_request. */
    uint64_t seed;    /* Of the episode: take all of its randomness from this. */
    uint64_t step;    /* Steps completed in the episode. */

    /* Read in a step. An inactive agent gets choice 0 and the middle of each control's range. */
    const int32_t *choices; /* By agent: choice_count each. */
    const float *controls;  /* By agent: control_count each, always within their bounds. */

    /* Write in each reset and each step, the last of an episode too. */
    float *observations; /* By agent: observation_size each. Ignored for an inactive agent. */
    float *state;        /* [state_size] What only the critic sees. */
    uint64_t *keys;      /* [agents] With E2C_ENV_KEYS: equal for observations that are alike. */

    /* Write in a step. All are 0 beforehand, except that saliency is 1. */
    float *rewards;      /* [1], or [agents] with E2C_ENV_AGENT_REWARDS. */
    float *costs;        /* Cost after cost: [agents] for each, or [1] if it is per team. */
    float *saliency;     /* [agents] Scales the entropy reward, where above 0. */
    uint8_t *terminated; /* [1] The task is over: nothing follows. */
    uint8_t *truncated;  /* [1] Time ran out: the task itself would have gone on. */

    /* Write when they change. All are 1 before a reset. */
    uint8_t *active; /* [agents] Who acts next. */
    uint8_t *masks;  /* With E2C_ENV_MASKS. By agent, choice after choice: 1 for each legal one. */

    /* [agents] Write when it changes; 0 before a reset. 1 for an inactive agent that only waits,
     * as for its turn, and keeps its memory. Any other inactive agent has stopped, and rejoins with
     * a fresh memory. Ignored for an active agent. Since 1.1. */
    uint8_t *waiting;

    /* Null unless the team has lists. Write in each reset and each step, like `observations`. Slots
     * past a list's count are never read, and a count past `max_count` is an error. Since 1.1. */
    float *entities;         /* By agent, list after list: [max_count][entity_size] each. */
    uint32_t *entity_counts; /* By agent: one for each list of its group. */

    /* With E2C_ENV_TEACHER: the action that the environment's own controller would take next, laid
     * out like `choices` and `controls`. Write it with the observations while `teach` is 1. It must
     * be legal, except for an inactive agent and once the episode is over. Since 1.1. */
    int32_t *teacher_choices;
    float *teacher_controls;
    uint64_t teach;
} e2c_frame;

enum e2c_env_flag {
    E2C_ENV_INDEPENDENT = 1,   /* Different instances may run on different threads at once. */
    E2C_ENV_PLAIN_DATA = 2,    /* The `instance` bytes are the whole state, with no pointers, so
                                  checkpoints need no `save` or `load`, a test may play episodes
                                  on copies of them, and training may put an instance back to
                                  just before a rare failure. */
    E2C_ENV_AGENT_REWARDS = 4, /* Each agent has its own reward; the return is their mean. */
    E2C_ENV_MASKS = 8,         /* The environment writes `masks`. */
    E2C_ENV_KEYS = 16,         /* The environment writes `keys`. */
    E2C_ENV_TEACHER = 32, /* It has a controller of its own: see `teacher_choices`. Since 1.1. */
    E2C_ENV_FILTER = 64   /* A safety filter may change the actions. The team's last cost bears
                             its name, and is 1 where it did and 0 elsewhere. Since 1.1. */
};

/* Only `team` is required. Callbacks return E2C_OK or e2c_fail(...). They run on the thread that
 * called the library, unless the flags include E2C_ENV_INDEPENDENT. */
typedef struct e2c_env_spec {
    uint64_t struct_size;
    const char *name; /* For messages and files. Default: "environment". */
    const e2c_team *team;
    uint32_t flags;         /* A sum of e2c_env_flag. */
    uint32_t state_size;    /* Floats of global state. */
    uint32_t max_steps;     /* The library truncates an episode after this many. Default: never. */
    uint32_t max_instances; /* 1 for a simulator that exists once. Default: any number. */
    uint64_t instance_size; /* Bytes behind each frame's `instance`. */
    uint64_t save_size;     /* Bytes that `save` writes. */
    void *user;             /* The last argument of every callback. */

    e2c_status (*reset)(const e2c_frame *frame, void *user);
    e2c_status (*step)(const e2c_frame *frame, void *user);

    /* In place of `step`, for vectorised simulators: steps every instance whose request is
     * E2C_REQUEST_STEP. In training that is all of them; in evaluation some sit out. */
    e2c_status (*step_batch)(const e2c_frame *const *frames, uint32_t count, void *user);

    /* Once for each instance, to acquire and to free what `instance` points to. */
    e2c_status (*open)(const e2c_frame *frame, void *user);
    void (*close)(const e2c_frame *frame, void *user);

    /* Both or neither: an instance's whole state, so that a resumed run continues bit for bit. */
    e2c_status (*save)(void *bytes, const e2c_frame *frame, void *user);
    e2c_status (*load)(const e2c_frame *frame, const void *bytes, void *user);

    /* Draws the instance as it is now, for replays. */
    void (*render)(e2c_canvas *canvas, const e2c_frame *frame, void *user);

    /* Frees `user`, once: when the environment is destroyed, or when creating it fails. */
    void (*release)(void *user);
} e2c_env_spec;

/* Copies the spec and opens `envs` instances, or this rank's share of them. An `env.` key that
 * the task has not declared is an error. A null config means the defaults. Like every
 * `_create`, it can fail on one rank alone: see e2c_ranks_agree. */
E2C_API e2c_status e2c_env_create(e2c_env **env, const e2c_env_spec *spec,
                                  const e2c_config *config);
E2C_API void e2c_env_destroy(e2c_env *env);

/* The environment's copy of its spec, with the defaults filled in. */
E2C_API const e2c_env_spec *e2c_env_describe(const e2c_env *env);
E2C_API uint32_t e2c_env_instance_count(const e2c_env *env);
E2C_API const e2c_frame *e2c_env_frame(const e2c_env *env, uint32_t instance);

/* For a host that owns its loop and cannot serve a request; `frame` is null if the whole simulator
 * failed. The next advance of a trainer or an evaluator then fails with E2C_ERROR_ENVIRONMENT and
 * this message, on every rank, and the one after starts fresh episodes. Until then the frames need
 * no more serving. Calls may overlap each other, and the first report wins. */
E2C_API e2c_status e2c_env_report_failure(e2c_env *env, const e2c_frame *frame,
                                          const char *message);

/* For use without a trainer: runs one callback and checks what it wrote. Actions are by agent;
 * an illegal one is an error, and so is a step with no episode under way. A teacher is always
 * asked. */
E2C_API e2c_status e2c_env_reset(e2c_env *env, uint32_t instance, uint64_t seed);
E2C_API e2c_status e2c_env_step(e2c_env *env, uint32_t instance, const int32_t *choices,
                                const float *controls);

/* Calls `draw` for each shape of an instance, back to front. An error without `render`. */
E2C_API e2c_status e2c_env_render(const e2c_env *env, uint32_t instance,
                                  void (*draw)(const e2c_shape *shape, void *user), void *user);

#endif
