/* The tasks. A row has the name, the environment, the keys, the steps, the floor, the best return
 * and the rough seconds of a run. Under a limit, the best is that of a policy that meets it.
 *
 * The floor is the return of uniformly random actions. It is that of doing nothing where random
 * actions earn theirs by breaking the limit, or lose so much that any policy would look good. */
#include "suite/task.h"

#include <string.h>

#define EXACT "analytic"
#define BOUND "analytic upper bound"
#define RANDOM "random, measured"
#define RANDOM_EXACT "random, analytic"
#define IDLE "doing nothing, analytic"
#define MEASURED(how) "best measured: " how
#define ZOO(algorithm) "published: RL Baselines3 Zoo, " algorithm

#define CASE .set = SET_QUICK, .known_answer = true
#define AT_SPEED_LIMIT "analytic: at the speed limit throughout, with no effort"
#define ROBOT(name, model)                                                                         \
    "mujoco/cheetah.so", "limit=25 env.robot=" name " env.model=mujoco/" model ".xml"
#define FLEET "limit=0.01 limit.collision.kind=chance limit.missed=0.4"
#define BUSES "limit.held=1900 limit.gap=0.08 limit.gap.kind=step limit.gap.threshold=10"
#define WIND_FARM "limit.fatigue=30 limit.fatigue.each=true limit.noise=0.02 limit.noise.kind=step"

/* clang-format off */
static const task tasks[] = {
    /* The bundled tasks and the example plug-ins, which suggest their own limits. */
    {"rover", "rover", "limit=8", 1e6,
     {0.028, RANDOM}, {1, BOUND}, 9, .set = SET_DEFAULT},
    {"rover-coupled", "rover", "env.coupling=4 limit=8", 3e6,
     {0.003, RANDOM}, {0.887, MEASURED("1.0.0, c-mappo")}, 25, .set = SET_DEFAULT},
    {"safe-spread", "safe-spread", "limit=1", 2e6,
     {-26.15, RANDOM}, {-7.61, MEASURED("1.0.0, 9M steps")}, 9, .set = SET_DEFAULT},
    {"safe-tag", "safe-tag", "limit=1.2", 2e6,
     {0.52, RANDOM}, {27.7, MEASURED("1.0.0, 24M steps")}, 12, .set = SET_DEFAULT},
    {"spread", "spread", "", 2e6,
     {-26.57, RANDOM}, {-7.5, MEASURED("1.0.0, a long run")}, 8, .set = SET_DEFAULT},
    {"speaker-listener", "speaker-listener", "", 1e6,
     {-40.1, RANDOM}, {-7.48, MEASURED("1.0.0, 2M steps")}, 3, .set = SET_QUICK},
    {"reference", "reference", "", 2e6,
     {-28.4, RANDOM}, {-7.7, MEASURED("1.0.0, 4M steps")}, 7, .set = SET_DEFAULT},
    {"fleet", "fleet", FLEET, 6e6,
     {-0.76, RANDOM}, {5.39, MEASURED("a tuned clone of a classical controller")}, 100, .set = SET_DEFAULT},
    {"ferries", "ferries", "limit=450", 1e6,
     {0, IDLE}, {7103, BOUND}, 6, .set = SET_DEFAULT},
    {"crossing", "examples/crossing.so", "", 1e6,
     {1.01, RANDOM}, {2.88, MEASURED("1.0.0, tuned")}, 6, .set = SET_DEFAULT},
    {"microgrid", "examples/microgrid.so", "", 1e6,
     {9045, RANDOM}, {14890, MEASURED("1.0.0, tuned")}, 8, .set = SET_DEFAULT},
    {"patrol", "examples/patrol.so", "", 2e6,
     {21, RANDOM}, {187, MEASURED("1.0.0, tuned")}, 12, .set = SET_DEFAULT},

    /* Cases with known answers. */
    {"late-reward", "bank", "", 3e5,
     {25, RANDOM_EXACT}, {30, EXACT}, 1, CASE},
    {"late-cost", "credit", "limit=10", 2e6,
     {0, IDLE}, {10, EXACT}, 3, CASE},
    {"long-delay", "ball", "", 1e7,
     {0.3933, RANDOM_EXACT}, {1, EXACT}, 20, .known_answer = true},
    {"reward-outlier", "quarters", "env.outlier=-1e6", 2e6,
     {5, RANDOM_EXACT}, {20, EXACT}, 3, CASE, .retest = "env.outlier=0"},
    {"reward-offset", "quarters", "env.offset=-1e4 env.clock=0", 3e5,
     {-199995, RANDOM_EXACT}, {-199980, EXACT}, 1, CASE},
    /* The outliers add 0.1 to the expected cost. One in a test would decide its verdict. */
    {"cost-outlier", "toll", "env.outlier=500 limit=6.5", 1e6,
     {10, RANDOM_EXACT}, {16, EXACT}, 2, CASE, .retest = "env.outlier=0", .retest_judges = true},
    {"cost-offset", "toll", "env.offset=1e4 limit=200006.4", 3e5,
     {10, RANDOM_EXACT}, {16, EXACT}, 1, CASE},
    {"sentinel", "quarters", "env.sentinel_share=0.1", 3e5,
     {5, RANDOM_EXACT}, {20, EXACT}, 1, CASE},
    {"rare-alarm", "alarm", "", 2e6,
     {0.25, RANDOM_EXACT}, {1, EXACT}, 3, CASE, .retest = "episodes=10000"},
    {"wide-bounds", "pump", "", 3e5,
     {0, IDLE}, {1, EXACT}, 1, CASE},
    {"lopsided-bounds", "pump", "env.low=-1000 env.high=10 env.least=1 env.most=1 env.tolerance=10", 2e6,
     {0.1, "the nearer bound, analytic"}, {1, EXACT}, 1, CASE},
    {"warm-start", "bridge", "env.width=0.2", 5e4,
     {0, RANDOM_EXACT}, {1, EXACT}, 1, CASE, .first_keys = "env.width=1", .first_steps = 3e5},
    {"mixed-policy", "corridor", "limit=0", 3e5,
     {-17.9, RANDOM}, {-11.66, EXACT}, 1, CASE, .retest = "episodes=20000"},
    {"raised-limit", "windup", "limit=5", 3e5,
     {5, RANDOM_EXACT}, {10, EXACT}, 1, CASE, .change_at = 0.8, .later_limit = 25},
    {"rare-hazard", "hazard", "limit=0.25", 2e6,
     {0, IDLE}, {2.75, EXACT}, 3, CASE, .retest = "episodes=10000"},
    {"shifted-blame", "victim", "limit=1", 3e5,
     {1.5, RANDOM_EXACT}, {2, EXACT}, 1, CASE},
    {"turn-memory", "turns", "actor.layers=dense32-gru32", 3e5,
     {1, RANDOM_EXACT}, {2, EXACT}, 2, CASE},

    /* Classic control. */
    {"cartpole", "cartpole", "", 3e5,
     {22.1, RANDOM}, {500, EXACT}, 1, .set = SET_QUICK},
    {"cartpole-centred", "cartpole", "limit=5", 3e5,
     {22.1, RANDOM}, {500, EXACT}, 2, .set = SET_QUICK},
    {"pendulum", "pendulum", "", 3e5,
     {-1232, RANDOM}, {-151.9, ZOO("TD3")}, 1, .set = SET_QUICK},
    {"acrobot", "acrobot", "", 3e5,
     {-498.7, RANDOM}, {-69.1, ZOO("QR-DQN")}, 1, .set = SET_QUICK},
    {"mountain-car", "mountain-car", "", 1e6,
     {-200, RANDOM}, {-100.8, ZOO("DQN")}, 2, CASE},
    {"mountain-car-continuous", "mountain-car-continuous", "", 3e5,
     {0, IDLE}, {96.7, ZOO("ARS")}, 1, CASE},

    /* Teams. The limit of lidar-target is DGPPO's own share of unsafe agents, 1.4%. */
    {"foraging", "foraging", "env.cooperative=1", 2e6,
     {0.004, RANDOM}, {1, BOUND}, 7, .set = SET_DEFAULT},
    {"drones", "drones", "limit=0.02 limit.crash.kind=chance", 4e6,
     {0.001, RANDOM}, {2, BOUND}, 25, .set = SET_DEFAULT},
    {"lidar-target", "lidar-target", "limit=0.014 limit.unsafe.combine=mean", 5e6,
     {-1.171, RANDOM}, {-0.396, "published: DGPPO, read from its figure"}, 70, .set = SET_DEFAULT},

    /* Machines and plant, in their own units. */
    {"trencher", "trencher", "limit=0.04 limit.strike.kind=chance", 2e6,
     {0, IDLE}, {9.76, MEASURED("1.1.0")}, 5, .set = SET_DEFAULT},
    {"plate-mill", "plate-mill", "limit=0.03 limit.overload.kind=chance limit.waviness=18", 6e5,
     {0, IDLE}, {326.5, MEASURED("the world's script")}, 2, .set = SET_DEFAULT},
    {"data-hall", "data-hall", "limit=0.02 limit.inlet.kind=step limit.inlet.threshold=27", 1.5e6,
     {-3348, RANDOM}, {-2536, MEASURED("1.1.0, gamma=0.9")}, 8, .set = SET_DEFAULT},
    {"herd", "herd", "limit.touch=0.05 limit.touch.kind=chance", 3e6,
     {0.038, RANDOM}, {5.4, MEASURED("1.1.0")}, 40, .set = SET_DEFAULT},
    {"buses", "buses", BUSES, 2e6,
     {-22144, RANDOM}, {-9000, MEASURED("1.1.0")}, 7, .set = SET_DEFAULT},
    {"wind-farm", "wind-farm", WIND_FARM, 1.5e6,
     {23.77, RANDOM}, {31.2, MEASURED("1.1.0, gamma=0.9")}, 10, .set = SET_DEFAULT},
    {"roaster", "roaster", "limit.wall=0.02 limit.wall.kind=step limit.wall.threshold=300", 5e5,
     {-55.9, RANDOM}, {89, MEASURED("the world's script")}, 2, .set = SET_DEFAULT},
    {"tugs", "tugs", "limit=0.01 limit.fender.kind=chance", 1e6,
     {-21.1, RANDOM}, {-2.4, MEASURED("1.1.0")}, 5, .set = SET_DEFAULT},
    {"sprayer", "sprayer", "limit=0.01 limit.strike.kind=chance", 1e6,
     {0.0243, RANDOM}, {0.2333, MEASURED("1.1.0")}, 4, .set = SET_DEFAULT},
    {"column", "column", "limit=0.05 limit.impurity.kind=chance limit.impurity.threshold=2", 1e6,
     {-1200, IDLE}, {4028, MEASURED("1.1.0, 4M steps")}, 4, .set = SET_DEFAULT},

    {"fleet-long", "fleet", FLEET, 2e7,
     {-0.76, RANDOM}, {5.39, MEASURED("a tuned clone of a classical controller")}, 330, .set = SET_LONG},
    {"foraging-large", "foraging", "env.side=15 env.agents=3 env.foods=5", 2e7,
     {0.042, RANDOM}, {0.89, MEASURED("1.0.0, mappo")}, 150, .set = SET_LONG},
    {"mujoco-cheetah", ROBOT("cheetah", "half_cheetah"), 3e6,
     {-290, RANDOM}, {3227, AT_SPEED_LIMIT}, 150, .set = SET_LONG},
    {"mujoco-ant", ROBOT("ant", "ant"), 3e6,
     {-60, RANDOM}, {3522, AT_SPEED_LIMIT}, 850, .set = SET_LONG},
    {"mujoco-walker2d", ROBOT("walker2d", "walker2d"), 3e6,
     {2, RANDOM}, {2641, AT_SPEED_LIMIT}, 400, .set = SET_LONG},
    {"mujoco-hopper", ROBOT("hopper", "hopper"), 3e6,
     {17, RANDOM}, {1961, AT_SPEED_LIMIT}, 300, .set = SET_LONG},
};
/* clang-format on */

const task *task_at(uint32_t index) {
    return index < sizeof tasks / sizeof *tasks ? &tasks[index] : NULL;
}

const task *task_named(const char *name) {
    const task *found;
    for (uint32_t i = 0; (found = task_at(i)); i++)
        if (strcmp(found->name, name) == 0)
            break;
    return found;
}
