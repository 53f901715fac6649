/* Which of a plug-in's libraries count as its own, on Linux. */
#include "platform/modules.h"
#include "support/test.h"

#include <link.h>

static bool counts(char *name) {
    char path[PATH_SIZE];
    return module_locate(path, &(struct link_map){.l_name = name});
}

START_TEST(only_the_systems_directories_are_left_out) {
    ck_assert(!counts("/lib/x86_64-linux-gnu/libm.so.6") && !counts("/usr/lib64/libm.so.6"));
    ck_assert(counts("/usr/local/lib/libphysics.so") && counts("/libs/libphysics.so"));
    ck_assert(counts("/library/simulator/libphysics.so"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_the_systems_directories_are_left_out);
}
