#include "compat/build.hpp"

namespace wg {

void Build::read_tag(std::string_view tag) {
    // PyG packs the series: pt21 is 2.1, and pt113 is 1.13.
    const std::string packed =
        tag.starts_with("pt") ? Dotted::parse_prefix(tag.substr(2)).value_or(Dotted()).text() : "";
    const auto dotted = Dotted::parse_prefix(after(tag, "torch"));
    if (packed.size() > 1) anchor_series = Dotted::parse(fmt::format("{}.{}", packed[0], packed.substr(1)));
    if (dotted && dotted->size() > 1) anchor_series = dotted->series();
    if (contains(tag, "cxx11abi")) cxx11_abi = contains(tag, "cxx11abitrue");
}

}  // namespace wg
