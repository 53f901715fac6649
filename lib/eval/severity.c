/* One order for verdicts, so that hosts and the program agree on the worst of several. */
#include <e2c/verdict.h>
#include <math.h>

static double finding_severity(const e2c_finding *finding) {
    double limit = finding->limit->value, excess = finding->mean - limit;
    excess *= finding->limit->at_least ? -1 : 1;
    double relative = limit != 0 ? excess / fabs(limit) : excess;
    return (finding->met ? 0 : finding->outcome == E2C_OUTCOME_OVER ? 2 : 1) + 0.5 + atan(relative) / 4;
}

double e2c_verdict_severity(const e2c_verdict *verdict) {
    double severity = 0;
    const e2c_finding *finding;
    for (uint32_t i = 0; (finding = e2c_verdict_finding(verdict, i)); i++)
        severity = fmax(severity, finding_severity(finding));
    return severity;
}
