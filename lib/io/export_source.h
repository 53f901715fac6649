/* The parts of an exported file that are the same for every policy, in their order there.
 * In them `$` stands for the prefix, and `@` for the prefix in capitals. */
#ifndef IO_EXPORT_SOURCE_H
#define IO_EXPORT_SOURCE_H

/* Ends the opening comment. The sizes follow it. */
extern const char export_usage[];

/* The constants and the tensors follow it. */
extern const char export_declarations[];

/* What nn/net.h, nn/distribution.h and e2c_agent do, one agent at a time in plain loops. */
extern const char export_network[], export_sampling[], export_calls[];

#endif
