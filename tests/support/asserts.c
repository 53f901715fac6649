#include "support/test.h"

void assert_message_holds(const char *const *texts) {
    for (; *texts; texts++)
        ck_assert_msg(strstr(e2c_error_message(), *texts), "\"%s\" lacks \"%s\"",
                      e2c_error_message(), *texts);
}
