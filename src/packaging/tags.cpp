#include "packaging/tags.hpp"

namespace wg {
namespace {

bool is_portable(std::string_view wheel_tags) {
    return wheel_tags.ends_with("any") && has(split(after_last(wheel_tags, '-'), '.'), "any");
}

void keep_best(std::optional<uint32_t>& best, uint32_t rank) {
    best = std::min(best.value_or(rank), rank);
}

}  // namespace

SupportedTags::SupportedTags(const Platform& platform, const Python& python) {
    const auto add = [](Ranks& ranks, std::string tag) {
        ranks.emplace(std::move(tag), static_cast<uint32_t>(ranks.size()));
    };
    const int major = python.version[0];
    const int minor = python.version[1];
    const std::string cpython = fmt::format("cp{}{}", major, minor);
    const std::string_view stable_abi = python.free_threaded ? "abi3t" : "abi3";

    add(interpreters_, cpython + "-" + python.abi());
    if (major == 3) add(interpreters_, fmt::format("{}-{}", cpython, stable_abi));
    add(interpreters_, cpython + "-none");
    add(portable_interpreters_, cpython + "-none");
    for (int older = minor - 1; major == 3 && older >= 2; --older) {
        add(interpreters_, fmt::format("cp3{}-{}", older, stable_abi));
    }
    for (Ranks* ranks : {&interpreters_, &portable_interpreters_}) {
        for (int older = minor; older >= 0; --older) {
            add(*ranks, fmt::format("py{}{}-none", major, older));
            if (older == minor) add(*ranks, fmt::format("py{}-none", major));
        }
    }
    for (std::string& tag : platform.tags()) add(platforms_, std::move(tag));
}

std::optional<uint32_t> SupportedTags::best_interpreter(const Ranks& ranks, std::string_view wheel_tags) {
    std::optional<uint32_t> best;
    for (const std::string_view interpreter : split(before(wheel_tags, "-"), '.')) {
        for (const std::string_view abi : split(before(after(wheel_tags, "-"), "-"), '.')) {
            const auto found = ranks.find(std::string(interpreter).append("-").append(abi));
            if (found != ranks.end()) keep_best(best, found->second);
        }
    }
    return best;
}

std::optional<uint32_t> SupportedTags::best_platform(std::string_view wheel_tags) const {
    std::optional<uint32_t> best;
    for (const std::string_view tag : split(after_last(wheel_tags, '-'), '.')) {
        if (const auto found = platforms_.find(tag); found != platforms_.end()) keep_best(best, found->second);
    }
    return best;
}

std::optional<uint32_t> SupportedTags::rank(std::string_view wheel_tags) const {
    std::optional<uint32_t> best;
    const std::string tags = lower(wheel_tags);
    const auto width = static_cast<uint32_t>(platforms_.size());
    if (const auto platform = best_platform(tags)) {
        if (const auto interpreter = best_interpreter(interpreters_, tags)) best = *interpreter * width + *platform;
    }
    if (const auto interpreter = is_portable(tags) ? best_interpreter(portable_interpreters_, tags) : std::nullopt) {
        keep_best(best, static_cast<uint32_t>(interpreters_.size()) * width + *interpreter);
    }
    return best;
}

bool SupportedTags::accepts_python(std::string_view wheel_tags) const {
    return best_interpreter(interpreters_, wheel_tags).has_value();
}

bool SupportedTags::accepts_platform(std::string_view wheel_tags) const {
    return is_portable(wheel_tags) || best_platform(wheel_tags);
}

Strings SupportedTags::all() const {
    const size_t specific = interpreters_.size() * platforms_.size();
    Strings tags(specific + portable_interpreters_.size());
    for (const auto& [interpreter, row] : interpreters_) {
        for (const auto& [platform, column] : platforms_) {
            tags[row * platforms_.size() + column] = fmt::format("{}-{}", interpreter, platform);
        }
    }
    for (const auto& [interpreter, row] : portable_interpreters_) tags[specific + row] = interpreter + "-any";
    return tags;
}

}  // namespace wg
