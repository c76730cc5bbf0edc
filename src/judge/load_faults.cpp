#include "judge/load_faults.hpp"

#include <ranges>

#include "gpu/arch.hpp"
#include "judge/needs.hpp"
#include "judge/symbol_fit.hpp"

namespace wg {
namespace {

constexpr size_t most_symbols_shown = 5;

bool is_version_of(std::string_view version, std::initializer_list<std::string_view> families) {
    return is_one_of(before(version, "_"), families);
}

bool has_other_abi(const Pick& framework, bool is_new, const Strings& missing) {
    const auto has_string = [&](const std::string& symbol) { return contains(symbol, is_new ? "cxx11" : "Ss"); };
    if (framework.has_cxx11_abi) return std::ranges::any_of(missing, has_string) && framework.has_cxx11_abi() != is_new;
    return framework.build && framework.build->cxx11_abi == !is_new;
}

/// Whether a package that brings this one pins the provider. Its publisher has then run the two together, as vLLM's
/// have with many a dependency that it imports only if it can.
bool is_brought_with(const Pick& pick, const Pick& provider, const Environment& environment) {
    std::vector<const Pick*> users = {&pick};
    for (size_t next = 0; next < users.size() && !pick.is_requested; ++next) {
        for (const Pick& user : environment.picks) {
            if (has(users, &user) || !asks_plainly_for(user, users[next]->name, false)) continue;
            if (asks_plainly_for(user, provider.name, true)) return true;
            users.push_back(&user);
        }
    }
    return false;
}

/// As torch-c-dlpack-ext has one for each release of torch, and then expects to find none.
bool is_named_after_release(const LinkedLibrary& library, const Framework& framework) {
    const std::string_view rest = after(after(library.path, "/"), framework.name);
    return rest.size() > 1 && is_digit(rest.front());
}

Strings first_names(const Strings& symbols) {
    Strings names;
    for (const std::string& symbol : symbols | std::views::take(most_symbols_shown))
        add_once(names, demangled_name(symbol));
    return names;
}

class LoadCheck {
public:
    LoadCheck(const Pick& pick, const Environment& environment, const Target& target, std::vector<LoadFault>& faults)
        : pick_(pick),
          environment_(environment),
          target_(target),
          faults_(faults),
          parts_(pick, environment.framework_of(pick)) {}

    void run() {
        for (const Framework& row : target_.facts().packages.frameworks()) {
            const Pick* framework = environment_.find(row.name);
            if (framework != nullptr && framework != &pick_ && pick_.imports_framework())
                check_symbols(row, *framework);
        }
        for (const Row& row : target_.facts().tables["interfaces"]) {
            if (const Pick* provider = environment_.find(row["package"])) check_interface(row, *provider);
        }
        check_glibc();
        check_stack();
        check_libstdcxx();
    }

private:
    LoadFault& add(Code code, Loss loss, const std::string& message, Fix fix, const Pick* other) {
        const Severity severity = loss == Loss::all ? Severity::error : Severity::warning;
        Finding finding = other == nullptr
                              ? lack_of(pick_, std::move(code), severity, message, std::move(fix))
                              : clash_of(pick_, *other, std::move(code), severity, message, std::move(fix));
        return faults_.emplace_back(LoadFault{std::move(finding), {}});
    }

    static std::string_view would(Loss loss) {
        if (loss == Loss::all) return "cannot be imported";
        return loss == Loss::part ? "cannot load one of its parts" : "would go without its native code";
    }

    void check_symbols(const Framework& row, const Pick& framework) {
        const SymbolFit fit(pick_, parts_, row, target_);
        if (!fit.has_symbols() || framework.version.text().empty()) return;
        Strings missing = fit.missing_from(framework);
        std::optional<LoadFailure> failure = fit.failure_without(missing);
        const std::optional<Requirement> limit = fit.limit();
        const bool is_outside = limit && !limit->specifiers.contains(framework.version.without_local());
        // A wrong release explains more than a wrong ABI does.
        const std::optional<bool> abi = is_outside ? std::nullopt : fit.has_cxx11_abi();
        if (abi && has_other_abi(framework, *abi, missing)) return report_abi(*abi, framework, missing);
        if (!failure) return;
        // No other release of it would suit a framework that is too new.
        const bool is_too_new =
            is_outside && !upper_bound_of(*limit).specifiers.contains(framework.version.without_local());
        if (is_named_after_release(*failure->library, row) ||
            (is_too_new && is_brought_with(pick_, framework, environment_)))
            failure->loss = Loss::native_code;
        std::erase_if(missing, [&](const std::string& symbol) { return !has(failure->library->imports, symbol); });
        LoadFault& fault =
            add(codes::undefined_symbol, failure->loss,
                fmt::format(
                    "was built for {}, and {} beside {}, which {} {}{}",
                    is_outside ? limit->text() : "another version or build of " + row.name, would(failure->loss),
                    framework.title(), fit.is_inferred_for(framework) ? "is inferred to lack" : "lacks",
                    missing.size() == 1 ? "the symbol " : fmt::format("{} of its symbols, such as ", missing.size()),
                    demangled_name(missing.front())),
                {}, &framework);
        fault.finding.symbols = first_names(missing);
        if (is_outside && failure->loss != Loss::part) fault.limit = limit;
        if (failure->loss == Loss::all) return;
        fault.finding.fix.text = fmt::format("If you need that code, take {}another release of {}.",
                                             is_outside ? limit->text() + ", or " : "", pick_.name);
    }

    void report_abi(bool is_new, const Pick& framework, const Strings& missing) {
        const auto failure =
            parts_.failure([](const LinkedLibrary& library) { return !library.imports.empty(); }, true);
        if (!failure) return;
        add(codes::mixed_abi, failure->loss,
            fmt::format("was built for the {} C++ ABI, whatever its label says, and {} beside {}{}",
                        is_new ? "new (cxx11)" : "old (pre-cxx11)", would(failure->loss), framework.title(),
                        missing.empty() ? "" : ", which spells " + demangled_name(missing.front()) + " otherwise"),
            {}, &framework)
            .finding.symbols = first_names(missing);
    }

    void check_interface(const Row& row, const Pick& provider) {
        const auto is_old = [&](const LinkedLibrary& library) { return has(library.old_interfaces, provider.name); };
        std::optional<LoadFailure> failure = parts_.failure(is_old, true);
        if (!failure) return;
        Requirement limit = Requirement::parse(row["limit"]);
        if (provider.version.text().empty() || limit.specifiers.contains(provider.version)) return;
        // A package that neither asks for it nor imports it can do without it.
        if (!asks_plainly_for(pick_, provider.name, false) && !has(pick_.linkage->python_imports, provider.name))
            failure->loss = Loss::part;
        add(codes::old_interface, failure->loss,
            fmt::format("was built for {}, and {} beside {}", row["title"], would(failure->loss), provider.title()),
            {fmt::format("Ask for {}, or for a later {}.", limit.text(), pick_.name),
             {Require{provider.name, limit.text()}}},
            &provider)
            .limit = std::move(limit);
    }

    /// A fault of the library for one stack is no fault beside another build of the framework.
    void report_system(Code code, const LoadFailure& failure, const std::string& cause, Fix fix) {
        if (failure.loss == Loss::part) return;
        add(std::move(code), failure.loss,
            fmt::format("{}: {} {}", would(failure.loss), failure.library->filename(), cause), std::move(fix),
            parts_.follows_stack() ? environment_.framework_of(pick_) : nullptr);
    }

    void check_glibc() {
        const std::optional<Dotted>& glibc = target_.platform().glibc;
        const auto needed_by = [](const LinkedLibrary& library) {
            const auto is_its = [](const std::string& version) { return is_version_of(version, {"GLIBC"}); };
            const auto found = std::ranges::find_if(library.versions, is_its);
            return found == library.versions.end() ? Dotted()
                                                   : Dotted::parse(after(*found, "_")).value_or(Dotted()).series();
        };
        if (!glibc || pick_.linkage->has_library("libc.so.6")) return;
        const auto failure = parts_.failure([&](const LinkedLibrary& library) { return needed_by(library) > *glibc; });
        if (!failure) return;
        const Verdict verdict = glibc_too_old(needed_by(*failure->library), target_.platform());
        report_system(verdict.code, *failure, verdict.reason, verdict.remedy);
    }

    /// From 2.41 on, glibc's dlopen no longer makes the stack executable (its NEWS, "Deprecated and removed features").
    void check_stack() {
        const auto refuses = [](const Host& host) { return host.platform.glibc >= Dotted(2, 41); };
        if (std::ranges::none_of(target_.hosts(), refuses)) return;
        if (const auto failure = parts_.failure(&LinkedLibrary::wants_executable_stack)) {
            report_system(codes::executable_stack, *failure,
                          "asks for an executable stack, which glibc 2.41 and later refuse",
                          {fmt::format("Take a later {}, or a system with an older glibc.", pick_.name), {}});
        }
    }

    void check_libstdcxx() {
        const std::string soname = "libstdc++.so.6";
        if (!environment_.system_has || pick_.linkage->has_library(soname)) return;
        std::map<std::string, bool> is_met;
        const auto unmet_by = [&](const LinkedLibrary& library) {
            for (const std::string& version : library.versions) {
                if (!is_version_of(version, {"GLIBCXX", "CXXABI"}) || !has(library.needed, soname)) continue;
                if (!is_met.contains(version)) {
                    is_met[version] =
                        environment_.system_has(pick_, soname, version) || !environment_.system_has(pick_, soname, {});
                }
                if (!is_met[version]) return version;
            }
            return std::string();
        };
        const auto failure = parts_.failure([&](const LinkedLibrary& library) { return !unmet_by(library).empty(); });
        if (!failure) return;
        report_system(codes::libstdcxx_too_old, *failure,
                      fmt::format("needs {}, which the {} that would be loaded does not have",
                                  unmet_by(*failure->library), soname),
                      {"Load a newer gcc module, or install a newer libstdc++. Conda's is the package libstdcxx.", {}});
    }

    const Pick& pick_;
    const Environment& environment_;
    const Target& target_;
    std::vector<LoadFault>& faults_;
    PackageParts parts_;
};

}  // namespace

Requirement upper_bound_of(const Requirement& limit) {
    Requirement ceiling{.name = limit.name};
    for (const Specifier& clause : limit.specifiers.clauses()) {
        if (clause.op() == "<") ceiling.specifiers.add(clause);
    }
    return ceiling;
}

std::vector<LoadFault> find_load_faults(const Environment& environment, const Target& target) {
    std::vector<LoadFault> faults;
    for (const Pick& pick : environment.picks) {
        if (pick.has_libraries()) LoadCheck(pick, environment, target, faults).run();
    }
    return faults;
}

std::vector<Requirement> likely_company(const Pick& pick, const Environment& environment, const Target& target) {
    std::vector<Requirement> company;
    if (!pick.imports_framework()) return company;
    const PackageParts parts(pick, environment.framework_of(pick));
    for (const Framework& framework : target.facts().packages.frameworks()) {
        if (auto likely = SymbolFit(pick, parts, framework, target).likely()) company.push_back(std::move(*likely));
    }
    return company;
}

Findings find_known_faults(const Environment& environment, const Target& target) {
    Findings findings;
    for (const Pick& pick : environment.picks) {
        for (const Row* row : target.facts().tables.about("cautions", pick.name)) {
            if (!row->is_for(target.platform().family()) || !row->covers(pick.version)) continue;
            const std::string_view flag = (*row)["processor"];
            const auto lacks_it = [&](const Host& host) { return has(host.processor_lacks, lower(flag)); };
            if (std::ranges::any_of(target.hosts(), lacks_it)) {
                findings.push_back(lack_of(
                    pick, codes::processor_too_old, Severity::error,
                    fmt::format("cannot be imported: it needs a processor with {}, and the target's has none", flag),
                    {fmt::format("Use another machine, or compile {} for this one.", pick.name), {}}));
            }
            const std::string_view beside = (*row)["beside"];
            const auto is_too_old = [floor = Capability::parse((*row)["below"])](const Card& card) {
                const auto own = Capability::parse(card.gpu->arch);
                return floor && own && own->number() < floor->number();
            };
            if (!(*row)["below"].empty() && std::ranges::none_of(target.cards(), is_too_old)) continue;
            if (!(*row)["caution"].empty() && (beside.empty() || environment.find(beside) != nullptr))
                findings.push_back(
                    lack_of(pick, codes::known_fault, Severity::warning, std::string((*row)["caution"]), {}));
        }
    }
    return findings;
}

}  // namespace wg
