/* Which of a run's policies goes on to the test, and how it acts.
 *
 * Snapshots from the whole run each enter twice, sampled and greedy. They race by successive
 * halving (Karnin, Koren and Somekh, 2013): each round gives those that are left an equal part of
 * its episodes, and keeps the better half. */
#ifndef TRAIN_SELECTION_H
#define TRAIN_SELECTION_H

#include "eval/verdict.h"
#include "policy/policy.h"
#include "train/plan.h"

typedef struct selection_state {
    const plan *plan;
    uint32_t snapshot_count;
    e2c_policy *
        *snapshots; /* The one that the run began with, or else its peak; then the others. */
    uint8_t *taken; /* [snapshots] */
    struct entrant *entrants;     /* [snapshots][2] */
    struct clearance *clearances; /* [entrants][limits] */
    sightings *seen;              /* [entrants][rows of evidence] */
    bool fielded;                 /* The policy of the run is an entrant. */
    uint64_t round, rounds, playing;
    double cutoff, untrained_return;
    double peak_return, latest_return; /* In training. NaN unless the first snapshot is a peak. */
} selection_state;

/* Leaves the snapshots to selection_destroy, whatever its status. */
e2c_status selection_init(selection_state *self, arena *memory, const plan *run,
                          const e2c_team *agents, const e2c_config *config);
void selection_destroy(selection_state *self);

/* Takes a snapshot if one is due between these two shares of the run. */
void selection_offer(selection_state *self, const e2c_policy *policy, double from, double to);

/* After an iteration that `earned` so much within its limits, where the run's least was `least`.
 * Snapshots may all miss a skill that is found and lost again, so this keeps each clear high. */
void selection_note_return(selection_state *self, const e2c_policy *policy, double earned,
                           double least);

/* Leaves that peak out of the race, unless the run has fallen far from it. A run that a multiplier
 * has `held_back` gave that return up for a limit, which the peak met only by luck. */
void selection_judge_peak(selection_state *self, double least, bool held_back);

/* Starts the race, with `latest` as the last snapshot. False if it has no rival. If a limit forbids
 * a cost, sampling leaves out the unlikely alternatives. */
bool selection_start(selection_state *self, const e2c_policy *latest, bool forbidden,
                     double untrained_return, double episode_length);

/* How many episodes the entrant whose turn it is plays, and how it acts. */
uint32_t selection_episodes(const selection_state *self, double episode_length);
e2c_action_mode selection_mode(const selection_state *self);

/* Makes `policy` that entrant, and the latest again. Each does nothing if that is so already. */
void selection_field(selection_state *self, e2c_policy *policy);
void selection_withdraw(selection_state *self, e2c_policy *policy);

/* Takes in how it played. After the last turn this is true, and `policy` is the winner. */
bool selection_record(selection_state *self, e2c_policy *policy, const e2c_verdict *validation,
                      uint32_t test_episodes);

/* What the winner's episodes showed, as rows of evidence. */
const sightings *selection_sightings(const selection_state *self);

/* The winner's mean in validation. */
double selection_return(const selection_state *self);

bool selection_under_way(const selection_state *self);

/* For more training. A `first` policy replaces all snapshots, and only one that is clearly better
 * will beat it. */
void selection_reopen(selection_state *self, const e2c_policy *first);

/* The race, and the snapshots that have been taken. */
void selection_serialise(archive *file, selection_state *self);
void selection_serialise_snapshots(archive *file, selection_state *self);

#endif
