/* Settings, as keys with text values. The same keys serve the API, the command line and files.
 *
 * A key's value is, in rising priority: its default, what the task suggests, what `preset`
 * selects, what the user sets. Objects read the config when they are created and do not keep it.
 *
 * Letter case counts only in names (of limits, costs and groups) and in the values of `env.` keys.
 * A whole number may be written as 1e6, and a flag as true, yes, on or 1, or their opposites.
 * A config holds up to 8,192 keys, in memory from the C library. */
#ifndef E2C_CONFIG_H
#define E2C_CONFIG_H

#include "hooks.h"

typedef struct e2c_config e2c_config;

E2C_API e2c_status e2c_config_create(e2c_config **config);
E2C_API e2c_status e2c_config_copy(e2c_config **copy, const e2c_config *config);
E2C_API void e2c_config_destroy(e2c_config *config);

/* Sets one key. An unknown key is an error that suggests the nearest; so is a value out of range.
 * Keys under `env.` are checked when the environment is created. */
E2C_API e2c_status e2c_config_set(e2c_config *config, const char *key, const char *value);
E2C_API e2c_status e2c_config_set_number(e2c_config *config, const char *key, double value);

/* The same from "key=value", as on a command line. The first `=` ends the key. */
E2C_API e2c_status e2c_config_assign(e2c_config *config, const char *assignment);

/* The value in force, which may be "auto" or "none" and is then no number. The text lasts until
 * the config next changes. A null config gives the defaults. */
E2C_API e2c_status e2c_config_get(const char **value, const e2c_config *config, const char *key);
E2C_API e2c_status e2c_config_get_number(double *value, const e2c_config *config, const char *key);

/* Every key in force, `limit.` and `env.` keys included; null past the last. */
E2C_API const char *e2c_config_key(const e2c_config *config, uint32_t index);

/* Sets the keys in an INI file: `key = value` lines, `#` or `;` comments, and `[section]` lines
 * that prefix the keys below them. A value may stand in quotes. The file is UTF-8, of at most
 * 1 MiB. An error names the line, and then no key changes.
 * If the file sets `preset` and that is later changed, the file's values of the keys that either
 * preset selects are dropped, so that the new preset takes effect. */
E2C_API e2c_status e2c_config_read(e2c_config *config, const char *path);

/* Writes every key in force, in the form that e2c_config_read takes. A limit that the task
 * suggested is only a comment there if one of the user's may stand in for it. */
E2C_API e2c_status e2c_config_write(const e2c_config *config, const char *path);

/* Copies `hooks`; null restores the defaults. */
E2C_API e2c_status e2c_config_set_hooks(e2c_config *config, const e2c_hooks *hooks);

/* For tasks: gives a key, such as `limit` or `gamma`, a default that the user can override. */
E2C_API e2c_status e2c_config_suggest(e2c_config *config, const char *key, const char *value);

/* For tasks: declares an `env.` key and reads it, before e2c_env_create. `*value` holds the
 * default on entry and the value in force on return. */
E2C_API e2c_status e2c_config_declare_integer(int32_t *value, e2c_config *config, const char *key,
                                              int32_t minimum, int32_t maximum);
E2C_API e2c_status e2c_config_declare_number(double *value, e2c_config *config, const char *key,
                                             double minimum, double maximum);
E2C_API e2c_status e2c_config_declare_text(const char **value, e2c_config *config, const char *key);

/* One row of the options table, for help texts. */
typedef struct e2c_option {
    uint64_t struct_size;
    const char *key;     /* NAME in a key stands for a limit's name. */
    const char *section; /* The heading that it belongs under. */
    const char *initial; /* The default. */
    const char *accepts; /* The range or the choices, in words. */
    const char *help;
} e2c_option;

/* The table's rows, which last as long as the library; null past the last. */
E2C_API const e2c_option *e2c_option_at(uint32_t index);

#endif
