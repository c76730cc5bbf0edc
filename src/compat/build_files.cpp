#include "compat/build_files.hpp"

#include "compat/arch.hpp"

namespace wg {
namespace {

/// The value, without quotes, in a line such as `cuda: Optional[str] = '12.8'`; none if there is no such line.
std::optional<std::string_view> assigned(std::string_view source, std::string_view name) {
    for (const std::string_view line : lines(source)) {
        if (trim(before(before(line, "="), ":")) != name) continue;
        const Views value = words(after(line, "="), " '\"");
        return value.empty() || value.front() == "None" ? std::string_view() : value.front();
    }
    return std::nullopt;
}

/// From `NVCC_FLAGS_EXTRA "-gencode;arch=compute_75,code=sm_75;…"`.
Kernels kernels_in(std::string_view header) {
    Kernels kernels;
    for (const std::string_view word : words(before(after(header, "NVCC_FLAGS_EXTRA"), "\n"), ";,\" ")) {
        const auto capability = word.starts_with("code=") ? Capability::parse(after(word, "=")) : std::nullopt;
        if (capability) add_once(contains(word, "compute") ? kernels.ptx : kernels.native, capability->text());
    }
    return kernels;
}

}  // namespace

std::optional<Build> read_build(const std::string& name, const std::function<std::string(const std::string&)>& read) {
    const std::string source = read(name + "/version.py");
    const auto tagged = Stack::find_in(after(assigned(source, "__version__").value_or(""), "+"));
    const auto cuda = assigned(source, "cuda");
    const auto hip = Dotted::parse_prefix(assigned(source, "hip").value_or(""));
    Build build;
    build.stack = tagged;
    if (const auto version = Dotted::parse_prefix(cuda.value_or(""))) {
        build.stack = Stack{Runtime::cuda, version->series()};
        build.kernels = kernels_in(read(name + "/include/ATen/cuda/CUDAConfig.h"));
        build.kernels.cudnn =
            Dotted::parse_prefix(after(read(name + "/include/caffe2/core/macros.h"), R"({"CUDNN_VERSION", ")"))
                .value_or(Dotted())[0];
    } else if (hip && (!tagged || tagged->runtime != Runtime::rocm)) {
        build.stack = Stack{Runtime::rocm, hip->series()};
    } else if (!assigned(source, "xpu").value_or("").empty()) {
        build.stack = Stack{Runtime::xpu, {}};
    } else if (cuda && cuda->empty() && !tagged) {
        build.stack = Stack();
    }
    return build.stack ? std::optional(std::move(build)) : std::nullopt;
}

}  // namespace wg
