#include <doctest/doctest.h>

#include "wheelguard/resolve.hpp"

TEST_CASE("the library returns a refusal as an answer, and bad input as an error") {
    const wheelguard::Options options = {
        {"no-index", "true"}, {"python", "3.12"}, {"gpu", "none"}, {"cache-dir", "/dev/null"}};
    const auto refusal = wheelguard::resolve({"no-such-package"}, options);
    REQUIRE(refusal.has_value());
    CHECK(refusal->refused);
    CHECK(refusal->packages.empty());

    const auto failure = wheelguard::resolve({"torch=1.9"}, options);
    REQUIRE_FALSE(failure.has_value());
    CHECK(failure.error().status == 2);
    CHECK(failure.error().hint == "Did you mean 'torch==1.9'?");
}
