/* The report on a run, an evaluation, a sweep or a directory of sweeps. It needs only files. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "../console.h"

/* Writes report.html in the directory, and names it. */
outcome report_write(const char *directory);

#endif
