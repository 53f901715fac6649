/* A host that is linked to neither the library nor OpenBLAS, and loads them with a plug-in. */
#include "host/life.h"
#include "host/process.h"

#include <dlfcn.h>

static uint64_t load_live_and_unload(void) {
    char path[512];
    snprintf(path, sizeof path, "%s/tests/host/life.so", getenv("E2C_BUILD") ?: "build");
    void *plugin = dlopen(path, RTLD_NOW);
    ck_assert_msg(plugin, "%s", dlerror());
    void (*live)(life * self) = (void (*)(life *))dlsym(plugin, "life_live");
    life self = {new_directory(), "rover",
                 .keys = "threads = 2\nactor.layers = dense8\nkernels = openblas"};
    live(&self);
    ck_assert_str_eq(self.failure, "");
    ck_assert_int_eq(dlclose(plugin), 0);
    ck_assert_ptr_null(dlopen("libe2c.so.1", RTLD_NOW | RTLD_NOLOAD));
    return self.digest;
}

START_TEST(the_library_unloads_and_loads_again) {
    int descriptors = count_descriptors();
    uint64_t first = load_live_and_unload();
    int threads = count_threads(); /* A sanitizer may have started one. */
    for (int i = 0; i < 5; i++)
        ck_assert_uint_eq(load_live_and_unload(), first);
    ck_assert_int_eq(count_descriptors(), descriptors);
    assert_threads_return_to(threads);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_library_unloads_and_loads_again);
}
