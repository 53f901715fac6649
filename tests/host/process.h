/* What the tests of a host share: a place for a life's files, and a look at the process. */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include "support/test.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Lasts as long as a scratch_path. */
static inline const char *new_directory(void) {
    char *made = mkdtemp((char *)scratch_path("life-XXXXXX"));
    ck_assert_ptr_nonnull(made);
    return made;
}

static inline int count_entries(const char *path) {
    DIR *directory = opendir(path);
    ck_assert_ptr_nonnull(directory);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static inline int count_descriptors(void) {
    return count_entries("/proc/self/fd");
}

static inline int count_threads(void) {
    return count_entries("/proc/self/task");
}

/* The kernel lists a thread for a moment after it has been joined. */
static inline void assert_threads_return_to(int count) {
    for (int waits = 0; waits < 1000 && count_threads() > count; waits++)
        usleep(10000);
    ck_assert_int_le(count_threads(), count);
}

#endif
