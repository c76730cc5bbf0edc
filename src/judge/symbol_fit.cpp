#include "judge/symbol_fit.hpp"

#include <cxxabi.h>

#include "base/date.hpp"
#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

std::string demangled(const std::string& symbol) {
    // The demangler's time and depth grow with a hostile name.
    constexpr size_t longest = 1024;
    const std::unique_ptr<char, void (*)(void*)> text(
        symbol.size() > longest ? nullptr : abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return text ? text.get() : symbol.substr(0, longest);
}

/// The rows are of builds for CUDA.
bool is_for_other_vendor(std::string_view symbol) {
    return contains(symbol, "3hip") || contains(symbol, "HIP") || contains(symbol, "3xpu") || contains(symbol, "_xpu");
}

/// Whether a symbol that no release has could be some other package's.
bool may_have_other_supplier(const Pick& pick, const PackageParts& parts, const Framework& framework) {
    bool links_framework = false;
    for (const LinkedLibrary* library : parts.libraries()) {
        if (library->imports.empty()) continue;
        for (const std::string& name : library->needed) {
            if (framework.has_library(name)) {
                links_framework = true;
            } else if (!is_on_every_system(name) && !find_gpu_library(name) && !pick.linkage->has_library(name)) {
                return true;
            }
        }
    }
    return !links_framework && std::ranges::none_of(parts.libraries(), &LinkedLibrary::is_module);
}

}  // namespace

bool asks_plainly_for(const Pick& user, const std::string& name, bool pinned) {
    return std::ranges::any_of(user.needs(), [&](const Requirement& need) {
        return need.name == name && (!pinned || need.specifiers.pin() != nullptr) &&
               !(need.marker && contains(need.marker->text(), "extra"));
    });
}

std::string demangled_name(const std::string& symbol) {
    return std::string(before(demangled(symbol), "("));
}

SymbolFit::SymbolFit(const Pick& pick, const PackageParts& parts, const Framework& framework, const Target& target)
    : pick_(pick),
      parts_(parts),
      framework_(framework),
      exports_(target.facts().symbols.exports(framework.name, target.platform())) {
    for (const LinkedLibrary* library : parts.libraries()) {
        std::ranges::copy_if(library->imports, std::back_inserter(symbols_),
                             [&](const std::string& symbol) { return framework.has_symbol(symbol); });
    }
    std::ranges::sort(symbols_);
    symbols_.erase(std::ranges::unique(symbols_).begin(), symbols_.end());
    if (symbols_.empty() || exports_.releases().empty()) return;
    const bool spares_unknown = may_have_other_supplier(pick, parts, framework);
    for (const std::string& symbol : symbols_) {
        if (is_for_other_vendor(symbol)) continue;
        std::vector<bool> exporters = exports_.exporters_of(symbol);
        if (!spares_unknown || has(exporters, true)) exporters_.emplace(symbol, std::move(exporters));
    }
    for (size_t release = 0; release < exports_.releases().size(); ++release)
        fits_.push_back(!failure_without(missing_from(release)));
}

Strings SymbolFit::missing_from(size_t release) const {
    Strings missing;
    for (const auto& [symbol, exporters] : exporters_) {
        // The release may have another build with the new ABI, which spells these in that way.
        const bool is_other_abis = !exports_.releases()[release].has_cxx11_abi && contains(symbol, "cxx11");
        if (!exporters[release] && !is_other_abis) missing.emplace_back(symbol);
    }
    return missing;
}

/// Its own row, or else those of its series, or else the nearest.
std::vector<size_t> SymbolFit::releases_like(const Version& version) const {
    std::vector<size_t> like;
    size_t nearest = 0;
    for (size_t index = 0; index < fits_.size(); ++index) {
        const Version& known = exports_.releases()[index].version;
        if (known.public_key() == version.public_key()) return {index};
        if (known.numbers().series() == version.numbers().series()) like.push_back(index);
        if (known < version) nearest = index;
    }
    return like.empty() && !fits_.empty() ? std::vector{nearest} : like;
}

bool SymbolFit::is_inferred_for(const Pick& framework) const {
    const auto is_its = [&](const ExportRow& row) {
        return row.version.numbers().series() == framework.version.numbers().series();
    };
    return (!framework.lacks || framework.site.empty()) && std::ranges::none_of(exports_.releases(), is_its);
}

Strings SymbolFit::missing_from(const Pick& framework) const {
    if (framework.lacks && !framework.site.empty()) return framework.lacks(symbols_);
    const std::vector<size_t> like = releases_like(framework.version);
    if (std::ranges::any_of(like, [&](size_t index) { return fits_[index]; }) && !is_inferred_for(framework)) return {};
    Strings missing = like.empty() ? Strings() : missing_from(like.back());
    if (!is_inferred_for(framework)) return missing;
    // Beyond the rows, what has gone stays gone, but what has yet to come may have come.
    std::erase_if(missing, [&](const std::string& symbol) { return !has(exporters_.at(symbol), true); });
    if (!framework.lacks) return missing;
    // A build for the CPU lacks the library for CUDA, which another rule tells.
    Strings small = symbols_;
    std::erase_if(small, [&](const std::string& symbol) {
        return !exports_.is_in_small_library(symbol) || contains(lower(symbol), "cuda");
    });
    for (std::string& symbol : framework.lacks(std::move(small))) add_once(missing, std::move(symbol));
    std::ranges::sort(missing);
    return missing;
}

std::optional<LoadFailure> SymbolFit::failure_without(const Strings& missing) const {
    const auto is_missing = [&](const std::string& symbol) { return std::ranges::binary_search(missing, symbol); };
    if (missing.empty()) return std::nullopt;
    return parts_.failure(
        [&](const LinkedLibrary& library) { return std::ranges::any_of(library.imports, is_missing); }, !is_add_on());
}

bool SymbolFit::is_add_on() const {
    const auto is_free_module = [](const LinkedLibrary* library) {
        return library->is_module && library->imports.empty();
    };
    const auto is_bound_module = [](const LinkedLibrary* library) {
        return library->is_module && !library->imports.empty();
    };
    return std::ranges::any_of(parts_.libraries(), is_free_module) &&
           std::ranges::none_of(parts_.libraries(), is_bound_module) &&
           !has(pick_.linkage->python_imports, framework_.name) && !asks_plainly_for(pick_, framework_.name, false);
}

std::optional<bool> SymbolFit::has_cxx11_abi() const {
    const auto is_new = [](const std::string& symbol) { return contains(symbol, "cxx11"); };
    // `Ss` is also part of many a name.
    const auto is_old = [](const std::string& symbol) {
        return contains(symbol, "Ss") && contains(demangled(symbol), "std::string");
    };
    const bool has_new = std::ranges::any_of(symbols_, is_new);
    return has_new != std::ranges::any_of(symbols_, is_old) ? std::optional(has_new) : std::nullopt;
}

std::optional<Requirement> SymbolFit::limit() const {
    const std::vector<ExportRow>& releases = exports_.releases();
    if (!has(fits_, true)) return std::nullopt;
    const auto first = static_cast<size_t>(std::ranges::find(fits_, true) - fits_.begin());
    size_t last = fits_.size() - 1;
    while (!fits_[last]) --last;
    const auto boundary = [&](size_t index) {
        const Dotted series = releases[index].version.numbers().series();
        return series == releases[index - 1].version.numbers().series() ? releases[index].version.text()
                                                                        : series.text();
    };
    Strings clauses;
    if (first > 0) clauses.push_back(">=" + boundary(first));
    if (last + 1 < releases.size()) clauses.push_back("<" + boundary(last + 1));
    for (size_t index = first; index < last; ++index) {
        if (!fits_[index]) clauses.push_back("!=" + releases[index].version.text());
    }
    return Requirement::parse(framework_.name + join(clauses, ","));
}

std::optional<Requirement> SymbolFit::likely() const {
    // Wheels are built against a release candidate, a little before the release's own wheel is.
    constexpr int64_t lead = int64_t{14} * 24 * 60 * 60;
    const auto is_cxx = [](const std::string& symbol) { return symbol.starts_with("_Z"); };
    if (!has(fits_, true) || std::ranges::none_of(symbols_, is_cxx) || is_add_on()) return std::nullopt;
    const std::vector<ExportRow>& releases = exports_.releases();
    const std::optional<int64_t> built = parse_date(pick_.linkage->date);
    // A reproducible build dates all its files to 1980.
    if (!built || pick_.linkage->date < "2000") return limit();
    std::optional<size_t> best;
    for (size_t index = 0; index < releases.size(); ++index) {
        if (fits_[index] && (!best || parse_date(releases[index].date) <= *built + lead)) best = index;
    }
    const Dotted series = releases[best.value_or(0)].version.numbers().series();
    // It may have been compiled against a release that is not on record yet.
    if (best == releases.size() - 1) return limit();
    return Requirement::parse(fmt::format("{}<{}.{}", framework_.name, series[0], series[1] + 1));
}

}  // namespace wg
