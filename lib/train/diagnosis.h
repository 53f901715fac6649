/* What a run says of itself in words: why it went wrong, and what `auto` came to. */
#ifndef TRAIN_DIAGNOSIS_H
#define TRAIN_DIAGNOSIS_H

#include <e2c/trainer.h>

enum { MOST_SYMPTOMS = 3, SYMPTOM_SIZE = 512, MOST_AUTOMATIC_KEYS = 16, SETTING_SIZE = 48 };

typedef struct diagnosis {
    uint32_t symptom_count, setting_count;
    char symptoms[MOST_SYMPTOMS][SYMPTOM_SIZE];
    struct {
        const char *key;
        char value[SETTING_SIZE];
    } settings[MOST_AUTOMATIC_KEYS];
} diagnosis;

/* Brings the trainer's diagnosis up to date. It has symptoms only once there is a verdict. */
void diagnose(e2c_trainer *self);

#endif
