#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>

e2c_config *config_of(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    e2c_config *config;
    assert_ok(e2c_config_create(&config));
    char *rest = NULL;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        assert_ok(e2c_config_assign(config, word));
    return config;
}

double metric_of(const e2c_metrics *metrics, const char *name) {
    double value;
    assert_ok(e2c_metrics_get(&value, metrics, name));
    return value;
}
