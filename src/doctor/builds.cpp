// The fix for each of `review`'s findings, where the packages are installed already.

#include "contents/readers.hpp"
#include "doctor/examination.hpp"

namespace wg {
namespace {

/// The same software under the name of another stack, if that would run.
Fix take_sibling(const Pick& pick, const Target& target) {
    const Facts& facts = target.facts();
    Strings names = facts.packages.siblings(pick.name);
    append(names, with_neighbouring_majors(pick.name));
    for (const std::string& name : names) {
        const auto build = identify({name, pick.version.without_local()}, facts, target.platform());
        if (build && target.judge(*build).tier != Tier::bad)
            return Fix::command({Uninstall{{pick.name}}, Install{{name}}});
    }
    return {};
}

/// `examine_host` tells these, since no other build would help.
bool is_hosts_fault(const Code& code) {
    return code.is_one_of({codes::no_driver, codes::cuda_compat_unusable, codes::gfx_override_unusable});
}

/// A resolver takes a wheel with no sign of a GPU for an ordinary one, unless it is told to look.
bool needs_verify(const Pick& pick) {
    return pick.rule.role == Role::ordinary;
}

Fix last_resort(const Pick& pick) {
    if (pick.is_optional) return {fmt::format("If {} is to use the GPU, compile it for this one", pick.name), {}};
    if (!pick.rule.index.empty()) return Fix::command({Install{{pick.name}, {"--upgrade"}}});
    return {fmt::format("To see what would run, use: wheelguard resolve {}{}", needs_verify(pick) ? "--verify " : "",
                        pick.name),
            {}};
}

Fix fix_for_build(const Finding& finding, const Pick& pick, const Target& target, const BetterBuild& better_build) {
    // What is only a caution about a build that runs is no cause to replace it.
    const bool calls_for_another = finding.severity == Severity::error ||
                                   finding.code == target.judge(*pick.build).code ||
                                   finding.code.is_one_of({codes::gpu_unused, codes::gpu_left_out});
    if (!calls_for_another) return {};
    Fix fix = better_build(pick, target);
    if (fix.empty()) fix = take_sibling(pick, target);
    if (fix.empty()) fix = finding.fix;
    return fix.empty() ? last_resort(pick) : fix;
}

Fix fix_for_library(const Finding& finding, const Pick& library, const Pick* user) {
    if (!finding.fix.empty() || user == nullptr) return finding.fix;
    if (library.rule.is_cuda_itself())
        return {fmt::format("To see what would run, use: wheelguard resolve {}", user->name), {}};
    // A resolver holds the library back to a release that runs.
    return Fix::command({Install{{user->name + "==" + user->version.text(), library.name}}});
}

/// A resolver's advice changes requirements. Here that takes an install.
Fix fix_for_lack(const Finding& finding, const Examination& exam) {
    Install install{required_by(finding.fix)};
    for (const std::string& library : finding.libraries) {
        if (Fix fix = exam.restore(library); !fix.empty()) return fix;
    }
    if (finding.code == codes::compiler_lacks_gpu) install.options = {"--upgrade"};
    return install.requirements.empty() ? finding.fix : Fix::command({install});
}

/// The copy to keep is the one for the framework's stack, or for the kind of machine.
Fix fix_for_overwrite(const Examination& exam, const Pick& a, const Pick& b) {
    const Stack own = exam.frameworks.empty() ? Stack() : exam.frameworks.front().stack();
    const auto is_wanted = [&](const Pick& one) {
        const auto stack = Stack::find_in(one.name);
        return stack ? own.overlaps(*stack) : one.name.ends_with("gpu") == exam.target().wants_gpu();
    };
    if (is_wanted(a) == is_wanted(b))
        return {"Only you know which one you want. Uninstall both, and then install that one", {}};
    const Pick& kept = is_wanted(a) ? a : b;
    return Fix::command(
        {Uninstall{{a.name, b.name}}, Install{{kept.name + "==" + kept.version.text()}, {"--no-deps"}, false}});
}

/// An index's wheels have a portable tag, and a publisher's have their URL on record or a tag in their version.
bool was_compiled_here(const Examination& exam, const Pick& pick) {
    const Distribution* installed = exam.site.find(pick.name);
    if (installed == nullptr) return false;
    return is_unpublished(*installed) ||
           (pick.build && pick.version.local().empty() && direct_origin(*installed).is_null() &&
            installed_platform(installed->info).starts_with("linux_"));
}

/// What was compiled here can be compiled again. Of a published wheel there may be no source, so a resolver is left to
/// find the release that suits the framework, or failing that the framework that suits it.
Fix fix_for_symbols(const Examination& exam, const Pick& pick, const Pick& framework) {
    if (was_compiled_here(exam, pick)) {
        const Strings options = {"--force-reinstall", "--no-deps", "--no-cache-dir", "--no-build-isolation"};
        return Fix::command({Install{{pick.name}, options, false}});
    }
    if (pick.rule.index.empty()) return Fix::command({Install{{framework.name, pick.name}}});
    return Fix::command(
        {Uninstall{{pick.name}}, Install{{framework.name + "==" + framework.version.text(), pick.name}}});
}

/// `pick` is the one to change.
Fix fix_for_clash(const Finding& finding, const Pick& pick, const Pick& other) {
    // Removing a library would break the framework that it comes with.
    if (finding.severity != Severity::error)
        return {"If either fails, give each framework an environment of its own", {}};
    const std::string pin = other.name + "==" + other.version.text();
    // Removing either takes the files that they share with it.
    if (finding.code == codes::two_majors)
        return Fix::command({Uninstall{{pick.name, other.name}}, Install{{pin}, {"--no-deps"}, false}});
    for (const Tie& tie : other.ties) {
        const auto* limit = std::get_if<Requirement>(&tie);
        if (limit != nullptr && limit->name == pick.name) return Fix::command({Install{{limit->text()}, {}, false}});
    }
    if (pick.build && needs_verify(pick))
        return Fix::command({Uninstall{{pick.name}}, Install{{pin, pick.name}, {"--verify"}}});
    return Fix::command({Install{{pin, pick.name}}});
}

Fix fix_for(const Finding& finding, const Examination& exam, const BetterBuild& better_build) {
    if (finding.severity == Severity::note) return {};
    if (is_hosts_fault(finding.code)) return finding.fix;
    if (finding.about == Finding::About::lack) return fix_for_lack(finding, exam);
    const Pick& pick = *exam.environment.find(finding.package);
    const Pick* other = exam.environment.find(finding.other);
    if (finding.code == codes::files_overwritten) return fix_for_overwrite(exam, pick, *other);
    if (finding.code == codes::old_interface) return Fix::command({Install{required_by(finding.fix)}});
    if (!finding.symbols.empty() && finding.fix.empty()) return fix_for_symbols(exam, pick, *other);
    if (finding.about == Finding::About::clash && !finding.fix.empty()) return finding.fix;
    if (finding.code == codes::broken_package) return reinstall_alone(pick.name, pick.version);
    if (finding.about == Finding::About::clash) return fix_for_clash(finding, pick, *other);
    if (pick.rule.role == Role::runtime) return fix_for_library(finding, pick, other);
    return fix_for_build(finding, pick, exam.target(), better_build);
}

Policy policy_for(const Examination& exam, const BetterBuild& better_build) {
    const Target& target = exam.target();
    const auto could_be_mended = [&](const Pick& pick) {
        return pick.build && target.judge(*pick.build).tier == Tier::bad && !better_build(pick, target).empty();
    };
    Policy policy{.is_installed = true};
    // An integrated GPU counts only where some build runs on it.
    if (target.only_integrated() && std::ranges::any_of(exam.environment.picks, could_be_mended))
        policy.card_sets = {target.cards()};
    return policy;
}

}  // namespace

Strings required_by(const Fix& advice) {
    Strings requirements;
    for (const Action& action : advice.actions) {
        const auto* require = std::get_if<Require>(&action);
        if (require != nullptr && !require->requirement.empty()) requirements.push_back(require->requirement);
    }
    return requirements;
}

void examine_builds(Examination& exam, const BetterBuild& better_build, HostFaults host_faults) {
    const std::string& framework = exam.target().facts().packages.frameworks().front().name;
    if (gpu_packages(exam).empty()) {
        exam.report(
            codes::no_torch, Severity::note,
            fmt::format("{} cannot import {}, and has no other GPU package that is known", exam.python, framework),
            Fix::command({Install{{framework}}}));
    }
    exam.on_each_target([&] {
        Findings findings = review(exam.environment, exam.target(), policy_for(exam, better_build));
        // Of what is wrong with a pair, a wrong release explains the rest.
        std::ranges::stable_partition(findings, [](const Finding& one) { return one.code == codes::out_of_bounds; });
        for (Finding& finding : findings) {
            const bool is_clash = finding.about == Finding::About::clash;
            if (is_hosts_fault(finding.code) && host_faults == HostFaults::apart) continue;
            // Gigabytes of a framework stay, and what does not suit it gives way.
            if (is_clash && exam.environment.find(finding.package)->rule.role == Role::framework)
                std::swap(finding.package, finding.other);
            const Pick& pick = *exam.environment.find(finding.package);
            if (finding.severity == Severity::error && pick.built_against() != nullptr &&
                pick.rule.role != Role::framework)
                add_once(exam.failing, pick.name);
            // A clash outlasts the mending of its cause, but one fix serves for all that is wrong with a pair.
            if (finding.is_consequence && (!is_clash || finding.severity != Severity::error)) continue;
            const bool adds_the_file = finding.code == codes::files_overwritten;
            if (is_clash && !adds_the_file && exam.clash_between(finding.package, finding.other) != nullptr) continue;
            finding.fix = fix_for(finding, exam, better_build);
            exam.report(std::move(finding));
        }
    });
}

}  // namespace wg
