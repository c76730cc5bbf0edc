// Which build a package's contents are.
#include "gpu/arch.hpp"
#include "gpu/gpu_libraries.hpp"
#include "gpu/kernel_count.hpp"
#include "identify/build_files.hpp"
#include "identify/contents.hpp"

namespace wg {
namespace {

using LibraryList = std::vector<const Library*>;

bool has_code_for(const Library& library, Runtime runtime) {
    if (!library.elf) return false;
    const GpuCode& code = library.elf->code;
    if (runtime == Runtime::rocm) return !code.gfx.empty();
    return runtime == Runtime::cuda && (!code.sass.empty() || !code.ptx.empty());
}

LibraryList with_code_for(LibraryList libraries, Runtime runtime) {
    std::erase_if(libraries, [&](const Library* library) { return !has_code_for(*library, runtime); });
    return libraries;
}

Strings linked_by(const LibraryList& libraries) {
    Strings names;
    for (const Library* library : libraries) {
        // Of a library that was read in part, the names in its first bytes stand in.
        if (library->elf) append(names, library->elf->needed.empty() ? library->elf->named : library->elf->needed);
    }
    return names;
}

Strings bundled_names(const Contents& contents) {
    return texts_of(contents.libraries, &Library::filename);
}

/// None if the names tell none, or several.
std::optional<Stack> sole_stack(const Strings& names, std::optional<Runtime> runtime) {
    std::optional<Stack> sole;
    for (const std::string& name : names) {
        const auto stack = stack_of_library(name);
        if (!stack || (runtime && stack->runtime != runtime)) continue;
        if (sole && !sole->overlaps(*stack)) return std::nullopt;
        if (!sole || stack->version.size() > sole->version.size()) sole = stack;
    }
    return sole;
}

/// By the best witness: what the code links, what compiled it, what comes with it, and what it may open.
Stack stack_of_code(const Contents& contents, const LibraryList& libraries, Runtime runtime) {
    if (const auto linked = sole_stack(linked_by(libraries), runtime)) return *linked;
    std::vector<Stack> compilers;
    Strings named;
    for (const Library* library : libraries) {
        append(named, library->elf->named);
        const auto cuda = cuda_of_code(library->elf->code);
        if (!cuda || runtime != Runtime::cuda) continue;
        const Stack stack{runtime, *cuda};
        add_once(compilers, (*cuda)[0] < 11 ? stack : stack.major());
    }
    if (!compilers.empty()) return compilers.size() == 1 ? compilers.front() : Stack{runtime, {}};
    if (const auto bundled = sole_stack(bundled_names(contents), runtime)) return *bundled;
    return sole_stack(named, runtime).value_or(Stack{runtime, {}});
}

/// A package with no kernels in sight is a build only if it brings a runtime, or Python cannot import it without one.
std::optional<Stack> stack_without_code(const Contents& contents) {
    Strings names = bundled_names(contents);
    for (const Library& library : contents.libraries) {
        if (library.elf && (!library.is_bundled() || contents.libraries.size() == 1))
            append(names, library.elf->needed);
    }
    return sole_stack(names, std::nullopt);
}

void settle_cudnn(const Contents& contents, const LibraryList& libraries, Kernels& kernels) {
    Strings names = bundled_names(contents);
    for (const Library* library : libraries) {
        append(names, library->elf->needed);
        append(names, library->elf->named);
    }
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("libcudnn"); });
    for (const std::string& name : names)
        kernels.cudnn = std::max(kernels.cudnn, Dotted::parse(after(name, ".so.")).value_or(Dotted())[0]);
    // torch once linked it statically, and a library that was read in part may link it unseen.
    const auto flags = read_flags(contents.files);
    kernels.needs_no_cudnn = names.empty() && !flags.contains("CUDNN_VERSION") && !contents.partial;
    if (kernels.cudnn == 0 && flags.contains("CUDNN_VERSION"))
        kernels.cudnn = Dotted::parse_prefix(flags.at("CUDNN_VERSION")).value_or(Dotted())[0];
}

Kernels kernels_of_libraries(const Contents& contents, const LibraryList& libraries, Runtime runtime) {
    if (libraries.empty()) return {};
    std::vector<const GpuCode*> codes;
    for (const Library* library : libraries) codes.push_back(&library->elf->code);
    Kernels kernels = count_kernels(codes, runtime);
    kernels.sampled = contents.partial;
    for (const Library* library : libraries) {
        Strings targets = kernels.partly_ptx;
        std::erase_if(targets, [&](const std::string& target) { return !has_only_ptx(library->elf->code, target); });
        if (!targets.empty())
            kernels.ptx_libraries.push_back(fmt::format("{}={}", library->filename(), join(targets, ",")));
    }
    if (runtime == Runtime::cuda) settle_cudnn(contents, libraries, kernels);
    if (runtime == Runtime::rocm) kernels.broken = contents.without_rocblas(kernels.native);
    return kernels;
}

/// For code of which one or the other is loaded.
void unite(Kernels& all, const Kernels& other) {
    if (!all.known()) {
        all = other;
        return;
    }
    for (const auto list :
         {&Kernels::native, &Kernels::ptx, &Kernels::doubtful, &Kernels::incomplete, &Kernels::partly_ptx}) {
        for (const std::string& arch : other.*list) add_once(all.*list, arch);
        all.*list = in_arch_order(std::move(all.*list));
    }
    append(all.ptx_libraries, other.ptx_libraries);
    all.ptx_cuda = std::max(all.ptx_cuda, other.ptx_cuda);
}

struct StackInName {
    /// The path up to the stack.
    std::string_view stem;
    Stack stack;
};

/// Of `libbitsandbytes_cuda118_nocublaslt.so`, `libbitsandbytes_rocm714.so` or `libbitsandbytes_xpu2025.so`.
std::optional<StackInName> stack_in_name(const Library& library) {
    const Views parts = words(before(library.filename(), "."), "_-");
    for (size_t i = 1; i < parts.size(); ++i) {
        std::string label(parts[i]);
        // ROCm's digits are packed: 64 is 6.4, 714 is 7.14 and 100 is 10.0.
        if (label.starts_with("rocm") && label.size() > 5) label.insert(label[4] == '1' ? 6 : 5, ".");
        const std::string_view stem(library.path.data(), static_cast<size_t>(parts[i].data() - library.path.data()));
        if (const auto stack = Stack::find_in(label)) return StackInName{stem, *stack};
    }
    return std::nullopt;
}

/// Libraries whose names differ in the stack. One must state a version: libtorch_cpu and libtorch_xpu load together.
std::vector<Alternative> named_alternatives(const Contents& contents) {
    std::map<std::string_view, std::vector<Alternative>> by_stem;
    for (const Library& library : contents.libraries) {
        const auto name = stack_in_name(library);
        if (!name) continue;
        std::vector<Alternative>& group = by_stem[name->stem];
        auto same = std::ranges::find(group, name->stack, &Alternative::stack);
        if (same == group.end()) same = group.insert(same, {name->stack, {}, {}});
        same->libraries.push_back(library.path);
        const Runtime runtime = name->stack.runtime;
        if (has_code_for(library, runtime)) unite(same->kernels, kernels_of_libraries(contents, {&library}, runtime));
    }
    for (auto& [stem, group] : by_stem) {
        if (group.size() > 1 &&
            std::ranges::any_of(group, [](const auto& one) { return one.stack.version.size() > 0; }))
            return std::move(group);
    }
    return {};
}

std::optional<Alternative> code_for(const Contents& contents, Runtime runtime) {
    const LibraryList libraries = with_code_for(contents.own_code(), runtime);
    if (libraries.empty()) return std::nullopt;
    Alternative found{stack_of_code(contents, libraries, runtime), kernels_of_libraries(contents, libraries, runtime)};
    for (const Library* library : libraries) found.libraries.push_back(library->path);
    return found;
}

/// All that the alternatives for one vendor offer, with as much of a version as they share.
std::optional<Alternative> any_of_vendor(const std::vector<Alternative>& alternatives, Runtime runtime) {
    std::optional<Alternative> all;
    for (const Alternative& one : alternatives) {
        if (one.stack.runtime != runtime) continue;
        if (!all) all = Alternative{one.stack};
        if (all->stack != one.stack)
            all->stack = all->stack.major() == one.stack.major() ? one.stack.major() : Stack{runtime, {}};
        unite(all->kernels, one.kernels);
    }
    return all;
}

}  // namespace

std::optional<Stack> Library::named_stack() const {
    const auto name = stack_in_name(*this);
    return name ? std::optional(name->stack) : std::nullopt;
}

std::vector<Alternative> Contents::alternatives() const {
    std::vector<Alternative> found = named_alternatives(*this);
    if (!found.empty()) return found;
    for (const Runtime runtime : {Runtime::cuda, Runtime::rocm}) {
        if (auto code = code_for(*this, runtime)) found.push_back(std::move(*code));
    }
    if (found.size() < 2) found.clear();
    return found;
}

std::optional<Build> Contents::stated_build(const PackageRule& rule) const {
    std::optional<Build> stated = read_build(files);
    // Any package may have a version.py. A list of kernels or a build tree's settings can mean only one thing.
    if (!stated || stated->kernels.known() || files.contains(cmake_cache_name)) return stated;
    const bool is_belied = !stated->stack->is_gpu() && !own_code().empty();
    return rule.states_its_build() && !is_belied ? stated : std::nullopt;
}

bool Contents::is_settled(const PackageRule& rule) const {
    const std::optional<Build> known = build(rule);
    // Only a vendor index has CPU builds that are too large to look into for nothing.
    return known && (known->kernels.known() || (!known->stack->is_gpu() && !rule.index.empty()));
}

std::optional<Build> Contents::build(const PackageRule& rule) const {
    std::optional<Build> build = stated_build(rule);
    if (build) {
        const auto found = code_for(*this, build->stack->runtime);
        if (found && !build->kernels.known()) build->kernels = found->kernels;
        return build;
    }
    const std::vector<Alternative> choices = named_alternatives(*this);
    for (const Runtime runtime : {Runtime::cuda, Runtime::rocm}) {
        auto found = choices.empty() ? code_for(*this, runtime) : any_of_vendor(choices, runtime);
        if (!found) continue;
        build.emplace().stack = found->stack;
        build->kernels = std::move(found->kernels);
        break;
    }
    if (const auto stack = build ? std::nullopt : stack_without_code(*this)) build.emplace().stack = stack;
    return build;
}

Strings Contents::without_rocblas(Strings targets) const {
    std::erase_if(targets, [&](const std::string& target) {
        return rocblas_targets.empty() || parse_gfx(target).empty() ||
               std::ranges::any_of(rocblas_targets, [&](const auto& code) { return gfx_loads_on(code, target); });
    });
    return targets;
}

GpuNeeds Contents::gpu_needs(const Strings& paths) const {
    GpuNeeds needs;
    const auto is_outside = [&](const std::string& name) {
        const auto known = find_gpu_library(name);
        return known && !known->of_driver && std::ranges::none_of(libraries, [&](const Library& library) {
                   return library.filename() == name || (library.elf && library.elf->soname == name);
               });
    };
    for (const Library& library : libraries) {
        if (!library.elf || (!paths.empty() && !has(paths, library.path))) continue;
        for (const std::string& name : library.elf->needed) {
            if (is_outside(name)) add_once(needs.linked, name);
        }
        for (const std::string& name : library.elf->named) {
            if (is_outside(name) && Dotted::parse(after(name, ".so.")) && !is_foreign(library))
                add_once(needs.opened, name);
        }
    }
    std::erase_if(needs.opened, [&](const std::string& name) { return has(needs.linked, name); });
    std::ranges::sort(needs.linked);
    std::ranges::sort(needs.opened);
    return needs;
}

}  // namespace wg
