/* From a command line to the library's objects: the config and a policy. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "command.h"
#include "files.h"

#include <e2c/e2c.h>
#include <jansson.h>

#define CONFIG_HELP "Read keys from an INI file. Keys on the command line win."

/* A config from, in rising priority: the file `base` if not null, --config, and the keys. The
 * caller destroys it, also after a failure. */
outcome config_from(e2c_config **config, const arguments *given, const char *base);

/* The value in force, or an empty text. */
const char *config_text(const e2c_config *config, const char *key);

/* The same as a number, or NaN. */
double config_number(const e2c_config *config, const char *key);

/* The keys in force that can change a result, as an object of strings. */
json_t *config_as_json(const e2c_config *config);

/* The table's row for a key; null for the keys of limits and tasks. */
const e2c_option *option_of(const char *key);

/* Whether a key states the problem, as those of the task and of its limits do. */
bool defines_setting(const char *key);

/* The file that a POLICY of the command line stands for. */
path policy_file(const char *name);

/* Loads a policy file, a checkpoint, or the policy in a run's directory. */
outcome policy_open(e2c_policy **policy, const char *name, const e2c_config *config);

/* A metric's value, or NaN. The name is `prefix` followed by `name`. */
double metric(const e2c_metrics *metrics, const char *prefix, const char *name);

#endif
