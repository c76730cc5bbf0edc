#include "identify/identify.hpp"

#include "base/error.hpp"
#include "identify/tie.hpp"

namespace wg {
namespace {

class Identifier {
public:
    Identifier(const Evidence& evidence, const Facts& facts, const Platform& platform)
        : file_(evidence),
          facts_(facts),
          platform_(platform),
          rule_(rule_for(evidence, facts)),
          tag_(evidence.version.local()) {}

    std::optional<Build> run() {
        if (rule_.role == Role::companion && is_plain_python()) rule_.role = Role::support;
        read_name();
        read_contents();
        if (!build_.stack) build_.foreign_vendor = facts_.hardware.foreign_vendor(tag_);
        if (!build_.stack && !rule_.has_builds() && !rule_.has_rows && !is_in_doubt() && build_.foreign_vendor.empty())
            return std::nullopt;
        if (file_.form == Evidence::Form::source) {
            build_.label = "source";
            build_.kernels.floor_gpu = rule_.floor_gpu.empty() ? rule_.oldest_gpu : rule_.floor_gpu;
            build_.kernels.compilable = compilable_architectures();
            return std::move(build_);
        }
        build_.is_default = tag_.empty() && file_.channel.empty() && !file_.is_unpublished;
        if (build_.is_default) read_alternatives();
        if (build_.is_default) read_default_stack();
        if (!build_.stack && is_built_for_cpu()) learn(Stack(), Basis::contents);
        if (!build_.alternatives.empty()) build_.label = "multi";
        if (build_.label.empty() && build_.stack) build_.label = build_.stack->label();
        if (build_.label.empty()) build_.label = tag_.empty() ? "unknown" : tag_;
        if (build_.stack) read_kernels();
        build_.kernels.spare_ptx = rule_.spare_ptx;
        read_abi();
        return is_nothing_to_judge() ? std::nullopt : std::optional(std::move(build_));
    }

private:
    [[nodiscard]] bool has_no_gpu_code() const {
        return file_.contents != nullptr && file_.contents->gpu_code() == Presence::none;
    }
    [[nodiscard]] bool is_in_doubt() const { return file_.has_sign && !has_no_gpu_code(); }

    [[nodiscard]] Strings compilable_architectures() const {
        for (const Row* row : facts_.tables.about("recipes", file_.name)) {
            if (row->covers(file_.version) && (*row)["stack"] == "cuda") return to_strings(row->list("kernels"));
        }
        return {};
    }

    /// Its other builds have GPU code, and this one has libraries without.
    [[nodiscard]] bool is_built_for_cpu() const {
        return (rule_.role == Role::extension || rule_.takes_gpu) && has_no_gpu_code() &&
               !file_.contents->libraries.empty() && build_.foreign_vendor.empty();
    }

    /// A library is judged only where something is known of its code. So is a package that can do without.
    [[nodiscard]] bool is_nothing_to_judge() const {
        const Kernels& kernels = build_.kernels;
        if (kernels.known() || !kernels.floor_gpu.empty()) return false;
        if (rule_.is_gpu_library()) return tag_.empty() && !is_in_doubt();
        const bool is_plain = has_no_gpu_code() || file_.form == Evidence::Form::wheel_for_any_platform;
        if (build_.stack || !is_plain || !build_.foreign_vendor.empty()) return false;
        return rule_.role == Role::neutral || rule_.role == Role::ordinary ||
               (file_.form == Evidence::Form::wheel_for_any_platform && rule_.role == Role::extension && tag_.empty());
    }

    /// Takes the stack, unless one is known that says more of the same or has a stronger basis.
    void learn(const std::optional<Stack>& stack, Basis basis) {
        if (!stack) return;
        const bool agrees = build_.stack && build_.stack->overlaps(*stack);
        if (agrees ? stack->version.size() > build_.stack->version.size() : basis > build_.basis.stack)
            build_.stack = stack;
        build_.basis.stack = std::max(build_.basis.stack, basis);
    }

    const Requirement* need_of_framework() {
        const std::vector<Requirement>* needs = file_.requirements();
        return needs == nullptr ? nullptr : find_by(*needs, rule_.framework, &Requirement::name);
    }

    std::optional<Stack> stack_of_needs() {
        const std::vector<Requirement>* needs = file_.requirements();
        return needs == nullptr ? std::nullopt : facts_.packages.stack_of_dependencies(*needs);
    }

    /// Whether it is a wheel for any platform that nothing ties to one release of its framework or to a CUDA.
    bool is_plain_python() {
        if (file_.form != Evidence::Form::wheel_for_any_platform || !tag_.empty() ||
            facts_.packages.pairing(file_.name, file_.version) || file_.requirements() == nullptr)
            return false;
        const Requirement* need = need_of_framework();
        return (need == nullptr || need->specifiers.pin() == nullptr) && !stack_of_needs();
    }

    void read_name() {
        if (!tag_.empty()) learn(facts_.builds.stack_of_tag(file_.name, file_.version, platform_), Basis::row);
        if (build_.stack) build_.label = tag_;
        learn(Stack::find_in(tag_), Basis::name);
        if (!build_.stack && rule_.has_builds()) learn(Stack::find_in(file_.channel), Basis::name);
        const bool name_may_tell = rule_.role == Role::extension || rule_.role == Role::runtime || file_.has_sign;
        if (build_.stack || !name_may_tell) return;
        if (const auto named = Stack::find_in(file_.name); named && named->is_gpu()) learn(named, Basis::name);
        learn(rule_.stack, Basis::row);
    }

    /// Finding no GPU code erases nothing: a wheel may compile or load its kernels at run time.
    void read_contents() {
        if (file_.contents == nullptr) return;
        std::optional<Build> seen = file_.contents->build(rule_);
        if (!seen || !(seen->stack->is_gpu() || build_.stack || rule_.has_builds())) return;
        if (build_.stack && !build_.stack->overlaps(*seen->stack)) {
            build_.mislabelled_as = build_.stack;
            build_.label.clear();
        }
        learn(seen->stack, Basis::contents);
        build_.kernels = std::move(seen->kernels);
        if (build_.kernels.known()) build_.basis.kernels = Basis::contents;
        build_.alternatives = file_.contents->alternatives();
        build_.needs = file_.contents->gpu_needs();
        build_.glibc = file_.contents->newest_needed("GLIBC");
    }

    /// File names alone show which alternatives there are, and rows may add their kernels.
    void read_alternatives() {
        const std::vector<Alternative> listed = facts_.builds.alternatives(file_.name, file_.version, platform_);
        if (listed.empty() || build_.basis.kernels == Basis::contents) return;
        if (build_.alternatives.empty()) build_.alternatives = listed;
        for (Alternative& one : build_.alternatives) {
            const auto row = std::ranges::find(listed, one.stack, &Alternative::stack);
            if (row != listed.end()) one.kernels = row->kernels;
            if (!build_.stack && one.stack.is_gpu()) learn(Stack{one.stack.runtime, {}}, Basis::row);
        }
        build_.basis.kernels = Basis::row;
    }

    /// The release of its framework that a companion was compiled against, with the stack of that one's untagged file.
    std::optional<FrameworkRelease> framework_release(const Platform& platform) {
        Requirement wanted;
        std::optional<Version> version;
        if (const auto pairing = facts_.packages.pairing(file_.name, file_.version)) {
            version = pairing->built_for;
        } else if (file_.requirements() == nullptr) {
            return std::nullopt;
        } else if (const Requirement* need = need_of_framework()) {
            wanted = *need;
            const Specifier* pin = wanted.specifiers.pin();
            if (pin != nullptr && pin->version()) version = pin->version()->without_local();
        }
        if (version) {
            if (auto stack = facts_.builds.default_stack(rule_.framework, *version, platform))
                return FrameworkRelease{*version, std::move(stack)};
            wanted.specifiers = SpecifierSet::parse("==" + version->text());
        }
        wanted.name = rule_.framework;
        std::optional<FrameworkRelease> listed = file_.find_framework ? file_.find_framework(wanted) : std::nullopt;
        if (!listed && version) listed = FrameworkRelease{*version, {}};
        if (listed && (!listed->stack || (!listed->stack->is_gpu() && rule_.match == Match::major)))
            listed->stack = facts_.builds.last_default_stack(rule_.framework, listed->version, platform);
        return listed;
    }

    void read_companions_stack() {
        // A package from elsewhere may be built for another CUDA than its framework's default, and its needs show that.
        if (rule_.index.empty()) learn(stack_of_needs(), Basis::name);
        if (build_.stack) return;
        // A package that has no CPU build is built for CUDA on Windows too, with the toolkit of its Linux build.
        const Platform platform = rule_.match == Match::major && platform_.os == Os::windows ? Platform() : platform_;
        const auto release = framework_release(platform);
        if (!release) return;
        const bool on_record = facts_.packages.pairing(file_.name, file_.version) &&
                               facts_.builds.default_stack(rule_.framework, release->version, platform);
        learn(release->stack, on_record ? Basis::row : Basis::neighbour);
    }

    void read_default_stack() {
        const bool has_gpu_name = build_.stack && build_.stack->is_gpu();
        if (platform_.os != Os::macos || !has_gpu_name)
            learn(facts_.builds.default_stack(file_.name, file_.version, platform_), Basis::row);
        if (build_.stack) return;
        if (rule_.role == Role::companion) return read_companions_stack();
        learn(stack_of_needs(), rule_.role == Role::framework ? Basis::neighbour : Basis::name);
        const auto earlier = facts_.builds.last_default_stack(file_.name, file_.version, platform_);
        if (earlier && !earlier->is_gpu() && file_.requirements() != nullptr) learn(earlier, Basis::neighbour);
    }

    /// A framework's own rows speak for the companions that are compiled with it. Only for those, and for the
    /// framework, does one release tell much about the next.
    Build describe_by_rows() {
        if (file_.provenance != nullptr && !file_.provenance->gpus.empty())
            return {.kernels = {.native = file_.provenance->gpus}, .basis = {.kernels = Basis::row}};
        Build listed = facts_.builds.describe(file_.name, file_.version, *build_.stack, platform_);
        if (listed.basis.kernels == Basis::row || !build_.stack->is_gpu()) return listed;
        std::optional<Version> release;
        if (rule_.role == Role::framework) release = file_.version;
        if (const auto paired = rule_.same_kernels ? framework_release(platform_) : std::nullopt)
            release = paired->version;
        if (!release) return listed;
        const Strings broken = listed.kernels.broken;
        if (rule_.same_kernels) listed = facts_.builds.describe(rule_.framework, *release, *build_.stack, platform_);
        if (listed.basis.kernels != Basis::row) {
            listed.kernels = facts_.builds.guess_kernels(rule_.framework, *release, *build_.stack, platform_);
            listed.basis.kernels = Basis::neighbour;
        }
        if (build_.basis.stack == Basis::neighbour) listed.basis.kernels = Basis::neighbour;
        for (const std::string& arch : broken) add_once(listed.kernels.broken, arch);
        return listed;
    }

    /// Where it fails or works in part, and which of the libraries that it may open it cannot do without.
    void add_what_no_file_shows(const Build& listed) {
        Kernels& kernels = build_.kernels;
        append(kernels.broken, listed.kernels.broken);
        if (kernels.cudnn == 0) kernels.cudnn = listed.kernels.cudnn;
        if (listed.basis.kernels != Basis::row || !listed.kernels.known()) return;
        if (listed.kernels.cudnn > 0) kernels.needs_no_cudnn = false;
        for (const std::string& arch : listed.kernels.doubtful) add_once(kernels.doubtful, arch);
        build_.needs.opened = listed.needs.opened;
    }

    void read_kernels() {
        if (!build_.alternatives.empty()) return;
        Build listed = describe_by_rows();
        Kernels& kernels = build_.kernels;
        // A sample can confirm a row, and never contradict it.
        const bool row_says_more = kernels.sampled && listed.basis.kernels == Basis::row && listed.kernels.known();
        // What it compiles at run time serves more GPUs than the few kernels that it brings.
        if (kernels.known() && !row_says_more && rule_.oldest_gpu.empty()) return add_what_no_file_shows(listed);
        append(listed.kernels.broken, kernels.broken);
        if (file_.contents != nullptr)
            append(listed.kernels.broken, file_.contents->without_rocblas(listed.kernels.native));
        kernels = rule_.oldest_gpu.empty() || listed.basis.kernels == Basis::row
                      ? std::move(listed.kernels)
                      : Kernels{.broken = listed.kernels.broken};
        build_.basis.kernels =
            kernels.known() || build_.stack->runtime == Runtime::xpu ? listed.basis.kernels : Basis::unknown;
        if (!listed.needs.linked.empty() || !listed.needs.opened.empty()) build_.needs = std::move(listed.needs);
        build_.glibc = std::max(build_.glibc, listed.glibc);
        if (kernels.known()) return;
        kernels.has_none = has_no_gpu_code() && !file_.contents->libraries.empty();
        kernels.is_python = file_.form == Evidence::Form::wheel_for_any_platform && has_no_gpu_code();
        kernels.floor_gpu = rule_.floor_gpu;
        kernels.oldest_gpu = rule_.oldest_gpu;
        if (kernels.has_none || kernels.is_python) build_.basis.kernels = Basis::contents;
        if (!kernels.oldest_gpu.empty()) build_.basis.kernels = Basis::row;
    }

    /// FALSE in a tag says only that the new ABI was not forced, so the wheel has that of the framework it was built
    /// with.
    [[nodiscard]] bool unforced_abi() const {
        if (const auto own = facts_.builds.cxx11_abi(file_.name, file_.version, tag_, platform_)) return *own;
        const auto framework = framework_in_tag(tag_, facts_.packages);
        if (!framework) return false;
        const Version series = Version::parse(before(framework->specifiers.clauses().front().operand(), ".*"));
        return facts_.builds.cxx11_abi(framework->name, series, build_.label, platform_).value_or(false);
    }

    void read_abi() {
        const std::string seen = file_.contents == nullptr ? "" : file_.contents->flags()["GLIBCXX_USE_CXX11_ABI"];
        if (!seen.empty()) {
            build_.cxx11_abi = seen == "ON";
            build_.basis.cxx11_abi = Basis::contents;
        } else if (contains(tag_, "cxx11abifalse")) {
            build_.cxx11_abi = unforced_abi();
            build_.basis.cxx11_abi = Basis::name;
        } else if (contains(tag_, "cxx11")) {
            build_.cxx11_abi = true;
            build_.basis.cxx11_abi = Basis::name;
        } else if (!file_.is_unpublished) {
            build_.cxx11_abi = facts_.builds.cxx11_abi(file_.name, file_.version, build_.label, platform_);
            if (build_.cxx11_abi) build_.basis.cxx11_abi = Basis::row;
        }
    }

    const Evidence& file_;
    const Facts& facts_;
    const Platform& platform_;
    PackageRule rule_;
    std::string_view tag_;
    Build build_;
};

}  // namespace

std::vector<Requirement> all_requirements(const Metadata& metadata) {
    std::vector<Requirement> needs;
    for (const std::string& text : metadata.requires_dist) {
        try {
            needs.push_back(Requirement::parse_leniently(text));
        } catch (const Error&) {
            continue;  // The other lines still tell.
        }
    }
    return needs;
}

std::vector<Requirement> plain_requirements(const Metadata& metadata, const MarkerEnvironment& environment) {
    std::vector<Requirement> needs = all_requirements(metadata);
    std::erase_if(needs, [&](const Requirement& need) {
        try {
            return !need.applies(environment);
        } catch (const Error&) {
            return true;
        }
    });
    return needs;
}

PackageRule rule_for(const Evidence& evidence, const Facts& facts) {
    PackageRule rule = facts.packages.rule(evidence.name, &evidence.version);
    if (rule.role == Role::ordinary) rule = facts.packages.rule(evidence.name);
    rule.catches_failure = rule.role == Role::ordinary && evidence.catches_failure;
    if (rule.catches_failure) rule.role = Role::neutral;
    return rule;
}

std::optional<Build> identify(const Evidence& evidence, const Facts& facts, const Platform& platform) {
    return Identifier(evidence, facts, platform).run();
}

}  // namespace wg
