/* The constraint and entropy modules alone, around a learner that is not the library's.
 *
 * Two couriers earn 1 for each step spent at the far end of a corridor. A sprint covers two cells,
 * but the team may sprint only 4 times per episode. The entropy reward leads them to the far end,
 * and the multiplier sets the price of a sprint. The learner is REINFORCE on a table. */
#include <e2c/constraint.h>
#include <e2c/entropy.h>
#include <e2c/random.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { AGENTS = 2, CELLS = 15, STEPS = 20, EPISODES = 64, ITERATIONS = 600 };
enum { STAY, BACK, FORWARD, SPRINT, ACTIONS };

typedef struct move {
    int cell, action;
    double payoff;
} move;

typedef struct learner {
    double logits[CELLS][ACTIONS], baselines[STEPS][CELLS];
    double entropy_weight, reward, sprints;
    uint64_t random;
    e2c_constraints *constraints;
    e2c_entropy *entropy;
} learner;

static void check(e2c_status status) {
    if (status != E2C_OK) {
        fprintf(stderr, "%s\n", e2c_error_message());
        exit(EXIT_FAILURE);
    }
}

static double probability(const double *logits, int action) {
    double total = 0;
    for (int other = 0; other < ACTIONS; other++)
        total += exp(logits[other] - logits[action]);
    return 1 / total;
}

static int choose(learner *self, int cell) {
    double draw = e2c_random_uniform(&self->random, 0, 1);
    int action = 0;
    while (action < ACTIONS - 1 && (draw -= probability(self->logits[cell], action)) > 0)
        action++;
    return action;
}

static void play(move moves[STEPS][AGENTS], learner *self) {
    static const int strides[ACTIONS] = {[BACK] = -1, [FORWARD] = 1, [SPRINT] = 2};
    float cells[AGENTS] = {0};
    check(e2c_constraints_begin(self->constraints, 0));
    check(e2c_entropy_begin(self->entropy, 0, cells, NULL, NULL));
    for (int step = 0; step < STEPS; step++) {
        float costs[AGENTS], signals[AGENTS], novelty[AGENTS];
        for (int agent = 0; agent < AGENTS; agent++) {
            int cell = (int)cells[agent], action = choose(self, cell);
            moves[step][agent] = (move){cell, action, 0};
            cells[agent] = fminf(fmaxf((float)(cell + strides[action]), 0), CELLS - 1);
            costs[agent] = action == SPRINT;
        }
        check(e2c_constraints_step(signals, self->constraints, 0, costs));
        check(e2c_entropy_step(novelty, self->entropy, 0, cells, NULL, NULL, NULL));
        for (int agent = 0; agent < AGENTS; agent++) {
            double reward = cells[agent] == CELLS - 1;
            double price = e2c_constraints_multiplier(self->constraints, 0, agent);
            moves[step][agent].payoff =
                reward + self->entropy_weight * novelty[agent] - price * signals[agent];
            self->reward += reward / EPISODES;
            self->sprints += costs[agent] / EPISODES;
        }
    }
    check(e2c_constraints_end(self->constraints, 0));
}

static void reinforce(learner *self, move moves[STEPS][AGENTS], int agent) {
    double to_go = 0;
    for (int step = STEPS - 1; step >= 0; step--) {
        const move *made = &moves[step][agent];
        double *logits = self->logits[made->cell], *baseline = &self->baselines[step][made->cell];
        to_go += made->payoff;
        double advantage = to_go - *baseline, slopes[ACTIONS];
        *baseline += 0.05 * advantage;
        for (int action = 0; action < ACTIONS; action++)
            slopes[action] = (action == made->action) - probability(logits, action);
        for (int action = 0; action < ACTIONS; action++)
            logits[action] += 0.003 * advantage * slopes[action];
    }
}

static void create_modules(learner *self) {
    e2c_group couriers = {.struct_size = sizeof couriers,
                          .agent_count = AGENTS,
                          .observation_size = 1,
                          .choice_count = 1,
                          .choice_sizes = (const uint32_t[]){ACTIONS}};
    e2c_cost sprint = {.struct_size = sizeof sprint, .name = "sprint"};
    e2c_team team = {sizeof team, &couriers, &sprint, .group_count = 1, .cost_count = 1};
    e2c_config *config;
    check(e2c_config_create(&config));
    check(e2c_config_set(config, "limit.sprint", "4"));
    check(e2c_config_set(config, "entropy.estimator", "count"));
    /* The multiplier's gains suit the learner, and this one is slow. */
    check(e2c_config_set(config, "multiplier.rate", "0.02"));
    check(e2c_config_set(config, "multiplier.proportional", "1"));
    check(e2c_constraints_create(&self->constraints, &team, 1, config));
    check(e2c_entropy_create(&self->entropy, &team, 1, config));
    e2c_config_destroy(config);
}

int main(void) {
    learner self = {.random = 1};
    create_modules(&self);
    for (int iteration = 1; iteration <= ITERATIONS; iteration++) {
        self.entropy_weight = fmax(1 - 2.0 * iteration / ITERATIONS, 0);
        self.reward = self.sprints = 0;
        for (int episode = 0; episode < EPISODES; episode++) {
            move moves[STEPS][AGENTS];
            play(moves, &self);
            for (int agent = 0; agent < AGENTS; agent++)
                reinforce(&self, moves, agent);
        }
        check(e2c_constraints_update(self.constraints));
        if (iteration == 1 || iteration % 100 == 0)
            printf("iteration %3d: reward %5.2f, sprints %5.2f of 4, multiplier %.2f\n", iteration,
                   self.reward, self.sprints, e2c_constraints_multiplier(self.constraints, 0, 0));
    }
    e2c_entropy_destroy(self.entropy);
    e2c_constraints_destroy(self.constraints);
    return EXIT_SUCCESS;
}
