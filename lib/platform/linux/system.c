/* What POSIX leaves open, for Linux. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include "platform/cores.h"
#include "platform/disk.h"
#include "platform/linux/cgroup.h"
#include "platform/memory.h"
#include "platform/modules.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* One cpu_set_t has room for 1,024 cores, and the kernel refuses a set that is too small. */
enum { CORE_SETS = 8 };

uint32_t cores_available(void) {
    cpu_set_t allowed[CORE_SETS];
    long cores = sched_getaffinity(0, sizeof allowed, allowed) == 0
                     ? CPU_COUNT_S(sizeof allowed, allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t quota = cgroup_cores("/proc/self/mountinfo", "/proc/self/cgroup");
    if (cores < 1)
        return 1;
    return cores < quota ? (uint32_t)cores : quota;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool never_overcommits(void) {
    FILE *policy = disk_read_stream("/proc/sys/vm/overcommit_memory");
    if (!policy)
        return false;
    bool strict = fgetc(policy) == '2';
    fclose(policy);
    return strict;
}

bool memory_is_capped(void) {
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) || never_overcommits();
}

bool memory_has_room(size_t size) {
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

const void *module_of_plugin(void *plugin) {
    struct link_map *module = NULL;
    return dlinfo(plugin, RTLD_DI_LINKMAP, (void *)&module) == 0 ? module : NULL;
}

/* glibc has added the module's base to the address of its names, and musl has not. */
static const char *names_of(const struct link_map *module) {
    ElfW(Addr) address = 0;
    for (const ElfW(Dyn) *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            address = entry->d_un.d_ptr;
    return (const char *)(address < module->l_addr ? address + module->l_addr : address);
}

void module_list_needs(const void *module, void (*visit)(const void *need, void *user),
                       void *user) {
    const struct link_map *self = module;
    for (const ElfW(Dyn) *entry = self->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        void *need = dlopen(names_of(self) + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        if (need) {
            visit(module_of_plugin(need), user);
            dlclose(need);
        }
    }
}

bool module_locate(char path[PATH_SIZE], const void *module) {
    snprintf(path, PATH_SIZE, "%s", ((const struct link_map *)module)->l_name);
    static const char *const system_files[] = {"/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*"};
    for (size_t i = 0; i < sizeof system_files / sizeof *system_files; i++)
        if (fnmatch(system_files[i], path, 0) == 0)
            return false;
    return true;
}
