#include "binary/code_search.hpp"

namespace wg {
namespace {

/// The next container mostly follows the last at once, so the blocks start small after each.
constexpr uint64_t first_block = 4 << 10;
constexpr uint64_t largest_block = 256 << 10;
/// Longer than any mark or name.
constexpr uint64_t block_overlap = 96;
/// How far the first few containers reach past the first.
constexpr uint64_t few_containers_span = 1 << 20;
/// These bound the memory. The largest libraries have some thousands of containers.
constexpr size_t most_containers = 40'000;
constexpr size_t most_names = 20'000;

/// Where `mark` first starts before `end`, or else `end`.
size_t find_before(std::string_view block, std::string_view mark, size_t end) {
    return std::min(block.substr(0, end + mark.size() - 1).find(mark), end);
}

void note_library_names(std::string_view block, size_t end, uint64_t offset, Sightings& sightings) {
    for (size_t at = 0; at < end && sightings.library_names.size() < most_names; ++at) {
        at += find_before(block.substr(at), "lib", end - at);
        if (at == end) return;
        const std::string_view text = block.substr(at, block_overlap);
        const std::string_view name = text.substr(0, text.find('\0'));
        if (name.size() < text.size() && contains(name, ".so") &&
            std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '.' || c == '_' || c == '-'; }))
            sightings.library_names.emplace_back(offset + at, name);
    }
}

}  // namespace

bool search_for_code(ByteSource& file, uint64_t from, uint64_t to, SearchExtent extent, Sightings& sightings) {
    uint64_t stop = to;
    for (uint64_t at = from, step = first_block; at < stop;) {
        const std::string block = file.read(at, std::min(step + block_overlap, stop - at));
        const size_t end = std::min<uint64_t>(step, block.size());
        size_t hit = end;
        for (const std::string_view mark : {fatbin_magic, bundle_magic, packed_bundle_magic})
            hit = find_before(block, mark, hit);
        note_library_names(block, hit, at, sightings);
        at += hit;
        step = hit == end ? std::min(2 * step, largest_block) : first_block;
        if (hit == end) continue;

        if (sightings.containers.size() == most_containers)
            throw bad_input(fmt::format("it exceeds the limit of {} containers of GPU code", most_containers));
        const auto read = block[hit] == fatbin_magic.front() ? read_cuda_fatbin : read_hip_bundle;
        const Container& found = sightings.containers.emplace_back(read(file, at, stop));
        // A chance mark must not hide a container that starts just behind it.
        at = found.sound || found.end - at > largest_block ? found.end : at + 1;
        if (extent == SearchExtent::first_few && found.sound && !found.targets.empty())
            stop = std::min(stop, at + few_containers_span);
    }
    return stop == to;
}

}  // namespace wg
