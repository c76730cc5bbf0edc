// The entry for libFuzzer. WHEELGUARD_FUZZ names the target; docs/development.md says how to build it.
#include "fuzz/targets.hpp"
#include "os/process.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const std::string name = wg::current_variables()["WHEELGUARD_FUZZ"];
    for (const wg::FuzzTarget& target : wg::fuzz_targets()) {
        if (name.empty() || target.name == name) wg::accepts(target, {reinterpret_cast<const char*>(data), size});
    }
    return 0;
}
