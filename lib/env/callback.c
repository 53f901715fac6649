#include "env/callback.h"

#include <inttypes.h>
#include <string.h>

void callbacks_begin(earlier_message *earlier) {
    const char *message = e2c_error_message();
    earlier->text[0] = '\0';
    if (*message) {
        memcpy(earlier->text, message, strlen(message) + 1);
        error_set("%s", "");
    }
}

e2c_status callbacks_end(const earlier_message *earlier, e2c_status status) {
    if (status == E2C_OK && earlier->text[0])
        error_set("%s", earlier->text);
    return status;
}

e2c_status callback_status(const char *name, e2c_status returned) {
    if (returned == E2C_OK)
        return E2C_OK;
    if (*e2c_error_message())
        return FAIL_AT(E2C_ERROR_CALLBACK, "`%s` failed", name);
    return FAIL(E2C_ERROR_CALLBACK, "`%s` returned %d and gave no reason through e2c_fail", name,
                (int)returned);
}

e2c_status callback_status_of(const e2c_env *env, uint32_t instance, const char *name,
                              e2c_status returned) {
    if (callback_status(name, returned) == E2C_OK)
        return E2C_OK;
    return FAIL_AT(E2C_ERROR_CALLBACK, "%s instance %u", env->spec.name, instance);
}

e2c_status env_locate(const e2c_env *env, uint32_t instance, e2c_status status) {
    const e2c_frame *frame = &env->frames[instance];
    env->faulted[instance] = true;
    if (frame->request == E2C_REQUEST_RESET)
        return FAIL_AT(status, "%s instance %u, reset to seed %" PRIu64, env->spec.name, instance,
                       frame->seed);
    return FAIL_AT(status, "%s instance %u, step %" PRIu64 " of seed %" PRIu64, env->spec.name,
                   instance, frame->step, frame->seed);
}
