/* Measurements by name. A value is NaN while there is nothing to measure. */
#ifndef E2C_METRICS_H
#define E2C_METRICS_H

#include "base.h"

typedef struct e2c_metrics e2c_metrics;

/* An unknown name is an error that suggests the nearest. */
E2C_API e2c_status e2c_metrics_get(double *value, const e2c_metrics *metrics, const char *name);

/* For listing them all. The name is null past the last. */
E2C_API const char *e2c_metrics_name(const e2c_metrics *metrics, uint32_t index);
E2C_API double e2c_metrics_value(const e2c_metrics *metrics, uint32_t index);

#endif
