#include "report/host_report.hpp"

namespace wg {

void write_host(TextPage& page, const Host& host) {
    std::vector<Cells> rows;
    const auto add = [&](const char* label, const std::string& value, const std::string& fact) {
        const auto source = host.sources.find(fact);
        rows.push_back({{label, Colour::bold}, value});
        if (source != host.sources.end()) rows.back().emplace_back("from " + source->second, Colour::dim);
    };
    const Platform& platform = host.platform;
    for (const Gpu& gpu : host.gpus) add("GPU", gpu.title(), "gpus");
    if (host.gpus.empty()) add("GPU", "none", "gpus");
    if (host.driver) add("driver", host.driver->text() + (host.wsl ? " (Windows, through WSL2)" : ""), "driver");
    if (!host.driver && host.has_gpu(Runtime::cuda))
        add("driver", host.driver_problems.contains("nvidia") ? "missing" : "unknown", "driver");
    if (host.cuda_compat) add("cuda-compat", host.cuda_compat->text(), "cuda_compat");
    if (host.l4t) add("Jetson", "L4T " + host.l4t->text(), "l4t");
    if (host.rocm) add("ROCm", host.rocm->text(), "rocm");
    if (host.toolkit) add("toolkit", fmt::format("{} ({})", host.toolkit->title(), host.toolkit_source), "toolkit");
    add("Python", host.python.version.text() + (host.python.free_threaded ? "t" : ""), "python");
    add("platform", platform.family(), "platform");
    if (platform.glibc) add("glibc", platform.glibc->text(), "libc");
    if (platform.musl) add("musl", platform.musl->text(), "libc");
    if (platform.macos_version) add("macOS", platform.macos_version->text(), "platform");
    for (const std::string& module : host.modules) add("module", module, "modules");
    page.line({{"Host  ", Colour::bold}, host.summary()}).line().table(rows);
}

}  // namespace wg
