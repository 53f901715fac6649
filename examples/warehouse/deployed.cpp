/* Runs the warehouse on the exported policy.c alone, as robots would: there is no libe2c here.
 * It works one shift for each seed on its input. Those of the test repeat the test's shifts. */
#include "floor.hpp"

#define POLICY_DECLARATIONS_ONLY
#include "policy.c" // NOLINT(bugprone-suspicious-include): the file is its own header.

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

struct Totals {
    double loads, contacts, energy;
};

void check(policy_status status) {
    if (status != POLICY_OK)
        throw std::runtime_error("the policy failed with status " + std::to_string(status));
}

void work_shift(Totals &totals, policy_agent *agents, uint64_t seed) {
    Floor floor;
    floor.reset(seed);
    for (int robot = 0; robot < Floor::ROBOTS; robot++)
        policy_reset(&agents[robot], seed); /* Once in each shift, with a new seed. */
    for (int step = 0; step < Floor::SHIFT_STEPS; step++) {
        float observation[Floor::OBSERVATION_SIZE], controls[Floor::ROBOTS * Floor::CONTROLS];
        for (int robot = 0; robot < Floor::ROBOTS; robot++) {
            floor.observe(observation, robot);
            float *own = &controls[robot * Floor::CONTROLS];
            check(policy_act(nullptr, own, &agents[robot], observation, nullptr));
        }
        floor.step(controls);
        for (int robot = 0; robot < Floor::ROBOTS; robot++) {
            totals.loads += floor.work(robot).loads / Floor::ROBOTS;
            totals.contacts += floor.work(robot).contacts;
            totals.energy += floor.work(robot).energy;
        }
    }
}

} // namespace

int main() try {
    policy_agent agents[Floor::ROBOTS];
    for (int robot = 0; robot < Floor::ROBOTS; robot++)
        check(policy_init(&agents[robot], robot, POLICY_TESTED));
    Totals totals = {};
    int shifts = 0;
    for (uint64_t seed = 0; std::cin >> seed; shifts++)
        work_shift(totals, agents, seed);
    if (shifts == 0)
        throw std::runtime_error("usage: deployed <SEEDS");
    std::printf("On the exported C, over %d shifts: loads %.3f, contacts %.2f, energy %.2f\n",
                shifts, totals.loads / shifts, totals.contacts / shifts, totals.energy / shifts);
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::fprintf(stderr, "warehouse: %s\n", error.what());
    return EXIT_FAILURE;
}
