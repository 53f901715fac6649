/* Lemma 2 on random tabular games of two agents, with exact values. */
#include "support/test.h"
#include "train/equations.h"

enum { STATES = 4, AGENTS = 2, JOINT = 4, SWEEPS = 400 };

typedef struct game {
    double gamma, cost[STATES][JOINT], next[STATES][JOINT][STATES];
} game;

typedef struct tabular_policy {
    double first[AGENTS][STATES]; /* The probability of action 0. */
} tabular_policy;

static double chance(const tabular_policy *policy, int state, int joint) {
    double product = 1;
    for (int agent = 0; agent < AGENTS; agent++)
        product *=
            joint >> agent & 1 ? 1 - policy->first[agent][state] : policy->first[agent][state];
    return product;
}

static double quality(const game *rules, const double signal[STATES][JOINT], const double *values,
                      int state, int joint) {
    double sum = signal[state][joint];
    for (int next = 0; next < STATES; next++)
        sum += rules->gamma * rules->next[state][joint][next] * values[next];
    return sum;
}

/* The discounted sum of a signal from each state. */
static void solve(double *values, const game *rules, const double signal[STATES][JOINT],
                  const tabular_policy *policy) {
    memset(values, 0, STATES * sizeof *values);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int state = 0; state < STATES; state++) {
            double sum = 0;
            for (int joint = 0; joint < JOINT; joint++)
                sum += chance(policy, state, joint) * quality(rules, signal, values, state, joint);
            values[state] = sum;
        }
    }
}

static void draw_game(game *rules, uint64_t *random) {
    rules->gamma = e2c_random_uniform(random, 0.05f, 0.9f);
    for (int state = 0; state < STATES; state++) {
        for (int joint = 0; joint < JOINT; joint++) {
            double *next = rules->next[state][joint], sum = 0;
            rules->cost[state][joint] = e2c_random_below(random, 2);
            for (int i = 0; i < STATES; i++)
                sum += next[i] = pow(e2c_random_uniform(random, 0.01f, 1), 4);
            for (int i = 0; i < STATES; i++)
                next[i] /= sum;
        }
    }
}

/* Returns the sum over agents of their largest KL divergence. */
static double draw_policies(tabular_policy *old, tabular_policy *new, uint64_t *random) {
    double reach = pow(10, e2c_random_uniform(random, -3, 0)), summed_kl = 0;
    for (int agent = 0; agent < AGENTS; agent++) {
        double largest = 0;
        for (int state = 0; state < STATES; state++) {
            double p = old->first[agent][state] = e2c_random_uniform(random, 0.05f, 0.95f);
            double q = new->first[agent][state] =
                p + reach *(e2c_random_uniform(random, 0.01f, 0.99f) - p);
            largest = fmax(largest, p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)));
        }
        summed_kl += largest;
    }
    return summed_kl;
}

START_TEST(the_bound_covers_the_rise_in_cost) {
    uint64_t random = 2025;
    int needed_the_kl_term = 0;
    for (int round = 0; round < 300; round++) {
        game rules;
        tabular_policy old, new;
        draw_game(&rules, &random);
        double summed_kl = draw_policies(&old, &new, &random);
        double before[STATES], after[STATES], surrogate[STATES], terms[STATES][JOINT], largest = 0;
        solve(before, &rules, rules.cost, &old);
        solve(after, &rules, rules.cost, &new);
        for (int state = 0; state < STATES; state++) {
            for (int joint = 0; joint < JOINT; joint++) {
                double advantage =
                    quality(&rules, rules.cost, before, state, joint) - before[state];
                largest = fmax(largest, fabs(advantage));
                terms[state][joint] = surrogate_cost(
                    chance(&new, state, joint) / chance(&old, state, joint), advantage);
            }
        }
        solve(surrogate, &rules, terms, &old);
        double rise = after[0] - before[0];
        ck_assert_double_le(rise,
                            lemma2_bound(surrogate[0], largest, rules.gamma, summed_kl) + 1e-12);
        needed_the_kl_term += rise > surrogate[0];
    }
    ck_assert_int_gt(needed_the_kl_term, 50);
}
END_TEST

START_TEST(the_bound_matches_a_worked_value) {
    ck_assert_double_eq_tol(lemma2_bound(0.5, 2, 0.9, 0.01), 0.5 + 720 * 0.01, 1e-9);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_bound_covers_the_rise_in_cost);
    tcase_add_test(tests, the_bound_matches_a_worked_value);
}
