#include "pace.h"

#include "console.h"

#include <inttypes.h>

void show_test_status(test_pace *pace, const e2c_test_progress *test, size_t index, size_t count) {
    bool begins = pace->time == 0 && !test->validating;
    if (begins)
        *pace = (test_pace){monotonic_seconds(), test->episodes};
    if (!status_due() && !(begins && count == 1))
        return;
    if (test->validating) {
        field turn =
            field_of("choosing the policy: %" PRIu64 " of %" PRIu64 " episodes for one candidate",
                     test->episodes, test->budget);
        status_show(1, &turn, 1);
        return;
    }
    double each = (monotonic_seconds() - pace->time) / (double)(test->episodes - pace->episodes);
    bool may_go_on = test->next_look < test->budget;
    field fields[] = {
        count > 1 ? field_of("condition %zu of %zu", index + 1, count) : field_of("testing"),
        field_of("%" PRIu64 " of %" PRIu64 " episodes", test->episodes, test->next_look),
        field_of("%s left", short_duration(each * (double)(test->next_look - test->episodes)).text),
        field_of("more if it is close, up to %" PRIu64, test->budget)};
    double share = (double)test->episodes / (double)test->next_look;
    status_show(((double)index + share) / (double)count, fields, may_go_on ? 4 : 3);
}
