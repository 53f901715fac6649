/* The part of e2c.hpp that needs no environment: errors, handles, settings and policies. */
#ifndef E2C_BASE_HPP
#define E2C_BASE_HPP

#include "e2c.h"

#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace e2c {

class Error : public std::runtime_error {
  public:
    Error(e2c_status status, const std::string &message) : runtime_error(message), code(status) {}
    e2c_status status() const noexcept {
        return code;
    }

  private:
    e2c_status code;
};

/* Turns the status of any C call into an exception. */
inline void check(e2c_status status) {
    if (status != E2C_OK)
        throw Error(status, e2c_error_message());
}

/* Throws on every rank if any brings a failure. From a `catch`, bring `e2c_fail(error.what())`. */
inline void agree(const e2c_hooks &hooks, e2c_status status = E2C_OK) {
    check(e2c_ranks_agree(&hooks, status));
}

struct Destroy {
    void operator()(e2c_agent *handle) const {
        e2c_agent_destroy(handle);
    }
    void operator()(e2c_check *handle) const {
        e2c_check_destroy(handle);
    }
    void operator()(e2c_config *handle) const {
        e2c_config_destroy(handle);
    }
    void operator()(e2c_constraints *handle) const {
        e2c_constraints_destroy(handle);
    }
    void operator()(e2c_entropy *handle) const {
        e2c_entropy_destroy(handle);
    }
    void operator()(e2c_env *handle) const {
        e2c_env_destroy(handle);
    }
    void operator()(e2c_evaluator *handle) const {
        e2c_evaluator_destroy(handle);
    }
    void operator()(e2c_job *handle) const {
        e2c_job_destroy(handle);
    }
    void operator()(e2c_policy *handle) const {
        e2c_policy_destroy(handle);
    }
    void operator()(e2c_sweep *handle) const {
        e2c_sweep_destroy(handle);
    }
    void operator()(e2c_trainer *handle) const {
        e2c_trainer_destroy(handle);
    }
};

template <class T> using Handle = std::unique_ptr<T, Destroy>;

/* Owns the result of any C constructor: `create(e2c_entropy_create, team, 8, config.get())`. */
template <class T, class... Parameters, class... Arguments>
Handle<T> create(e2c_status (*construct)(T **, Parameters...), Arguments... arguments) {
    T *handle = nullptr;
    check(construct(&handle, arguments...));
    return Handle<T>(handle);
}

namespace detail {

/* Carries an exception around the C frames between a callback and the library's caller. */
class Relay {
  public:
    /* Runs the body of a callback. */
    template <class Body> e2c_status guard(Body body) noexcept {
        try {
            body();
            return E2C_OK;
        } catch (const std::exception &error) {
            return hold(error.what());
        } catch (...) {
            return hold("an exception that is not a std::exception");
        }
    }

    /* Runs a call of the library, and throws what its callbacks threw. */
    template <class Call> void run(Call call) {
        take(); /* Left by a direct C call, whose caller got a status instead. */
        const e2c_status status = call();
        if (std::exception_ptr thrown = take())
            std::rethrow_exception(thrown);
        check(status);
    }

  private:
    e2c_status hold(const char *message) {
        const std::lock_guard<std::mutex> lock(mutex);
        if (!held)
            held = std::current_exception();
        return e2c_fail(message);
    }

    std::exception_ptr take() {
        const std::lock_guard<std::mutex> lock(mutex);
        std::exception_ptr taken;
        std::swap(taken, held);
        return taken;
    }

    std::mutex mutex;
    std::exception_ptr held;
};

template <class Function, class Argument> struct Callback {
    Relay &relay;
    Function &function;

    static e2c_status call(const Argument *argument, void *user) noexcept {
        Callback &self = *static_cast<Callback *>(user);
        return self.relay.guard([&] { self.function(*argument); });
    }
};

} // namespace detail

/* Owns its settings, or borrows those of a C caller. A copy always owns. */
class Config {
  public:
    Config() : owned(create(e2c_config_create)) {}
    explicit Config(e2c_config *borrowed) : lent(borrowed) {}
    Config(const Config &other) : owned(create(e2c_config_copy, other.get())) {}
    Config(Config &&) = default;
    Config &operator=(Config other) {
        return owned.swap(other.owned), lent = other.lent, *this;
    }
    e2c_config *get() const {
        return owned ? owned.get() : lent;
    }

    Config &set(const std::string &key, const std::string &value) {
        return check(e2c_config_set(get(), key.c_str(), value.c_str())), *this;
    }
    Config &set(const std::string &key, double value) {
        return check(e2c_config_set_number(get(), key.c_str(), value)), *this;
    }
    /* Takes "key=value", as on a command line. */
    Config &set(const std::string &assignment) {
        return check(e2c_config_assign(get(), assignment.c_str())), *this;
    }
    Config &suggest(const std::string &key, const std::string &value) {
        return check(e2c_config_suggest(get(), key.c_str(), value.c_str())), *this;
    }
    Config &suggest(const std::string &key, double value) {
        return suggest(key, Config().set(key, value).text(key));
    }
    /* For tasks: declares an `env.` key with its default, and gives the value in force. */
    int32_t declare_integer(const std::string &key, int32_t value, int32_t least, int32_t most) {
        return check(e2c_config_declare_integer(&value, get(), key.c_str(), least, most)), value;
    }
    double declare_number(const std::string &key, double value, double least, double most) {
        return check(e2c_config_declare_number(&value, get(), key.c_str(), least, most)), value;
    }
    std::string declare_text(const std::string &key, const std::string &initial) {
        const char *value = initial.c_str();
        return check(e2c_config_declare_text(&value, get(), key.c_str())), value;
    }
    Config &read(const std::string &path) {
        return check(e2c_config_read(get(), path.c_str())), *this;
    }
    Config &set_hooks(const e2c_hooks &hooks) {
        return check(e2c_config_set_hooks(get(), &hooks)), *this;
    }
    std::string text(const std::string &key) const {
        const char *value = nullptr;
        return check(e2c_config_get(&value, get(), key.c_str())), value;
    }
    double number(const std::string &key) const {
        double value = 0;
        return check(e2c_config_get_number(&value, get(), key.c_str())), value;
    }

  private:
    Handle<e2c_config> owned;
    e2c_config *lent = nullptr;
};

/* Borrowed, like the pointer inside. */
class Metrics {
  public:
    explicit Metrics(const e2c_metrics *borrowed) : metrics(borrowed) {}
    const e2c_metrics *get() const {
        return metrics;
    }
    double operator[](const std::string &name) const {
        double value = 0;
        return check(e2c_metrics_get(&value, metrics, name.c_str())), value;
    }

  private:
    const e2c_metrics *metrics;
};

/* Borrowed from its trainer or evaluator. */
class Verdict {
  public:
    explicit Verdict(const e2c_verdict *borrowed) : verdict(borrowed) {
        if (!verdict)
            throw Error(E2C_ERROR_STATE, "there is no verdict until the test is complete");
    }
    const e2c_verdict *get() const {
        return verdict;
    }
    bool met() const {
        return e2c_verdict_met(verdict) != 0;
    }
    e2c_outcome outcome() const {
        return e2c_verdict_outcome(verdict);
    }
    /* Null past the last. */
    const e2c_finding *finding(uint32_t index) const {
        return e2c_verdict_finding(verdict, index);
    }
    const e2c_finding *measure(uint32_t index) const {
        return e2c_verdict_measure(verdict, index);
    }
    const e2c_episode *episode(uint32_t index) const {
        return e2c_verdict_episode(verdict, index);
    }
    Metrics metrics() const {
        return Metrics(e2c_verdict_metrics(verdict));
    }
    double severity() const {
        return e2c_verdict_severity(verdict);
    }
    std::string text() const {
        return e2c_verdict_text(verdict);
    }
    std::string json() const {
        return e2c_verdict_json(verdict);
    }

  private:
    const e2c_verdict *verdict;
};

class Env;

/* Owns a policy that it loaded, and borrows one that a trainer gave. */
class Policy {
  public:
    explicit Policy(const std::string &path, const Config &config = Config())
        : owned(create(e2c_policy_load, path.c_str(), config.get())), policy(owned.get()) {}
    explicit Policy(const e2c_policy *borrowed) : policy(borrowed) {}
    const e2c_policy *get() const {
        return policy;
    }

    /* Gives `config` the limits and other keys of this policy's own test. */
    void recall(Config &config) const {
        check(e2c_policy_recall(config.get(), policy));
    }
    void recall(Config &config, uint32_t parts) const {
        check(e2c_policy_recall_keys(config.get(), policy, parts));
    }

    /* Records a later test, in a policy that was loaded. */
    void add_verdict(const Verdict &verdict, const Env &env, const Config &config,
                     const char *note = nullptr);
    /* Null past the last. */
    const char *verdict_json(uint32_t index = 0) const {
        return e2c_policy_verdict_json_at(policy, index);
    }
    const char *conditions_json(uint32_t index = 0) const {
        return e2c_policy_conditions_json_at(policy, index);
    }

    void save(const std::string &path) const {
        check(e2c_policy_save(policy, path.c_str()));
    }
    void export_c(const std::string &path, const std::string &prefix = "policy") const {
        check(e2c_policy_export(policy, path.c_str(), prefix.c_str()));
    }
    void export_onnx(const std::string &path, uint32_t actor = 0,
                     e2c_action_mode mode = E2C_ACTIONS_TESTED) const {
        check(e2c_policy_export_onnx(policy, path.c_str(), actor, mode));
    }
    uint32_t actor_count() const {
        return e2c_policy_actor_count(policy);
    }
    uint32_t monitor_episodes() const {
        return e2c_policy_monitor_episodes(policy);
    }

  private:
    Handle<e2c_policy> owned;
    const e2c_policy *policy;
};

class Agent {
  public:
    Agent(const Policy &policy, uint32_t index, e2c_action_mode mode = E2C_ACTIONS_TESTED)
        : handle(create(e2c_agent_create, policy.get(), index, mode)) {}
    Agent(const Policy &policy, uint32_t group, uint32_t index, e2c_action_mode mode)
        : handle(create(e2c_agent_create_in_group, policy.get(), group, index, mode)) {}
    e2c_agent *get() const {
        return handle.get();
    }

    void reset(uint64_t seed) {
        e2c_agent_reset(get(), seed);
    }
    void skip(bool waiting) {
        e2c_agent_skip(get(), waiting);
    }
    void act(int32_t *choices, float *controls, const float *observation,
             const uint8_t *mask = nullptr) {
        check(e2c_agent_act(choices, controls, get(), observation, mask));
    }
    void act_with_entities(int32_t *choices, float *controls, const float *observation,
                           const float *const *entities, const uint32_t *counts,
                           const uint8_t *mask = nullptr) {
        check(e2c_agent_act_with_entities(choices, controls, get(), observation, entities, counts,
                                          mask));
    }
    /* The novelty: above 1, fall back. */
    float monitor(const float *observation, const float *const *entities = nullptr,
                  const uint32_t *counts = nullptr) {
        float novelty;
        check(e2c_agent_monitor(&novelty, get(), observation, entities, counts));
        return novelty;
    }

  private:
    Handle<e2c_agent> handle;
};

} // namespace e2c

#endif
