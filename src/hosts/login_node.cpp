#include "base/quoting.hpp"
#include "hosts/cluster.hpp"
#include "hosts/detection.hpp"
#include "hosts/target_finder.hpp"
#include "identify/signs.hpp"
#include "judge/needs.hpp"
#include "machine/modules.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

constexpr const char* job_variable = "SLURM_JOB_PARTITION";
constexpr std::array default_variables = {"SBATCH_PARTITION", "SALLOC_PARTITION", "SLURM_PARTITION"};

/// A profile tells the hardware. The environment that will run there is the one that is loaded here.
std::vector<Host> site_profiles(const Setup& setup, const Host& here) {
    std::vector<Host> hosts;
    for (const Setting& file : setup.settings.all({"profiles"})) {
        Host host = read_host(setup, file, true);
        host.python = here.python;
        host.modules = here.modules;
        host.toolkit = here.toolkit;
        host.toolkit_source = here.toolkit_source;
        // What the node warned of when it wrote the profile is old, and a slip in the file is not.
        for (const Notice& notice : std::exchange(host.notices, {})) {
            if (notice.code == codes::profile_unclear) host.notices.add(notice);
        }
        if (host.platform.machine == here.platform.machine)
            host.platform.glibc = std::min(host.platform.glibc, here.platform.glibc);
        hosts.push_back(std::move(host));
    }
    return hosts;
}

Strings names_of(const std::vector<Host>& hosts) {
    Strings names;
    for (const Host& host : hosts) add_once(names, host.name);
    return names;
}

std::vector<Host> named_partitions(const Setup& setup, const std::vector<Setting>& names, const Host& here,
                                   Reach reach) {
    std::vector<Host> known = reach == Reach::partitions ? std::vector<Host>() : site_profiles(setup, here);
    const auto is_known = [&](const Setting& name) { return has(names_of(known), name.value); };
    std::string trouble;
    if (!std::ranges::all_of(names, is_known)) {
        Cluster cluster(setup);
        if (reach != Reach::instant) trouble = cluster.refresh_if_stale();
        append(known, cluster.hosts(here));
    }
    std::vector<Host> hosts;
    for (const Setting& name : names) {
        const auto found = std::ranges::find(known, name.value, &Host::name);
        if (found == known.end() && (known.empty() || !trouble.empty())) {
            throw environment_error(trouble.empty() ? "no partition is known, and Slurm cannot be asked here" : trouble,
                                    "Run `wheelguard host --slurm` on the cluster, or name a profile with --host.")
                .at(name.place);
        }
        if (found == known.end()) {
            const std::string guess = did_you_mean(name.value, names_of(known));
            throw bad_input("there is no partition " + quote(name.value),
                            guess.empty() ? "There are " + in_words(names_of(known), "and", 40) + "." : guess)
                .at(name.place);
        }
        if (!has(names_of(hosts), found->name)) hosts.push_back(*found);
    }
    return hosts;
}

/// As Slurm has them now: the named ones, or else all.
std::vector<Host> slurm_partitions(const Setup& setup, const std::vector<Setting>& names, const Host& here) {
    Cluster cluster(setup);
    cluster.refresh();
    const Strings chosen =
        names.empty() ? Strings() : names_of(named_partitions(setup, names, here, Reach::partitions));
    if (setup.settings.flag("probe")) cluster.probe(chosen, std::max(1, setup.settings.number("probe-timeout", 60)));
    std::vector<Host> hosts = cluster.hosts(here);
    std::erase_if(hosts, [&](const Host& host) { return !chosen.empty() && !has(chosen, host.name); });
    return hosts;
}

/// The stack that the loaded modules are for.
std::optional<Stack> loaded_toolkit(const Host& here, const Facts& facts) {
    return here.toolkit ? here.toolkit : read_modules(here.modules, facts).toolkit;
}

/// A node that would have to compile the kernels counts only where no node has them ready.
std::vector<Host> nodes_that_run(const Pick& pick, const std::vector<Host>& nodes, const Facts& facts) {
    std::vector<Host> ready;
    std::vector<Host> others;
    for (const Host& node : nodes) {
        const Target target({node}, facts, false);
        const Tier tier = judge_package(*pick.build, {pick.rule}, target, target.cards()).tier;
        if (tier != Tier::bad) (tier == Tier::good ? ready : others).push_back(node);
    }
    return ready.empty() ? others : ready;
}

/// Those of the nodes on which the environment's GPU builds run. None if it has no such build, or if its framework
/// runs on no node.
std::vector<Host> nodes_of_environment(const Setup& setup, const PythonLayout& layout, std::vector<Host> nodes) try {
    if (nodes.empty()) return {};
    for (Host& node : nodes) node.python = layout.python;
    const Platform platform = nodes.front().platform;
    InstalledPicks installed(setup.facts, platform, layout.python);
    for (const Distribution& one : read_environment(layout, setup.variables).distributions) {
        if (setup.facts.packages.rule(one.name).has_builds() || names_gpu(one.name)) installed.add(one, {});
    }
    std::vector<Pick> picks = installed.all();
    std::erase_if(
        picks, [](const Pick& pick) { return !pick.is_for_gpu() || pick.rule.is_gpu_library() || pick.is_optional; });
    std::ranges::stable_partition(picks, [](const Pick& pick) { return pick.rule.role == Role::framework; });
    bool is_bound = false;
    for (const Pick& pick : picks) {
        std::vector<Host> running = nodes_that_run(pick, nodes, setup.facts);
        if (running.empty() && pick.rule.role == Role::framework) return {};
        if (running.empty()) continue;
        nodes = std::move(running);
        is_bound = true;
    }
    return is_bound ? nodes : std::vector<Host>();
} catch (const Error&) {
    return {};  // Whoever reads the environment next says what is wrong with it.
}

/// Works out which of the site's nodes are meant, where the user names none.
class NodeChooser {
public:
    NodeChooser(const Setup& setup, Host here, Reach reach)
        : setup_(setup), here_(std::move(here)), reach_(reach), profiles_(site_profiles(setup, here_)) {
        const auto asked = Stack::parse(lower(setup.settings.text("accelerator")));
        if (const auto stack = asked && asked->is_gpu() ? asked : loaded_toolkit(here_, setup.facts))
            vendor_ = stack->runtime;
    }

    /// Those of the partitions that one of Slurm's variables names; none if they have no GPU.
    std::vector<Host> of_variable(const std::string& variable, const std::string& whose) {
        std::vector<Host> hosts;
        for (const std::string_view name : words(setup_.variables[variable], ",")) append(hosts, of_partition(name));
        // A job has the GPUs that it has, but a default partition gives way to the module.
        if (hosts.empty() || (variable != job_variable && lacks_vendor(hosts))) return {};
        return announced(std::move(hosts), fmt::format("{} partition, from {}", whose, variable));
    }

    /// Those of a settings file's `partition`, unless the module is for another vendor.
    std::vector<Host> of_default(const std::vector<Setting>& names) {
        std::vector<Host> hosts = named_partitions(setup_, names, here_, reach_);
        const bool yields = lacks_vendor(hosts) && (!lacks_vendor(profiles_) || !lacks_vendor(partitions()));
        return yields ? std::vector<Host>() : hosts;
    }

    /// With `has_default`, the user usually means fewer, so that a new package need not serve them all.
    std::vector<Host> of_environment(const PythonLayout& layout, bool has_default) {
        std::vector<Host> hosts = nodes_of_environment(setup_, layout, usable_nodes());
        for (Host& host : hosts) {
            host.is_kept = true;
            host.is_optional = hosts.size() > 1 && (has_default || profiles_.empty());
        }
        if (!hosts.empty()) {
            setup_.notices.note(codes::assumed_target,
                                fmt::format("no GPU is in sight, so the target is where this environment runs: {}. To "
                                            "move it, pass --partition",
                                            in_words(names_of(hosts))));
        }
        return hosts;
    }

    /// All on which an environment that is made here could use a GPU.
    std::vector<Host> usable_nodes() {
        std::vector<Host> hosts = gpu_nodes();
        std::erase_if(hosts, [&](const Host& host) { return host.platform.machine != here_.platform.machine; });
        return hosts;
    }

    std::vector<Host> gpu_nodes() {
        std::vector<Host> hosts = profiles_.empty() ? partitions() : profiles_;
        std::erase_if(hosts, [](const Host& host) { return host.gpus.empty(); });
        return hosts;
    }

    std::vector<Host> of_site() {
        if (!profiles_.empty() && (!lacks_vendor(profiles_) || lacks_vendor(partitions())))
            return announced(profiles_, "the site's profiles");
        std::vector<Host> hosts = partitions();
        for (Host& host : hosts) host.is_optional = true;
        if (!hosts.empty()) return announced(std::move(hosts), "the GPU partitions that Slurm reports");
        if (!trouble_.empty()) {
            setup_.notices.warn(
                codes::slurm_unreachable,
                trouble_ + ", so this cluster's GPUs are unknown. Name one with --gpu, or pass --gpu none");
            if (!loaded_toolkit(here_, setup_.facts)) {
                here_.toolkit = Stack{Runtime::cuda, {}};
                here_.toolkit_source = "a Slurm cluster";
            }
        }
        return {here_};
    }

private:
    /// Those with GPUs.
    const std::vector<Host>& partitions() {
        if (partitions_) return *partitions_;
        Cluster cluster(setup_);
        if (reach_ != Reach::instant) trouble_ = cluster.refresh_if_stale();
        partitions_ = cluster.hosts(here_);
        std::erase_if(*partitions_, [](const Host& host) { return host.gpus.empty(); });
        return *partitions_;
    }

    /// A profile knows the driver, so those of the partition's name, or else of its GPUs, stand for it.
    std::vector<Host> of_partition(std::string_view name) {
        const auto named = std::ranges::find(profiles_, name, &Host::name);
        if (named != profiles_.end()) return named->gpus.empty() ? std::vector<Host>() : std::vector{*named};
        const auto partition = std::ranges::find(partitions(), name, &Host::name);
        if (partition == partitions().end()) return {};
        std::vector<Host> alike;
        for (const Gpu& gpu : partition->gpus) {
            const size_t before = alike.size();
            std::ranges::copy_if(profiles_, std::back_inserter(alike), [&](const Host& profile) {
                return profile.platform.machine == partition->platform.machine && !gpu.arch.empty() &&
                       std::ranges::count(profile.gpus, gpu.arch, &Gpu::arch) > 0;
            });
            if (alike.size() == before) return {*partition};
        }
        return alike;
    }

    [[nodiscard]] bool lacks_vendor(const std::vector<Host>& hosts) const {
        return vendor_ && std::ranges::none_of(hosts, [&](const Host& host) { return host.has_gpu(*vendor_); });
    }

    /// Narrows `hosts` to those that an install made here is for, and says which they are.
    std::vector<Host> announced(std::vector<Host> hosts, const std::string& origin) {
        const size_t vendors = count_vendors(hosts);
        std::string remark;
        if (lacks_vendor(hosts)) {
            remark =
                fmt::format(". None has the {} GPUs that {} is for", vendor_title(*vendor_), runtime_title(*vendor_));
        } else if (vendor_ && vendors > 1) {
            for (Host& host : hosts) std::erase_if(host.gpus, [&](const Gpu& gpu) { return gpu.runtime != *vendor_; });
            remark = fmt::format(". The others cannot run {}", runtime_title(*vendor_));
        }
        // An environment that is made here cannot run on another kind of processor, unless there is no other.
        erase_unless_all(hosts, [](const Host& host) { return host.gpus.empty(); });
        erase_unless_all(hosts, [&](const Host& host) { return host.platform.machine != here_.platform.machine; });
        if (count_vendors(hosts) > 1) {
            remark += ". No build serves both vendors' GPUs: load a CUDA or ROCm module, or choose with --partition";
        } else if (hosts.front().is_optional) {
            remark += ". Choose among them with --partition";
        }
        setup_.notices.note(codes::assumed_target, fmt::format("no GPU is in sight, so the target is {}: {}{}", origin,
                                                               in_words(names_of(hosts)), remark));
        return hosts;
    }

    static void erase_unless_all(std::vector<Host>& hosts, const std::function<bool(const Host&)>& test) {
        if (!std::ranges::all_of(hosts, test)) std::erase_if(hosts, test);
    }

    static size_t count_vendors(const std::vector<Host>& hosts) {
        std::vector<Runtime> vendors;
        for (const Host& host : hosts) {
            for (const Gpu& gpu : host.gpus) add_once(vendors, gpu.runtime);
        }
        return vendors.size();
    }

    const Setup& setup_;
    Host here_;
    Reach reach_;
    std::vector<Host> profiles_;
    std::optional<std::vector<Host>> partitions_;
    std::optional<Runtime> vendor_;
    std::string trouble_;
};

}  // namespace

std::vector<Host> compute_nodes(const Setup& setup, Host here, Reach reach, const PythonLayout* environment) {
    const Settings& settings = setup.settings;
    std::vector<Setting> names;
    for (const Setting& setting : settings.all({"partition"})) {
        for (const std::string_view name : words(setting.value, ","))
            names.push_back({setting.name, std::string(name), setting.place});
    }
    if (reach == Reach::partitions) return slurm_partitions(setup, names, here);
    // A partition in a settings file is only a default.
    const Setting* partition = settings.find("partition");
    if (!names.empty() && partition->is_named_now()) return named_partitions(setup, names, here, reach);
    const auto is_discrete = [&](const Gpu& gpu) { return !setup.facts.hardware.architecture(gpu.arch).integrated; };
    if (reach == Reach::here || std::ranges::any_of(here.gpus, is_discrete) || settings.find("gpu") != nullptr ||
        settings.flag("no-cluster")) {
        const bool takes_default = !names.empty() && setup.variables[job_variable].empty();
        return takes_default ? named_partitions(setup, names, here, reach) : std::vector{std::move(here)};
    }

    NodeChooser chooser(setup, here, reach);
    std::vector<Host> hosts = reach == Reach::site ? chooser.gpu_nodes() : std::vector<Host>();
    if (hosts.empty()) hosts = chooser.of_variable(job_variable, "the job's");
    const auto is_set = [&](const char* variable) { return !setup.variables[variable].empty(); };
    if (hosts.empty() && environment != nullptr && settings.find("accelerator") == nullptr)
        hosts = chooser.of_environment(*environment, !names.empty() || std::ranges::any_of(default_variables, is_set));
    if (hosts.empty() && !names.empty()) hosts = chooser.of_default(names);
    for (const char* variable : default_variables) {
        if (hosts.empty()) hosts = chooser.of_variable(variable, "your");
    }
    return hosts.empty() ? chooser.of_site() : hosts;
}

std::vector<Host> site_nodes(const Setup& setup, const Host& like) {
    const Settings& settings = setup.settings;
    if (settings.flag("no-cluster") || settings.find("gpu") != nullptr || settings.find("host") != nullptr) return {};
    return NodeChooser(setup, like, Reach::instant).usable_nodes();
}

}  // namespace wg
