#include <doctest/doctest.h>

#include "base/error.hpp"
#include "base/value.hpp"

TEST_CASE("JSON is read whole, and a fault is placed") {
    const auto outcome = [](const std::string& text) -> std::string {
        try {
            return wg::replace_all(wg::replace_all(wg::parse_json(text).to_json(), "\n", ""), " ", "");
        } catch (const wg::Error& error) {
            return error.what();
        }
    };
    const std::vector<std::pair<std::string, std::string>> rows = {
        {R"({"a": [1.50 , true, null, "\u0041"]})", R"({"a":[1.50,true,null,"A"]})"},
        {"null", "null"},
        {" 12 ", "12"},
        {"{\"a\": [\n1,\n]}", "not valid JSON at line 3, column 1"},
        {"{\"a\": 1\n \"b\": 2}", "not valid JSON at line 2"},
        {"{\n\"a\": nul}", "not valid JSON at line 2"},
        {"{\"a\": 1.x}", "not valid JSON at line 1"},
        {"{} {}", "not valid JSON at line 1, column 4"},
        {"{\"a\": 1", "not valid JSON"},
        {"", "not valid JSON"},
        {std::string(100, '[') + std::string(100, ']'), "not valid JSON"},
    };
    for (const auto& row : rows) CHECK(outcome(row.first).substr(0, row.second.size()) == row.second);
}

TEST_CASE("an error keeps its message behind a place with a zero byte") {
    CHECK(std::string(wg::bad_input("bad").at(std::string("a\0b", 3)).what()) == "a\\x00b: bad");
}
