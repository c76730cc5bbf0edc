#include <doctest/doctest.h>

#include <random>

#include "base/text.hpp"
#include "fuzz/targets.hpp"
#include "packaging/specifier.hpp"

namespace wg {
namespace {

/// A version by its parts, ordered as PEP 440 words it. -1 stands for a part that is absent.
struct Model {
    std::array<int, 3> release;
    int pre, post, dev, local;

    explicit Model(std::mt19937& random) {
        const auto draw = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
        release = {draw(2) * 9 + 1, draw(3), draw(2)};
        for (int* part : {&pre, &post, &dev, &local}) *part = std::max(-1, draw(6) - 3);
    }

    [[nodiscard]] std::string text() const {
        const auto part = [](const char* label, int number) {
            return number < 0 ? "" : label + std::to_string(number * 5);
        };
        return fmt::format("{}.{}{}", release[0], release[1], release[2] == 0 ? "" : ".1") + part("rc", pre) +
               part(".post", post) + part(".dev", dev) + part("+", local);
    }

    [[nodiscard]] auto order() const {
        const int without_pre = post < 0 && dev >= 0 ? -1 : 99;
        return std::tuple(release, pre < 0 ? without_pre : pre, post, dev < 0 ? 99 : dev, local);
    }
};

std::string mutated(std::string text, std::mt19937& random) {
    for (auto edits = 1 + random() % 4; edits > 0 && !text.empty(); --edits) {
        // Headers and tables lie at the two ends of a large file.
        const size_t offset = random() % std::min<size_t>(text.size(), 2000);
        const size_t at = random() % 2 == 0 ? offset : text.size() - 1 - offset;
        switch (random() % 5) {
            case 0: text[at] = static_cast<char>(random()); break;
            case 1: text[at] = text[random() % text.size()]; break;
            case 2: text.erase(at, 1 + random() % 8); break;
            case 3: text.insert(at, text.substr(random() % text.size(), 1 + random() % 12)); break;
            default: text.replace(at, 4, "\xFF\xFF\xFF\xFF");
        }
    }
    return text;
}

}  // namespace

TEST_CASE("random versions sort as PEP 440 says") {
    std::mt19937 random(1);
    for (int round = 0; round < 5000; ++round) {
        const Model a(random);
        const Model b(random);
        INFO(a.text(), " and ", b.text());
        REQUIRE(((Version::parse(a.text()) <=> Version::parse(b.text())) == (a.order() <=> b.order())));
        REQUIRE(Version::parse(a.text()).text() == a.text());
    }
}

TEST_CASE("random specifiers obey the algebra of ranges") {
    std::mt19937 random(2);
    for (int round = 0; round < 5000; ++round) {
        Model bound(random);
        bound.local = -1;
        const Version version = Version::parse(Model(random).text());
        INFO(version.text(), " against ", bound.text());
        const auto in = [&](const std::string& op) { return SpecifierSet::parse(op + bound.text()).contains(version); };
        REQUIRE(in("==") != in("!="));
        REQUIRE(in("==") == (in("<=") && in(">=")));
        REQUIRE(in(">=") == (version.without_local() >= Version::parse(bound.text())));
        REQUIRE_FALSE((in("<") && in(">=")));
        REQUIRE_FALSE((in(">") && in("<=")));
        REQUIRE((!in("~=") || in(">=")));
    }
}

TEST_CASE("every parser takes its seed, and survives damage to it") {
    for (const FuzzTarget& target : fuzz_targets()) {
        INFO(std::string(target.name));
        REQUIRE(accepts(target, target.seed));
        std::mt19937 random(3);
        for (int round = 0; round < 1500; ++round) REQUIRE_NOTHROW(accepts(target, mutated(target.seed, random)));
    }
}

}  // namespace wg
