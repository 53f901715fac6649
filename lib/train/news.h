/* How much a rollout's task reward has to teach, as a number of steps that bring news.
 *
 * A reward that is never positive, and that the actions alone predict, is a penalty on effort or
 * time. However dense it is, it says nothing of where to go. */
#ifndef TRAIN_NEWS_H
#define TRAIN_NEWS_H

#include "train/rollout.h"

/* Over all ranks. It is the number of steps that the reward's spread is in effect shared among: 1
 * for a lone outlier, and a third of the batch for a normal spread. */
e2c_status news_measure(double *news, const rollout_buffer *rollout, const e2c_hooks *hooks);

/* What a run remembers of the news. */
typedef struct news_history {
    double sum, rollouts;            /* Both fade. */
    double drought, longest_drought; /* Iterations in a row without any. */
} news_history;

void news_remember(news_history *self, double news);

/* Of recent rollouts. */
double news_mean(const news_history *self);

/* Scales the weight of the entropy reward. */
void news_weigh(schedule *now, const news_history *self, const plan *run);

/* Whether the multipliers still wait for the task to be found. */
bool news_awaited(const news_history *self, const plan *run, double progress);

/* The most that a multiplier may be. Only a task that has had a positive return has successes. */
double news_ceiling(const news_history *self, const plan *run, double progress,
                    double episode_length, double most_return);

/* Whether the search for the task's reward should start again from new weights. If so, its droughts
 * are forgotten. */
bool news_give_up(news_history *self, const plan *run, const schedule *now);

void news_serialise(archive *file, news_history *self);

#endif
