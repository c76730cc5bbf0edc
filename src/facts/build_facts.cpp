#include "facts/build_facts.hpp"

#include "gpu/arch.hpp"

namespace wg {
namespace {

Strings architectures(const Row& row, std::string_view column) {
    Strings result;
    for (const std::string_view word : row.list(column)) result.push_back(parse_arch(word));
    return result;
}

Kernels kernels_of(const Row& row) {
    Kernels kernels;
    kernels.native = architectures(row, "kernels");
    kernels.incomplete = architectures(row, "incomplete");
    kernels.partly_ptx = architectures(row, "partly_ptx");
    kernels.ptx_libraries = to_strings(row.list("ptx_libraries"));
    kernels.ptx = architectures(row, "ptx");
    kernels.ptx_cuda = Dotted::parse(row["ptx_cuda"]);
    kernels.broken = architectures(row, "broken");
    kernels.doubtful = architectures(row, "doubtful");
    kernels.cudnn = static_cast<int>(parse_number(before(row["cudnn"], ".")).value_or(0));
    kernels.needs_no_cudnn = row["cudnn"] == "none";
    return kernels;
}

/// The newest of the row's versions that is no later than `limit`.
std::optional<Version> newest_up_to(const Row& row, const Version& limit) {
    std::optional<Version> newest;
    for (const std::string_view word : row.list("versions")) {
        auto version = Version::try_parse(word);
        if (version && *version <= limit && version > newest) newest = std::move(version);
    }
    return newest;
}

/// `2.9.0` of `2.9.0.dev20250801+cu128`: a nightly is nearest to the release that it leads to.
Version release_of(const Version& version) {
    return Version::try_parse(version.numbers().text()).value_or(version);
}

/// The lowest NVIDIA architecture that the newest known release, up to `limit`, serves in any build.
int oldest_capability(const std::vector<const Row*>& rows, const Version& limit) {
    std::pair<std::optional<Version>, int> latest;
    for (const Row* row : rows) {
        const auto oldest = Capability::parse(before((*row)["kernels"], " "));
        if (oldest) latest = std::max(latest, {newest_up_to(*row, limit), -oldest->number()});
    }
    return -latest.second;
}

/// The same label comes first; then, for a later stack, the newest earlier one of its major.
Kernels neighbours_kernels(const std::vector<const Row*>& rows, const Version& release, const Stack& stack) {
    const Row* nearest = nullptr;
    std::pair<Dotted, Version> closeness;
    for (const Row* row : rows) {
        const auto other = Stack::parse((*row)["build"]);
        if (!other || other->runtime != stack.runtime || other->version > stack.version) continue;
        if (stack.runtime == Runtime::cuda && other->version[0] != stack.version[0]) continue;
        const auto its_release = newest_up_to(*row, release);
        if (!its_release || (*row)["kernels"].empty()) continue;
        if (nearest != nullptr && std::pair(other->version, *its_release) <= closeness) continue;
        nearest = row;
        closeness = {other->version, *its_release};
    }
    if (nearest == nullptr) return {};
    Kernels kernels = kernels_of(*nearest);
    kernels.inferred_from =
        fmt::format("{} {}+{}", (*nearest)["package"], closeness.second.text(), (*nearest)["build"]);
    // PTX comes and goes between releases, and a known fault is one release's own. What ROCm's libraries dropped stays
    // so.
    kernels.ptx.clear();
    if (stack.runtime != Runtime::rocm) kernels.broken.clear();
    // The neighbour may be so much older that it has GPUs which every build has dropped since.
    std::erase_if(kernels.native, [oldest = oldest_capability(rows, release)](const std::string& arch) {
        const auto capability = Capability::parse(arch);
        return capability && capability->number() < oldest;
    });
    return kernels;
}

}  // namespace

const BuildFacts::Rows& BuildFacts::rows(const std::string& name, const Platform& platform) const {
    const auto [slot, is_new] = rows_.try_emplace({name, platform.family()});
    if (!is_new) return slot->second;
    for (const Row* row : tables_.about("builds", name)) {
        if (row->is_for(slot->first.second)) slot->second.push_back(row);
    }
    return slot->second;
}

const BuildFacts::Rows& BuildFacts::rows(const std::string& name, const Version& version,
                                         const Platform& platform) const {
    const Rows& all = rows(name, platform);
    const auto [slot, is_new] = rows_by_release_.try_emplace({&all, std::string(before(version.text(), "+"))});
    if (is_new)
        std::ranges::copy_if(all, std::back_inserter(slot->second),
                             [&](const Row* row) { return row->covers(version); });
    return slot->second;
}

std::optional<Stack> BuildFacts::default_stack(const std::string& name, const Version& version,
                                               const Platform& platform) const {
    if (platform.os == Os::macos) return Stack{};
    for (const Row* row : rows(name, version, platform)) {
        if (!(*row)["default"].empty()) return Stack::find_in((*row)["build"]);
    }
    return version.is_postrelease() ? default_stack(name, release_of(version), platform) : std::nullopt;
}

std::optional<Stack> BuildFacts::last_default_stack(const std::string& name, const Version& version,
                                                    const Platform& platform) const {
    std::optional<Version> newest;
    for (const Row* row : rows(name, platform)) {
        if (!(*row)["default"].empty()) newest = std::max(newest, newest_up_to(*row, release_of(version)));
    }
    return newest ? default_stack(name, *newest, platform) : std::nullopt;
}

std::optional<Stack> BuildFacts::stack_of_tag(const std::string& name, const Version& version,
                                              const Platform& platform) const {
    for (const Row* row : rows(name, version, platform)) {
        if (!(*row)["stack"].empty() && (*row)["build"] == version.local()) return Stack::parse((*row)["stack"]);
    }
    return std::nullopt;
}

Build BuildFacts::describe(const std::string& name, const Version& version, const Stack& stack,
                           const Platform& platform) const {
    const std::string label = stack.label();
    const std::string major = stack.major().label();
    Build build;
    // A row that only says what is broken, or which stack a tag is, adds to those below it.
    Strings broken;
    for (const Row* row : rows(name, version, platform)) {
        const std::string_view about = (*row)["build"];
        // The untagged file's row may state less of the stack than the file does.
        const bool is_its = about == label || about == version.local() || (about == major && version.local().empty());
        if (!is_its || !(*row)["alternative"].empty()) continue;
        Kernels own = kernels_of(*row);
        if (!own.known() && (!own.broken.empty() || !(*row)["stack"].empty())) {
            append(broken, own.broken);
            continue;
        }
        build.kernels = std::move(own);
        build.basis.kernels = Basis::row;
        build.needs = {to_strings(row->list("links")), to_strings(row->list("opens"))};
        build.glibc = Dotted::parse((*row)["glibc"]);
        break;
    }
    append(build.kernels.broken, broken);
    return build;
}

Kernels BuildFacts::guess_kernels(const std::string& name, const Version& version, const Stack& stack,
                                  const Platform& platform) const {
    return stack.is_gpu() ? neighbours_kernels(rows(name, platform), release_of(version), stack) : Kernels();
}

std::vector<Alternative> BuildFacts::alternatives(const std::string& name, const Version& version,
                                                  const Platform& platform) const {
    std::vector<Alternative> found;
    for (const Row* row : rows(name, version, platform)) {
        const auto stack = (*row)["alternative"].empty() ? std::nullopt : Stack::parse((*row)["build"]);
        if (stack && std::ranges::count(found, *stack, &Alternative::stack) == 0)
            found.push_back({*stack, kernels_of(*row), {}});
    }
    return found;
}

std::optional<bool> BuildFacts::cxx11_abi(const std::string& name, const Version& version, std::string_view label,
                                          const Platform& platform) const {
    for (const Row* row : tables_.about("abi", name)) {
        const bool for_build = (*row)["build"].empty() || row->lists("build", label);
        if (for_build && row->is_for(platform.family()) && row->covers(version)) return !(*row)["cxx11"].empty();
    }
    return std::nullopt;
}

bool BuildFacts::serves(std::string_view arch) const {
    return std::ranges::any_of(
        tables_["builds"], [&](const Row& row) { return row.lists("kernels", arch) && !row.lists("broken", arch); });
}

const std::vector<Stack>& BuildFacts::known_stacks(const std::string& name) const {
    const auto [slot, is_new] = stacks_.try_emplace(name);
    if (!is_new) return slot->second;
    Views labels;
    for (const Row* row : tables_.about("builds", name))
        add_once(labels, (*row)[(*row)["stack"].empty() ? "build" : "stack"]);
    for (const std::string_view label : labels) {
        if (const auto stack = Stack::parse(label)) slot->second.push_back(*stack);
    }
    return slot->second;
}

}  // namespace wg
