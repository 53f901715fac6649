// A user's C++ program: the wrapper is installed, and the C functions link from C++.
#include <cstring>
#include <e2c/e2c.hpp>

int main() {
    return std::strcmp(e2c_version(), E2C_VERSION) == 0 ? 0 : 1;
}
