/* One order for verdicts, so that hosts and the program agree on the worst of several. */
#include <e2c/verdict.h>
#include <math.h>

/* The arc tangent keeps any excess within its outcome's unit. */
static double finding_severity(const e2c_finding *finding) {
    double limit = finding->limit->value;
    double excess = finding->limit->at_least ? limit - finding->mean : finding->mean - limit;
    double level = finding->met ? 0 : finding->outcome == E2C_OUTCOME_OVER ? 2 : 1;
    return level + 0.5 + atan(limit != 0 ? excess / fabs(limit) : excess) / 4;
}

double e2c_verdict_severity(const e2c_verdict *verdict) {
    double severity = verdict && !e2c_verdict_met(verdict) ? 1 : 0;
    const e2c_finding *finding;
    for (uint32_t i = 0; (finding = e2c_verdict_finding(verdict, i)); i++)
        severity = fmax(severity, finding_severity(finding));
    return severity;
}
